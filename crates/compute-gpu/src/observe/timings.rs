//! GPU time, as the call side sees it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

/// The timed frames kept for each shader.
const TIMED_FRAMES: usize = 240;

/// What one shader's dispatches of one frame took on the GPU.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GpuTiming {
    /// The launches' [label](crate::Dispatch::set_label), or else `compute.<identity>`.
    pub name: Arc<str>,
    /// `compute.<identity>`, whatever the label.
    #[serde(skip)]
    pub(crate) shader: Arc<str>,
    /// The entry point, in the rows of [`Controls::timings`](crate::Controls::timings).
    #[serde(skip)]
    pub entry: Option<Arc<str>>,
    /// The time, in milliseconds.
    pub ms: f64,
    /// How many dispatches ran.
    pub dispatches: u64,
}

/// Which frames are timed, on a device with timestamp queries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profiling {
    /// No frame.
    Off,
    /// Up to 250 a second, and fewer where timing splits compute passes, so that a tight loop of round trips does not pay for timings that
    /// nobody reads. The first call to [`Client::gpu_frame`](crate::Client::gpu_frame) makes it `EveryFrame`.
    #[default]
    Sampled,
    /// Every frame.
    EveryFrame,
    /// Every frame, and each entry point of a shader apart.
    EveryEntryPoint,
}

/// One row for each name and entry point, in the order in which they first came.
#[derive(Default)]
pub(crate) struct TimingRows {
    rows: Vec<GpuTiming>,
    places: FxHashMap<(Arc<str>, Option<Arc<str>>), usize>,
}

impl TimingRows {
    /// Adds `timing` to the row of its name.
    pub(crate) fn add(&mut self, timing: GpuTiming) {
        let row = self.row(&timing);
        row.ms += timing.ms;
        row.dispatches += timing.dispatches;
    }

    pub(crate) fn into_vec(self) -> Vec<GpuTiming> {
        self.rows
    }

    fn row(&mut self, like: &GpuTiming) -> &mut GpuTiming {
        let place = *self
            .places
            .entry((like.name.clone(), like.entry.clone()))
            .or_insert(self.rows.len());
        if place == self.rows.len() {
            self.rows.push(GpuTiming {
                ms: 0.0,
                dispatches: 0,
                ..like.clone()
            });
        }
        &mut self.rows[place]
    }
}

/// The timings of one submit. A frame that waits for a compile makes several.
pub(crate) struct TimedPart {
    /// The frame in which the dispatches ran.
    pub(crate) frame: u64,
    /// The frame of the oldest call that was still blocked afterwards.
    pub(crate) oldest_blocked_frame: Option<u64>,
    /// The timings, by the frame in which their dispatches were called.
    pub(crate) by_call_frame: Vec<(u64, Vec<GpuTiming>)>,
}

/// What [`Client::gpu_frame`](crate::Client::gpu_frame) answers from.
///
/// Compiles can spread the dispatches that one frame called over many frames. So timings are summed
/// by the frame of the call, and a sum is kept while a blocked dispatch may still add to it.
#[derive(Default)]
pub(crate) struct FrameTimings {
    by_call_frame: BTreeMap<u64, TimingRows>,
    latest_frame: u64,
    /// The frames whose calls ran in the latest frame.
    latest_call_frames: BTreeSet<u64>,
}

impl FrameTimings {
    pub(crate) fn add(&mut self, part: TimedPart) {
        if self.latest_frame != part.frame {
            self.latest_frame = part.frame;
            self.latest_call_frames.clear();
        }
        for (call_frame, timings) in part.by_call_frame {
            let sum = self.by_call_frame.entry(call_frame).or_default();
            timings.into_iter().for_each(|timing| sum.add(timing));
            self.latest_call_frames.insert(call_frame);
        }
        let oldest_latest = self.latest_call_frames.first().copied();
        let needed = oldest_latest.into_iter().chain(part.oldest_blocked_frame);
        let oldest_needed = needed.fold(part.frame, u64::min);
        while let Some(oldest) = self.by_call_frame.first_entry()
            && *oldest.key() < oldest_needed
        {
            oldest.remove();
        }
    }

    /// The latest timings. Each shader's row comes from the newest frame that called it, so that a
    /// row is always the work of one frame.
    pub(crate) fn latest(&self) -> Vec<GpuTiming> {
        let mut latest = TimingRows::default();
        let frames = self.latest_call_frames.iter();
        let sums = frames.filter_map(|frame| self.by_call_frame.get(frame));
        for timing in sums.flat_map(|sum| &sum.rows) {
            latest.row(timing).clone_from(timing);
        }
        latest.rows
    }
}

/// What one shader took on the GPU in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TimedFrame {
    /// The frame's number.
    pub frame: u64,
    /// The time, in milliseconds.
    pub ms: f64,
    /// How many dispatches ran.
    pub dispatches: u64,
}

/// The latest timed frames, by shader.
#[derive(Default)]
pub(crate) struct TimingHistory(FxHashMap<Arc<str>, VecDeque<TimedFrame>>);

impl TimingHistory {
    pub(crate) fn add(&mut self, frame: u64, timings: &[GpuTiming]) {
        for timing in timings {
            let frames = self.0.entry(timing.shader.clone()).or_default();
            // A frame that waits for a compile is submitted in parts.
            let earlier = frames.pop_back_if(|last| last.frame == frame);
            if frames.len() == TIMED_FRAMES {
                frames.pop_front();
            }
            frames.push_back(TimedFrame {
                frame,
                ms: timing.ms + earlier.map_or(0.0, |part| part.ms),
                dispatches: timing.dispatches + earlier.map_or(0, |part| part.dispatches),
            });
        }
    }

    pub(crate) fn latest(&self, name: &str, count: usize) -> Vec<TimedFrame> {
        let Some(frames) = self.0.get(name) else {
            return Vec::new();
        };
        let first = frames.len().saturating_sub(count);
        frames.range(first..).copied().collect()
    }
}
