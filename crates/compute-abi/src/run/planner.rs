//! Checks a run's arguments, and makes the outputs.

use std::borrow::Cow;

use compute_gpu::{Buffer, BufferDesc};
use compute_schema::{Output, SizeInputs, Value};
use compute_wgsl::RUN_COUNT_PARAM;
use smallvec::{SmallVec, smallvec};

use super::Run;
use crate::variant::Inner;
use crate::{AbiError, RunArgs, Variant};

pub(super) struct Planner<'a> {
    pub(super) variant: &'a Inner,
    pub(super) args: &'a RunArgs,
    pub(super) n: u32,
    /// The buffer of each binding. Outputs are `None` until they are made.
    pub(super) bound: SmallVec<[Option<Cow<'a, Buffer>>; 4]>,
    /// By binding: how many elements an input has, or how many the run is to fill in an output.
    pub(super) lens: SmallVec<[u64; 4]>,
    /// By param: the values that were set on the shader or given to the run.
    pub(super) values: SmallVec<[Option<Value>; 4]>,
}

impl<'a> Planner<'a> {
    /// Does every check that needs nothing made.
    pub(super) fn new(handle: &'a Variant, args: &'a RunArgs) -> Result<Self, AbiError> {
        let variant = &*handle.0;
        let schema = &variant.schema;
        let n = u32::try_from(args.n).map_err(|_| AbiError::TooManyInvocations { n: args.n })?;
        args.over.iter().try_for_each(Buffer::check_counted)?;

        let mut bound: SmallVec<[_; 4]> = smallvec![None; schema.bindings.len()];
        for (given, is_output) in [(&args.inputs[..], false), (&args.outputs[..], true)] {
            for (name, buffer) in given {
                let index = variant.index_of(name, is_output)?;
                if is_output {
                    buffer.check_alive()?;
                } else {
                    buffer.check_counted()?;
                }
                variant.check_type(index, buffer)?;
                let resets_n =
                    || schema.bindings[index].appends() && args.over.as_ref() == Some(buffer);
                if is_output && (args.inputs.iter().any(|(_, input)| input == buffer) || resets_n())
                {
                    return Err(AbiError::OutputIsInput {
                        name: name.to_string(),
                        key: buffer.label().clone(),
                    });
                }
                bound[index] = Some(Cow::Borrowed(buffer));
            }
        }
        for name in &args.keep {
            let index = variant.index_of(name, true)?;
            if !schema.bindings[index].appends() || bound[index].is_none() {
                return Err(AbiError::NothingToKeep {
                    name: name.to_string(),
                });
            }
        }
        for (index, binding) in schema.bindings.iter().enumerate() {
            if bound[index].is_none() && binding.output.is_none() {
                if handle.needs_binding(index)?.ok_or(AbiError::UsagePending)? {
                    return Err(AbiError::MissingInput {
                        name: binding.name.clone(),
                    });
                }
                bound[index] = Some(Cow::Owned(variant.stand_in(index)?));
            }
        }

        if args.params.iter().any(|(name, _)| name == RUN_COUNT_PARAM) {
            return Err(AbiError::UnknownName {
                role: "param",
                name: RUN_COUNT_PARAM.into(),
                known: "give the count as `n`".into(),
            });
        }
        let mut values: SmallVec<[_; 4]> = smallvec![None; schema.params.len()];
        let mut set = |name: &str, value: &Value| {
            if let Some(index) = schema.param_index(name) {
                values[index] = Some(*value);
            }
        };
        // The run's own count is always among the params.
        if schema.params.len() > 1 {
            variant.owner.for_each_set_param(&mut set);
            for (name, value) in &args.params {
                set(name, value);
            }
        }
        let len = |buffer: &Option<Cow<'_, Buffer>>| buffer.as_deref().map_or(0, Buffer::len);
        Ok(Self {
            variant,
            args,
            n,
            lens: bound.iter().map(len).collect(),
            bound,
            values,
        })
    }

    pub(super) fn make_outputs(&mut self, run: &mut Run) -> Result<(), AbiError> {
        let bindings = &self.variant.schema.bindings;
        for &index in &self.variant.output_order {
            let is_reused = self.bound[index].is_some();
            // A reused buffer is its own capacity.
            let is_sized = |output: &&Output| !(is_reused && (output.is_capacity || output.append));
            let Some(output) = bindings[index].output.as_ref().filter(is_sized) else {
                continue;
            };
            let name = &bindings[index].name;
            for param in output.size.params() {
                self.check_whole(param)?;
            }
            let len = output.size.evaluate(self);
            let len = len.map_err(|source| AbiError::Size {
                name: name.clone(),
                source: source.into(),
            })?;
            let available = std::mem::replace(&mut self.lens[index], len);
            match &self.bound[index] {
                Some(reused) if available < len => {
                    return Err(AbiError::OutputTooShort {
                        name: name.clone(),
                        key: reused.label().clone(),
                        count: len,
                        len: available,
                    });
                }
                Some(_) => continue,
                None => {}
            }
            let desc = BufferDesc::new(self.variant.element(index)?.clone(), len);
            let owner = &self.variant.owner;
            let made = owner.create_buffer(name, desc.readback().recycled());
            let made = made.map_err(|source| AbiError::Output {
                name: name.clone(),
                source,
            })?;
            run.allocated.push(made.clone());
            self.bound[index] = Some(Cow::Owned(made));
        }
        for (index, buffer) in self.bound.iter().enumerate() {
            if let (Some(_), Some(buffer)) = (&bindings[index].output, buffer.as_deref()) {
                let name = self.variant.names[index].clone();
                run.outputs.push((name, buffer.clone()));
            }
        }
        Ok(())
    }

    /// Refuses a param that is no whole number, since sizes are needed before the launch checks params.
    fn check_whole(&self, param: usize) -> Result<(), AbiError> {
        let declared = &self.variant.schema.params[param];
        match self.values[param].map(|value| declared.fit(&value)) {
            Some(Err(source)) => Err(AbiError::SizeParam { source }),
            _ => Ok(()),
        }
    }
}

impl SizeInputs for Planner<'_> {
    fn n(&self) -> u64 {
        self.n.into()
    }

    fn len_of(&self, binding: usize) -> u64 {
        self.lens[binding]
    }

    fn param(&self, param: usize) -> i64 {
        let default = || self.variant.schema.params[param].default.into();
        let value = self.values[param].unwrap_or_else(default);
        value.as_number().unwrap_or_default() as i64
    }
}
