//! Meshes on the GPU.

pub(crate) mod bounds;
mod data;
mod events;
mod layout;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use compute_gpu::{
    Buffer, BufferDesc, CallError, Client, Dispatch, ElementType, Usage, WriteWatcher,
};
use compute_schema::Supplied;
use compute_schema::text::truncate;
use parking_lot::Mutex;

pub(crate) use bounds::Reductions;
pub use bounds::{Bounds, BoundsSource};
pub use data::{MeshData, MeshError};
use events::Lease;
pub(crate) use events::MeshEvents;
pub use layout::VertexLayout;

use crate::scene::Shared;
use crate::{Scene, SceneError};

/// Triangles on the GPU.
///
/// A mesh that was given its guid, or whose [`guid`](Self::guid) was read, lives until it is
/// destroyed. Any other is freed at the end of the frame in which its last handle and object go.
#[derive(Clone)]
pub struct Mesh(
    pub(crate) Arc<Inner>,
    #[expect(dead_code, reason = "it acts when it is dropped")] Option<Arc<Lease>>,
);

pub(crate) struct Inner {
    guid: Arc<str>,
    /// Whether the scene chose the guid, which is then never given out again.
    is_nameless: bool,
    guid_was_read: AtomicBool,
    /// The lease that all handles share, and the scene's own references do not.
    lease: Mutex<Weak<Lease>>,
    _watcher: Arc<WriteWatcher>,
    scene: Weak<Shared>,
    layout: VertexLayout,
    vertices: Buffer,
    /// Whether the vertices are the host's to destroy.
    is_adopted: bool,
    indices: Buffer,
    uniform: Buffer,
    /// What the mesh's tree is built from, whenever rays first need one.
    pub(crate) positions: Vec<[f32; 3]>,
    pub(crate) triangles: Vec<[u32; 3]>,
    is_alive: AtomicBool,
    was_written: Arc<AtomicBool>,
    bounds: Mutex<(Bounds, BoundsSource)>,
}

impl Scene {
    /// Uploads a mesh, which is given a guid if `guid` is `None`.
    ///
    /// # Errors
    ///
    /// `data` makes no mesh or too large a one, the guid is taken, or the upload is refused.
    pub fn create_mesh(&self, guid: Option<&str>, data: &MeshData) -> Result<Mesh, SceneError> {
        self.add_mesh(guid, data, None)
    }

    /// A mesh whose vertices are already in a buffer, in `data.layout`, such as one from
    /// [`Client::import_buffer`]. Of `data`, only the positions and the indices are used.
    ///
    /// # Errors
    ///
    /// As for [`create_mesh`](Self::create_mesh), or the buffer is gone or has another size.
    pub fn adopt_mesh(
        &self,
        guid: Option<&str>,
        data: &MeshData,
        vertices: &Buffer,
    ) -> Result<Mesh, SceneError> {
        self.add_mesh(guid, data, Some(vertices))
    }

    /// The live mesh with this guid.
    ///
    /// # Errors
    ///
    /// There is no such mesh.
    pub fn mesh(&self, guid: &str) -> Result<Mesh, SceneError> {
        let unknown = || SceneError::UnknownMesh(truncate(guid, 128).into());
        let state = self.state();
        Ok(state.meshes.get(guid).ok_or_else(unknown)?.mesh.leased())
    }

    fn add_mesh(
        &self,
        guid: Option<&str>,
        data: &MeshData,
        adopted: Option<&Buffer>,
    ) -> Result<Mesh, SceneError> {
        data.check()?;
        let (client, count) = (self.client(), data.positions.len());
        let triangles = Vec::from_iter(data.triangles());
        let needed = count as u64 * u64::from(data.layout.stride());
        check_size(client, "the mesh's vertices", needed)?;
        check_size(client, "the mesh's indices", 12 * triangles.len() as u64)?;
        if let Some(buffer) = adopted.filter(|buffer| buffer.bytes() != needed) {
            return Err(SceneError::VertexBytes {
                key: buffer.label().clone(),
                bytes: buffer.bytes(),
                vertices: count,
                needed,
            });
        }
        let encoded = adopted.is_none().then(|| layout::encode(data));

        let mut state = self.state();
        let (is_nameless, guid) = (guid.is_none(), state.free_guid(guid)?);
        let mut made = Vec::new();
        let mut upload = |name, bytes: Vec<u8>, usage| {
            let desc = BufferDesc::new(ElementType::u32().untyped(), bytes.len() as u64 / 4);
            let buffer = client.create_owned_buffer(&guid, name, desc.usage(usage))?;
            made.push(buffer.clone());
            buffer.write_bytes(bytes, 0).map(|()| buffer)
        };
        let upload_all = || -> Result<_, CallError> {
            let vertices = match adopted {
                Some(buffer) => buffer.check_alive().map(|()| buffer.clone())?,
                None => {
                    let usage = Usage::VERTEX | Usage::READBACK;
                    upload("vertices", encoded.unwrap_or_default(), usage)?
                }
            };
            let indices = bytemuck::cast_slice(&triangles).to_vec();
            let indices = upload("indices", indices, Usage::INDEX | Usage::READBACK)?;
            let uniform = bytemuck::bytes_of(&data.layout.uniform(count as u32)).to_vec();
            let uniform = upload("layout", uniform, Usage::empty())?;
            Ok([vertices, indices, uniform])
        };
        let [vertices, indices, uniform] = upload_all().inspect_err(|_| {
            made.iter().for_each(Buffer::destroy);
            if is_nameless {
                client.forget_owner(&guid);
            }
        })?;
        let bounds = Bounds::around(data.positions.iter().copied()).unwrap_or_default();
        let watcher = self.mesh_events().watcher(&guid);
        vertices.watch_writes(&watcher);
        indices.watch_writes(&watcher);
        let inner = Arc::new(Inner {
            guid,
            is_nameless,
            guid_was_read: false.into(),
            lease: Mutex::default(),
            _watcher: watcher,
            scene: self.downgrade(),
            layout: data.layout,
            vertices,
            is_adopted: adopted.is_some(),
            indices,
            uniform,
            positions: data.positions.clone(),
            triangles,
            is_alive: true.into(),
            was_written: Arc::default(),
            bounds: Mutex::new((bounds, BoundsSource::Geometry)),
        });
        let mesh = Mesh(inner, None);
        mesh.set_pinned(true);
        state.insert_mesh(mesh.clone());
        Ok(mesh.leased())
    }
}

