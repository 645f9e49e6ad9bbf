//! Program handles.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_observe::ResourceKind;
use compute_schema::{Param, ParamValue, Schema, TextureFormat, Value};
use compute_wgsl::{Diagnostics, Shader, ShaderUsage};

use super::buffer::Buffer;
use super::buffer_desc::BufferDesc;
use super::capture::capture_launch;
use super::dispatch::Dispatch;
use super::error::CallError;
use super::handle::Handle;
use super::names::Name;
use super::sampler::Sampler;
use super::shared::{Client, Shared};
use super::texture::Texture;
use crate::command::{Author, Command, JobState, Launch, Part, ProgramDesc};
use crate::model::{CompileError, Permit, ProgramId, Quota, SamplerDesc, TextureDesc};
use crate::observe::{CompileOutcome, Published, StatusRecord, StatusTotals};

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

/// One entry point of a shader on the device, through all its recompiles.
#[derive(Clone)]
pub struct Program {
    pub(super) shared: Arc<Shared>,
    desc: Arc<ProgramDesc>,
    _lease: Option<Arc<Lease>>,
}

/// Frees a variant with its last handle. Each edit makes new ones, and no name leads back to the old.
struct Lease(Arc<Shared>, ProgramId);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.queue.lock().remove_child(self.1);
    }
}

/// A [job's](Program::make_job) share of the limits, which lasts until the last clone is dropped.
#[derive(Clone, Debug)]
pub struct JobTicket {
    state: Arc<JobState>,
    _permit: Arc<Permit>,
}

impl JobTicket {
    /// Makes `call` one of the job's launches.
    pub fn claim(&self, call: &mut Dispatch) {
        call.options.job = Some(self.state.clone());
    }

    /// Whether one of the job's launches waits behind a compile, so that another would be dropped.
    pub fn is_blocked(&self) -> bool {
        self.state.is_blocked.load(Ordering::Relaxed)
    }
}

impl Program {
    pub(super) fn new(shared: &Arc<Shared>, identity: &str, owner: &str, author: Author) -> Self {
        let mut queue = shared.queue.lock();
        let record = queue.add_program(identity, owner, Part::Whole, author);
        let desc = record.desc.clone();
        queue.programs.insert(desc.id, record);
        Self {
            shared: shared.clone(),
            desc,
            _lease: None,
        }
    }

    /// Makes another program of the same shader, with nothing compiled yet. The variant follows the
    /// params that are set on this program. It shares this program's status, in which all its
    /// launches have the one target `name`. It is freed with its last clone.
    pub fn create_variant(&self, name: &str) -> Self {
        self.create_child(name, false)
    }

    /// Makes a [variant](Self::create_variant) whose compiles count toward this program's
    /// [`state`](Self::state), until this program is next compiled.
    pub fn create_reported_variant(&self, name: &str) -> Self {
        self.create_child(name, true)
    }

    fn create_child(&self, name: &str, is_reported: bool) -> Self {
        let mut queue = self.shared.queue.lock();
        let id = queue.add_child(self.desc.id, Part::Variant(name.into()), is_reported);
        Self {
            shared: self.shared.clone(),
            desc: queue.program(id).desc.clone(),
            _lease: Some(Arc::new(Lease(self.shared.clone(), id))),
        }
    }

    /// The call side that made the program.
    pub fn client(&self) -> Client {
        let shared = self.shared.clone();
        Client { shared }
    }

    /// Calls `visit` with each param that has been set, and its value. `visit` must make no calls.
    pub fn for_each_set_param(&self, visit: impl FnMut(&str, &Value)) {
        let queue = self.shared.queue.lock();
        queue.program(self.desc.id).params.for_each_set(visit);
    }

    /// The name in the program's status records and notices.
    pub fn identity(&self) -> &Arc<str> {
        &self.desc.identity
    }

    /// The first part of the keys of the program's resources.
    pub fn owner(&self) -> &Arc<str> {
        &self.desc.owner
    }

