//! Each program's state on the render side.

mod device_change;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use compute_schema::Schema;
use compute_wgsl::{Diagnostics, Shader};
use rustc_hash::FxHashMap;

use super::compiler::{Built, CompileResult, Compiler, Job, Pipeline, Purpose};
use super::ledger::Ledger;
use super::params::OwnUniform;
use super::pipeline_key::PipelineKey;
use super::resources::Resources;
use crate::command::{
    Command, CompileCommand, DispatchCommand, Generation, ProgramId, ResourceIds,
};
use crate::published::CompileOutcome;
use crate::{CompileError, DispatchFailure, NoticeKind};

#[derive(Default)]
pub(super) struct Programs {
    entries: FxHashMap<ProgramId, ProgramEntry>,
    pending: usize,
    /// While there is no device, what every compile ends with.
    device_loss: Option<Arc<CompileError>>,
}

pub(super) struct ProgramEntry {
    pub(super) identity: Arc<str>,
    pub(super) params_key: Arc<str>,
    /// The name of all its targets, for a variant.
    pub(super) target: Option<Arc<str>>,
    /// The newest compile asked for.
    requested: Generation,
    /// The compile whose result is wanted, shared with the workers.
    awaited: Arc<AtomicU64>,
    /// With nothing resident, the first source asked for. If an edit overtakes it and fails, it is
    /// built after all, so that the dispatches made on it are not lost.
    first_source: Option<(Generation, Shader)>,
    /// What the newest compile was given, for a new device. A release takes it.
    latest_source: Option<Result<Shader, Diagnostics>>,
    pending: bool,
    /// The schema that calls are being made under.
    pub(super) schema: Arc<Schema>,
    /// Values set for params that this schema has no place for.
    pub(super) leftover_params: Vec<(smol_str::SmolStr, f64)>,
    /// The last good program.
    pub(super) resident: Option<Resident>,
    /// Why the newest compile failed, if it did.
    pub(super) error: Option<Arc<CompileError>>,
    /// How many dispatches it has been given.
    pub(super) dispatches: u64,
    /// Indices into the target cache.
    pub(super) targets: FxHashMap<ResourceIds, usize>,
}

pub(super) struct Resident {
    pub(super) generation: Generation,
    pub(super) built: Built,
    pub(super) uniform: OwnUniform,
    pub(super) created_frame: u64,
    pub(super) last_run_frame: Option<u64>,
    /// Whether it took the place of no other.
    is_first: bool,
    /// Its other pipelines. `None` while one is being built.
    others: FxHashMap<PipelineKey, Option<Result<Pipeline, Arc<str>>>>,
}

impl Resident {
    /// The pipeline for this key, which [`Programs::has_pipeline_for`] has seen to.
    pub(super) fn pipeline(&self, key: &PipelineKey) -> Result<Pipeline, Arc<str>> {
        self.others
            .get(key)
            .cloned()
            .flatten()
            .unwrap_or_else(|| Ok(self.built.pipeline.clone()))
    }
}

