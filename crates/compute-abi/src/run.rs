//! A run: its inputs checked, its outputs sized and made, and one dispatch queued.

use std::borrow::Cow;

use compute_gpu::{Buffer, BufferDesc, CallError, CopyRange, Dispatch, ElementType, Workgroups};
use compute_schema::{Binding, Output, ParamValue, SizeInputs};
use compute_wgsl::RUN_COUNT_PARAM;
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

use crate::variant::Inner;
use crate::{AbiError, RunArgs, Variant};

/// The outputs of a run, which later runs can take at once.
#[derive(Clone, Debug, Default)]
pub struct Run {
    outputs: SmallVec<[(SmolStr, Buffer); 2]>,
    allocated: Vec<Buffer>,
}

impl Run {
    /// Each output's name and buffer, in the order of `bindings.yaml`.
    pub fn outputs(&self) -> &[(SmolStr, Buffer)] {
        &self.outputs
    }

    /// The output of this name.
    pub fn output(&self, name: &str) -> Option<&Buffer> {
        self.outputs
            .iter()
            .find(|(output, _)| output == name)
            .map(|(_, buffer)| buffer)
    }

    /// Frees the outputs that the run made. Reused ones stay.
    pub fn destroy(&self) {
        self.allocated.iter().for_each(Buffer::destroy);
    }
}

impl Variant {
    /// Queues a run. If it then fails, the shader's status says why, its outputs cannot be read, and
    /// runs that take them fail too.
    pub fn run(&self, args: &RunArgs) -> Result<Run, AbiError> {
        let mut planner = Planner::new(self, args)?;
        let mut run = Run::default();
        match planner
            .make_outputs(&mut run)
            .and_then(|()| planner.start_counts(false))
            .and_then(|()| planner.queue())
            .and_then(|()| planner.start_counts(true))
        {
            Ok(()) => Ok(run),
            Err(error) => {
                run.destroy();
                Err(error)
            }
        }
    }
}

struct Planner<'a> {
    variant: &'a Inner,
    args: &'a RunArgs,
    n: u32,
    /// By binding. Outputs are `None` until they are made.
    bound: SmallVec<[Option<Cow<'a, Buffer>>; 4]>,
    /// By param: the values that were set on the shader or given to the run.
    values: SmallVec<[Option<f64>; 4]>,
}

