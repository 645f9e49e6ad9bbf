//! Conversion between plain numbers and the bytes of texels.

use half::f16;

/// How a [`TextureFormat`](crate::TextureFormat) holds its channels. Bytes are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChannelEncoding {
    /// Bytes, whose 0 to 255 stand for 0 to 1.
    Unorm8,
    /// Half floats.
    Float16,
    /// Floats.
    Float32,
}

impl ChannelEncoding {
    /// The size of a texel of so many channels.
    pub(crate) fn bytes(self, channels: usize) -> usize {
        match self {
            Self::Unorm8 => channels,
            Self::Float16 => 2 * channels,
            Self::Float32 => 4 * channels,
        }
    }

    /// Whether a channel can hold `number`, once rounded.
    #[inline]
    pub fn holds(self, number: f64) -> bool {
        // Each bound is half a step past the last value.
        match self {
            Self::Unorm8 => (-0.5 / 255.0..1.0 + 0.5 / 255.0).contains(&number),
            Self::Float16 => !(65_520.0..f64::INFINITY).contains(&number.abs()),
            Self::Float32 => (number as f32).is_finite() || !number.is_finite(),
        }
    }

    /// What a channel holds, and what to do with other numbers, for a message.
    pub fn describe_range(self) -> &'static str {
        match self {
            Self::Unorm8 => "0 to 1; divide bytes by 255, or write them as bytes",
            Self::Float16 => "-65504 to 65504; use a format of 32-bit floats",
            Self::Float32 => "about -3.4e38 to 3.4e38",
        }
    }

    /// The bytes of whole texels, from their channels. A byte clamps its number, and takes NaN as 0.
    pub fn encode<N: Copy + Into<f64>>(self, numbers: &[N]) -> Vec<u8> {
        let numbers = numbers.iter().map(|&number| -> f64 { number.into() });
        match self {
            Self::Unorm8 => numbers.map(|it| (it * 255.0).round() as u8).collect(),
            Self::Float16 => numbers
                .flat_map(|it| f16::from_f64(it).to_le_bytes())
                .collect(),
            Self::Float32 => numbers.flat_map(|it| (it as f32).to_le_bytes()).collect(),
        }
    }

    /// The channels of whole texels, from their bytes.
    pub fn decode(self, bytes: &[u8]) -> Vec<f64> {
        let (pairs, words) = (bytes.as_chunks().0.iter(), bytes.as_chunks().0.iter());
        match self {
            Self::Unorm8 => bytes.iter().map(|&it| f64::from(it) / 255.0).collect(),
            Self::Float16 => pairs.map(|&it| f16::from_le_bytes(it).into()).collect(),
            Self::Float32 => words.map(|&it| f32::from_le_bytes(it).into()).collect(),
        }
    }
}
