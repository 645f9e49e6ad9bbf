//! Reads joints and weights, and moves a skinned primitive to where its joints stand.
//!
//! Its stored positions mean nothing by themselves: the inverse bind matrices may also hold a
//! change of axes, or the scale of quantized coordinates.

use compute_scene::MeshData;
use compute_scene::glam::{DMat3, DMat4, DVec3, Mat4, Vec3};
use gltf::json;
use gltf::json::mesh::Semantic;
use gltf::json::validation::Checked::Valid;

use super::accessors::Accessor;
use super::buffers::Buffers;
use super::document::{Document, item, must_be};
use super::hierarchy::Hierarchy;
use super::primitives::Attributes;
use crate::models::error::Within;
use crate::models::limits::within;
use crate::models::{ModelError, ModelLimits, ModelProblem, Place};

/// A skin whose matrices have not been read.
pub(super) struct Skin<'a> {
    index: usize,
    json: &'a json::Skin,
    inverse_binds: Option<Accessor<'a>>,
}

impl<'a> Skin<'a> {
    pub(super) fn of(
        document: &'a Document,
        index: usize,
        limits: &ModelLimits,
    ) -> Result<Self, ModelError> {
        let json = item(&document.skins, "skin", index)?;
        let inverse_binds = json.inverse_bind_matrices.map(|accessor| {
            let accessor = Accessor::new(document, "inverseBindMatrices", accessor.value())?;
            if accessor.count() < json.joints.len() as u64 {
                return accessor.blame(Err(must_be("count", "at least the number of joints")));
            }
            accessor.blame(within("it", accessor.count(), "nodes", limits.max_nodes))?;
            accessor.with_data()
        });
        Ok(Self {
            index,
            json,
            inverse_binds: inverse_binds.transpose().within(Place::Skin(index))?,
        })
    }

    /// What the skin counts for against `max_influences`.
    pub(super) fn count(&self) -> u64 {
        self.inverse_binds
            .map_or(self.json.joints.len() as u64, |all| all.count())
    }

    pub(super) fn joints(
        &self,
        hierarchy: &mut Hierarchy<'_>,
        buffers: &mut Buffers<'_>,
    ) -> Result<Vec<Joint>, ModelError> {
        let place = Place::Skin(self.index);
        let inverse_binds = self.inverse_binds.map(|all| all.vectors::<16>(buffers));
        let inverse_binds = inverse_binds.transpose().within(place)?;
        let joints = self.json.joints.iter().enumerate().map(|(at, node)| {
            let inverse_bind = inverse_binds.as_ref().map(|all| &all[at]);
            let inverse_bind = inverse_bind.map_or(Mat4::IDENTITY, Mat4::from_cols_array);
            let world = hierarchy.world(node.value()).within(place)?;
            Ok(Joint::new(world * inverse_bind.as_dmat4()))
        });
        joints.collect()
    }
}

/// What takes a vertex from the mesh to the world, if one joint alone moves it.
pub(super) struct Joint {
    for_points: DMat4,
    /// The inverse transpose but for its scale, so that a joint with a scale of 0 has one too.
    for_normals: DMat3,
    /// -1 if the joint mirrors, and otherwise 1.
    handedness: f64,
}

impl Joint {
    fn new(for_points: DMat4) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| for_points.col(axis).truncate());
        let handedness = if x.cross(y).dot(z) < 0.0 { -1.0 } else { 1.0 };
        Self {
            for_points,
            for_normals: DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * handedness,
            handedness,
        }
    }
}

/// A primitive's pairs of `JOINTS_n` and `WEIGHTS_n`, each of which has four joints for a vertex.
pub(super) struct Influences<'a> {
    attributes: Attributes<'a>,
    sets: u32,
}

/// A joint's place in its skin, and its weight.
type Influence = (u16, f32);

impl<'a> Influences<'a> {
    /// The influences of a primitive, if it has a pair.
    pub(super) fn of(attributes: Attributes<'a>) -> Option<Self> {
        let has = |semantic| {
            attributes
                .primitive
                .attributes
                .contains_key(&Valid(semantic))
        };
        let sets =
            (0..).find(|&set| !has(Semantic::Joints(set)) || !has(Semantic::Weights(set)))?;
        (sets > 0).then_some(Self { attributes, sets })
    }

    /// What the influences count for against `max_influences`.
    pub(super) fn count(&self) -> u64 {
        u64::from(self.sets).saturating_mul(self.attributes.vertices.max(1))
    }

