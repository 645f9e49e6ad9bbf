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
use crate::rereads::Rereads;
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
    /// The file's version and the hash of its bytes when it was last read, well or not.
    version: Option<u64>,
    hash: Option<u64>,
    rereads: Rereads<Reread>,
    /// Whether its texels have changed since [`TextureRef::land`] last said so.
    is_changed: bool,
}

/// An image file, read again.
struct Reread {
    version: u64,
    /// `None` if it could not be read.
    hash: Option<u64>,
    /// `None` if the bytes are those of the last read.
    image: Result<Option<Decoded>, RuntimeError>,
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

    pub(crate) fn resident(&self) -> Option<Texture> {
        self.0.state.lock().resident().cloned()
    }

    /// Follows its file if that has moved, and says whether the file may have changed.
    pub(crate) fn follow(&self, batch: &Batch) -> bool {
        let (library, path) = (&self.0.library, self.asset().path);
        if library.is_media_at(&path) {
            return batch.covers(&path) || batch.covers(&library.store().canonical(&path));
        }
        let namesake = |_| library.find_media(Media::Texture, self.identity());
        if let Ok(moved) = (library.find_media(Media::Texture, self.guid())).or_else(namesake) {
            let mut state = self.0.state.lock();
            (state.asset, state.version) = (moved, None);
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
        let ready =
            (state.rereads.waiting_to_land.take()).filter(|reread| reread.version == version);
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
        self.0.library.store().version(path).unwrap_or(0)
    }

    /// The file's bytes, and their hash.
    fn read(&self, path: &str) -> Result<(Vec<u8>, u64), RuntimeError> {
        let library = &self.0.library;
        let bytes = library.store().read(path, library.limits.max_file_bytes)?;
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        Ok((bytes, hasher.finish()))
    }

    fn decode(&self, path: &Arc<str>, file: &[u8]) -> Result<Decoded, RuntimeError> {
        let max_side = self.0.client.device_limits().max_texture_dimension_2d;
        decode(file, max_side).map_err(|reason| RuntimeError::Image {
            path: path.clone(),
            reason,
        })
    }

    fn upload(&self, state: &mut State, image: Decoded) -> Result<Texture, RuntimeError> {
        let client = &self.0.client;
        let unusable = |reason| RuntimeError::Image {
            path: state.asset.path.clone(),
            reason,
        };
        let ([width, height], format, texels, is_srgb) = image;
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
        let filled = if **texture.label() == **self.guid() {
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
