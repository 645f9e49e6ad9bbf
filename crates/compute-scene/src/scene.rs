//! The scene, and the state that all its handles share.

use std::sync::{Arc, Weak};

use compute_gpu::Client;
use compute_schema::RayBackend;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::channels::{Channels, Painting};
use crate::kernel::Kernels;
use crate::mesh::{MeshNews, Reductions};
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
    /// Taken before `state`, since a painter calls the scene.
    painting: Mutex<Painting>,
    state: Mutex<State>,
    mesh_news: Arc<MeshNews>,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) meshes: FxHashMap<Arc<str>, MeshEntry>,
    /// Those with a reduction due or in flight.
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
    /// That of the device which all this is on.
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
    /// An empty scene. It holds nothing on the GPU until it is used.
    pub fn new(client: &Client) -> Self {
        client.reword_failures(crate::wording::reword);
        Self(Arc::new(Shared {
            client: client.clone(),
            painting: Mutex::default(),
            state: Mutex::default(),
            mesh_news: Arc::default(),
        }))
    }

    /// The call side that it queues its work on.
    pub fn client(&self) -> &Client {
        &self.0.client
    }

    /// How its device traces rays.
    pub fn ray_backend(&self) -> RayBackend {
        compute_gpu::profile_of(&self.client().device()).rays
    }

    /// Whether passes can trace it. Turning that off frees all that rays hold.
    /// Without the feature `rays` it does nothing, and every pass that traces fails.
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

    /// Queues the bounding of the meshes written in this frame. Call it once a frame, after the
    /// last dispatch and before [`Client::flush`].
    pub fn end_frame(&self) {
        let State {
            meshes,
            reducing,
            kernels,
            ..
        } = &mut *self.state();
        reducing.retain(|guid| {
            let Some(MeshEntry { mesh, reductions }) = meshes.get_mut(guid) else {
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

    /// What it has done so far.
    pub fn stats(&self) -> SceneStats {
        self.state().stats
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.state.lock();
        let client = self.client();
        let now = (client.device_generation(), client.refused_frames());
        if (state.device_generation, state.refused_frames) != now {
            (state.device_generation, state.refused_frames) = now;
            self.start_afresh(&mut state);
        }
        self.0.mesh_news.take_up(&mut state, client);
        state
    }

    pub(crate) fn mesh_news(&self) -> &Arc<MeshNews> {
        &self.0.mesh_news
    }

    /// Forgets what it had built on the GPU, which a refused frame may have left undone. On a new
    /// device the meshes are gone too, and their objects with them.
    #[cold]
    fn start_afresh(&self, state: &mut State) {
        let meshes = Vec::from_iter(state.meshes.values().map(|entry| entry.mesh.clone()));
        for lost in meshes.iter().filter(|mesh| !mesh.is_alive()) {
            state.remove_mesh(lost);
        }
        #[cfg(feature = "rays")]
        if let Some(rays) = &mut state.rays {
            *rays = Rays::new(self.ray_backend());
        }
        state.view_version += 1;
        if let Err(error) = state.channels.start_afresh(self.client()) {
            tracing::warn!("[compute] the camera must be set again: {error}");
        }
    }

    pub(crate) fn painting(&self) -> MutexGuard<'_, Painting> {
        self.0.painting.lock()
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
        if let Some(guid) = wanted {
            let is_free = !self.meshes.contains_key(guid);
            return is_free
                .then(|| guid.into())
                .ok_or_else(|| SceneError::GuidTaken(guid.into()));
        }
        loop {
            self.guids_given += 1;
            let guid = format!("mesh-{}", self.guids_given);
            if !self.meshes.contains_key(&*guid) {
                return Ok(guid.into());
            }
        }
    }

    pub(crate) fn holds(&self, mesh: &Mesh) -> bool {
        (self.meshes.get(mesh.label())).is_some_and(|entry| entry.mesh == *mesh)
    }

    pub(crate) fn insert_mesh(&mut self, mesh: Mesh) {
        let reductions = Reductions::default();
        self.meshes
            .insert(mesh.label().clone(), MeshEntry { mesh, reductions });
    }

    pub(crate) fn remove_mesh(&mut self, mesh: &Mesh) {
        // A mesh that was lost with the device may have passed its guid on.
        if !self.holds(mesh) {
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
        let Some(entry) = self
            .meshes
            .get_mut(mesh.label())
            .filter(|entry| entry.mesh == *mesh)
        else {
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
