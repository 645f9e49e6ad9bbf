//! Adds a primitive's morph targets to it, at the weights that the file starts with.

use compute_scene::MeshData;
use gltf::json;
use gltf::json::mesh::MorphTarget;

use super::buffers::Buffers;
use super::primitives::Attributes;
use crate::models::error::Within;
use crate::models::{ModelError, Place};

pub(super) struct Morphs<'a> {
    attributes: Attributes<'a>,
    weights: &'a [f32],
}

impl<'a> Morphs<'a> {
    pub(super) fn of(attributes: Attributes<'a>, weights: &'a [f32]) -> Self {
        Self {
            attributes,
            weights,
        }
    }

    /// What the morph targets count for against `max_influences`.
    pub(super) fn count(&self) -> u64 {
        let vertices = self.attributes.vertices;
        self.targets()
            .map(|(_, weight)| if weight == 0.0 { 1 } else { vertices.max(1) })
            .fold(0, u64::saturating_add)
    }

    fn targets(&self) -> impl Iterator<Item = (&'a MorphTarget, f32)> {
        let targets = self.attributes.primitive.targets.iter().flatten();
        targets.zip(self.weights.iter().copied())
    }

    pub(super) fn apply(
        &self,
        mesh: &mut MeshData,
        buffers: &mut Buffers<'_>,
    ) -> Result<(), ModelError> {
        for (index, (target, weight)) in self.targets().enumerate() {
            if weight == 0.0 {
                continue;
            }
            let mut offsets = |role, accessor: Option<json::Index<json::Accessor>>| {
                let read =
                    accessor.map(|it| self.attributes.at(role, it.value())?.vectors(buffers));
                let read = read.transpose().within(Place::MorphTarget(index));
                read.map(Option::unwrap_or_default)
            };
            add(
                &mut mesh.positions,
                &offsets("POSITION", target.positions)?,
                weight,
            );
            if let Some(normals) = &mut mesh.normals {
                add(normals, &offsets("NORMAL", target.normals)?, weight);
            }
            if let Some(tangents) = &mut mesh.tangents {
                add(tangents, &offsets("TANGENT", target.tangents)?, weight);
            }
        }
        Ok(())
    }
}

/// A tangent's fourth number, its handedness, has no offset.
fn add<const N: usize>(values: &mut [[f32; N]], offsets: &[[f32; 3]], weight: f32) {
    for (value, offset) in values.iter_mut().zip(offsets) {
        for (lane, by) in value.iter_mut().zip(offset) {
            *lane += weight * by;
        }
    }
}
