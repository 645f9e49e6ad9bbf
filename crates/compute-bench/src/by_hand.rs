//! The baseline: plain wgpu written for the one job, with everything made ahead and kept.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use compute::wgpu::{self, BufferUsages};

use crate::bench::Bench;
use crate::host::BUFFER_BYTES;

pub(crate) fn buffer(bench: &Bench, usage: BufferUsages) -> wgpu::Buffer {
    bench.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: BUFFER_BYTES,
        usage,
        mapped_at_creation: false,
    })
}

/// Compiles a body over one storage array, `data`.
pub(crate) fn pipeline(bench: &Bench, body: &str) -> wgpu::ComputePipeline {
    let declaration = "@group(0) @binding(0) var<storage, read_write> data: array<f32>;\n";
    let source = wgpu::ShaderSource::Wgsl([declaration, body].concat().into());
    let (device, label) = (&bench.device, None);
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

pub(crate) struct ByHand<'a> {
    bench: &'a Bench,
    pipeline: wgpu::ComputePipeline,
    buffers: Vec<(wgpu::Buffer, wgpu::BindGroup)>,
    staging: wgpu::Buffer,
}

impl<'a> ByHand<'a> {
    pub(crate) fn new(bench: &'a Bench, buffers: usize) -> Self {
        let device = &bench.device;
        let pipeline = pipeline(bench, include_str!("shaders/bump.wgsl"));
        let layout = pipeline.get_bind_group_layout(0);
        let bound = |_| {
            let data = buffer(bench, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
            let entries = &[wgpu::BindGroupEntry {
                binding: 0,
                resource: data.as_entire_binding(),
            }];
            let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &layout,
                entries,
            });
            (data, group)
        };
        let buffers = (0..buffers).map(bound).collect();
        Self {
            bench,
            buffers,
            pipeline,
            staging: buffer(bench, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        }
    }

    /// One pass of `count` dispatches that take the buffers in turn.
    pub(crate) fn record(&self, count: usize) -> wgpu::CommandEncoder {
        let device = &self.bench.device;
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        for (_, group) in self.buffers.iter().cycle().take(count) {
            pass.set_bind_group(0, group, &[]);
            pass.dispatch_workgroups(1, 1, 1);
        }
        drop(pass);
        encoder
    }

    /// Dispatches `count` times and reads the first buffer, polling instead of sleeping.
    pub(crate) fn dispatch_and_read(&self, count: usize) -> Result<Vec<f32>> {
        let mut encoder = self.record(count);
        encoder.copy_buffer_to_buffer(&self.buffers[0].0, 0, &self.staging, 0, BUFFER_BYTES);
        let mapped = Arc::new(AtomicBool::new(false));
        let flag = mapped.clone();
        encoder.map_buffer_on_submit(&self.staging, wgpu::MapMode::Read, .., move |_| {
            flag.store(true, Ordering::Release)
        });
        self.bench.queue.submit([encoder.finish()]);
        while !mapped.load(Ordering::Acquire) {
            self.bench.device.poll(wgpu::PollType::Poll)?;
        }
        let values = bytemuck::pod_collect_to_vec(&self.staging.get_mapped_range(..)?);
        self.staging.unmap();
        Ok(values)
    }
}
