//! Makes a pipeline of a module, for one device.

use compute_wgsl::naga::Module;
use compute_wgsl::{Compiled, Profile, Tuned};

use crate::device::{IS_BROWSER, profile_of, shader_source};
use crate::model::{GpuError, KernelTuning, Limits};

/// What every build for one device shares.
pub(crate) struct Factory {
    pub(super) device: wgpu::Device,
    pub(super) profile: Profile,
    /// The host's choice, as it holds for this device.
    pub(super) tuning: KernelTuning,
    pub(super) has_timestamps: bool,
}

/// A module, and how to run it.
pub(super) struct Stage<'a> {
    module: Module,
    entry_point: &'a str,
    needs_zeroing: bool,
    /// Whether each loop is known to end, or has a guard of its own.
    loops_end: bool,
}

impl<'a> Stage<'a> {
    /// Takes the module out of `compiled`.
    pub(super) fn plain(compiled: &'a mut Compiled) -> Self {
        Self {
            module: std::mem::take(&mut compiled.module),
            entry_point: &compiled.entry_point,
            needs_zeroing: compiled.needs_zeroing,
            loops_end: false,
        }
    }

    pub(super) fn tuned(tuned: Tuned, entry_point: &'a str) -> Self {
        Self {
            module: tuned.module,
            entry_point,
            needs_zeroing: tuned.needs_zeroing,
            loops_end: tuned.tuning.drops_guards,
        }
    }
}

impl Factory {
    pub(super) fn new(device: &wgpu::Device, limits: &Limits) -> Self {
        let adapter = device.adapter_info();
        let tuning = match limits.kernel_tuning {
            // A search needs a thread of its own, and to hear at once of a refused candidate.
            _ if limits.checked || IS_BROWSER => KernelTuning::Off,
            KernelTuning::Automatic if adapter.device_type == wgpu::DeviceType::Cpu => {
                KernelTuning::Off
            }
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
            has_timestamps: device.features().contains(wgpu::Features::TIMESTAMP_QUERY),
        }
    }

    /// Builds a pipeline with these layouts of groups 0 and 1. The caller's error scope hears if the
    /// device refuses.
    pub(super) fn pipeline(
        &self,
        label: &str,
        first: &wgpu::BindGroupLayout,
        second: Option<&wgpu::BindGroupLayout>,
        stage: Stage<'_>,
    ) -> Result<wgpu::ComputePipeline, GpuError> {
        let (device, label) = (&self.device, Some(label));
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(first), second][..1 + usize::from(second.is_some())],
            immediate_size: 0,
        });
        let source = shader_source(stage.module)?;
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: !stage.loops_end,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        // SAFETY: the only check that can be off is the bound on loops, which needs every loop to
        // end. `loops_end` is set only for a module that has been through `guard_loops` in
        // compute-wgsl, which bounds each loop that it cannot prove to end.
        let module = unsafe {
            device.create_shader_module_trusted(
                wgpu::ShaderModuleDescriptor { label, source },
                checks,
            )
        };
        Ok(
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&layout),
                module: &module,
                entry_point: Some(stage.entry_point),
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: stage.needs_zeroing,
                    ..Default::default()
                },
                cache: None,
            }),
        )
    }
}
