//! The render side: commands in, command buffers out, once a frame.

mod activity;
mod assistant;
mod census;
mod checked;
mod compiler;
mod dispatch;
mod execute;
mod failure_marks;
mod filtering;
mod flow;
mod hand_out;
mod held;
mod histories;
mod layout;
mod ledger;
mod loss;
mod numbers;
mod params;
mod pass;
mod peeks;
mod pipeline_key;
mod placing;
mod plan;
mod profiler;
mod programs;
mod recording;
mod resources;
mod runs;
mod shadows;
mod spares;
mod staging;
mod targets;
mod texture_transfers;
mod transfer;
mod tuned;
mod validate;
mod validate_textures;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use compute_schema::Schema;

use crate::census::{CensusRequest, Subject};
use crate::client::Shared;
use crate::command::{Command, Link};
use crate::device_core::Pulse;
use crate::published::Board;
use crate::staging::Pool;
use crate::{DispatchFailure, Limits, NoticeKind, ReadbackError};
use compiler::Compiler;
use execute::Executor;
use held::{Held, NEWEST, Obstacle, Turn};

/// Records the calls of a [`Client`](crate::Client). It never builds a pipeline, waits or submits.
pub struct Renderer {
    device: wgpu::Device,
    link: Link,
    board: Arc<Board>,
    compiler: Compiler,
    held: Held,
    executor: Executor,
    pub(crate) pulse: Pulse,
    limits: Limits,
    /// What went with the recording and the compiler of each.
    on_earlier_devices: RenderStats,
    pub(crate) calls: Weak<Shared>,
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").finish_non_exhaustive()
    }
}

/// Counts of what the render side has made and holds, for benchmarks and leak checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RenderStats {
    /// GPU buffers, textures and samplers made so far, staging and pools included.
    pub buffers_created: u64,
    /// Bind groups made so far.
    pub bind_groups_created: u64,
    /// Dispatches and runs so far that were widened, or had their appends gathered.
    pub tuned_dispatches: u64,
    /// Compute passes recorded so far.
    pub passes: u64,
    /// Compiles handed to a worker so far.
    pub compiles: u64,
    /// Sets of resources whose checks and bind groups are cached now.
    pub cached_targets: usize,
    /// Variants that are known now, compiled or not.
    pub variants: usize,
    /// Commands waiting behind a compile now.
    pub held_commands: usize,
}

