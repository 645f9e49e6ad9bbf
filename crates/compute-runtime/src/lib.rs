//! Compute shader assets and the references that dispatch them.
//!
//! A [`Runtime`] joins an [`AssetStore`](assets::AssetStore) to the call side of `compute-gpu`, and
//! resolves names to [`ShaderRef`]s and [`TextureRef`]s, which follow their files as they are edited.
//!
//! ```
//! use std::sync::Arc;
//!
//! use compute_gpu::{DeviceOptions, Dispatch, Headless};
//! use compute_runtime::assets::{Limits, MemoryStore};
//! use compute_runtime::{BufferOptions, HeadlessRuntime};
//!
//! let store = MemoryStore::new();
//! store.insert("step.computeShader/bindings.yaml", "bindings: [{ name: bodies, element: Body }]");
//! store.insert(
//!     "step.computeShader/shader.wgsl",
//!     "struct Body { place: f32, speed: f32 }
//!      @compute @workgroup_size(1) fn main() { bodies[0].place += bodies[0].speed; }",
//! );
//! let gpu = Headless::open(DeviceOptions::default())?;
//! let mut host = HeadlessRuntime::new(gpu, Arc::new(store), Limits::default());
//!
//! let step = host.runtime().resolve("step")?;
//! let bodies = step.create_buffer("bodies", BufferOptions::new("Body", 1).readback())?;
//! bodies.write(&[1.0, 2.0], 0)?;
//! step.dispatch(&Dispatch::new(1).bind(&bodies))?;
//! assert_eq!(host.wait(&bodies.read()?)?.numbers(), [3.0, 2.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Items that these docs hide serve the other `compute` crates, and any release may change them.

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
mod rereads;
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
pub use passes::{Pass, PassDesc, PassError};
pub use runtime::Runtime;
#[cfg(feature = "images")]
pub use saving::{SaveError, Saving};
pub use scene_assets::Environment;
pub use shader_ref::ShaderRef;
pub use texture_ref::TextureRef;
