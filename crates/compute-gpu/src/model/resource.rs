//! The description of a resource, which both sides share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use compute_observe::{Resource, ResourceKind, Usage};
use compute_schema::TextureFormat;

use super::element::ElementType;
use super::sampler::{Filter, SamplerDesc};
use super::texel;
use super::texel::TextureShape;

#[derive(Debug)]
pub(crate) struct ResourceDesc {
    pub(crate) key: Arc<str>,
    pub(crate) kind: ResourceKind,
    pub(crate) form: Form,
    /// Of this one GPU object: a history pair has two.
    pub(crate) bytes: u64,
    pub(crate) usage: Usage,
    pub(crate) listing: Listing,
    /// Set by the render side once a launch that could write the resource has run.
    pub(crate) was_launch_target: AtomicBool,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Buffer(ElementType),
    Texture(TextureShape),
    Sampler(SamplerDesc),
    Imported(ImportedTexture),
    AccelerationStructure,
}

/// A host's texture, which may have any format and is only sampled.
#[derive(Clone, Debug)]
pub(crate) struct ImportedTexture {
    extent: [u32; 3],
    format: wgpu::TextureFormat,
    sample_type: wgpu::TextureSampleType,
    pub(crate) is_cube_array: bool,
}

impl ImportedTexture {
    /// Gives the view that shaders get too, or else why they can get none.
    pub(crate) fn of(
        texture: &wgpu::Texture,
        features: wgpu::Features,
    ) -> Result<(Self, wgpu::TextureViewDescriptor<'static>), &'static str> {
        let (size, format) = (texture.size(), texture.format());
        let extent = [size.width, size.height, size.depth_or_array_layers];
        let is_cube_array = extent[2] % 6 == 0 && size.width == size.height;
        if !texture
            .usage()
            .contains(wgpu::TextureUsages::TEXTURE_BINDING)
        {
            return Err("a texture needs TEXTURE_BINDING usage");
        }
        if texture.dimension() != wgpu::TextureDimension::D2
            || texture.sample_count() > 1
            || extent[2] > 1 && !is_cube_array
        {
            return Err("it is neither one 2D image of one sample nor an array of cubes");
        }
        let aspect = if format.has_depth_aspect() {
            wgpu::TextureAspect::DepthOnly
        } else {
            wgpu::TextureAspect::All
        };
        let sample_type = (format.sample_type(Some(aspect), Some(features)))
            .ok_or("shaders cannot sample its format")?;
        let view = wgpu::TextureViewDescriptor {
            dimension: is_cube_array.then_some(wgpu::TextureViewDimension::CubeArray),
            aspect,
            ..Default::default()
        };
        let imported = Self {
            extent,
            format,
            sample_type,
            is_cube_array,
        };
        Ok((imported, view))
    }

    /// Its class, as `sample` in `bindings.yaml` would name it, or `depth`.
    pub(crate) fn class(&self) -> &'static str {
        match self.sample_type {
            wgpu::TextureSampleType::Float { .. } => "float",
            wgpu::TextureSampleType::Depth => "depth",
            wgpu::TextureSampleType::Sint => "sint",
            wgpu::TextureSampleType::Uint => "uint",
        }
    }

    pub(crate) fn is_filterable(&self) -> bool {
        self.sample_type == wgpu::TextureSampleType::Float { filterable: true }
    }

    pub(crate) fn format_tag(&self) -> &'static str {
        let is_it = |format: &&TextureFormat| texel::wgpu_format(**format) == self.format;
        match (TextureFormat::ALL.iter().find(is_it), self.format) {
            (Some(ours), _) => ours.tag(),
            (_, wgpu::TextureFormat::Rgba8Uint) => "rgba8uint",
            (_, wgpu::TextureFormat::Depth32Float) => "depth32f",
            _ => "a format of the host's",
        }
    }
}

