//! Compute shader assets and the references that dispatch them.
//!
//! A [`Runtime`] joins an [`AssetStore`](assets::AssetStore) to the call side of `compute-gpu`, and
//! resolves names to [`ShaderRef`]s.

pub mod assets;
mod buffer_options;
mod error;
mod headless;
#[cfg(feature = "images")]
pub mod images;
mod jobs;
mod output;
mod runtime;
mod shader_ref;

pub use buffer_options::BufferOptions;
pub use error::RuntimeError;
pub use headless::HeadlessRuntime;
pub use jobs::{Job, Phase};
#[cfg(feature = "files")]
pub use output::OutputFolder;
pub use output::OutputStore;
pub use runtime::Runtime;
pub use shader_ref::ShaderRef;
