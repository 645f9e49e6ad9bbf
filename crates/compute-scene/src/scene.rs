//! The scene, and the state that all handles share.

use std::sync::{Arc, Weak};

use compute_gpu::Client;
use compute_schema::RayBackend;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::channels::{Channel, Channels, PainterState};
use crate::kernel::Kernels;
use crate::mesh::{MeshEvents, Reductions};
use crate::object::Objects;
#[cfg(feature = "rays")]
use crate::rays::Rays;
use crate::{Mesh, SceneError};

/// Meshes, objects, a camera and channels, on one device. Clones share everything, and any thread can call.
#[derive(Clone)]
pub struct Scene(Arc<Shared>);

impl std::fmt::Debug for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scene").finish_non_exhaustive()
    }
}

pub(crate) struct Shared {
    client: Client,
    /// Locked before `state`, since a painter calls the scene.
    painter_state: Mutex<PainterState>,
    state: Mutex<State>,
    mesh_events: Arc<MeshEvents>,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) meshes: FxHashMap<Arc<str>, MeshEntry>,
    /// The meshes with a reduction due or in flight.
    reducing: FxHashSet<Arc<str>>,
    guids_given: u64,
    pub(crate) objects: Objects,
    pub(crate) channels: Channels,
    /// `None` while ray tracing is off.
    #[cfg(feature = "rays")]
    pub(crate) rays: Option<Rays>,
    pub(crate) kernels: Kernels,
    /// Counts the changes to the camera and to meshes' vertices.
    pub(crate) view_version: u64,
    pub(crate) stats: SceneStats,
    /// The generation of the device that the state is on.
    device_generation: u64,
    refused_frames: u64,
}

pub(crate) struct MeshEntry {
    pub(crate) mesh: Mesh,
    reductions: Reductions,
}

/// Counts of the work that a scene has done for rays, for benchmarks and tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SceneStats {
    /// Times that a mesh was first made ready to trace.
    pub mesh_builds: u64,
    /// Times that a written mesh was brought up to date on the GPU.
    pub mesh_refits: u64,
}

impl Scene {
    /// An empty scene, which has nothing on the GPU until it is used.
    pub fn new(client: &Client) -> Self {
        client.reword_failures(crate::wording::reword);
        Self(Arc::new(Shared {
            client: client.clone(),
            painter_state: Mutex::default(),
            state: Mutex::default(),
            mesh_events: Arc::default(),
        }))
    }

    /// The call side that the scene queues work on.
    pub fn client(&self) -> &Client {
        &self.0.client
    }

    /// How the scene's device traces rays.
    pub fn ray_backend(&self) -> RayBackend {
        compute_gpu::profile_of(&self.client().device()).rays
    }

    /// Sets whether passes can trace the scene. Turning tracing off frees all the memory of rays.
    ///
    /// Without the feature `rays` this does nothing, and every pass that traces fails.
    pub fn set_raytrace(&self, is_on: bool) {
        #[cfg(feature = "rays")]
        {
            let rays = &mut self.state().rays;
            if is_on {
                rays.get_or_insert_with(|| Rays::new(self.ray_backend()));
            } else {
                *rays = None;
            }
        }
        #[cfg(not(feature = "rays"))]
        let _ = is_on;
    }

    /// Removes the objects and the meshes that have no handle, the camera and the channels, and turns
    /// ray tracing off.
    pub fn reset(&self) {
        self.set_raytrace(false);
        for channel in [Channel::Depth, Channel::Material, Channel::Environment] {
            self.clear_channel(channel);
        }
        let state = &mut *self.state();
        state.channels.clear_camera();
        state.objects.remove_unheld();
        let meshes = state.meshes.values().map(|entry| &entry.mesh);
        for mesh in Vec::from_iter(meshes.filter(|it| !it.is_held()).cloned()) {
            mesh.let_go(state, self.client());
        }
    }

    /// Queues the bounding of the meshes written in this frame. Call this once a frame, after the
    /// last dispatch and before [`Client::flush`].
    pub fn end_frame(&self) {
        let state = &mut *self.state();
        let kernels = &mut state.kernels;
        state.reducing.retain(|guid| {
            let Some(MeshEntry { mesh, reductions }) = state.meshes.get_mut(guid) else {
                return false;
            };
            reductions.collect(mesh);
            if let Err(error) = reductions.start_if_due(mesh, self.client(), kernels) {
                tracing::warn!("[compute] the mesh '{guid}' keeps its old bounds: {error}");
                reductions.is_due = false;
            }
            !reductions.is_idle()
        });
    }

