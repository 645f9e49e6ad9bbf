//! Why a program did not compile.

use compute_wgsl::Diagnostics;

use super::gpu_error::GpuError;
use super::limits::LimitError;

/// Why a compile produced no program.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    /// The author's files are at fault.
    #[error("{0}")]
    Source(Diagnostics),
    /// There was no room for another program.
    #[error(transparent)]
    Limit(LimitError),
    /// The shader is valid, and the device would not build it.
    #[error("the device refused the program: {0}")]
    Device(GpuError),
    /// There is no device. The shader is compiled again when one is attached.
    #[error("{0}")]
    DeviceLost(GpuError),
}
