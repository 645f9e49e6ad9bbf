//! Why an image could not be read or written.

use std::fmt::Display;

use compute_schema::text::{Escape, escape};

use super::ImageFormat;

/// Why an image could not be read or written. It names no file: the caller knows which.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImageError {
    /// A path ends in neither extension.
    #[error("an image's file name must end in .png or .exr")]
    UnknownExtension,
    /// The file has no bytes.
    #[error("the file is empty; expected a PNG or EXR image")]
    EmptyFile,
    /// The first bytes are those of no known image format.
    #[error("the file is not a PNG or EXR image")]
    NotAnImage,
    /// The file is an image of a format that is not read.
    #[error("the file is a {name} image; convert it to PNG or EXR")]
    #[non_exhaustive]
    OtherFormat {
        /// That format.
        name: &'static str,
    },
    /// The width or the height is zero.
    #[error("the image is {width}x{height}; both sides must be at least 1")]
    ZeroSize {
        /// Its width.
        width: u64,
        /// Its height.
        height: u64,
    },
    /// A side is longer than the reader allows.
    #[error("the image is {width}x{height}, and a side may be at most {max_side}")]
    #[non_exhaustive]
    SideTooLong {
        /// Its width.
        width: u64,
        /// Its height.
        height: u64,
        /// The limit.
        max_side: u32,
    },
    /// The texels would take more than 2 GiB.
    #[error("the image decodes to {bytes} bytes, over the limit of 2 GiB")]
    TooLarge {
        /// What they would take.
        bytes: u64,
    },
    /// The system has no room for the texels.
    #[error("there is no memory for the image's {bytes} bytes")]
    #[non_exhaustive]
    OutOfMemory {
        /// What they would take.
        bytes: u64,
    },
    /// The file ends early.
    #[error("the {format} file is truncated")]
    Truncated {
        /// What it began as.
        format: ImageFormat,
    },
    /// The file breaks the rules of its format.
    #[error("the {format} file is damaged: {reason}")]
    #[non_exhaustive]
    Damaged {
        /// What it began as.
        format: ImageFormat,
        /// What the decoder found.
        reason: String,
    },
    /// The image is valid, but of a kind that is not handled.
    #[error("the image is not supported: {reason}")]
    #[non_exhaustive]
    Unsupported {
        /// What about it.
        reason: String,
    },
    /// [`Image::texels`](super::Image::texels) disagrees with the size and format.
    #[error("the image needs {expected} bytes of texels, but has {actual}")]
    WrongLength {
        /// What the size and format take.
        expected: u64,
        /// What is there.
        actual: u64,
    },
    /// The encoder refused the image.
    #[error("the image cannot be written as {format}: {reason}")]
    #[non_exhaustive]
    Encode {
        /// The format asked for.
        format: ImageFormat,
        /// What the encoder said.
        reason: String,
    },
}

impl ImageError {
    pub(super) fn damaged(format: ImageFormat, reason: impl Display) -> Self {
        let reason = printable(reason);
        Self::Damaged { format, reason }
    }

    pub(super) fn unsupported(reason: impl Display) -> Self {
        let reason = printable(reason);
        Self::Unsupported { reason }
    }
}

/// A reason may quote the file, whose bytes must not reach a terminal as escapes.
fn printable(reason: impl Display) -> String {
    escape(&reason.to_string(), Escape::Line).into_owned()
}
