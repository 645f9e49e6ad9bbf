//! A store's PNG and EXR files, by stem, file name, path and guid.

use std::sync::Arc;

use super::folder::{Kind, classify, composed, last_part, sidecar_of, tidy};
use super::index::{Entry, Index};
use super::resolve_error::with_nearest;
use super::{Library, ResolveError};

/// An image file that a [`Library`] found.
#[derive(Clone, Debug)]
pub(crate) struct TextureAsset {
    /// The shortest name that leads to it alone.
    pub(crate) identity: Arc<str>,
    pub(crate) guid: Arc<str>,
    pub(crate) path: Arc<str>,
}

impl TextureAsset {
    pub(crate) fn own_files(&self) -> [String; 2] {
        [self.path.to_string(), sidecar_of(&self.path)]
    }
}

impl Library {
    pub(crate) fn texture_identities(&self) -> Vec<Arc<str>> {
        let index = self.index.read();
        let entries = index.textures.values().flatten();
        let mut all: Vec<_> = entries
            .map(|entry| self.shortest_name(&index, entry))
            .collect();
        all.sort();
        all.dedup();
        all
    }

    pub(crate) fn find_texture(&self, name: &str) -> Result<TextureAsset, ResolveError> {
        let index = self.index.read();
        let mut found = self.textures_called(&index, name);
        if found.is_empty() {
            let entries = index.textures.values().flatten();
            found.extend(entries.filter(|entry| self.has_guid(entry, name)));
        }
        match found[..] {
            [] => {
                drop(index);
                let (name, nearest) = with_nearest(name, self.texture_identities());
                Err(ResolveError::UnknownTexture { name, nearest })
            }
            [entry] => Ok(TextureAsset {
                identity: self.shortest_name(&index, entry),
                guid: self.guid_of(entry).map_err(ResolveError::Sidecar)?,
                path: entry.path.clone(),
            }),
            _ => Err(ResolveError::AmbiguousTexture {
                name: name.to_owned(),
                files: found.iter().map(|entry| entry.path.clone()).collect(),
            }),
        }
    }

    pub(crate) fn is_texture_at(&self, path: &str) -> bool {
        self.index.read().at(path).is_some()
    }

    /// Finds the images that appeared without a word from the store.
    pub(crate) fn search_for_textures(&self) {
        self.index.write().refresh_textures(&**self.store());
    }

    /// Its path from its root.
    pub(super) fn relative(&self, entry: &Entry) -> String {
        composed(&self.store().relative(&entry.path))
    }

    /// A whole path goes before a file name, or the file at the top of a root could have no name.
    fn textures_called<'a>(&self, index: &'a Index, name: &str) -> Vec<&'a Arc<Entry>> {
        let name = tidy(&composed(&name.replace('\\', "/"))).unwrap_or_default();
        let matching = |stem: &str, matches: &dyn Fn(&Entry) -> bool| -> Vec<_> {
            let namesakes = index.textures.get(stem).into_iter().flatten();
            namesakes.filter(|entry| matches(entry)).collect()
        };
        let mut found = Vec::new();
        if let Some((Kind::Texture, stem)) = classify(&name) {
            found = matching(&stem, &|entry| self.relative(entry) == name);
            if found.is_empty() {
                found = matching(&stem, &|entry| composed(last_part(&entry.path)) == name);
            }
        }
        if found.is_empty() {
            let is_path_to = |entry: &Entry| {
                (self.relative(entry).rsplit_once('.')).is_some_and(|(path, _)| path == name)
            };
            found = matching(last_part(&name), &|entry| {
                !name.contains('/') || is_path_to(entry)
            });
        }
        found
    }

    fn shortest_name(&self, index: &Index, entry: &Arc<Entry>) -> Arc<str> {
        [entry.identity.clone(), composed(last_part(&entry.path)).into()]
            .into_iter()
            .find(|name| {
                matches!(self.textures_called(index, name)[..], [only] if Arc::ptr_eq(only, entry))
            })
            .unwrap_or_else(|| self.relative(entry).into())
    }
}
