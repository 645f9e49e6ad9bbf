//! Walks a scene's nodes, and finds where each mesh is in the world.

use compute_scene::glam::{DMat3, DMat4, DVec3, DVec4, Mat4, Quat, Vec3};
use gltf::json;

use super::document::{Document, item, must_be};
use crate::models::error::Within;
use crate::models::{ModelError, ModelProblem, Place};

/// About what rounding to 32 bits leaves of a number that should be 0, among numbers near 1.
const ROUNDING: f64 = 1e-6;

/// A node that draws a mesh.
pub(super) struct Placed<'a> {
    pub(super) index: usize,
    pub(super) name: &'a str,
    /// It is one of the document's.
    pub(super) mesh: usize,
    pub(super) transform: [f32; 16],
}

/// What a node hands down to its children.
#[derive(Clone, Copy)]
struct Frame {
    world: DMat4,
    /// Decided node by node, because rounding hides it in a product.
    is_flat: bool,
}

const ORIGIN: Frame = Frame {
    world: DMat4::IDENTITY,
    is_flat: false,
};

/// The nodes that are drawn, depth first.
pub(super) fn place_meshes(document: &Document) -> Result<Vec<Placed<'_>>, ModelError> {
    if document.scenes.is_empty() && document.nodes.is_empty() {
        return Ok(each_mesh_at_origin(document));
    }
    let mut placed = Vec::new();
    let mut reached = vec![false; document.nodes.len()];
    // Each node's frame is kept once, however many children wait for it.
    let mut frames = vec![ORIGIN];
    let mut pending: Vec<_> = roots(document)?
        .into_iter()
        .rev()
        .map(|root| (root, 0))
        .collect();
    while let Some((index, parent)) = pending.pop() {
        let (node, place) = (&document.nodes[index], Place::Node(index));
        if std::mem::replace(&mut reached[index], true) {
            return Err(ModelProblem::NodeReachedTwice).within(place);
        }
        let frame = frames[parent].then(node).within(place)?;
        for child in node.children.iter().flatten().rev() {
            item(&document.nodes, "node", child.value()).within(place)?;
            pending.push((child.value(), frames.len()));
        }
        frames.push(frame);

        let Some(mesh) = node.mesh.map(|mesh| mesh.value()) else {
            continue;
        };
        item(&document.meshes, "mesh", mesh).within(place)?;
        // A skinned mesh follows its joints, and never its own node.
        let frame = if node.skin.is_some() { ORIGIN } else { frame };
        placed.extend(frame.invertible().map(|transform| Placed {
            index,
            name: node.name.as_deref().unwrap_or_default(),
            mesh,
            transform,
        }));
    }
    Ok(placed)
}

fn each_mesh_at_origin(document: &Document) -> Vec<Placed<'_>> {
    (document.meshes.iter().enumerate())
        .map(|(index, mesh)| Placed {
            index,
            name: mesh.name.as_deref().unwrap_or_default(),
            mesh: index,
            transform: Mat4::IDENTITY.to_cols_array(),
        })
        .collect()
}

/// The nodes of the default scene or, with no scenes, those that have no parent.
fn roots(document: &Document) -> Result<Vec<usize>, ModelError> {
    if document.scenes.is_empty() {
        let mut is_root = vec![true; document.nodes.len()];
        for child in (document.nodes.iter()).flat_map(|node| node.children.iter().flatten()) {
            if let Some(is_root) = is_root.get_mut(child.value()) {
                *is_root = false;
            }
        }
        return Ok((0..is_root.len()).filter(|&node| is_root[node]).collect());
    }
    let index = document.scene.unwrap_or(0);
    let scene = item(&document.scenes, "scene", index)?;
    for &root in &scene.nodes {
        item(&document.nodes, "node", root).within(Place::Scene(index))?;
    }
    Ok(scene.nodes.clone())
}

impl Frame {
    fn then(&self, node: &json::Node) -> Result<Self, ModelProblem> {
        let local = local_transform(node)?;
        let world = self.world * local;
        if !world.as_mat4().is_finite() {
            return Err(ModelProblem::NotFinite("world transform"));
        }
        let [x, y, z] = [0, 1, 2].map(|axis| local.col(axis).truncate().normalize_or(DVec3::ZERO));
        Ok(Self {
            world,
            is_flat: self.is_flat || x.cross(y).dot(z).abs() < ROUNDING,
        })
    }

    /// The world transform, if it has an inverse in 32 bits.
    fn invertible(&self) -> Option<[f32; 16]> {
        let rounded = self.world.as_mat4();
        let linear = DMat3::from_mat4(rounded.as_dmat4());
        let has_inverse = linear.determinant() != 0.0 && linear.inverse().as_mat3().is_finite();
        (has_inverse && !self.is_flat).then(|| rounded.to_cols_array())
    }
}

fn local_transform(node: &json::Node) -> Result<DMat4, ModelProblem> {
    if let Some(matrix) = &node.matrix {
        let matrix = Mat4::from_cols_array(matrix).as_dmat4();
        if !matrix.is_finite() {
            return Err(ModelProblem::NotFinite("`matrix`"));
        }
        let linear = DMat3::from_mat4(matrix);
        let is_all_zeros = matrix == DMat4::ZERO;
        if !is_all_zeros && !matrix.row(3).abs_diff_eq(DVec4::W, 100.0 * ROUNDING) {
            return Err(must_be(
                "matrix",
                "listed by column, with 0, 0, 0, 1 as its last row",
            ));
        }
        return Ok(DMat4::from_translation(matrix.w_axis.truncate()) * DMat4::from_mat3(linear));
    }
    let rotation = (node.rotation).map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0));
    if rotation.as_dquat().length() == 0.0 {
        return Err(must_be("rotation", "a quaternion of length 1"));
    }
    Ok(DMat4::from_scale_rotation_translation(
        node.scale.map_or(Vec3::ONE, Vec3::from).as_dvec3(),
        rotation.as_dquat().normalize(),
        node.translation.map_or(Vec3::ZERO, Vec3::from).as_dvec3(),
    ))
}