impl Programs {
    pub(super) fn create(
        &mut self,
        id: ProgramId,
        identity: Arc<str>,
        params_key: Arc<str>,
        target: Option<Arc<str>>,
    ) {
        let entry = ProgramEntry {
            identity,
            params_key,
            target,
            requested: 0,
            awaited: Arc::default(),
            first_source: None,
            latest_source: None,
            pending: false,
            schema: Arc::default(),
            leftover_params: Vec::new(),
            resident: None,
            error: None,
            dispatches: 0,
            targets: FxHashMap::default(),
        };
        self.entries.insert(id, entry);
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: ProgramId) -> &mut ProgramEntry {
        self.entries
            .get_mut(&id)
            .expect("a program's creation comes before its other commands")
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &ProgramEntry> {
        self.entries.values()
    }

    pub(super) fn any_pending(&self) -> bool {
        self.pending > 0
    }

    /// Whether the dispatch must wait for a compile. A job does not, if there is a program to run.
    #[inline]
    pub(super) fn holds(&self, dispatch: &DispatchCommand) -> bool {
        self.any_pending() && {
            let entry = &self.entries[&dispatch.program];
            let waits =
                dispatch.job.is_none() || dispatch.placing().is_some_and(|it| it.waits_for_edits);
            entry.pending && (waits || entry.resident.is_none())
        }
    }

    /// Whether some program has yet to be able to run.
    pub(super) fn any_starting(&self) -> bool {
        self.entries.values().any(|entry| match &entry.resident {
            Some(resident) => resident.is_first && resident.others.values().any(Option::is_none),
            None => entry.pending,
        })
    }

    /// Says whether the pipeline that the dispatch's resources call for is there, and asks for it if not.
    pub(super) fn has_pipeline_for(
        &mut self,
        dispatch: &DispatchCommand,
        resources: &Resources,
        compiler: &mut Compiler,
    ) -> bool {
        let entry = self.get_mut(dispatch.program);
        let Some(resident) = &mut entry.resident else {
            return true;
        };
        let built = &resident.built;
        let key = match dispatch.placing().map(|it| built.arrange(it, dispatch)) {
            Some(Ok((bound, views))) => PipelineKey::of(built, &bound, &views, resources),
            Some(Err(_)) => PipelineKey::default(),
            None => PipelineKey::of(built, &dispatch.resources, dispatch.views(), resources),
        };
        let start = |key: &PipelineKey| {
            let job = Job {
                program: dispatch.program,
                identity: entry.identity.clone(),
                generation: resident.generation,
                shader: if key.adds_live_counts {
                    built.shader.following_live_counts()
                } else {
                    built.shader.clone()
                },
                purpose: Purpose::Pipeline(key.clone()),
            };
            compiler
                .start(job)
                .err()
                .map(|error| Err(error.to_string().into()))
        };
        key.is_default() || (resident.others.entry(key).or_insert_with_key(start)).is_some()
    }

    /// Frees the program, and gives up its compile.
    pub(super) fn release(&mut self, id: ProgramId, ledger: &mut Ledger) {
        let entry = self.get_mut(id);
        entry.drop_resident(ledger);
        (entry.first_source, entry.latest_source, entry.error) = (None, None, None);
        entry.awaited.store(0, Ordering::Relaxed);
        self.pending -= usize::from(std::mem::take(&mut entry.pending));
    }

    pub(super) fn forget(&mut self, id: ProgramId, ledger: &mut Ledger) {
        self.entries.remove(&id);
        ledger.forgotten.push(id);
    }

    /// For a dispatch that has just arrived, the schema it was called under.
    pub(super) fn schema_at_call(&self, command: &Command) -> Option<Arc<Schema>> {
        match command {
            Command::Dispatch(dispatch) => Some(self.entries[&dispatch.program].schema.clone()),
            _ => None,
        }
    }

    /// Makes the program pending, and says whether the compile has already ended, as one with
    /// unreadable files does.
    pub(super) fn begin(
        &mut self,
        request: CompileCommand,
        compiler: &mut Compiler,
        ledger: &mut Ledger,
    ) -> bool {
        let CompileCommand {
            program,
            generation,
            schema,
            source,
            ..
        } = request;
        let device_loss = self.device_loss.clone();
        let entry = self.get_mut(program);
        (entry.requested, entry.schema) = (generation, schema);
        entry.latest_source = Some(source.clone());
        if let (Ok(shader), None, None) = (&source, &entry.resident, &entry.first_source) {
            entry.first_source = Some((generation, shader.clone()));
        }
        if let Some(error) = device_loss {
            entry.fail_without_device(program, error, ledger);
            return true;
        }
        self.pending += usize::from(!std::mem::replace(&mut entry.pending, true));
        self.start(
            program,
            generation,
            source.map_err(CompileError::Source),
            compiler,
            ledger,
        )
    }

    fn start(
        &mut self,
        program: ProgramId,
        generation: Generation,
        source: Result<Shader, CompileError>,
        compiler: &mut Compiler,
        ledger: &mut Ledger,
    ) -> bool {
        let entry = self.get_mut(program);
        entry.awaited.store(generation, Ordering::Relaxed);
        let (identity, purpose) = (
            entry.identity.clone(),
            Purpose::Program(entry.awaited.clone()),
        );
        match source.and_then(|shader| {
            compiler.start(Job {
                program,
                identity,
                generation,
                shader,
                purpose,
            })
        }) {
            Ok(()) => false,
            Err(error) => self.end(
                CompileResult {
                    program,
                    generation,
                    key: PipelineKey::default(),
                    outcome: Err(error),
                },
                compiler,
                ledger,
            ),
        }
    }

    /// Takes a result, and says whether it ended a wait.
    pub(super) fn end(
        &mut self,
        result: CompileResult,
        compiler: &mut Compiler,
        ledger: &mut Ledger,
    ) -> bool {
        let CompileResult {
            program,
            generation,
            key,
            outcome,
        } = result;
        // It may have been forgotten while a worker had it.
        let Some(entry) = self.entries.get_mut(&program) else {
            return false;
        };
        if !key.is_default() {
            if let Some(resident) = entry
                .resident
                .as_mut()
                .filter(|resident| resident.generation == generation)
            {
                let pipeline = outcome
                    .map(|built| built.pipeline)
                    .map_err(|error| error.to_string().into());
                resident.others.insert(key, Some(pipeline));
            }
            return true;
        }
        if !entry.pending || generation != entry.awaited.load(Ordering::Relaxed) {
            return false;
        }
        let overtaken = entry
            .first_source
            .take()
            .filter(|(first, _)| *first != generation);
        match outcome {
            Ok(built) => entry.replace_resident(generation, built, ledger),
            Err(error) if generation == entry.requested => {
                entry.fail(error, ledger);
                if let Some((first, shader)) = overtaken {
                    return self.start(program, first, Ok(shader), compiler, ledger);
                }
            }
            // The overtaken source was no good either, and the newer error stands.
            Err(_) => {}
        }
        entry.pending = false;
        let built = entry.resident.as_ref().map(|resident| &resident.built);
        ledger.compiled(
            program,
            CompileOutcome {
                generation: entry.requested,
                error: entry.error.clone(),
                usage: built.map(|built| built.usage.clone()),
                schema: built.map(|built| built.shader.schema().clone()),
            },
        );
        self.pending -= 1;
        true
    }

    /// For when a frame's uploads did not reach the GPU.
    pub(super) fn forget_uploads(&mut self) {
        for resident in self
            .entries
            .values_mut()
            .filter_map(|entry| entry.resident.as_mut())
        {
            resident.uniform = OwnUniform::default();
        }
    }
}

impl ProgramEntry {
    /// Why a dispatch finds no resident program.
    pub(super) fn absence(&self) -> DispatchFailure {
        match &self.error {
            Some(error) if let CompileError::DeviceLost(reason) = &**error => {
                DispatchFailure::DeviceLost(reason.clone())
            }
            Some(error) => DispatchFailure::CompileFailed(error.clone()),
            None => DispatchFailure::NeverCompiled,
        }
    }

