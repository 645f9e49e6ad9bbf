//! The description of a texture.

use compute_observe::{ResourceKind, Usage};
use compute_schema::{Dimension, SampleClass, TextureFormat};
use wgpu::{TextureSampleType, TextureViewDimension};

use super::texture_error::TextureError;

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
    /// Whether a call may take the texture both for a `texture2d` and for a `storage2d`.
    pub(crate) has_any_role: bool,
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

/// The wgpu dimension of a binding's type.
pub(crate) fn wgpu_dimension(dimension: Dimension) -> TextureViewDimension {
    match dimension {
        Dimension::D1 => TextureViewDimension::D1,
        Dimension::D2 => TextureViewDimension::D2,
        Dimension::D2Array => TextureViewDimension::D2Array,
        Dimension::Cube => TextureViewDimension::Cube,
        Dimension::CubeArray => TextureViewDimension::CubeArray,
        Dimension::D3 => TextureViewDimension::D3,
    }
}

impl TextureDesc {
    /// A 2D texture that shaders sample, and write if its format allows.
    pub fn new(width: u32, height: u32, format: TextureFormat) -> Self {
        let desc = match format.supports_storage() {
            true => Self::storage(width, height, format),
            false => Self::image(width, height, format),
        };
        Self {
            has_any_role: true,
            ..desc
        }
    }

    /// A 3D texture. With `storage`, shaders can write it too.
    pub fn volume([width, height, depth]: [u32; 3], format: TextureFormat, storage: bool) -> Self {
        let mut desc = Self::image(width, height, format).depth(depth);
        desc.usage.set(Usage::STORAGE, storage);
        desc
    }

