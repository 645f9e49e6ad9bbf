//! The description of a texture, and what is wrong with a call on one.

use std::sync::Arc;

use compute_observe::{ResourceKind, Usage};
use compute_schema::{TextureAccess, TextureFormat};
use wgpu::{TextureSampleType, TextureViewDimension};

/// What kind of texture to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureDesc {
    /// The width, the height, and the depth or the layers of the first mip level.
    pub(crate) extent: [u32; 3],
    pub(crate) mips: u32,
    /// How shaders see the whole texture.
    pub(crate) dimension: TextureViewDimension,
    /// A format of the table, unless only a host fills the texture.
    pub(crate) format: wgpu::TextureFormat,
    pub(crate) kind: ResourceKind,
    pub(crate) usage: Usage,
}

/// Why a call on a texture was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum TextureError {
    #[error("a texture's {side} must be from 1 to {limit} ({name}), not {size}")]
    #[non_exhaustive]
    Size {
        side: &'static str,
        size: u32,
        limit: u32,
        name: &'static str,
    },
    #[error(
        "the texture would take {bytes} bytes, and the limit is that of a buffer, {limit} (max_buffer_size)"
    )]
    #[non_exhaustive]
    TooLarge { bytes: u64, limit: u64 },
    #[error(
        "a storage texture cannot be `{format}`; use {}",
        TextureFormat::list(TextureAccess::Write, TextureFormat::tag)
    )]
    #[non_exhaustive]
    NotStorageFormat { format: TextureFormat },
    #[error("a {size} texture of {format} takes {needed} {unit}, not {given}")]
    #[non_exhaustive]
    WrongLength {
        size: String,
        format: TextureFormat,
        unit: &'static str,
        needed: u64,
        given: u64,
    },
    #[error(
        "{value:?}, in texel {texel}, does not fit `{format}`, whose channels hold {}",
        format.encoding().describe_range()
    )]
    #[non_exhaustive]
    OutOfRange {
        value: f64,
        texel: usize,
        format: TextureFormat,
    },
    #[error("'{key}' is not a history pair, so it has no sides")]
    #[non_exhaustive]
    NotHistory { key: Arc<str> },
}

/// The wgpu format that a row of the table names.
pub(crate) fn wgpu_format(format: TextureFormat) -> wgpu::TextureFormat {
    macro_rules! wgpu_formats {
        ($($variant:ident $tag:literal $wgsl:literal $wgpu:ident $details:tt)*) => {
            [$(wgpu::TextureFormat::$wgpu),*]
        };
    }
    compute_schema::texture_formats!(wgpu_formats)[format as usize]
}

/// The usage that lets calls write, copy and read a texture.
pub(super) fn transfer_usage() -> Usage {
    Usage::READBACK | Usage::COPY_SRC | Usage::COPY_DST
}

/// The names in messages of some formats that only a host's texture can have.
const HOST_FORMATS: [(wgpu::TextureFormat, &str); 2] = [
    (wgpu::TextureFormat::Rgba8Uint, "rgba8uint"),
    (wgpu::TextureFormat::Depth32Float, "depth32f"),
];

impl TextureDesc {
    /// A 3D texture. With `storage`, shaders can write it too.
    pub fn volume(extent: [u32; 3], format: TextureFormat, storage: bool) -> Self {
        let mut desc = Self::image(1, 1, format);
        desc.extent = extent;
        desc.dimension = TextureViewDimension::D3;
        desc.kind = ResourceKind::Texture3d;
        desc.usage.set(Usage::STORAGE, storage);
        desc
    }

    /// A 2D texture that shaders only read.
    pub fn image(width: u32, height: u32, format: TextureFormat) -> Self {
        Self {
            extent: [width, height, 1],
            mips: 1,
            dimension: TextureViewDimension::D2,
            format: wgpu_format(format),
            kind: ResourceKind::Texture2d,
            usage: Usage::SAMPLED | transfer_usage(),
        }
    }

    /// A 2D texture that shaders write and read.
    pub fn storage(width: u32, height: u32, format: TextureFormat) -> Self {
        let mut desc = Self::image(width, height, format);
        desc.kind = ResourceKind::Storage2d;
        desc.usage |= Usage::STORAGE;
        desc
    }

    /// Two storage textures that take turns: a frame writes one and reads the other.
    pub fn history(width: u32, height: u32, format: TextureFormat) -> Self {
        Self {
            kind: ResourceKind::History,
            ..Self::storage(width, height, format)
        }
    }

    pub(crate) fn is_volume(&self) -> bool {
        self.dimension == TextureViewDimension::D3
    }

    pub(crate) fn is_storage(&self) -> bool {
        self.usage.contains(Usage::STORAGE)
    }

    /// The usages that a texture is made with, and that an imported one must have.
    pub(crate) fn wgpu_usages(&self) -> wgpu::TextureUsages {
        use wgpu::TextureUsages as Usages;
        let mut usages = Usages::TEXTURE_BINDING;
        let transfers = Usages::COPY_SRC | Usages::COPY_DST;
        usages.set(transfers, self.usage.contains(Usage::COPY_DST));
        usages.set(Usages::STORAGE_BINDING, self.is_storage());
        usages
    }

