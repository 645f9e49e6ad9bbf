//! Each program's state on the render side.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use compute_observe::{Resource, ResourceKind, Usage};
use compute_schema::Schema;
use rustc_hash::FxHashMap;

use super::compiler::{Built, CompileResult, Job};
use super::ledger::Ledger;
use super::params::OwnUniform;
use crate::command::{Command, CompileCommand, Generation, ProgramId, ResourceIds};
use crate::published::CompileOutcome;
use crate::{CompileError, DispatchFailure, NoticeKind};

#[derive(Default)]
pub(super) struct Programs {
    entries: FxHashMap<ProgramId, ProgramEntry>,
    pending: usize,
}

pub(super) struct ProgramEntry {
    pub(super) identity: Arc<str>,
    owner: Arc<str>,
    /// The newest compile asked for, shared with the workers.
    newest: Arc<AtomicU64>,
    pending: bool,
    /// The schema that calls are being made under.
    pub(super) schema: Arc<Schema>,
    /// The last good program.
    pub(super) resident: Option<Resident>,
    /// Why the newest compile failed, if it did.
    pub(super) error: Option<Arc<CompileError>>,
    /// Indices into the target cache.
    pub(super) targets: FxHashMap<ResourceIds, usize>,
}

pub(super) struct Resident {
    pub(super) generation: Generation,
    pub(super) built: Built,
    pub(super) uniform: OwnUniform,
}

impl Programs {
    pub(super) fn create(&mut self, id: ProgramId, identity: Arc<str>, owner: Arc<str>) {
        let entry = ProgramEntry {
            identity,
            owner,
            newest: Arc::default(),
            pending: false,
            schema: Arc::default(),
            resident: None,
            error: None,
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

    pub(super) fn any_pending(&self) -> bool {
        self.pending > 0
    }

    #[inline]
    pub(super) fn is_pending(&self, id: ProgramId) -> bool {
        self.any_pending() && self.entries[&id].pending
    }

    /// For a dispatch that has just arrived, the schema it was called under.
    pub(super) fn schema_at_call(&self, command: &Command) -> Option<Arc<Schema>> {
        match command {
            Command::Dispatch(dispatch) => Some(self.entries[&dispatch.program].schema.clone()),
            _ => None,
        }
    }

    /// Makes the program pending. Gives the job to run, unless the request has already failed.
    pub(super) fn begin(&mut self, request: CompileCommand) -> Result<Job, CompileError> {
        let CompileCommand {
            program,
            generation,
            schema,
            source,
        } = request;
        let entry = self.get_mut(program);
        entry.newest.store(generation, Ordering::Relaxed);
        entry.schema = schema;
        let (identity, newest) = (entry.identity.clone(), entry.newest.clone());
        self.pending += usize::from(!std::mem::replace(&mut entry.pending, true));
        let shader = source.map_err(CompileError::Source)?;
        Ok(Job {
            program,
            identity,
            generation,
            newest,
            shader,
        })
    }

    /// Lands a result, unless a newer compile was asked for since. Says whether it did.
    pub(super) fn end(&mut self, result: CompileResult, ledger: &mut Ledger) -> bool {
        let CompileResult {
            program,
            generation,
            outcome,
        } = result;
        let entry = self.get_mut(program);
        if generation != entry.newest.load(Ordering::Relaxed) {
            return false;
        }
        entry.pending = false;
        match outcome {
            Ok(built) => entry.replace_resident(generation, built, ledger),
            Err(error) => entry.fail(error, ledger),
        }
        ledger.compiled(
            program,
            CompileOutcome {
                generation,
                error: entry.error.clone(),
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
        self.error.clone().map_or(
            DispatchFailure::NeverCompiled,
            DispatchFailure::CompileFailed,
        )
    }

    fn replace_resident(&mut self, generation: Generation, built: Built, ledger: &mut Ledger) {
        let key: Arc<str> = compute_observe::params_key(&self.owner).into();
        if let Some(uniform) = &built.params_uniform {
            let usage = Usage::UNIFORM | Usage::COPY_DST;
            ledger.list(Resource::new(
                key,
                ResourceKind::Buffer,
                uniform.size(),
                usage,
                ledger.frame,
            ));
        } else if self
            .resident
            .as_ref()
            .is_some_and(|old| old.built.params_uniform.is_some())
        {
            ledger.unlist(key);
        }
        ledger.notices.forget(&self.identity);
        self.resident = Some(Resident {
            generation,
            built,
            uniform: OwnUniform::default(),
        });
        self.error = None;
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
