//! What happens to meshes outside the scene's lock: plain writes to their buffers, and the end of
//! their last handles. The scene takes both up when it is next locked, and so polls no mesh.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use compute_gpu::{Client, WriteWatcher};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::Mesh;
use crate::Scene;
use crate::scene::{Shared, State};

#[derive(Default)]
pub(crate) struct MeshEvents {
    has_any: AtomicBool,
    /// No other lock is taken while this one is.
    guids: Mutex<Guids>,
}

#[derive(Default)]
struct Guids {
    written: FxHashSet<Arc<str>>,
    dropped: FxHashSet<Arc<str>>,
}

/// Reports the end of a mesh's last handle.
pub(super) struct Lease {
    pub(super) guid: Arc<str>,
    pub(super) scene: Weak<Shared>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(scene) = Scene::upgrade(&self.scene) {
            let events = scene.mesh_events();
            events.add(&self.guid, |guids| &mut guids.dropped);
        }
    }
}

impl MeshEvents {
    /// What the buffers of the mesh with this guid call when they may be written.
    pub(super) fn watcher(self: &Arc<Self>, guid: &Arc<str>) -> Arc<WriteWatcher> {
        let (events, guid) = (self.clone(), guid.clone());
        Arc::new(move || events.add(&guid, |guids| &mut guids.written))
    }

    fn add(&self, guid: &Arc<str>, list: fn(&mut Guids) -> &mut FxHashSet<Arc<str>>) {
        list(&mut self.guids.lock()).insert(guid.clone());
        self.has_any.store(true, Ordering::Release);
    }

    #[inline]
    pub(crate) fn apply(&self, state: &mut State, client: &Client) {
        if !self.has_any.load(Ordering::Relaxed) || !self.has_any.swap(false, Ordering::Acquire) {
            return;
        }
        let Guids { written, dropped } = std::mem::take(&mut *self.guids.lock());
        let find = |state: &State, guid| state.meshes.get(&guid).map(|entry| entry.mesh.clone());
        for guid in written {
            if let Some(mesh) = find(state, guid) {
                mesh.0.was_written.store(true, Ordering::Release);
                state.note_write(&mesh);
            }
        }
        for guid in dropped {
            if let Some(mesh) = find(state, guid).filter(Mesh::is_unreachable) {
                mesh.let_go(state, client);
            }
        }
    }
}

impl Mesh {
    fn is_unreachable(&self) -> bool {
        self.0.is_nameless && !self.is_held() && !self.0.guid_was_read.load(Ordering::Relaxed)
    }

    /// Whether the mesh has a handle or an object.
    pub(crate) fn is_held(&self) -> bool {
        self.0.lease.lock().strong_count() > 0
    }

    /// Takes the mesh out of the scene. A buffer that content has a handle to lives on by itself.
    pub(crate) fn let_go(&self, state: &mut State, client: &Client) {
        state.remove_mesh(self);
        if self.0.is_nameless {
            client.forget_owner(self.label());
        }
        self.set_pinned(false);
    }
}
