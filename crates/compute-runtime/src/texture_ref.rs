//! The reference to an image file, and the texture that it becomes.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use compute_gpu::{Client, Texture, TextureDesc};
use compute_schema::TextureFormat;
use parking_lot::Mutex;

use crate::assets::changes::Batch;
use crate::assets::folder::Media;
use crate::assets::{Library, MediaAsset, ResolveError};
use crate::{Runtime, RuntimeError};

/// A resolved PNG or EXR asset. Cheap to clone, and usable from any thread.
#[derive(Clone)]
pub struct TextureRef(Arc<Inner>);

struct Inner {
    identity: Arc<str>,
    guid: Arc<str>,
    client: Client,
    library: Arc<Library>,
    state: Mutex<State>,
}

struct State {
    asset: MediaAsset,
    texture: Option<Texture>,
    /// Whether the texture's colours are sRGB values.
    is_srgb: bool,
    /// Whether its texels have changed since `follow` last said so.
    has_news: bool,
    /// The file's version and the hash of its bytes when it was last read, well or not.
    version: Option<u64>,
    hash: Option<u64>,
}

impl Runtime {
    /// The PNG or EXR file with this stem, file name, path from a root or guid. It is not read
    /// until [`TextureRef::handle`].
    pub fn resolve_texture(&self, name: &str) -> Result<TextureRef, ResolveError> {
        let catalog = self.catalog();
        let library = &catalog.library;
        let asset = library.search_for_media(Media::Texture, name)?;

        let known = &mut *catalog.known.lock();
        let is_there = |texture: &&TextureRef| texture.asset().path == asset.path;
        let by_guid = known.textures.get(&asset.guid);
        let same_file =
            (by_guid.filter(is_there)).or_else(|| known.textures.values().find(is_there));
        let texture = match (same_file, by_guid) {
            (Some(texture), _) => texture.clone(),
            (None, Some(first)) if library.is_media_at(&first.asset().path) => {
                return Err(ResolveError::DuplicateGuid {
                    folders: vec![first.asset().path, asset.path],
                    guid: asset.guid,
                });
            }
            (None, Some(moved)) => {
                moved.0.state.lock().asset = asset.clone();
                moved.clone()
            }
            (None, None) => TextureRef::new(&catalog.client, library, asset.clone()),
        };
        known
            .textures
            .insert(texture.guid().clone(), texture.clone());
        known.dependencies.insert(texture.identity().clone());
        Ok(texture)
    }
}

impl TextureRef {
    fn new(client: &Client, library: &Arc<Library>, asset: MediaAsset) -> Self {
        Self(Arc::new(Inner {
            identity: asset.identity.clone(),
            guid: asset.guid.clone(),
            client: client.clone(),
            library: library.clone(),
            state: Mutex::new(State {
                asset,
                texture: None,
                is_srgb: false,
                has_news: false,
                version: None,
                hash: None,
            }),
        }))
    }

    /// The file's stem or, where others share that, its name or its path from a root.
    pub fn identity(&self) -> &Arc<str> {
        &self.0.identity
    }

    /// The key of its texture.
    pub fn guid(&self) -> &Arc<str> {
        &self.0.guid
    }

    /// Its texture, which is decoded and uploaded unless it is resident already.
    ///
    /// An edit that changes the image's size or format makes another texture under the same key,
    /// so bind the key rather than keep the handle.
    pub fn handle(&self) -> Result<Texture, RuntimeError> {
        let state = &mut *self.0.state.lock();
        self.update(state);
        if let Some(texture) = state.resident() {
            return Ok(texture.clone());
        }
        let bytes = self.read(state)?;
        self.upload(state, &bytes)
    }

    pub(crate) fn asset(&self) -> MediaAsset {
        self.0.state.lock().asset.clone()
    }

    /// Whether the colours of the last [`handle`](Self::handle) are sRGB values.
    pub(crate) fn is_srgb(&self) -> bool {
        self.0.state.lock().is_srgb
    }

    pub(crate) fn was_lost(&self) -> bool {
        (self.0.state.lock().texture.as_ref()).is_some_and(Texture::was_lost)
    }

