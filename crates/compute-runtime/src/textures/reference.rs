//! The reference to an image file, and the texture that it becomes.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

#[cfg(feature = "images")]
use compute_assets::images::{self, ImageError};
use compute_assets::{ChangeSet, MediaAsset, MediaKind, StoreError};
use compute_gpu::{CallError, Texture};
use compute_scene::SceneError;
use compute_schema::TextureFormat;
use parking_lot::Mutex;

use super::TextureForm;
use crate::context::Context;
use crate::reload::Rereads;

/// Why an image asset has no texture, or the environment was not set.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum TextureError {
    #[cfg(feature = "images")]
    #[error("{0}: {1}")]
    Image(Arc<str>, ImageError),
    #[error("{0}: this build reads no images, because the feature `images` is off")]
    FeatureOff(Arc<str>),
    #[error("{path}: another resource has its guid, `{guid}`, as a key")]
    #[non_exhaustive]
    GuidTaken { path: Arc<str>, guid: Arc<str> },
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error(transparent)]
    Scene(#[from] SceneError),
}

/// A resolved image asset. Cheap to clone, and usable from any thread.
#[derive(Clone)]
pub struct TextureRef(Arc<Inner>);

struct Inner {
    identity: Arc<str>,
    guid: Arc<str>,
    context: Arc<Context>,
    state: Mutex<State>,
}

struct State {
    asset: MediaAsset,
    texture: Option<Texture>,
    /// The asset's textures in other forms, which follow its edits too.
    others: Vec<(TextureForm, Texture)>,
    /// Whether the texture's colours are sRGB values.
    is_srgb: bool,
    /// The file's version and the hash of its bytes when it was last read, well or not.
    version: Option<u64>,
    hash: Option<u64>,
    rereads: Rereads<Reread>,
    /// Whether the texels have changed since [`TextureRef::land`] last said so.
    is_changed: bool,
}

/// An image file, read again.
struct Reread {
    version: u64,
    /// The hash of the file, if it could be read.
    hash: Option<u64>,
    /// `None` if the bytes are those of the last read.
    image: Result<Option<Decoded>, TextureError>,
}

impl TextureRef {
    pub(super) fn new(context: &Arc<Context>, asset: MediaAsset) -> Self {
        Self(Arc::new(Inner {
            identity: asset.identity.clone(),
            guid: asset.guid.clone(),
            context: context.clone(),
            state: Mutex::new(State {
                asset,
                texture: None,
                others: Vec::new(),
                is_srgb: false,
                version: None,
                hash: None,
                rereads: Rereads::default(),
                is_changed: false,
            }),
        }))
    }

    /// The file's stem or, where others share that, its name or its path from a root.
    pub fn identity(&self) -> &Arc<str> {
        &self.0.identity
    }

    /// The key of the asset's texture.
    pub fn guid(&self) -> &Arc<str> {
        &self.0.guid
    }

    /// The asset's texture, which is decoded and uploaded unless it is resident already.
    ///
    /// An edit that changes the image's size or format makes another texture under the same key,
    /// so bind the key rather than keep the handle.
    ///
    /// # Errors
    /// If the file cannot be read or decoded, or the client refuses the texture.
    pub fn handle(&self) -> Result<Texture, TextureError> {
        let state = &mut *self.0.state.lock();
        if state.resident().is_some() {
            self.update(state);
        }
        if let Some(texture) = state.resident() {
            return Ok(texture.clone());
        }
        state.rereads.supersede();
        let path = state.asset.path.clone();
        state.version = Some(self.version_of(&path));
        let (bytes, hash) = self.read(&path)?;
        state.hash = Some(hash);
        let image = self.decode(&path, &bytes)?;
        self.upload(state, image)
    }

