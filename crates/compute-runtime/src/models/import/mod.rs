//! The glTF decoder.
//!
//! The `gltf` crate gives only the types of the JSON: its own readers panic on bad indices and
//! offsets, and its validation refuses mistakes in parts of a file that are never used here.

mod accessors;
mod buffers;
mod container;
mod document;
mod hierarchy;
mod instances;
mod materials;
mod morphs;
mod parts;
mod primitives;
mod skins;

use compute_assets::Limits;
use compute_scene::MeshData;

use self::buffers::Buffers;
use self::document::Document;
use self::hierarchy::{Frame, Hierarchy, Placed};
use self::instances::Instances;
use self::parts::{Part, Plan};
use super::error::Within;
use super::limits::{admit, within};
use super::{ModelError, ModelNode, ModelProblem, Place, ReadBuffer};

/// Each node repeats its name for each of its primitives.
const MAX_NAME_CHARS: usize = 256;

pub(super) fn read(
    file: &[u8],
    limits: &Limits,
    read_buffer: &mut ReadBuffer<'_>,
) -> Result<(Vec<MeshData>, Vec<ModelNode>), ModelError> {
    let (json, binary) = container::split(file)?;
    let document = Document::parse(&json, &limits.model)?;
    let mut hierarchy = Hierarchy::new(&document);
    let placed = hierarchy.place_meshes()?;

    // Everything is counted before any data is read.
    let of_node = |at: &Placed<'_>| Instances::of(&document, at.node).within(Place::Node(at.index));
    let instances = placed.iter().map(of_node).collect::<Result<Vec<_>, _>>()?;
    let node_count = placed
        .iter()
        .zip(&instances)
        .map(|(at, instances)| {
            let primitives = document.meshes[at.mesh].primitives.len() as u64;
            primitives.saturating_mul(instances.count().max(1))
        })
        .fold(0, u64::saturating_add);
    within("the model", node_count, "nodes", limits.model.max_nodes)?;
    let mut plan = Plan::new(&document, &limits.model);
    let parts_of_nodes = Result::<Vec<_>, _>::from_iter(placed.iter().map(|at| plan.add(at)))?;
    let sizes = plan.parts.iter().map(|part| part.size());
    admit(&limits.model, "the model", sizes)?;

    let mut buffers = Buffers::new(
        &document,
        binary.as_deref(),
        limits.max_file_bytes,
        read_buffer,
    );
    let read = |part: &Part<'_>| part.read(&mut hierarchy, &mut buffers);
    let parts = plan.parts.iter().map(read).collect::<Result<_, _>>()?;

    let mut nodes = Vec::new();
    for ((at, instances), own_parts) in placed.iter().zip(instances).zip(parts_of_nodes) {
        if own_parts.is_empty() {
            continue;
        }
        let place = Place::Node(at.index);
        let name = String::from_iter(at.name.chars().take(MAX_NAME_CHARS));
        for instance in instances.transforms(&mut buffers).within(place)? {
            for part in own_parts.clone() {
                let planned = &plan.parts[part];
                // A skinned part follows its joints, and never its own node.
                let frame = if planned.is_skinned() {
                    Frame::ORIGIN
                } else {
                    at.frame
                };
                let transform = frame.then(instance).within(place)?.invertible();
                nodes.extend(transform.map(|transform| ModelNode {
                    index: at.index as u32,
                    name: name.clone(),
                    part,
                    transform,
                    material: planned.surface.material,
                }));
            }
        }
    }
    if nodes.is_empty() {
        return Err(ModelProblem::NoTriangles.into());
    }
    Ok((parts, nodes))
}
