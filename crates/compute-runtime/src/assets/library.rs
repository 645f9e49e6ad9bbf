//! The index of a store's shaders, by identity and by guid.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Arc, OnceLock};

use compute_wgsl::Diagnostic;
use parking_lot::Mutex;

use super::folder::{README, composed, identity_at, identity_of};
use super::{AssetStore, Limits, Loaded, MemoryStore, StoreError, builtin, load};

/// A shader folder that a [`Library`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderAsset {
    /// The folder's name without `.computeShader`.
    pub identity: Arc<str>,
    /// What its resources are filed under.
    pub guid: Arc<str>,
    /// The folder's store path.
    pub folder: Arc<str>,
    builtin: bool,
}

/// Why a name does not lead to one shader.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResolveError {
    /// No shader has that identity or guid.
    #[error("no compute shader is called `{name}`; {}", suggest(.nearest))]
    Unknown {
        /// The name as given.
        name: String,
        /// The identities most like it, nearest first.
        nearest: Vec<Arc<str>>,
    },
    /// Several folders have that identity.
    #[error("the identity `{identity}` belongs to {}; rename all but one", list(.folders))]
    DuplicateIdentity {
        /// The identity.
        identity: Arc<str>,
        /// The folders.
        folders: Vec<Arc<str>>,
    },
    /// Several folders have one guid, as after copying a folder.
    #[error(
        "the guid `{guid}` belongs to {}; delete the copy's .meta files, and `compute check --fix` writes new ones",
        list(.folders)
    )]
    DuplicateGuid {
        /// The guid.
        guid: Arc<str>,
        /// The folders.
        folders: Vec<Arc<str>>,
    },
    /// The shader's sidecar cannot be read.
    #[error("{0}")]
    Sidecar(Diagnostic),
}

/// Every folder's error repeats the list, so a long one is cut short.
fn list(folders: &[Arc<str>]) -> String {
    const SHOWN: usize = 8;
    match folders.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => folders.join(" and "),
    }
}

fn suggest(nearest: &[Arc<str>]) -> String {
    match nearest {
        [one] => format!("the nearest is `{one}`"),
        several => format!("the nearest are `{}`", several.join("`, `")),
    }
}

/// A folder whose files have not been read.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) identity: Arc<str>,
    pub(super) folder: Arc<str>,
    pub(super) builtin: bool,
}

/// The shaders of one store, and the built-in ones.
///
/// It knows the folders that were there when it was made. Their files are read on each
/// [`load`](Self::load).
pub struct Library {
    store: Arc<dyn AssetStore>,
    builtins: MemoryStore,
    pub(super) limits: Limits,
    pub(super) by_identity: BTreeMap<Arc<str>, Vec<Entry>>,
    pub(super) unsearched: Vec<StoreError>,
    /// Built at the first name that is no identity, because it reads every sidecar.
    by_guid: OnceLock<HashMap<Arc<str>, Vec<Entry>>>,
    /// The folder of each guid handed out. Two shaders with one guid would share their keys.
    claimed: Mutex<HashMap<Arc<str>, Arc<str>>>,
}

impl Library {
    /// Lists the store's shader folders, without reading a file.
    pub fn new(store: Arc<dyn AssetStore>, limits: Limits) -> Self {
        let mut by_identity = BTreeMap::<Arc<str>, Vec<Entry>>::new();
        let mut add = |identity: String, folder: String, builtin| {
            let entry = Entry {
                identity: identity.into(),
                folder: folder.into(),
                builtin,
            };
            by_identity
                .entry(entry.identity.clone())
                .or_default()
                .push(entry);
        };
        for (identity, folder) in builtin::shaders() {
            add(identity, folder, true);
        }
        let mut unsearched = Vec::new();
        for found in store.shader_folders() {
            match found.map(|folder| (identity_at(&folder), folder)) {
                Ok((Some(identity), folder)) => add(identity, folder, false),
                Ok((None, folder)) => tracing::warn!("{folder} is not a .computeShader folder"),
                Err(error) => unsearched.push(error),
            }
        }
        Self {
            store,
            builtins: builtin::store(),
            limits,
            by_identity,
            unsearched,
            by_guid: OnceLock::new(),
            claimed: Mutex::default(),
        }
    }

    /// The store it reads.
    pub fn store(&self) -> &Arc<dyn AssetStore> {
        &self.store
    }

