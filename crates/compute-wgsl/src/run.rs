//! What run mode and live counts add to a shader's params and slots.

use compute_schema::{BindingKind, BufferAccess, FilledBy, Param, Slot};

use crate::Shader;

/// The last param of a shader [for a run](Shader::for_run): an int that holds the bits of `n`.
#[doc(hidden)]
pub const RUN_COUNT_PARAM: &str = "zero_count";

/// The uniform that cuts `zero_n()` short.
const LIVE_N: &str = "zero_live_n";

/// The uniform that cuts `NAME_len()` short.
pub(crate) fn live_uniform(binding_index: usize) -> String {
    format!("zero_live_{binding_index}")
}

impl Shader {
    /// The bindings whose `NAME_len()` can follow a live count, by place in `bindings:`. In run mode
    /// they are the arrays that have accessors and do not append. Otherwise they are the read-only
    /// ones whose length the code asks for.
    #[doc(hidden)]
    pub fn live_bindings(&self) -> Vec<usize> {
        (0..self.schema().bindings.len())
            .filter(|&index| self.has_live_count(index))
            .collect()
    }

    pub(crate) fn has_live_count(&self, binding_index: usize) -> bool {
        let binding = &self.specialized_schema().bindings[binding_index];
        let BindingKind::Buffer(buffer) = &binding.kind else {
            return false;
        };
        let asks_length = || {
            let accessor = format!("{}_len", binding.name);
            (self.code_with_calls()).is_ok_and(|code| code.text().contains(&accessor))
        };
        buffer.has_accessors()
            && !binding.appends()
            && !self.is_complete()
            && (self.is_for_run() || buffer.access == BufferAccess::Read && asks_length())
    }

    /// The params that `bindings.yaml` declares.
    pub(crate) fn authors_params(&self) -> &[Param] {
        let params = &self.schema().params;
        &params[..params.len() - usize::from(self.is_for_run())]
    }

    /// An author who declares no params does not come to have a `params` in run mode.
    pub(crate) fn run_params_variable(&self) -> &'static str {
        match self.authors_params() {
            [] => "zero_params",
            _ => "params",
        }
    }

    pub(crate) fn add_run_slots(&self, slots: &mut Vec<Slot>) {
        for slot in slots.iter_mut() {
            if slot.filled_by == FilledBy::Params {
                slot.name = self.run_params_variable().into();
            }
        }
        let counters = slots.iter().filter(|slot| slot.is_counter).count();
        let at = self.schema().bindings.len() + counters;
        slots.insert(at, Slot::uniform_word(LIVE_N.into(), FilledBy::Caller));
    }

    /// These slots come last, so that the others have the same numbers with and without them.
    pub(crate) fn add_live_slots(&self, slots: &mut Vec<Slot>) {
        let slot = |index| Slot::uniform_word(live_uniform(index), FilledBy::LiveCount(index));
        slots.extend(self.live_bindings().into_iter().map(slot));
    }
}
