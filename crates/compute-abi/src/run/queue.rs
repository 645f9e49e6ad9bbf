//! A run: its arguments checked, and the launch that it comes to.

use std::borrow::Cow;

use compute_gpu::{Buffer, Dispatch, Workgroups};

use super::{Planner, Run};
use crate::interface::Role;
use crate::{AbiError, RunArgs, Variant};

impl Variant {
    /// Queues a run, and gives its outputs at once.
    ///
    /// If the run fails later, the shader's status says why, the outputs cannot be read, and
    /// dispatches that read them fail too.
    ///
    /// # Errors
    ///
    /// An argument is unknown, missing or of the wrong type, an output cannot be sized or made, or a
    /// limit has been reached.
    pub fn run(&self, args: &RunArgs) -> Result<Run, AbiError> {
        let n = u32::try_from(args.n).map_err(|_| AbiError::TooManyInvocations { n: args.n })?;
        let mut planner = self.plan(args)?;
        let run = planner.prepare()?;
        planner.finish(run, self.queue(&planner, n, args))
    }

    /// Does every check that needs nothing made.
    fn plan<'a>(&'a self, args: &'a RunArgs) -> Result<Planner<'a>, AbiError> {
        let (variant, interface) = (&*self.0, &self.0.interface);
        args.over.iter().try_for_each(Buffer::check_counted)?;
        let mut planner = Planner::new(interface, &args.keep);
        planner.n = args.n;
        planner.over = args.over.as_ref().map(Cow::Borrowed);
        for (given, is_output) in [(&args.inputs[..], false), (&args.outputs[..], true)] {
            for (name, buffer) in given {
                let index = variant.index_of(name, is_output)?;
                if is_output {
                    buffer.check_alive()?;
                } else {
                    buffer.check_counted()?;
                }
                variant.check_type(index, buffer)?;
                planner.bound[index] = Some(Cow::Borrowed(buffer));
                if is_output {
                    planner.check_distinct(index, |other| interface.roles[other] == Role::Input)?;
                }
            }
        }
        for name in &args.keep {
            let index = variant.index_of(name, true)?;
            if interface.roles[index] != Role::Append || planner.bound[index].is_none() {
                let name = name.to_string();
                return Err(AbiError::NothingToKeep { name });
            }
        }
        for (index, name) in interface.names.iter().enumerate() {
            if planner.bound[index].is_none() && interface.roles[index] == Role::Input {
                if self.needs_binding(index)?.ok_or(AbiError::UsagePending)? {
                    let name = name.to_string();
                    return Err(AbiError::MissingInput { name });
                }
                planner.bound[index] = Some(Cow::Owned(interface.stand_in(index)?));
            }
        }
        let mut params = args
            .params
            .iter()
            .filter_map(|(name, _)| interface.schema.param(name));
        if let Some(hidden) = params.find(|param| param.is_hidden) {
            return Err(AbiError::UnknownName {
                role: "param",
                name: hidden.name.clone(),
                known: "give the count as `n`".into(),
            });
        }
        planner.find_size_params(&variant.program, |param| {
            let given = args.params.iter().rfind(|(name, _)| name == param);
            given.map(|(_, value)| *value)
        })?;
        planner.size_outputs()?;
        Ok(planner)
    }

    fn queue(&self, planner: &Planner<'_>, n: u32, args: &RunArgs) -> Result<(), AbiError> {
        let bound = || planner.bound.iter().flatten().enumerate();
        let mut call = Dispatch::new(Workgroups::Covering([n, 1, 1]));
        for (index, buffer) in bound() {
            call.push_bind(planner.bind(index, buffer)?);
        }
        for (index, buffer) in bound().filter(|(at, _)| self.0.interface.roles[*at] == Role::Append)
        {
            if let Some(counter) = buffer.counter() {
                call.push_bind(planner.as_output(index, &counter));
            }
        }
        let live_n = args.over.as_ref().and_then(Buffer::live_count);
        call.push_bind(live_n.as_ref().unwrap_or(&self.0.all_live));
        // Unknown params fail the run, as they would a dispatch.
        for (name, value) in &args.params {
            call.push_param(name, *value);
        }
        Ok(self.0.program.dispatch(&call)?)
    }
}
