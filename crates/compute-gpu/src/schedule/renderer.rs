//! The render side: commands in, command buffers out, once a frame.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::blocked::BlockedQueue;
use super::engine::{Engine, RenderStats};
use super::parts::PartSubmitter;
use crate::binding::Targets;
use crate::client::{Client, Shared};
use crate::command::{Command, Link};
use crate::device::{LateErrors, catch_errors};
use crate::model::{GpuError, Limits, TRACE_TARGET};
use crate::observe::{Feedback, NoticeKind};
use crate::programs::{Compiler, Programs};
use crate::staging::ReadbackError;

const BACKLOG: &str = "a frame has more compute passes than Metal takes in one submit, so the rest runs \
    late; write before dispatching instead of between dispatches, or have the host record again while \
    `Renderer::has_backlog`";

/// The render side, which encodes the calls of a [`Client`] and never builds a pipeline, waits or submits.
pub struct Renderer {
    pub(super) link: Link,
    /// The commands for which the last submit had no room, in order.
    pub(super) backlog: VecDeque<Command>,
    pub(super) blocked: BlockedQueue,
    pub(super) programs: Programs,
    pub(super) targets: Targets,
    pub(super) engine: Engine,
    pub(super) limits: Limits,
    pub(super) calls: Weak<Shared>,
    pub(super) executed_calls: u64,
    pub(super) executed_bytes: u64,
    /// Takes the early parts of a long frame, unless the host owns the submit.
    pub(super) parts: Option<PartSubmitter>,
    /// The commands that follow the one being admitted.
    left_in_batch: usize,
}

/// Joins a call side to a render side on `device`.
///
/// The device's error handlers are left alone, and nothing is ever submitted to `queue`.
pub fn connect(device: &wgpu::Device, queue: &wgpu::Queue, limits: Limits) -> (Client, Renderer) {
    let (client_link, link) = Link::pair();
    let feedback = Arc::new(Feedback {
        is_checked: limits.checked,
        ..Feedback::default()
    });
    let engine = Engine::new(device, queue, feedback.clone(), &limits);
    let uploads = Arc::downgrade(&engine.encoder.uploads.pool);
    let client = Client::new(client_link, feedback, uploads, device, limits.clone());
    let renderer = Renderer {
        link,
        backlog: VecDeque::new(),
        blocked: BlockedQueue::default(),
        programs: Programs::new(Compiler::new(device, &limits)),
        targets: Targets::default(),
        engine,
        limits,
        calls: Arc::downgrade(&client.shared),
        executed_calls: 0,
        executed_bytes: 0,
        parts: None,
        left_in_batch: 0,
    };
    (client, renderer)
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").finish_non_exhaustive()
    }
}

impl Renderer {
    /// Records everything flushed since the last frame, and publishes the frame's outcome.
    ///
    /// Submit the result before the next call, and poll the device as usual: readbacks map by
    /// themselves. The command buffers are always valid, and hold only this runtime's work. On Metal
    /// a frame of many compute passes leaves a [backlog](Self::has_backlog).
    #[must_use = "nothing runs until the command buffers are submitted"]
    pub fn record(&mut self) -> Vec<wgpu::CommandBuffer> {
        let _span = self.next_frame_span().entered();
        self.begin_frame();
        if self.has_backlog() && !self.link.receive.is_empty() {
            let notices = &mut self.engine.outcomes.notices;
            notices.post(NoticeKind::Backlog, &"the device".into(), &BACKLOG);
        }
        let mut commands = self.encode();
        self.encode_peeks(&mut commands);
        self.publish();
        commands
    }

    /// Whether the last [`record`](Self::record) stopped short, and left the rest for the next.
    ///
    /// That happens only on Metal, after some 750 compute passes, since more in one submit could lose
    /// the device. Calls keep their order. To have the whole frame run before drawing, submit and
    /// record again until this is false.
    pub fn has_backlog(&self) -> bool {
        !self.backlog.is_empty() || self.blocked.has_woken()
    }

    /// Completes the readbacks that polling the device has brought in.
    ///
    /// [`record`](Self::record) does this too; a call right after a poll shows them a frame sooner.
    pub fn collect(&mut self) {
        if self.engine.gpu.loss_watch.is_lost() {
            self.lose_device("the device was lost");
        }
        while let Some((frame, error)) = self.engine.gpu.late_errors.next_refusal() {
            self.programs.forget_uploads();
            self.engine.refuse_earlier_frame(frame, error);
        }
        self.engine.collect();
    }

    /// Whether nothing is compiling, blocked or on its way back from the GPU.
    pub fn is_idle(&self) -> bool {
        !self.programs.any_pending()
            && self.blocked.is_empty()
            && !self.has_work_to_encode()
            && !self.engine.encoder.has_reads_in_flight()
            && !self.engine.marks.is_logging()
            && self.engine.gpu.late_errors.oldest_frame().is_none()
    }

    /// Sleeps until a compile ends, for at most `timeout`, if one is under way. For a host with
    /// nothing to draw. In a browser the call returns at once.
    pub fn wait_for_compile(&mut self, timeout: Duration) {
        self.programs.compiler.wait(timeout);
    }

    /// Counts of what the render side has made and keeps.
    pub fn stats(&self) -> RenderStats {
        RenderStats {
            compiles: self.programs.compiles,
            cached_targets: self.targets.len(),
            variants: self
                .programs
                .iter()
                .filter_map(|it| it.desc.variant())
                .count(),
            blocked_commands: self.blocked.len(),
            ..self.engine.stats()
        }
    }

