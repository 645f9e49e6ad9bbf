//! The cache that makes a repeated dispatch cheap: for each program and set of resources, the
//! verdict of the checks, the bind groups, and this frame's outcome.

use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use slab::Slab;
use smallvec::SmallVec;

use super::flow::Flow;
use super::plan::Plan;
use crate::command::{Binding, Launch, LaunchOptions, Output};
use crate::model::{FailureReason, Generation, ProgramId, ResourceId, ResourceIds};
use crate::observe::{Outcomes, Published, Tally};
use crate::programs::{ProgramEntry, Programs, Resident};
use crate::resources::Resources;

/// Below this many targets the cache is never swept.
const SWEEP_FLOOR: usize = 4096;

/// A target unused for this many frames may be swept.
const IDLE_FRAMES: u64 = 120;

#[derive(Default)]
pub(crate) struct Targets {
    entries: Slab<Target>,
    /// Those dispatched in this frame, in order. May repeat an index, or hold a freed one.
    touched: Vec<usize>,
    /// The targets whose calls gave a name, by program and name.
    named: FxHashMap<(ProgramId, Arc<str>), FxHashSet<usize>>,
    size_after_sweep: usize,
}

pub(crate) struct Target {
    program: ProgramId,
    shader: Arc<str>,
    pub(crate) name: Arc<str>,
    /// What its program finds it by, which holds every resource that it binds.
    key: ResourceIds,
    last_frame: u64,
    /// The frame and the newest resource when its resources' activity was last brought up to date.
    pub(crate) last_noted: (u64, u64),
    pub(crate) tally: Tally,
    /// How to bind the resources, or why they do not fit. `None` until checked against the resident program.
    pub(crate) plan: Option<Result<Plan, Arc<FailureReason>>>,
    flow: Option<(FlowKey, Arc<Flow>)>,
}

/// What a launch's flow depends on, beside its target: its program, which of its bindings are
/// outputs, and the buffer of its indirect counts.
type FlowKey = (
    Generation,
    SmallVec<[Option<Output>; 16]>,
    Option<ResourceId>,
);

impl Target {
    /// What a launch of this target reads and writes, if its bindings fit the resident program.
    #[inline]
    pub(crate) fn flow(
        &mut self,
        launch: &Launch,
        resident: &Resident,
        resources: &Resources,
    ) -> Option<Arc<Flow>> {
        let outputs = launch.bindings.iter().map(|binding| binding.output);
        let key = (
            resident.version.generation,
            outputs.collect(),
            launch.counts().last(),
        );
        if self.flow.as_ref().is_none_or(|(known, _)| *known != key) {
            let flow = Flow::launch(launch, &resident.built, resources)?;
            self.flow = Some((key, Arc::new(flow)));
        }
        self.flow.as_ref().map(|(_, flow)| flow.clone())
    }
}

/// Two named targets over the same resources are two targets, and so are two views of one buffer. So
/// the name and the views count as one more resource.
#[inline]
fn key_of(launch: &Launch) -> ResourceIds {
    let LaunchOptions {
        target,
        binds_by_name,
        ..
    } = &launch.options;
    let mut key = ResourceIds::new();
    let mut is_plain = target.is_none() && !binds_by_name;
    for binding in &launch.bindings {
        key.push(binding.resource);
        is_plain &= binding.view.is_none();
    }
    if !is_plain {
        let mut hasher = FxHasher::default();
        (target, binds_by_name).hash(&mut hasher);
        for (position, binding) in launch.bindings.iter().enumerate() {
            (position, binding.counter()).hash(&mut hasher);
            binding.element().inspect(|it| it.hash_layout(&mut hasher));
        }
        key.push(ResourceId(hasher.finish() | ResourceId::INTERNAL));
        key.extend(launch.bindings.iter().filter_map(Binding::counter));
    }
    key
}

impl Targets {
    /// The target of a dispatch whose resources are in the order of the slots, noted as dispatched in `frame`.
    #[inline]
    pub(crate) fn touch(
        &mut self,
        launch: &Launch,
        program: &mut ProgramEntry,
        resources: &mut Resources,
        frame: u64,
    ) -> &mut Target {
        let key = key_of(launch);
        let index = match program.targets.get(&key) {
            Some(&index) => index,
            None => self.insert(launch, key, program, resources),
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
        launch: &Launch,
        key: ResourceIds,
        program: &mut ProgramEntry,
        resources: &mut Resources,
    ) -> usize {
        let index = self.entries.insert(Target {
            program: launch.program,
            shader: program.desc.identity.clone(),
            name: (launch
                .options
                .target
                .as_ref()
                .or(program.desc.variant.as_ref())
                .cloned())
            .unwrap_or_else(|| resources.keys(&launch.bindings)),
            key: key.clone(),
            last_frame: 0,
            last_noted: (0, 0),
            tally: Tally::default(),
            plan: None,
            flow: None,
        });
        key.iter().for_each(|&id| resources.start_using(id, index));
        program.targets.insert(key, index);
        if let Some(name) = &launch.options.target {
            let namesakes = self.named.entry((launch.program, name.clone()));
            namesakes.or_default().insert(index);
        }
        index
    }

    /// Forgets what was checked and bound, for when the program or a resource is not what it was.
    pub(crate) fn reset<'a>(&mut self, indices: impl IntoIterator<Item = &'a usize>) {
        for &index in indices {
            self.entries[index].plan = None;
        }
    }

    /// Drops a target one of whose resources is gone.
    pub(crate) fn retire(
        &mut self,
        index: usize,
        programs: &mut Programs,
        resources: &mut Resources,
        outcomes: &mut Outcomes,
    ) {
        let target = self.remove(index, programs, resources);
        outcomes.report(target.shader, target.name, target.tally, true);
    }

    /// Drops a program's targets of this name, whose record then retires as if its resources were gone.
    pub(crate) fn retire_named(
        &mut self,
        program: ProgramId,
        name: Arc<str>,
        programs: &mut Programs,
        resources: &mut Resources,
        outcomes: &mut Outcomes,
    ) {
        let shader = programs.get_mut(program).desc.identity.clone();
        let named = self.named.remove(&(program, name.clone()));
        for index in named.unwrap_or_default() {
            self.retire(index, programs, resources, outcomes);
        }
        outcomes.report(shader, name, Tally::default(), true);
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
    pub(crate) fn report(&mut self, outcomes: &mut Outcomes) {
        for index in self.touched.drain(..) {
            if let Some(target) = self
                .entries
                .get_mut(index)
                .filter(|target| target.tally.dispatches > 0)
            {
                let tally = std::mem::take(&mut target.tally);
                outcomes.report(target.shader.clone(), target.name.clone(), tally, false);
            }
        }
    }

    /// Live resources can be combined without end, so once the cache has doubled, idle targets go.
    /// Those with a status record stay, because the record is retired through them.
    pub(crate) fn sweep(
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
                    .is_some_and(|status| status.contains(&target.name))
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

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }
}