    /// Gives each vertex its four heaviest joints. With a `skin`, all its joints also move it.
    pub(super) fn apply(
        &self,
        mesh: &mut MeshData,
        skin: Option<&[Joint]>,
        buffers: &mut Buffers<'_>,
    ) -> Result<(), ModelError> {
        let mut heaviest = self.set(0, buffers)?;
        let mut blend = skin.map(|skin| Blend::new(skin, mesh));
        blend.iter_mut().try_for_each(|it| it.add(&heaviest))?;
        for set in 1..self.sets {
            let more = self.set(set, buffers)?;
            blend.iter_mut().try_for_each(|it| it.add(&more))?;
            for (kept, more) in heaviest.iter_mut().zip(more) {
                let mut both = [*kept, more];
                both.as_flattened_mut().sort_by(|a, b| b.1.total_cmp(&a.1));
                *kept = both[0];
            }
        }

        // Exporters leave vertices without weights, and viewers give those to their first joint.
        let mut weightless = vec![[(0, 0.0); 4]; heaviest.len()];
        for (kept, stand_in) in heaviest.iter_mut().zip(&mut weightless) {
            let sum: f32 = kept.iter().map(|(_, weight)| weight).sum();
            if sum == 0.0 {
                kept[0].1 = 1.0;
                *stand_in = *kept;
            } else {
                *kept = kept.map(|(joint, weight)| (joint, weight / sum));
            }
        }
        if let Some(mut blend) = blend {
            blend.add(&weightless)?;
            let sums = blend.sums;
            place(mesh, &sums);
        }
        mesh.joints = Some(heaviest.iter().map(|four| four.map(|it| it.0)).collect());
        mesh.weights = Some(heaviest.iter().map(|four| four.map(|it| it.1)).collect());
        Ok(())
    }

    fn set(&self, set: u32, buffers: &mut Buffers<'_>) -> Result<Vec<[Influence; 4]>, ModelError> {
        let mut read = |semantic, role, is_valid: fn(f32) -> bool, expected| {
            let Some(accessor) = self.attributes.get(semantic, role)? else {
                return Ok(Vec::new());
            };
            let values = accessor.vectors::<4>(buffers)?;
            let are_valid = values.as_flattened().iter().copied().all(is_valid);
            accessor.blame(
                are_valid
                    .then_some(values)
                    .ok_or(must_be("values", expected)),
            )
        };
        let (joints, weights) = match set {
            0 => ("JOINTS_0", "WEIGHTS_0"),
            _ => ("JOINTS_n", "WEIGHTS_n"),
        };
        let joints = read(
            Semantic::Joints(set),
            joints,
            |joint| f32::from(joint as u16) == joint,
            "whole numbers from 0 to 65535",
        )?;
        let weights = read(
            Semantic::Weights(set),
            weights,
            f32::is_finite,
            "finite numbers",
        )?;
        let pairs = joints.iter().zip(weights).map(|(joints, weights)| {
            std::array::from_fn(|at| (joints[at] as u16, weights[at].max(0.0)))
        });
        Ok(pairs.collect())
    }
}

/// Where the joints so far would each put the vertices of a mesh.
struct Blend<'a> {
    skin: &'a [Joint],
    mesh: &'a MeshData,
    sums: Vec<Sum>,
}

/// For one vertex, each summed by weight.
#[derive(Clone, Default)]
struct Sum {
    position: DVec3,
    normal: Vec3,
    tangent: Vec3,
    handedness: f64,
    weight: f64,
}

impl<'a> Blend<'a> {
    fn new(skin: &'a [Joint], mesh: &'a MeshData) -> Self {
        let sums = vec![Sum::default(); mesh.positions.len()];
        Self { skin, mesh, sums }
    }

    fn add(&mut self, set: &[[Influence; 4]]) -> Result<(), ModelProblem> {
        let wide = |vector: &[f32]| Vec3::from_slice(vector).as_dvec3();
        for (vertex, (sum, four)) in self.sums.iter_mut().zip(set).enumerate() {
            for &(index, weight) in four.iter().filter(|(_, weight)| *weight > 0.0) {
                let joint = self
                    .skin
                    .get(usize::from(index))
                    .ok_or(ModelProblem::NoSuchJoint {
                        vertex,
                        joint: index,
                        count: self.skin.len(),
                    })?;
                let share = |direction: DVec3| direction.normalize_or_zero().as_vec3() * weight;
                if let Some(normals) = &self.mesh.normals {
                    sum.normal += share(joint.for_normals * wide(&normals[vertex]));
                }
                if let Some(tangents) = &self.mesh.tangents {
                    sum.tangent +=
                        share(DMat3::from_mat4(joint.for_points) * wide(&tangents[vertex]));
                }
                let (weight, position) = (f64::from(weight), wide(&self.mesh.positions[vertex]));
                sum.position += (joint.for_points * position.extend(1.0)).truncate() * weight;
                sum.handedness += joint.handedness * weight;
                sum.weight += weight;
            }
        }
        Ok(())
    }
}

/// Puts each vertex at its mean. A mesh that its joints mirror keeps its front in front.
fn place(mesh: &mut MeshData, sums: &[Sum]) {
    let is_mirrored = sums.iter().map(|sum| sum.handedness).sum::<f64>() < 0.0;
    for (position, sum) in mesh.positions.iter_mut().zip(sums) {
        *position = (sum.position / sum.weight).as_vec3().to_array();
    }
    for (normal, sum) in mesh.normals.iter_mut().flatten().zip(sums) {
        *normal = sum.normal.to_array();
    }
    for (tangent, sum) in mesh.tangents.iter_mut().flatten().zip(sums) {
        let handedness = if is_mirrored { -tangent[3] } else { tangent[3] };
        *tangent = sum.tangent.extend(handedness).to_array();
    }
    if is_mirrored {
        let indices = mesh
            .indices
            .get_or_insert_with(|| (0..sums.len() as u32).collect());
        for triangle in indices.chunks_exact_mut(3) {
            triangle.swap(1, 2);
        }
    }
}
