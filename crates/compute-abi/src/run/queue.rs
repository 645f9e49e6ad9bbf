//! The launch that a run comes to.

use compute_gpu::{Bind, Buffer, Dispatch, Output, Workgroups};
use compute_schema::Binding;

use super::Planner;
use crate::AbiError;

impl Planner<'_> {
    pub(super) fn queue(&self) -> Result<(), AbiError> {
        let (schema, program) = (&self.variant.schema, &self.variant.program);
        let bound = || schema.bindings.iter().zip(self.bound.iter().flatten());
        let mut call = Dispatch::new(Workgroups::Covering(self.n));
        // `output` is the binding that the buffer is an output for.
        let mut push = |buffer: &Buffer, output: Option<&Binding>| {
            call.push_bind(match output {
                Some(it) if self.args.keeps(&it.name) => {
                    Bind::from(buffer).output(Output::Continue)
                }
                Some(_) => Bind::from(buffer).output(Output::Replace),
                None => buffer.into(),
            });
        };
        for (index, (binding, buffer)) in bound().enumerate() {
            let output = binding.output.as_ref().map(|_| binding);
            if self.n > 0 && buffer.is_empty() {
                // A GPU cannot bind zero bytes.
                push(&self.variant.stand_in(index)?, None);
            } else if binding.appends() || self.variant.follows_own_append[index] {
                // Its count is for the run to decide.
                push(&buffer.whole(), output);
            } else {
                push(buffer, output);
            }
        }
        for (binding, buffer) in bound().filter(|(binding, _)| binding.appends()) {
            if let Some(counter) = buffer.counter() {
                push(&counter, Some(binding));
            }
        }
        let live_n = self.args.over.as_ref().and_then(Buffer::live_count);
        push(live_n.as_ref().unwrap_or(&self.variant.all_live), None);

        for (param, value) in schema.params.iter().zip(&self.values) {
            value.inspect(|&value| call.push_param(&param.name, value));
        }
        // Unknown params fail the run, as they would a dispatch.
        let given = self.args.params.iter();
        for (name, value) in given.filter(|(name, _)| schema.param_index(name).is_none()) {
            call.push_param(name, *value);
        }
        Ok(program.dispatch(&call)?)
    }
}
