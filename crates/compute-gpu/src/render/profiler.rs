//! GPU time by shader, from timestamp queries around each unbroken run of its dispatches.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::staging::{Rows, Staging};
use crate::client::Contents;
use crate::{ElementType, GpuTiming, Profiling, Readback};

const STAMPS_A_SET: usize = wgpu::QUERY_SET_MAX_QUERIES as usize;
const SET_BYTES: u64 = STAMPS_A_SET as u64 * 8;

/// Under [`Profiling::Sampled`]: the frames timed in a second, and how many may be saved up.
const SAMPLES_A_SECOND: f64 = 250.0;
const SAMPLE_BURST: f64 = 256.0;

#[derive(Clone, Copy)]
pub(super) enum Stamping {
    InsidePasses,
    /// Each run then needs a pass of its own.
    AroundPasses,
}

impl Stamping {
    /// A frame that needs more goes untimed, which bounds what timing can cost.
    fn max_stamps(self) -> usize {
        match self {
            Self::InsidePasses => 16 * STAMPS_A_SET,
            Self::AroundPasses => 1024,
        }
    }
}

/// A run of dispatches, between the stamp `end` and the one before it.
struct Span {
    shader: Arc<str>,
    end: usize,
    dispatches: u64,
}

pub(super) struct Profiler {
    device: wgpu::Device,
    stamping: Option<Stamping>,
    nanos_a_tick: f64,
    pub(super) profiling: Profiling,
    samples: f64,
    refilled: Instant,
    /// Each with the buffer it is resolved into. Every frame uses the same ones, in the GPU's own order.
    sets: Vec<(wgpu::QuerySet, wgpu::Buffer)>,
    /// Undecided until the frame's first pass.
    times_this_frame: Option<bool>,
    stamps: usize,
    spans: Vec<Span>,
    pub(super) frame: u64,
    in_flight: VecDeque<(Readback, u64, Vec<Span>)>,
}

impl Profiler {
    pub(super) fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let has = |feature| device.features().contains(feature);
        let inside = has(wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES);
        Self {
            device: device.clone(),
            stamping: has(wgpu::Features::TIMESTAMP_QUERY).then_some(if inside {
                Stamping::InsidePasses
            } else {
                Stamping::AroundPasses
            }),
            nanos_a_tick: queue.get_timestamp_period().into(),
            profiling: Profiling::default(),
            samples: SAMPLE_BURST,
            refilled: Instant::now(),
            sets: Vec::new(),
            times_this_frame: None,
            stamps: 0,
            spans: Vec::new(),
            frame: 0,
            in_flight: VecDeque::new(),
        }
    }

    /// Makes room to time a pass of this many runs, and says how, unless this frame is not timed.
    pub(super) fn reserve(&mut self, runs: usize) -> Option<Stamping> {
        let stamping = self.stamping?;
        let needed = self.stamps
            + if let Stamping::InsidePasses = stamping {
                runs + 1
            } else {
                2 * runs
            };
        let is_wanted = self
            .times_this_frame
            .unwrap_or_else(|| self.takes_a_sample());
        let is_timed = is_wanted && needed <= stamping.max_stamps() && self.grow(needed).is_ok();
        self.times_this_frame.insert(is_timed).then_some(stamping)
    }

    fn takes_a_sample(&mut self) -> bool {
        if self.profiling != Profiling::Sampled {
            return self.profiling == Profiling::EveryFrame;
        }
        let now = Instant::now();
        let earned =
            (now - std::mem::replace(&mut self.refilled, now)).as_secs_f64() * SAMPLES_A_SECOND;
        self.samples = (self.samples + earned).min(SAMPLE_BURST);
        let takes = self.samples >= 1.0;
        self.samples -= f64::from(u8::from(takes));
        takes
    }

    fn grow(&mut self, stamps: usize) -> Result<(), Arc<str>> {
        while self.sets.len() * STAMPS_A_SET < stamps {
            let label = Some("compute timestamps");
            let set = wgpu::QuerySetDescriptor {
                label,
                ty: wgpu::QueryType::Timestamp,
                count: STAMPS_A_SET as u32,
            };
            let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
            let buffer = wgpu::BufferDescriptor {
                label,
                size: SET_BYTES,
                usage,
                mapped_at_creation: false,
            };
            let create = || {
                (
                    self.device.create_query_set(&set),
                    self.device.create_buffer(&buffer),
                )
            };
            self.sets.push(crate::device::catch(&self.device, create)?);
        }
        Ok(())
    }

    fn take_stamps(&mut self, count: usize) -> (&wgpu::QuerySet, u32) {
        let first = self.stamps;
        self.stamps += count;
        (
            &self.sets[first / STAMPS_A_SET].0,
            (first % STAMPS_A_SET) as u32,
        )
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

    /// Gives the time between the last two stamps to `shader`.
    pub(super) fn end_span(&mut self, shader: &Arc<str>, dispatches: usize) {
        // Those are parts of transfers, and no asset that an author could look up.
        if shader.starts_with(crate::client::HELPER_PREFIX) {
            return;
        }
        self.spans.push(Span {
            shader: shader.clone(),
            end: self.stamps - 1,
            dispatches: dispatches as u64,
        });
    }

    /// Sends the frame's stamps on their way back.
    pub(super) fn finish(&mut self, encoder: &mut wgpu::CommandEncoder, downloads: &mut Staging) {
        let (stamps, spans) = (
            std::mem::take(&mut self.stamps),
            std::mem::take(&mut self.spans),
        );
        if self.times_this_frame.take() != Some(true) || spans.is_empty() {
            return;
        }
        let (readback, reply) = Readback::new(
            Contents::Elements(ElementType::u32()),
            stamps as u64 * 8,
            Arc::default(),
        );
        for ((set, resolved), first) in self.sets.iter().zip((0..stamps).step_by(STAMPS_A_SET)) {
            let count = (stamps - first).min(STAMPS_A_SET) as u64;
            let Ok((staging, at)) =
                downloads.download(Rows::one(count * 8), &reply, first as u64 * 8)
            else {
                return;
            };
            encoder.resolve_query_set(set, 0..count as u32, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, &staging, at, count * 8);
        }
        self.in_flight.push_back((readback, self.frame, spans));
    }

    /// A frame that has come back since the last call, and its timings: the oldest if `each` is
    /// wanted, and else the latest.
    pub(super) fn collect(&mut self, each: bool) -> Option<(u64, Vec<GpuTiming>)> {
        let mut latest = None;
        while let Some(arrived) = self
            .in_flight
            .front()
            .and_then(|(readback, ..)| readback.take().transpose())
        {
            latest = arrived.ok().zip(self.in_flight.pop_front()).or(latest);
            if each && latest.is_some() {
                break;
            }
        }
        let (data, (_, frame, spans)) = latest?;
        let ticks = data.to_vec::<u64>();
        let (mut rows, mut places) = (Vec::new(), FxHashMap::default());
        for span in &spans {
            let place = *places.entry(&span.shader).or_insert_with(|| {
                rows.push(GpuTiming {
                    name: format!("compute.{}", span.shader).into(),
                    ms: 0.0,
                    dispatches: 0,
                });
                rows.len() - 1
            });
            rows[place].ms += ticks[span.end].saturating_sub(ticks[span.end - 1]) as f64
                * self.nanos_a_tick
                / 1e6;
            rows[place].dispatches += span.dispatches;
        }
        Some((frame, rows))
    }

    pub(super) fn set_count(&self) -> u64 {
        self.sets.len() as u64
    }

    pub(super) fn gpu_bytes(&self) -> u64 {
        self.set_count() * SET_BYTES
    }
}
