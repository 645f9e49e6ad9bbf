//! The cache that makes a repeated dispatch cheap: for each program and set of resources, the
//! verdict of the checks, the bind groups, and this frame's outcome.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use slab::Slab;

use super::ledger::Ledger;
use super::plan::Plan;
use super::programs::{ProgramEntry, Programs};
use super::resources::Resources;
use crate::DispatchFailure;
use crate::command::{ProgramId, ResourceId, ResourceIds};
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
    /// The targets whose calls gave a name, by program and name.
    named: FxHashMap<(ProgramId, Arc<str>), FxHashSet<usize>>,
    size_after_sweep: usize,
}

pub(super) struct Target {
    program: ProgramId,
    shader: Arc<str>,
    pub(super) name: Arc<str>,
    /// Whether its calls gave the name.
    is_named: bool,
    pub(super) resources: ResourceIds,
    last_frame: u64,
    /// The frame and the newest resource when its resources' activity was last brought up to date.
    pub(super) last_noted: (u64, u64),
    pub(super) tally: Tally,
    /// How to bind the resources, or why they do not fit. `None` until checked against the resident program.
    pub(super) plan: Option<Result<Plan, Arc<DispatchFailure>>>,
}

/// Two passes over the same resources are two targets, so a name counts as one more resource.
#[inline]
fn key_of<'a>(bound: &'a ResourceIds, name: Option<&Arc<str>>) -> Cow<'a, ResourceIds> {
    let mut key = Cow::Borrowed(bound);
    if let Some(name) = name {
        key.to_mut().push(ResourceId(
            FxBuildHasher.hash_one(name) | ResourceId::INTERNAL,
        ));
    }
    key
}

impl Targets {
    /// The target for these resources, and of this name if it has one, noted as dispatched in `frame`.
    #[inline]
    pub(super) fn touch(
        &mut self,
        id: ProgramId,
        program: &mut ProgramEntry,
        (bound, name): (&ResourceIds, Option<&Arc<str>>),
        resources: &mut Resources,
        frame: u64,
    ) -> &mut Target {
        let key = key_of(bound, name);
        let index = match program.targets.get(&*key) {
            Some(&index) => index,
            None => self.insert(id, program, (bound, name), resources),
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
        (bound, name): (&ResourceIds, Option<&Arc<str>>),
        resources: &mut Resources,
    ) -> usize {
        let index = self.entries.insert(Target {
            program: id,
            shader: program.identity.clone(),
            name: (name.or(program.target.as_ref()).cloned())
                .unwrap_or_else(|| resources.keys(bound)),
            is_named: name.is_some(),
            resources: bound.clone(),
            last_frame: 0,
            last_noted: (0, 0),
            tally: Tally::default(),
            plan: None,
        });
        bound
            .iter()
            .for_each(|&id| resources.start_using(id, index));
        program
            .targets
            .insert(key_of(bound, name).into_owned(), index);
        if let Some(name) = name {
            let namesakes = self.named.entry((id, name.clone())).or_default();
            namesakes.insert(index);
        }
        index
    }

    /// Forgets what was checked and bound, for when the program or a resource is not what it was.
    pub(super) fn reset<'a>(&mut self, indices: impl IntoIterator<Item = &'a usize>) {
        for &index in indices {
            self.entries[index].plan = None;
        }
    }

    pub(super) fn reset_all(&mut self) {
        (self.entries.iter_mut()).for_each(|(_, target)| target.plan = None);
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

    /// Drops a program's targets of this name, whose record then retires as if its resources were gone.
    pub(super) fn retire_named(
        &mut self,
        program: ProgramId,
        name: Arc<str>,
        programs: &mut Programs,
        resources: &mut Resources,
        ledger: &mut Ledger,
    ) {
        let shader = programs.get_mut(program).identity.clone();
        let named = self.named.remove(&(program, name.clone()));
        for index in named.unwrap_or_default() {
            self.retire(index, programs, resources, ledger);
        }
        ledger.report(shader, name, Tally::default(), true);
    }

    fn remove(
        &mut self,
        index: usize,
        programs: &mut Programs,
        resources: &mut Resources,
    ) -> Target {
        let target = self.entries.remove(index);
        if target.is_named
            && let Entry::Occupied(mut namesakes) =
                self.named.entry((target.program, target.name.clone()))
        {
            namesakes.get_mut().remove(&index);
            if namesakes.get().is_empty() {
                namesakes.remove();
            }
        }
        programs.get_mut(target.program).targets.remove(&*key_of(
            &target.resources,
            target.is_named.then_some(&target.name),
        ));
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
