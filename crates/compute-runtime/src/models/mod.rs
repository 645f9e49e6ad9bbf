//! glTF files as plain meshes, transforms and materials, and as objects of the scene.

mod error;
#[cfg(feature = "models")]
mod import;
mod limits;
mod loading;
mod merge;

use std::sync::Arc;

use compute_assets::{Limits, ModelLimits, StoreError};
use compute_scene::{Material, MeshData};

pub use error::{ModelError, ModelProblem, Place};
pub use loading::{LoadError, Models};

/// The triangles of a glTF file's default scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Model {
    /// One for each triangle primitive in use and each pose that a skin or morph weights give it,
    /// however many nodes use it. Each passes [`MeshData::check`], and has only the attributes that
    /// the file gives it.
    pub parts: Vec<MeshData>,
    /// One for each primitive of each node or instance that is drawn, parents before children.
    /// Never empty.
    pub nodes: Vec<ModelNode>,
    file: Arc<str>,
    limits: ModelLimits,
}

/// A part of a [`Model`], placed in the world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelNode {
    /// The glTF node, from 0. In a file with no nodes, the mesh.
    pub index: u32,
    /// The node's name, or nothing.
    pub name: String,
    /// Which of [`Model::parts`] the node draws.
    pub part: usize,
    /// From the part to the world, by column. It is finite and affine, and has an inverse.
    pub transform: [f32; 16],
    /// The factors of the primitive's material. Textures are not read, so a surface with an
    /// emissive texture does not glow, and one with a metallic-roughness texture is no metal.
    pub material: Material,
}

/// Gives the file at a relative path from the folder of a model.
pub type ReadBuffer<'a> = dyn FnMut(&str) -> Result<Vec<u8>, StoreError> + 'a;

/// Decodes the bytes of a `.gltf` or `.glb` file, which errors call `path`.
///
/// `read_buffer` is asked only for the buffers that hold triangles in use, and never for a URL.
/// The path that it gets is the file's own, so it has to refuse one that leads too far.
///
/// # Errors
/// If the file is no glTF 2.0 with triangles, is over a limit, or needs a buffer that cannot be read.
pub fn decode(
    path: &str,
    file: &[u8],
    limits: &Limits,
    read_buffer: &mut ReadBuffer<'_>,
) -> Result<Model, ModelError> {
    let (parts, nodes) = read(file, limits, read_buffer).map_err(|error| error.in_file(path))?;
    Ok(Model {
        parts,
        nodes,
        file: path.into(),
        limits: limits.model,
    })
}

#[cfg(feature = "models")]
use import::read;

#[cfg(not(feature = "models"))]
fn read(
    _file: &[u8],
    _limits: &Limits,
    _read_buffer: &mut ReadBuffer<'_>,
) -> Result<(Vec<MeshData>, Vec<ModelNode>), ModelError> {
    Err(ModelProblem::FeatureOff.into())
}
