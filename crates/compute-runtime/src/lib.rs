//! Compute shader assets and the references that dispatch them.
//!
//! A [`Runtime`] joins an [`AssetStore`](assets::AssetStore) to the call side of `compute-gpu`, and
//! resolves names to [`ShaderRef`]s and [`TextureRef`]s, which follow their files as they are edited.

pub mod assets;
mod buffer_options;
mod catalog;
mod discovery;
mod error;
mod headless;
#[cfg(feature = "images")]
pub mod images;
pub mod inspect;
mod jobs;
mod memory;
mod model_asset;
pub mod models;
mod output;
mod passes;
mod registered;
mod runtime;
#[cfg(feature = "images")]
mod saving;
mod scene_assets;
mod shader_ref;
mod texture_ref;
mod textures;
mod vfs;

pub use buffer_options::BufferOptions;
pub use discovery::{AssetType, Inspection};
pub use error::RuntimeError;
pub use headless::HeadlessRuntime;
pub use jobs::{Job, Phase};
pub use memory::{MemoryLog, PendingReport};
pub use model_asset::ModelAsset;
#[cfg(feature = "files")]
pub use output::OutputFolder;
pub use output::OutputStore;
pub use passes::{Pass, PassDesc};
pub use runtime::Runtime;
#[cfg(feature = "images")]
pub use saving::{SaveError, Saving};
pub use scene_assets::Environment;
pub use shader_ref::ShaderRef;
pub use texture_ref::TextureRef;