impl<'a> Planner<'a> {
    /// Does every check that needs nothing made.
    fn new(handle: &'a Variant, args: &'a RunArgs) -> Result<Self, AbiError> {
        let variant = &*handle.0;
        let schema = &variant.schema;
        let n = u32::try_from(args.n).map_err(|_| AbiError::TooManyInvocations { n: args.n })?;
        args.over.iter().try_for_each(check_alive)?;

        let mut bound: SmallVec<[_; 4]> = smallvec![None; schema.bindings.len()];
        for (given, is_output) in [(&args.inputs[..], false), (&args.outputs[..], true)] {
            for (name, buffer) in given {
                let index = variant.index_of(name, is_output)?;
                check_alive(buffer)?;
                variant.check_type(index, buffer)?;
                let resets_n =
                    || schema.bindings[index].appends() && args.over.as_ref() == Some(buffer);
                if is_output && (args.inputs.iter().any(|(_, input)| input == buffer) || resets_n())
                {
                    return Err(AbiError::OutputIsInput {
                        name: name.to_string(),
                        key: buffer.key().clone(),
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
        let mut set = |name: &str, value| {
            if let Some(index) = schema.param_index(name) {
                values[index] = Some(value);
            }
        };
        // The run's own count is always among the params.
        if schema.params.len() > 1 {
            variant.owner.for_each_set_param(&mut set);
            args.params
                .iter()
                .for_each(|(name, value)| set(name, *value));
        }
        Ok(Self {
            variant,
            args,
            n,
            bound,
            values,
        })
    }

    fn make_outputs(&mut self, run: &mut Run) -> Result<(), AbiError> {
        let bindings = &self.variant.schema.bindings;
        for &index in &self.variant.output_order {
            let (Some(output), None) = (&bindings[index].output, &self.bound[index]) else {
                continue;
            };
            let name = &bindings[index].name;
            output
                .size
                .params()
                .try_for_each(|param| self.check_whole(param))?;
            let len = output
                .size
                .evaluate(self)
                .map_err(|source| AbiError::Size {
                    name: name.clone(),
                    source: source.into(),
                })?;
            let desc = BufferDesc::new(self.variant.element(index)?.clone(), len)
                .readback()
                .recycled();
            let made = self
                .variant
                .owner
                .create_buffer(name, desc)
                .map_err(|source| AbiError::Output {
                    name: name.clone(),
                    source,
                })?;
            run.allocated.push(made.clone());
            self.bound[index] = Some(Cow::Owned(made));
        }
        let outputs = bindings
            .iter()
            .zip(&self.bound)
            .filter(|(binding, _)| binding.output.is_some());
        run.outputs.extend(outputs.filter_map(|(binding, buffer)| {
            Some((binding.name.as_str().into(), buffer.as_deref()?.clone()))
        }));
        Ok(())
    }

    /// A size is worked out before the dispatch checks its params.
    fn check_whole(&self, param: usize) -> Result<(), AbiError> {
        match self.values[param] {
            Some(value) if f64::from(value as i32) != value => Err(AbiError::SizeParam {
                name: self.variant.schema.params[param].name.clone(),
                value,
            }),
            _ => Ok(()),
        }
    }

    /// Whether this run's own appends count an output, whose count is then known only after it.
    fn follows_own_append(&self, index: usize) -> bool {
        let bindings = &self.variant.schema.bindings;
        let counted = bindings[index]
            .output
            .as_ref()
            .filter(|output| !output.append && !output.is_capacity);
        counted
            .and_then(|output| output.size.as_len())
            .is_some_and(|source| bindings[source].appends() || self.follows_own_append(source))
    }

    /// Comes after `make_outputs`, so that a refused size leaves a reused output's count alone.
    fn start_counts(&self, after_dispatch: bool) -> Result<(), AbiError> {
        for &index in &self.variant.output_order {
            let binding = &self.variant.schema.bindings[index];
            if let (Some(output), Some(buffer)) = (&binding.output, &self.bound[index])
                && self.follows_own_append(index) == after_dispatch
            {
                self.start_count(&binding.name, output, buffer)?;
            }
        }
        Ok(())
    }

    /// Starts an append output's count, and passes one on to an output that is counted by it.
    fn start_count(&self, name: &str, output: &Output, buffer: &Buffer) -> Result<(), AbiError> {
        let counted_by = match output.size.as_len() {
            _ if output.append || output.is_capacity => None,
            Some(index) => self.bound[index].as_deref(),
            None => self.args.over.as_ref().filter(|_| output.size.is_n()),
        };
        // A run of nothing leaves nothing live.
        let source = counted_by
            .filter(|_| self.n > 0)
            .and_then(|source| Some((source, source.live_count()?)));
        if source.is_none() && !output.append && (self.n > 0 || buffer.is_empty()) {
            buffer.set_live_count(None);
            return Ok(());
        }
        let (counter, is_new) = match buffer.live_count().filter(Buffer::is_alive) {
            Some(counter) => (counter, false),
            None => {
                let desc = BufferDesc::new(ElementType::u32(), 1).readback().recycled();
                (
                    self.variant
                        .owner
                        .create_buffer(&format!("{name}_count"), desc)?,
                    true,
                )
            }
        };
        buffer.set_live_count(Some(&counter));
        match source {
            // A wanted count past the source's capacity must not make more of a larger output live.
            Some((source, _)) if buffer.len() > source.len() => {
                source.write_live_count(&counter, 0)?
            }
            Some((_, wanted)) if wanted == counter => {}
            Some((_, wanted)) => counter.copy_from(&wanted, CopyRange::default())?,
            None if is_new || self.args.keeps(name) => {}
            None => counter.clear()?,
        }
        Ok(())
    }

    fn queue(&self) -> Result<(), AbiError> {
        let Inner {
            schema,
            program,
            live_bindings,
            all_live,
            ..
        } = self.variant;
        let bound = || schema.bindings.iter().zip(self.bound.iter().flatten());
        let (mut call, mut outputs, mut continued, mut position) = (Dispatch::new(0), 0, 0, 0);
        // `output` is the binding that the buffer is an output for.
        let mut push = |buffer: &Buffer, output: Option<&Binding>| {
            call.push_bind(buffer);
            if let (Some(output), Some(bit)) = (output, 1u32.checked_shl(position)) {
                outputs |= bit;
                if self.args.keeps(&output.name) {
                    continued |= bit;
                }
            }
            position += 1;
        };
        for (index, (binding, buffer)) in bound().enumerate() {
            let output = binding.output.as_ref().map(|_| binding);
            // A GPU cannot bind zero bytes.
            if self.n > 0 && buffer.is_empty() && output.is_none() {
                push(&self.variant.stand_in(index)?, None);
            } else {
                push(buffer, output);
            }
        }
        for (binding, buffer) in bound().filter(|(binding, _)| binding.appends()) {
            buffer
                .live_count()
                .inspect(|counter| push(counter, Some(binding)));
        }
        let counted = live_bindings.iter().map(|&index| {
            self.bound[index]
                .as_deref()
                .filter(|_| !self.follows_own_append(index))
        });
        for counted in counted.chain([self.args.over.as_ref()]) {
            match counted {
                Some(empty) if empty.is_empty() => push(&self.variant.none_live()?, None),
                _ => push(
                    counted
                        .and_then(Buffer::live_count)
                        .as_ref()
                        .unwrap_or(all_live),
                    None,
                ),
            }
        }

        call.set_workgroups(Workgroups::Run {
            n: self.n,
            outputs,
            continued,
        });
        for (param, value) in schema.params.iter().zip(&self.values) {
            value.inspect(|&value| call.push_param(&param.name, value));
        }
        // These fail the run, as they would a dispatch.
        for (name, value) in self
            .args
            .params
            .iter()
            .filter(|(name, _)| schema.param_index(name).is_none())
        {
            call.push_param(name, *value);
        }
        call.push_param(RUN_COUNT_PARAM, self.n as i32);
        Ok(program.dispatch(&call)?)
    }
}

impl SizeInputs for Planner<'_> {
    fn n(&self) -> u64 {
        self.n.into()
    }

    fn len_of(&self, binding: usize) -> u64 {
        self.bound[binding].as_deref().map_or(0, Buffer::len)
    }

    fn param(&self, param: usize) -> i32 {
        match (
            self.values[param],
            self.variant.schema.params[param].default,
        ) {
            (Some(value), _) => value as i32,
            (None, ParamValue::Int(default)) => default,
            (None, _) => 0,
        }
    }
}

fn check_alive(buffer: &Buffer) -> Result<(), CallError> {
    let counter = buffer.live_count();
    match [buffer]
        .into_iter()
        .chain(&counter)
        .find(|buffer| !buffer.is_alive())
    {
        Some(gone) => Err(CallError::Destroyed {
            key: gone.key().clone(),
        }),
        None => Ok(()),
    }
}
