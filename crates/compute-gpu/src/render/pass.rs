//! The dispatches of one stage, and their encoding as a compute pass.

use std::ops::Range;
use std::sync::Arc;

use super::compiler::Pipeline;
use super::profiler::{Profiler, Stamping};

/// A pipeline and a bind group, and their place in the pass that last used them.
pub(super) struct Setup {
    bound: Bound,
    stage: u64,
    index: u32,
}

#[derive(Clone)]
struct Bound {
    shader: Arc<str>,
    pipeline: wgpu::ComputePipeline,
    tuned: Option<wgpu::ComputePipeline>,
    bind_group: wgpu::BindGroup,
}

impl Setup {
    pub(super) fn new(shader: Arc<str>, pipeline: &Pipeline, bind_group: wgpu::BindGroup) -> Self {
        Self {
            bound: Bound {
                shader,
                pipeline: pipeline.pipeline.clone(),
                tuned: pipeline.tuned.clone(),
                bind_group,
            },
            stage: 0,
            index: 0,
        }
    }
}

pub(super) enum Counts {
    Direct([u32; 3]),
    /// Workgroups of the tuned pipeline.
    Tuned([u32; 3]),
    Indirect(Box<(wgpu::Buffer, u64)>),
}

struct Launch {
    setup: u32,
    params_offset: Option<u32>,
    counts: Counts,
}

#[derive(Default)]
pub(super) struct Pass {
    setups: Vec<Bound>,
    launches: Vec<Launch>,
    /// In checked mode, each log's bind group and offset, by the place of its launch. In order.
    logs: Vec<(usize, wgpu::BindGroup, u32)>,
    runs: Vec<Run>,
    /// How many frames ago the dispatches that are pushed now were called.
    pub(super) frames_held: u64,
}

/// Consecutive launches of one shader that were called in one frame.
struct Run {
    /// The place of its first launch.
    start: usize,
    frames_held: u64,
}

impl Pass {
    /// Says whether this is the first use of `setup` in the stage.
    #[inline]
    pub(super) fn push(
        &mut self,
        stage: u64,
        setup: &mut Setup,
        params_offset: Option<u32>,
        counts: Counts,
    ) -> bool {
        let is_new = setup.stage != stage;
        if is_new {
            (setup.stage, setup.index) = (stage, self.setups.len() as u32);
            self.setups.push(setup.bound.clone());
        }
        let continues = |run: &Run| {
            run.frames_held == self.frames_held
                && Arc::ptr_eq(self.shader_at(run.start), &setup.bound.shader)
        };
        if !self.runs.last().is_some_and(continues) {
            self.runs.push(Run {
                start: self.launches.len(),
                frames_held: self.frames_held,
            });
        }
        self.launches.push(Launch {
            setup: setup.index,
            params_offset,
            counts,
        });
        is_new
    }

    pub(super) fn log_last(&mut self, log: wgpu::BindGroup, offset: u32) {
        if let Some(last) = self.launches.len().checked_sub(1) {
            self.logs.push((last, log, offset));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.launches.is_empty()
    }

    /// Encodes and forgets the dispatches. Gives the number of passes that took.
    pub(super) fn encode(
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
            .chain([self.launches.len()]);
        let runs = self
            .runs
            .iter()
            .zip(ends)
            .map(|(run, end)| (run.start..end, run.frames_held));
        let mut passes = 1;
        match profiler.reserve(self.runs.len()) {
            None => self.encode_run(
                &mut encoder.begin_compute_pass(&untimed),
                0..self.launches.len(),
            ),
            Some(Stamping::InsidePasses) => {
                let mut pass = encoder.begin_compute_pass(&untimed);
                profiler.stamp(&mut pass);
                for (run, frames_held) in runs {
                    self.encode_run(&mut pass, run.clone());
                    profiler.stamp(&mut pass);
                    profiler.end_span(self.shader_at(run.start), run.len(), frames_held);
                }
            }
            Some(Stamping::AroundPasses) => {
                passes = self.runs.len() as u64;
                for (run, frames_held) in runs {
                    let timed = wgpu::ComputePassDescriptor {
                        label: None,
                        timestamp_writes: Some(profiler.stamps_around()),
                    };
                    self.encode_run(&mut encoder.begin_compute_pass(&timed), run.clone());
                    profiler.end_span(self.shader_at(run.start), run.len(), frames_held);
                }
            }
        }
        self.setups.clear();
        self.launches.clear();
        self.logs.clear();
        self.runs.clear();
        passes
    }

    #[inline]
    fn shader_at(&self, launch: usize) -> &Arc<str> {
        &self.setups[self.launches[launch].setup as usize].shader
    }

    fn encode_run(&self, pass: &mut wgpu::ComputePass<'_>, run: Range<usize>) {
        let mut current = None;
        let mut logs = &self.logs[self.logs.partition_point(|log| log.0 < run.start)..];
        for (place, launch) in (run.start..).zip(&self.launches[run]) {
            let Bound {
                pipeline,
                tuned,
                bind_group,
                ..
            } = &self.setups[launch.setup as usize];
            let pipeline = match (&launch.counts, tuned) {
                (Counts::Tuned(_), Some(tuned)) => tuned,
                _ => pipeline,
            };
            if current != Some(pipeline) {
                pass.set_pipeline(pipeline);
                current = Some(pipeline);
            }
            pass.set_bind_group(0, bind_group, launch.params_offset.as_slice());
            if let [(logged, log, offset), later @ ..] = logs
                && *logged == place
            {
                pass.set_bind_group(1, log, &[*offset]);
                logs = later;
            }
            match &launch.counts {
                &Counts::Direct([x, y, z]) | &Counts::Tuned([x, y, z]) => {
                    pass.dispatch_workgroups(x, y, z)
                }
                Counts::Indirect(place) => pass.dispatch_workgroups_indirect(&place.0, place.1),
            }
        }
    }
}
