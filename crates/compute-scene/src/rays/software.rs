//! Trees that WGSL traverses: one for each mesh, and one over the objects, all in one table of nodes.

use std::ops::Range;
use std::sync::Arc;

use compute_gpu::{Buffer, BufferDesc, Client, Dispatch, ElementType, Usage};
use compute_schema::Supplied;
use rustc_hash::FxHashMap;

use super::table::{RecordAllocator, Table};
use super::tree::{Child, Tree, TreeOptions};
use super::{Backend, RefitContext};
use crate::kernel::{self, Kernel};
use crate::object::Objects;
use crate::{Bounds, Mesh, SceneError};

pub(crate) const REFIT: Kernel = Kernel {
    identity: "@builtin::scene.refit",
    bindings: "bindings: [{ name: nodes, element: u32 }, { name: triangles, element: vec4u, access: read }, \
               { name: instances, element: vec4u, access: read }]\n\
               params: [{ name: count, type: int }, { name: first, type: int }]",
    body: include_str!("refit.wgsl"),
};

const OF_TRIANGLES: TreeOptions = TreeOptions {
    leaf_items: 3,
    max_depth: compute_wgsl::MESH_TREE_DEPTH,
    is_thorough: true,
};

/// The tree over the objects, which is built again whenever an object moves.
const OF_OBJECTS: TreeOptions = TreeOptions {
    leaf_items: 1,
    max_depth: compute_wgsl::OBJECT_TREE_DEPTH,
    is_thorough: false,
};

const NODE_ROWS: u32 = 8;
const LINK_ROW: usize = 6;
const LINK_TRIANGLES: u32 = 0x8000_0000;
const LINK_INSTANCE: u32 = 0xc000_0000;
const LINK_DONE: u32 = u32::MAX;

pub(super) struct Software {
    /// The nodes of all trees. The first word links to the root of everything.
    nodes: Table,
    places: RecordAllocator,
    meshes: FxHashMap<Arc<str>, MeshTree>,
    top: Option<Levels>,
}

struct MeshTree {
    levels: Levels,
    order: Buffer,
}

/// Where a tree is in the table.
struct Levels {
    nodes: Range<u32>,
    /// The nodes of each level, counted from the tree's own first node.
    levels: Vec<Range<u32>>,
}

impl Default for Software {
    fn default() -> Self {
        Self {
            nodes: Table::new("nodes", u64::from(NODE_ROWS) * 16, Usage::empty()),
            places: RecordAllocator::default(),
            meshes: FxHashMap::default(),
            top: None,
        }
    }
}

impl Backend for Software {
    fn add(&mut self, client: &Client, mesh: &Mesh, first: u32) -> Result<(), SceneError> {
        let around =
            |corners: &[u32; 3]| Bounds::around(corners.map(|at| mesh.0.positions[at as usize]));
        let boxes = mesh.0.triangles.iter().filter_map(around);
        let tree = Tree::build((0..).zip(boxes), &OF_TRIANGLES);
        let desc = BufferDesc::new(ElementType::u32(), tree.order.len() as u64);
        let order = client.create_owned_buffer(mesh.label(), "order", desc)?;
        let leaf = |at, count| LINK_TRIANGLES | (first + at) << 2 | (count - 1);
        let written = order.write_u32(&tree.order, 0).map_err(SceneError::from);
        let levels = written.and_then(|()| self.upload(client, &tree, leaf));
        let levels = levels.inspect_err(|_| order.destroy())?;
        self.meshes
            .insert(mesh.label().clone(), MeshTree { levels, order });
        Ok(())
    }

    fn forget(&mut self, mesh: &Mesh) {
        if let Some(tree) = self.meshes.remove(mesh.label()) {
            self.places.give_back(tree.levels.nodes.clone());
        }
    }

    fn order(&self, mesh: &Mesh) -> Option<&Buffer> {
        Some(&self.meshes[mesh.label()].order)
    }

    fn root(&self, mesh: &Mesh) -> u32 {
        self.meshes[mesh.label()].levels.root()
    }

    fn refit_mesh(
        &mut self,
        context: &mut RefitContext<'_>,
        mesh: &Mesh,
    ) -> Result<(), SceneError> {
        let nodes = self.nodes.reserve(context.client, 0)?;
        self.meshes[mesh.label()].levels.refit(context, nodes)
    }

    fn refit_top(
        &mut self,
        context: &mut RefitContext<'_>,
        objects: &Objects,
        have_changed: bool,
    ) -> Result<(), SceneError> {
        if have_changed {
            if let Some(old) = self.top.take() {
                self.places.give_back(old.nodes);
            }
            let root = match (objects.slots.len(), objects.slots.iter().next()) {
                (_, None) => LINK_DONE,
                (1, Some((only, _))) => LINK_INSTANCE | only,
                _ => {
                    let boxes = objects.slots.iter().map(|(slot, it)| (slot, it.bounds()));
                    let tree = Tree::build(boxes, &OF_OBJECTS);
                    let leaf = |at, _| LINK_INSTANCE | tree.order[at as usize];
                    let levels = self.upload(context.client, &tree, leaf)?;
                    self.top.insert(levels).root()
                }
            };
            self.nodes
                .reserve(context.client, 0)?
                .write_u32(&[root], 0)?;
        }
        let nodes = self.nodes.reserve(context.client, 0)?;
        self.top
            .iter()
            .try_for_each(|top| top.refit(context, nodes))
    }

    fn supply(&self, call: &mut Dispatch, triangles: &Buffer) {
        if let Some(nodes) = self.nodes.buffer() {
            call.push_supplied(Supplied::RayHierarchy, nodes);
        }
        call.push_supplied(Supplied::RayTriangles, triangles);
    }
}

impl Software {
    /// Writes a tree's links. `leaf` gives the link to a number of items from a place in its order.
    fn upload(
        &mut self,
        client: &Client,
        tree: &Tree,
        leaf: impl Fn(u32, u32) -> u32,
    ) -> Result<Levels, SceneError> {
        let nodes = self.places.take(tree.nodes.len() as u32);
        let rows = |children: &[Child; 4]| {
            let mut rows = [[0; 4]; NODE_ROWS as usize];
            rows[LINK_ROW] = children.map(|child| match child {
                Child::None => LINK_TRIANGLES,
                Child::Node(node) => (nodes.start + node) * NODE_ROWS,
                Child::Leaf { first, count } => leaf(first, count),
            });
            rows
        };
        let mut write = || {
            self.nodes.reserve(client, nodes.end)?;
            let table = Vec::from_iter(tree.nodes.iter().map(rows));
            self.nodes
                .write(client, nodes.start, bytemuck::cast_slice(&table))
        };
        write().inspect_err(|_| self.places.give_back(nodes.clone()))?;
        Ok(Levels {
            nodes,
            levels: tree.levels.clone(),
        })
    }
}

impl Levels {
    fn root(&self) -> u32 {
        self.nodes.start * NODE_ROWS
    }

    fn refit(&self, context: &mut RefitContext<'_>, nodes: &Buffer) -> Result<(), SceneError> {
        for level in self.levels.iter().rev() {
            let call = kernel::over(4 * level.len() as u32)
                .bind(nodes)
                .bind(context.triangles)
                .bind(context.instances)
                .param("first", self.nodes.start + level.start);
            context
                .kernels
                .program(context.client, &REFIT)
                .dispatch(&call)?;
        }
        Ok(())
    }
}

impl Drop for MeshTree {
    fn drop(&mut self) {
        self.order.destroy();
    }
}
