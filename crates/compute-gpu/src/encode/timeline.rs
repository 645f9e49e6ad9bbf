//! Tells a `tracing` subscriber of each dispatch, with its GPU time laid on the CPU's clock.

use std::sync::Arc;
use std::time::Duration;

use web_time::{Instant, SystemTime};

use crate::model::TRACE_TARGET;

/// What timings and traces call a program.
pub(crate) struct KernelName {
    /// The shader's name in timings.
    pub(crate) timing: Arc<str>,
    pub(crate) identity: Arc<str>,
    pub(crate) entry: Arc<str>,
}

pub(super) struct TracedDispatch {
    pub(super) kernel: Arc<KernelName>,
    pub(super) label: Option<Arc<str>>,
    /// `None` for an indirect dispatch.
    pub(super) workgroups: Option<[u32; 3]>,
    /// The stamp that follows the dispatch, if one was taken. The stamp before that precedes it.
    pub(super) end: Option<usize>,
}

/// The dispatches of one submit.
#[derive(Default)]
pub(super) struct TracedWork {
    pub(super) dispatches: Vec<TracedDispatch>,
    /// The first stamp of each part, with a time at which that part was not yet submitted.
    parts: Vec<(usize, Instant)>,
    /// The stamps that those parts hold.
    stamps: usize,
}

impl TracedWork {
    /// Notes that the work up to this many stamps is about to leave for the GPU.
    pub(super) fn end_part(&mut self, stamps: usize) {
        if stamps > self.stamps && !self.dispatches.is_empty() {
            self.parts.push((self.stamps, Instant::now()));
        }
        self.stamps = stamps;
    }

    /// Reports the dispatches with no times, and why.
    pub(super) fn report_untimed(self, frame: u64, reason: &str) {
        if !self.dispatches.is_empty() {
            tracing::trace!(name: "untimed", target: TRACE_TARGET, reason, frame);
        }
        for dispatch in &self.dispatches {
            dispatch.report(frame, None, None);
        }
    }
}

impl TracedDispatch {
    fn report(&self, frame: u64, start_ns: Option<u64>, duration_ns: Option<u64>) {
        let workgroups = match self.workgroups {
            Some([x, y, z]) => format!("{x}x{y}x{z}"),
            None => "indirect".to_owned(),
        };
        tracing::trace!(
            name: "dispatch",
            target: TRACE_TARGET,
            shader = &*self.kernel.identity,
            entry = &*self.kernel.entry,
            label = self.label.as_deref(),
            workgroups,
            frame,
            start_ns,
            duration_ns,
        );
    }
}

/// Lays one device's timestamps on the CPU's clock. Its times are nanoseconds after `origin`.
pub(super) struct Timeline {
    nanos_a_tick: f64,
    origin: Instant,
    origin_since_epoch: Duration,
    /// A timestamp of the GPU's, and the best guess at when it was taken.
    anchor: Option<(u64, f64)>,
    /// When the latest dispatch ended.
    end: u64,
}

impl Timeline {
    pub(super) fn new(nanos_a_tick: f64) -> Self {
        Self {
            nanos_a_tick,
            origin: Instant::now(),
            origin_since_epoch: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            anchor: None,
            end: 0,
        }
    }

    /// Reports the dispatches of a submit whose timestamps have just come back.
    pub(super) fn report(&mut self, work: &TracedWork, frame: u64, ticks: &[u64]) {
        let Some(&last) = ticks.last().filter(|_| !work.dispatches.is_empty()) else {
            return;
        };
        // The guess moves only as far as it must, so it keeps the tightest bound of any frame.
        for &(first, encoded) in &work.parts {
            let encoded = (encoded - self.origin).as_nanos() as f64;
            if self.time_of(ticks[first]) < encoded {
                self.anchor = Some((ticks[first], encoded));
            }
        }
        let now = self.origin.elapsed().as_nanos() as f64;
        if self.time_of(last) > now {
            self.anchor = Some((last, now));
        }
        for dispatch in &work.dispatches {
            let Some(end) = dispatch.end else { continue };
            let duration = ticks[end].saturating_sub(ticks[end - 1]) as f64 * self.nanos_a_tick;
            // Passes can overlap, and the guess can move back, but one track has room for neither.
            let start = self.end.max(self.time_of(ticks[end - 1]) as u64);
            self.end = start.saturating_add(duration as u64);
            let start_ns = start.saturating_add(self.origin_since_epoch.as_nanos() as u64);
            dispatch.report(frame, Some(start_ns), Some(duration as u64));
        }
    }

    fn time_of(&self, tick: u64) -> f64 {
        self.anchor.map_or(0.0, |(anchor, time)| {
            time + tick.wrapping_sub(anchor).cast_signed() as f64 * self.nanos_a_tick
        })
    }
}
