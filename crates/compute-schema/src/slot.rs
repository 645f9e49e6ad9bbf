//! The flat list of bindings that both the WGSL declarations and the bind group layout are made
//! from.

use crate::{BufferBinding, SampledTexture, StorageTexture};

/// One `@binding` of group 0. Its index in the lowered list is its binding number.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slot {
    /// The WGSL variable.
    pub name: String,
    /// What is bound there.
    pub kind: SlotKind,
    /// Who fills the slot.
    pub filled_by: FilledBy,
    /// The index of the `bindings:` entry that the slot comes from. The params uniform has none.
    pub declared_by: Option<usize>,
    /// Whether the slot holds the entry's live counter, `NAME_count`, instead of its elements.
    pub is_counter: bool,
    /// What of the mesh or the scene goes there, if one of them fills it.
    pub supplied: Option<Supplied>,
}

/// The kinds of resource a bind group can hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotKind {
    /// A storage buffer.
    Storage(BufferBinding),
    /// A uniform buffer holding the WGSL type of this name.
    Uniform(String),
    /// A texture that is sampled or loaded from.
    Texture(SampledTexture),
    /// A storage texture.
    StorageTexture(StorageTexture),
    /// `sampler`.
    Sampler,
    /// `sampler_comparison`.
    ComparisonSampler,
    /// `acceleration_structure`, on the hardware ray backend.
    AccelerationStructure,
}

/// Where the resource in a slot comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FilledBy {
    /// The dispatch names the resource.
    Caller,
    /// The dispatch's params.
    Params,
    /// The mesh of a `vertices` binding: its vertices or their layout.
    Mesh,
    /// The scene behind an `acceleration_structure` binding.
    Scene,
    /// The live count of the buffer in the declared binding with this index.
    LiveCount(usize),
}

/// A resource that a mesh or a scene brings to a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Supplied {
    /// The mesh's vertices.
    Vertices,
    /// The uniform that says how the vertices lie.
    VertexLayout,
    /// The acceleration structure or, with software rays, the nodes of the trees.
    RayHierarchy,
    /// Each object's transform, mesh and material.
    RayInstances,
    /// Each triangle's normals and uvs.
    RaySurfaces,
    /// The materials.
    RayMaterials,
    /// Each triangle's corners, for software rays.
    RayTriangles,
}

/// How rays are traced, which decides what an `acceleration_structure` lowers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RayBackend {
    /// Ray queries, and three storage buffers.
    Hardware,
    /// A hierarchy traversed in WGSL, and five storage buffers.
    Software,
}

impl RayBackend {
    /// The name that scripts see.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Hardware => "hardware",
            Self::Software => "software",
        }
    }
}
