//! The cache that makes a repeated launch cheap: for each program and set of resources, the
//! outcome of validation, the bind groups, and this frame's tally.

use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use slab::Slab;
use smallvec::SmallVec;

use super::flow::Flow;
use super::plan::Plan;
use crate::command::{Binding, Launch, Output};
use crate::model::{FailureReason, Generation, ProgramId, ResourceId, ResourceIds, TextureView};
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
    /// The targets launched in this frame, in order. An index may repeat, or have been freed.
    touched: Vec<usize>,
    /// The targets whose calls gave a name, by program and name.
    named: FxHashMap<(ProgramId, Arc<str>), FxHashSet<usize>>,
    size_after_sweep: usize,
}

pub(crate) struct Target {
    program: ProgramId,
    shader: Arc<str>,
    pub(crate) name: Arc<str>,
    /// The key in the program's table, which includes every resource that the target binds.
    key: ResourceIds,
    last_frame: u64,
    /// The frame and the newest resource when the resources' activity was last brought up to date.
    pub(crate) last_noted: (u64, u64),
    pub(crate) tally: Tally,
    /// How to bind the resources, or why they do not fit. `None` until validated against the resident program.
    pub(crate) plan: Option<Result<Plan, Arc<FailureReason>>>,
    flow: Option<(FlowKey, Arc<Flow>)>,
}

/// What a launch's flow depends on, beside the target.
#[derive(PartialEq)]
struct FlowKey {
    generation: Generation,
    outputs: SmallVec<[Option<Output>; 16]>,
    /// The buffer of the indirect counts, if there are any.
    last_count: Option<ResourceId>,
}

impl Target {
    /// What a launch of this target reads and writes, if the bindings fit the resident program.
    #[inline]
    pub(crate) fn flow(
        &mut self,
        launch: &Launch,
        resident: &Resident,
        resources: &Resources,
    ) -> Option<Arc<Flow>> {
        let outputs = launch.bindings.iter().map(Binding::output);
        let key = FlowKey {
            generation: resident.version.generation,
            outputs: outputs.collect(),
            last_count: launch.counts().last(),
        };
        if self.flow.as_ref().is_none_or(|(known, _)| *known != key) {
            let flow = Flow::launch(launch, &resident.built, resources)?;
            self.flow = Some((key, Arc::new(flow)));
        }
        self.flow.as_ref().map(|(_, flow)| flow.clone())
    }
}

/// The key of a launch's target. Two names over one set of resources are two targets, and so are two
/// views of one resource, so the name and the views count as one more resource.
#[inline]
fn write_key(launch: &Launch, key: &mut ResourceIds) {
    let (target, binds_by_name) = (&launch.options.target, launch.options.binds_by_name);
    let mut is_plain = target.is_none() && !binds_by_name;
    for binding in &launch.bindings {
        key.push(binding.resource);
        is_plain &= binding.view.as_ref().is_none_or(|view| {
            view.counter.is_none() && view.element.is_none() && view.texture == TextureView::WHOLE
        });
    }
    if !is_plain {
        let mut hasher = FxHasher::default();
        (target, binds_by_name).hash(&mut hasher);
        for (position, binding) in launch.bindings.iter().enumerate() {
            (position, binding.counter(), binding.texture_view()).hash(&mut hasher);
            binding.element().inspect(|it| it.hash_layout(&mut hasher));
        }
        key.push(ResourceId(hasher.finish() | ResourceId::INTERNAL));
        key.extend(launch.bindings.iter().filter_map(Binding::counter));
    }
}

impl Targets {
    /// The target of a launch whose bindings are in the order of the slots, noted as used in `frame`.
    #[inline]
    pub(crate) fn touch(
        &mut self,
        launch: &Launch,
        program: &mut ProgramEntry,
        resources: &mut Resources,
        frame: u64,
    ) -> &mut Target {
        let mut key = ResourceIds::new();
        write_key(launch, &mut key);
        let index = match program.targets.get(&key) {
            Some(&index) => index,
            None => self.insert(launch, key.clone(), program, resources),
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
        let name = launch.options.target.as_ref();
        let name = name.or(program.desc.variant());
        let index = self.entries.insert(Target {
            program: launch.program,
            shader: program.desc.identity.clone(),
            name: name.map_or_else(|| resources.keys(&launch.bindings), Arc::clone),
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

    /// Forgets the plans of these targets, for when their program or a resource has changed.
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

    /// Drops a program's targets of this name, and retires their record as if the resources were gone.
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
        let name = (target.program, target.name.clone());
        if let Entry::Occupied(mut namesakes) = self.named.entry(name) {
            namesakes.get_mut().remove(&index);
            if namesakes.get().is_empty() {
                namesakes.remove();
            }
        }
        programs.get_mut(target.program).targets.remove(&target.key);
        for &id in &target.key {
            resources.stop_using(id, index);
        }
        target
    }

    /// Hands the tallies so far to `outcomes`.
    pub(crate) fn report(&mut self, outcomes: &mut Outcomes) {
        for index in self.touched.drain(..) {
            if let Some(target) = self.entries.get_mut(index)
                && target.tally.dispatches > 0
            {
                let tally = std::mem::take(&mut target.tally);
                outcomes.report(target.shader.clone(), target.name.clone(), tally, false);
            }
        }
    }

    /// Drops idle targets once the cache has doubled, since live resources can be combined without end.
    ///
    /// A target with a status record stays, because the record is retired through the target.
    pub(crate) fn sweep(
        &mut self,
        programs: &mut Programs,
        resources: &mut Resources,
        published: &Published,
    ) {
        if self.entries.len() < SWEEP_FLOOR.max(2 * self.size_after_sweep) {
            return;
        }
        let is_idle = |(_, target): &(usize, &Target)| {
            let status = published.status.get(&target.shader);
            let has_record = || status.is_some_and(|status| status.contains(&target.name));
            target.last_frame + IDLE_FRAMES < published.frame && !has_record()
        };
        let idle = self.entries.iter().filter(is_idle);
        for index in Vec::from_iter(idle.map(|(index, _)| index)) {
            self.remove(index, programs, resources);
        }
        self.size_after_sweep = self.entries.len();
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }
}
