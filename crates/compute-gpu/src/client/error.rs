//! Why a call was refused.

use std::sync::Arc;

use compute_schema::ParamError;

use compute_wgsl::EntryError;

use crate::model::{BindError, ElementError, GpuError, ImportError, LimitError, TextureError};

/// Why a call was refused. A refused call has no effect.
///
/// What depends on the shader or the bound resources is a [`LaunchError`](crate::LaunchError) instead.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum CallError {
    #[error("'{name}' cannot be imported: {reason}")]
    #[non_exhaustive]
    CannotImport { name: String, reason: ImportError },
    #[error("the device refused: {0}")]
    Device(#[from] GpuError),
    #[error(transparent)]
    Element(#[from] ElementError),
    #[error("{name:?} cannot name a resource: {reason}")]
    BadName { name: String, reason: &'static str },
    #[error(
        "{len} `{element}` elements take {bytes} bytes, and the device's largest buffer \
         has {limit} (max_buffer_size)"
    )]
    BufferTooLarge {
        element: String,
        len: u64,
        bytes: u128,
        limit: u64,
    },
    #[error(transparent)]
    Texture(#[from] TextureError),
    #[error("'{key}' has no live count; only an append output, or one counted by it, does")]
    NotCounted { key: Arc<str> },
    #[error(
        "'{key}' has a live count of elements of {counted} bytes, which cannot count elements of {stride}; \
         take `whole()` of it to go without the count"
    )]
    CountStride {
        key: Arc<str>,
        counted: u32,
        stride: u32,
    },
    #[error("'{key}' was destroyed")]
    Destroyed { key: Arc<str> },
    #[error("'{key}' was lost with the device; make it again")]
    Lost { key: Arc<str> },
    #[error(
        "'{name}' would take {bytes} bytes, and resources already hold {used} of the memory budget \
         of {budget}; destroy some, or raise the budget"
    )]
    OverBudget {
        name: String,
        bytes: u64,
        used: u64,
        budget: u64,
    },
    #[error(
        "out of range: offset {offset} and length {count} in '{key}', which has {available} {unit}"
    )]
    OutOfRange {
        key: Arc<str>,
        unit: &'static str,
        offset: u64,
        count: u64,
        available: u64,
    },
    #[error(
        "'{key}' was made without \"readback\" usage, so it cannot be read; add that usage where it is created"
    )]
    NotReadable { key: Arc<str> },
    #[error(
        "cannot copy from '{from}', whose elements take {from_stride} bytes, \
         to '{to}', whose elements take {to_stride}"
    )]
    CopyStride {
        from: Arc<str>,
        from_stride: u32,
        to: Arc<str>,
        to_stride: u32,
    },
    #[error(
        "'{key}' holds `{holds}`, and the copy would take its bits for `{to}`; convert them in a \
         shader, or copy from a view of another type to reinterpret them"
    )]
    Reinterpreted {
        key: Arc<str>,
        holds: String,
        to: String,
    },
    #[error("'{key}' belongs to another runtime")]
    Foreign { key: Arc<str> },
    #[error("no live resource has the key or name '{name}'")]
    #[non_exhaustive]
    UnknownName { name: String },
    #[error(transparent)]
    Bind(Box<BindError>),
    #[error(transparent)]
    Entry(#[from] EntryError),
    #[error(transparent)]
    Param(#[from] ParamError),
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error(
        "readbacks that nobody has drained already hold {used} bytes, and the limit is {limit} (`undrained_bytes`)"
    )]
    Undrained { used: u64, limit: u64 },
    #[error(
        "the indirect workgroup count needs three words from byte {offset} of '{key}', which has {bytes} bytes"
    )]
    CountsOutOfRange {
        key: Arc<str>,
        offset: u64,
        bytes: u64,
    },
    #[error("the runtime has shut down")]
    Closed,
}
