//! The references that dispatch compute shader assets.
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

mod context;
mod headless;
pub mod inspect;
mod memory;
pub mod models;
mod reload;
mod runtime;
mod schedule;
mod shaders;
mod textures;
mod vfs;

pub use compute_assets as assets;
pub use headless::HeadlessRuntime;
pub use inspect::asset::{AssetType, Inspection};
pub use memory::{MemoryLog, PendingReport};
pub use runtime::Runtime;
pub use schedule::{Call, Job, Pass, PassDesc, PassError, Phase};
pub use shaders::{BufferError, BufferOptions, OwnerError, RegisterError, ShaderRef, SourceError};
pub use textures::{Environment, TextureError, TextureForm, TextureRef, Textures};
#[cfg(feature = "images")]
pub use textures::{PendingSave, SaveError};
pub use vfs::{Vfs, VfsError};