    /// Asks for `shader` to be compiled, off the frame's thread. Of several requests in flight only
    /// the newest lands. If there is no [room](Client::check_room) for it, the compile fails.
    pub fn compile(&self, shader: Shader) {
        self.request(None, Ok(shader));
    }

    /// Records a compile that failed before it had a shader to build, such as on a missing include.
    /// `schema` is the `bindings.yaml`, if that much parsed.
    pub fn fail_compile(&self, errors: Diagnostics, schema: Option<Arc<Schema>>) {
        self.request(schema, Err(errors));
    }

    fn request(&self, schema: Option<Arc<Schema>>, source: Result<Shader, Diagnostics>) {
        // The text is read for its entry points before the lock is taken.
        let _ = source.as_ref().map(Shader::entry_points);
        let mut queue = self.shared.queue.lock();
        queue.compile(self.desc.id, source, schema);
    }

    /// Gives the program its params without compiling it, so that they can be set first.
    /// Does nothing unless the program is absent.
    pub fn declare(&self, schema: Arc<Schema>) {
        let mut queue = self.shared.queue.lock();
        let record = queue.program_mut(self.desc.id);
        if record.is_absent() {
            record.params.adopt(schema);
        }
    }

    /// Frees the program once the dispatches before this call have run, and makes it absent. Its
    /// resources, params and status records stay.
    pub fn release(&self) {
        let mut queue = self.shared.queue.lock();
        if let Some(command) = queue.program_mut(self.desc.id).release() {
            queue.push(command);
        }
        queue.remove_entries(self.desc.id, |_, _| false);
    }

    /// Says that the [named target](Dispatch::set_target) is done with, so that its status record retires.
    pub fn retire_target(&self, target: Arc<str>) {
        let mut queue = self.shared.queue.lock();
        queue.push(Command::Retire(self.desc.id, target));
    }

    /// Where the program's latest compile stands, with those of the entry points that have been
    /// dispatched since. The dispatches that have failed for want of the compile are then
    /// [seen](crate::Failure).
    pub fn state(&self) -> ProgramState {
        self.see(self.peek_state())
    }

    /// Notes that the caller is about to have the reason of a failed compile.
    fn see(&self, state: ProgramState) -> ProgramState {
        if let ProgramState::Failed(error) = &state {
            let unseen = &mut self.shared.published().unseen;
            unseen.see_compile_error(&self.desc.identity, error);
        }
        state
    }

    /// The program's [`state`](Self::state), for a caller that passes no reason on: no failure is
    /// seen.
    pub fn peek_state(&self) -> ProgramState {
        let compiles = self.shared.queue.lock().reported_compiles(self.desc.id);
        let published = self.shared.published();
        let mut state = ProgramState::Absent;
        for (id, generation) in compiles {
            match published
                .compiles
                .get(&id)
                .filter(|it| it.generation >= generation)
            {
                None => return ProgramState::Pending,
                Some(_) if matches!(state, ProgramState::Failed(_)) => {}
                Some(outcome) => state = state_of(outcome),
            }
        }
        state
    }

    /// What the program that a dispatch would run on really uses, which after a failed edit is the
    /// last good one.
    ///
    /// # Errors
    ///
    /// There is no such program yet, and the error is the state of the compile.
    pub fn usage(&self) -> Result<Arc<ShaderUsage>, ProgramState> {
        let CompileOutcome { usage, error, .. } = self.latest_compile()?;
        usage.ok_or_else(|| self.see(error.map_or(ProgramState::Absent, ProgramState::Failed)))
    }

    /// Whether a dispatch might find a binding that passes `test`: in the latest `bindings.yaml`,
    /// or in the last good program, which runs until the latest has compiled.
    pub fn may_have(&self, test: impl Fn(&compute_schema::Binding) -> bool) -> bool {
        let has_one = |schema: Arc<Schema>| schema.bindings.iter().any(&test);
        let id = self.desc.id;
        let latest = self.shared.queue.lock().program(id).params.schema.clone();
        let resident = || self.shared.published().compiles.get(&id)?.schema.clone();
        has_one(latest) || resident().is_some_and(has_one)
    }

