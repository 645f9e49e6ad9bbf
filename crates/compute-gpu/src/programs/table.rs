//! Every program on the render side, and what follows from a change of a program's state.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::Poll;

use compute_schema::Schema;
use rustc_hash::FxHashMap;

use super::built::{BuiltProgram, Pipeline, PipelineKey};
use super::compiler::{CompileResult, Compiler};
use super::state::{Event, State, Version};
use crate::command::{Launch, ProgramDesc};
use crate::encode::OwnUniform;
use crate::model::{
    CompileError, Generation, GpuError, LaunchError, NamedValue, ProgramId, ResourceIds, params_row,
};
use crate::observe::{CompileOutcome, NoticeKind, Outcomes};

pub(crate) struct Programs {
    entries: FxHashMap<ProgramId, ProgramEntry>,
    pub(crate) compiler: Compiler,
    /// How many of the entries are pending.
    pending: usize,
    /// The compiles that have been handed to a worker.
    pub(crate) compiles: u64,
}

pub(crate) struct ProgramEntry {
    pub(crate) desc: Arc<ProgramDesc>,
    pub(crate) state: State<Resident>,
    /// The generation that the state awaits, or 0, for the workers to see.
    awaited: Arc<AtomicU64>,
    /// The schema that calls are being made under.
    pub(crate) schema: Arc<Schema>,
    /// Values set for params that this schema has no place for.
    pub(crate) leftover_params: Vec<NamedValue>,
    /// How many launches the program has been given.
    pub(crate) launches: u64,
    /// The program's places in the target cache, by their keys.
    pub(crate) targets: FxHashMap<ResourceIds, usize>,
}

/// A program on the device.
pub(crate) struct Resident {
    pub(crate) version: Version,
    pub(crate) built: BuiltProgram,
    pub(crate) uniform: OwnUniform,
    pub(crate) created_frame: u64,
    pub(crate) last_run_frame: Option<u64>,
    /// Whether this program took the place of no other.
    is_first: bool,
    /// The pipelines beside the default. `None` while one is being built.
    others: FxHashMap<PipelineKey, Option<Result<Pipeline, GpuError>>>,
}

impl AsRef<Version> for Resident {
    fn as_ref(&self) -> &Version {
        &self.version
    }
}

impl Resident {
    /// The pipeline for a key that [`Programs::request_pipeline`] has been given.
    pub(crate) fn pipeline(&self, key: &PipelineKey) -> Result<Pipeline, GpuError> {
        let other = self.others.get(key).cloned().flatten();
        other.unwrap_or_else(|| Ok(self.built.pipeline.clone()))
    }
}

impl Programs {
    pub(crate) fn new(compiler: Compiler) -> Self {
        Self {
            entries: FxHashMap::default(),
            compiler,
            pending: 0,
            compiles: 0,
        }
    }

    pub(crate) fn create(&mut self, desc: Arc<ProgramDesc>) {
        let entry = ProgramEntry {
            desc,
            state: State::Absent,
            awaited: Arc::default(),
            schema: Arc::default(),
            leftover_params: Vec::new(),
            launches: 0,
            targets: FxHashMap::default(),
        };
        self.entries.insert(entry.desc.id, entry);
    }

    pub(crate) fn forget(&mut self, id: ProgramId, outcomes: &mut Outcomes) {
        self.entries.remove(&id);
        outcomes.forgotten.push(id);
    }

