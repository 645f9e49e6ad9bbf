//! One row of the inventory.

use std::sync::Arc;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::Owner;

/// What sort of GPU object a resource is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResourceKind {
    /// A buffer.
    Buffer,
    /// A volume.
    Texture3d,
    /// A sampled 2D texture.
    Texture2d,
    /// A 2D storage target.
    Storage2d,
    /// Both sides of a history pair.
    History,
    /// A sampler.
    Sampler,
    /// What hardware rays are traced through. The inventory has no rows of this kind.
    AccelerationStructure,
}

impl ResourceKind {
    /// The name scripts see.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Buffer => "buffer",
            Self::Texture3d => "texture3d",
            Self::Texture2d => "texture2d",
            Self::Storage2d => "storage2d",
            Self::History => "history",
            Self::Sampler => "sampler",
            Self::AccelerationStructure => "acceleration_structure",
        }
    }
}

impl Serialize for ResourceKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

bitflags::bitflags! {
    /// What a resource was created for. Scripts see these bits, so their values are fixed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Usage: u32 {
        /// Bound as a storage buffer or storage texture.
        const STORAGE = 1;
        /// Bound as a uniform.
        const UNIFORM = 1 << 1;
        /// Read back to the CPU.
        const READBACK = 1 << 2;
        /// Drawn from, as vertices.
        const VERTEX = 1 << 3;
        /// Drawn from, as indices.
        const INDEX = 1 << 4;
        /// Holds the arguments of a draw or dispatch.
        const INDIRECT = 1 << 5;
        /// Bound as a sampled texture.
        const SAMPLED = 1 << 6;
        /// Copied from.
        const COPY_SRC = 1 << 7;
        /// Copied to.
        const COPY_DST = 1 << 8;
        /// Holds triangles that a device builds acceleration structures from.
        const RAY_INPUT = 1 << 9;
    }
}

impl Usage {
    /// The lower-case names of the set flags, lowest bit first.
    pub fn names(self) -> Vec<String> {
        self.iter_names()
            .map(|(name, _)| name.to_ascii_lowercase())
            .collect()
    }
}

/// A live GPU resource.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// The resource's key, which is how dispatches and failures name it.
    pub key: Arc<str>,
    /// What sort of object the resource is.
    pub kind: ResourceKind,
    /// The size in bytes.
    pub bytes: u64,
    /// A texture's width, height, and depth or layers.
    pub extent: Option<[u32; 3]>,
    /// A texture's mip levels, if it has several.
    pub mips: Option<u32>,
    /// A texture's format tag.
    pub format: Option<&'static str>,
    /// What the resource was created for.
    pub usage: Usage,
    /// The frame that created the resource.
    pub created_frame: u64,
    /// The parts of the key.
    pub owner: Owner,
}

impl Resource {
    /// A row with no extent or format, its owner read from the key.
    pub fn new(
        key: Arc<str>,
        kind: ResourceKind,
        bytes: u64,
        usage: Usage,
        created_frame: u64,
    ) -> Self {
        Self {
            owner: Owner::parse(&key),
            key,
            kind,
            bytes,
            extent: None,
            mips: None,
            format: None,
            usage,
            created_frame,
        }
    }
}

impl Serialize for Resource {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let optional = [
            self.extent.is_some(),
            self.mips.is_some(),
            self.format.is_some(),
        ];
        let optional = optional.into_iter().filter(|&is_there| is_there).count();
        let mut row = serializer.serialize_struct("Resource", 7 + optional)?;
        row.serialize_field("key", &self.key)?;
        row.serialize_field("kind", &self.kind)?;
        row.serialize_field("bytes", &self.bytes)?;
        if let Some(extent) = &self.extent {
            row.serialize_field("extent", extent)?;
        }
        if let Some(mips) = &self.mips {
            row.serialize_field("mips", mips)?;
        }
        if let Some(format) = self.format {
            row.serialize_field("format", format)?;
        }
        row.serialize_field("usage", &self.usage.bits())?;
        row.serialize_field("usageNames", &self.usage.names())?;
        row.serialize_field("createdFrame", &self.created_frame)?;
        row.serialize_field("owner", &self.owner)?;
        row.end()
    }
}
