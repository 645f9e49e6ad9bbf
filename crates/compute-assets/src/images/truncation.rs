//! Finds a file that is cut off, before any of it is decoded.
//!
//! Decoders stop at the last pixel, or fill in what is missing, so they cannot be left to say.

use super::ImageFormat;

/// The chunk that ends every PNG, with its checksum.
const PNG_END: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";

/// Whether the file ends before its own structure does. Bytes after that end are allowed.
pub(super) fn is_truncated(bytes: &[u8], format: ImageFormat) -> bool {
    let end = match format {
        ImageFormat::Png => png_end(bytes),
        ImageFormat::Jpeg => jpeg_end(bytes),
        ImageFormat::WebP => riff_end(bytes),
        ImageFormat::Radiance => radiance_header_end(bytes),
        // Their decoders report it.
        ImageFormat::Tga | ImageFormat::Exr => return false,
    };
    end.is_none()
}

/// Whether a JPEG has too few bytes for its size, at a bit for every two blocks of 8x8 pixels.
pub(super) fn is_too_short_for_jpeg(bytes: &[u8], width: u32, height: u32) -> bool {
    (bytes.len() as u64) < u64::from(width) * u64::from(height) / (8 * 2 * 64)
}

/// The bytes after the last chunk.
fn png_end(bytes: &[u8]) -> Option<&[u8]> {
    let mut rest = bytes.get(8..)?;
    while !rest.starts_with(PNG_END) {
        let length = u32::from_be_bytes(*rest.first_chunk()?);
        // A chunk also has a length, a type and a checksum.
        rest = rest.get(length as usize..)?.get(12..)?;
    }
    rest.get(PNG_END.len()..)
}

/// The bytes after the end marker. Segments are skipped whole, as a thumbnail has its own marker.
fn jpeg_end(bytes: &[u8]) -> Option<&[u8]> {
    let mut rest = bytes;
    loop {
        let start = rest.iter().position(|&byte| byte == 0xff)?;
        rest = &rest[start + 1..];
        match *rest.first()? {
            0xd9 => return rest.get(1..),
            // An escaped byte, padding, or a marker with no segment.
            0x00 | 0x01 | 0xd0..=0xd8 | 0xff => {}
            _ => {
                let length = u16::from_be_bytes(*rest[1..].first_chunk()?);
                rest = rest.get(1 + usize::from(length)..)?;
            }
        }
    }
}

/// The bytes after the length that the container states.
fn riff_end(bytes: &[u8]) -> Option<&[u8]> {
    let (length, rest) = bytes.get(4..)?.split_first_chunk()?;
    rest.get(u32::from_le_bytes(*length) as usize..)
}

/// The bytes after the header's empty line and the line with the size.
fn radiance_header_end(bytes: &[u8]) -> Option<&[u8]> {
    let empty_line = bytes.windows(2).position(|pair| pair == b"\n\n")?;
    bytes[empty_line + 2..].splitn(2, |&it| it == b'\n').nth(1)
}
