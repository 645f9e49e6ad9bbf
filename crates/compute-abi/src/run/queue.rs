//! The dispatch that a run comes to.

use compute_gpu::{Buffer, Dispatch, Workgroups};
use compute_schema::Binding;

use super::Planner;
use crate::AbiError;
use crate::variant::Inner;

impl Planner<'_> {
    pub(super) fn queue(&self) -> Result<(), AbiError> {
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
            if self.n > 0 && buffer.is_empty() {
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
                .filter(|_| !self.variant.follows_own_append[index])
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
        Ok(program.dispatch(&call)?)
    }
}
