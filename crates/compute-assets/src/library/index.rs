//! Which assets a store holds, kept up to date without searching it again.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use crate::paths::{Kind, MediaKind, classify, identity_at, is_under, lineage};
use crate::shader::builtin;
use crate::store::changes::ChangeSet;
use crate::{AssetStore, StoreError};

/// An asset whose files have not been read.
#[derive(Debug)]
pub(super) struct Entry {
    pub(super) kind: Kind,
    /// For a texture or a model, its file's stem.
    pub(super) identity: Arc<str>,
    pub(super) path: Arc<str>,
    pub(super) builtin: bool,
    /// The guid, cached by the first search by guid, which reads every sidecar.
    pub(super) guid: OnceLock<Option<Arc<str>>>,
    /// For a `.shader` file, why it is no compute shader.
    pub(super) refusal: OnceLock<Option<String>>,
}

type ByName = BTreeMap<Arc<str>, Vec<Arc<Entry>>>;

#[derive(Default)]
pub(super) struct Index {
    by_path: BTreeMap<Arc<str>, Arc<Entry>>,
    pub(super) shaders: ByName,
    textures: ByName,
    models: ByName,
    pub(super) unsearched: Vec<StoreError>,
}

/// What a store now holds at the places that changed. The place `None` is everywhere.
pub(super) struct Search<'a> {
    places: Vec<Option<&'a str>>,
    found: Vec<Result<String, StoreError>>,
}

impl<'a> Search<'a> {
    pub(super) fn after(changes: &'a ChangeSet, store: &dyn AssetStore) -> Self {
        let places = if changes.everything {
            vec![None]
        } else {
            places_to_search(changes).into_iter().map(Some).collect()
        };
        let found = places.iter().flat_map(|place| store.assets(*place));
        Self {
            found: found.collect(),
            places,
        }
    }
}

impl Index {
    pub(super) fn of(store: &dyn AssetStore) -> Self {
        let mut index = Self::default();
        for (identity, folder) in builtin::shaders() {
            let entry = Entry::new(Kind::Folder, identity, folder, true);
            index.shaders.insert(entry.identity.clone(), vec![entry]);
        }
        index.add_all(store.assets(None));
        index
    }

    /// Takes in a search, and returns the identities that no shader had before.
    pub(super) fn refresh(&mut self, Search { places, found }: Search<'_>) -> Vec<Arc<str>> {
        let removed = places.iter().flat_map(|place| self.remove_under(*place));
        let identity = |entry: Arc<Entry>| entry.kind.is_shader().then(|| entry.identity.clone());
        let known = BTreeSet::from_iter(removed.filter_map(identity));
        let added = self.add_all(found).into_iter().filter_map(identity);
        added.filter(|it| !known.contains(it)).collect()
    }

    /// Searches everywhere, for textures and models alone.
    pub(super) fn refresh_media(&mut self, store: &dyn AssetStore) {
        self.textures.clear();
        self.models.clear();
        self.by_path.retain(|_, entry| entry.kind.is_shader());
        for path in store.assets(None).into_iter().flatten() {
            if matches!(classify(&path), Some((Kind::Media(_), _))) {
                self.add(path);
            }
        }
    }

    pub(super) fn media(&self, media: MediaKind) -> &ByName {
        match media {
            MediaKind::Texture => &self.textures,
            MediaKind::Model => &self.models,
        }
    }

    pub(super) fn at(&self, path: &str) -> Option<&Arc<Entry>> {
        self.by_path.get(path)
    }

    fn add_all(&mut self, found: Vec<Result<String, StoreError>>) -> Vec<Arc<Entry>> {
        let mut added = Vec::new();
        for found in found {
            match found {
                Ok(path) => added.extend(self.add(path)),
                Err(error) => self.unsearched.push(error),
            }
        }
        added
    }

    fn add(&mut self, path: String) -> Option<Arc<Entry>> {
        if self.by_path.contains_key(path.as_str()) {
            return None;
        }
        let Some((kind, identity)) = classify(&path) else {
            tracing::warn!("{path} is not named as an asset is");
            return None;
        };
        let entry = Entry::new(kind, identity, path, false);
        self.by_path.insert(entry.path.clone(), entry.clone());
        let namesakes = self.names(kind).entry(entry.identity.clone());
        namesakes.or_default().push(entry.clone());
        Some(entry)
    }

    fn remove_under(&mut self, place: Option<&str>) -> Vec<Arc<Entry>> {
        let is_inside = |path: &str| place.is_none_or(|place| is_under(path, place));
        self.unsearched.retain(|error| !is_inside(&error.path));
        let prefix = place.unwrap_or_default();
        let removed: Vec<_> = self
            .by_path
            .range::<str, _>((Bound::Included(prefix), Bound::Unbounded))
            .take_while(|(path, _)| path.starts_with(prefix))
            .filter(|(path, _)| is_inside(path))
            .map(|(_, entry)| entry.clone())
            .collect();
        for entry in &removed {
            self.by_path.remove(&entry.path);
            let names = self.names(entry.kind);
            let namesakes = names.entry(entry.identity.clone()).or_default();
            namesakes.retain(|other| !Arc::ptr_eq(other, entry));
            if namesakes.is_empty() {
                names.remove(&entry.identity);
            }
        }
        removed
    }

    fn names(&mut self, kind: Kind) -> &mut ByName {
        match kind {
            Kind::Media(MediaKind::Texture) => &mut self.textures,
            Kind::Media(MediaKind::Model) => &mut self.models,
            Kind::Folder | Kind::File => &mut self.shaders,
        }
    }
}

impl Entry {
    fn new(kind: Kind, identity: String, path: String, builtin: bool) -> Arc<Self> {
        Arc::new(Self {
            kind,
            identity: identity.into(),
            path: path.into(),
            builtin,
            guid: OnceLock::new(),
            refusal: OnceLock::new(),
        })
    }
}

/// The asset that each path belongs to, or else the path itself; none inside another.
fn places_to_search(changes: &ChangeSet) -> Vec<&str> {
    let places: BTreeSet<&str> = changes
        .paths()
        .map(|path| {
            let folder = lineage(path).find(|folder| identity_at(folder).is_some());
            let described = || {
                path.strip_suffix(".meta")
                    .filter(|file| classify(file).is_some())
            };
            folder.or_else(described).unwrap_or(path)
        })
        .collect();
    let is_outermost =
        |place: &&str| lineage(place).find(|part| places.contains(part)) == Some(place);
    places.iter().copied().filter(is_outermost).collect()
}
