//! Program handles.

use std::fmt;
use std::sync::Arc;

use compute_observe::ResourceKind;
use compute_schema::{Binding, Choice, Schema, TextureFormat};
use compute_wgsl::{Diagnostics, Shader, ShaderUsage};

use super::capture::capture;
use super::handle::Handle;
use super::params::StandingParams;
use super::recorder::Recorder;
use super::{
    Buffer, BufferDesc, CallError, Client, Dispatch, Sampler, SamplerDesc, Shared, Texture,
    TextureDesc,
};
use crate::command::{Command, CompileCommand, Generation, ProgramId};
use crate::published::{CompileOutcome, Published};
use crate::status::StatusBoard;
use crate::{Claim, CompileError, StatusRecord, StatusTotals};

/// What a program is taken to hold beside its text.
const PROGRAM_BYTES: usize = 32 << 10;

/// Where a program's compile stands.
#[derive(Clone, Debug)]
pub enum ProgramState {
    /// No compile was asked for, or none since a release.
    Absent,
    /// The latest compile has not ended. Dispatches wait for it.
    Pending,
    /// The latest compile is on the device.
    Ready,
    /// The latest compile gave no program. An earlier good one, if any, goes on running.
    Failed(Arc<CompileError>),
}

impl ProgramState {
    /// `"absent"`, `"pending"`, `"ready"` or `"failed"`.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Pending => "pending",
            Self::Ready => "ready",
            Self::Failed(_) => "failed",
        }
    }
}

/// A shader on the device, through all its recompiles.
#[derive(Clone)]
pub struct Program {
    shared: Arc<Shared>,
    id: ProgramId,
    identity: Arc<str>,
    owner: Arc<str>,
    _lease: Option<Arc<Lease>>,
}

/// Frees a variant with its last handle. Each edit makes new ones, and no name leads back to the old.
struct Lease(Arc<Shared>, ProgramId);

impl Drop for Lease {
    fn drop(&mut self) {
        let mut recorder = self.0.recorder.lock();
        recorder.programs.remove(&self.1);
        recorder.push(Command::Release(self.1));
        recorder.push(Command::Forget(self.1));
    }
}

/// What calls need to know of a program.
pub(super) struct ProgramCalls {
    pub(super) id: ProgramId,
    pub(super) identity: Arc<str>,
    pub(super) owner: Arc<str>,
    pub(super) variant: Option<Arc<str>>,
    /// What the latest compile was given.
    pub(super) shader: Option<Shader>,
    /// For that, and shared with its compile while that is queued.
    claim: Option<Arc<Claim>>,
    pub(super) generation: Generation,
    /// The generation at the last release. It is absent while that is the latest.
    released: Generation,
    pub(super) params: StandingParams,
}

impl ProgramCalls {
    pub(super) fn new(id: ProgramId, identity: &str, owner: &str) -> Self {
        let params = StandingParams::default();
        Self {
            id,
            identity: identity.into(),
            owner: owner.into(),
            variant: None,
            shader: None,
            claim: None,
            generation: 0,
            released: 0,
            params,
        }
    }

    pub(super) fn is_absent(&self) -> bool {
        self.generation == self.released
    }

    pub(super) fn next_compile(
        &mut self,
        schema: Option<Arc<Schema>>,
        source: Result<Shader, Diagnostics>,
    ) -> Command {
        if let Some(schema) = source
            .as_ref()
            .map(|shader| shader.schema().clone())
            .ok()
            .or(schema)
        {
            self.params.adopt(schema);
        }
        self.generation += 1;
        self.shader = source.as_ref().ok().cloned();
        Command::Compile(Box::new(CompileCommand {
            program: self.id,
            generation: self.generation,
            schema: self.params.schema.clone(),
            source,
            _claim: self.claim.clone(),
        }))
    }

    /// A variant has a name, and a params uniform of its own.
    pub(super) fn creation(&self, variant: Option<&str>) -> Command {
        let mut params_key = compute_observe::params_key(&self.owner);
        if variant.is_some() {
            params_key += &format!("#{}", self.id.0);
        }
        Command::CreateProgram {
            program: self.id,
            identity: self.identity.clone(),
            params_key: params_key.into(),
            target: variant.map(Arc::from),
        }
    }
}

impl Program {
    pub(super) fn new(client: &Client, identity: &str, owner: &str, variant: Option<&str>) -> Self {
        let mut recorder = client.shared.recorder.lock();
        let mut calls = ProgramCalls::new(ProgramId(recorder.next_id()), identity, owner);
        calls.variant = variant.map(Arc::from);
        let program = Self {
            shared: client.shared.clone(),
            id: calls.id,
            identity: calls.identity.clone(),
            owner: calls.owner.clone(),
            _lease: variant.map(|_| Arc::new(Lease(client.shared.clone(), calls.id))),
        };
        recorder.push(calls.creation(variant));
        recorder.programs.insert(calls.id, calls);
        program
    }

