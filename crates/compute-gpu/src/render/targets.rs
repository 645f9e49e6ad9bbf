//! The cache that makes a repeated dispatch cheap: for each program and set of resources, the
//! verdict of the checks, the bind groups, and this frame's outcome.

use std::sync::Arc;

use slab::Slab;

use super::ledger::Ledger;
use super::plan::Plan;
use super::programs::{ProgramEntry, Programs};
use super::resources::Resources;
use crate::DispatchFailure;
use crate::command::{ProgramId, ResourceIds};
use crate::published::Published;
use crate::status::Tally;

/// Below this many targets the cache is never swept.
const SWEEP_FLOOR: usize = 4096;

/// A target unused for this many frames may be swept.
const IDLE_FRAMES: u64 = 120;

#[derive(Default)]
pub(super) struct Targets {
    entries: Slab<Target>,
    /// Those dispatched in this frame, in order. May repeat an index, or hold a freed one.
    touched: Vec<usize>,
    size_after_sweep: usize,
}

pub(super) struct Target {
    program: ProgramId,
    shader: Arc<str>,
    name: Arc<str>,
    pub(super) resources: ResourceIds,
    last_frame: u64,
    pub(super) tally: Tally,
    /// How to bind the resources, or why they do not fit. `None` until checked against the resident program.
    pub(super) plan: Option<Result<Plan, Arc<DispatchFailure>>>,
}

impl Targets {
    /// The target for these resources, noted as dispatched in `frame`.
    #[inline]
    pub(super) fn touch(
        &mut self,
        id: ProgramId,
        program: &mut ProgramEntry,
        bound: &ResourceIds,
        resources: &mut Resources,
        frame: u64,
    ) -> &mut Target {
        let index = match program.targets.get(bound) {
            Some(&index) => index,
            None => self.insert(id, program, bound, resources),
        };
        let target = &mut self.entries[index];
        if target.tally.dispatches == 0 {
            target.last_frame = frame;
            self.touched.push(index);
        }
        target
    }

    #[cold]
    fn insert(
        &mut self,
        id: ProgramId,
        program: &mut ProgramEntry,
        bound: &ResourceIds,
        resources: &mut Resources,
    ) -> usize {
        let keys: Vec<&str> = bound
            .iter()
            .map(|&id| &*resources.get(id).spec.key)
            .collect();
        let index = self.entries.insert(Target {
            program: id,
            shader: program.identity.clone(),
            name: program
                .target
                .clone()
                .unwrap_or_else(|| keys.join(",").into()),
            resources: bound.clone(),
            last_frame: 0,
            tally: Tally::default(),
            plan: None,
        });
        bound
            .iter()
            .for_each(|&id| resources.start_using(id, index));
        program.targets.insert(bound.clone(), index);
        index
    }

    /// Forgets what was checked and bound, for when the program or a resource is not what it was.
    pub(super) fn reset<'a>(&mut self, indices: impl IntoIterator<Item = &'a usize>) {
        for &index in indices {
            self.entries[index].plan = None;
        }
    }

    /// Drops a target one of whose resources is gone.
    pub(super) fn retire(
        &mut self,
        index: usize,
        programs: &mut Programs,
        resources: &mut Resources,
        ledger: &mut Ledger,
    ) {
        let target = self.remove(index, programs, resources);
        ledger.report(target.shader, target.name, target.tally, true);
    }

    fn remove(
        &mut self,
        index: usize,
        programs: &mut Programs,
        resources: &mut Resources,
    ) -> Target {
        let target = self.entries.remove(index);
        programs
            .get_mut(target.program)
            .targets
            .remove(&target.resources);
        target
            .resources
            .iter()
            .for_each(|&id| resources.stop_using(id, index));
        target
    }

    /// Hands the tallies so far to the ledger.
    pub(super) fn report(&mut self, ledger: &mut Ledger) {
        for index in self.touched.drain(..) {
            if let Some(target) = self
                .entries
                .get_mut(index)
                .filter(|target| target.tally.dispatches > 0)
            {
                let tally = std::mem::take(&mut target.tally);
                ledger.report(target.shader.clone(), target.name.clone(), tally, false);
            }
        }
    }

    /// Live resources can be combined without end, so once the cache has doubled, idle targets go.
    /// Those with a status record stay, because the record is retired through them.
    pub(super) fn sweep(
        &mut self,
        programs: &mut Programs,
        resources: &mut Resources,
        published: &Published,
    ) {
        if self.entries.len() < SWEEP_FLOOR.max(2 * self.size_after_sweep) {
            return;
        }
        let is_spent = |target: &Target| {
            target.last_frame + IDLE_FRAMES < published.frame
                && !published
                    .status
                    .get(&target.shader)
                    .is_some_and(|board| board.contains(&target.name))
        };
        let spent: Vec<usize> = self
            .entries
            .iter()
            .filter(|(_, target)| is_spent(target))
            .map(|(index, _)| index)
            .collect();
        for index in spent {
            self.remove(index, programs, resources);
        }
        self.size_after_sweep = self.entries.len();
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }
}