pub(crate) fn check_size(
    client: &Client,
    what: &'static str,
    bytes: u64,
) -> Result<(), SceneError> {
    let limit = largest_binding(client);
    (bytes <= limit)
        .then_some(())
        .ok_or(SceneError::TooLarge { what, bytes, limit })
}

/// The largest buffer to bind. The shaders count rows and words in 32 bits, which suits any below 4 GiB.
pub(crate) fn largest_binding(client: &Client) -> u64 {
    let limits = client.device_limits();
    let most = limits.max_storage_buffer_binding_size;
    most.min(limits.max_buffer_size).min(u32::MAX.into())
}

impl Mesh {
    /// The mesh's name in `dispatchOnVertices` and in status records.
    ///
    /// A guid can be kept anywhere, so from this call on only [`destroy`](Self::destroy) frees the
    /// mesh. [`label`](Self::label) has no such effect.
    pub fn guid(&self) -> &Arc<str> {
        self.0.guid_was_read.store(true, Ordering::Relaxed);
        self.label()
    }

    /// The text of the [`guid`](Self::guid), for messages. This does not keep the mesh alive.
    pub fn label(&self) -> &Arc<str> {
        &self.0.guid
    }

    /// How the vertices are stored.
    pub fn layout(&self) -> VertexLayout {
        self.0.layout
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> u32 {
        self.0.positions.len() as u32
    }

    /// The number of triangles.
    pub fn triangle_count(&self) -> u32 {
        self.0.triangles.len() as u32
    }

    /// The vertices, to draw from, read or write. Bounds and rays follow any call that may write them.
    pub fn vertices(&self) -> &Buffer {
        &self.0.vertices
    }

    /// Three `u32` for each triangle.
    pub fn indices(&self) -> &Buffer {
        &self.0.indices
    }

    /// The mesh's box in its own space, and where the box comes from.
    pub fn bounds(&self) -> (Bounds, BoundsSource) {
        if let Some(scene) = Scene::upgrade(&self.0.scene) {
            scene.state().collect_bounds(self);
        }
        self.known_bounds()
    }

    /// Says that the host's own work has changed the vertices, so that bounds, rays and the
    /// frame's channels follow.
    pub fn mark_written(&self) {
        self.0.was_written.store(true, Ordering::Release);
        self.note_write();
    }

    /// Has bounds, rays and the frame's channels follow a write to the vertices.
    pub(crate) fn note_write(&self) {
        if let Some(scene) = Scene::upgrade(&self.0.scene) {
            scene.state().note_write(self);
        }
    }

    /// Whether the mesh can be used: not after [`destroy`](Self::destroy), and not on a new device.
    pub fn is_alive(&self) -> bool {
        // Another thread may have attached between the making of two of them.
        self.0.is_alive.load(Ordering::Relaxed) && !self.buffers().into_iter().any(Buffer::was_lost)
    }

    /// Frees the mesh once earlier calls are done with it, and removes the objects that place it.
    /// Destroying twice is harmless.
    pub fn destroy(&self) {
        if !self.0.is_alive.swap(false, Ordering::Relaxed) {
            return;
        }
        if let Some(scene) = Scene::upgrade(&self.0.scene) {
            scene.state().remove_mesh(self);
            if self.0.is_nameless {
                scene.client().forget_owner(self.label());
            }
        }
        self.set_pinned(false);
        for buffer in &self.buffers()[usize::from(self.0.is_adopted)..] {
            buffer.destroy();
        }
    }

    fn set_pinned(&self, is_pinned: bool) {
        for buffer in self.buffers() {
            buffer.set_pinned(is_pinned);
        }
    }

    /// A handle, which keeps the mesh alive. The caller must have locked the scene.
    fn leased(&self) -> Self {
        let mut known = self.0.lease.lock();
        let lease = known.upgrade().unwrap_or_else(|| {
            let lease = Arc::new(Lease {
                guid: self.label().clone(),
                scene: self.0.scene.clone(),
            });
            *known = Arc::downgrade(&lease);
            lease
        });
        Self(self.0.clone(), Some(lease))
    }

    /// A reference that does not keep the mesh alive.
    #[cfg(feature = "rays")]
    pub(crate) fn unleased(&self) -> Self {
        Self(self.0.clone(), None)
    }

    fn buffers(&self) -> [&Buffer; 3] {
        [&self.0.vertices, &self.0.indices, &self.0.uniform]
    }

    pub(crate) fn known_bounds(&self) -> (Bounds, BoundsSource) {
        *self.0.bounds.lock()
    }

    /// Fills a dispatch's `vertices` binding.
    pub(crate) fn supply(&self, call: &mut Dispatch) {
        call.push_supplied(Supplied::Vertices, &self.0.vertices);
        call.push_supplied(Supplied::VertexLayout, &self.0.uniform);
    }
}

impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Mesh {}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mesh({})", self.label())
    }
}
