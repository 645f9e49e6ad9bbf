//! What an inspector shows, as plain data that serializes, for any editor to draw.
//!
//! Looking changes nothing: it starts no compile, records no dependency and queues no call.
//!
//! ```
//! use std::sync::Arc;
//! use compute_gpu::{DeviceOptions, Headless};
//! use compute_runtime::HeadlessRuntime;
//! use compute_runtime::assets::{Limits, MemoryStore};
//! use compute_runtime::inspect::Inspector;
//!
//! let gpu = Headless::open(DeviceOptions::default())?;
//! let host = HeadlessRuntime::new(gpu, Arc::new(MemoryStore::new()), Limits::default());
//! let inspector = Inspector::new(host.runtime());
//!
//! let double = inspector.shader("@builtin::shaders.compute_double")?;
//! assert_eq!((double.summary.state, &*double.bindings[0].name), ("absent", "data"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod asset;
mod detail;
mod diagnose;
mod overview;
mod preview;
mod resources;
mod sources;
mod subject;
mod thumbnail;
mod tuning;

use std::sync::Arc;

use compute_gpu::Probe;

use crate::Runtime;
pub use compute_gpu::{PastFailure, PeekError, StatusSummary, TimedFrame};
pub use detail::{BindingRow, ParamRow, ShaderDetail, VariantRow};
pub use overview::{Overview, ShaderSummary};
pub use preview::{BufferPreview, Column, PendingPreview, Preview, PreviewQuery, TexturePreview};
pub use resources::{OwnerRow, ResourcePage, ResourceQuery, ResourceRow, SortBy};
pub use sources::{Mark, Source, SourceRole, Sources};
pub use thumbnail::ChannelRange;
pub use tuning::TuningRow;

/// Answers questions about a runtime, from any thread. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Inspector {
    runtime: Runtime,
    probe: Probe,
    verdicts: Arc<tuning::Verdicts>,
}

impl Inspector {
    /// From now on, `runtime` keeps each shader's GPU time over its latest frames.
    pub fn new(runtime: &Runtime) -> Self {
        Self {
            runtime: runtime.clone(),
            probe: Probe::new(runtime.client()),
            verdicts: Arc::default(),
        }
    }

    /// The runtime that is inspected.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }
}

/// Why an [`Inspector`] has no answer about a shader.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum InspectError {
    #[error("no shader has the identity '{0}'")]
    UnknownShader(String),
    #[error("'{shader}' has no variant '{variant}' at present")]
    #[non_exhaustive]
    UnknownVariant { shader: String, variant: String },
}
