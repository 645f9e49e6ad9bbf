//! Finds and reads the glTF files among the assets.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::assets::folder::Media;
use crate::assets::{Library, MediaAsset, ResolveError};
use crate::models::{self, Model};
use crate::{Runtime, RuntimeError};

/// A `.gltf` or `.glb` file that [`Runtime::find_model`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelAsset {
    /// The file's stem or, where other models share that, its name or its path from a root.
    pub identity: Arc<str>,
    /// No other model that the runtime has found has it.
    pub guid: Arc<str>,
    /// The file's store path.
    pub path: Arc<str>,
}

/// What a run has done with a model.
pub(crate) struct ModelUse {
    asset: MediaAsset,
    buffers: BTreeSet<String>,
    pub(crate) was_read: bool,
}

impl ModelUse {
    pub(crate) fn files(&self) -> impl Iterator<Item = String> {
        let buffers = self.buffers.iter().cloned();
        self.asset.own_files().into_iter().chain(buffers)
    }
}

impl Runtime {
    /// The glTF file with this stem, file name, path from a root or guid. It becomes a dependency,
    /// and is not read until [`read_model`](Self::read_model).
    pub fn find_model(&self, name: &str) -> Result<ModelAsset, ResolveError> {
        let catalog = self.catalog();
        let asset = catalog.library.search_for_media(Media::Model, name)?;

        let known = &mut *catalog.known.lock();
        let used = (known.models.entry(asset.guid.clone())).or_insert_with(|| ModelUse {
            asset: asset.clone(),
            buffers: BTreeSet::new(),
            was_read: false,
        });
        let first = &used.asset.path;
        if *first != asset.path && catalog.library.has_media_guid(first, &asset.guid) {
            return Err(ResolveError::DuplicateGuid {
                guid: asset.guid,
                folders: vec![first.clone(), asset.path],
            });
        }
        used.asset = asset.clone();
        known.dependencies.insert(asset.identity.clone());
        Ok(ModelAsset {
            identity: asset.identity,
            guid: asset.guid,
            path: asset.path,
        })
    }

    /// Decodes the file and its buffers as they are now. Nothing is cached.
    pub fn read_model(&self, asset: &ModelAsset) -> Result<Model, RuntimeError> {
        let catalog = self.catalog();
        let (model, buffers) = decode_model(&catalog.library, &asset.path)?;
        if let Some(used) = catalog.known.lock().models.get_mut(&asset.guid) {
            used.buffers.extend(buffers);
            used.was_read = true;
        }
        Ok(model)
    }
}

/// The model at a store path, and the store paths of the buffers that it took.
pub(crate) fn decode_model(
    library: &Library,
    path: &str,
) -> Result<(Model, Vec<String>), RuntimeError> {
    let file = library.store().read(path, library.limits.max_file_bytes)?;
    let mut buffers = Vec::new();
    let model = models::decode(path, &file, &library.limits, &mut |relative| {
        let (buffer, bytes) = library.read_beside(path, relative)?;
        buffers.push(buffer);
        Ok(bytes)
    })?;
    Ok((model, buffers))
}
