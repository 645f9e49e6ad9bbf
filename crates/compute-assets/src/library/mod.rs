//! A store's shaders, by identity and by guid.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Once};

use compute_wgsl::Diagnostic;
use parking_lot::{Mutex, RwLock};

use super::changes::Batch;
use super::folder::{BINDINGS, BODY, Kind, Media, README, classify, composed, sidecar_of};
use super::index::{Entry, Index, Search};
use super::resolve_error::with_nearest;
use super::shader_folder::ShaderFolder;
use super::{
    AssetStore, Limits, Loaded, MemoryStore, ResolveError, StoreError, StoreProblem, builtin, load,
    sidecar,
};

/// A `.computeShader` folder or a `.shader` file that a [`Library`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct ShaderAsset {
    /// Its name without `.computeShader` or `.shader`.
    pub identity: Arc<str>,
    /// What its resources are filed under.
    pub guid: Arc<str>,
    /// The store path of the folder, or of the `.shader` file.
    pub folder: Arc<str>,
    pub(super) kind: Kind,
    pub(crate) builtin: bool,
}

impl ShaderAsset {
    fn new(entry: &Entry, guid: Arc<str>) -> Self {
        Self {
            identity: entry.identity.clone(),
            guid,
            folder: entry.path.clone(),
            kind: entry.kind,
            builtin: entry.builtin,
        }
    }

    /// Whether it is a `.computeShader` folder.
    pub(crate) fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }
}

/// The assets of one store, and the built-in shaders.
///
/// It knows the assets that were there when it was made; a [`Runtime`](crate::Runtime) keeps its
/// own up to date. Their files are read on each [`load`](Self::load).
pub struct Library {
    store: Arc<dyn AssetStore>,
    builtins: MemoryStore,
    pub(crate) limits: Limits,
    pub(super) index: RwLock<Index>,
    first_miss: Once,
    /// The holder of each guid handed out. Two shaders with one guid would share their keys.
    claimed: Mutex<HashMap<Arc<str>, Arc<Entry>>>,
}

impl Library {
    /// Lists the store's assets, without reading a file.
    pub fn new(store: Arc<dyn AssetStore>, limits: Limits) -> Self {
        Self {
            index: RwLock::new(Index::of(&*store)),
            store,
            builtins: builtin::store(),
            limits,
            first_miss: Once::new(),
            claimed: Mutex::default(),
        }
    }

    /// The store it reads.
    #[doc(hidden)]
    pub fn store(&self) -> &Arc<dyn AssetStore> {
        &self.store
    }

    /// The identity of every compute shader, built-in ones included, in order.
    #[doc(hidden)]
    pub fn identities(&self) -> Vec<Arc<str>> {
        let index = self.index.read();
        (index.shaders.iter())
            .filter(|(_, namesakes)| !self.contenders(namesakes).is_empty())
            .map(|(identity, _)| identity.clone())
            .collect()
    }

    /// What each identity leads to, or why it leads nowhere. Unlike `find`, it claims no guid.
    pub(crate) fn survey(&self) -> Vec<(Arc<str>, Result<ShaderAsset, String>)> {
        // Files are read with the index unlocked, so that a reload never waits for them.
        let shaders = self.index.read().shaders.clone();
        let look = |(identity, namesakes): (_, Vec<_>)| {
            let found = match self.contenders(&namesakes)[..] {
                [] => return None,
                [only] => match only.guid.get_or_init(|| self.guid_of(only).ok()) {
                    Some(guid) => Ok(ShaderAsset::new(only, guid.clone())),
                    None => self.asset_of(only).map_err(|error| error.to_string()),
                },
                ref several => Err(duplicate_identity(several).to_string()),
            };
            Some((identity, found))
        };
        shaders.into_iter().filter_map(look).collect()
    }

    /// The shader with this identity, folder name, file name or guid.
    #[doc(hidden)]
    pub fn find(&self, name: &str) -> Result<ShaderAsset, ResolveError> {
        let entry = self.entry_for(name)?;
        let asset = self.asset_of(&entry).map_err(ResolveError::Sidecar)?;
        let mut claimed = self.claimed.lock();
        let still_holds = |first: &&Arc<Entry>| {
            first.path != entry.path
                && (first.builtin || self.is_shader_at(&first.path))
                && self.guid_of(first).is_ok_and(|guid| guid == asset.guid)
        };
        if let Some(first) = claimed.get(&asset.guid).filter(still_holds) {
            return Err(ResolveError::DuplicateGuid {
                guid: asset.guid,
                folders: vec![first.path.clone(), entry.path.clone()],
            });
        }
        claimed.insert(asset.guid.clone(), entry);
        Ok(asset)
    }

