//! `EXT_mesh_gpu_instancing`: a node that draws its mesh many times.

use compute_scene::glam::DMat4;

use super::accessors::Accessor;
use super::buffers::Buffers;
use super::document::{Document, Node, must_be};
use super::hierarchy::composed;
use crate::models::ModelError;

/// The instances of a node, before their transforms are read. A plain node has one.
pub(super) struct Instances<'a> {
    count: u64,
    translations: Option<Accessor<'a>>,
    rotations: Option<Accessor<'a>>,
    scales: Option<Accessor<'a>>,
}

impl<'a> Instances<'a> {
    pub(super) fn of(document: &'a Document, node: Option<&Node>) -> Result<Self, ModelError> {
        let instancing = node.and_then(|node| node.extensions.as_ref()?.instancing.as_ref());
        let mut count = None;
        let mut attribute = |role| {
            let Some(&index) = instancing.and_then(|it| it.attributes.get(role)) else {
                return Ok(None);
            };
            let accessor = Accessor::new(document, role, index)?;
            if *count.get_or_insert(accessor.count()) != accessor.count() {
                let expected = "the same for every attribute of the instances";
                return accessor.blame(Err(must_be("count", expected)));
            }
            Ok(Some(accessor))
        };
        Ok(Self {
            translations: attribute("TRANSLATION")?,
            rotations: attribute("ROTATION")?,
            scales: attribute("SCALE")?,
            count: count.unwrap_or(1),
        })
    }

    /// The number of instances, which has to be within the limits before anything is read.
    pub(super) fn count(&self) -> u64 {
        self.count
    }

    /// From each instance to its node.
    pub(super) fn transforms(&self, buffers: &mut Buffers<'_>) -> Result<Vec<DMat4>, ModelError> {
        let translations = self.translations.map(|it| it.vectors(buffers));
        let translations = translations.transpose()?;
        let rotations = self.rotations.map(|all| all.vectors(buffers)).transpose()?;
        let scales = self.scales.map(|all| all.vectors(buffers)).transpose()?;
        let each = (0..self.count as usize).map(|at| {
            composed(
                translations.as_ref().map(|all| all[at]),
                rotations.as_ref().map(|all| all[at]),
                scales.as_ref().map(|all| all[at]),
            )
        });
        Ok(each.collect::<Result<_, _>>()?)
    }
}
