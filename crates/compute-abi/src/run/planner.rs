//! Sizes and makes the outputs of a run or a launch.

use std::borrow::Cow;

use compute_gpu::{Bind, Buffer, BufferDesc, Output, Program};
use compute_schema::{SizeInputs, Value};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::Run;
use crate::AbiError;
use crate::interface::{Interface, Role};

pub(crate) struct Planner<'a> {
    pub(crate) interface: &'a Interface,
    /// The `n` of the outputs' sizes.
    pub(crate) n: u64,
    /// The buffer whose live count cuts `n` short.
    pub(crate) over: Option<Cow<'a, Buffer>>,
    /// The append outputs that go on from their counts.
    keep: &'a [SmolStr],
    /// The outputs that this call sizes and counts, in the order to do so.
    pub(crate) outputs: Cow<'a, [usize]>,
    /// The buffer of each binding. Outputs are `None` until they are made.
    pub(crate) bound: SmallVec<[Option<Cow<'a, Buffer>>; 4]>,
    /// By binding: how many elements an input has, or how many the call is to fill in an output.
    pub(super) lens: SmallVec<[u64; 4]>,
    /// The values of the params that size an output, by their places.
    size_params: Vec<(usize, i64)>,
}

impl<'a> Planner<'a> {
    #[inline]
    pub(crate) fn new(interface: &'a Interface, keep: &'a [SmolStr]) -> Self {
        let mut bound = SmallVec::new();
        interface.names.iter().for_each(|_| bound.push(None));
        Self {
            interface,
            n: 0,
            over: None,
            keep,
            outputs: Cow::Borrowed(&interface.output_order),
            bound,
            lens: SmallVec::new(),
            size_params: Vec::new(),
        }
    }

    /// Finds the params that size an output. They are held by a control, or `given`, or else set on `program`.
    #[inline]
    pub(crate) fn find_size_params(
        &mut self,
        program: &Program,
        given: impl Fn(&str) -> Option<Value>,
    ) -> Result<(), AbiError> {
        for &index in &self.interface.size_params {
            let param = &self.interface.schema.params[index];
            let held = program.held_param(param).map(Value::from);
            let value = held
                .or_else(|| given(&param.name))
                .or_else(|| Some(program.param(&param.name)?.into()));
            let fitted = param.fit(&value.unwrap_or(param.default.into()));
            let value = Value::from(fitted.map_err(|source| AbiError::SizeParam { source })?);
            self.size_params
                .push((index, value.as_number().unwrap_or_default() as i64));
        }
        Ok(())
    }

    /// Refuses a reused output that the call also reads.
    #[inline]
    pub(crate) fn check_distinct(
        &self,
        index: usize,
        is_read: impl Fn(usize) -> bool,
    ) -> Result<(), AbiError> {
        let Some(buffer) = self.bound[index].as_deref() else {
            return Ok(());
        };
        let mut others = self.bound.iter().enumerate();
        let is_input =
            others.any(|(at, it)| it.as_deref() == Some(buffer) && at != index && is_read(at));
        let is_reset = self.interface.roles[index] == Role::Append && !self.keeps(index);
        if is_input || is_reset && self.over.as_deref() == Some(buffer) {
            return Err(AbiError::OutputIsInput {
                name: self.interface.names[index].to_string(),
                key: buffer.label().clone(),
            });
        }
        Ok(())
    }

    /// Makes the [sized](Self::size_outputs) outputs, and starts the counts that come before the launch.
    #[inline]
    pub(crate) fn prepare(&mut self) -> Result<Run, AbiError> {
        let mut run = Run::default();
        let made = self.make_outputs(&mut run);
        let started = made.and_then(|()| self.start_counts(false));
        started.inspect_err(|_| run.destroy())?;
        Ok(run)
    }

    /// Ends a call whose launch has been `queued`, or frees what was made for one that was refused.
    #[inline]
    pub(crate) fn finish(&self, run: Run, queued: Result<(), AbiError>) -> Result<Run, AbiError> {
        let started = queued.and_then(|()| self.start_counts(true));
        started.inspect_err(|_| run.destroy())?;
        Ok(run)
    }

    /// Works out each output's length, and makes nothing.
    #[inline]
    pub(crate) fn size_outputs(&mut self) -> Result<(), AbiError> {
        if self.outputs.is_empty() {
            return Ok(());
        }
        for buffer in &self.bound {
            self.lens.push(buffer.as_deref().map_or(0, Buffer::len));
        }
        for &index in self.outputs.iter() {
            let binding = &self.interface.schema.bindings[index];
            let reused = self.bound[index].as_deref();
            // A reused buffer is its own capacity.
            let output = binding.output.as_ref();
            let Some(output) =
                output.filter(|it| reused.is_none() || !(it.is_capacity || it.append))
            else {
                continue;
            };
            let len = output.size.evaluate(self);
            let len = len.map_err(|source| AbiError::Size {
                name: binding.name.clone(),
                source: source.into(),
            })?;
            if let Some(reused) = reused.filter(|_| self.lens[index] < len) {
                return Err(AbiError::OutputTooShort {
                    name: binding.name.clone(),
                    key: reused.label().clone(),
                    count: len,
                    len: self.lens[index],
                });
            }
            self.lens[index] = len;
            if let Some(formula) = self.interface.formula_of(index) {
                self.check_formula(index, formula)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn make_outputs(&mut self, run: &mut Run) -> Result<(), AbiError> {
        let interface = self.interface;
        for (index, name) in interface.names.iter().enumerate() {
            if interface.roles[index] == Role::Input {
                continue;
            }
            let buffer = match &mut self.bound[index] {
                Some(reused) => reused,
                unbound => {
                    let desc = BufferDesc::new(interface.element(index)?.clone(), self.lens[index]);
                    let made = interface.create_output(name, desc.readback().recycled());
                    let made = made.map_err(|source| AbiError::Output {
                        name: name.to_string(),
                        source,
                    })?;
                    run.allocated.push(made.clone());
                    unbound.insert(Cow::Owned(made))
                }
            };
            run.outputs.push((name.clone(), Buffer::clone(buffer)));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn keeps(&self, index: usize) -> bool {
        self.keep.contains(&self.interface.names[index])
    }

    /// What fills the slot of a binding that has `buffer`.
    #[inline]
    pub(crate) fn bind(&self, index: usize, buffer: &Buffer) -> Result<Bind, AbiError> {
        let interface = self.interface;
        Ok(if self.n > 0 && buffer.is_empty() {
            // A GPU cannot bind zero bytes.
            (&interface.stand_in(index)?).into()
        } else if interface.roles[index] == Role::Append || interface.is_counted_after[index] {
            // The buffer's count is for the call to decide.
            self.as_output(index, &buffer.whole())
        } else {
            self.as_output(index, buffer)
        })
    }

    /// `buffer`, marked as one that the launch fills if the binding is one of its outputs.
    #[inline(always)]
    pub(crate) fn as_output(&self, index: usize, buffer: &Buffer) -> Bind {
        match self.outputs.contains(&index) {
            false => buffer.into(),
            true if self.keeps(index) => Bind::from(buffer).output(Output::Continue),
            true => Bind::from(buffer).output(Output::Replace),
        }
    }
}

impl SizeInputs for Planner<'_> {
    fn n(&self) -> u64 {
        self.n
    }

    fn len_of(&self, binding: usize) -> u64 {
        self.lens[binding]
    }

    fn param(&self, param: usize) -> i64 {
        let found = self.size_params.iter().find(|(index, _)| *index == param);
        found.map_or(0, |(_, value)| *value)
    }
}
