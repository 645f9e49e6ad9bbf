//! Builds a program's tuned pipelines, on a background thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use compute_wgsl::{Diagnostics, LaunchSize, Shader, Survey, Tuner, Tuning, TuningError};

use super::cache::{CacheEntry, WinnerCache};
use super::size::Class;
use crate::device::catch_errors;
use crate::model::{GpuError, KernelTuning, TRACE_TARGET};
use crate::programs::factory::{Factory, Stage};
use crate::programs::layout::counts_layout;

/// Why a tuned pipeline could not be built.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BuildError {
    #[error(transparent)]
    Source(#[from] Diagnostics),
    #[error(transparent)]
    Pass(#[from] TuningError),
    #[error(transparent)]
    Device(#[from] GpuError),
}

/// A pipeline that takes the plain one's bind groups.
pub(crate) struct TunedPipeline {
    pub(crate) pipeline: wgpu::ComputePipeline,
    /// The passes that it has.
    pub(super) tuning: Tuning,
    /// The size of its uniform of workgroup counts, if it has one.
    pub(crate) counts_bytes: Option<u32>,
}

/// What a program keeps in order to build more pipelines. The IR is made again when one is needed.
pub(crate) struct Recipe {
    pub(crate) factory: Arc<Factory>,
    pub(crate) winners: Option<Arc<WinnerCache>>,
    pub(crate) shader: Shader,
    pub(crate) identity: Arc<str>,
    pub(crate) layout: wgpu::BindGroupLayout,
}

/// A recipe with its IR, for one class of launch.
pub(super) struct Workshop {
    tuner: Tuner,
    entry_point: String,
    pub(super) survey: Survey,
    pub(super) cached: Option<CacheEntry>,
    size: LaunchSize,
}

/// The passes of a program's first pipeline. All of its other pipelines have them too, so a driver
/// folds the same constants in each.
pub(crate) fn first_passes(mode: KernelTuning) -> Tuning {
    let mut passes = Tuning::LOOPS;
    if let KernelTuning::Fixed(fixed) = mode {
        passes.drops_guards = fixed.drops_guards;
        passes.unrolls = fixed.unrolls;
    }
    passes
}

impl Recipe {
    fn span(&self, passes: Option<Tuning>) -> tracing::Span {
        let (shader, entry) = (&*self.identity, self.shader.entry_point());
        let passes = passes.map(tracing::field::display);
        tracing::trace_span!(target: TRACE_TARGET, "tune", shader, entry, passes)
    }

    pub(super) fn open(&self, class: Class) -> Result<Workshop, BuildError> {
        let _span = self.span(None).entered();
        let profile = &self.factory.profile;
        let generated = self.shader.generate(profile)?;
        let compiled = generated.validate(profile)?;
        let cache = self.winners.as_ref();
        Ok(Workshop {
            survey: compiled.tuner.survey()?,
            tuner: compiled.tuner,
            entry_point: compiled.entry_point,
            cached: cache.map(|it| it.entry(self.shader.entry_point(), generated.text(), class)),
            size: class.bound,
        })
    }

    pub(crate) fn build(
        &self,
        tuner: &Tuner,
        entry_point: &str,
        tuning: Tuning,
        size: LaunchSize,
    ) -> Result<TunedPipeline, BuildError> {
        let tuned = tuner.tune(tuning, size)?;
        let (tuning, counts_bytes) = (tuned.tuning, tuned.counts_bytes);
        let device = &self.factory.device;
        let build = || {
            let counts = counts_bytes.map(|_| counts_layout(device));
            let stage = Stage::tuned(tuned, entry_point);
            self.factory
                .pipeline(&self.identity, &self.layout, counts.as_ref(), stage)
        };
        let built = catch_unwind(AssertUnwindSafe(|| catch_errors(device, build).flatten()));
        Ok(TunedPipeline {
            pipeline: built.unwrap_or_else(|_| Err(GpuError::refused("its compiler crashed")))?,
            tuning,
            counts_bytes,
        })
    }
}

impl Workshop {
    /// `None` if the shader takes no pass of `tuning` that its first pipeline lacks.
    pub(super) fn build(
        &self,
        recipe: &Recipe,
        tuning: Tuning,
    ) -> Result<Option<Arc<TunedPipeline>>, BuildError> {
        let _span = recipe.span(Some(tuning)).entered();
        let built = recipe.build(&self.tuner, &self.entry_point, tuning, self.size)?;
        let passes = built.tuning;
        Ok(
            (passes.tile.is_some() || passes.uses_vectors || passes.gathers)
                .then(|| Arc::new(built)),
        )
    }
}