    fn drop_resident(&mut self, ledger: &mut Ledger) {
        if self
            .resident
            .take()
            .is_some_and(|old| old.built.params_uniform.is_some())
        {
            ledger.unlist(self.params_key.clone());
        }
    }

    fn replace_resident(&mut self, generation: Generation, built: Built, ledger: &mut Ledger) {
        let is_first = self.resident.is_none();
        self.drop_resident(ledger);
        if let Some(uniform) = &built.params_uniform {
            let key = self.params_key.clone();
            ledger.list(crate::spec::params_row(key, uniform.size(), ledger.frame));
        }
        if generation == self.requested {
            ledger.notices.forget(&self.identity);
            self.error = None;
        }
        if let Some(Err(reason)) = built.checked.as_ref().map(|checked| &checked.log) {
            (ledger.notices).post(NoticeKind::Unchecked, &self.identity, reason);
        }
        self.resident = Some(Resident {
            generation,
            built,
            uniform: OwnUniform::default(),
            created_frame: ledger.frame,
            last_run_frame: None,
            is_first,
            others: FxHashMap::default(),
        });
    }

    fn fail(&mut self, error: CompileError, ledger: &mut Ledger) {
        if self
            .error
            .as_ref()
            .is_none_or(|old| old.to_string() != error.to_string())
        {
            ledger.notices.forget(&self.identity);
        }
        ledger
            .notices
            .post(NoticeKind::Compile, &self.identity, &error);
        self.error = Some(Arc::new(error));
    }
}
