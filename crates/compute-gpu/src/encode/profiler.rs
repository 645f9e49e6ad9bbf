//! GPU time by shader, from timestamp queries around each unbroken span of one shader's dispatches.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use web_time::Instant;

use super::belt::StagingBelt;
use super::timeline::{KernelName, Timeline, TracedDispatch, TracedWork};
use super::transfer::new_buffer;
use crate::device::catch_errors;
use crate::model::Rows;
use crate::model::{ElementType, GpuError, TRACE_TARGET};
use crate::observe::{GpuTiming, Profiling, TimedPart, TimingRows};
use crate::staging::{Contents, Readback, ReadbackError, ReadbackState};

const STAMPS_A_SET: usize = wgpu::QUERY_SET_MAX_QUERIES as usize;
const SET_BYTES: u64 = STAMPS_A_SET as u64 * 8;

/// A frame goes untimed while earlier ones hold this many query sets, of which Metal has few.
const MAX_HELD_SETS: usize = 12;

/// Under [`Profiling::Sampled`]: the samples in a second, and how many may be saved up. A timed frame
/// takes one, and one more for each pass that timing adds.
const SAMPLES_A_SECOND: f64 = 250.0;
const SAMPLE_BURST: f64 = 256.0;

/// Takes the nanoseconds of one dispatch, which is timed whether its frame is or not. It is dropped
/// without a call if there is no time to give.
pub(crate) type Trial = Box<dyn FnMut(f64) + Send + Sync>;

#[derive(Clone, Copy)]
pub(super) enum Stamping {
    InsidePasses,
    /// Each span needs a pass of its own.
    AroundPasses,
}

impl Stamping {
    /// The most stamps in a frame. A frame that needs more goes untimed, which bounds the cost.
    fn max_stamps(self) -> usize {
        match self {
            Self::InsidePasses => 16 * STAMPS_A_SET,
            Self::AroundPasses => 1024,
        }
    }
}

/// When a frame's stamps are copied out of their query sets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Resolving {
    WithTheFrame,
    /// In a submit that is made once the frame has left the GPU. Metal may resolve a stamp before it
    /// is written (gfx-rs/wgpu#9414), so there the frame's own copy only says when that is.
    AfterCompletion,
}

/// A query set, with its resolve buffer.
type StampSet = (wgpu::QuerySet, wgpu::Buffer);

/// Dispatches of one shader, between the stamp `end` and the stamp before.
struct TimedSpan {
    name: Arc<str>,
    shader: Arc<str>,
    entry: Option<Arc<str>>,
    end: usize,
    dispatches: u64,
    call_frame: u64,
}

/// The stamps of one submit, on their way back.
struct InFlight {
    /// The stamps, or `None` if there were too many to take.
    stamps: Option<Readback>,
    /// The number of stamps, while they have yet to be resolved [again](Resolving::AfterCompletion).
    unresolved: Option<usize>,
    /// The sets that no later frame may write until the stamps are back.
    held_sets: Vec<StampSet>,
    /// `None` if only trials were timed.
    spans: Option<Vec<TimedSpan>>,
    trials: Vec<(usize, Trial)>,
    traced: TracedWork,
    frame: u64,
    oldest_blocked_frame: Option<u64>,
}

impl InFlight {
    fn can_resolve(&self) -> bool {
        let has_arrived = |stamps: &Readback| stamps.peek_state() == ReadbackState::Ready;
        self.unresolved.is_some() && self.stamps.as_ref().is_some_and(has_arrived)
    }
}

pub(crate) struct Profiler {
    device: wgpu::Device,
    resolving: Resolving,
    stamping: Option<Stamping>,
    nanos_a_tick: f64,
    pub(super) profiling: Profiling,
    samples: f64,
    refilled: Instant,
    /// The sets that no submit holds. Every frame reuses them, in the GPU's own order.
    sets: Vec<StampSet>,
    /// Whether this frame is timed, which is undecided until its first pass.
    times_this_frame: Option<bool>,
    /// Whether this frame was to be timed, and there was no room for the stamps of one of its submits.
    is_out_of_room: bool,
    stamps: usize,
    /// The stamps that cutting this frame into parts has added, which count against no limit.
    stamps_of_cuts: usize,
    spans: Vec<TimedSpan>,
    /// Each with the stamp at its end.
    trials: Vec<(usize, Trial)>,
    /// Whether a subscriber wants each dispatch of this frame.
    pub(super) is_tracing: bool,
    traced: TracedWork,
    timeline: Timeline,
    frame: u64,
    /// The frame of the oldest call that is still blocked behind a compile.
    pub(super) oldest_blocked_frame: Option<u64>,
    in_flight: VecDeque<InFlight>,
}