    pub(crate) fn is_resident(&self) -> bool {
        self.0.state.lock().resident().is_some()
    }

    /// Takes up changes, and says whether its texels are new.
    pub(crate) fn follow(&self, batch: &Batch) -> bool {
        let (library, state) = (&self.0.library, &mut *self.0.state.lock());
        if !library.is_media_at(&state.asset.path) {
            let namesake = || library.find_media(Media::Texture, self.identity());
            if let Ok(moved) = library
                .find_media(Media::Texture, self.guid())
                .or_else(|_| namesake())
            {
                (state.asset, state.version) = (moved, None);
            }
        } else if batch.covers(&state.asset.path) {
            state.version = None;
        } else if !batch.covers(&library.store().canonical(&state.asset.path)) {
            return false;
        }
        self.update(state);
        std::mem::take(&mut state.has_news)
    }

    /// Brings a resident texture up to date with its file.
    fn update(&self, state: &mut State) {
        let version = || {
            self.0
                .library
                .store()
                .version(&state.asset.path)
                .unwrap_or(0)
        };
        if state.resident().is_none() || state.version == Some(version()) {
            return;
        }
        let before = state.hash;
        let updated = self.read(state).and_then(|bytes| {
            let differs = state.hash != before;
            differs.then(|| self.upload(state, &bytes)).transpose()
        });
        if let Err(error) = &updated {
            let identity = self.identity();
            tracing::warn!("[compute] the texture '{identity}' keeps its old texels: {error}");
        }
        state.has_news |= matches!(updated, Ok(Some(_)));
    }

    fn read(&self, state: &mut State) -> Result<Vec<u8>, RuntimeError> {
        let (store, path) = (self.0.library.store(), &state.asset.path);
        // Asked first, so that a write during the read makes it out of date.
        state.version = Some(store.version(path).unwrap_or(0));
        let bytes = store.read(path, self.0.library.limits.max_file_bytes)?;
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        state.hash = Some(hasher.finish());
        Ok(bytes)
    }

    fn upload(&self, state: &mut State, file: &[u8]) -> Result<Texture, RuntimeError> {
        let client = &self.0.client;
        let unusable = |reason| RuntimeError::Image {
            path: state.asset.path.clone(),
            reason,
        };
        let ([width, height], format, texels, is_srgb) =
            decode(file, client.device_limits().max_texture_dimension_2d).map_err(unusable)?;
        if let Some(old) = state.resident() {
            if old.extent() == [width, height, 1] && old.format() == format {
                old.write_bytes(texels)?;
                let same = old.clone();
                state.is_srgb = is_srgb;
                return Ok(same);
            }
            client.check_replacement(self.guid(), texels.len() as u64, old.bytes())?;
            old.destroy();
        }
        let texture =
            client.create_texture(self.guid(), TextureDesc::image(width, height, format))?;
        let filled = if **texture.key() == **self.guid() {
            texture.write_bytes(texels).map_err(RuntimeError::from)
        } else {
            Err(unusable(format!(
                "another resource has its guid, `{}`, as a key",
                self.guid()
            )))
        };
        filled.inspect_err(|_| texture.destroy())?;
        state.is_srgb = is_srgb;
        Ok(state.texture.insert(texture).clone())
    }
}

impl State {
    fn resident(&self) -> Option<&Texture> {
        self.texture.as_ref().filter(|texture| texture.is_alive())
    }
}

/// The size, the format, the texels, and whether they are sRGB values.
type Decoded = ([u32; 2], TextureFormat, Vec<u8>, bool);

#[cfg(feature = "images")]
fn decode(file: &[u8], max_side: u32) -> Result<Decoded, String> {
    let image = crate::images::decode(file, max_side).map_err(|error| error.to_string())?;
    let (size, is_srgb) = ([image.width, image.height], crate::images::is_srgb(file));
    Ok((size, image.format, image.texels, is_srgb))
}

#[cfg(not(feature = "images"))]
fn decode(_file: &[u8], _max_side: u32) -> Result<Decoded, String> {
    Err("this build reads no images, because the feature `images` is off".to_owned())
}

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