    /// Another program of the same shader, with nothing compiled yet. It shares this one's status,
    /// in which all its dispatches have the one target `name`. It is freed with its last clone.
    #[doc(hidden)]
    pub fn create_variant(&self, name: &str) -> Self {
        Self::new(&self.client(), &self.identity, &self.owner, Some(name))
    }

    /// The call side that made it.
    #[doc(hidden)]
    pub fn client(&self) -> Client {
        Client {
            shared: self.shared.clone(),
        }
    }

    /// Calls `visit` with each param that has been set, and its value. `visit` must make no calls.
    #[doc(hidden)]
    pub fn for_each_set_param(&self, visit: impl FnMut(&str, f64)) {
        self.shared
            .recorder
            .lock()
            .program(self.id)
            .params
            .for_each_set(visit);
    }

    /// The name in its status records and notices.
    pub fn identity(&self) -> &Arc<str> {
        &self.identity
    }

    /// The first part of its resources' keys.
    pub fn owner(&self) -> &Arc<str> {
        &self.owner
    }

    /// Asks for `shader` to be compiled, off the frame's thread. Of several requests in flight only
    /// the newest lands.
    pub fn compile(&self, shader: Shader) {
        self.request(None, Ok(shader));
    }

    /// Records a compile that failed before it had a shader to build, such as on a missing include.
    /// `schema` is the `bindings.yaml`, if that much parsed.
    #[doc(hidden)]
    pub fn fail_compile(&self, errors: Diagnostics, schema: Option<Arc<Schema>>) {
        self.request(schema, Err(errors));
    }

    fn request(&self, schema: Option<Arc<Schema>>, source: Result<Shader, Diagnostics>) {
        let mut recorder = self.shared.recorder.lock();
        let claim = (recorder.claims).claim(PROGRAM_BYTES + source.as_ref().map_or(0, text_bytes));
        let calls = recorder.program_mut(self.id);
        calls.claim = Some(Arc::new(claim));
        let command = calls.next_compile(schema, source);
        recorder.push(command);
        self.send_leftovers(&mut recorder);
    }

    /// Gives the program its params without compiling it, so that they can be set first.
    /// Does nothing unless it is absent.
    #[doc(hidden)]
    pub fn declare(&self, schema: Arc<Schema>) {
        let mut recorder = self.shared.recorder.lock();
        let calls = recorder.program_mut(self.id);
        if calls.is_absent() {
            calls.params.adopt(schema);
        }
    }

    /// Frees the program once the dispatches before this call have run, and makes it absent. Its
    /// resources, params and status records stay.
    pub fn release(&self) {
        let mut recorder = self.shared.recorder.lock();
        let calls = recorder.program_mut(self.id);
        let generation = calls.generation;
        (calls.shader, calls.claim) = (None, None);
        if std::mem::replace(&mut calls.released, generation) != generation {
            recorder.push(Command::Release(self.id));
        }
    }

    /// Says that the [named target](Dispatch::set_target) is done with, so that its status record retires.
    #[doc(hidden)]
    pub fn retire_target(&self, target: Arc<str>) {
        self.shared
            .recorder
            .lock()
            .push(Command::Retire(self.id, target));
    }

    /// Where its latest compile stands. The dispatches that have failed for want of that compile are
    /// then [seen](crate::Failure).
    pub fn state(&self) -> ProgramState {
        self.give(self.peek_state())
    }

    /// Notes that the caller is about to have the reason of a failed compile.
    fn give(&self, state: ProgramState) -> ProgramState {
        if let ProgramState::Failed(error) = &state {
            let unseen = &mut self.shared.board.latest.lock().unseen;
            unseen.see_compile_error(&self.identity, error);
        }
        state
    }

    /// The [`state`](Self::state), for a caller that shows content no reason.
    #[doc(hidden)]
    pub fn peek_state(&self) -> ProgramState {
        match self.latest_compile() {
            Ok(outcome) => state_of(&outcome),
            Err(unfinished) => unfinished,
        }
    }

    /// What the program that a dispatch would run on really uses, which after a failed edit is the
    /// last good one. The error is the state, for as long as there is no such program to answer for.
    pub fn usage(&self) -> Result<Arc<ShaderUsage>, ProgramState> {
        let CompileOutcome { usage, error, .. } = self.latest_compile()?;
        usage.ok_or_else(|| self.give(error.map_or(ProgramState::Absent, ProgramState::Failed)))
    }

    /// Whether a dispatch might find such a binding: in the latest `bindings.yaml`, or in the last
    /// good program, which runs until that one has compiled.
    #[doc(hidden)]
    pub fn may_have(&self, is_it: impl Fn(&Binding) -> bool) -> bool {
        let has_it = |schema: &Schema| schema.bindings.iter().any(&is_it);
        let latest = self
            .shared
            .recorder
            .lock()
            .program(self.id)
            .params
            .schema
            .clone();
        let resident = || {
            self.shared
                .board
                .latest
                .lock()
                .compiles
                .get(&self.id)?
                .schema
                .clone()
        };
        has_it(&latest) || resident().is_some_and(|schema| has_it(&schema))
    }

