//! Meshes.

mod data;
mod layout;

pub use data::{MeshData, MeshError};
pub use layout::VertexLayout;
