//! Walks a scene's nodes, and finds where each mesh is in the world.

use compute_scene::glam::{DMat3, DMat4, DVec3, DVec4, Mat4, Quat, Vec3};

use super::document::{Document, Node, item, must_be};
use crate::models::error::Within;
use crate::models::{ModelError, ModelProblem, Place};

/// About what rounding to 32 bits leaves of a number that should be 0, among numbers near 1.
const ROUNDING: f64 = 1e-6;

/// What an axis with a scale of 0 is given instead, as a share of the shorter of the other two.
/// Such a mesh is drawn flat, and rays need its transform to have an inverse.
const FLATTENED: f64 = 1e-6;

/// A node that draws a mesh.
pub(super) struct Placed<'a> {
    pub(super) index: usize,
    pub(super) name: &'a str,
    /// An index that is valid among the document's meshes.
    pub(super) mesh: usize,
    /// `None` in a file with no nodes.
    pub(super) node: Option<&'a Node>,
    pub(super) frame: Frame,
}

/// What a node hands down to its children.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    world: DMat4,
    /// Decided node by node, because rounding hides it in a product.
    is_singular: bool,
    is_hidden: bool,
}

/// The frames of the nodes that have been reached.
pub(super) struct Hierarchy<'a> {
    document: &'a Document,
    parents: Vec<Option<usize>>,
    frames: Vec<Option<Frame>>,
}

impl<'a> Hierarchy<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        let mut parents = vec![None; document.nodes.len()];
        for (index, node) in document.nodes.iter().enumerate() {
            for child in node.children().filter(|&at| at < document.nodes.len()) {
                parents[child] = Some(index);
            }
        }
        Self {
            document,
            frames: vec![None; parents.len()],
            parents,
        }
    }

    /// The nodes that are drawn, depth first. It comes before any call of [`world`](Self::world).
    pub(super) fn place_meshes(&mut self) -> Result<Vec<Placed<'a>>, ModelError> {
        let document = self.document;
        if document.scenes.is_empty() && document.nodes.is_empty() {
            return Ok(each_mesh_at_origin(document));
        }
        let mut placed = Vec::new();
        let mut pending = Vec::from_iter(self.roots()?.into_iter().rev().map(|root| (root, None)));
        while let Some((index, parent)) = pending.pop() {
            let (node, place) = (&document.nodes[index], Place::Node(index));
            let frame = self.reach(index, parent)?;
            for child in node.children().rev() {
                item(&document.nodes, "node", child).within(place)?;
                pending.push((child, Some(index)));
            }

            let Some(mesh) = node.mesh.map(|mesh| mesh.value()) else {
                continue;
            };
            item(&document.meshes, "mesh", mesh).within(place)?;
            if !frame.is_hidden && (node.skin.is_some() || frame.invertible().is_some()) {
                placed.push(Placed {
                    index,
                    name: node.name.as_deref().unwrap_or_default(),
                    mesh,
                    node: Some(node),
                    frame,
                });
            }
        }
        Ok(placed)
    }

    /// The world transform of any node, even one outside the scene.
    pub(super) fn world(&mut self, index: usize) -> Result<DMat4, ModelError> {
        item(&self.document.nodes, "node", index)?;
        let ancestors = std::iter::successors(Some(index), |&node| self.parents[node]);
        let unreached = ancestors.take_while(|&node| self.frames[node].is_none());
        // In a cycle, one of this many is reached twice.
        let unreached = Vec::from_iter(unreached.take(self.frames.len() + 1));
        for &node in unreached.iter().rev() {
            self.reach(node, self.parents[node])?;
        }
        Ok(self.frames[index].unwrap_or(Frame::ORIGIN).world)
    }

    fn reach(&mut self, index: usize, parent: Option<usize>) -> Result<Frame, ModelError> {
        let (node, place) = (&self.document.nodes[index], Place::Node(index));
        if self.frames[index].is_some() {
            return Err(ModelProblem::NodeReachedTwice).within(place);
        }
        let above = parent
            .and_then(|parent| self.frames[parent])
            .unwrap_or(Frame::ORIGIN);
        let mut frame = local_transform(node)
            .and_then(|local| above.then(local))
            .within(place)?;
        frame.is_hidden |= node.is_hidden();
        Ok(*self.frames[index].insert(frame))
    }

    /// The nodes of the default scene or, with no scenes, those that have no parent.
    fn roots(&self) -> Result<Vec<usize>, ModelError> {
        let document = self.document;
        if document.scenes.is_empty() {
            let all = 0..document.nodes.len();
            return Ok(all.filter(|&node| self.parents[node].is_none()).collect());
        }
        let index = document.scene.unwrap_or(0);
        let scene = item(&document.scenes, "scene", index)?;
        for &root in &scene.nodes {
            item(&document.nodes, "node", root).within(Place::Scene(index))?;
        }
        Ok(scene.nodes.clone())
    }
}

