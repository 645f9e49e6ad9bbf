//! From a shader's text to pipelines, on a worker's thread.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};

use compute_schema::{FilledBy, Overflow, Schema, Slot};
use compute_wgsl::{Compiled, Generated, Profile, Tuning};
use crossbeam_channel::Sender;

use super::built::{BuiltProgram, Pipeline, PipelineKey};
use super::instrument::Instrumenter;
use super::layout::layout_entries;
use super::state::Version;
use super::tuned::Tuned;
use super::workers::Task;
use crate::command::{Author, ProgramDesc};
use crate::device::{catch_errors, profile_of};
use crate::encode::create_uniform;
use crate::model::{CompileError, KernelTuning, Limits};

/// What every compile for one device shares.
pub(super) struct Builder {
    device: wgpu::Device,
    profile: Profile,
    tuning: KernelTuning,
    instrumenter: Option<Instrumenter>,
}

/// One pipeline to build.
pub(super) struct BuildJob {
    pub(super) desc: Arc<ProgramDesc>,
    pub(super) version: Version,
    pub(super) key: PipelineKey,
    /// Where further tasks of this compile go.
    pub(super) queue: Sender<Task>,
}

/// The tuned pipeline and the rule for running it, if one could be built.
type Twin = Option<(Tuned, wgpu::ComputePipeline)>;

impl Builder {
    pub(super) fn new(device: &wgpu::Device, limits: &Limits) -> Self {
        let is_cpu = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        let tuning = match limits.kernel_tuning {
            _ if limits.checked => KernelTuning::Off,
            KernelTuning::Automatic if is_cpu => KernelTuning::Off,
            tuning => tuning,
        };
        let mut profile = profile_of(device);
        if limits.always_guard_storage {
            profile.robustness = compute_wgsl::Robustness::Unspecified;
        }
        Self {
            device: device.clone(),
            profile,
            tuning,
            instrumenter: limits.checked.then(|| Instrumenter::new(device, limits)),
        }
    }

    pub(super) fn build(self: &Arc<Self>, job: &BuildJob) -> Result<BuiltProgram, CompileError> {
        // The call side refuses every launch of a shader that needs trial values.
        let (shader, profile) = (&job.version.shader.with_trial_overrides(), &self.profile);
        let generated = Arc::new(shader.generate(profile).map_err(CompileError::Source)?);
        let compiled = generated.validate(profile).map_err(CompileError::Source)?;
        let assemble = |compiled, log: Option<&_>| {
            let assemble = || self.assemble(job, &generated, compiled, log);
            catch_errors(&self.device, assemble)
        };
        let (checked, built) = match &self.instrumenter {
            Some(instrumenter) if job.desc.author == Author::Content => {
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

    /// Builds a validated module's pipelines. `log` is the layout of group 1, for a module with checks.
    fn assemble(
        self: &Arc<Self>,
        job: &BuildJob,
        generated: &Arc<Generated>,
        mut compiled: Compiled,
        log: Option<&wgpu::BindGroupLayout>,
    ) -> BuiltProgram {
        let (device, label) = (&self.device, Some(&*job.desc.identity));
        let shader = &job.version.shader;
        let schema = shader.schema();
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &layout_entries(&compiled, &job.key.unfiltered),
        });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout), log][..1 + usize::from(log.is_some())],
            immediate_size: 0,
        });
        let tuning = compiled.tuning.take();
        let tuning = tuning.filter(|_| self.tuning != KernelTuning::Off);
        let twin = tuning.map(|tuning| self.start_twin(job, generated, tuning, &pipeline_layout));
        let pipeline = self.pipeline(label, &pipeline_layout, &mut compiled);
        let (tuned, twin) = twin.and_then(|twin| LazyLock::force(&twin).clone()).unzip();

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
        BuiltProgram {
            desc: job.desc.clone(),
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
                tuned: twin,
                all_live,
            },
            tuned,
            params_uniform: (!schema.params.is_empty()).then(params_uniform),
            checked: None,
        }
    }

    /// Queues the tuned twin as one more task, so that an edit does not wait for two compiles in a
    /// row. Whichever worker asks for the twin first builds it.
    ///
    /// The plain pipeline can do all the work, so nothing that goes wrong with the twin is an error.
    fn start_twin(
        self: &Arc<Self>,
        job: &BuildJob,
        generated: &Arc<Generated>,
        tuning: Tuning,
        layout: &wgpu::PipelineLayout,
    ) -> Arc<LazyLock<Twin, impl FnOnce() -> Twin + use<>>> {
        let (builder, desc) = (self.clone(), job.desc.clone());
        let (generated, layout) = (generated.clone(), layout.clone());
        let build = move || {
            let tuned = generated.tuned(&tuning).ok()?;
            let mut compiled = tuned.validate(&builder.profile).ok()?;
            let build = || builder.pipeline(Some(&desc.identity), &layout, &mut compiled);
            let pipeline = catch_errors(&builder.device, build).ok()?;
            Some((Tuned::new(&tuning, builder.tuning), pipeline))
        };
        let twin = Arc::new(LazyLock::new(|| {
            catch_unwind(AssertUnwindSafe(build)).ok()?
        }));
        let queued = Arc::downgrade(&twin);
        let _ = job.queue.send(Box::new(move || {
            if let Some(twin) = queued.upgrade() {
                LazyLock::force(&twin);
            }
        }));
        twin
    }

    /// Builds one pipeline, taking the module out of `compiled`.
    fn pipeline(
        &self,
        label: Option<&str>,
        layout: &wgpu::PipelineLayout,
        compiled: &mut Compiled,
    ) -> wgpu::ComputePipeline {
        let device = &self.device;
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label,
            source: wgpu::ShaderSource::Naga(Cow::Owned(std::mem::take(&mut compiled.module))),
        });
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(layout),
            module: &module,
            entry_point: Some(&compiled.entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: compiled.needs_zeroing,
                ..Default::default()
            },
            cache: None,
        })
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