    pub(super) fn next_frame_span(&self) -> tracing::Span {
        tracing::trace_span!(target: TRACE_TARGET, "frame", frame = self.engine.outcomes.frame + 1)
    }

    pub(super) fn begin_frame(&mut self) {
        self.collect();
        self.engine.begin_frame();
    }

    /// Encodes what has become possible. A frame may do this several times.
    pub(super) fn encode(&mut self) -> Vec<wgpu::CommandBuffer> {
        if !self.programs.compiler.has_results() && !self.has_work_to_encode() {
            return Vec::new();
        }
        let _span = tracing::trace_span!(target: TRACE_TARGET, "encode").entered();
        let profiling = self.engine.feedback.latest.lock().profiling;
        self.engine.encoder.set_profiling(profiling);
        let device = self.engine.gpu.device.clone();
        // Every command is validated before it is encoded. This net is for what no check can know.
        let encode = || catch_errors(&device, || self.encode_commands()).flatten();
        let (encoded, answer) = LateErrors::around(&device, encode);
        if let Some(answer) = answer {
            let frame = self.engine.outcomes.frame;
            self.engine.gpu.late_errors.expect(frame, answer);
        }
        if let Some(Err(error)) = self.parts.as_mut().map(PartSubmitter::wait) {
            self.refuse_submit(error);
            return Vec::new();
        }
        match encoded {
            Ok(commands) => Vec::from_iter(commands),
            Err(error) => {
                self.refuse_frame(error);
                Vec::new()
            }
        }
    }

    fn has_work_to_encode(&self) -> bool {
        !self.link.receive.is_empty()
            || self.has_backlog()
            || self.engine.encoder.profiler.has_stamps_to_resolve()
    }

    fn encode_commands(&mut self) -> Result<Option<wgpu::CommandBuffer>, GpuError> {
        self.receive_compiles();
        while !self.engine.encoder.is_full()
            && let Some(command) = self.backlog.pop_front()
        {
            self.left_in_batch = self.backlog.len();
            self.admit(command);
        }
        if self.backlog.is_empty() {
            self.backlog.shrink_to_fit();
        }
        // Only what was flushed before now: a busy caller on another thread cannot prolong the frame.
        for _ in 0..self.link.receive.len() {
            let Ok(mut batch) = self.link.receive.try_recv() else {
                break;
            };
            self.left_in_batch = batch.len();
            for command in batch.drain(..) {
                self.left_in_batch -= 1;
                if self.engine.encoder.is_full() {
                    self.backlog.push_back(command);
                } else {
                    self.admit(command);
                }
            }
            // A full return channel only means that the call side has enough empty batches.
            let _ = self.link.send.try_send(batch);
        }
        let engine = &mut self.engine;
        engine
            .encoder
            .set_oldest_blocked_frame(self.blocked.oldest_frame());
        engine.checker.finish(&mut engine.encoder, &engine.outcomes)
    }

    /// Submits the work so far, if there is enough for a part. A host's objects can make wgpu
    /// refuse a frame, so with those a frame stays whole: all of it runs, or none.
    #[inline]
    pub(super) fn submit_full_part(&mut self) {
        let dispatches = self.engine.encoder.dispatches;
        let commands_left = self.left_in_batch + self.blocked.len();
        let is_full = |parts: &PartSubmitter| parts.wants(dispatches, commands_left);
        if self.parts.as_ref().is_some_and(is_full)
            && !self.has_met_the_host()
            && let Some(parts) = &mut self.parts
            && let Some(part) = self.engine.encoder.cut()
        {
            parts.send(part, dispatches);
        }
    }

    pub(super) fn has_met_the_host(&self) -> bool {
        let feedback = &self.engine.feedback;
        feedback.has_met_the_host.load(Ordering::Relaxed)
    }

    /// Adds the copies that a probe has asked for.
    pub(super) fn encode_peeks(&self, commands: &mut Vec<wgpu::CommandBuffer>) {
        let requests = self.engine.feedback.peeks.take().into_iter();
        commands.extend(requests.filter_map(|request| self.engine.encode_peek(request)));
    }

    /// Tells the call side what [`encode`](Self::encode) did. This need not delay the submit.
    pub(super) fn publish(&mut self) {
        let feedback = self.engine.feedback.clone();
        let (engine, unfreed_bytes) = (&mut self.engine, self.blocked.unfreed_bytes);
        feedback
            .unfreed_bytes
            .store(unfreed_bytes, Ordering::Relaxed);
        self.targets.report(&mut engine.outcomes);
        let mut published = feedback.latest.lock();
        engine.publish(&mut published);
        self.targets
            .sweep(&mut self.programs, &mut engine.resources, &published);
        let (bytes, calls) = (self.executed_bytes, self.executed_calls);
        feedback.executed_bytes.store(bytes, Ordering::Release);
        feedback.executed_calls.store(calls, Ordering::Release);
        drop(published);
        self.engine.encoder.prepare_encoder();
    }

    /// Whether a job is blocked while some program waits for its first pipeline.
    pub(super) fn blocks_a_new_job(&self) -> bool {
        self.blocked.has_jobs() && self.programs.any_starting()
    }

    /// Fails a frame whose submit was refused. wgpu still maps its staging, which has no results.
    pub(super) fn refuse_submit(&mut self, error: GpuError) {
        self.engine
            .abandon_transfers(&ReadbackError::Device(error.clone()));
        self.refuse_frame(error);
    }

    fn refuse_frame(&mut self, error: GpuError) {
        self.programs.forget_uploads();
        self.engine.refuse_frame(error);
    }
}