    fn latest_compile(&self) -> Result<CompileOutcome, ProgramState> {
        let &ProgramCalls {
            generation,
            released,
            ..
        } = self.shared.recorder.lock().program(self.id);
        match self.shared.board.latest.lock().compiles.get(&self.id) {
            _ if generation == released => Err(ProgramState::Absent),
            Some(outcome) if outcome.generation >= generation => Ok(outcome.clone()),
            _ => Err(ProgramState::Pending),
        }
    }

    /// Sets the value that later dispatches read.
    pub fn set_param(&self, name: &str, value: impl Into<f64>) -> Result<(), CallError> {
        let mut recorder = self.shared.recorder.lock();
        recorder
            .program_mut(self.id)
            .params
            .set(name, value.into())?;
        self.send_leftovers(&mut recorder);
        Ok(())
    }

    fn send_leftovers(&self, recorder: &mut Recorder) {
        if let Some(leftovers) = recorder.program_mut(self.id).params.changed_leftovers() {
            recorder.push_or_replace_leftovers(self.id, leftovers);
        }
    }

    /// Queues a dispatch. `Ok` means queued: [`status`](Self::status) says whether it ran.
    #[inline]
    pub fn dispatch(&self, call: &Dispatch) -> Result<(), CallError> {
        let mut recorder = self.shared.recorder.lock();
        recorder.make_room(0)?;
        let command = capture(call, &mut recorder, self.id, Arc::as_ptr(&self.shared))?;
        recorder.push(Command::Dispatch(command));
        Ok(())
    }

    /// Ties the list of a [job's call](Dispatch::for_job) to the bindings that it would fill now.
    #[doc(hidden)]
    pub fn keep_bindings(&self, call: &Dispatch) {
        call.first_bindings(&self.shared.recorder.lock().program(self.id).params.schema);
    }

    /// A buffer of zeros under the key `<owner>::<name>#<serial>`.
    pub fn create_buffer(&self, name: &str, desc: BufferDesc) -> Result<Buffer, CallError> {
        Buffer::create(&self.shared, Some(&self.owner), name, desc)
    }

    /// The buffer last made under `name`, unless it was destroyed.
    pub fn buffer(&self, name: &str) -> Option<Buffer> {
        self.shared
            .recorder
            .lock()
            .names
            .last(&self.owner, name, ResourceKind::Buffer)
            .map(|resource| Buffer(Handle::new(resource)))
    }

    /// A texture of zeros, keyed as its buffers are.
    pub fn create_texture(&self, name: &str, desc: TextureDesc) -> Result<Texture, CallError> {
        Texture::create(&self.shared, Some(&self.owner), name, desc)
    }

    /// A sampler, keyed as its buffers are.
    pub fn create_sampler(&self, name: &str, desc: SamplerDesc) -> Result<Sampler, CallError> {
        Sampler::create(&self.shared, &self.owner, name, desc)
    }

    /// Copies a buffer of tight rows of texels into a 2D texture, on the GPU. The texture last made
    /// under `name` is used again if it has this size and format.
    pub fn copy_buffer_to_texture(
        &self,
        name: &str,
        source: &Buffer,
        [width, height]: [u32; 2],
        format: TextureFormat,
    ) -> Result<Texture, CallError> {
        Texture::from_buffer(
            &self.shared,
            &self.owner,
            name,
            source,
            TextureDesc::image(width, height, format),
        )
    }

    /// One record for each target, as of the latest frame, in the order of their first dispatches.
    /// Their failures are then [seen](crate::Failure).
    pub fn status(&self) -> Vec<StatusRecord> {
        let Published { status, unseen, .. } = &mut *self.shared.board.latest.lock();
        let records = (status.get(&self.identity)).map_or_else(Vec::new, |it| it.records(|_| true));
        unseen.see_records(&records);
        records
    }

    /// The sum of all its records, past and present.
    pub fn totals(&self) -> StatusTotals {
        let status = &self.shared.board.latest.lock().status;
        (status.get(&self.identity).map(StatusBoard::totals)).unwrap_or_default()
    }
}

/// Each text is held twice: as it was given, and expanded.
fn text_bytes(shader: &Shader) -> usize {
    let files = shader.body().files().iter().chain([shader.schema_file()]);
    let chosen = shader
        .specialization()
        .iter()
        .map(|(_, choice)| match choice {
            Choice::Source(text) => text.len(),
            _ => 0,
        });
    2 * files
        .map(|file| file.text.len())
        .chain(chosen)
        .sum::<usize>()
}

pub(super) fn state_of(outcome: &CompileOutcome) -> ProgramState {
    (outcome.error.clone()).map_or(ProgramState::Ready, ProgramState::Failed)
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({})", self.identity)
    }
}
