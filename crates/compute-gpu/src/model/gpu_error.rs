//! Why the device did not do something.

use std::fmt;
use std::sync::Arc;

/// A request that the device did not carry out. Each variant holds wgpu's message, on one line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// The device had no memory for the request.
    #[error("{0}")]
    OutOfMemory(Arc<str>),
    /// wgpu or the driver found fault with the request.
    #[error("{0}")]
    Refused(Arc<str>),
    /// The device was lost or replaced.
    #[error("{0}")]
    Lost(Arc<str>),
}

impl GpuError {
    pub(crate) fn refused(error: impl fmt::Display) -> Self {
        Self::Refused(error.to_string().into())
    }
}

impl From<wgpu::Error> for GpuError {
    fn from(error: wgpu::Error) -> Self {
        let text = error.to_string();
        let line = Vec::from_iter(text.split_whitespace()).join(" ").into();
        match error {
            wgpu::Error::OutOfMemory { .. } => Self::OutOfMemory(line),
            _ => Self::Refused(line),
        }
    }
}

/// A resource that has no GPU object behind it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the device has no memory for '{key}': {reason}")]
#[non_exhaustive]
pub struct Unallocated {
    /// The resource's key.
    pub key: Arc<str>,
    /// Why the device did not make the object, or gave it up.
    pub reason: GpuError,
}

impl From<Unallocated> for GpuError {
    fn from(Unallocated { key, reason }: Unallocated) -> Self {
        Self::OutOfMemory(format!("'{key}' has no memory: {reason}").into())
    }
}
