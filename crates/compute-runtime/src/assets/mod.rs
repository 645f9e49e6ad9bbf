//! Shader assets: finding `.computeShader` folders, reading them and checking them. No GPU.
//!
//! An [`AssetStore`] holds the files, and a [`Library`] turns names into shaders.
//!
//! ```
//! use std::sync::Arc;
//! use compute_runtime::assets::{Library, Limits, MemoryStore};
//!
//! let store = MemoryStore::new();
//! store.insert("fill.computeShader/bindings.yaml", "bindings: [{ name: data }]");
//! store.insert(
//!     "fill.computeShader/shader.wgsl",
//!     "@compute @workgroup_size(1) fn main() { data[0] = 1.0; }",
//! );
//!
//! let library = Library::new(Arc::new(store), Limits::default());
//! let loaded = library.load(&library.find("fill")?);
//! assert_eq!(loaded.schema?.bindings[0].name, "data");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builtin;
mod check;
#[cfg(feature = "files")]
mod files;
mod folder;
mod library;
mod load;
mod memory;
mod sidecar;
mod store;
mod text;

pub use check::{CheckedShader, Report, Warning, check};
#[cfg(feature = "files")]
pub use files::{FileStore, ScaffoldError, scaffold, write_missing_sidecars};
pub use folder::identity_of;
pub use library::{Library, ResolveError, ShaderAsset};
pub use load::{Limits, Loaded};
pub use memory::MemoryStore;
pub use store::{AssetStore, StoreError, StoreProblem};
pub use text::{TextError, decode_text};
