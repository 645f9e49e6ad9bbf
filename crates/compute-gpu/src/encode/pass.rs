//! The dispatches of one stage, and their encoding as a compute pass.

use std::ops::Range;
use std::sync::Arc;

use super::profiler::{Profiler, Stamping, Trial};
use super::timeline::{KernelName, TracedDispatch};
use super::transfer::BufferPlace;

/// A pipeline with a bind group, and their index in the pass of the stage that last used them.
pub(crate) struct BoundPipeline {
    state: PassState,
    pub(super) stage: u64,
    index: u32,
}

/// What a pass must have set for a dispatch.
#[derive(Clone)]
pub(crate) struct PassState {
    /// The program's name, or `None` for one that is not timed.
    pub(crate) kernel: Option<Arc<KernelName>>,
    pub(crate) pipeline: wgpu::ComputePipeline,
    pub(crate) bind_group: wgpu::BindGroup,
}

impl BoundPipeline {
    pub(crate) fn new(state: PassState) -> Self {
        Self {
            state,
            stage: 0,
            index: 0,
        }
    }
}

pub(crate) enum Counts {
    Direct([u32; 3]),
    Indirect(Box<BufferPlace>),
}

/// What few dispatches have.
#[derive(Default)]
pub(crate) struct Extras {
    /// A tuned pipeline, in place of the plain one.
    pub(crate) pipeline: Option<wgpu::ComputePipeline>,
    /// Group 1 and its offsets: a checked dispatch's log and shadow, or a tuned one's workgroup counts.
    pub(crate) second_group: Option<(wgpu::BindGroup, smallvec::SmallVec<[u32; 2]>)>,
    pub(crate) trial: Option<Trial>,
}

struct PassDispatch {
    state: u32,
    params_offset: Option<u32>,
    counts: Counts,
}

#[derive(Default)]
pub(super) struct Pass {
    states: Vec<PassState>,
    dispatches: Vec<PassDispatch>,
    /// By the place of the dispatch, in order.
    extras: Vec<(usize, Extras)>,
    spans: Vec<Span>,
    /// The dispatches before which a new pass saves barriers. In order.
    breaks: Vec<usize>,
    /// How many frames ago the dispatches that are pushed now were called.
    pub(super) frames_blocked: u64,
    /// Whether a span ends where the entry point changes.
    pub(super) times_entry_points: bool,
}

/// Consecutive dispatches of one shader, under one label, that were called in one frame. A trial has a
/// span to itself.
struct Span {
    /// The indices of the dispatches in the pass.
    dispatches: Range<usize>,
    label: Option<Arc<str>>,
    frames_blocked: u64,
    trial: Option<Trial>,
}

impl Span {
    /// A span for each dispatch.
    fn split(mut self) -> impl Iterator<Item = Self> {
        self.dispatches.clone().map(move |index| Self {
            dispatches: index..index + 1,
            label: self.label.clone(),
            frames_blocked: self.frames_blocked,
            trial: self.trial.take(),
        })
    }
}

impl Pass {
    /// Adds a pipeline that the stage has not used yet.
    #[inline]
    pub(super) fn enter(&mut self, pipeline: &mut BoundPipeline, stage: u64) {
        pipeline.stage = stage;
        pipeline.index = self.states.len() as u32;
        self.states.push(pipeline.state.clone());
    }

    /// Adds a dispatch of a pipeline that has [entered](Self::enter).
    #[inline]
    pub(super) fn push(
        &mut self,
        pipeline: &BoundPipeline,
        params_offset: Option<u32>,
        counts: Counts,
        label: Option<&Arc<str>>,
    ) {
        let name = self.timed_as(pipeline.state.kernel.as_deref());
        let continues = self.spans.last().is_some_and(|span| {
            span.frames_blocked == self.frames_blocked
                && span.trial.is_none()
                && self.timed_as(self.kernel_of(span)) == name
                && span.label.as_ref() == label
        });
        let index = self.dispatches.len();
        match self.spans.last_mut() {
            Some(span) if continues => span.dispatches.end += 1,
            _ => self.spans.push(Span {
                dispatches: index..index + 1,
                label: label.cloned(),
                frames_blocked: self.frames_blocked,
                trial: None,
            }),
        }
        self.dispatches.push(PassDispatch {
            state: pipeline.index,
            params_offset,
            counts,
        });
    }

    /// Adds to the latest dispatch, which has no extras yet.
    pub(super) fn amend_last(&mut self, mut extras: Extras) {
        let (Some(last), Some(span)) =
            (self.dispatches.len().checked_sub(1), self.spans.last_mut())
        else {
            return;
        };
        if let Some(trial) = extras.trial.take() {
            span.dispatches.end = last;
            let own = Span {
                dispatches: last..last + 1,
                label: span.label.clone(),
                frames_blocked: span.frames_blocked,
                trial: Some(trial),
            };
            self.spans.pop_if(|it| it.dispatches.is_empty());
            self.spans.push(own);
        }
        self.extras.push((last, extras));
    }

    pub(super) fn break_before(&mut self, dispatch: usize) {
        self.breaks.push(dispatch);
    }