    fn latest_compile(&self) -> Result<CompileOutcome, ProgramState> {
        let queue = self.shared.queue.lock();
        let record = queue.program(self.desc.id);
        if record.is_absent() {
            return Err(ProgramState::Absent);
        }
        let generation = record.generation;
        drop(queue);
        match self.shared.published().compiles.get(&self.desc.id) {
            Some(outcome) if outcome.generation >= generation => Ok(outcome.clone()),
            _ => Err(ProgramState::Pending),
        }
    }

    /// Sets the value that later dispatches read.
    ///
    /// # Errors
    ///
    /// The shader has no such param, or the value does not fit its type.
    pub fn set_param(&self, name: &str, value: impl Into<Value>) -> Result<(), CallError> {
        let mut queue = self.shared.queue.lock();
        Ok(queue.set_param(self.desc.id, name, &value.into())?)
    }

    /// The value that a dispatch reads for a param unless it brings its own.
    pub fn param(&self, name: &str) -> Option<ParamValue> {
        let queue = self.shared.queue.lock();
        let params = &queue.program(self.desc.id).params;
        Some(params.schema.param(name)?.load(&params.words))
    }

    /// The value at which [`Controls`](crate::Controls) hold a param of the shader.
    pub fn held_param(&self, param: &Param) -> Option<ParamValue> {
        let queue = self.shared.queue.lock();
        queue.controls.as_ref()?.held_value(self.identity(), param)
    }

    /// Queues a launch. `Ok` means queued: [`status`](Self::status) says whether it ran.
    ///
    /// # Errors
    ///
    /// The queue is full, a handle is of another runtime, a live count is gone or counts other
    /// elements, indirect counts lie past the end of their buffer, or the shader has no such entry
    /// point.
    #[inline]
    pub fn dispatch(&self, call: &Dispatch) -> Result<(), CallError> {
        let mut queue = self.shared.queue.lock();
        queue.check_call(0)?;
        let program = match &call.options.entry {
            Some(entry) => queue.entry_program(self.desc.id, entry)?,
            None => self.desc.id,
        };
        let mut launch = Launch::new(program, queue.last_id);
        capture_launch(&mut launch, call, &queue, Arc::as_ptr(&self.shared))?;
        if launch.payload_bytes > 0 {
            queue.check_call(launch.payload_bytes.into())?;
        }
        queue.push_launch(launch);
        Ok(())
    }

    /// Makes `call` a job's: one that the caller dispatches on every frame. To change a job's
    /// arguments, pass its ticket as `earlier`.
    ///
    /// While the shader recompiles, a job runs on the last good program instead of waiting. If it
    /// must wait all the same, its later launches are dropped, so that none pile up. A plain list of
    /// resources stays with the bindings that it fills now, even if an edit moves them.
    ///
    /// # Errors
    ///
    /// There is no [room](Client::check_room) for another job, or the shader has no such entry point.
    pub fn make_job(
        &self,
        call: &mut Dispatch,
        earlier: Option<&JobTicket>,
    ) -> Result<JobTicket, CallError> {
        let mut queue = self.shared.queue.lock();
        queue.check_call(0)?;
        if let Some(entry) = &call.options.entry {
            queue.entry_program(self.desc.id, entry)?;
        }
        let bytes = call.argument_bytes();
        let permit = queue.quotas.permit(Some(Quota::Jobs), bytes)?;
        let earlier = earlier.filter(|job| !job.state.is_rebuilt);
        let state = earlier.map(|job| job.state.clone()).unwrap_or_default();
        state.note_schema(&queue.program(self.desc.id).params.schema);
        call.options.job = Some(state.clone());
        Ok(JobTicket {
            state,
            _permit: permit.into(),
        })
    }

