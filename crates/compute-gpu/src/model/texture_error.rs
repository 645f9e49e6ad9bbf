//! What can be wrong with a call on a texture.

use std::sync::Arc;

use compute_schema::{TextureAccess, TextureFormat};

/// Why a call on a texture was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum TextureError {
    #[error("a texture's {side} must be from 1 to {limit} ({name}), not {size}")]
    #[non_exhaustive]
    Size {
        side: &'static str,
        size: u32,
        limit: u32,
        name: &'static str,
    },
    #[error(
        "the texture would take {bytes} bytes, and the limit is that of a buffer, {limit} (max_buffer_size)"
    )]
    #[non_exhaustive]
    TooLarge { bytes: u64, limit: u64 },
    #[error(
        "a storage texture cannot be `{format}`; use {}",
        TextureFormat::list(TextureAccess::Write, TextureFormat::tag)
    )]
    #[non_exhaustive]
    NotStorageFormat { format: TextureFormat },
    #[error("a {size} texture of {format} takes {needed} {unit}, not {given}")]
    #[non_exhaustive]
    WrongLength {
        size: String,
        format: TextureFormat,
        unit: &'static str,
        needed: u64,
        given: u64,
    },
    #[error(
        "{value:?}, in texel {texel}, does not fit `{format}`, whose channels hold {}",
        format.encoding().describe_range()
    )]
    #[non_exhaustive]
    OutOfRange {
        value: f64,
        texel: usize,
        format: TextureFormat,
    },
    #[error("a texture of {size} has from 1 to {most} mip levels, not {mips}")]
    #[non_exhaustive]
    Mips { size: String, mips: u32, most: u32 },
    #[error("a cube's faces are square, and not {width}x{height}")]
    #[non_exhaustive]
    NotSquare { width: u32, height: u32 },
    #[error("a texture of depths is 2D, and is written and read in whole layers")]
    Depth,
    #[error(
        "these are too many rows of depths for one copy from a buffer; fill each layer by itself"
    )]
    TooManyDepths,
    #[error("'{key}' is {size} with {}, counted from 0, so it has no {what} {asked}", match count {
        0 => format!("no {what}s"),
        1 => format!("1 {what}"),
        _ => format!("{count} {what}s"),
    })]
    #[non_exhaustive]
    NoSuchPart {
        key: Arc<str>,
        size: String,
        what: &'static str,
        asked: u32,
        count: u32,
    },
    #[error("'{key}' is {size}, so it has no region with {side} {len} from {axis} = {start}")]
    #[non_exhaustive]
    Region {
        key: Arc<str>,
        size: Box<str>,
        axis: char,
        start: u32,
        side: &'static str,
        len: u32,
    },
    #[error("'{from}' is {given} and '{to}' is {wanted}; a copy needs one size and one format")]
    #[non_exhaustive]
    CopyMismatch {
        from: Arc<str>,
        given: Box<str>,
        to: Arc<str>,
        wanted: Box<str>,
    },
    #[error(
        "`{format}` cannot be filtered, so its mip levels cannot be made; use a float format such as `r32f` or `rgba16f`, or fill each level with a shader"
    )]
    #[non_exhaustive]
    NotFilterable { format: TextureFormat },
    #[error("'{key}' is not a history pair, so it has no sides")]
    #[non_exhaustive]
    NotHistory { key: Arc<str> },
}
