//! Meshes, frame channels and ray tracing for compute shaders.
//!
//! A [`Scene`] holds [`Mesh`]es, the [`Object`]s that place them, a camera and the frame's
//! [`Channel`]s. It fills the bindings of kind `vertices` and `acceleration_structure`, and keeps
//! what they need up to date on the GPU, in call order and with no wait for a readback.

mod camera;
mod channels;
mod dispatch;
mod error;
mod kernel;
mod material;
mod mesh;
mod object;
mod rays;
mod scene;
mod slots;

pub use camera::Camera;
pub use channels::{Channel, Painter};
pub use error::SceneError;
pub use glam;
pub use material::Material;
pub use mesh::{Bounds, BoundsSource, Mesh, MeshData, MeshError, VertexLayout};
pub use object::{Object, Placed};
pub use scene::{Scene, SceneStats};