    /// A separate texture of the picture in another form, or for the default form the
    /// [`handle`](Self::handle). It follows edits as that does.
    ///
    /// # Errors
    /// As for [`handle`](Self::handle).
    pub fn handle_as(&self, form: TextureForm) -> Result<Texture, TextureError> {
        let plain = self.handle()?;
        if form == TextureForm::default() {
            return Ok(plain);
        }
        let state = &mut *self.0.state.lock();
        state.others.retain(|(_, texture)| texture.is_alive());
        if let Some((_, known)) = state.others.iter().find(|(known, _)| *known == form) {
            return Ok(known.clone());
        }
        let path = &state.asset.path;
        let image = self.decode(path, &self.read(path)?.0)?;
        let texture = self.fill(path, form, None, image)?;
        state.others.push((form, texture.clone()));
        Ok(texture)
    }

    pub(crate) fn asset(&self) -> MediaAsset {
        self.0.state.lock().asset.clone()
    }

    pub(super) fn move_to(&self, asset: MediaAsset) {
        self.0.state.lock().asset = asset;
    }

    /// Fills the scene's environment from `texture`, which is this asset's.
    pub(super) fn fill_environment(&self, texture: &Texture) -> Result<(), TextureError> {
        let is_srgb = self.0.state.lock().is_srgb;
        if is_srgb {
            Ok(self.0.context.scene.set_srgb_environment(texture)?)
        } else {
            Ok(self.0.context.scene.set_environment(texture)?)
        }
    }

    pub(crate) fn was_lost(&self) -> bool {
        let state = self.0.state.lock();
        state.texture.as_ref().is_some_and(Texture::was_lost)
    }

    pub(crate) fn resident(&self) -> Option<Texture> {
        self.0.state.lock().resident().cloned()
    }

    /// Follows the file if it has moved, and says whether it may have changed.
    pub(crate) fn follow(&self, changes: &ChangeSet) -> bool {
        let (library, asset) = (&self.0.context.library, self.asset());
        if library.lists(&asset) {
            let path = &asset.path;
            return changes.covers(path) || changes.covers(&library.store().canonical(path));
        }
        let find = |name| library.find_media(MediaKind::Texture, name);
        if let Ok(moved) = find(self.guid()).or_else(|_| find(self.identity())) {
            let mut state = self.0.state.lock();
            state.asset = moved;
            state.version = None;
            return true;
        }
        self.0.state.lock().version != Some(0)
    }

    /// Reads and decodes a resident texture's file with no lock held, for [`land`](Self::land).
    pub(crate) fn reread(&self) {
        let mut state = self.0.state.lock();
        if state.resident().is_none() {
            return;
        }
        // Another read that lands first would change the hash that this one compares with.
        let known_hash = state.hash.filter(|_| !state.rereads.are_under_way());
        let (number, path) = (state.rereads.begin(), state.asset.path.clone());
        drop(state);

        let reread = self.read_again(&path, known_hash);
        self.0.state.lock().rereads.end(number, reread);
    }

    /// Uploads the newest read, and gives the texture if its texels have changed since the last call.
    pub(crate) fn land(&self) -> Option<Texture> {
        let state = &mut *self.0.state.lock();
        if let Some(reread) = state.rereads.waiting_to_land.take() {
            self.apply(state, reread);
        }
        let is_changed = std::mem::take(&mut state.is_changed);
        state.resident().filter(|_| is_changed).cloned()
    }

    /// Brings a resident texture up to date with its file.
    fn update(&self, state: &mut State) {
        let version = self.version_of(&state.asset.path);
        if state.version == Some(version) {
            return;
        }
        let waiting = state.rereads.waiting_to_land.take();
        let ready = waiting.filter(|reread| reread.version == version);
        state.rereads.supersede();
        let reread = ready.unwrap_or_else(|| self.read_again(&state.asset.path, state.hash));
        self.apply(state, reread);
    }

    fn apply(&self, state: &mut State, reread: Reread) {
        if state.resident().is_none() {
            return;
        }
        let is_same = reread.hash.is_some() && reread.hash == state.hash;
        state.version = Some(reread.version);
        state.hash = reread.hash.or(state.hash);
        let uploaded = match reread.image {
            _ if is_same => return,
            Ok(None) => return,
            Ok(Some(image)) => self.upload(state, image),
            Err(error) => Err(error),
        };
        match uploaded {
            Ok(_) => state.is_changed = true,
            Err(error) => {
                let identity = self.identity();
                tracing::warn!("[compute] the texture '{identity}' keeps its old texels: {error}");
            }
        }
    }

