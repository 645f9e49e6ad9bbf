//! The kinds of image file, and how their content tells them apart.

use std::fmt;
use std::path::Path;

use super::ImageError;

/// Formats that are recognised only to be refused by name: a signature's offset and its bytes.
const OTHER_FORMATS: [(usize, &[u8], &str); 21] = [
    (0, b"DDS ", "DDS"),
    (0, b"\xabKTX 20", "KTX2"),
    (0, b"\xabKTX", "KTX"),
    (0, b"sB\x13\0", "Basis"),
    (0, b"\x13\xab\xa1\x5c", "ASTC"),
    (0, b"PVR\x03", "PVR"),
    (0, b"GIF8", "GIF"),
    (0, b"BM", "BMP"),
    (0, b"II*\0", "TIFF"),
    (0, b"MM\0*", "TIFF"),
    (0, b"8BPS", "PSD"),
    (0, b"qoif", "QOI"),
    (0, b"<svg", "SVG"),
    (0, b"\0\0\x01\0", "ICO"),
    (0, b"\xff\x0a", "JPEG XL"),
    (4, b"JXL \r\n", "JPEG XL"),
    (4, b"jP  \r\n", "JPEG 2000"),
    (4, b"ftypavi", "AVIF"),
    (4, b"ftyphei", "HEIC"),
    (4, b"ftyphev", "HEIC"),
    (4, b"ftypmif1", "HEIF"),
];

/// A kind of image file. All are read, and PNG and EXR are written too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageFormat {
    /// PNG, written with 8 bits a channel.
    Png,
    /// OpenEXR, written with exact values.
    Exr,
    /// JPEG, baseline or progressive.
    Jpeg,
    /// WebP, lossy or lossless.
    WebP,
    /// Truevision TGA.
    Tga,
    /// Radiance RGBE, the format of `.hdr` files.
    Radiance,
}

impl ImageFormat {
    /// The format to write to `path`, which its extension names in either case.
    ///
    /// # Errors
    /// Unless the extension is `.png` or `.exr`.
    pub fn of_path(path: &str) -> Result<Self, ImageError> {
        match Path::new(path).extension() {
            Some(extension) if extension.eq_ignore_ascii_case("png") => Ok(Self::Png),
            Some(extension) if extension.eq_ignore_ascii_case("exr") => Ok(Self::Exr),
            _ => Err(ImageError::UnknownExtension),
        }
    }

    pub(super) fn of_bytes(bytes: &[u8]) -> Result<Self, ImageError> {
        let has = |offset, part| bytes.get(offset..).is_some_and(|it| it.starts_with(part));
        let other = OTHER_FORMATS.iter().find(|(at, part, _)| has(*at, part));
        if let Some(&(_, _, name)) = other {
            return Err(ImageError::OtherFormat { name });
        }
        match bytes {
            [] => Err(ImageError::EmptyFile),
            _ if has(0, b"\x89PNG") => Ok(Self::Png),
            _ if has(0, b"\x76\x2f\x31\x01") => Ok(Self::Exr),
            _ if has(0, b"\xff\xd8\xff") => Ok(Self::Jpeg),
            _ if has(0, b"RIFF") && has(8, b"WEBP") => Ok(Self::WebP),
            _ if has(0, b"#?RADIANCE") || has(0, b"#?RGBE") => Ok(Self::Radiance),
            _ if has(0, b"version https://git-lfs") => Err(ImageError::LfsPointer),
            _ if starts_like_tga(bytes) => Ok(Self::Tga),
            _ => Err(ImageError::NotAnImage),
        }
    }
}

/// TGA has no signature, but its palette flag, its image type and its depth take few values.
fn starts_like_tga(bytes: &[u8]) -> bool {
    matches!(bytes, [_, 1, 1 | 9, ..] | [_, 0 | 1, 2 | 3 | 10 | 11, ..])
        && matches!(bytes.get(16), None | Some(8 | 15 | 16 | 24 | 32))
}

impl fmt::Display for ImageFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Png => "PNG",
            Self::Exr => "EXR",
            Self::Jpeg => "JPEG",
            Self::WebP => "WebP",
            Self::Tga => "TGA",
            Self::Radiance => "Radiance",
        })
    }
}
