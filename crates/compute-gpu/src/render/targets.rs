//! The cache that makes a repeated dispatch cheap: for each program and set of resources, the
//! verdict of the checks, the bind groups, and this frame's outcome.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use slab::Slab;

use super::flow::Flow;
use super::ledger::Ledger;
use super::plan::Plan;
use super::programs::{ProgramEntry, Programs};
use super::resources::Resources;
use crate::DispatchFailure;
use crate::command::{DispatchCommand, Generation, Grid, ProgramId, ResourceId, ResourceIds};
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
    /// What its program finds it by, which holds every resource that it binds.
    key: ResourceIds,
    last_frame: u64,
    /// The frame and the newest resource when its resources' activity was last brought up to date.
    pub(super) last_noted: (u64, u64),
    pub(super) tally: Tally,
    /// How to bind the resources, or why they do not fit. `None` until checked against the resident program.
    pub(super) plan: Option<Result<Plan, Arc<DispatchFailure>>>,
    flow: Option<(FlowKey, Arc<Flow>)>,
}

/// What a dispatch's flow depends on, beside its target: its program, and the outputs of a run or
/// the buffer of indirect counts.
type FlowKey = (Generation, u64);

impl Target {
    /// What a dispatch of this target reads and writes, if its resources fit the resident program.
    #[inline]
    pub(super) fn flow(
        &mut self,
        command: &DispatchCommand,
        program: &ProgramEntry,
        resources: &Resources,
    ) -> Option<Arc<Flow>> {
        let resident = program.resident.as_ref()?;
        let grid = match command.grid {
            Grid::Direct(_) => 0,
            Grid::Indirect(counts) => counts.buffer.0,
            Grid::Run {
                outputs, continued, ..
            } => u64::from(outputs) << 32 | u64::from(continued),
        };
        let key = (resident.generation, grid);
        if self.flow.as_ref().is_none_or(|(known, _)| *known != key) {
            let flow = Flow::dispatch(command, &resident.built, resources)?;
            self.flow = Some((key, Arc::new(flow)));
        }
        self.flow.as_ref().map(|(_, flow)| flow.clone())
    }
}

fn name_of(command: &DispatchCommand) -> Option<&Arc<str>> {
    command.placing()?.target.as_ref()
}

/// Two passes over the same resources are two targets, and so are two views of one buffer. So a
/// name and the views count as one more resource.
#[inline]
fn key_of(command: &DispatchCommand) -> Cow<'_, ResourceIds> {
    let mut key = Cow::Borrowed(&command.resources);
    if name_of(command).is_some() || !command.views().is_empty() {
        let mut hasher = FxHasher::default();
        name_of(command).hash(&mut hasher);
        for view in command.views() {
            (view.position, view.counter).hash(&mut hasher);
            (view.element.as_ref()).inspect(|element| element.hash_layout(&mut hasher));
        }
        (key.to_mut()).push(ResourceId(hasher.finish() | ResourceId::INTERNAL));
        key.to_mut().extend(command.counters());
    }
    key
}

impl Targets {
    /// The target of a dispatch whose resources are in the order of the slots, noted as dispatched in `frame`.
    #[inline]
    pub(super) fn touch(
        &mut self,
        command: &DispatchCommand,
        program: &mut ProgramEntry,
        resources: &mut Resources,
        frame: u64,
    ) -> &mut Target {
        let key = key_of(command);
        let index = match program.targets.get(&*key) {
            Some(&index) => index,
            None => self.insert(command, key.into_owned(), program, resources),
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
        command: &DispatchCommand,
        key: ResourceIds,
        program: &mut ProgramEntry,
        resources: &mut Resources,
    ) -> usize {
        let index = self.entries.insert(Target {
            program: command.program,
            shader: program.identity.clone(),
            name: (name_of(command).or(program.target.as_ref()).cloned())
                .unwrap_or_else(|| resources.keys(&command.resources)),
            key: key.clone(),
            last_frame: 0,
            last_noted: (0, 0),
            tally: Tally::default(),
            plan: None,
            flow: None,
        });
        key.iter().for_each(|&id| resources.start_using(id, index));
        program.targets.insert(key, index);
        if let Some(name) = name_of(command) {
            let namesakes = self.named.entry((command.program, name.clone()));
            namesakes.or_default().insert(index);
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
        if let Entry::Occupied(mut namesakes) =
            self.named.entry((target.program, target.name.clone()))
        {
            namesakes.get_mut().remove(&index);
            if namesakes.get().is_empty() {
                namesakes.remove();
            }
        }
        programs.get_mut(target.program).targets.remove(&target.key);
        target
            .key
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
