//! A store's shaders, by identity and by guid.

mod check;
mod edits;
mod index;
mod media;
mod resolve_error;
mod shader_files;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Once};

use compute_wgsl::Diagnostic;
use parking_lot::{Mutex, RwLock};

use crate::paths::{Kind, classify, composed, sidecar_of};
use crate::shader::{builtin, load, sidecar};
use crate::store::read::exists;
use crate::{AssetStore, Limits, MemoryStore, StoreError, StoreProblem};
pub use check::{CheckedShader, Report, Warning, check};
use index::{Entry, Index};
pub use media::MediaAsset;
pub use resolve_error::ResolveError;
use resolve_error::with_nearest;

/// A `.computeShader` folder or a `.shader` file that a [`Library`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderAsset {
    /// The name of the folder or file, without `.computeShader` or `.shader`.
    pub identity: Arc<str>,
    /// The id that the shader's resources are filed under.
    pub guid: Arc<str>,
    /// The store path of the folder, or of the `.shader` file.
    pub folder: Arc<str>,
    /// Whether the shader ships inside this crate, and so is in no store.
    pub builtin: bool,
    kind: Kind,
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

    /// Whether the shader is a `.computeShader` folder.
    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }
}

/// The assets of one store, and the built-in shaders.
///
/// A library knows the assets that were there when it was made, until it is
/// [refreshed](Self::refresh). Their files are read on each [`load`](Self::load).
pub struct Library {
    store: Arc<dyn AssetStore>,
    builtins: MemoryStore,
    limits: Limits,
    index: RwLock<Index>,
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

    /// The store that the library reads.
    pub fn store(&self) -> &Arc<dyn AssetStore> {
        &self.store
    }

    /// The limits under which the library reads.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The identity of every compute shader, built-in ones included, in order.
    pub fn identities(&self) -> Vec<Arc<str>> {
        let index = self.index.read();
        let mut shaders = Vec::from_iter(&index.shaders);
        shaders.retain(|(_, namesakes)| !self.contenders(namesakes).is_empty());
        shaders.into_iter().map(|(name, _)| name.clone()).collect()
    }

    /// What each identity leads to, or why it leads nowhere. Unlike `find`, it claims no guid.
    pub fn survey(&self) -> Vec<(Arc<str>, Result<ShaderAsset, ResolveError>)> {
        // Files are read with the index unlocked, so that a reload never waits for them.
        let shaders = self.index.read().shaders.clone();
        let look = |(identity, namesakes): (_, Vec<_>)| {
            let found = match self.contenders(&namesakes)[..] {
                [] => return None,
                [only] => match only.guid.get_or_init(|| self.guid_of(only).ok()) {
                    Some(guid) => Ok(ShaderAsset::new(only, guid.clone())),
                    None => self.asset_of(only).map_err(ResolveError::Sidecar),
                },
                ref several => Err(duplicate_identity(several)),
            };
            Some((identity, found))
        };
        shaders.into_iter().filter_map(look).collect()
    }

    /// Every shader folder and `.shader` file of the store, as [`check`] reads them: also those that
    /// share an identity or are not marked for compute. One with a broken sidecar has an empty guid.
    pub fn listed_shaders(&self) -> Vec<ShaderAsset> {
        let shaders = self.index.read().shaders.clone();
        let entries = shaders.values().flatten().filter(|entry| !entry.builtin);
        let asset =
            |entry: &Arc<Entry>| ShaderAsset::new(entry, self.guid_of(entry).unwrap_or_default());
        entries.map(asset).collect()
    }

    /// The shader with this identity, folder name, file name or guid.
    ///
    /// # Errors
    /// If the name leads to no compute shader or to several, or the shader's sidecar is broken.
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

    /// Whether anything is at a store path.
    pub fn has_file(&self, path: &str) -> bool {
        exists(&*self.store, path)
    }

    /// The bytes of the file at a store path.
    ///
    /// # Errors
    /// If the store cannot read the file, or it is over [`Limits::max_file_bytes`].
    pub fn read(&self, path: &str) -> Result<Vec<u8>, StoreError> {
        self.store.read(path, self.limits.max_file_bytes)
    }

    /// Writes the file at a store path. The library knows of it once it is [refreshed](Self::refresh).
    ///
    /// # Errors
    /// If the store cannot write the file, or it is over [`Limits::max_file_bytes`].
    pub fn write(&self, path: &str, contents: &[u8]) -> Result<(), StoreError> {
        let (bytes, limit) = (contents.len() as u64, self.limits.max_file_bytes);
        if bytes > limit {
            let problem = StoreProblem::TooLarge { bytes, limit };
            return Err(StoreError::new(path, problem));
        }
        self.store.write(path, contents)
    }

    /// Whether any compute shader has this identity.
    pub fn has_shader(&self, identity: &str) -> bool {
        let index = self.index.read();
        let namesakes = index.shaders.get(composed(identity).as_str());
        namesakes.is_some_and(|all| !self.contenders(all).is_empty())
    }

    fn store_for(&self, builtin: bool) -> &dyn AssetStore {
        if builtin {
            &self.builtins
        } else {
            &*self.store
        }
    }

    fn guid_of(&self, entry: &Entry) -> Result<Arc<str>, Diagnostic> {
        let store = self.store_for(entry.builtin);
        match entry.kind {
            Kind::Folder => store.shader_guid(&entry.path, &entry.identity),
            Kind::File => {
                sidecar::guid_or_derived(store, &sidecar_of(&entry.path), &entry.identity)
            }
            Kind::Media(media) => {
                let seed = format!("{}/{}", media.as_str(), self.relative(entry));
                sidecar::guid_or_derived(store, &sidecar_of(&entry.path), &seed)
            }
        }
    }

    fn has_guid(&self, entry: &Entry, guid: &str) -> bool {
        let own = entry.guid.get_or_init(|| self.guid_of(entry).ok());
        own.as_deref() == Some(guid)
    }

    /// The namesakes that count: the folders or, with none, the `.shader` files marked for compute.
    fn contenders<'a>(&self, namesakes: &'a [Arc<Entry>]) -> Vec<&'a Arc<Entry>> {
        let has_folder = namesakes.iter().any(|entry| entry.kind == Kind::Folder);
        namesakes
            .iter()
            .filter(|entry| {
                entry.kind == Kind::Folder || (!has_folder && self.refusal(entry).is_none())
            })
            .collect()
    }

    /// Why a `.shader` file is no compute shader.
    fn refusal<'a>(&self, entry: &'a Entry) -> Option<&'a str> {
        let read = || load::read_marked(&*self.store, &entry.path, &self.limits).err();
        let refusal = entry.refusal.get_or_init(|| Some(read()?.message));
        refusal.as_deref()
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
        let entries = index.shaders.values().flat_map(|all| self.contenders(all));
        let holders = entries.filter(|entry| self.has_guid(entry, guid));
        holders.cloned().collect()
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
        formatter.debug_struct("Library").finish_non_exhaustive()
    }
}

fn duplicate_identity(entries: &[&Arc<Entry>]) -> ResolveError {
    ResolveError::DuplicateIdentity {
        identity: entries[0].identity.clone(),
        folders: entries.iter().map(|entry| entry.path.clone()).collect(),
    }
}
