//! Compute shader assets and the references that dispatch them.
//!
//! A [`Runtime`] joins an [`AssetStore`](assets::AssetStore) to the call side of `compute-gpu`, and
//! resolves names to [`ShaderRef`]s.

pub mod assets;
mod buffer_options;
mod error;
mod headless;
mod jobs;
mod runtime;
mod shader_ref;

pub use buffer_options::BufferOptions;
pub use error::RuntimeError;
pub use headless::HeadlessRuntime;
pub use jobs::{Job, Phase};
pub use runtime::Runtime;
pub use shader_ref::ShaderRef;
