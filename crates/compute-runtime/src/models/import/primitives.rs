//! A primitive as a list of triangles.

use compute_scene::MeshData;
use compute_scene::glam::Vec3;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::{Invalid, Valid};

use super::accessors::Accessor;
use super::buffers::Buffers;
use super::document::{Document, must_be};
use crate::models::{ModelError, ModelProblem};

/// The accessors of a primitive that have a value for each vertex.
#[derive(Clone, Copy)]
pub(super) struct Attributes<'a> {
    document: &'a Document,
    pub(super) primitive: &'a Primitive,
    pub(super) vertices: u64,
}

impl<'a> Attributes<'a> {
    pub(super) fn get(
        &self,
        semantic: Semantic,
        role: &'static str,
    ) -> Result<Option<Accessor<'a>>, ModelError> {
        let index = self.primitive.attributes.get(&Valid(semantic));
        index.map(|index| self.at(role, index.value())).transpose()
    }

    pub(super) fn at(&self, role: &'static str, index: usize) -> Result<Accessor<'a>, ModelError> {
        let accessor = Accessor::new(self.document, role, index)?;
        let (given, vertices) = (accessor.count(), self.vertices);
        if given != vertices {
            return accessor.blame(Err(ModelProblem::UnequalLengths { given, vertices }));
        }
        Ok(accessor)
    }
}

/// A primitive that has triangles, before its data is read.
pub(super) struct Triangles<'a> {
    pub(super) attributes: Attributes<'a>,
    mode: Mode,
    positions: Accessor<'a>,
    indices: Option<Accessor<'a>>,
    normals: Option<Accessor<'a>>,
    tangents: Option<Accessor<'a>>,
    uvs: Option<Accessor<'a>>,
    colors: Option<Accessor<'a>>,
}

impl<'a> Triangles<'a> {
    /// The triangles of a primitive, if it draws any.
    pub(super) fn of(
        document: &'a Document,
        primitive: &'a Primitive,
    ) -> Result<Option<Self>, ModelError> {
        let mode = match primitive.mode {
            Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)) => mode,
            Valid(_) => return Ok(None),
            Invalid => return Err(must_be("mode", "0 to 6").into()),
        };
        let Some(positions) = primitive.attributes.get(&Valid(Semantic::Positions)) else {
            return Ok(None);
        };
        let positions = Accessor::new(document, "POSITION", positions.value())?;
        let attributes = Attributes {
            document,
            primitive,
            vertices: positions.count(),
        };
        let indices = primitive
            .indices
            .map(|index| Accessor::new(document, "indices", index.value())?.with_data());
        let normals = attributes.get(Semantic::Normals, "NORMAL")?;
        let triangles = Self {
            attributes,
            mode,
            positions: positions.with_data()?,
            indices: indices.transpose()?,
            normals,
            // They were made for normals that we do not have.
            tangents: attributes
                .get(Semantic::Tangents, "TANGENT")?
                .filter(|_| normals.is_some()),
            uvs: attributes.get(Semantic::TexCoords(0), "TEXCOORD_0")?,
            colors: attributes.get(Semantic::Colors(0), "COLOR_0")?,
        };
        Ok((triangles.count() > 0).then_some(triangles))
    }

    /// How many vertices and triangles it has.
    pub(super) fn size(&self) -> [u64; 2] {
        [self.positions.count(), self.count()]
    }

    /// A list's unfinished triangle counts, so that it is refused and not skipped.
    fn count(&self) -> u64 {
        let corners = self.indices.unwrap_or(self.positions).count();
        match self.mode {
            Mode::Triangles => corners.div_ceil(3),
            _ => corners.saturating_sub(2),
        }
    }

    /// The values as the file has them, unchecked.
    pub(super) fn read(&self, buffers: &mut Buffers<'_>) -> Result<MeshData, ModelError> {
        let mut mesh = MeshData::new(self.positions.vectors(buffers)?);
        let indices = self.indices.map(|all| all.indices(buffers)).transpose()?;
        mesh.indices = match self.mode {
            Mode::Triangles => indices,
            _ => Some(self.as_list(indices.as_deref())),
        };
        mesh.normals = self.normals.map(|all| all.vectors(buffers)).transpose()?;
        mesh.tangents = self.tangents.map(|all| all.vectors(buffers)).transpose()?;
        mesh.uvs = self.uvs.map(|all| all.vectors(buffers)).transpose()?;
        mesh.colors = self.colors.map(|all| colors(all, buffers)).transpose()?;
        Ok(mesh)
    }

    /// The indices of a strip's or a fan's triangles, which all face the same way.
    fn as_list(&self, indices: Option<&[u32]>) -> Vec<u32> {
        let vertex = |corner: usize| indices.map_or(corner as u32, |all| all[corner]);
        let corners = |at: usize| match self.mode {
            Mode::TriangleFan => [at + 1, at + 2, 0],
            _ => [at, at + 1 + at % 2, at + 2 - at % 2],
        };
        let triangles = 0..self.count() as usize;
        triangles.flat_map(corners).map(vertex).collect()
    }
}

/// Quantized, morphed and skinned directions are only near length 1.
pub(super) fn normalize_directions(mesh: &mut MeshData) {
    let normals = mesh.normals.iter_mut().flatten().map(|it| &mut it[..]);
    let tangents = mesh.tangents.iter_mut().flatten().map(|it| &mut it[..3]);
    for direction in normals.chain(tangents) {
        Vec3::from_slice(direction)
            .normalize_or_zero()
            .write_to_slice(direction);
    }
}

fn colors(accessor: Accessor<'_>, buffers: &mut Buffers<'_>) -> Result<Vec<[f32; 4]>, ModelError> {
    if !accessor.is_vec3() {
        return accessor.vectors(buffers);
    }
    let opaque = |[red, green, blue]: [f32; 3]| [red, green, blue, 1.0];
    Ok(accessor.vectors(buffers)?.into_iter().map(opaque).collect())
}