    #[inline]
    pub(crate) fn get(&self, id: ProgramId) -> &ProgramEntry {
        &self.entries[&id]
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, id: ProgramId) -> &mut ProgramEntry {
        let entry = self.entries.get_mut(&id);
        entry.expect("a program's creation comes before its other commands")
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &ProgramEntry> {
        self.entries.values()
    }

    /// Every program's id, the oldest first.
    pub(crate) fn ids(&self) -> Vec<ProgramId> {
        let mut ids = Vec::from_iter(self.entries.keys().copied());
        ids.sort_unstable();
        ids
    }

    pub(crate) fn any_pending(&self) -> bool {
        self.pending > 0
    }

    /// Whether some program has yet to be able to run.
    pub(crate) fn any_starting(&self) -> bool {
        self.iter().any(|entry| match entry.state.resident() {
            Some(resident) => resident.is_first && resident.others.values().any(Option::is_none),
            None => entry.state.is_pending(),
        })
    }

    /// Whether the launch must wait for a compile. A job does not, if there is a program to run.
    #[inline]
    pub(crate) fn blocks(&self, launch: &Launch) -> bool {
        self.any_pending() && {
            let state = &self.get(launch.program).state;
            let waits = launch.options.job.is_none() || launch.options.waits_for_edits;
            state.is_pending() && (waits || state.resident().is_none())
        }
    }

    /// Asks for the resident program's pipeline with this key. Only the first call starts a compile.
    pub(crate) fn request_pipeline(&mut self, id: ProgramId, key: PipelineKey) -> Poll<()> {
        let entry = self.entries.get_mut(&id);
        let Some(entry) = entry.filter(|_| key != PipelineKey::default()) else {
            return Poll::Ready(());
        };
        let Some(resident) = entry.state.resident_mut() else {
            return Poll::Ready(());
        };
        let pipeline = resident.others.entry(key).or_insert_with_key(|key| {
            let mut version = resident.version.clone();
            if key.adds_live_counts {
                version.shader = version.shader.following_live_counts();
            }
            self.compiles += 1;
            let tuning = resident.built.tuning.clone().unwrap_or_default();
            self.compiler
                .start(&entry.desc, version, key.clone(), tuning, || true);
            None
        });
        pipeline.as_ref().map_or(Poll::Pending, |_| Poll::Ready(()))
    }

    /// Takes a worker's result. The result for a new version comes back as an event to apply.
    pub(crate) fn receive(&mut self, result: CompileResult, frame: u64) -> Option<Event<Resident>> {
        let (version, key, outcome) = (result.version, result.key, result.outcome);
        let generation = version.generation;
        // The program may have been forgotten while a worker had it.
        let resident = self.entries.get_mut(&result.program)?.state.resident_mut();
        if key != PipelineKey::default() {
            let resident = resident.filter(|it| it.version.generation == generation)?;
            let pipeline = outcome.map(|built| built.pipeline);
            let pipeline = pipeline.map_err(GpuError::refused);
            resident.others.insert(key, Some(pipeline));
            return None;
        }
        let outcome = outcome.map(|built| Resident {
            version,
            built,
            uniform: OwnUniform::default(),
            created_frame: frame,
            last_run_frame: None,
            is_first: resident.is_none(),
            others: FxHashMap::default(),
        });
        Some(Event::Finished(generation, outcome))
    }

    /// Advances a program's state, starts the compile that the new state awaits, and reports the change.
    pub(crate) fn apply(&mut self, id: ProgramId, event: Event<Resident>, outcomes: &mut Outcomes) {
        let Some(entry) = self.entries.get_mut(&id) else {
            return;
        };
        let before = Snapshot::of(entry);
        if matches!(
            (&event, &entry.state),
            (Event::DeviceAttached, State::Suspended { .. })
        ) {
            // The old device's workers may still read the old one.
            entry.awaited = Arc::default();
            // No generation is 0, so this reads as pending.
            outcomes.compiled(id, CompileOutcome::default());
        }
        entry.state.advance(event);
        self.pending += usize::from(entry.state.is_pending());
        self.pending -= usize::from(before.is_pending);

        let awaited = entry.state.awaited();
        let generation = awaited.as_ref().map_or(0, |version| version.generation);
        if entry.awaited.swap(generation, Ordering::Relaxed) != generation
            && let Some(version) = awaited
        {
            let awaited = entry.awaited.clone();
            let is_wanted = move || awaited.load(Ordering::Relaxed) == generation;
            self.compiles += 1;
            self.compiler.start(
                &entry.desc,
                version,
                PipelineKey::default(),
                Arc::default(),
                is_wanted,
            );
        }
        entry.report_change(&before, outcomes);
    }

    /// Forgets what the params uniforms hold, for when a frame's uploads did not reach the GPU.
    pub(crate) fn forget_uploads(&mut self) {
        let entries = self.entries.values_mut();
        for resident in entries.filter_map(|it| it.state.resident_mut()) {
            resident.uniform = OwnUniform::default();
        }
    }
}

/// What is needed of a state to report how the next one differs.
struct Snapshot {
    is_pending: bool,
    resident: Option<Generation>,
    has_uniform: bool,
    error: Option<Arc<CompileError>>,
}

impl Snapshot {
    fn of(entry: &ProgramEntry) -> Self {
        let state = &entry.state;
        Self {
            is_pending: state.is_pending(),
            resident: entry.generation(),
            has_uniform: entry.params_uniform().is_some(),
            error: state.error().cloned(),
        }
    }
}

impl ProgramEntry {
    /// The program that launches run on, or why there is none.
    #[inline]
    pub(crate) fn resident(&self) -> Result<&Resident, LaunchError> {
        let absence = || match self.state.error() {
            Some(error) if let CompileError::DeviceLost(loss) = &**error => {
                LaunchError::DeviceLost(loss.clone())
            }
            Some(error) => LaunchError::CompileFailed(error.clone()),
            None => LaunchError::NeverCompiled,
        };
        self.state.resident().ok_or_else(absence)
    }