    /// The compute passes that the dispatches take, unless timing splits them further.
    #[inline]
    pub(super) fn passes(&self) -> u64 {
        self.breaks.len() as u64 + u64::from(!self.is_empty())
    }

    pub(super) fn len(&self) -> usize {
        self.dispatches.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.dispatches.is_empty()
    }

    /// Encodes and forgets the dispatches, and gives the number of passes that they took.
    pub(super) fn encode(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        profiler: &mut Profiler,
    ) -> u64 {
        let untimed = wgpu::ComputePassDescriptor::default();
        let mut spans = std::mem::take(&mut self.spans);
        if profiler.is_tracing {
            spans = spans.into_iter().flat_map(Span::split).collect();
        }
        let end_span = |profiler: &mut Profiler, span: &mut Span| {
            if profiler.is_tracing {
                self.trace(span, Some(profiler.last_stamp()), profiler);
            }
            profiler.end_trial(span.trial.take());
            let (kernel, label) = (self.kernel_of(span), span.label.as_ref());
            profiler.end_span(kernel, label, span.dispatches.len(), span.frames_blocked);
        };
        let mut passes = self.passes();
        let stamping = profiler.reserve(spans.len(), spans.iter().any(|it| it.trial.is_some()));
        if profiler.is_tracing && stamping.is_none() {
            spans.iter().for_each(|it| self.trace(it, None, profiler));
        }
        match stamping {
            None | Some(Stamping::InsidePasses) => {
                let is_timed = stamping.is_some();
                let mut timed = spans.iter_mut().filter(|_| is_timed).peekable();
                let mut start = 0;
                for &end in self.breaks.iter().chain([&self.len()]) {
                    let mut pass = encoder.begin_compute_pass(&untimed);
                    if is_timed && start == 0 {
                        profiler.stamp(&mut pass);
                    }
                    while let Some(span) = timed.next_if(|span| span.dispatches.end <= end) {
                        self.encode_range(&mut pass, start..span.dispatches.end);
                        profiler.stamp(&mut pass);
                        end_span(profiler, span);
                        start = span.dispatches.end;
                    }
                    self.encode_range(&mut pass, start..end);
                    start = end;
                }
            }
            Some(Stamping::AroundPasses) => {
                passes = spans.len() as u64;
                for span in &mut spans {
                    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                        label: None,
                        timestamp_writes: Some(profiler.stamps_around()),
                    });
                    self.encode_range(&mut pass, span.dispatches.clone());
                    end_span(profiler, span);
                }
            }
        }
        self.states.clear();
        self.dispatches.clear();
        self.extras.clear();
        self.breaks.clear();
        spans.clear();
        self.spans = spans;
        passes
    }

    #[inline]
    fn kernel_of(&self, span: &Span) -> Option<&KernelName> {
        let first = &self.dispatches[span.dispatches.start];
        self.states[first.state as usize].kernel.as_deref()
    }

    /// The names that the dispatches of one span share.
    #[inline]
    fn timed_as<'a>(&self, kernel: Option<&'a KernelName>) -> [Option<&'a Arc<str>>; 2] {
        let entry = kernel.filter(|_| self.times_entry_points);
        [kernel.map(|it| &it.timing), entry.map(|it| &it.entry)]
    }

    /// Hands on a span of one dispatch, which ends at the stamp `end` if it was timed.
    fn trace(&self, span: &Span, end: Option<usize>, profiler: &mut Profiler) {
        let dispatch = &self.dispatches[span.dispatches.start];
        if let Some(kernel) = &self.states[dispatch.state as usize].kernel {
            profiler.trace(TracedDispatch {
                kernel: kernel.clone(),
                label: span.label.clone(),
                workgroups: match dispatch.counts {
                    Counts::Direct(workgroups) => Some(workgroups),
                    Counts::Indirect(_) => None,
                },
                end,
            });
        }
    }

    fn encode_range(&self, pass: &mut wgpu::ComputePass<'_>, range: Range<usize>) {
        let mut current = None;
        let first = self.extras.partition_point(|it| it.0 < range.start);
        let mut all_extras = self.extras[first..].iter().peekable();
        for (place, dispatch) in (range.start..).zip(&self.dispatches[range]) {
            let state = &self.states[dispatch.state as usize];
            let extras = all_extras.next_if(|it| it.0 == place).map(|it| &it.1);
            let pipeline = extras
                .and_then(|it| it.pipeline.as_ref())
                .unwrap_or(&state.pipeline);
            if current != Some(pipeline) {
                pass.set_pipeline(pipeline);
                current = Some(pipeline);
            }
            pass.set_bind_group(0, &state.bind_group, dispatch.params_offset.as_slice());
            if let Some((group, offsets)) = extras.and_then(|it| it.second_group.as_ref()) {
                pass.set_bind_group(1, group, offsets);
            }
            match &dispatch.counts {
                &Counts::Direct([x, y, z]) => pass.dispatch_workgroups(x, y, z),
                Counts::Indirect(place) => pass.dispatch_workgroups_indirect(&place.0, place.1),
            }
        }
    }
}