    /// The identity of every shader, built-in ones included, in order.
    pub fn identities(&self) -> impl Iterator<Item = &Arc<str>> {
        self.by_identity.keys()
    }

    /// The shader with this identity, folder name or guid.
    pub fn find(&self, name: &str) -> Result<ShaderAsset, ResolveError> {
        let entries = self
            .by_identity
            .get(composed(name).as_str())
            .or_else(|| self.by_identity.get(identity_of(name)?.as_str()));
        let entries = match entries {
            Some(entries) => entries,
            None => self.entries_for_guid(name)?,
        };
        let [entry] = entries.as_slice() else {
            return Err(duplicate_identity(entries));
        };

        let guid = self.guid_of(entry).map_err(ResolveError::Sidecar)?;
        let mut claimed = self.claimed.lock();
        let first = claimed
            .entry(guid.clone())
            .or_insert_with(|| entry.folder.clone());
        if *first != entry.folder {
            let folders = vec![first.clone(), entry.folder.clone()];
            return Err(ResolveError::DuplicateGuid { guid, folders });
        }
        Ok(ShaderAsset {
            identity: entry.identity.clone(),
            guid,
            folder: entry.folder.clone(),
            builtin: entry.builtin,
        })
    }

    /// Reads a shader's files as they are now, and expands its includes. It does not compile.
    pub fn load(&self, asset: &ShaderAsset) -> Loaded {
        let store = self.store_for(asset.builtin);
        if !load::exists(store, &asset.folder, README) {
            tracing::warn!("{} has no {README}", asset.folder);
        }
        load::load(store, &asset.folder, &self.limits)
    }

    pub(super) fn guid_of(&self, entry: &Entry) -> Result<Arc<str>, Diagnostic> {
        self.store_for(entry.builtin)
            .shader_guid(&entry.folder, &entry.identity)
    }

    fn store_for(&self, builtin: bool) -> &dyn AssetStore {
        if builtin {
            &self.builtins
        } else {
            &*self.store
        }
    }

    /// Every folder that has the identity of the one with this guid.
    fn entries_for_guid(&self, guid: &str) -> Result<&Vec<Entry>, ResolveError> {
        let by_guid = self.by_guid.get_or_init(|| {
            // The first miss is when it starts to matter what the search could not see.
            for error in &self.unsearched {
                tracing::warn!("not searched for shaders: {error}");
            }
            let mut by_guid = HashMap::<_, Vec<_>>::new();
            for entry in self.by_identity.values().flatten() {
                if let Ok(guid) = self.guid_of(entry) {
                    by_guid.entry(guid).or_default().push(entry.clone());
                }
            }
            by_guid
        });
        let entries = by_guid.get(guid).ok_or_else(|| self.unknown(guid))?;
        let identity = &entries[0].identity;
        if entries.iter().any(|entry| entry.identity != *identity) {
            return Err(ResolveError::DuplicateGuid {
                guid: guid.into(),
                folders: folders_of(entries),
            });
        }
        Ok(&self.by_identity[identity])
    }

    fn unknown(&self, name: &str) -> ResolveError {
        const SUGGESTIONS: usize = 3;
        // Comparing costs the product of the lengths, and no folder's name is longer.
        let name: String = name.chars().take(255).collect();
        // A path to the folder is a likely mistake, and its last part is the best guess.
        let last = name
            .rsplit(['/', '\\'])
            .find(|part| !part.is_empty())
            .unwrap_or("");
        let wanted = identity_of(last)
            .unwrap_or_else(|| composed(last))
            .to_lowercase();
        let mut nearest: Vec<_> = self.identities().cloned().collect();
        nearest.sort_by_cached_key(|identity| {
            let short = identity.strip_prefix(builtin::PREFIX).unwrap_or(identity);
            let distance = |known: &str| strsim::osa_distance(&wanted, &known.to_lowercase());
            distance(identity).min(distance(short))
        });
        nearest.truncate(SUGGESTIONS);
        ResolveError::Unknown { name, nearest }
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Library")
            .field("identities", &self.by_identity.keys())
            .finish_non_exhaustive()
    }
}

pub(super) fn duplicate_identity(entries: &[Entry]) -> ResolveError {
    ResolveError::DuplicateIdentity {
        identity: entries[0].identity.clone(),
        folders: folders_of(entries),
    }
}

fn folders_of(entries: &[Entry]) -> Vec<Arc<str>> {
    entries.iter().map(|entry| entry.folder.clone()).collect()
}
