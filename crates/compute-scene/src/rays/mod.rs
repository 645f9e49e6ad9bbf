//! What rays need of a scene, brought up to date just before a pass traces it.
//!
//! Both backends shade from the same tables, which the generated WGSL reads. They differ in what
//! finds the hit: trees of our own, or the device's acceleration structures.

mod hardware;
pub(crate) mod software;
mod table;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use compute_gpu::{Buffer, Client, Dispatch, Usage};
use compute_schema::{RayBackend, Supplied};
use glam::{Affine3A, Mat4};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::kernel::{self, Kernel, Kernels};
use crate::object::Objects;
use crate::{Mesh, SceneError, SceneStats};
use table::{RecordAllocator, Table};

pub(crate) const GATHER: Kernel = Kernel {
    identity: "@builtin::scene.gather",
    bindings: "bindings: [{ name: mesh, kind: vertices, access: read }, \
               { name: indices, element: u32, access: read }, { name: order, element: u32, access: read }, \
               { name: triangles, element: vec4u }, { name: surfaces, element: vec4u }]\n\
               params: [{ name: count, type: int }, { name: first, type: int }, { name: is_software, type: bool }]",
    body: include_str!("gather.wgsl"),
};

/// Three rows from the world, a row of links, three rows to the world, and one to spare.
type InstanceRows = [[u32; 4]; 8];

pub(crate) struct Rays {
    tables: Tables,
    places: RecordAllocator,
    /// Where each mesh's triangles are, in `triangles` and `surfaces` alike.
    meshes: FxHashMap<Arc<str>, (Mesh, Range<u32>)>,
    /// The meshes whose triangles are not as the tables have them.
    stale: FxHashSet<Arc<str>>,
    /// Whether the top level has yet to follow a change below it.
    is_top_stale: bool,
    objects_version: Option<u64>,
    materials_version: Option<u64>,
    backend: Box<dyn Backend>,
}

struct Tables {
    instances: Table,
    surfaces: Table,
    materials: Table,
    triangles: Table,
}

/// What a backend queues its work with.
struct RefitContext<'a> {
    client: &'a Client,
    kernels: &'a mut Kernels,
    instances: &'a Buffer,
    triangles: &'a Buffer,
}

trait Backend: Send {
    /// Takes on a mesh whose triangles will lie from `first` on.
    fn add(&mut self, client: &Client, mesh: &Mesh, first: u32) -> Result<(), SceneError>;

    fn forget(&mut self, mesh: &Mesh);

    /// The order that a mesh's triangles are wanted in, if the backend has a tree of its own for them.
    fn order(&self, mesh: &Mesh) -> Option<&Buffer>;

    /// The link to a mesh's tree.
    fn root(&self, mesh: &Mesh) -> u32;

    /// Follows a mesh's triangles, which have just been gathered.
    fn refit_mesh(&mut self, context: &mut RefitContext<'_>, mesh: &Mesh)
    -> Result<(), SceneError>;

    /// Follows the meshes, and the objects too if they have changed.
    fn refit_top(
        &mut self,
        context: &mut RefitContext<'_>,
        objects: &Objects,
        have_changed: bool,
    ) -> Result<(), SceneError>;

    fn supply(&self, call: &mut Dispatch, triangles: &Buffer);
}

impl Rays {
    pub(crate) fn new(backend: RayBackend) -> Self {
        let (backend, triangle_usage): (Box<dyn Backend>, _) = match backend {
            RayBackend::Hardware => (Box::<hardware::Hardware>::default(), Usage::RAY_INPUT),
            RayBackend::Software => (Box::<software::Software>::default(), Usage::empty()),
        };
        let instance_bytes = size_of::<InstanceRows>() as u64;
        Self {
            tables: Tables {
                instances: Table::new("instances", instance_bytes, Usage::empty()),
                surfaces: Table::new("surfaces", 48, Usage::empty()),
                materials: Table::new("materials", 48, Usage::empty()),
                triangles: Table::new("triangles", 48, triangle_usage),
            },
            places: RecordAllocator::default(),
            meshes: FxHashMap::default(),
            stale: FxHashSet::default(),
            is_top_stale: true,
            objects_version: None,
            materials_version: None,
            backend,
        }
    }

    pub(crate) fn note_write(&mut self, mesh: &Mesh) {
        if self.meshes.contains_key(mesh.label()) {
            self.stale.insert(mesh.label().clone());
        }
    }

