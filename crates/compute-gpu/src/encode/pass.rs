//! The dispatches of one stage, and their encoding as a compute pass.

use std::ops::Range;
use std::sync::Arc;

use super::profiler::{Profiler, Stamping};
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
    /// The shader's name in the timings, or `None` for a shader that is not timed.
    pub(crate) shader: Option<Arc<str>>,
    pub(crate) pipeline: wgpu::ComputePipeline,
    pub(crate) tuned: Option<wgpu::ComputePipeline>,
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
    /// Workgroups of the tuned pipeline.
    Tuned([u32; 3]),
    Indirect(Box<BufferPlace>),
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
    /// In checked mode, each log's bind group and offset, by the place of its dispatch. In order.
    logs: Vec<(usize, wgpu::BindGroup, u32)>,
    spans: Vec<Span>,
    /// The dispatches before which a new pass saves barriers. In order.
    breaks: Vec<usize>,
    /// How many frames ago the dispatches that are pushed now were called.
    pub(super) frames_blocked: u64,
}

/// Consecutive dispatches of one shader, under one label, that were called in one frame.
struct Span {
    /// The indices of the dispatches in the pass.
    dispatches: Range<usize>,
    label: Option<Arc<str>>,
    frames_blocked: u64,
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
        let shader = pipeline.state.shader.as_ref().map(Arc::as_ptr);
        let continues = self.spans.last().is_some_and(|span| {
            span.frames_blocked == self.frames_blocked
                && self.shader_of(span).map(Arc::as_ptr) == shader
                && span.label.as_ref() == label
        });
        let index = self.dispatches.len();
        match self.spans.last_mut() {
            Some(span) if continues => span.dispatches.end += 1,
            _ => self.spans.push(Span {
                dispatches: index..index + 1,
                label: label.cloned(),
                frames_blocked: self.frames_blocked,
            }),
        }
        self.dispatches.push(PassDispatch {
            state: pipeline.index,
            params_offset,
            counts,
        });
    }

    pub(super) fn log_last(&mut self, log: wgpu::BindGroup, offset: u32) {
        if let Some(last) = self.dispatches.len().checked_sub(1) {
            self.logs.push((last, log, offset));
        }
    }

    pub(super) fn break_before(&mut self, dispatch: usize) {
        self.breaks.push(dispatch);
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
        let end_span = |profiler: &mut Profiler, span: &Span| {
            let (shader, label) = (self.shader_of(span), span.label.as_ref());
            profiler.end_span(shader, label, span.dispatches.len(), span.frames_blocked);
        };
        let mut passes = self.breaks.len() as u64 + 1;
        match profiler.reserve(self.spans.len()) {
            stamping @ (None | Some(Stamping::InsidePasses)) => {
                let is_timed = stamping.is_some();
                let mut timed = self.spans.iter().filter(|_| is_timed).peekable();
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
                passes = self.spans.len() as u64;
                for span in &self.spans {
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
        self.logs.clear();
        self.spans.clear();
        self.breaks.clear();
        passes
    }

    #[inline]
    fn shader_of(&self, span: &Span) -> Option<&Arc<str>> {
        let first = &self.dispatches[span.dispatches.start];
        self.states[first.state as usize].shader.as_ref()
    }

    fn encode_range(&self, pass: &mut wgpu::ComputePass<'_>, range: Range<usize>) {
        let mut current = None;
        let mut logs = &self.logs[self.logs.partition_point(|log| log.0 < range.start)..];
        for (place, dispatch) in (range.start..).zip(&self.dispatches[range]) {
            let state = &self.states[dispatch.state as usize];
            let pipeline = match (&dispatch.counts, &state.tuned) {
                (Counts::Tuned(_), Some(tuned)) => tuned,
                _ => &state.pipeline,
            };
            if current != Some(pipeline) {
                pass.set_pipeline(pipeline);
                current = Some(pipeline);
            }
            pass.set_bind_group(0, &state.bind_group, dispatch.params_offset.as_slice());
            if let [(logged, log, offset), later @ ..] = logs
                && *logged == place
            {
                pass.set_bind_group(1, log, &[*offset]);
                logs = later;
            }
            match &dispatch.counts {
                &Counts::Direct([x, y, z]) | &Counts::Tuned([x, y, z]) => {
                    pass.dispatch_workgroups(x, y, z)
                }
                Counts::Indirect(place) => pass.dispatch_workgroups_indirect(&place.0, place.1),
            }
        }
    }
}