/// How a resource's memory is accounted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Listing {
    /// As a row of the inventory.
    Row,
    /// As a row too, and once it is destroyed its memory is kept for another of its size.
    RecycledRow,
    /// As a row for a buffer that only ever holds this first word and zeros, so that it can be made
    /// again on a new device.
    ConstantRow(u32),
    /// As a row for a host's object, or for a range of its buffer. Rows that share the object have
    /// the same `allocation`, and keep call order as one resource.
    HostRow { allocation: u64, offset: u64 },
    /// In the row of the history pair's other side.
    SecondSide,
    /// As pool memory, being our own.
    Pool,
}

impl Listing {
    pub(crate) fn of_host(object: &impl std::hash::Hash, offset: u64) -> Self {
        // A wgpu object hashes as its address.
        let allocation = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, object);
        Self::HostRow { allocation, offset }
    }
}

impl ResourceDesc {
    /// A description that has no key yet.
    pub(crate) fn new(
        kind: ResourceKind,
        form: Form,
        bytes: u64,
        usage: Usage,
        listing: Listing,
    ) -> Self {
        Self {
            key: Arc::default(),
            kind,
            form,
            bytes,
            usage,
            listing,
            was_launch_target: false.into(),
        }
    }

    /// The description of another GPU object like this one, under the same key.
    pub(crate) fn sibling(&self, listing: Listing) -> Self {
        Self {
            key: self.key.clone(),
            ..Self::new(
                self.kind,
                self.form.clone(),
                self.bytes,
                self.usage,
                listing,
            )
        }
    }

    /// Where its bytes start in its GPU buffer.
    #[inline]
    pub(crate) fn offset(&self) -> u64 {
        match self.listing {
            Listing::HostRow { offset, .. } => offset,
            _ => 0,
        }
    }

    #[inline]
    pub(crate) fn host_allocation(&self) -> Option<u64> {
        match self.listing {
            Listing::HostRow { allocation, .. } => Some(allocation),
            _ => None,
        }
    }

    /// Whether both are ranges of one host's buffer. wgpu tracks that buffer as a whole.
    pub(crate) fn shares_buffer_with(&self, other: &Self) -> bool {
        self.kind == ResourceKind::Buffer
            && self.host_allocation().is_some()
            && self.host_allocation() == other.host_allocation()
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.offset() < other.offset() + other.bytes && other.offset() < self.offset() + self.bytes
    }

    /// The GPU objects that its row stands for.
    pub(crate) fn sides(&self) -> usize {
        1 + usize::from(self.kind == ResourceKind::History)
    }

    /// What it counts for against the memory budget.
    pub(crate) fn budgeted_bytes(&self) -> u64 {
        match self.listing {
            Listing::Pool => 0,
            _ => self.bytes * self.sides() as u64,
        }
    }

    pub(crate) fn row(&self, frame: u64) -> Resource {
        let mut row = Resource::new(
            self.key.clone(),
            self.kind,
            self.bytes * self.sides() as u64,
            self.usage,
            frame,
        );
        (row.extent, row.format) = match &self.form {
            Form::Texture(shape) => (Some(shape.extent), Some(shape.format.tag())),
            Form::Imported(texture) => (Some(texture.extent), Some(texture.format_tag())),
            _ => (None, None),
        };
        row
    }

    /// For messages, such as "a storage2d of rgba8".
    pub(crate) fn describe(&self) -> String {
        match &self.form {
            Form::Buffer(_) => "a buffer".into(),
            Form::Imported(texture) if texture.is_cube_array => "an array of cubes".into(),
            Form::Imported(texture) => format!("a texture2d of {}", texture.format_tag()),
            Form::AccelerationStructure => "an acceleration structure".into(),
            Form::Texture(shape) => format!("a {} of {}", self.kind.as_str(), shape.format.tag()),
            Form::Sampler(desc) if desc.filter == Filter::Linear => "a linear sampler".into(),
            Form::Sampler(_) => "a nearest sampler".into(),
        }
    }
}

/// The row of a program's params uniform.
pub(crate) fn params_row(key: Arc<str>, bytes: u64, frame: u64) -> Resource {
    let usage = Usage::UNIFORM | Usage::COPY_DST;
    Resource::new(key, ResourceKind::Buffer, bytes, usage, frame)
}