    /// Makes the ticket of a job whose launch the caller builds anew on every frame, from arguments
    /// that take `bytes`. [`JobTicket::claim`] marks each launch. None of them is dropped, so the
    /// caller must skip the frames in which the job [is blocked](JobTicket::is_blocked).
    ///
    /// # Errors
    ///
    /// There is no [room](Client::check_room) for another job.
    pub fn make_rebuilt_job(
        &self,
        bytes: usize,
        earlier: Option<&JobTicket>,
    ) -> Result<JobTicket, CallError> {
        let queue = self.shared.queue.lock();
        queue.check_call(0)?;
        let permit = queue.quotas.permit(Some(Quota::Jobs), bytes)?;
        let fresh = || JobState {
            is_rebuilt: true,
            ..JobState::default()
        };
        let earlier = earlier.filter(|job| job.state.is_rebuilt);
        Ok(JobTicket {
            state: earlier.map_or_else(|| fresh().into(), |job| job.state.clone()),
            _permit: permit.into(),
        })
    }

    /// Makes a buffer of zeros under the key `<owner>::<name>#<serial>`.
    ///
    /// # Errors
    ///
    /// As for [`Client::create_buffer`].
    pub fn create_buffer(&self, name: &str, desc: BufferDesc) -> Result<Buffer, CallError> {
        Buffer::create(&self.shared, Some(&self.desc.owner), name, desc)
    }

    /// The buffer last made under `name`, unless it was destroyed.
    pub fn buffer(&self, name: &str) -> Option<Buffer> {
        let names = &self.shared.queue.lock().names;
        let resource = names.last(&self.desc.owner, name, ResourceKind::Buffer)?;
        Some(Buffer(Handle::new(Arc::downgrade(&self.shared), resource)))
    }

    /// Makes a texture of zeros, keyed as the program's buffers are.
    ///
    /// # Errors
    ///
    /// As for [`Client::create_texture`].
    pub fn create_texture(&self, name: &str, desc: TextureDesc) -> Result<Texture, CallError> {
        Texture::create(&self.shared, Name::new(Some(&self.desc.owner), name), desc)
    }

    /// Makes a sampler, keyed as the program's buffers are.
    ///
    /// # Errors
    ///
    /// The name is not valid, or a limit is reached.
    pub fn create_sampler(&self, name: &str, desc: SamplerDesc) -> Result<Sampler, CallError> {
        Sampler::create(&self.shared, &self.desc.owner, name, desc)
    }

    /// Copies a buffer of tight rows of texels into a 2D texture, on the GPU. The texture last made
    /// under `name` is used again if it has this size and format.
    ///
    /// # Errors
    ///
    /// `source` is gone or does not hold exactly such texels, or the texture cannot be made.
    pub fn copy_buffer_to_texture(
        &self,
        name: &str,
        source: &Buffer,
        [width, height]: [u32; 2],
        format: TextureFormat,
    ) -> Result<Texture, CallError> {
        let desc = TextureDesc::image(width, height, format);
        Texture::from_buffer(&self.shared, &self.desc.owner, name, source, desc)
    }

    /// The shader's status: one record for each target, as of the latest frame, in the order of
    /// their first dispatches. Their failures are then [seen](crate::Failure).
    pub fn status(&self) -> Vec<StatusRecord> {
        let Published { status, unseen, .. } = &mut *self.shared.published();
        let status = status.get(&self.desc.identity);
        let records = status.map_or_else(Vec::new, |status| status.records(|_| true));
        unseen.see_records(&records);
        records
    }

    /// The sum of all the shader's status records, past and present.
    pub fn totals(&self) -> StatusTotals {
        let latest = self.shared.published();
        let status = latest.status.get(&self.desc.identity);
        status.map(|status| status.totals).unwrap_or_default()
    }
}

pub(super) fn state_of(outcome: &CompileOutcome) -> ProgramState {
    let error = outcome.error.clone();
    error.map_or(ProgramState::Ready, ProgramState::Failed)
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({})", self.desc.identity)
    }
}