    /// Reads a shader's files as they are now, and expands its includes. It does not compile.
    #[doc(hidden)]
    pub fn load(&self, asset: &ShaderAsset) -> Loaded {
        self.warn_without_readme(asset);
        self.reload(asset, None)
    }

    /// Like `load`, and keeps the schema of `earlier` if its text is the same.
    pub(crate) fn reload(&self, asset: &ShaderAsset, earlier: Option<&Loaded>) -> Loaded {
        let store = self.store_for(asset.builtin);
        load::load(store, asset.kind, &asset.folder, &self.limits, earlier)
    }

    pub(crate) fn warn_without_readme(&self, asset: &ShaderAsset) {
        if (self.folder_of(asset)).is_some_and(|folder| !folder.has(README)) {
            tracing::warn!("{} has no {README}", asset.folder);
        }
    }

    /// Whether every file that it needs is there, which is not so while it is being created.
    pub(crate) fn is_whole(&self, asset: &ShaderAsset) -> bool {
        match self.folder_of(asset) {
            Some(folder) => folder.has(BODY) && folder.has(BINDINGS),
            None => self.has_file(&asset.folder),
        }
    }

    /// The store path of the shader's WGSL.
    pub(crate) fn main_file(&self, asset: &ShaderAsset) -> Result<String, Diagnostic> {
        (asset.kind).main_file(self.store_for(asset.builtin), &asset.folder)
    }

    /// Every file that may belong to the shader, sidecars too.
    pub(crate) fn own_files(&self, asset: &ShaderAsset) -> Vec<String> {
        match self.folder_of(asset) {
            Some(folder) => folder.own_files(),
            None => vec![asset.folder.to_string(), sidecar_of(&asset.folder)],
        }
    }

