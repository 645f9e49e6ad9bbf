//! The description of a resource, which both sides share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use compute_observe::{Resource, ResourceKind, Usage};

use super::element::ElementType;
use super::sampler::SamplerDesc;
use super::texture::TextureDesc;

#[derive(Debug)]
pub(crate) struct ResourceDesc {
    pub(crate) key: Arc<str>,
    pub(crate) kind: ResourceKind,
    pub(crate) form: Form,
    /// The size of one GPU object: a history pair has two.
    pub(crate) bytes: u64,
    pub(crate) usage: Usage,
    pub(crate) listing: Listing,
    /// Set by the render side once a launch that could write the resource has run.
    pub(crate) was_launch_target: AtomicBool,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Buffer(ElementType),
    Texture(TextureDesc),
    Sampler(SamplerDesc),
    AccelerationStructure,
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

    /// The description of a texture, with no key yet.
    pub(crate) fn of_texture(texture: TextureDesc, listing: Listing) -> Self {
        let form = Form::Texture(texture);
        Self::new(
            texture.kind,
            form,
            texture.total_bytes(),
            texture.usage,
            listing,
        )
    }

    /// The description of another GPU object like this one, under the same key.
    pub(crate) fn sibling(&self, listing: Listing) -> Self {
        let form = self.form.clone();
        let mut sibling = Self::new(self.kind, form, self.bytes, self.usage, listing);
        sibling.key = self.key.clone();
        sibling
    }

    /// Where the resource's bytes start in its GPU buffer.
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

    /// The GPU objects that the resource's row stands for.
    pub(crate) fn sides(&self) -> usize {
        1 + usize::from(self.kind == ResourceKind::History)
    }

    /// What the resource counts for against the memory budget.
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
        if let Form::Texture(texture) = &self.form {
            row.extent = Some(texture.extent);
            row.mips = Some(texture.mips).filter(|&mips| mips > 1);
            row.format = Some(texture.format_tag());
        }
        row
    }

    /// The resource in a message's words, such as "a storage2d of rgba8".
    pub(crate) fn describe(&self) -> String {
        match &self.form {
            Form::Buffer(_) => "a buffer".into(),
            Form::AccelerationStructure => "an acceleration structure".into(),
            Form::Texture(texture) => texture.describe(),
            Form::Sampler(desc) if desc.compare.is_some() => "a comparison sampler".into(),
            Form::Sampler(desc) if desc.is_linear() => "a linear sampler".into(),
            Form::Sampler(_) => "a nearest sampler".into(),
        }
    }
}

/// The row of a program's params uniform.
pub(crate) fn params_row(key: Arc<str>, bytes: u64, frame: u64) -> Resource {
    let usage = Usage::UNIFORM | Usage::COPY_DST;
    Resource::new(key, ResourceKind::Buffer, bytes, usage, frame)
}
