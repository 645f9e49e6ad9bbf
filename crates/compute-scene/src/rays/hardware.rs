//! The device's own acceleration structures. wgpu cannot refit one, so a written mesh's is built
//! again, on the GPU, from its gathered triangles.

use std::sync::Arc;

use compute_gpu::{Bind, Buffer, Client, Dispatch, Imported, Object, wgpu};
use compute_schema::Supplied;
use rustc_hash::FxHashMap;

use super::{Backend, RefitContext, by_row};
use crate::object::Objects;
use crate::{Mesh, SceneError};

/// A corner is one row of the table of triangles.
const CORNER_BYTES: u64 = 16;

const FLAGS: wgpu::AccelerationStructureFlags = wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE;

#[derive(Default)]
pub(super) struct Hardware {
    meshes: FxHashMap<Arc<str>, BottomLevel>,
    /// The stale meshes. They are built with the top level, which is unusable from their build until its own.
    unbuilt: FxHashMap<Arc<str>, BottomLevel>,
    top: Option<TopLevel>,
}

#[derive(Clone)]
struct BottomLevel {
    blas: wgpu::Blas,
    size: wgpu::BlasTriangleGeometrySizeDescriptor,
    first_corner: u32,
}

struct TopLevel {
    /// A structure with no instances: each build fills a clone.
    tlas: wgpu::Tlas,
    imported: Imported,
}

impl Backend for Hardware {
    fn add(&mut self, client: &Client, mesh: &Mesh, first: u32) -> Result<(), SceneError> {
        let size = wgpu::BlasTriangleGeometrySizeDescriptor {
            vertex_format: wgpu::VertexFormat::Float32x3,
            vertex_count: 3 * mesh.triangle_count(),
            index_format: None,
            index_count: None,
            flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
        };
        let descriptor = wgpu::CreateBlasDescriptor {
            label: Some(mesh.label()),
            flags: FLAGS,
            update_mode: wgpu::AccelerationStructureUpdateMode::Build,
        };
        let sizes = wgpu::BlasGeometrySizeDescriptors::Triangles {
            descriptors: vec![size.clone()],
        };
        let bottom = BottomLevel {
            blas: client.make(|device| device.create_blas(&descriptor, sizes))?,
            size,
            first_corner: 3 * first,
        };
        self.meshes.insert(mesh.label().clone(), bottom);
        Ok(())
    }

    fn forget(&mut self, mesh: &Mesh) {
        self.meshes.remove(mesh.label());
        self.unbuilt.remove(mesh.label());
    }

    fn order(&self, _: &Mesh) -> Option<&Buffer> {
        None
    }

    fn root(&self, _: &Mesh) -> u32 {
        0
    }

    fn refit_mesh(&mut self, _: &mut RefitContext<'_>, mesh: &Mesh) -> Result<(), SceneError> {
        self.unbuilt
            .insert(mesh.label().clone(), self.meshes[mesh.label()].clone());
        Ok(())
    }

    fn refit_top(
        &mut self,
        context: &mut RefitContext<'_>,
        objects: &Objects,
        _: bool,
    ) -> Result<(), SceneError> {
        let count = objects.slots.len();
        let top = match &mut self.top {
            Some(roomy) if roomy.tlas.get().len() >= count as usize => roomy,
            other => other.insert(TopLevel::new(context.client, count.next_power_of_two())?),
        };
        let mut tlas = top.tlas.clone();
        for (at, (slot, entry)) in objects.slots.iter().enumerate() {
            let blas = &self.meshes[entry.mesh.label()].blas;
            let mut instance =
                wgpu::TlasInstance::from_blas_transformed(blas, by_row(entry.pose.to_world));
            instance.custom_data = slot;
            tlas[at] = Some(instance);
        }
        let bottoms = Vec::from_iter(self.unbuilt.values().cloned());
        let resources = [Bind::from(context.triangles), Bind::from(&top.imported)];
        context.client.encode(resources, move |encoder, objects| {
            if let [Object::Buffer(corners), _] = objects {
                let entries = Vec::from_iter(bottoms.iter().map(|bottom| bottom.entry(corners)));
                encoder.build_acceleration_structures(&entries, [&tlas]);
            }
        })?;
        self.unbuilt.clear();
        Ok(())
    }

    fn supply(&self, call: &mut Dispatch, _: &Buffer) {
        if let Some(top) = &self.top {
            call.push_supplied(Supplied::RayHierarchy, &top.imported);
        }
    }
}

impl BottomLevel {
    fn entry<'a>(&'a self, corners: &'a wgpu::Buffer) -> wgpu::BlasBuildEntry<'a> {
        let triangles = wgpu::BlasTriangleGeometry {
            size: &self.size,
            vertex_buffer: corners,
            first_vertex: self.first_corner,
            vertex_stride: CORNER_BYTES,
            index_buffer: None,
            first_index: None,
            transform_buffer: None,
            transform_buffer_offset: None,
        };
        wgpu::BlasBuildEntry {
            blas: &self.blas,
            geometry: wgpu::BlasGeometries::TriangleGeometries(vec![triangles]),
        }
    }
}

impl TopLevel {
    fn new(client: &Client, max_instances: u32) -> Result<Self, SceneError> {
        let tlas = client.make(|device| {
            device.create_tlas(&wgpu::CreateTlasDescriptor {
                label: Some("scene"),
                max_instances,
                flags: FLAGS,
                update_mode: wgpu::AccelerationStructureUpdateMode::Build,
            })
        })?;
        Ok(Self {
            imported: client.import_acceleration_structure("@scene.rays", &tlas)?,
            tlas,
        })
    }
}

impl Drop for TopLevel {
    fn drop(&mut self) {
        self.imported.destroy();
    }
}
