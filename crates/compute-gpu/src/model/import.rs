//! Which of a host's buffers and textures can be imported.

use compute_observe::{ResourceKind, Usage};
use compute_schema::{TextureAccess, TextureFormat};
use wgpu::{TextureDimension, TextureViewDimension};

use super::texture::{TextureDesc, transfer_usage};

/// Why a host's buffer or texture cannot be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ImportError {
    #[error("a buffer needs STORAGE, COPY_SRC and COPY_DST usage")]
    BufferUsage,
    #[error("the range does not lie within the buffer")]
    OutsideBuffer,
    #[error("the range must start at a multiple of min_storage_buffer_offset_alignment")]
    Misaligned,
    #[error("its size is not a whole number of elements")]
    PartialElement,
    #[error("a texture needs TEXTURE_BINDING usage")]
    SampledUsage,
    #[error("it is neither one 2D image of one sample nor an array of cubes")]
    SampledShape,
    #[error("shaders cannot sample its format")]
    SampledFormat,
    #[error(
        "a storage texture needs STORAGE_BINDING, TEXTURE_BINDING, COPY_SRC and COPY_DST usage"
    )]
    StorageUsage,
    #[error("a storage texture is 2D or 3D, with one mip level, one layer and one sample")]
    StorageShape,
    #[error(
        "a storage texture is {}",
        TextureFormat::list(TextureAccess::Write, TextureFormat::wgpu_name)
    )]
    StorageFormat,
}

impl TextureDesc {
    /// Describes a host's texture, if shaders can sample it and, with `storage`, write it.
    pub(crate) fn of_host(texture: &wgpu::Texture, storage: bool) -> Result<Self, ImportError> {
        use TextureViewDimension::{CubeArray, D1, D2, D2Array, D3};
        let (width, height) = (texture.width(), texture.height());
        let layers = texture.depth_or_array_layers();
        let mut desc = Self {
            extent: [width, height, layers],
            mips: texture.mip_level_count(),
            dimension: match texture.dimension() {
                TextureDimension::D1 => D1,
                TextureDimension::D2 if layers == 1 => D2,
                TextureDimension::D2 if layers.is_multiple_of(6) && width == height => CubeArray,
                TextureDimension::D2 => D2Array,
                TextureDimension::D3 => D3,
            },
            format: texture.format(),
            kind: ResourceKind::Texture2d,
            usage: Usage::SAMPLED,
            has_any_role: false,
        };
        if storage {
            desc.usage |= Usage::STORAGE | transfer_usage();
            desc.kind = if desc.is_volume() {
                ResourceKind::Texture3d
            } else {
                ResourceKind::Storage2d
            };
        }
        let has_usage = texture.usage().contains(desc.wgpu_usages());
        let has_shape = |of: [_; 2]| of.contains(&desc.dimension) && texture.sample_count() == 1;
        if storage {
            let can_store = desc.table_format().is_some_and(|it| it.supports_storage());
            let is_plain = has_shape([D2, D3]) && desc.mips == 1;
            require(can_store, ImportError::StorageFormat)?;
            require(has_usage, ImportError::StorageUsage)?;
            require(is_plain, ImportError::StorageShape)?;
        } else {
            require(has_usage, ImportError::SampledUsage)?;
            require(has_shape([D2, CubeArray]), ImportError::SampledShape)?;
            require(desc.class().is_some(), ImportError::SampledFormat)?;
        }
        Ok(desc)
    }
}

/// Refuses an import unless a condition `holds`.
pub(crate) fn require(holds: bool, otherwise: ImportError) -> Result<(), ImportError> {
    holds.then_some(()).ok_or(otherwise)
}