impl Renderer {
    pub(crate) fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        link: Link,
        board: Arc<Board>,
        limits: &Limits,
    ) -> Self {
        Self {
            device: device.clone(),
            link,
            board,
            compiler: Compiler::new(device, limits),
            held: Held::default(),
            executor: Executor::new(device, queue, limits),
            pulse: Pulse::of(device),
            limits: limits.clone(),
            on_earlier_devices: RenderStats::default(),
            calls: Weak::new(),
        }
    }

    pub(crate) fn upload_pool(&self) -> Weak<Pool> {
        Arc::downgrade(&self.executor.recording.uploads.pool)
    }

    /// Records everything flushed since the last frame, and publishes the frame's outcome.
    ///
    /// Submit the result before the next call, and poll the device as usual: readbacks map by
    /// themselves. The command buffers are always valid, and hold only this runtime's work.
    #[must_use = "nothing runs until the command buffers are submitted"]
    pub fn record(&mut self) -> Vec<wgpu::CommandBuffer> {
        self.begin_frame();
        let mut commands = self.encode();
        self.encode_peeks(&mut commands);
        self.publish();
        commands
    }

    pub(crate) fn begin_frame(&mut self) {
        self.collect();
        self.executor.begin_frame();
    }

    /// Records what has become possible. A frame may do this several times.
    pub(crate) fn encode(&mut self) -> Vec<wgpu::CommandBuffer> {
        let mut commands = Vec::new();
        if self.compiler.has_results() || !self.link.receive.is_empty() {
            self.executor.recording.profiler.profiling = self.board.latest.lock().profiling;
            let device = self.device.clone();
            // Every command is checked before it is recorded. This net is for what a check cannot know.
            match crate::device::catch(&device, || self.execute_frame()).flatten() {
                Ok(recorded) => commands.extend(recorded),
                Err(reason) => self.refuse_frame(reason),
            }
        }
        commands
    }

    /// Adds the copies that a probe has asked for.
    pub(crate) fn encode_peeks(&self, commands: &mut Vec<wgpu::CommandBuffer>) {
        let requests = self.board.peeks.take().into_iter();
        commands.extend(requests.filter_map(|request| self.executor.peek(request)));
    }

    /// What follows [`encode`](Self::encode), and need not delay the submit.
    pub(crate) fn publish(&mut self) {
        (self.board.unfreed_bytes).store(self.held.unfreed_bytes, Ordering::Relaxed);
        self.executor.publish(&self.board, &self.held.jobs);
        self.executor.recording.prepare_encoder();
    }

    /// Completes the readbacks that polling the device has brought in. [`record`](Self::record) does
    /// this too; calling it right after a poll lets scripts see them a frame sooner.
    pub fn collect(&mut self) {
        if self.pulse.has_stopped() {
            self.lose_device("the device was lost");
        }
        let Executor {
            recording,
            checker,
            ledger,
            marks,
            resources,
            ..
        } = &mut self.executor;
        // Whoever sees a readback ready must find the messages of the dispatches before it.
        recording.collect(|| checker.collect(marks, resources, ledger, &self.board));
        let keeps = self.board.keeps_timings.load(Ordering::Relaxed);
        while let Some(part) = self.executor.recording.profiler.collect() {
            let mut latest = self.board.latest.lock();
            if keeps {
                for (_, timings) in &part.by_call_frame {
                    latest.timing_history.add(part.frame, timings);
                }
            }
            latest.timings.add(part);
        }
    }

    /// Whether a host has ever imported an object or recorded work of its own.
    pub(crate) fn has_met_the_host(&self) -> bool {
        self.executor.has_met_the_host
    }

    /// Whether a job is held while some program waits for its first pipeline.
    pub(crate) fn holds_a_new_job(&self) -> bool {
        self.held.has_jobs() && self.executor.programs.any_starting()
    }

    /// Whether nothing is compiling, held or on its way back from the GPU.
    pub fn is_idle(&self) -> bool {
        !self.executor.programs.any_pending()
            && self.held.is_empty()
            && self.link.receive.is_empty()
            && !self.executor.recording.has_reads_in_flight()
            && !self.executor.marks.is_logging()
    }

    /// Sleeps until a compile ends, for at most `timeout`, if one is under way. For a host with
    /// nothing to draw.
    pub fn wait_for_compile(&mut self, timeout: Duration) {
        self.compiler.wait(timeout);
    }

    /// What it has made and holds.
    pub fn stats(&self) -> RenderStats {
        let (earlier, now) = (&self.on_earlier_devices, self.executor.stats());
        RenderStats {
            buffers_created: earlier.buffers_created + now.buffers_created,
            passes: earlier.passes + now.passes,
            compiles: earlier.compiles + self.compiler.started(),
            held_commands: self.held.len(),
            ..now
        }
    }

    fn execute_frame(&mut self) -> Result<Option<wgpu::CommandBuffer>, Arc<str>> {
        while let Some(result) = self.compiler.take_result() {
            let program = result.program;
            if self.executor.end_compile(result, &mut self.compiler) {
                self.held.wake(Obstacle::Compile(program));
            }
        }
        self.retry_woken();
        // Only what was flushed before now: a busy caller on another thread cannot prolong the frame.
        for _ in 0..self.link.receive.len() {
            let Ok(mut batch) = self.link.receive.try_recv() else {
                break;
            };
            for command in batch.drain(..) {
                self.admit(command);
            }
            // A full return channel only means that the call side has spares enough.
            let _ = self.link.send.try_send(batch);
        }
        let Executor {
            recording,
            checker,
            ledger,
            ..
        } = &mut self.executor;
        recording.profiler.oldest_held_frame = self.held.oldest_frame();
        checker.finish(recording, ledger)
    }

    #[inline]
    fn admit(&mut self, command: Command) {
        match obstacle(
            &command,
            NEWEST,
            &self.held,
            &mut self.executor,
            &mut self.compiler,
        ) {
            Some(obstacle) => self.hold(command, obstacle),
            None if matches!(command, Command::Compile(_)) => {
                self.carry_out(command, None);
                self.retry_woken();
            }
            None => self.executor.execute(command, None),
        }
    }

    /// `held_under` is the schema at the call, for a dispatch that has had to wait.
    fn carry_out(&mut self, command: Command, held_under: Option<&Schema>) {
        match command {
            Command::Compile(request) => {
                let program = request.program;
                if self.executor.begin_compile(*request, &mut self.compiler) {
                    self.held.wake(Obstacle::Compile(program));
                }
            }
            command => self.executor.execute(command, held_under),
        }
    }

    fn hold(&mut self, command: Command, obstacle: Obstacle) {
        if let Command::Census(census) = command {
            return self.split_census(*census);
        }
        let schema = self.schema_at_call(&command, NEWEST);
        let frame = self.executor.ledger.frame;
        if !(self.held).push(command, schema, obstacle, &self.executor.resources, frame) {
            self.executor.skip();
        }
    }

    /// Behind a release, the compile that it was called under is held as well, so it is not known yet.
    fn schema_at_call(&self, command: &Command, turn: Turn) -> Option<Arc<Schema>> {
        let is_known = self.held.release_ahead_of(command, turn).is_none();
        is_known.then(|| self.executor.programs.schema_at_call(command))?
    }

    /// Only what is held already waits, each resource by itself, so that a census holds up nothing.
    fn split_census(&mut self, mut census: CensusRequest) {
        let resources = &self.executor.resources;
        let is_held =
            |subject: &mut Subject| subject.ids().any(|id| self.held.holds(id, resources));
        for subject in Vec::from_iter(census.subjects.extract_if(.., is_held)) {
            let part = Command::Census(Box::new(census.part(subject)));
            if let Some(obstacle) = self.held.ahead_of(&part, NEWEST, resources) {
                let frame = self.executor.ledger.frame;
                self.held.push(part, None, obstacle, resources, frame);
            }
        }
        self.executor
            .execute(Command::Census(Box::new(census)), None);
    }

    fn retry_woken(&mut self) {
        while let Some(turn) = self.held.next_woken() {
            let command = &self.held.entry(turn).command;
            match obstacle(
                command,
                turn,
                &self.held,
                &mut self.executor,
                &mut self.compiler,
            ) {
                Some(obstacle) => {
                    let schema = self.schema_at_call(command, turn);
                    self.held.sleep(turn, schema, obstacle);
                }
                None => {
                    let entry = self.held.take(turn);
                    let frames_held = self.executor.ledger.frame - entry.frame;
                    self.executor.recording.set_frames_held(frames_held);
                    self.carry_out(entry.command, entry.schema.as_deref());
                    self.executor.recording.set_frames_held(0);
                }
            }
        }
    }

    /// wgpu maps a refused submit's staging all the same, and what that holds is no result.
    pub(crate) fn refuse_submit(&mut self, reason: Arc<str>) {
        self.executor
            .abandon_transfers(&ReadbackError::Device(reason.clone()));
        self.refuse_frame(reason);
    }

    fn refuse_frame(&mut self, reason: Arc<str>) {
        let Executor {
            ledger,
            marks,
            resources,
            ..
        } = &mut self.executor;
        ledger
            .notices
            .post(NoticeKind::Device, &"a frame's work".into(), &reason);
        let (frame, reason) = (ledger.frame, Arc::new(DispatchFailure::Device(reason)));
        ledger.revoked = Some(marks.fail_frame(resources.written_in(frame), frame, reason));
        self.executor.programs.forget_uploads();
        self.board.refused_frames.fetch_add(1, Ordering::Release);
    }
}

/// What keeps a command from running now, if anything does.
#[inline]
fn obstacle(
    command: &Command,
    turn: Turn,
    held: &Held,
    executor: &mut Executor,
    compiler: &mut Compiler,
) -> Option<Obstacle> {
    let ahead = held.ahead_of(command, turn, &executor.resources);
    let (None, Command::Dispatch(dispatch)) = (ahead, command) else {
        return ahead;
    };
    let waits = executor.programs.holds(dispatch) || !executor.is_ready_for(command, compiler);
    waits.then_some(Obstacle::Compile(dispatch.program))
}