fn each_mesh_at_origin(document: &Document) -> Vec<Placed<'_>> {
    document
        .meshes
        .iter()
        .enumerate()
        .map(|(index, mesh)| Placed {
            index,
            name: mesh.name.as_deref().unwrap_or_default(),
            mesh: index,
            node: None,
            frame: Frame::ORIGIN,
        })
        .collect()
}

impl Frame {
    pub(super) const ORIGIN: Self = Self {
        world: DMat4::IDENTITY,
        is_singular: false,
        is_hidden: false,
    };

    pub(super) fn then(&self, local: DMat4) -> Result<Self, ModelProblem> {
        let local = thickened(local);
        let world = self.world * local;
        if !world.as_mat4().is_finite() {
            return Err(ModelProblem::NotFinite("world transform"));
        }
        let [x, y, z] = [0, 1, 2].map(|axis| local.col(axis).truncate().normalize_or(DVec3::ZERO));
        Ok(Self {
            world,
            is_singular: self.is_singular || x.cross(y).dot(z).abs() < ROUNDING,
            ..*self
        })
    }

    /// The world transform, if it has an inverse in 32 bits.
    pub(super) fn invertible(&self) -> Option<[f32; 16]> {
        let rounded = self.world.as_mat4();
        let linear = DMat3::from_mat4(rounded.as_dmat4());
        let has_inverse = linear.determinant() != 0.0 && linear.inverse().as_mat3().is_finite();
        (has_inverse && !self.is_singular).then(|| rounded.to_cols_array())
    }
}

/// Gives the least depth to a transform that has a scale of 0 along exactly one axis.
fn thickened(mut local: DMat4) -> DMat4 {
    for axis in 0..3 {
        let [own, a, b] = [0, 1, 2].map(|step| local.col((axis + step) % 3).truncate());
        if own == DVec3::ZERO {
            let length = FLATTENED * a.length().min(b.length());
            *local.col_mut(axis) = (a.cross(b).normalize_or_zero() * length).extend(0.0);
        }
    }
    local
}

fn local_transform(node: &Node) -> Result<DMat4, ModelProblem> {
    let Some(matrix) = &node.matrix else {
        return composed(node.translation, node.rotation, node.scale);
    };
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
    Ok(DMat4::from_translation(matrix.w_axis.truncate()) * DMat4::from_mat3(linear))
}

/// The transform of a node or an instance, from those of its three parts that it has.
pub(super) fn composed(
    translation: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
) -> Result<DMat4, ModelProblem> {
    let rotation = rotation.map_or(Quat::IDENTITY, Quat::from_array).as_dquat();
    if rotation.length() == 0.0 {
        return Err(must_be("rotation", "a quaternion of length 1"));
    }
    Ok(DMat4::from_scale_rotation_translation(
        scale.map_or(Vec3::ONE, Vec3::from).as_dvec3(),
        rotation.normalize(),
        translation.map_or(Vec3::ZERO, Vec3::from).as_dvec3(),
    ))
}
