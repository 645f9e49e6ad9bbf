//! Image files as texels. No gamma or colour is converted, unless [`SaveOptions`] asks for it.

mod comparison;
mod error;
mod expected;
mod exr_file;
mod format;
mod png_writing;
mod reading;
mod texels;
mod truncation;

use std::panic::{UnwindSafe, catch_unwind};

use compute_schema::TextureFormat;

pub use comparison::{CompareOptions, Mismatch};
pub use error::ImageError;
pub use expected::{ExpectedPictures, PictureError};
pub use format::ImageFormat;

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

/// How an image's numbers become a file's. The default converts nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveOptions {
    /// Whether to take the colours as linear light, and encode them as sRGB. Alpha stays as it is.
    pub srgb: bool,
}

impl SaveOptions {
    /// These options, with [`srgb`](field@Self::srgb) set.
    #[must_use]
    pub fn srgb(mut self, srgb: bool) -> Self {
        self.srgb = srgb;
        self
    }

    /// Checks that a file of `format` can be written with these options.
    ///
    /// # Errors
    /// If they ask for sRGB in an EXR file.
    pub fn check(self, format: ImageFormat) -> Result<(), ImageError> {
        if self.srgb && format == ImageFormat::Exr {
            return Err(ImageError::SrgbExr);
        }
        Ok(())
    }
}

/// Reads a file of any [`ImageFormat`], known by its content, into four channels.
///
/// A file of up to 8 bits a channel gives `rgba8`. A PNG of 16 bits and a Radiance file give
/// `rgba32f`. An EXR gives the data window of its first part: `rgba16f` if the channels read are
/// all half floats, else `rgba32f`. Grey fills red, green and blue, and a missing alpha is 1. A
/// JPEG or a WebP is turned as its EXIF data says.
///
/// A side longer than `max_side`, or more than 2 GiB of texels, is refused from the header.
///
/// # Errors
/// If the file is of another format, cut off, damaged, or too large.
pub fn decode(bytes: &[u8], max_side: u32) -> Result<Image, ImageError> {
    let format = ImageFormat::of_bytes(bytes)?;
    if truncation::is_truncated(bytes, format) {
        return Err(ImageError::Truncated { format });
    }
    // The libraries meet damaged files here, and a slip of theirs must stay an error.
    without_panic(|| match format {
        ImageFormat::Png => reading::png(bytes, max_side),
        ImageFormat::Jpeg => reading::jpeg(bytes, max_side),
        ImageFormat::WebP => reading::webp(bytes, max_side),
        ImageFormat::Tga => reading::tga(bytes, max_side),
        ImageFormat::Radiance => reading::radiance(bytes, max_side),
        ImageFormat::Exr => exr_file::decode(bytes, max_side),
    })
    .unwrap_or_else(|| Err(ImageError::damaged(format, "its data cannot be decoded")))
}

/// Whether a file's colours are sRGB values, and not linear light.
pub fn is_srgb(bytes: &[u8]) -> bool {
    use ImageFormat::{Jpeg, Png, Tga, WebP};
    matches!(ImageFormat::of_bytes(bytes), Ok(Png | Jpeg | WebP | Tga))
}

/// The bytes of a file that holds `image`. One channel is written as grey, and two as red and green.
///
/// PNG clamps floats to 0..1 and rounds them to 8 bits, NaN to 0. EXR keeps half floats and
/// floats as they are, and holds 8-bit channels as floats in 0..1.
///
/// # Errors
/// If the texels disagree with the size, or the format is neither PNG nor EXR.
pub fn encode(image: &Image, format: ImageFormat) -> Result<Vec<u8>, ImageError> {
    encode_with(image, format, SaveOptions::default())
}

/// Like [`encode`], with options.
///
/// # Errors
/// As for `encode`, or if the options [do not suit](SaveOptions::check) the format.
pub fn encode_with(
    image: &Image,
    format: ImageFormat,
    options: SaveOptions,
) -> Result<Vec<u8>, ImageError> {
    options.check(format)?;
    texels::check_length(image)?;
    without_panic(|| match format {
        ImageFormat::Png => png_writing::encode(image, options).map_err(|error| error.to_string()),
        ImageFormat::Exr => exr_file::encode(image).map_err(|error| error.to_string()),
        _ => Err("only PNG and EXR are written".to_owned()),
    })
    .unwrap_or_else(|| Err("the encoder failed".to_owned()))
    .map_err(|reason| ImageError::Encode { format, reason })
}

fn without_panic<T>(work: impl FnOnce() -> T + UnwindSafe) -> Option<T> {
    catch_unwind(work).ok()
}