impl Profiler {
    pub(super) fn new(device: &wgpu::Device, queue: &wgpu::Queue, resolving: Resolving) -> Self {
        let has = |feature| device.features().contains(feature);
        let inside = has(wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES);
        let nanos_a_tick = queue.get_timestamp_period().into();
        Self {
            device: device.clone(),
            resolving,
            stamping: has(wgpu::Features::TIMESTAMP_QUERY).then_some(if inside {
                Stamping::InsidePasses
            } else {
                Stamping::AroundPasses
            }),
            nanos_a_tick,
            profiling: Profiling::default(),
            samples: SAMPLE_BURST,
            refilled: Instant::now(),
            sets: Vec::new(),
            times_this_frame: None,
            is_out_of_room: false,
            stamps: 0,
            stamps_of_cuts: 0,
            spans: Vec::new(),
            trials: Vec::new(),
            is_tracing: false,
            traced: TracedWork::default(),
            timeline: Timeline::new(nanos_a_tick),
            frame: 0,
            oldest_blocked_frame: None,
            in_flight: VecDeque::new(),
        }
    }

    pub(super) fn begin_frame(&mut self, frame: u64) {
        self.frame = frame;
        self.is_out_of_room = false;
        self.is_tracing = tracing::event_enabled!(target: TRACE_TARGET, tracing::Level::TRACE);
    }

    /// Notes that the work so far leaves as a part of the frame.
    pub(super) fn cut(&mut self) {
        self.stamps_of_cuts += 2;
        self.traced.end_part(self.stamps);
    }

    /// Makes room to time a pass of this many spans, and says how, if this frame is timed or the pass
    /// has trials.
    pub(super) fn reserve(&mut self, spans: usize, has_trials: bool) -> Option<Stamping> {
        let stamping = self.stamping?;
        let needed = match stamping {
            Stamping::InsidePasses => self.stamps + spans + 1,
            Stamping::AroundPasses => self.stamps + 2 * spans,
        };
        let decided = self.times_this_frame;
        let is_wanted = decided.unwrap_or_else(|| self.is_tracing || self.takes_a_sample());
        let has_room = (is_wanted || has_trials)
            && !self.is_out_of_room
            && needed <= stamping.max_stamps() + self.stamps_of_cuts
            && self.held_sets() < MAX_HELD_SETS
            && self.grow(needed).is_ok();
        self.is_out_of_room |= is_wanted && !has_room;
        self.times_this_frame = Some(is_wanted && has_room);
        let splits_the_pass = is_wanted && has_room && matches!(stamping, Stamping::AroundPasses);
        if splits_the_pass && self.profiling == Profiling::Sampled {
            self.samples -= (spans - 1) as f64;
        }
        has_room.then_some(stamping)
    }

    fn takes_a_sample(&mut self) -> bool {
        if self.profiling != Profiling::Sampled {
            return self.profiling != Profiling::Off;
        }
        let now = Instant::now();
        let earned = (now - self.refilled).as_secs_f64() * SAMPLES_A_SECOND;
        self.refilled = now;
        self.samples = (self.samples + earned).min(SAMPLE_BURST);
        let takes = self.samples >= 1.0;
        self.samples -= f64::from(u8::from(takes));
        takes
    }

    fn grow(&mut self, stamps: usize) -> Result<(), GpuError> {
        while self.sets.len() * STAMPS_A_SET < stamps {
            let (device, label) = (&self.device, "compute timestamps");
            let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
            let create = || {
                let set = device.create_query_set(&wgpu::QuerySetDescriptor {
                    label: Some(label),
                    ty: wgpu::QueryType::Timestamp,
                    count: STAMPS_A_SET as u32,
                });
                (set, new_buffer(device, label, SET_BYTES, usage))
            };
            self.sets.push(catch_errors(device, create)?);
        }
        Ok(())
    }

    fn take_stamps(&mut self, count: usize) -> (&wgpu::QuerySet, u32) {
        let first = self.stamps;
        self.stamps += count;
        let (set, _) = &self.sets[first / STAMPS_A_SET];
        (set, (first % STAMPS_A_SET) as u32)
    }

    pub(super) fn stamp(&mut self, pass: &mut wgpu::ComputePass<'_>) {
        let (set, index) = self.take_stamps(1);
        pass.write_timestamp(set, index);
    }