    /// A 1D texture that shaders load from, and write if its format allows.
    pub fn row(width: u32, format: TextureFormat) -> Self {
        Self::new(width, 1, format).shaped(TextureViewDimension::D1, 1)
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
            has_any_role: false,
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

    /// The same texture as a volume of so many slices.
    #[must_use]
    pub fn depth(mut self, slices: u32) -> Self {
        self.kind = ResourceKind::Texture3d;
        self.shaped(TextureViewDimension::D3, slices)
    }

    /// The same texture as an array of so many layers.
    #[must_use]
    pub fn layers(self, layers: u32) -> Self {
        self.shaped(TextureViewDimension::D2Array, layers)
    }

    /// The same texture as so many cubes. Each is six layers: +x, -x, +y, -y, +z and -z.
    #[must_use]
    pub fn cubes(self, cubes: u32) -> Self {
        match cubes {
            1 => self.shaped(TextureViewDimension::Cube, 6),
            _ => self.shaped(TextureViewDimension::CubeArray, cubes.saturating_mul(6)),
        }
    }

    /// The same texture with so many mip levels. Each has half the sides of the one before, rounded
    /// down. Shaders can write a texture of several levels, if its format allows.
    #[must_use]
    pub fn mips(mut self, mips: u32) -> Self {
        if mips > 1
            && self
                .table_format()
                .is_some_and(TextureFormat::supports_storage)
        {
            self.usage |= Usage::STORAGE;
        }
        Self { mips, ..self }
    }

    /// The same texture with mip levels down to one texel. Give a volume its depth first.
    #[must_use]
    pub fn all_mips(self) -> Self {
        self.mips(
            self.size()
                .max_mips(self.dimension.compatible_texture_dimension()),
        )
    }

    fn shaped(mut self, dimension: TextureViewDimension, depth_or_layers: u32) -> Self {
        self.dimension = dimension;
        self.has_any_role = dimension != TextureViewDimension::D3;
        self.extent[2] = depth_or_layers;
        self
    }

    /// The number of layers. A volume is one.
    pub(crate) fn layer_count(&self) -> u32 {
        if self.is_volume() { 1 } else { self.extent[2] }
    }

    /// One mip level, as a texture of its own.
    pub(crate) fn level(mut self, mip: u32) -> Self {
        let axes = if self.is_volume() { 3 } else { 2 };
        for side in &mut self.extent[..axes] {
            *side = (*side >> mip).max(1);
        }
        Self { mips: 1, ..self }
    }

    /// The size for a message, such as `4x3`.
    pub(crate) fn spell_size(&self) -> String {
        let sides = self.extent.map(|side| side.to_string());
        sides[..if self.is_volume() || self.extent[2] > 1 {
            3
        } else {
            2
        }]
            .join("x")
    }

    /// The texture in a message's words, such as "a storage2d of rgba8".
    pub(crate) fn describe(&self) -> String {
        let shape = match self.dimension {
            TextureViewDimension::D1 => "a 1D texture".into(),
            TextureViewDimension::D2Array => format!("a {}-layer array", self.extent[2]),
            TextureViewDimension::Cube => "a cube".into(),
            TextureViewDimension::CubeArray => "an array of cubes".into(),
            _ => format!("a {}", self.kind.as_str()),
        };
        format!("{shape} of {}", self.format_tag())
    }

    /// Whether the texture is 2D, with any number of layers.
    pub(crate) fn is_flat(&self) -> bool {
        self.dimension.compatible_texture_dimension() == wgpu::TextureDimension::D2
    }

    pub(crate) fn is_cube(&self) -> bool {
        matches!(
            self.dimension,
            TextureViewDimension::Cube | TextureViewDimension::CubeArray
        )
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
        let otherwise = match self.format {
            wgpu::TextureFormat::Depth32Float => "depth32f",
            _ => "a format of the host's",
        };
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

    /// What shaders get from the texture, if they can sample it.
    pub(crate) fn class(&self) -> Option<SampleClass> {
        Some(match self.format.sample_type(Some(self.aspect()), None)? {
            TextureSampleType::Float { .. } => SampleClass::Float,
            TextureSampleType::Depth => SampleClass::Depth,
            TextureSampleType::Sint => SampleClass::Sint,
            TextureSampleType::Uint => SampleClass::Uint,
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

    /// The bytes of all mip levels.
    pub(crate) fn total_bytes(&self) -> u64 {
        (0..self.mips).map(|mip| self.level(mip).bytes()).sum()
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
        let side = match self.dimension {
            TextureViewDimension::D1 => {
                (limits.max_texture_dimension_1d, "max_texture_dimension_1d")
            }
            TextureViewDimension::D3 => {
                (limits.max_texture_dimension_3d, "max_texture_dimension_3d")
            }
            _ => (limits.max_texture_dimension_2d, "max_texture_dimension_2d"),
        };
        let third = match self.is_volume() {
            true => ("depth", side),
            false => (
                "layers",
                (limits.max_texture_array_layers, "max_texture_array_layers"),
            ),
        };
        let sides = [("width", side), ("height", side), third];
        for ((side, (limit, name)), size) in sides.into_iter().zip(self.extent) {
            if size == 0 || size > limit {
                return Err(TextureError::Size {
                    side,
                    size,
                    limit,
                    name,
                });
            }
        }
        let ([width, height, _], mips, most) = (self.extent, self.mips, self.all_mips().mips);
        if self.is_cube() && width != height {
            return Err(TextureError::NotSquare { width, height });
        }
        if !(1..=most).contains(&mips) {
            let size = self.spell_size();
            return Err(TextureError::Mips { size, mips, most });
        }
        if self.format.has_depth_aspect() && !self.is_flat() {
            return Err(TextureError::Depth);
        }
        // A device states no limit on a texture's bytes, and a software one would try to give them all.
        let (bytes, limit) = (self.total_bytes(), limits.max_buffer_size);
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
        let Some(at) = format.encoding().find_misfit(numbers) else {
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
        Err(TextureError::WrongLength {
            size: self.spell_size(),
            format: self.own_format(),
            unit,
            needed,
            given,
        })
    }
}