    /// The format's row of the table, which a host's texture may lack.
    pub(crate) fn table_format(&self) -> Option<TextureFormat> {
        let mut formats = TextureFormat::ALL.iter().copied();
        formats.find(|&format| wgpu_format(format) == self.format)
    }

    /// The format of a texture that calls can fill.
    pub(crate) fn own_format(&self) -> TextureFormat {
        self.table_format()
            .expect("only a host fills a texture of another format")
    }

    pub(crate) fn format_tag(&self) -> &'static str {
        let of_host = HOST_FORMATS.iter().find(|it| it.0 == self.format);
        let otherwise = of_host.map_or("a format of the host's", |(_, name)| name);
        self.table_format().map_or(otherwise, TextureFormat::tag)
    }

    /// The part of a texel that shaders see: of depth and stencil, the depth.
    pub(crate) fn aspect(&self) -> wgpu::TextureAspect {
        if self.format.has_depth_aspect() {
            wgpu::TextureAspect::DepthOnly
        } else {
            wgpu::TextureAspect::All
        }
    }

    /// The sample class as `bindings.yaml` names it, or `depth`. `None` if shaders cannot sample it.
    pub(crate) fn class(&self) -> Option<&'static str> {
        Some(match self.format.sample_type(Some(self.aspect()), None)? {
            TextureSampleType::Float { .. } => "float",
            TextureSampleType::Depth => "depth",
            TextureSampleType::Sint => "sint",
            TextureSampleType::Uint => "uint",
        })
    }

    pub(crate) fn is_filterable(&self, filters_float32: bool) -> bool {
        let features = filters_float32.then_some(wgpu::Features::FLOAT32_FILTERABLE);
        self.format.sample_type(Some(self.aspect()), features)
            == Some(TextureSampleType::Float { filterable: true })
    }

    pub(crate) fn size(&self) -> wgpu::Extent3d {
        let [width, height, depth_or_array_layers] = self.extent;
        wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers,
        }
    }

    /// The bytes of the first mip level.
    pub(crate) fn bytes(&self) -> u64 {
        self.format.theoretical_memory_footprint(self.size())
    }

    pub(crate) fn rows(&self) -> u64 {
        u64::from(self.extent[1]) * u64::from(self.extent[2])
    }

    pub(crate) fn row_bytes(&self) -> u64 {
        self.bytes() / self.rows()
    }

    /// The bytes from one row to the next that a copy to or from a buffer needs.
    pub(crate) fn padded_row_bytes(&self) -> u64 {
        self.row_bytes()
            .next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT.into())
    }

    /// Checks that a device with these limits can make the texture.
    pub(crate) fn check(&self, limits: &wgpu::Limits) -> Result<(), TextureError> {
        let (limit, name) = if self.is_volume() {
            (limits.max_texture_dimension_3d, "max_texture_dimension_3d")
        } else {
            (limits.max_texture_dimension_2d, "max_texture_dimension_2d")
        };
        for (side, size) in ["width", "height", "depth"].into_iter().zip(self.extent) {
            if size == 0 || size > limit {
                return Err(TextureError::Size {
                    side,
                    size,
                    limit,
                    name,
                });
            }
        }
        // A device states no limit on a texture's bytes, and a software one would try to give them all.
        let (bytes, limit) = (self.bytes(), limits.max_buffer_size);
        if bytes > limit {
            return Err(TextureError::TooLarge { bytes, limit });
        }
        let format = self.own_format();
        if self.is_storage() && !format.supports_storage() {
            return Err(TextureError::NotStorageFormat { format });
        }
        Ok(())
    }

    /// Checks that `numbers` are a value for every channel of every texel.
    pub(crate) fn check_numbers(
        &self,
        numbers: &[impl Copy + Into<f64>],
    ) -> Result<(), TextureError> {
        let format = self.own_format();
        let needed = self.rows() * u64::from(self.extent[0]) * format.channels() as u64;
        self.check_length("numbers", numbers.len() as u64, needed)?;
        let encoding = format.encoding();
        let Some(at) = numbers.iter().position(|&it| !encoding.holds(it.into())) else {
            return Ok(());
        };
        Err(TextureError::OutOfRange {
            value: numbers[at].into(),
            texel: at / format.channels(),
            format,
        })
    }

    pub(crate) fn check_length(
        &self,
        unit: &'static str,
        given: u64,
        needed: u64,
    ) -> Result<(), TextureError> {
        if given == needed {
            return Ok(());
        }
        let sides = self.extent.map(|side| side.to_string());
        Err(TextureError::WrongLength {
            size: sides[..if self.is_volume() { 3 } else { 2 }].join("x"),
            format: self.own_format(),
            unit,
            needed,
            given,
        })
    }
}
