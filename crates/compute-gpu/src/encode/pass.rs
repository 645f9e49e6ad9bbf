//! The dispatches of one stage, and their encoding as a compute pass.

use std::ops::Range;
use std::sync::Arc;

use super::profiler::{Profiler, Stamping};

/// A pipeline and a bind group, and their place in the pass that last used them.
pub(crate) struct BoundPipeline {
    bound: PassState,
    stage: u64,
    index: u32,
}

/// What a pass must have set for a dispatch.
#[derive(Clone)]
pub(crate) struct PassState {
    /// The shader's name in the timings, if it is timed.
    pub(crate) shader: Option<Arc<str>>,
    pub(crate) pipeline: wgpu::ComputePipeline,
    pub(crate) tuned: Option<wgpu::ComputePipeline>,
    pub(crate) bind_group: wgpu::BindGroup,
}

impl BoundPipeline {
    pub(crate) fn new(bound: PassState) -> Self {
        Self {
            bound,
            stage: 0,
            index: 0,
        }
    }
}

pub(crate) enum Counts {
    Direct([u32; 3]),
    /// Workgroups of the tuned pipeline.
    Tuned([u32; 3]),
    Indirect(Box<(wgpu::Buffer, u64)>),
}

struct PassDispatch {
    setup: u32,
    params_offset: Option<u32>,
    counts: Counts,
}

#[derive(Default)]
pub(crate) struct Pass {
    setups: Vec<PassState>,
    dispatches: Vec<PassDispatch>,
    /// In checked mode, each log's bind group and offset, by the place of its dispatch. In order.
    logs: Vec<(usize, wgpu::BindGroup, u32)>,
    runs: Vec<Run>,
    /// How many frames ago the dispatches that are pushed now were called.
    pub(crate) frames_blocked: u64,
}

/// Consecutive dispatches of one shader that were called in one frame.
struct Run {
    /// The place of its first dispatch.
    start: usize,
    frames_blocked: u64,
}

impl Pass {
    /// Says whether this is the first use of `setup` in the stage.
    #[inline]
    pub(crate) fn push(
        &mut self,
        stage: u64,
        setup: &mut BoundPipeline,
        params_offset: Option<u32>,
        counts: Counts,
    ) -> bool {
        let is_new = setup.stage != stage;
        if is_new {
            (setup.stage, setup.index) = (stage, self.setups.len() as u32);
            self.setups.push(setup.bound.clone());
        }
        let continues = |run: &Run| {
            run.frames_blocked == self.frames_blocked
                && self.shader_at(run.start).map(Arc::as_ptr)
                    == setup.bound.shader.as_ref().map(Arc::as_ptr)
        };
        if !self.runs.last().is_some_and(continues) {
            self.runs.push(Run {
                start: self.dispatches.len(),
                frames_blocked: self.frames_blocked,
            });
        }
        self.dispatches.push(PassDispatch {
            setup: setup.index,
            params_offset,
            counts,
        });
        is_new
    }

    pub(crate) fn log_last(&mut self, log: wgpu::BindGroup, offset: u32) {
        if let Some(last) = self.dispatches.len().checked_sub(1) {
            self.logs.push((last, log, offset));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.dispatches.is_empty()
    }

    /// Encodes and forgets the dispatches. Gives the number of passes that took.
    pub(crate) fn encode(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        profiler: &mut Profiler,
    ) -> u64 {
        let untimed = wgpu::ComputePassDescriptor::default();
        let ends = self
            .runs
            .iter()
            .skip(1)
            .map(|run| run.start)
            .chain([self.dispatches.len()]);
        let runs = self
            .runs
            .iter()
            .zip(ends)
            .map(|(run, end)| (run.start..end, run.frames_blocked));
        let mut passes = 1;
        match profiler.reserve(self.runs.len()) {
            None => self.encode_run(
                &mut encoder.begin_compute_pass(&untimed),
                0..self.dispatches.len(),
            ),
            Some(Stamping::InsidePasses) => {
                let mut pass = encoder.begin_compute_pass(&untimed);
                profiler.stamp(&mut pass);
                for (run, frames_blocked) in runs {
                    self.encode_run(&mut pass, run.clone());
                    profiler.stamp(&mut pass);
                    profiler.end_span(self.shader_at(run.start), run.len(), frames_blocked);
                }
            }
            Some(Stamping::AroundPasses) => {
                passes = self.runs.len() as u64;
                for (run, frames_blocked) in runs {
                    let timed = wgpu::ComputePassDescriptor {
                        label: None,
                        timestamp_writes: Some(profiler.stamps_around()),
                    };
                    self.encode_run(&mut encoder.begin_compute_pass(&timed), run.clone());
                    profiler.end_span(self.shader_at(run.start), run.len(), frames_blocked);
                }
            }
        }
        self.setups.clear();
        self.dispatches.clear();
        self.logs.clear();
        self.runs.clear();
        passes
    }

    #[inline]
    fn shader_at(&self, dispatch: usize) -> Option<&Arc<str>> {
        let setup = self.dispatches[dispatch].setup as usize;
        self.setups[setup].shader.as_ref()
    }

    fn encode_run(&self, pass: &mut wgpu::ComputePass<'_>, run: Range<usize>) {
        let mut current = None;
        let mut logs = &self.logs[self.logs.partition_point(|log| log.0 < run.start)..];
        for (place, dispatch) in (run.start..).zip(&self.dispatches[run]) {
            let PassState {
                pipeline,
                tuned,
                bind_group,
                ..
            } = &self.setups[dispatch.setup as usize];
            let pipeline = match (&dispatch.counts, tuned) {
                (Counts::Tuned(_), Some(tuned)) => tuned,
                _ => pipeline,
            };
            if current != Some(pipeline) {
                pass.set_pipeline(pipeline);
                current = Some(pipeline);
            }
            pass.set_bind_group(0, bind_group, dispatch.params_offset.as_slice());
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