    pub(super) fn stamps_around(&mut self) -> wgpu::ComputePassTimestampWrites<'_> {
        let (query_set, index) = self.take_stamps(2);
        wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(index),
            end_of_pass_write_index: Some(index + 1),
        }
    }

    /// Gives the time between the last two stamps to a trial.
    pub(super) fn end_trial(&mut self, trial: Option<Trial>) {
        self.trials.extend(trial.map(|it| (self.stamps - 1, it)));
    }

    /// Gives the time between the last two stamps to `kernel`.
    pub(super) fn end_span(
        &mut self,
        kernel: Option<&KernelName>,
        label: Option<&Arc<str>>,
        dispatches: usize,
        frames_blocked: u64,
    ) {
        let Some(kernel) = kernel else {
            return;
        };
        let is_apart = self.profiling == Profiling::EveryEntryPoint;
        self.spans.push(TimedSpan {
            name: label.unwrap_or(&kernel.timing).clone(),
            shader: kernel.timing.clone(),
            entry: is_apart.then(|| kernel.entry.clone()),
            end: self.stamps - 1,
            dispatches: dispatches as u64,
            call_frame: self.frame - frames_blocked,
        });
    }

    /// The latest stamp.
    pub(super) fn last_stamp(&self) -> usize {
        self.stamps - 1
    }

    /// Keeps a dispatch for the subscriber, until its time is known.
    pub(super) fn trace(&mut self, dispatch: TracedDispatch) {
        self.traced.dispatches.push(dispatch);
    }

    /// Sends the frame's stamps on their way back.
    pub(super) fn finish(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        downloads: &mut StagingBelt,
    ) {
        for submit in self.in_flight.iter_mut().filter(|it| it.can_resolve()) {
            let (stamps, sets) = (submit.unresolved.take(), &submit.held_sets);
            submit.stamps = stamps.map(|stamps| resolve(sets, stamps, encoder, downloads));
        }
        let stamps = std::mem::take(&mut self.stamps);
        self.stamps_of_cuts = 0;
        let spans = std::mem::take(&mut self.spans);
        let trials = std::mem::take(&mut self.trials);
        let is_timed = self.times_this_frame.take() == Some(true);
        let mut traced = std::mem::take(&mut self.traced);
        traced.end_part(stamps);
        if self.stamping.is_none() {
            return traced.report_untimed(self.frame, "the device has no timestamp queries");
        }
        if self.is_out_of_room {
            traced.report_untimed(self.frame, "the frame has too many dispatches to time");
            // Or an earlier frame's timings would pass for this one's.
            let submit = self.submit(Some(Vec::new()), Vec::new(), TracedWork::default());
            return self.in_flight.push_back(submit);
        }
        let spans = Some(spans).filter(|it| is_timed && !it.is_empty());
        if spans.is_none() && trials.is_empty() {
            return;
        }
        let mut submit = self.submit(spans, trials, traced);
        submit.stamps = Some(resolve(&self.sets, stamps, encoder, downloads));
        if self.resolving == Resolving::AfterCompletion {
            submit.unresolved = Some(stamps);
            submit.held_sets = Vec::from_iter(self.sets.drain(..stamps.div_ceil(STAMPS_A_SET)));
        }
        self.in_flight.push_back(submit);
    }

    /// This frame's submit, with no stamps yet.
    fn submit(
        &self,
        spans: Option<Vec<TimedSpan>>,
        trials: Vec<(usize, Trial)>,
        traced: TracedWork,
    ) -> InFlight {
        InFlight {
            stamps: None,
            unresolved: None,
            held_sets: Vec::new(),
            spans,
            trials,
            traced,
            frame: self.frame,
            oldest_blocked_frame: self.oldest_blocked_frame,
        }
    }

    /// The timings of the oldest submit that has come back since the last call.
    pub(crate) fn collect(&mut self) -> Option<TimedPart> {
        let (ticks, spans, submit) = loop {
            let oldest = self.in_flight.front().filter(|it| !it.can_resolve())?;
            let ticks = match oldest.stamps.as_ref().map(Readback::take) {
                Some(Ok(Some(data))) => Some(data.to_vec::<u64>()).filter(|it| were_taken(it)),
                Some(Ok(None)) => return None,
                Some(Err(_)) => None,
                None => Some(Vec::new()),
            };
            let mut submit = self.in_flight.pop_front()?;
            self.sets.append(&mut submit.held_sets);
            let traced = std::mem::take(&mut submit.traced);
            let Some(ticks) = ticks else {
                traced.report_untimed(submit.frame, "the timestamps did not come back");
                continue;
            };
            self.timeline.report(&traced, submit.frame, &ticks);
            for (end, mut trial) in submit.trials.drain(..) {
                trial(self.nanos(&ticks, end));
            }
            if let Some(spans) = submit.spans.take() {
                break (ticks, spans, submit);
            }
        };
        let mut by_call_frame = BTreeMap::<u64, TimingRows>::new();
        for span in spans {
            let rows = by_call_frame.entry(span.call_frame).or_default();
            rows.add(GpuTiming {
                name: span.name,
                shader: span.shader,
                entry: span.entry,
                ms: self.nanos(&ticks, span.end) / 1e6,
                dispatches: span.dispatches,
            });
        }
        let listed = |(frame, rows): (u64, TimingRows)| (frame, rows.into_vec());
        Some(TimedPart {
            frame: submit.frame,
            oldest_blocked_frame: submit.oldest_blocked_frame,
            by_call_frame: by_call_frame.into_iter().map(listed).collect(),
        })
    }

    /// The time between the stamp `end` and the one before.
    fn nanos(&self, ticks: &[u64], end: usize) -> f64 {
        ticks[end].saturating_sub(ticks[end - 1]) as f64 * self.nanos_a_tick
    }

    /// Whether a frame that has left the GPU waits for a submit to fetch its stamps.
    pub(crate) fn has_stamps_to_resolve(&self) -> bool {
        self.resolving == Resolving::AfterCompletion
            && self.in_flight.iter().any(InFlight::can_resolve)
    }

    /// Gives up on the stamps that need a further submit.
    pub(crate) fn abandon(&mut self) {
        self.in_flight.retain(|submit| !submit.can_resolve());
    }

    fn held_sets(&self) -> usize {
        self.in_flight.iter().map(|it| it.held_sets.len()).sum()
    }

    pub(super) fn set_count(&self) -> u64 {
        (self.sets.len() + self.held_sets()) as u64
    }

    pub(super) fn gpu_bytes(&self) -> u64 {
        self.set_count() * SET_BYTES
    }
}

