//! Finds the glTF files among the assets, and puts them in the scene as meshes and as objects.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use compute_assets::{MediaAsset, MediaKind, ResolveError, StoreError};
use compute_scene::glam::Mat4;
use compute_scene::{Mesh, Object, SceneError};
use parking_lot::Mutex;

use super::{Model, ModelError, ModelNode};
use crate::context::Context;

/// Why a model asset was not loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum LoadError {
    #[error(transparent)]
    Resolve(#[from] ResolveError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Scene(#[from] SceneError),
}

/// A runtime's glTF assets.
#[derive(Debug)]
pub struct Models {
    context: Arc<Context>,
    /// The file that each guid was last found in.
    found: Mutex<HashMap<Arc<str>, MediaAsset>>,
    /// The guids of the models that have been read.
    read: Mutex<HashSet<Arc<str>>>,
    /// The models on the GPU, by guid. Locked while one is read, so that each is read once.
    uploaded: Mutex<HashMap<Arc<str>, Parts>>,
}

#[derive(Debug)]
struct Parts {
    meshes: Vec<Mesh>,
    nodes: Vec<ModelNode>,
}

impl Models {
    pub(crate) fn new(context: &Arc<Context>) -> Self {
        Self {
            context: context.clone(),
            found: Mutex::default(),
            read: Mutex::default(),
            uploaded: Mutex::default(),
        }
    }

    /// The glTF file with this stem, file name, path from a root or guid. It becomes a dependency,
    /// and is not read until [`read`](Self::read).
    ///
    /// # Errors
    /// If the name leads to no file or to several, or another file has the same guid.
    pub fn find(&self, name: &str) -> Result<MediaAsset, ResolveError> {
        let library = &self.context.library;
        let asset = library.search_for_media(MediaKind::Model, name)?;
        let mut found = self.found.lock();
        if let Some(first) = found.get(&asset.guid)
            && first.path != asset.path
            && library.keeps_guid(first)
        {
            return Err(ResolveError::DuplicateGuid {
                guid: asset.guid,
                folders: vec![first.path.clone(), asset.path],
            });
        }
        found.insert(asset.guid.clone(), asset.clone());
        let mut used = self.context.dependencies.lock();
        used.identities.insert(asset.identity.clone());
        used.files_read.extend(asset.own_files());
        Ok(asset)
    }

    /// Decodes the file and its buffers as they are now. Nothing is cached.
    ///
    /// # Errors
    /// If a file cannot be read, or is no glTF within the limits.
    pub fn read(&self, asset: &MediaAsset) -> Result<Model, LoadError> {
        let (model, buffers) = self.decode(&asset.path)?;
        self.context.dependencies.lock().files_read.extend(buffers);
        self.read.lock().insert(asset.guid.clone());
        Ok(model)
    }

    /// A glTF file's default scene as one mesh, under the asset's guid. The file is read unless
    /// that mesh is alive.
    ///
    /// # Errors
    /// As for [`find`](Self::find) and [`read`](Self::read), or if the scene refuses the mesh.
    pub fn resolve_mesh(&self, name: &str) -> Result<Mesh, LoadError> {
        let (scene, asset) = (&self.context.scene, self.find(name)?);
        let _one_at_a_time = self.uploaded.lock();
        if let Ok(alive) = scene.mesh(&asset.guid) {
            return Ok(alive);
        }
        let merged = self.read(&asset)?.merged()?;
        Ok(scene.create_mesh(Some(&asset.guid), &merged)?)
    }

    /// Adds an object for each primitive of each node of a glTF file, with its material, and gives
    /// it with the node's name. `transform` places the whole model. Its meshes are shared with
    /// earlier loads of the same file.
    ///
    /// # Errors
    /// As for [`resolve_mesh`](Self::resolve_mesh). No object is then added.
    pub fn load_scene(
        &self,
        name: &str,
        transform: Mat4,
    ) -> Result<Vec<(String, Object)>, LoadError> {
        let (scene, asset) = (&self.context.scene, self.find(name)?);
        let mut uploaded = self.uploaded.lock();
        let is_whole = |parts: &Parts| parts.meshes.iter().all(Mesh::is_alive);
        if !uploaded.get(&asset.guid).is_some_and(is_whole)
            && let Some(old) = uploaded.insert(asset.guid.clone(), self.upload_parts(&asset)?)
        {
            // Nothing else leads to the parts that no object places.
            let objects = scene.objects();
            let placed = HashSet::<_>::from_iter(objects.iter().map(|it| it.mesh.label()));
            let unplaced = old.meshes.iter().filter(|it| !placed.contains(it.label()));
            unplaced.for_each(Mesh::destroy);
        }
        let parts = &uploaded[&asset.guid];
        let place = |node: &ModelNode| {
            let transform = transform * Mat4::from_cols_array(&node.transform);
            let object = scene.add(&parts.meshes[node.part], transform, &node.material)?;
            Ok((node.name.clone(), object))
        };
        let objects = all_or_none(parts.nodes.iter().map(place), |(_, object)| object.remove());
        Ok(objects?)
    }

    /// Lets go of the uploaded models, so that the next load reads its file again.
    pub(crate) fn forget_uploads(&self) {
        self.uploaded.lock().clear();
    }

    pub(crate) fn was_read(&self, guid: &str) -> bool {
        self.read.lock().contains(guid)
    }

    /// The model at a store path, and the store paths of the buffers that it took.
    pub(crate) fn decode(&self, path: &str) -> Result<(Model, Vec<String>), LoadError> {
        let library = &self.context.library;
        let (file, mut buffers) = (library.read(path)?, Vec::new());
        let model = super::decode(path, &file, library.limits(), &mut |relative| {
            let (buffer, bytes) = library.read_beside(path, relative)?;
            buffers.push(buffer);
            Ok(bytes)
        })?;
        Ok((model, buffers))
    }

    fn upload_parts(&self, asset: &MediaAsset) -> Result<Parts, LoadError> {
        let Context { client, scene, .. } = &*self.context;
        let model = self.read(asset)?;
        let room = client.device_limits().max_storage_buffer_binding_size;
        let meshes = model.parts.iter().map(|part| {
            let flat_bytes = 3 * part.triangles().len() as u64 * u64::from(part.layout.stride());
            // glTF asks for flat shading where a file gives no normals.
            let flat = (part.normals.is_none() && flat_bytes <= room).then(|| part.unshared());
            scene.create_mesh(None, flat.as_ref().unwrap_or(part))
        });
        Ok(Parts {
            meshes: all_or_none(meshes, Mesh::destroy)?,
            nodes: model.nodes,
        })
    }
}

/// Everything that `steps` make or, after undoing the earlier ones, the first error.
fn all_or_none<T>(
    steps: impl Iterator<Item = Result<T, SceneError>>,
    undo: impl Fn(&T),
) -> Result<Vec<T>, SceneError> {
    let mut made = Vec::new();
    for step in steps {
        let next = step.inspect_err(|_| made.iter().for_each(&undo))?;
        made.push(next);
    }
    Ok(made)
}
