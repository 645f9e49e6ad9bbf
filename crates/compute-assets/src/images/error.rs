//! Why an image could not be read or written.

use std::fmt::Display;

use compute_schema::text::{Escape, escape};

use super::ImageFormat;
use crate::paths::READ_FORMATS;

/// Why an image could not be read or written. It names no file: the caller knows which.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ImageError {
    #[error("an image's file name must end in .png or .exr")]
    UnknownExtension,
    #[error("the file is empty; expected a {READ_FORMATS} image")]
    EmptyFile,
    #[error("the file is not a {READ_FORMATS} image")]
    NotAnImage,
    #[error("the file is a Git LFS pointer; fetch the image with `git lfs pull`")]
    LfsPointer,
    #[error("{name} images are not read; convert the file to {READ_FORMATS}")]
    #[non_exhaustive]
    OtherFormat { name: &'static str },
    #[error("the image is {width}x{height}; both sides must be at least 1")]
    ZeroSize { width: u64, height: u64 },
    #[error("the image is {width}x{height}, and a side may be at most {max_side}")]
    #[non_exhaustive]
    SideTooLong {
        width: u64,
        height: u64,
        max_side: u32,
    },
    #[error("the image decodes to {bytes} bytes, over the limit of 2 GiB")]
    TooLarge { bytes: u64 },
    #[error("there is no memory for the image's {bytes} bytes")]
    #[non_exhaustive]
    OutOfMemory { bytes: u64 },
    #[error("the {format} file is truncated")]
    Truncated { format: ImageFormat },
    #[error("the {format} file is damaged: {reason}")]
    #[non_exhaustive]
    Damaged { format: ImageFormat, reason: String },
    #[error("the image is not supported: {reason}")]
    #[non_exhaustive]
    Unsupported { reason: String },
    #[error("the image needs {expected} bytes of texels, but has {actual}")]
    WrongLength { expected: u64, actual: u64 },
    #[error("an EXR file holds linear values; leave out `srgb`, or save a .png")]
    SrgbExr,
    #[error("the image cannot be written as {format}: {reason}")]
    #[non_exhaustive]
    Encode { format: ImageFormat, reason: String },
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
