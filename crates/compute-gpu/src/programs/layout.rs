//! The bind group layout, from the same slots as the WGSL declarations.

use compute_schema::{
    BufferAccess, FilledBy, SampleClass, SlotKind, StorageTexture, TextureAccess,
};
use compute_wgsl::Compiled;
use wgpu::{BindingType, SamplerBindingType, TextureSampleType};

use crate::model::{is_never_filtered, wgpu_dimension, wgpu_format};

pub(super) fn layout_entries(
    compiled: &Compiled,
    unfiltered: &[usize],
) -> Vec<wgpu::BindGroupLayoutEntry> {
    let entry = |index| wgpu::BindGroupLayoutEntry {
        binding: index as u32,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: binding_type(compiled, index, unfiltered),
        count: None,
    };
    (0..compiled.slots.len()).map(entry).collect()
}

fn binding_type(compiled: &Compiled, index: usize, unfiltered: &[usize]) -> BindingType {
    let slot = &compiled.slots[index];
    let buffer = |ty| BindingType::Buffer {
        ty,
        has_dynamic_offset: slot.filled_by == FilledBy::Params,
        // Stated here, wgpu checks it once for each bind group instead of on every dispatch.
        min_binding_size: compiled.buffers[index]
            .as_ref()
            .and_then(|layout| wgpu::BufferSize::new(layout.min_size)),
    };
    let filters = |sampler: usize| {
        let samples_unfilterable = |&(texture, with): &(usize, usize)| {
            with == sampler && is_never_filtered(&compiled.slots[texture])
        };
        !unfiltered.contains(&sampler) && !compiled.sampling.iter().any(samples_unfilterable)
    };
    // A slot that is only loaded from then takes every float format, on every device.
    let filterable = compiled
        .sampling
        .iter()
        .any(|&(texture, sampler)| texture == index && filters(sampler));
    match &slot.kind {
        SlotKind::Storage(binding) => buffer(wgpu::BufferBindingType::Storage {
            read_only: binding.access == BufferAccess::Read,
        }),
        SlotKind::Uniform(_) => buffer(wgpu::BufferBindingType::Uniform),
        SlotKind::Texture(texture) => BindingType::Texture {
            sample_type: match texture.class {
                SampleClass::Float => TextureSampleType::Float { filterable },
                SampleClass::Uint => TextureSampleType::Uint,
                SampleClass::Sint => TextureSampleType::Sint,
                SampleClass::Depth => TextureSampleType::Depth,
            },
            view_dimension: wgpu_dimension(texture.dimension),
            multisampled: false,
        },
        SlotKind::StorageTexture(texture) => storage_texture(texture),
        SlotKind::ComparisonSampler => BindingType::Sampler(SamplerBindingType::Comparison),
        SlotKind::Sampler if filters(index) => BindingType::Sampler(SamplerBindingType::Filtering),
        SlotKind::Sampler => BindingType::Sampler(SamplerBindingType::NonFiltering),
        SlotKind::AccelerationStructure => BindingType::AccelerationStructure {
            vertex_return: false,
        },
        _ => unreachable!("the slot {slot:?} has no layout"),
    }
}

fn storage_texture(texture: &StorageTexture) -> BindingType {
    BindingType::StorageTexture {
        access: match texture.access {
            TextureAccess::Write => wgpu::StorageTextureAccess::WriteOnly,
            TextureAccess::Read => wgpu::StorageTextureAccess::ReadOnly,
            TextureAccess::ReadWrite => wgpu::StorageTextureAccess::ReadWrite,
        },
        format: wgpu_format(texture.format),
        view_dimension: wgpu_dimension(texture.dimension),
    }
}

/// Group 1 of a checked pipeline: the log, and the shadow if there is one. wgpu takes equal layouts
/// for one.
pub(crate) fn log_layout(device: &wgpu::Device, has_shadow: bool) -> wgpu::BindGroupLayout {
    let ty = wgpu::BufferBindingType::Storage { read_only: false };
    of_buffers(device, "log", ty, 1 + u32::from(has_shadow))
}

/// Group 1 of a tuned pipeline that is given workgroup counts.
pub(super) fn counts_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    of_buffers(
        device,
        "workgroup counts",
        wgpu::BufferBindingType::Uniform,
        1,
    )
}

fn of_buffers(
    device: &wgpu::Device,
    label: &str,
    ty: wgpu::BufferBindingType,
    count: u32,
) -> wgpu::BindGroupLayout {
    let entry = |binding| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset: true,
            min_binding_size: None,
        },
        count: None,
    };
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some(label),
        entries: &Vec::from_iter((0..count).map(entry)),
    })
}