    /// The generation of the program that launches run on.
    pub(crate) fn generation(&self) -> Option<Generation> {
        Some(self.state.resident()?.version.generation)
    }

    fn params_uniform(&self) -> Option<&wgpu::Buffer> {
        self.state.resident()?.built.params_uniform.as_ref()
    }

    fn report_change(&self, before: &Snapshot, outcomes: &mut Outcomes) {
        let (identity, resident) = (&self.desc.identity, self.state.resident());
        let is_new =
            |error: &&Arc<_>| Some(Arc::as_ptr(error)) != before.error.as_ref().map(Arc::as_ptr);
        if let Some(error) = self.state.error().filter(is_new)
            && !matches!(self.state, State::Suspended { .. })
        {
            if before.error.as_ref().map(ToString::to_string) != Some(error.to_string()) {
                outcomes.notices.forget_all_but(identity, error);
            }
            outcomes.notices.post(NoticeKind::Compile, identity, error);
        }
        if self.generation() != before.resident {
            if before.has_uniform {
                outcomes.unlist(self.desc.params_key());
            }
            if matches!(self.state, State::Ready { .. }) {
                outcomes.notices.forget(identity);
            }
            if let Some(uniform) = self.params_uniform() {
                let key = self.desc.params_key();
                outcomes.list(params_row(key, uniform.size(), outcomes.frame));
            }
            if let Some(reason) = resident.and_then(|it| it.built.unchecked_reason()) {
                let notices = &mut outcomes.notices;
                notices.post(NoticeKind::Unchecked, identity, reason);
            }
            for reason in resident.iter().flat_map(|it| &it.built.unportable) {
                let notices = &mut outcomes.notices;
                notices.post(NoticeKind::Unportable, identity, reason);
            }
            let tuning = resident.and_then(|it| it.built.tuning.as_ref());
            if let Some(reason) = tuning.and_then(|it| it.lock().failure.clone()) {
                outcomes
                    .notices
                    .post(NoticeKind::Untuned, identity, &reason);
            }
        }
        if let Some(generation) = self.state.settled() {
            let outcome = CompileOutcome {
                generation,
                error: self.state.error().cloned(),
                usage: resident.map(|it| it.built.usage.clone()),
                tuning: resident.and_then(|it| it.built.tuning.clone()),
                schema: resident.map(|it| it.built.shader.schema().clone()),
            };
            outcomes.compiled(self.desc.id, outcome);
        }
    }
}
