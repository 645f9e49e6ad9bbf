//! A model's nodes as one mesh.

use compute_scene::MeshData;
use compute_scene::glam::{DMat3, DVec3, Mat4, Vec3};

use super::error::Within;
use super::limits::admit;
use super::{Model, ModelError, ModelNode, ModelProblem, Place};

impl Model {
    /// Every node in one indexed mesh of the full layout, in world space and in the order of
    /// [`nodes`](Self::nodes).
    ///
    /// It always has normals and node indices. It has any other attribute that some part has, and
    /// the other parts get the default.
    ///
    /// # Errors
    /// If the merged mesh is over the limits, or a transform makes it infinite.
    pub fn merged(&self) -> Result<MeshData, ModelError> {
        self.merge().map_err(|error| error.in_file(&self.file))
    }

    fn merge(&self) -> Result<MeshData, ModelError> {
        // The fields are public, so they may no longer be as they were decoded.
        for part in &self.parts {
            part.check().map_err(ModelProblem::Mesh)?;
        }
        let part = |node| self.part_of(node).within(place_of(node));
        let parts = self.nodes.iter().map(part);
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let size = |part: &&MeshData| {
            [part.positions.len(), part.triangles().len()].map(|count| count as u64)
        };
        admit(&self.limits, "the merged mesh", parts.iter().map(size))?;

        let any = |has: fn(&MeshData) -> bool| parts.iter().any(|part| has(part));
        let mut merged = MeshData::default();
        merged.tangents = any(|part| part.tangents.is_some()).then(Vec::new);
        merged.uvs = any(|part| part.uvs.is_some()).then(Vec::new);
        merged.colors = any(|part| part.colors.is_some()).then(Vec::new);
        merged.joints = any(|part| part.joints.is_some()).then(Vec::new);
        merged.weights = any(|part| part.weights.is_some()).then(Vec::new);

        let mut computed = vec![None; self.parts.len()];
        for (node, part) in self.nodes.iter().zip(&parts) {
            let normals = match &part.normals {
                Some(given) => given,
                None => computed[node.part].get_or_insert_with(|| part.computed_normals()),
            };
            append(&mut merged, node, part, normals).within(place_of(node))?;
        }
        if merged.positions.is_empty() {
            return Err(ModelProblem::NoTriangles.into());
        }
        Ok(merged)
    }

    fn part_of(&self, node: &ModelNode) -> Result<&MeshData, ModelProblem> {
        self.parts.get(node.part).ok_or(ModelProblem::NoSuch {
            what: "part",
            index: node.part,
            count: self.parts.len(),
        })
    }
}

fn place_of(node: &ModelNode) -> Place {
    Place::Node(node.index as usize)
}

fn append(
    merged: &mut MeshData,
    node: &ModelNode,
    part: &MeshData,
    normals: &[[f32; 3]],
) -> Result<(), ModelProblem> {
    let world = Mat4::from_cols_array(&node.transform).as_dmat4();
    let linear = DMat3::from_mat4(world);
    let is_mirrored = linear.determinant() < 0.0;
    let first = merged.positions.len();
    let end = first + part.positions.len();

    let moved = |position: &[f32; 3]| narrow(world.transform_point3(widen(*position)));
    merged.positions.extend(part.positions.iter().map(moved));
    let added = merged.positions[first..].as_flattened();
    if !added.iter().all(|value| value.is_finite()) {
        return Err(ModelProblem::NotFinite("transformed mesh"));
    }

    let indices = merged.indices.get_or_insert_default();
    for [a, b, c] in part.triangles() {
        let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
        indices.extend(corners.map(|corner| first as u32 + corner));
    }

    let for_normals = linear.inverse().transpose();
    let turned = |normal: &[f32; 3]| narrow((for_normals * widen(*normal)).normalize_or(DVec3::Y));
    let all_normals = merged.normals.get_or_insert_default();
    all_normals.extend(normals.iter().map(turned));

    if let Some(tangents) = &mut merged.tangents {
        let mirror = if is_mirrored { -1.0 } else { 1.0 };
        for (vertex, normal) in all_normals[first..].iter().enumerate() {
            let given = part.tangents.as_ref().and_then(|all| {
                let [x, y, z, handedness] = all[vertex];
                let direction = (linear * widen([x, y, z])).try_normalize()?;
                Some((direction, handedness * mirror))
            });
            let across = || (widen(*normal).any_orthonormal_vector(), 1.0);
            let (direction, handedness) = given.unwrap_or_else(across);
            tangents.push(direction.as_vec3().extend(handedness).to_array());
        }
    }
    extend(&mut merged.uvs, part.uvs.as_deref(), end, [0.0; 2]);
    extend(&mut merged.colors, part.colors.as_deref(), end, [1.0; 4]);
    extend(&mut merged.joints, part.joints.as_deref(), end, [0; 4]);
    extend(&mut merged.weights, part.weights.as_deref(), end, [0.0; 4]);
    let node_indices = merged.node_indices.get_or_insert_default();
    node_indices.resize(end, node.index);
    Ok(())
}

/// Adds a part's values, or else the default, to an attribute that the merged mesh has.
fn extend<T: Copy>(merged: &mut Option<Vec<T>>, part: Option<&[T]>, end: usize, default: T) {
    if let Some(all) = merged {
        all.extend(part.unwrap_or_default());
        all.resize(end, default);
    }
}

fn widen(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

fn narrow(vector: DVec3) -> [f32; 3] {
    vector.as_vec3().to_array()
}