    pub(crate) fn forget(&mut self, mesh: &Mesh) {
        if let Some((_, triangles)) = self.meshes.remove(mesh.label()) {
            self.places.give_back(triangles);
            self.stale.remove(mesh.label());
            self.backend.forget(mesh);
        }
    }

    /// Queues whatever has changed. What cannot be queued stays to be done.
    pub(crate) fn update(
        &mut self,
        client: &Client,
        kernels: &mut Kernels,
        objects: &Objects,
        stats: &mut SceneStats,
    ) -> Result<(), SceneError> {
        let have_changed = self.objects_version != Some(objects.version);
        let written = self.stale.len();
        if have_changed {
            for mesh in objects.meshes() {
                if !self.meshes.contains_key(mesh.label()) {
                    self.add(client, mesh)?;
                    stats.mesh_builds += 1;
                }
            }
            let rows = self.instance_rows(objects);
            let words = bytemuck::cast_slice(&rows);
            self.tables.instances.write(client, 0, words)?;
        }
        if self.materials_version != Some(objects.materials.version) {
            let (table, rows) = (&mut self.tables.materials, objects.materials.table());
            table.write(client, 0, rows.as_flattened())?;
            self.materials_version = Some(objects.materials.version);
        }
        self.is_top_stale |= have_changed || !self.stale.is_empty();
        if !self.is_top_stale {
            return Ok(());
        }

        let surfaces = self.tables.surfaces.reserve(client, 0)?;
        let context = &mut RefitContext {
            client,
            kernels,
            instances: self.tables.instances.reserve(client, 0)?,
            triangles: self.tables.triangles.reserve(client, 0)?,
        };
        for guid in Vec::from_iter(self.stale.iter().cloned()) {
            let (mesh, range) = &self.meshes[&guid];
            let order = self.backend.order(mesh);
            let mut call = kernel::over(mesh.triangle_count())
                .bind(mesh.indices())
                .bind(order.unwrap_or(mesh.indices()))
                .bind(context.triangles)
                .bind(surfaces)
                .param("first", range.start)
                .param("is_software", order.is_some());
            mesh.supply(&mut call);
            call.set_target(guid.clone());
            context.kernels.program(client, &GATHER).dispatch(&call)?;
            self.backend.refit_mesh(context, mesh)?;
            self.stale.remove(&guid);
        }
        self.backend.refit_top(context, objects, have_changed)?;
        stats.mesh_refits += written as u64;
        self.objects_version = Some(objects.version);
        self.is_top_stale = false;
        Ok(())
    }

    /// Fills the slots of an `acceleration_structure` binding, after [`update`](Self::update).
    pub(crate) fn supply(&self, call: &mut Dispatch) {
        for (slot, table) in [
            (Supplied::RayInstances, &self.tables.instances),
            (Supplied::RaySurfaces, &self.tables.surfaces),
            (Supplied::RayMaterials, &self.tables.materials),
        ] {
            if let Some(buffer) = table.buffer() {
                call.push_supplied(slot, buffer);
            }
        }
        if let Some(triangles) = self.tables.triangles.buffer() {
            self.backend.supply(call, triangles);
        }
    }

    fn add(&mut self, client: &Client, mesh: &Mesh) -> Result<(), SceneError> {
        let range = self.places.take(mesh.triangle_count());
        let mut add = || {
            self.tables.triangles.reserve(client, range.end)?;
            self.tables.surfaces.reserve(client, range.end)?;
            self.backend.add(client, mesh, range.start)
        };
        add().inspect_err(|_| self.places.give_back(range.clone()))?;
        self.meshes
            .insert(mesh.label().clone(), (mesh.unleased(), range));
        self.stale.insert(mesh.label().clone());
        Ok(())
    }

    fn instance_rows(&self, objects: &Objects) -> Vec<InstanceRows> {
        let mut table = vec![InstanceRows::default(); objects.slots.end() as usize];
        for (slot, entry) in objects.slots.iter() {
            let (_, triangles) = &self.meshes[entry.mesh.label()];
            let rows = &mut table[slot as usize];
            rows[..3].copy_from_slice(bytemuck::cast_slice(&by_row(entry.pose.from_world)));
            let root = self.backend.root(&entry.mesh);
            rows[3] = [root, triangles.start, entry.material, 0];
            rows[4..7].copy_from_slice(bytemuck::cast_slice(&by_row(entry.pose.to_world)));
        }
        table
    }
}

fn by_row(transform: Affine3A) -> [f32; 12] {
    let rows = Mat4::from(transform).transpose().to_cols_array();
    std::array::from_fn(|at| rows[at])
}
