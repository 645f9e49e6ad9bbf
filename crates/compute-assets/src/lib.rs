//! Assets: finding shaders, images and models, reading them, checking them and hearing of edits. No GPU.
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

pub(crate) mod builtin;
pub(crate) mod changes;
mod check;
mod documents;
#[cfg(feature = "files")]
mod files;
pub(crate) mod folder;
mod index;
pub(crate) mod inputs;
mod library;
mod load;
mod media;
mod memory;
mod resolve_error;
pub(crate) mod shader_folder;
mod sidecar;
mod store;
mod text;

pub use changes::{Change, ChangeSink};
pub use check::{CheckedShader, Report, Warning, check};
#[cfg(feature = "files")]
pub use files::{FileStore, PACK_MANIFEST, ScaffoldError, scaffold, write_missing_sidecars};
pub use folder::{identity_of, identity_of_file};
pub use library::{Library, ShaderAsset};
pub use load::{Limits, Loaded};
pub(crate) use media::MediaAsset;
pub use memory::MemoryStore;
pub use resolve_error::ResolveError;
pub(crate) use sidecar::derived_guid;
pub use store::{AssetStore, StoreError, StoreProblem};

pub use text::{TextError, decode_keeping_line_ends, decode_text};
