//! Meshes, frame channels and ray tracing for compute shaders.

mod material;
mod mesh;

pub use glam;
pub use material::Material;
pub use mesh::{MeshData, MeshError, VertexLayout};