    fn read_again(&self, path: &Arc<str>, known_hash: Option<u64>) -> Reread {
        // Asked first, so that a write during the read makes it out of date.
        let version = self.version_of(path);
        let read = self.read(path);
        Reread {
            version,
            hash: read.as_ref().ok().map(|(_, hash)| *hash),
            image: read.and_then(|(bytes, hash)| {
                let differs = Some(hash) != known_hash;
                differs.then(|| self.decode(path, &bytes)).transpose()
            }),
        }
    }

    fn version_of(&self, path: &str) -> u64 {
        self.0.context.library.store().version(path).unwrap_or(0)
    }

    /// The file's bytes, and their hash.
    fn read(&self, path: &str) -> Result<(Vec<u8>, u64), TextureError> {
        let bytes = self.0.context.library.read(path)?;
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        Ok((bytes, hasher.finish()))
    }

    #[cfg(feature = "images")]
    fn decode(&self, path: &Arc<str>, file: &[u8]) -> Result<Decoded, TextureError> {
        let limits = self.0.context.client.device_limits();
        let max_side = limits.max_texture_dimension_2d;
        let image =
            images::decode(file, max_side).map_err(|it| TextureError::Image(path.clone(), it))?;
        let size = [image.width, image.height];
        Ok((size, image.format, image.texels, images::is_srgb(file)))
    }

    #[cfg(not(feature = "images"))]
    fn decode(&self, path: &Arc<str>, _file: &[u8]) -> Result<Decoded, TextureError> {
        Err(TextureError::FeatureOff(path.clone()))
    }

    fn upload(&self, state: &mut State, image: Decoded) -> Result<Texture, TextureError> {
        let (path, is_srgb) = (&state.asset.path, image.3);
        for (form, texture) in state.others.iter_mut().filter(|(_, it)| it.is_alive()) {
            *texture = self.fill(path, *form, Some(texture), image.clone())?;
        }
        let texture = self.fill(path, TextureForm::default(), state.resident(), image)?;
        state.is_srgb = is_srgb;
        Ok(state.texture.insert(texture).clone())
    }

    /// Puts a picture in the `old` texture of a form if it fits, and else in a new one.
    fn fill(
        &self,
        path: &Arc<str>,
        form: TextureForm,
        old: Option<&Texture>,
        image: Decoded,
    ) -> Result<Texture, TextureError> {
        let (client, key) = (&self.0.context.client, form.key(self.guid()));
        let ([width, height], format, texels, is_srgb) = image;
        let (format, texels) = form.convert(format, texels, is_srgb);
        let bytes = texels.len() as u64;
        let write = |texture: &Texture| {
            texture.write_bytes(texels)?;
            if form.mips {
                texture.generate_mips()?;
            }
            Ok(())
        };
        if let Some(old) = old {
            if old.extent() == [width, height, 1] && old.format() == format {
                return write(old).map(|()| old.clone());
            }
            client.check_replacement(
                &key,
                if form.mips { 2 * bytes } else { bytes },
                old.bytes(),
            )?;
            old.destroy();
        }
        let texture = client.create_texture(&key, form.describe([width, height], format))?;
        let filled = if **texture.label() == *key {
            write(&texture)
        } else {
            let (path, guid) = (path.clone(), key.into());
            Err(TextureError::GuidTaken { path, guid })
        };
        filled.inspect_err(|_| texture.destroy())?;
        Ok(texture)
    }
}

impl State {
    fn resident(&self) -> Option<&Texture> {
        self.texture.as_ref().filter(|texture| texture.is_alive())
    }
}

/// The size, the format, the texels, and whether they are sRGB values.
type Decoded = ([u32; 2], TextureFormat, Vec<u8>, bool);

impl PartialEq for TextureRef {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for TextureRef {}

impl fmt::Debug for TextureRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TextureRef({})", self.identity())
    }
}
