//! From a shader's text to pipelines, on a worker's thread.

use std::sync::Arc;

use compute_schema::{FilledBy, Overflow, Schema, Slot};
use compute_wgsl::{Compiled, LaunchSize, Shader};
use crossbeam_channel::Sender;

use super::built::{BuiltProgram, Pipeline, PipelineKey};
use super::factory::{Factory, Stage};
use super::instrument::Instrumenter;
use super::layout::layout_entries;
use super::state::Version;
use super::tuning::{Autotuner, Recipe, WinnerCache, first_passes};
use super::workers::Task;
use crate::command::Author;
use crate::command::ProgramDesc;
use crate::device::catch_errors;
use crate::encode::{KernelName, create_uniform};
use crate::model::{CompileError, GpuError, KernelTuning, Limits};
use crate::observe::SharedTuningReport;

/// What every compile for one device shares.
pub(super) struct Builder {
    factory: Arc<Factory>,
    winners: Option<Arc<WinnerCache>>,
    instrumenter: Option<Instrumenter>,
}

/// One pipeline to build.
pub(super) struct BuildJob {
    pub(super) desc: Arc<ProgramDesc>,
    pub(super) version: Version,
    pub(super) key: PipelineKey,
    /// Where the builds of tuned pipelines go, unless tuning is off.
    pub(super) background: Option<Sender<Task>>,
    pub(super) tuning: SharedTuningReport,
}

impl Builder {
    pub(super) fn new(device: &wgpu::Device, limits: &Limits) -> Self {
        let folder = limits.tuning_cache.as_ref();
        Self {
            factory: Arc::new(Factory::new(device, limits)),
            winners: folder.map(|it| Arc::new(WinnerCache::new(it, &device.adapter_info()))),
            instrumenter: limits.checked.then(|| Instrumenter::new(device, limits)),
        }
    }

    pub(super) fn device(&self) -> &wgpu::Device {
        &self.factory.device
    }

    pub(super) fn tunes(&self) -> bool {
        self.factory.tuning != KernelTuning::Off
    }

    pub(super) fn build(&self, job: &BuildJob) -> Result<BuiltProgram, CompileError> {
        // The call side refuses every launch of a shader that needs trial values.
        let (shader, profile) = (
            &job.version.shader.with_trial_overrides(),
            &self.factory.profile,
        );
        let generated = shader.generate(profile).map_err(CompileError::Source)?;
        let compiled = generated.validate(profile).map_err(CompileError::Source)?;
        let assemble = |compiled, log: Option<&_>| {
            let assemble = || self.assemble(job, shader, compiled, log);
            catch_errors(&self.factory.device, assemble).flatten()
        };
        let (checked, built) = match &self.instrumenter {
            Some(instrumenter) if instrumenter.covers(job.desc.author) => {
                let with_log = |compiled, log: &_| assemble(compiled, Some(log));
                let (checked, built) =
                    instrumenter.build(shader, &generated, &compiled, profile, with_log);
                (Some(checked), built)
            }
            _ => (None, None),
        };
        let built = built.map_or_else(|| assemble(compiled, None), Ok);
        let mut built = built.map_err(CompileError::Device)?;
        built.has_late_checks |= checked.is_some();
        built.checked = checked;
        Ok(built)
    }

