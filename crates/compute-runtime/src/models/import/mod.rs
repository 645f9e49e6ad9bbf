//! The glTF decoder.
//!
//! The `gltf` crate gives only the types of the JSON: its own readers panic on bad indices and
//! offsets, and its validation refuses mistakes in parts of a file that are never used here.

mod accessors;
mod buffers;
mod container;
mod document;
mod hierarchy;
mod materials;
mod primitives;

use compute_scene::{Material, MeshData};

use self::buffers::Buffers;
use self::document::{Document, item};
use self::primitives::Triangles;
use super::error::Within;
use super::limits::within;
use super::{ModelError, ModelNode, ModelProblem, Place, ReadBuffer};
use crate::assets::Limits;

/// Each node repeats its name for each of its primitives.
const MAX_NAME_CHARS: usize = 256;

pub(super) fn read(
    file: &[u8],
    limits: &Limits,
    read_buffer: &mut ReadBuffer<'_>,
) -> Result<(Vec<MeshData>, Vec<ModelNode>), ModelError> {
    let (json, binary) = container::split(file)?;
    let document = Document::parse(json, &limits.model)?;
    let placed = hierarchy::place_meshes(&document)?;

    // Everything is counted before any data is read.
    let mut planned = Vec::new();
    let mut parts_of_mesh = vec![None; document.meshes.len()];
    let mut node_count = 0;
    for node in &placed {
        if parts_of_mesh[node.mesh].is_none() {
            let first = planned.len();
            planned.extend(plan_mesh(&document, node.mesh).within(Place::Mesh(node.mesh))?);
            parts_of_mesh[node.mesh] = Some(first..planned.len());
        }
        node_count += parts_of_mesh[node.mesh]
            .as_ref()
            .map_or(0, |parts| parts.len() as u64);
    }
    if planned.is_empty() {
        return Err(ModelProblem::NoTriangles.into());
    }
    within("the model", node_count, "nodes", limits.model.max_nodes)?;
    (limits.model).admit(
        "the model",
        planned.iter().map(|part| part.triangles.size()),
    )?;

    let mut buffers = Buffers::new(&document, binary, limits.max_file_bytes, read_buffer);
    let parts = planned.iter().map(|part| {
        (part.triangles.read(&mut buffers))
            .within(Place::Primitive(part.primitive))
            .within(Place::Mesh(part.mesh))
    });
    let parts = parts.collect::<Result<_, _>>()?;

    let mut nodes = Vec::new();
    for node in &placed {
        nodes.extend(
            parts_of_mesh[node.mesh]
                .clone()
                .into_iter()
                .flatten()
                .map(|part| ModelNode {
                    index: node.index as u32,
                    name: node.name.chars().take(MAX_NAME_CHARS).collect(),
                    part,
                    transform: node.transform,
                    material: planned[part].material,
                }),
        );
    }
    Ok((parts, nodes))
}

/// A part whose data has not been read.
struct Planned<'a> {
    mesh: usize,
    primitive: usize,
    triangles: Triangles<'a>,
    material: Material,
}

fn plan_mesh(document: &Document, mesh: usize) -> Result<Vec<Planned<'_>>, ModelError> {
    let mut planned = Vec::new();
    for (index, primitive) in document.meshes[mesh].primitives.iter().enumerate() {
        let place = Place::Primitive(index);
        let Some(triangles) = Triangles::of(document, primitive).within(place)? else {
            continue;
        };
        let material = match primitive.material.map(|material| material.value()) {
            None => Material::default(),
            Some(at) => {
                let material = item(&document.materials, "material", at).within(place)?;
                materials::factors(material)
                    .within(Place::Material(at))
                    .within(place)?
            }
        };
        planned.push(Planned {
            mesh,
            primitive: index,
            triangles,
            material,
        });
    }
    Ok(planned)
}
