//! The wgpu objects behind resources.

use compute_observe::Usage;

use crate::model::{Compare, Filter, Form, ResourceDesc, SamplerDesc, TextureDesc, Wrap};

/// What a resource is on the device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Object {
    /// A buffer.
    Buffer(wgpu::Buffer),
    /// A texture, and the view of it that shaders get.
    Texture(wgpu::Texture, wgpu::TextureView),
    /// A sampler.
    Sampler(wgpu::Sampler),
    /// What hardware rays are traced through.
    AccelerationStructure(Box<wgpu::Tlas>),
}

impl Object {
    pub(crate) fn new(device: &wgpu::Device, desc: &ResourceDesc) -> Self {
        let label = Some(&*desc.key);
        match desc.form {
            Form::Buffer(_) => Self::Buffer(device.create_buffer(&wgpu::BufferDescriptor {
                label,
                size: desc.bytes,
                usage: buffer_usages(desc.usage),
                mapped_at_creation: false,
            })),
            Form::Texture(desc) => {
                let texture = device.create_texture(&texture_descriptor(label, desc));
                let view = texture.create_view(&wgpu::TextureViewDescriptor {
                    dimension: Some(desc.dimension),
                    ..Default::default()
                });
                Self::Texture(texture, view)
            }
            Form::Sampler(desc) => {
                Self::Sampler(device.create_sampler(&sampler_descriptor(label, desc)))
            }
            Form::AccelerationStructure => {
                unreachable!("an acceleration structure is only imported")
            }
        }
    }
}

fn buffer_usages(usage: Usage) -> wgpu::BufferUsages {
    use wgpu::BufferUsages as Usages;
    // Any buffer may fill a uniform binding of a shader that declares its own.
    let mut usages = Usages::STORAGE | Usages::UNIFORM | Usages::COPY_SRC | Usages::COPY_DST;
    usages.set(Usages::VERTEX, usage.contains(Usage::VERTEX));
    usages.set(Usages::INDEX, usage.contains(Usage::INDEX));
    usages.set(Usages::INDIRECT, usage.contains(Usage::INDIRECT));
    usages.set(Usages::BLAS_INPUT, usage.contains(Usage::RAY_INPUT));
    usages
}

fn texture_descriptor(label: Option<&str>, desc: TextureDesc) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label,
        size: desc.size(),
        mip_level_count: desc.mips,
        sample_count: 1,
        dimension: desc.dimension.compatible_texture_dimension(),
        format: desc.format,
        usage: desc.wgpu_usages(),
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

fn sampler_descriptor(label: Option<&str>, desc: SamplerDesc) -> wgpu::SamplerDescriptor<'_> {
    let filter = match desc.filter {
        Filter::Linear => wgpu::FilterMode::Linear,
        Filter::Nearest => wgpu::FilterMode::Nearest,
    };
    let mipmap_filter = match desc.mip_filter.unwrap_or(desc.filter) {
        Filter::Linear => wgpu::MipmapFilterMode::Linear,
        Filter::Nearest => wgpu::MipmapFilterMode::Nearest,
    };
    let compare = desc.compare.map(|compare| match compare {
        Compare::Never => wgpu::CompareFunction::Never,
        Compare::Less => wgpu::CompareFunction::Less,
        Compare::Equal => wgpu::CompareFunction::Equal,
        Compare::LessEqual => wgpu::CompareFunction::LessEqual,
        Compare::Greater => wgpu::CompareFunction::Greater,
        Compare::NotEqual => wgpu::CompareFunction::NotEqual,
        Compare::GreaterEqual => wgpu::CompareFunction::GreaterEqual,
        Compare::Always => wgpu::CompareFunction::Always,
    });
    let wrap = match desc.wrap {
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
    };
    wgpu::SamplerDescriptor {
        label,
        address_mode_u: wrap,
        address_mode_v: wrap,
        address_mode_w: wrap,
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter,
        compare,
        ..Default::default()
    }
}
