//! Why a read gives no data.

use std::sync::Arc;

use crate::model::{GpuError, Unallocated};

/// Why a [`Readback`](crate::Readback) gives no data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ReadbackError {
    #[error(transparent)]
    Unallocated(#[from] Unallocated),
    #[error("the device failed during the read: {0}")]
    Device(GpuError),
    #[error("{0}")]
    DeviceLost(GpuError),
    #[error("the call that was to fill it failed: {0}")]
    Unfilled(Arc<str>),
    #[error("'{key}' depends on work that failed: {failure}")]
    Marked { key: Arc<str>, failure: Arc<str> },
    #[error(
        "'{key}' is a buffer of `f32`, and a shader has stored integers in it, such as {example}; \
         make it with the binding's type, or read a view of it as `u32`"
    )]
    Integers { key: Arc<str>, example: i32 },
    #[error("the read was never submitted to the GPU")]
    Abandoned,
    #[error("the readback was already drained")]
    Drained,
    #[error("the readback has {size} bytes, and there is room for {room}")]
    NoRoom { size: u64, room: u64 },
}

impl ReadbackError {
    pub(crate) fn device(error: impl std::fmt::Display) -> Self {
        Self::Device(GpuError::refused(error))
    }
}
