//! Image assets as textures, the scene's environment, and textures saved as pictures.

mod form;
mod reference;
#[cfg(feature = "images")]
mod saving;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use compute_assets::{MediaKind, OutputStore, ResolveError};
use compute_gpu::Texture;
use compute_gpu::{Absence, LaunchError};
use compute_scene::Channel;
use compute_schema::{BindingKind, Dimension};
use parking_lot::Mutex;

use crate::context::Context;
pub use form::TextureForm;
pub use reference::{TextureError, TextureRef};
#[cfg(feature = "images")]
pub use saving::{PendingSave, SaveError};

/// What `@scene.environment` is made from: an equirectangular picture, or nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Environment {
    /// No environment. Passes that bind it fail.
    None,
    /// A file, whose edits it follows. The sRGB values of a PNG, JPEG, WebP or TGA become linear light.
    Asset(TextureRef),
    /// A texture, with the values that it has at the call.
    Texture(Texture),
}

/// A runtime's image assets, and its way to save textures.
pub struct Textures {
    context: Arc<Context>,
    /// The references by guid. Locked before any reference's own lock.
    known: Mutex<HashMap<Arc<str>, TextureRef>>,
    /// The asset that the scene's environment follows.
    environment: Mutex<Option<TextureRef>>,
    /// The generation of the device that the textures are on.
    device_generation: AtomicU64,
    pub(crate) output: Mutex<Option<Arc<dyn OutputStore>>>,
    #[cfg(feature = "images")]
    pub(crate) expected: Mutex<Option<Arc<compute_assets::images::ExpectedPictures>>>,
    /// The number of pictures that are being encoded.
    #[cfg(feature = "images")]
    writers: Arc<std::sync::atomic::AtomicUsize>,
}

impl std::fmt::Debug for Textures {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Textures").finish_non_exhaustive()
    }
}

impl Textures {
    pub(crate) fn new(context: &Arc<Context>) -> Self {
        Self {
            context: context.clone(),
            known: Mutex::default(),
            environment: Mutex::default(),
            device_generation: 0.into(),
            output: Mutex::default(),
            #[cfg(feature = "images")]
            expected: Mutex::default(),
            #[cfg(feature = "images")]
            writers: Arc::default(),
        }
    }

    /// The image file with this stem, file name, path from a root or guid. It becomes a
    /// dependency, and is not read until [`TextureRef::handle`].
    ///
    /// # Errors
    /// If the name leads to no file or to several, or another file has the same guid.
    pub fn resolve(&self, name: &str) -> Result<TextureRef, ResolveError> {
        let library = &self.context.library;
        let asset = library.search_for_media(MediaKind::Texture, name)?;

        let mut known = self.known.lock();
        let is_there = |texture: &&TextureRef| texture.asset().path == asset.path;
        let by_guid = known.get(&asset.guid);
        let by_path = || known.values().find(is_there);
        let texture = match (by_guid.filter(is_there).or_else(by_path), by_guid) {
            (Some(texture), _) => texture.clone(),
            (None, Some(first)) if library.lists(&first.asset()) => {
                return Err(ResolveError::DuplicateGuid {
                    folders: vec![first.asset().path, asset.path],
                    guid: asset.guid,
                });
            }
            (None, Some(moved)) => {
                moved.move_to(asset);
                moved.clone()
            }
            (None, None) => TextureRef::new(&self.context, asset),
        };
        known.insert(texture.guid().clone(), texture.clone());
        self.context.add_dependency(texture.identity());
        Ok(texture)
    }

    /// Sets what `@scene.environment` shows to later dispatches.
    ///
    /// # Errors
    /// If the asset has no [texture](TextureRef::handle), or the scene refuses the texture.
    pub fn set_environment(&self, environment: Environment) -> Result<(), TextureError> {
        match &environment {
            Environment::None => self.context.scene.clear_channel(Channel::Environment),
            Environment::Asset(asset) => asset.fill_environment(&asset.handle()?)?,
            Environment::Texture(texture) => self.context.scene.set_environment(texture)?,
        }
        *self.environment.lock() = match environment {
            Environment::Asset(asset) => Some(asset),
            _ => None,
        };
        Ok(())
    }

    pub(crate) fn forget_environment(&self) {
        *self.environment.lock() = None;
    }

    pub(crate) fn all(&self) -> Vec<TextureRef> {
        self.known.lock().values().cloned().collect()
    }

    pub(crate) fn files_used(&self) -> impl Iterator<Item = String> {
        self.all().into_iter().flat_map(|it| it.asset().own_files())
    }

    pub(crate) fn is_resident(&self, guid: &str) -> bool {
        let known = self.known.lock();
        known.get(guid).is_some_and(|it| it.resident().is_some())
    }

    /// Fills the environment again if it follows `asset`, whose `texture` has new texels.
    pub(crate) fn follow_edit(&self, asset: &TextureRef, texture: &Texture) {
        let is_environment = self.environment.lock().as_ref() == Some(asset);
        if is_environment && let Err(error) = asset.fill_environment(texture) {
            tracing::warn!("[compute] the environment stays as it was: {error}");
        }
    }

    /// Puts the assets that were resident on a new device.
    #[inline]
    pub(crate) fn follow_device(&self) {
        let generation = self.context.client.device_generation();
        if self.device_generation.swap(generation, Ordering::Relaxed) == generation {
            return;
        }
        let lost = self.all().into_iter().filter(TextureRef::was_lost);
        let uploads = lost.map(|texture| texture.handle().map(drop));
        let environment = self.environment.lock();
        let fills = environment
            .iter()
            .map(|it| it.fill_environment(&it.handle()?));
        for error in uploads.chain(fills).filter_map(Result::err) {
            tracing::warn!("[compute] a texture is missing on the new device: {error}");
        }
    }
}

/// Adds to the failure over a key that nothing has, where a texture asset may have been meant.
pub(crate) fn reword_failure(error: &LaunchError) -> Option<String> {
    match error {
        LaunchError::Absent {
            why: Absence::Unknown,
            kind: Some(BindingKind::Texture(texture)),
            ..
        } if texture.dimension == Dimension::D2 => Some(format!(
            "{error}; a texture asset has none until its `handle()` is called"
        )),
        _ => None,
    }
}
