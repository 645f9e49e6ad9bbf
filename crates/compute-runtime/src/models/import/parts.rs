//! The parts of a model: each primitive in use, once for each pose that nodes give it.

use std::collections::HashMap;
use std::ops::Range;

use compute_scene::MeshData;

use super::buffers::Buffers;
use super::document::{Document, item};
use super::hierarchy::{Hierarchy, Placed};
use super::materials::Surface;
use super::morphs::Morphs;
use super::primitives::{Triangles, normalize_directions};
use super::skins::{Influences, Skin};
use crate::models::error::Within;
use crate::models::limits::within;
use crate::models::{ModelError, ModelLimits, ModelProblem, Place};

/// The parts that the nodes so far need.
pub(super) struct Plan<'a> {
    pub(super) parts: Vec<Part<'a>>,
    document: &'a Document,
    limits: &'a ModelLimits,
    /// The surface of each material. A mistake in one counts only if it is used.
    surfaces: Vec<Result<Surface, ModelProblem>>,
    planned: HashMap<Pose, Range<usize>>,
    influences: u64,
}

/// What nodes must have in common to share their parts.
#[derive(PartialEq, Eq, Hash)]
struct Pose {
    mesh: usize,
    skin: Option<usize>,
    /// The bits of the node's own morph weights.
    weights: Option<Vec<u32>>,
}

/// A part whose data has not been read.
pub(super) struct Part<'a> {
    pub(super) surface: Surface,
    mesh: usize,
    primitive: usize,
    triangles: Triangles<'a>,
    morphs: Morphs<'a>,
    influences: Option<Influences<'a>>,
    /// The skin, which only a part with influences has.
    skin: Option<Skin<'a>>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(document: &'a Document, limits: &'a ModelLimits) -> Self {
        Self {
            parts: Vec::new(),
            document,
            limits,
            surfaces: document.materials.iter().map(Surface::of).collect(),
            planned: HashMap::new(),
            influences: 0,
        }
    }

    /// Gives the parts that a node draws, and plans them unless an earlier node has.
    pub(super) fn add(&mut self, at: &Placed<'a>) -> Result<Range<usize>, ModelError> {
        let own_weights = at.node.and_then(|node| node.weights.as_deref());
        let pose = Pose {
            mesh: at.mesh,
            skin: at.node.and_then(|node| Some(node.skin?.value())),
            weights: own_weights.map(|all| all.iter().map(|it| it.to_bits()).collect()),
        };
        if let Some(parts) = self.planned.get(&pose) {
            return Ok(parts.clone());
        }
        let (mesh, first) = (&self.document.meshes[at.mesh], self.parts.len());
        let weights = own_weights.or(mesh.weights.as_deref()).unwrap_or_default();
        for primitive in 0..mesh.primitives.len() {
            let planned = self.part(at.mesh, primitive, weights);
            let planned = planned.within(Place::Primitive(primitive));
            let Some(mut part) = planned.within(Place::Mesh(at.mesh))? else {
                continue;
            };
            if let (Some(skin), Some(_)) = (pose.skin, &part.influences) {
                let skin = Skin::of(self.document, skin, self.limits);
                part.skin = Some(skin.within(Place::Node(at.index))?);
            }
            self.influences = self.influences.saturating_add(part.influence_count());
            let limit = self.limits.max_influences;
            within("the model", self.influences, "influences", limit)?;
            self.parts.push(part);
        }
        self.planned.insert(pose, first..self.parts.len());
        Ok(first..self.parts.len())
    }

    /// `None` for a primitive that draws no triangles.
    fn part(
        &self,
        mesh: usize,
        primitive: usize,
        weights: &'a [f32],
    ) -> Result<Option<Part<'a>>, ModelError> {
        let json = &self.document.meshes[mesh].primitives[primitive];
        let Some(triangles) = Triangles::of(self.document, json)? else {
            return Ok(None);
        };
        let surface = match json.material.map(|material| material.value()) {
            None => Surface::of(&Default::default())?,
            Some(at) => item(&self.surfaces, "material", at)?
                .clone()
                .within(Place::Material(at))?,
        };
        Ok(Some(Part {
            surface,
            mesh,
            primitive,
            morphs: Morphs::of(triangles.attributes, weights),
            influences: Influences::of(triangles.attributes),
            skin: None,
            triangles,
        }))
    }
}

impl Part<'_> {
    /// How many vertices and triangles it has.
    pub(super) fn size(&self) -> [u64; 2] {
        self.triangles.size()
    }

    /// Whether the part's vertices are read in world space.
    pub(super) fn is_skinned(&self) -> bool {
        self.skin.is_some()
    }

    fn influence_count(&self) -> u64 {
        let influences = self.influences.as_ref().map_or(0, Influences::count);
        let joints = self.skin.as_ref().map_or(0, Skin::count);
        let morphs = self.morphs.count();
        morphs.saturating_add(influences).saturating_add(joints)
    }

    pub(super) fn read(
        &self,
        hierarchy: &mut Hierarchy<'_>,
        buffers: &mut Buffers<'_>,
    ) -> Result<MeshData, ModelError> {
        let joints = self.skin.as_ref().map(|it| it.joints(hierarchy, buffers));
        let joints = joints.transpose()?;
        let mut read = || -> Result<_, ModelError> {
            let mut mesh = self.triangles.read(buffers)?;
            self.morphs.apply(&mut mesh, buffers)?;
            if let Some(influences) = &self.influences {
                influences.apply(&mut mesh, joints.as_deref(), buffers)?;
            }
            self.surface.transform_uvs(&mut mesh);
            mesh.check().map_err(ModelProblem::Mesh)?;
            normalize_directions(&mut mesh);
            Ok(mesh)
        };
        read()
            .within(Place::Primitive(self.primitive))
            .within(Place::Mesh(self.mesh))
    }
}
