//! What sets a run apart from a plain dispatch: its grid, and what its failure does to its outputs.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::resources::Resources;
use crate::DispatchFailure;
use crate::command::ResourceId;

/// Workgroups that cover `n` invocations, in as many rows as the limit on one needs.
pub(super) fn grid(n: u32, workgroup_size: u32, limit: u32) -> [u32; 3] {
    let groups = n.div_ceil(workgroup_size);
    let rows = groups.div_ceil(limit.min(u16::MAX.into())).max(1);
    [groups.div_ceil(rows), rows, 1]
}

/// The buffers whose contents a failed run should have given them.
#[derive(Default)]
pub(super) struct Spoiled(FxHashMap<ResourceId, Arc<DispatchFailure>>);

impl Spoiled {
    pub(super) fn reason(&self, id: ResourceId) -> Option<&Arc<DispatchFailure>> {
        self.0.get(&id)
    }

    pub(super) fn set(&mut self, id: ResourceId, reason: Option<Arc<DispatchFailure>>) {
        match reason {
            Some(reason) => drop(self.0.insert(id, reason)),
            None if self.0.is_empty() => {}
            None => drop(self.0.remove(&id)),
        }
    }

    /// Good bytes mend a buffer only if they cover all of it.
    pub(super) fn overwrite(&mut self, id: ResourceId, bytes: u64, resources: &Resources) {
        if self.reason(id).is_some() && bytes >= resources.get(id).spec.bytes {
            self.set(id, None);
        }
    }

    /// Fails if an input is spoiled. Bit i of `outputs` says that `bound[i]` is no input.
    pub(super) fn check_inputs(
        &self,
        bound: &[ResourceId],
        outputs: u32,
        resources: &Resources,
    ) -> Result<(), Arc<DispatchFailure>> {
        let is_output = |id: ResourceId| {
            bound
                .iter()
                .enumerate()
                .any(|(position, &other)| other == id && has_bit(outputs, position))
        };
        let mut spoiled = bound.iter().filter_map(|id| Some((id, self.reason(*id)?)));
        match spoiled.find(|(id, _)| !is_output(**id)) {
            None => Ok(()),
            Some((&id, reason)) => {
                // Only the first cause is kept, so that a loop of runs cannot build a chain without end.
                let cause = if let DispatchFailure::SpoiledInput { cause, .. } = &**reason {
                    cause
                } else {
                    reason
                };
                Err(DispatchFailure::SpoiledInput {
                    key: resources.get(id).spec.key.clone(),
                    cause: cause.clone(),
                }
                .into())
            }
        }
    }

    pub(super) fn note_outcome(
        &mut self,
        bound: &[ResourceId],
        outputs: u32,
        failure: Option<&Arc<DispatchFailure>>,
    ) {
        for (_, &id) in bound
            .iter()
            .enumerate()
            .filter(|(position, _)| has_bit(outputs, *position))
        {
            self.set(id, failure.cloned());
        }
    }
}

fn has_bit(mask: u32, position: usize) -> bool {
    position < 32 && mask >> position & 1 == 1
}
