//! The state that carrying out a command works on.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_observe::GpuMemory;

use crate::binding::KeptBindGroups;
use crate::checks::{Checker, FailureMarks};
use crate::device::Gpu;
use crate::encode::FrameEncoder;
use crate::model::{Failure, GpuError, Limits};
use crate::observe::{Feedback, NoticeKind, Outcomes, Published};
use crate::programs::CountBindings;
use crate::resources::{Histories, Resources, TextureCopies};
use crate::staging::ReadbackError;

/// Everything on the render side but the programs, their targets and the blocked queue.
pub(super) struct Engine {
    pub(super) gpu: Gpu,
    pub(super) feedback: Arc<Feedback>,
    pub(super) resources: Resources,
    pub(super) histories: Histories,
    pub(super) texture_copies: TextureCopies,
    pub(super) kept_bind_groups: KeptBindGroups,
    pub(super) count_bindings: CountBindings,
    pub(super) marks: FailureMarks,
    pub(super) encoder: FrameEncoder,
    pub(super) checker: Checker,
    pub(super) outcomes: Outcomes,
    /// The counts that outlast a device.
    pub(super) stats: RenderStats,
}

/// Counts of what the render side has made and keeps, for benchmarks and leak checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RenderStats {
    /// GPU buffers, textures and samplers made so far, staging and pools included.
    pub buffers_created: u64,
    /// Bind groups made so far.
    pub bind_groups_created: u64,
    /// Launches so far that ran on a tuned pipeline, and not on their program's first.
    pub tuned_dispatches: u64,
    /// Compute passes encoded so far.
    pub passes: u64,
    /// Compiles handed to a worker so far.
    pub compiles: u64,
    /// Sets of resources whose checks and bind groups are cached now.
    pub cached_targets: usize,
    /// Variants that are known now, compiled or not.
    pub variants: usize,
    /// Commands waiting behind a compile now.
    pub blocked_commands: usize,
}

impl Engine {
    pub(super) fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        feedback: Arc<Feedback>,
        limits: &Limits,
    ) -> Self {
        Self {
            gpu: Gpu::new(device),
            feedback,
            resources: Resources::default(),
            histories: Histories::default(),
            texture_copies: TextureCopies::default(),
            kept_bind_groups: KeptBindGroups::default(),
            count_bindings: CountBindings::default(),
            marks: FailureMarks::default(),
            encoder: FrameEncoder::new(device, queue, limits),
            checker: Checker::new(device, limits),
            outcomes: Outcomes::new(limits),
            stats: RenderStats::default(),
        }
    }

    /// Moves to a new device, once every resource of the old has been destroyed.
    pub(super) fn attach(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, limits: &Limits) {
        self.stats = self.stats();
        self.stats.buffers_created -= self.resources.created;
        self.gpu = Gpu::new(device);
        self.count_bindings = CountBindings::default();
        self.encoder = FrameEncoder::new(device, queue, limits);
        self.checker = Checker::new(device, limits);
    }

    pub(super) fn begin_frame(&mut self) {
        self.outcomes.frame += 1;
        let frame = self.outcomes.frame;
        self.encoder.begin_frame(frame);
        self.checker.downloads.pool.begin_frame(frame);
        self.resources.begin_frame(frame);
    }

    /// Takes in the checks, readbacks and timings that polling the device has brought.
    pub(super) fn collect(&mut self) {
        let feedback = &self.feedback;
        // Whoever sees a readback ready must find the messages of the launches before it.
        let (marks, outcomes) = (&mut self.marks, &mut self.outcomes);
        let take_checks = || {
            self.checker
                .collect(marks, &self.resources, outcomes, feedback)
        };
        // The staging of a frame that was refused is mapped too, with no results in it.
        let unanswered = self.gpu.late_errors.oldest_frame();
        self.encoder.downloads.held_from_frame = unanswered;
        self.encoder.collect(take_checks);
        let keeps_history = feedback.keeps_timings.load(Ordering::Relaxed);
        while let Some(part) = self.encoder.profiler.collect() {
            let mut latest = feedback.latest.lock();
            for (_, timings) in part.by_call_frame.iter().filter(|_| keeps_history) {
                latest.timing_history.add(part.frame, timings);
            }
            latest.timings.add(part);
        }
    }

    /// Fails the reads that are on the GPU.
    pub(super) fn abandon_transfers(&mut self, error: &ReadbackError) {
        self.encoder.uploads.abandon(error);
        self.encoder.downloads.abandon(error);
        self.checker.downloads.abandon(error);
        self.encoder.profiler.abandon();
    }

    /// Fails all that the frame has encoded, because the device took none of it.
    pub(super) fn refuse_frame(&mut self, error: GpuError) {
        self.outcomes.revoked = Some(self.fail_writes_since(self.outcomes.frame, error));
    }

    /// Fails a frame that is already published, and the reads and writes of those since, which may
    /// have built on it.
    #[cold]
    pub(super) fn refuse_earlier_frame(&mut self, frame: u64, error: GpuError) {
        self.abandon_transfers(&ReadbackError::Device(error.clone()));
        self.fail_writes_since(frame, error);
    }

    fn fail_writes_since(&mut self, frame: u64, error: GpuError) -> Arc<Failure> {
        let Outcomes {
            notices, failures, ..
        } = &mut self.outcomes;
        notices.post(NoticeKind::Device, &"a frame's work".into(), &error);
        let written = self.resources.written_since(frame);
        let reason = self.feedback.wording.reason(error);
        let failure = self.marks.fail_frame(written, frame, reason, failures);
        self.feedback.refused_frames.fetch_add(1, Ordering::Release);
        failure
    }

    pub(super) fn publish(&mut self, published: &mut Published) {
        let freed = self.resources.freed.drain(..);
        self.kept_bind_groups.end_frame(self.outcomes.frame, freed);
        self.outcomes.publish(published);
        published.device_loss.clone_from(&self.gpu.loss);
        let pools =
            self.encoder.pool_bytes() + self.resources.kept_bytes() + self.checker.log_bytes();
        let staging = self.encoder.staging_bytes() + self.checker.downloads.pool.bytes();
        let memory = GpuMemory::new(published.inventory.totals().bytes, pools, staging);
        published.memory = memory;
        published.change_log.end_frame(published.frame, memory);
    }

    pub(super) fn stats(&self) -> RenderStats {
        let staging = self.encoder.buffers_created() + self.checker.downloads.pool.created();
        RenderStats {
            buffers_created: self.stats.buffers_created + self.resources.created + staging,
            passes: self.stats.passes + self.encoder.passes,
            ..self.stats
        }
    }
}
