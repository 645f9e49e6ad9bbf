//! Group 1 of a tuned pipeline, which tells it the workgroups that the plain one would have run.

use rustc_hash::FxHashMap;

use crate::device::catch_errors;
use crate::model::{GpuError, ResourceId};
use crate::programs::layout::counts_layout;

/// The buffer that holds some counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum CountSource {
    /// A block of the params arena.
    Arena(usize),
    Indirect(ResourceId),
}

/// The bind groups over each source, by the size that they bind.
#[derive(Default)]
pub(crate) struct CountBindings(FxHashMap<CountSource, Vec<(u32, wgpu::BindGroup)>>);

impl CountBindings {
    /// The bind group of `bytes` bytes of the source's `buffer`, from a dynamic offset on.
    pub(crate) fn find(
        &mut self,
        device: &wgpu::Device,
        source: CountSource,
        buffer: &wgpu::Buffer,
        bytes: u32,
    ) -> Result<wgpu::BindGroup, GpuError> {
        let groups = self.0.entry(source).or_default();
        if let Some((_, found)) = groups.iter().find(|it| it.0 == bytes) {
            return Ok(found.clone());
        }
        let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer,
            offset: 0,
            size: wgpu::BufferSize::new(bytes.into()),
        });
        let made = catch_errors(device, || {
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &counts_layout(device),
                entries: &[wgpu::BindGroupEntry {
                    binding: 0,
                    resource,
                }],
            })
        })?;
        groups.push((bytes, made.clone()));
        Ok(made)
    }

    pub(crate) fn forget(&mut self, buffer: ResourceId) {
        self.0.remove(&CountSource::Indirect(buffer));
    }
}
