//! Finds, loads and checks compute shader assets, with no GPU.
//!
//! An [`AssetStore`] holds the files, and a [`Library`] turns names into shaders, images and models.
//!
//! ```
//! use std::sync::Arc;
//! use compute_assets::{Library, Limits, MemoryStore};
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

#[cfg(feature = "files")]
mod files;
#[cfg(feature = "images")]
pub mod images;
mod library;
mod limits;
mod paths;
mod shader;
mod store;
mod text;

#[cfg(feature = "files")]
pub use files::{FileStore, OutputFolder, Roots, ScaffoldError, scaffold, write_missing_sidecars};
pub use library::{
    CheckedShader, Library, MediaAsset, Report, ResolveError, ShaderAsset, Warning, check,
};
pub use limits::{Limits, ModelLimits};
pub use paths::{MediaKind, identity_of, identity_of_file, is_bindings_file};
pub use shader::load::LoadedShader;
pub use shader::sidecar::{Metadata, derived_guid};
pub use store::changes::{Change, ChangeQueue, ChangeSet, ChangeSink};
pub use store::pack::{PACK_MANIFEST, PACK_VERSION};
pub use store::{AssetStore, MemoryStore, OutputStore, StoreError, StoreProblem};
pub use text::{TextError, decode_keeping_line_ends, decode_text};
