//! The step of a launch that may put a tuned pipeline, and its workgroups, in the place of the plain.

use compute_wgsl::{IndirectCounts, LaunchSize};

use crate::binding::Plan;
use crate::command::Extent;
use crate::device::Gpu;
use crate::encode::{BufferEnd, Counts, Extras, FrameEncoder};
use crate::model::GpuError;
use crate::observe::{NoticeKind, Outcomes};
use crate::programs::{BuiltProgram, CountBindings, CountSource, covering_grid};

/// The parts of the engine that tuning a launch works on.
pub(super) struct TuningStep<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) encoder: &'a mut FrameEncoder,
    pub(super) count_bindings: &'a mut CountBindings,
    pub(super) outcomes: &'a mut Outcomes,
}

impl TuningStep<'_> {
    /// Gives what the dispatch needs besides its plan, and changes `counts` to suit.
    #[inline]
    pub(super) fn run(
        self,
        extent: Extent,
        indirect: Option<BufferEnd<'_>>,
        plan: &Plan,
        built: &BuiltProgram,
        counts: &mut Counts,
    ) -> Result<Option<Extras>, GpuError> {
        let Some(tuner) = plan.autotuner() else {
            return Ok(None);
        };
        let limits = &self.gpu.limits;
        let limit = limits.max_compute_workgroups_per_dimension;
        let groups = match extent {
            Extent::Ids(ids) => covering_grid(ids, built.workgroup_size),
            Extent::Workgroups(groups) => groups,
            Extent::Indirect(_) => [limit; 3],
        };
        // A uniform can start only at some offsets, so it may have to start before the counts.
        let lead = indirect.map_or(0, |it| {
            it.offset % u64::from(limits.min_uniform_buffer_offset_alignment)
        });
        let ids =
            std::array::from_fn(|axis| groups[axis].saturating_mul(built.workgroup_size[axis]));
        let size = indirect.map_or(LaunchSize::Ids(ids), |_| {
            let first_word = lead as u32 / 4;
            LaunchSize::Indirect(IndirectCounts { first_word, limit })
        });
        let can_bind = |from: BufferEnd<'_>| {
            from.buffer.usage().contains(wgpu::BufferUsages::UNIFORM)
                && from.offset <= u32::MAX.into()
        };
        if !tuner.takes(size)
            || ids.iter().any(|&it| it > LaunchSize::MOST_IDS)
            || !indirect.is_none_or(can_bind)
        {
            return Ok(None);
        }

        let choice = tuner.choose(size, self.outcomes.frame, limit);
        if let Some(reason) = &choice.failure {
            self.outcomes
                .notices
                .post(NoticeKind::Untuned, &built.desc.identity, reason);
        }
        if let Some(workgroups) = choice.workgroups {
            *counts = Counts::Direct(workgroups);
        }
        let device = &self.gpu.device;
        let counts_bytes = choice.pipeline.as_ref().and_then(|it| it.counts_bytes);
        let second_group = match (counts_bytes, extent, indirect) {
            (None, ..) => None,
            (Some(bytes), Extent::Indirect(place), Some(from)) => {
                let source = CountSource::Indirect(place.buffer);
                let group = self
                    .count_bindings
                    .find(device, source, from.buffer, bytes)?;
                Some((group, (from.offset - lead) as u32))
            }
            (Some(bytes), ..) => {
                let arena = &mut self.encoder.arena;
                let place = arena.push(device, &groups, bytes as usize)?;
                let (source, block) = (CountSource::Arena(place.source), arena.block(place.source));
                let group =
                    block.map(|block| self.count_bindings.find(device, source, block, bytes));
                group.transpose()?.map(|group| (group, place.offset))
            }
        };
        Ok(Some(Extras {
            pipeline: choice.pipeline.map(|it| it.pipeline.clone()),
            second_group: second_group.map(|(group, offset)| (group, smallvec::smallvec![offset])),
            trial: choice.trial,
        }))
    }
}
