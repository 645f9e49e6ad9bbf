//! GPU time, as the call side sees it.

use std::sync::Arc;

use serde::Serialize;

/// What one shader's dispatches of one frame took on the GPU.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GpuTiming {
    /// `compute.<identity>`.
    pub name: Arc<str>,
    /// Milliseconds.
    pub ms: f64,
    /// How many ran.
    pub dispatches: u64,
}

/// Which frames are timed, on a device with timestamp queries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profiling {
    /// None.
    Off,
    /// Up to 250 a second, so that a tight loop of round trips does not pay for timings that
    /// nobody reads. The first call to [`Client::gpu_frame`](crate::Client::gpu_frame) makes it `EveryFrame`.
    #[default]
    Sampled,
    /// All.
    EveryFrame,
}