    /// Builds a validated module's pipeline. `log` is the layout of group 1, for a module with checks.
    fn assemble(
        &self,
        job: &BuildJob,
        compiled_shader: &Shader,
        mut compiled: Compiled,
        log: Option<&wgpu::BindGroupLayout>,
    ) -> Result<BuiltProgram, GpuError> {
        let (device, label) = (&self.factory.device, Some(&*job.desc.identity));
        let shader = &job.version.shader;
        let schema = shader.schema();
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &layout_entries(&compiled, &job.key.unfiltered),
        });
        let recipe = job.background.is_some().then(|| Recipe {
            factory: self.factory.clone(),
            winners: self.winners.clone(),
            shader: compiled_shader.clone(),
            identity: job.desc.identity.clone(),
            layout: layout.clone(),
        });
        let tuned = recipe
            .as_ref()
            .and_then(|it| self.with_tuned_loops(job, it, &compiled));
        let plain = || {
            let stage = Stage::plain(&mut compiled);
            self.factory
                .pipeline(&job.desc.identity, &layout, log, stage)
        };
        let pipeline = tuned.map_or_else(plain, Ok)?;
        let autotuner = recipe.zip(job.background.clone());
        let autotuner = autotuner
            .map(|(recipe, queue)| Arc::new(Autotuner::new(recipe, queue, job.tuning.clone())));

        let is_count = |slot: &Slot| matches!(slot.filled_by, FilledBy::LiveCount(_));
        let has_counts = compiled.slots.iter().any(is_count);
        let all_live = has_counts.then(|| all_live(device));
        compiled.slots.retain(|slot| !is_count(slot));
        let appends = appends(schema, &compiled);
        let live = shader.live_bindings().into_iter();
        let live_slots = live.filter_map(|index| slot_of(&compiled, index)).collect();
        let params_uniform =
            || create_uniform(device, &job.desc.identity, schema.params_size().into());
        let features = device.features();
        let unportable = (compiled.unportable.iter())
            .filter(|_| job.desc.author == Author::Content)
            .map(|error| error.to_string().replacen(": error: ", ": ", 1));
        Ok(BuiltProgram {
            unportable: unportable.collect(),
            desc: job.desc.clone(),
            name: Arc::new(KernelName {
                timing: job.desc.timing_name.clone(),
                identity: job.desc.identity.clone(),
                entry: shader.entry_point().into(),
            }),
            shader: shader.clone(),
            slots: compiled.slots,
            listed_slots: compiled.listed_slots,
            live_slots,
            has_late_checks: !appends.is_empty(),
            appends,
            buffers: compiled.buffers,
            sampling: compiled.sampling,
            workgroup_size: compiled.workgroup_size,
            usage: Arc::new(compiled.usage),
            filters_float32: features.contains(wgpu::Features::FLOAT32_FILTERABLE),
            pipeline: Pipeline {
                layout,
                pipeline,
                autotuner,
                all_live,
            },
            tuning: job.background.is_some().then(|| job.tuning.clone()),
            params_uniform: (!schema.params.is_empty()).then(params_uniform),
            checked: None,
        })
    }

    /// A first pipeline with the passes for loops, which gain at any size and need no timing. The
    /// plain pipeline can do all the work, so nothing that goes wrong here is an error.
    fn with_tuned_loops(
        &self,
        job: &BuildJob,
        recipe: &Recipe,
        compiled: &Compiled,
    ) -> Option<wgpu::ComputePipeline> {
        let (tuner, passes) = (&compiled.tuner, first_passes(self.factory.tuning));
        let built = tuner
            .has_loops()
            .then(|| recipe.build(tuner, &compiled.entry_point, passes, LaunchSize::LARGEST))?;
        let built = built.inspect_err(|error| job.tuning.lock().failure = Some(error.to_string()));
        built.ok().map(|it| it.pipeline)
    }
}

/// The slots of each append output whose overflow is a failure, and of that output's counter.
fn appends(schema: &Schema, compiled: &Compiled) -> Vec<(usize, usize)> {
    let slots = compiled.slots.iter().enumerate();
    let counters = slots.filter(|(_, slot)| slot.is_counter);
    let checked = counters.filter_map(|(counter, slot)| {
        let index = slot.declared_by?;
        let output = schema.bindings[index].output.as_ref()?;
        (output.overflow == Overflow::Fail && compiled.usage.bindings[index].written)
            .then_some((slot_of(compiled, index)?, counter))
    });
    checked.collect()
}

/// The slot of the binding at this place in `bindings:`, if the entry point binds it.
fn slot_of(compiled: &Compiled, binding: usize) -> Option<usize> {
    let mut slots = compiled.slots.iter();
    slots.position(|slot| slot.declared_by == Some(binding))
}

/// A uniform with the largest count. The caller's error scope hears if the device refuses.
fn all_live(device: &wgpu::Device) -> wgpu::Buffer {
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("all live"),
        size: 4,
        usage: wgpu::BufferUsages::UNIFORM,
        mapped_at_creation: true,
    });
    if let Ok(mut word) = buffer.get_mapped_range_mut(..) {
        word.copy_from_slice(&u32::MAX.to_le_bytes());
    }
    buffer.unmap();
    buffer
}
