//! The shapes of textures, and conversion between plain numbers and their bytes.

use compute_schema::TextureFormat;

/// A texture's size, format and number of dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextureShape {
    pub(crate) extent: [u32; 3],
    pub(crate) format: TextureFormat,
    pub(crate) is_volume: bool,
}

impl TextureShape {
    pub(crate) fn row_bytes(&self) -> u64 {
        u64::from(self.extent[0]) * u64::from(texel_bytes(self.format))
    }

    /// The bytes from one row to the next that a copy to or from a buffer needs.
    pub(crate) fn padded_row_bytes(&self) -> u64 {
        self.row_bytes()
            .next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT.into())
    }

    pub(crate) fn rows(&self) -> u64 {
        u64::from(self.extent[1]) * u64::from(self.extent[2])
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.row_bytes() * self.rows()
    }

    pub(crate) fn numbers(&self) -> u64 {
        self.bytes() / u64::from(channel_bytes(self.format))
    }
}

pub(crate) fn channel_bytes(format: TextureFormat) -> u32 {
    match format {
        TextureFormat::R8 | TextureFormat::Rgba8 => 1,
        TextureFormat::R16f | TextureFormat::Rgba16f => 2,
        _ => 4,
    }
}

/// How many channels a texel of `format` has.
pub fn channels(format: TextureFormat) -> u32 {
    match format {
        TextureFormat::R8 | TextureFormat::R16f | TextureFormat::R32f => 1,
        _ => 4,
    }
}

pub(crate) fn texel_bytes(format: TextureFormat) -> u32 {
    channels(format) * channel_bytes(format)
}

/// Only a device with `FLOAT32_FILTERABLE` can filter these.
pub(crate) fn is_float32(format: TextureFormat) -> bool {
    channel_bytes(format) == 4
}

/// 8-bit channels take 0 to 1.
pub(crate) fn encode<N: Copy + Into<f64>>(format: TextureFormat, numbers: &[N]) -> Vec<u8> {
    let numbers = numbers.iter().map(|&number| number.into());
    match channel_bytes(format) {
        1 => numbers
            .map(|number: f64| (number * 255.0).round() as u8)
            .collect(),
        2 => numbers
            .flat_map(|number| half::f16::from_f64(number).to_le_bytes())
            .collect(),
        _ => numbers
            .flat_map(|number| (number as f32).to_le_bytes())
            .collect(),
    }
}

pub(crate) fn decode(format: TextureFormat, bytes: &[u8]) -> Vec<f64> {
    match channel_bytes(format) {
        1 => bytes.iter().map(|&byte| f64::from(byte) / 255.0).collect(),
        2 => bytes
            .as_chunks()
            .0
            .iter()
            .map(|&pair| half::f16::from_le_bytes(pair).into())
            .collect(),
        _ => bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| f32::from_le_bytes(word).into())
            .collect(),
    }
}

pub(crate) fn wgpu_format(format: TextureFormat) -> wgpu::TextureFormat {
    match format {
        TextureFormat::R8 => wgpu::TextureFormat::R8Unorm,
        TextureFormat::R16f => wgpu::TextureFormat::R16Float,
        TextureFormat::R32f => wgpu::TextureFormat::R32Float,
        TextureFormat::Rgba8 => wgpu::TextureFormat::Rgba8Unorm,
        TextureFormat::Rgba16f => wgpu::TextureFormat::Rgba16Float,
        _ => wgpu::TextureFormat::Rgba32Float,
    }
}
