//! Puts assets in the scene: models as meshes and as objects, and a picture as the environment.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use compute_gpu::Texture;
use compute_scene::glam::Mat4;
use compute_scene::{Channel, Mesh, Object, Scene, SceneError};
use parking_lot::Mutex;

use crate::models::ModelNode;
use crate::{ModelAsset, Runtime, RuntimeError, TextureRef};

/// What `@scene.environment` is made from: an equirectangular picture, or nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Environment {
    /// Passes that bind it fail.
    None,
    /// A file, whose edits it follows. A PNG's sRGB values become linear light.
    Asset(TextureRef),
    /// A texture, with the values that it has at the call.
    Texture(Texture),
}

/// The models whose parts are on the GPU, by guid. It is held while one is read, so that each is read once.
#[derive(Default)]
pub(crate) struct LoadedModels(Mutex<HashMap<Arc<str>, Parts>>);

struct Parts {
    meshes: Vec<Mesh>,
    nodes: Vec<ModelNode>,
}

impl Runtime {
    /// A glTF file's default scene as one mesh, under the asset's guid. The file is read unless
    /// that mesh is alive.
    pub fn resolve_mesh(&self, name: &str) -> Result<Mesh, RuntimeError> {
        let asset = self.find_model(name)?;
        let _one_at_a_time = self.loaded_models().0.lock();
        if let Ok(alive) = self.scene().mesh(&asset.guid) {
            return Ok(alive);
        }
        let merged = self.read_model(&asset)?.merged()?;
        Ok(self.scene().create_mesh(Some(&asset.guid), &merged)?)
    }

    /// Adds an object for each primitive of each node of a glTF file, with its material, and gives
    /// it with the node's name. `transform` places the whole model. Its meshes are shared with
    /// earlier loads of the same file.
    pub fn load_scene(
        &self,
        name: &str,
        transform: Mat4,
    ) -> Result<Vec<(String, Object)>, RuntimeError> {
        let asset = self.find_model(name)?;
        let mut loaded = self.loaded_models().0.lock();
        let parts = match loaded.entry(asset.guid.clone()) {
            Entry::Occupied(whole) if whole.get().meshes.iter().all(Mesh::is_alive) => {
                whole.into_mut()
            }
            Entry::Occupied(mut partial) => {
                // Nothing else leads to the parts that no object places.
                let old = partial.insert(self.upload_parts(&asset)?);
                let placed = HashSet::<_>::from_iter(
                    self.scene()
                        .objects()
                        .into_iter()
                        .map(|it| it.mesh.label().clone()),
                );
                (old.meshes
                    .iter()
                    .filter(|mesh| !placed.contains(mesh.label())))
                .for_each(Mesh::destroy);
                partial.into_mut()
            }
            Entry::Vacant(new) => new.insert(self.upload_parts(&asset)?),
        };
        let place = |node: &ModelNode| {
            let transform = transform * Mat4::from_cols_array(&node.transform);
            let object = self
                .scene()
                .add(&parts.meshes[node.part], transform, &node.material)?;
            Ok((node.name.clone(), object))
        };
        let objects = all_or_none(parts.nodes.iter().map(place), |(_, object)| object.remove());
        Ok(objects?)
    }

    /// Sets what `@scene.environment` shows.
    pub fn set_environment(&self, environment: Environment) -> Result<(), RuntimeError> {
        match &environment {
            Environment::None => self.scene().clear_channel(Channel::Environment),
            Environment::Asset(asset) => asset.fill_environment(self.scene())?,
            Environment::Texture(texture) => self.scene().set_environment(texture)?,
        }
        self.catalog().known.lock().environment = match environment {
            Environment::Asset(asset) => Some(asset),
            _ => None,
        };
        Ok(())
    }

    fn upload_parts(&self, asset: &ModelAsset) -> Result<Parts, RuntimeError> {
        let model = self.read_model(asset)?;
        let room = self
            .client()
            .device_limits()
            .max_storage_buffer_binding_size;
        let meshes = model.parts.iter().map(|part| {
            let flat_bytes = 3 * part.triangles().len() as u64 * u64::from(part.layout.stride());
            // glTF asks for flat shading where a file gives no normals.
            let flat = (part.normals.is_none() && flat_bytes <= room).then(|| part.unshared());
            self.scene()
                .create_mesh(None, flat.as_ref().unwrap_or(part))
        });
        Ok(Parts {
            meshes: all_or_none(meshes, Mesh::destroy)?,
            nodes: model.nodes,
        })
    }
}

impl TextureRef {
    pub(crate) fn fill_environment(&self, scene: &Scene) -> Result<(), RuntimeError> {
        self.fill_environment_from(&self.handle()?, scene)
    }

    /// The same from its resident `texture`, without a look at its file.
    pub(crate) fn fill_environment_from(
        &self,
        texture: &Texture,
        scene: &Scene,
    ) -> Result<(), RuntimeError> {
        if self.is_srgb() {
            Ok(scene.set_srgb_environment(texture)?)
        } else {
            Ok(scene.set_environment(texture)?)
        }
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