    /// Counts of the work that the scene has done so far.
    pub fn stats(&self) -> SceneStats {
        self.state().stats
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.state.lock();
        let client = self.client();
        let (generation, refused_frames) = (client.device_generation(), client.refused_frames());
        if state.device_generation != generation || state.refused_frames != refused_frames {
            state.device_generation = generation;
            state.refused_frames = refused_frames;
            self.reset_gpu_state(&mut state);
        }
        self.0.mesh_events.apply(&mut state, client);
        state
    }

    pub(crate) fn mesh_events(&self) -> &Arc<MeshEvents> {
        &self.0.mesh_events
    }

    /// Forgets what the scene built on the GPU, which a refused frame may have left undone. On a new
    /// device the meshes are gone too, and their objects with them.
    #[cold]
    fn reset_gpu_state(&self, state: &mut State) {
        let meshes = Vec::from_iter(state.meshes.values().map(|entry| entry.mesh.clone()));
        for lost in meshes.iter().filter(|mesh| !mesh.is_alive()) {
            state.remove_mesh(lost);
        }
        #[cfg(feature = "rays")]
        if let Some(rays) = &mut state.rays {
            *rays = Rays::new(self.ray_backend());
        }
        state.view_version += 1;
        if let Err(error) = state.channels.reset_gpu_state(self.client()) {
            tracing::warn!("[compute] the camera must be set again: {error}");
        }
    }

    pub(crate) fn painter_state(&self) -> MutexGuard<'_, PainterState> {
        self.0.painter_state.lock()
    }

    pub(crate) fn downgrade(&self) -> Weak<Shared> {
        Arc::downgrade(&self.0)
    }

    pub(crate) fn upgrade(shared: &Weak<Shared>) -> Option<Self> {
        shared.upgrade().map(Self)
    }
}

impl State {
    pub(crate) fn free_guid(&mut self, wanted: Option<&str>) -> Result<Arc<str>, SceneError> {
        match wanted {
            Some(guid) if self.meshes.contains_key(guid) => {
                return Err(SceneError::GuidTaken(guid.into()));
            }
            Some(guid) => return Ok(guid.into()),
            None => {}
        }
        loop {
            self.guids_given += 1;
            let guid = format!("mesh-{}", self.guids_given);
            if !self.meshes.contains_key(&*guid) {
                return Ok(guid.into());
            }
        }
    }

    /// Refuses a mesh that was destroyed, or that belongs to another scene.
    pub(crate) fn check_mesh(&self, mesh: &Mesh) -> Result<(), SceneError> {
        match self.meshes.get(mesh.label()) {
            Some(entry) if entry.mesh == *mesh => Ok(()),
            _ => Err(SceneError::MeshGone(mesh.label().clone())),
        }
    }

    pub(crate) fn insert_mesh(&mut self, mesh: Mesh) {
        let reductions = Reductions::default();
        self.meshes
            .insert(mesh.label().clone(), MeshEntry { mesh, reductions });
    }

    pub(crate) fn remove_mesh(&mut self, mesh: &Mesh) {
        // A mesh that was lost with the device may have passed its guid on.
        if self.check_mesh(mesh).is_err() {
            return;
        }
        if let Some(entry) = self.meshes.remove(mesh.label()) {
            entry.reductions.destroy();
        }
        self.objects.remove_all_of(mesh);
        #[cfg(feature = "rays")]
        if let Some(rays) = &mut self.rays {
            rays.forget(mesh);
        }
    }

    pub(crate) fn note_write(&mut self, mesh: &Mesh) {
        let entry = self.meshes.get_mut(mesh.label());
        let Some(entry) = entry.filter(|entry| entry.mesh == *mesh) else {
            return;
        };
        entry.reductions.is_due = true;
        self.reducing.insert(mesh.label().clone());
        self.view_version += 1;
        #[cfg(feature = "rays")]
        if let Some(rays) = &mut self.rays {
            rays.note_write(mesh);
        }
    }

    pub(crate) fn collect_all_bounds(&mut self) {
        for MeshEntry { mesh, reductions } in self.meshes.values_mut() {
            reductions.collect(mesh);
        }
    }

    pub(crate) fn collect_bounds(&mut self, mesh: &Mesh) {
        if let Some(MeshEntry { mesh, reductions }) = self.meshes.get_mut(mesh.label()) {
            reductions.collect(mesh);
        }
    }
}
