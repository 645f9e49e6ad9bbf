//! The bind group layout, from the same slots as the WGSL declarations.

use compute_schema::{
    BufferAccess, FilledBy, SampleClass, Slot, SlotKind, StorageTexture, TextureAccess,
    TextureFormat,
};
use compute_wgsl::BufferLayout;
use wgpu::{BindingType, TextureSampleType, TextureViewDimension};

pub(super) fn entries(
    slots: &[Slot],
    buffers: &[Option<BufferLayout>],
) -> Vec<wgpu::BindGroupLayoutEntry> {
    let entry = |(binding, (slot, buffer))| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: binding_type(slot, buffer),
        count: None,
    };
    (0..).zip(slots.iter().zip(buffers)).map(entry).collect()
}

fn binding_type(slot: &Slot, layout: &Option<BufferLayout>) -> BindingType {
    let buffer = |ty| BindingType::Buffer {
        ty,
        has_dynamic_offset: slot.filled_by == FilledBy::Params,
        // Stated here, wgpu checks it once for each bind group instead of on every dispatch.
        min_binding_size: layout
            .as_ref()
            .and_then(|layout| wgpu::BufferSize::new(layout.min_size)),
    };
    let sampled = |sample_type, view_dimension| BindingType::Texture {
        sample_type,
        view_dimension,
        multisampled: false,
    };
    let float = TextureSampleType::Float { filterable: true };
    match &slot.kind {
        SlotKind::Storage(binding) => buffer(wgpu::BufferBindingType::Storage {
            read_only: binding.access == BufferAccess::Read,
        }),
        SlotKind::Uniform(_) => buffer(wgpu::BufferBindingType::Uniform),
        SlotKind::Texture2d(SampleClass::Float) => sampled(float, TextureViewDimension::D2),
        SlotKind::Texture2d(SampleClass::Uint) => {
            sampled(TextureSampleType::Uint, TextureViewDimension::D2)
        }
        SlotKind::Texture2d(SampleClass::Sint) => {
            sampled(TextureSampleType::Sint, TextureViewDimension::D2)
        }
        SlotKind::Texture3d => sampled(float, TextureViewDimension::D3),
        SlotKind::TextureDepth => sampled(TextureSampleType::Depth, TextureViewDimension::D2),
        SlotKind::TextureCubeArray => sampled(float, TextureViewDimension::CubeArray),
        SlotKind::Storage2d(texture) => storage_texture(texture, TextureViewDimension::D2),
        SlotKind::Storage3d(texture) => storage_texture(texture, TextureViewDimension::D3),
        SlotKind::Sampler => BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        SlotKind::AccelerationStructure => BindingType::AccelerationStructure {
            vertex_return: false,
        },
    }
}

fn storage_texture(texture: &StorageTexture, view_dimension: TextureViewDimension) -> BindingType {
    BindingType::StorageTexture {
        access: match texture.access {
            TextureAccess::Write => wgpu::StorageTextureAccess::WriteOnly,
            TextureAccess::Read => wgpu::StorageTextureAccess::ReadOnly,
            TextureAccess::ReadWrite => wgpu::StorageTextureAccess::ReadWrite,
        },
        format: texture_format(texture.format),
        view_dimension,
    }
}

fn texture_format(format: TextureFormat) -> wgpu::TextureFormat {
    match format {
        TextureFormat::R8 => wgpu::TextureFormat::R8Unorm,
        TextureFormat::R16f => wgpu::TextureFormat::R16Float,
        TextureFormat::R32f => wgpu::TextureFormat::R32Float,
        TextureFormat::Rgba8 => wgpu::TextureFormat::Rgba8Unorm,
        TextureFormat::Rgba16f => wgpu::TextureFormat::Rgba16Float,
        _ => wgpu::TextureFormat::Rgba32Float,
    }
}