    /// The shader's folder as it is now, unless it is a `.shader` file.
    pub(super) fn folder_of<'a>(
        &'a self,
        asset: &'a ShaderAsset,
    ) -> Option<ShaderFolder<'a, dyn AssetStore + 'a>> {
        (asset.is_folder())
            .then(|| ShaderFolder::list(self.store_for(asset.builtin), &asset.folder))
    }

    pub(crate) fn has_file(&self, path: &str) -> bool {
        load::exists(&*self.store, path)
    }

    /// Writes a file that is within the limit on size.
    pub(crate) fn write(&self, path: &str, contents: &[u8]) -> Result<(), StoreError> {
        let (bytes, limit) = (contents.len() as u64, self.limits.max_file_bytes);
        if bytes > limit {
            return Err(StoreError::new(
                path,
                StoreProblem::TooLarge { bytes, limit },
            ));
        }
        self.store.write(path, contents)
    }

    /// Takes up changes, and returns the identities that no shader had before.
    pub(crate) fn refresh(&self, batch: &Batch) -> Vec<Arc<str>> {
        // Searched with the index unlocked, so that resolving a name does not wait for the store.
        let search = Search::after(batch, &*self.store);
        self.index.write().refresh(search)
    }

    /// Whether the identity leads to the shader at `path` and to no other. Reads no sidecar.
    pub(crate) fn leads_to(&self, identity: &str, path: &str) -> bool {
        let index = self.index.read();
        (index.shaders.get(identity))
            .is_some_and(|all| matches!(&self.contenders(all)[..], [only] if *only.path == *path))
    }

    /// Whether a compute shader is at `path`, and is not hidden by a folder of its identity.
    pub(crate) fn is_shader_at(&self, path: &str) -> bool {
        let index = self.index.read();
        (index.at(path))
            .and_then(|entry| index.shaders.get(&entry.identity))
            .is_some_and(|all| {
                self.contenders(all)
                    .iter()
                    .any(|entry| *entry.path == *path)
            })
    }

    /// Whether a `.shader` file is at `path` that is not marked for compute.
    pub(crate) fn is_unmarked_at(&self, path: &str) -> bool {
        (self.index.read().at(path))
            .is_some_and(|entry| entry.kind == Kind::File && self.refusal(entry).is_some())
    }

    /// Whether any compute shader has this identity.
    pub(crate) fn has_shader(&self, identity: &str) -> bool {
        let index = self.index.read();
        (index.shaders.get(composed(identity).as_str()))
            .is_some_and(|namesakes| !self.contenders(namesakes).is_empty())
    }

    /// The shaders whose guid is `guid`.
    pub(crate) fn holders_of(&self, guid: &str) -> Vec<ShaderAsset> {
        let entries = self.entries_with_guid(guid);
        entries
            .iter()
            .filter_map(|entry| self.asset_of(entry).ok())
            .collect()
    }

    /// The guid that the asset's files give it now.
    pub(crate) fn current_guid(&self, asset: &ShaderAsset) -> Option<Arc<str>> {
        let entry = self.index.read().at(&asset.folder)?.clone();
        self.guid_of(&entry).ok()
    }

    pub(crate) fn store_for(&self, builtin: bool) -> &dyn AssetStore {
        if builtin {
            &self.builtins
        } else {
            &*self.store
        }
    }

    pub(super) fn guid_of(&self, entry: &Entry) -> Result<Arc<str>, Diagnostic> {
        let store = self.store_for(entry.builtin);
        match entry.kind {
            Kind::Folder => store.shader_guid(&entry.path, &entry.identity),
            Kind::File => sidecar::file_guid(store, &entry.path, &entry.identity),
            Kind::Media(media) => {
                let sort = match media {
                    Media::Texture => "texture",
                    Media::Model => "model",
                };
                let seed = format!("{sort}/{}", self.relative(entry));
                sidecar::file_guid(store, &entry.path, &seed)
            }
        }
    }

    pub(super) fn has_guid(&self, entry: &Entry, guid: &str) -> bool {
        entry
            .guid
            .get_or_init(|| self.guid_of(entry).ok())
            .as_deref()
            == Some(guid)
    }

    /// The namesakes that count: the folders or, with none, the `.shader` files marked for compute.
    pub(super) fn contenders<'a>(&self, namesakes: &'a [Arc<Entry>]) -> Vec<&'a Arc<Entry>> {
        let has_folder = namesakes.iter().any(|entry| entry.kind == Kind::Folder);
        (namesakes.iter())
            .filter(|entry| {
                entry.kind == Kind::Folder || (!has_folder && self.refusal(entry).is_none())
            })
            .collect()
    }

    /// Why a `.shader` file is no compute shader.
    pub(super) fn refusal<'a>(&self, entry: &'a Entry) -> Option<&'a str> {
        let read = || load::read_marked(&*self.store, &entry.path, &self.limits).err();
        entry
            .refusal
            .get_or_init(|| read().map(|error| error.message))
            .as_deref()
    }

    fn asset_of(&self, entry: &Entry) -> Result<ShaderAsset, Diagnostic> {
        Ok(ShaderAsset::new(entry, self.guid_of(entry)?))
    }

    fn entry_for(&self, name: &str) -> Result<Arc<Entry>, ResolveError> {
        let named = |identity: &str| self.index.read().shaders.get(identity).cloned();
        let by_file_name = || match classify(name) {
            Some((Kind::Folder | Kind::File, identity)) if !name.contains('/') => named(&identity),
            _ => None,
        };
        let namesakes = match named(&composed(name)).or_else(by_file_name) {
            Some(namesakes) => namesakes,
            None => named(&self.identity_for_guid(name)?).ok_or_else(|| self.unknown(name))?,
        };
        match self.contenders(&namesakes)[..] {
            [] => Err(ResolveError::NotCompute {
                file: namesakes[0].path.clone(),
                reason: self.refusal(&namesakes[0]).unwrap_or_default().to_owned(),
            }),
            [only] => Ok(only.clone()),
            ref several => Err(duplicate_identity(several)),
        }
    }

    fn entries_with_guid(&self, guid: &str) -> Vec<Arc<Entry>> {
        let index = self.index.read();
        (index.shaders.values())
            .flat_map(|namesakes| self.contenders(namesakes))
            .filter(|entry| self.has_guid(entry, guid))
            .cloned()
            .collect()
    }

    fn identity_for_guid(&self, guid: &str) -> Result<Arc<str>, ResolveError> {
        // The first miss is when it starts to matter what the search could not see.
        self.first_miss.call_once(|| {
            for error in &self.index.read().unsearched {
                tracing::warn!("not searched for shaders: {error}");
            }
        });
        let entries = self.entries_with_guid(guid);
        let identity = &entries.first().ok_or_else(|| self.unknown(guid))?.identity;
        if entries.iter().any(|entry| entry.identity != *identity) {
            return Err(ResolveError::DuplicateGuid {
                guid: guid.into(),
                folders: entries.iter().map(|entry| entry.path.clone()).collect(),
            });
        }
        Ok(identity.clone())
    }

    fn unknown(&self, name: &str) -> ResolveError {
        let (name, nearest) = with_nearest(name, self.identities());
        ResolveError::Unknown { name, nearest }
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Library")
            .field("shaders", &self.index.read().shaders.keys())
            .finish_non_exhaustive()
    }
}

pub(super) fn duplicate_identity(entries: &[&Arc<Entry>]) -> ResolveError {
    ResolveError::DuplicateIdentity {
        identity: entries[0].identity.clone(),
        folders: entries.iter().map(|entry| entry.path.clone()).collect(),
    }
}
