//! PNG and EXR files as texels. No gamma or colour conversion happens in either direction.

mod error;
mod exr_file;
mod png_file;
mod texels;

use std::panic::{UnwindSafe, catch_unwind};
use std::path::Path;

use compute_schema::TextureFormat;

pub use error::ImageError;

/// A 2D image in one of the texture formats.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// Texels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// What a texel is.
    pub format: TextureFormat,
    /// Tight rows, top row first, little-endian.
    pub texels: Vec<u8>,
}

impl Image {
    /// An image of these texels. [`encode`] checks that they are as many as its size needs.
    pub fn new(width: u32, height: u32, format: TextureFormat, texels: Vec<u8>) -> Self {
        Self {
            width,
            height,
            format,
            texels,
        }
    }
}

/// A kind of image file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageFormat {
    /// Written with 8 bits a channel.
    Png,
    /// OpenEXR, written with exact values.
    Exr,
}

impl ImageFormat {
    /// The format that the extension of `path` names, in either case.
    ///
    /// # Errors
    /// If it names neither.
    pub fn of_path(path: &str) -> Result<Self, ImageError> {
        match Path::new(path).extension() {
            Some(extension) if extension.eq_ignore_ascii_case("png") => Ok(Self::Png),
            Some(extension) if extension.eq_ignore_ascii_case("exr") => Ok(Self::Exr),
            _ => Err(ImageError::UnknownExtension),
        }
    }

    fn of_bytes(bytes: &[u8]) -> Result<Self, ImageError> {
        let name = match bytes {
            [0x89, b'P', b'N', b'G', ..] => return Ok(Self::Png),
            [0x76, 0x2f, 0x31, 0x01, ..] => return Ok(Self::Exr),
            [] => return Err(ImageError::EmptyFile),
            [0xff, 0xd8, 0xff, ..] => "JPEG",
            _ if bytes.starts_with(b"GIF8") => "GIF",
            _ if bytes.starts_with(b"BM") => "BMP",
            _ if bytes.starts_with(b"DDS ") => "DDS",
            _ if bytes.starts_with(b"\xabKTX") => "KTX",
            _ if bytes.starts_with(b"#?RADIANCE") => "Radiance HDR",
            _ if bytes.starts_with(b"II*\0") || bytes.starts_with(b"MM\0*") => "TIFF",
            _ if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP") => "WebP",
            _ => return Err(ImageError::NotAnImage),
        };
        Err(ImageError::OtherFormat { name })
    }
}

impl std::fmt::Display for ImageFormat {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Png => "PNG",
            Self::Exr => "EXR",
        })
    }
}

/// Reads a PNG or EXR file, told apart by their first bytes, into four channels.
///
/// A PNG of up to 8 bits gives `rgba8`, and one of 16 bits `rgba32f`. An EXR gives the data window
/// of its first part: `rgba16f` if the channels read are all half floats, else `rgba32f`. Grey
/// fills red, green and blue, and a missing alpha is 1.
///
/// A side longer than `max_side`, or more than 2 GiB of texels, is refused from the header.
///
/// # Errors
/// If the file is of another format, damaged, or too large.
pub fn decode(bytes: &[u8], max_side: u32) -> Result<Image, ImageError> {
    let format = ImageFormat::of_bytes(bytes)?;
    // Both libraries meet damaged files here, and a slip of theirs must stay an error.
    without_panic(|| match format {
        ImageFormat::Png => png_file::decode(bytes, max_side),
        ImageFormat::Exr => exr_file::decode(bytes, max_side),
    })
    .unwrap_or_else(|| Err(ImageError::damaged(format, "its data cannot be decoded")))
}

/// Whether a file's colours are sRGB values, and not linear light.
pub fn is_srgb(bytes: &[u8]) -> bool {
    matches!(ImageFormat::of_bytes(bytes), Ok(ImageFormat::Png))
}

/// The bytes of a file that holds `image`. One channel is written as grey, and two as red and green.
///
/// PNG clamps floats to 0..1 and rounds them to 8 bits, NaN to 0. EXR keeps half floats and
/// floats as they are, and holds 8-bit channels as floats in 0..1.
///
/// # Errors
/// If the texels disagree with the size.
pub fn encode(image: &Image, format: ImageFormat) -> Result<Vec<u8>, ImageError> {
    texels::check_length(image)?;
    without_panic(|| match format {
        ImageFormat::Png => png_file::encode(image).map_err(|error| error.to_string()),
        ImageFormat::Exr => exr_file::encode(image).map_err(|error| error.to_string()),
    })
    .unwrap_or_else(|| Err("the encoder failed".to_owned()))
    .map_err(|reason| ImageError::Encode { format, reason })
}

fn without_panic<T>(work: impl FnOnce() -> T + UnwindSafe) -> Option<T> {
    catch_unwind(work).ok()
}