/// Reads back the first `stamps` of `sets`.
fn resolve(
    sets: &[StampSet],
    stamps: usize,
    encoder: &mut wgpu::CommandEncoder,
    downloads: &mut StagingBelt,
) -> Readback {
    let contents = Contents::Elements(ElementType::u32());
    let (readback, reply) = Readback::new(contents, stamps as u64 * 8, Arc::default());
    for ((set, resolved), first) in sets.iter().zip((0..stamps).step_by(STAMPS_A_SET)) {
        let count = (stamps - first).min(STAMPS_A_SET) as u64;
        match downloads.download(Rows::one(count * 8), &reply, first as u64 * 8) {
            Ok((staging, at)) => {
                encoder.resolve_query_set(set, 0..count as u32, resolved, 0);
                encoder.copy_buffer_to_buffer(resolved, 0, &staging, at, count * 8);
            }
            Err(reason) => reply.fail(ReadbackError::Device(reason)),
        }
    }
    readback
}

/// Whether the device took every stamp. Metal gives zero or all ones for a stamp that it missed.
fn were_taken(ticks: &[u64]) -> bool {
    !ticks.iter().any(|&tick| tick == 0 || tick == u64::MAX)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::device::{DeviceOptions, open_device};

    #[test]
    fn frames_that_nobody_asked_to_time_are_split_only_as_far_as_the_samples_last() {
        compute_testing::claim_device();
        let (device, queue) = open_device(DeviceOptions::default()).unwrap();
        if !device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return;
        }
        let timed_frames = |stamping, profiling| {
            let mut profiler = Profiler::new(&device, &queue, Resolving::WithTheFrame);
            profiler.stamping = Some(stamping);
            profiler.profiling = profiling;
            let is_timed = |_: &u32| {
                // So that no sample is earned meanwhile.
                profiler.refilled += Duration::from_secs(3600);
                profiler.times_this_frame = None;
                profiler.reserve(100, false).is_some()
            };
            (0..20).filter(is_timed).count()
        };
        assert_eq!(timed_frames(Stamping::AroundPasses, Profiling::Sampled), 3);
        assert_eq!(timed_frames(Stamping::InsidePasses, Profiling::Sampled), 20);
        assert_eq!(
            timed_frames(Stamping::AroundPasses, Profiling::EveryFrame),
            20
        );
    }

    #[test]
    fn a_missed_stamp_gives_no_time() {
        assert!(were_taken(&[5, 9]));
        assert!(!were_taken(&[0, 9]) && !were_taken(&[5, u64::MAX]));
    }
}
