//! The limits on an image's size.

use super::{Image, ImageError};

const MAX_BYTES: u64 = 2 << 30;

/// Checks that an image's texels agree with its size.
pub(super) fn check_length(image: &Image) -> Result<(), ImageError> {
    let (width, height) = (image.width.into(), image.height.into());
    check_sides(width, height, i32::MAX.cast_unsigned())?;
    let expected = (width * height).saturating_mul(image.format.texel_bytes() as u64);
    let actual = image.texels.len() as u64;
    if expected != actual {
        return Err(ImageError::WrongLength { expected, actual });
    }
    Ok(())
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
