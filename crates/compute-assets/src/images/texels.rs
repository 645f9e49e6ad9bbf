//! How the texture formats lie in memory, and the limits on an image's size.

use compute_schema::TextureFormat;
use half::f16;

use super::{Image, ImageError};

const MAX_BYTES: u64 = 2 << 30;

/// One channel of one texel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sample {
    Byte,
    Half,
    Float,
}

impl Sample {
    pub(super) fn bytes(self) -> usize {
        match self {
            Self::Byte => 1,
            Self::Half => 2,
            Self::Float => 4,
        }
    }

    /// The value of the sample that `bytes` begins with.
    pub(super) fn value(self, bytes: &[u8]) -> f32 {
        match self {
            Self::Byte => f32::from(bytes[0]) / 255.0,
            Self::Half => f16::from_le_bytes([bytes[0], bytes[1]]).to_f32(),
            Self::Float => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }
}

/// One texel.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) channels: usize,
    pub(super) sample: Sample,
}

impl Layout {
    pub(super) fn of(format: TextureFormat) -> Result<Self, ImageError> {
        let (channels, sample) = match format {
            TextureFormat::R8 => (1, Sample::Byte),
            TextureFormat::R16f => (1, Sample::Half),
            TextureFormat::R32f => (1, Sample::Float),
            TextureFormat::Rgba8 => (4, Sample::Byte),
            TextureFormat::Rgba16f => (4, Sample::Half),
            TextureFormat::Rgba32f => (4, Sample::Float),
            other => return Err(ImageError::unsupported(other.tag())),
        };
        Ok(Self { channels, sample })
    }

    /// The layout of an image whose texels agree with its size.
    pub(super) fn of_image(image: &Image) -> Result<Self, ImageError> {
        let layout = Self::of(image.format)?;
        let (width, height) = (image.width.into(), image.height.into());
        check_sides(width, height, i32::MAX.cast_unsigned())?;
        let expected = (width * height).saturating_mul(layout.bytes() as u64);
        let actual = image.texels.len() as u64;
        if expected != actual {
            return Err(ImageError::WrongLength { expected, actual });
        }
        Ok(layout)
    }

    pub(super) fn bytes(self) -> usize {
        self.channels * self.sample.bytes()
    }
}

pub(super) fn check_sides(width: u64, height: u64, max_side: u32) -> Result<(), ImageError> {
    if width == 0 || height == 0 {
        return Err(ImageError::ZeroSize { width, height });
    }
    if width.max(height) > max_side.into() {
        return Err(ImageError::SideTooLong {
            width,
            height,
            max_side,
        });
    }
    Ok(())
}

/// The bytes that `texels` of `bytes_each` take, if that is within the limit.
pub(super) fn checked_bytes(texels: u64, bytes_each: usize) -> Result<usize, ImageError> {
    let bytes = texels.saturating_mul(bytes_each as u64);
    usize::try_from(bytes)
        .ok()
        .filter(|_| bytes <= MAX_BYTES)
        .ok_or(ImageError::TooLarge { bytes })
}

/// Zeros, or an error where a plain allocation would abort.
pub(super) fn zeros(bytes: usize) -> Result<Vec<u8>, ImageError> {
    // Pages of zeros cost nothing until written, so a header that lies stays cheap.
    bytemuck::try_zeroed_vec(bytes).map_err(|()| ImageError::OutOfMemory {
        bytes: bytes as u64,
    })
}
