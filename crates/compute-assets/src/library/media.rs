//! A store's textures and models, by stem, file name, path and guid.

use std::sync::Arc;

use super::folder::{Kind, Media, classify, composed, last_part, sidecar_of, tidy};
use super::index::{Entry, Index};
use super::resolve_error::with_nearest;
use super::store::include_spellings;
use super::{Library, ResolveError, StoreError, StoreProblem};

/// An image or model file that a [`Library`] found.
#[derive(Clone, Debug)]
pub(crate) struct MediaAsset {
    /// The shortest name that leads to it alone.
    pub(crate) identity: Arc<str>,
    pub(crate) guid: Arc<str>,
    pub(crate) path: Arc<str>,
}

impl MediaAsset {
    pub(crate) fn own_files(&self) -> [String; 2] {
        [self.path.to_string(), sidecar_of(&self.path)]
    }
}

impl Library {
    pub(crate) fn media_identities(&self, media: Media) -> Vec<Arc<str>> {
        let index = self.index.read();
        let entries = index.media(media).values().flatten();
        let mut all: Vec<_> = entries
            .map(|entry| self.shortest_name(&index, media, entry))
            .collect();
        all.sort();
        all.dedup();
        all
    }

    pub(crate) fn find_media(&self, media: Media, name: &str) -> Result<MediaAsset, ResolveError> {
        let index = self.index.read();
        let mut found = self.media_called(&index, media, name);
        if found.is_empty() {
            let entries = index.media(media).values().flatten();
            found.extend(entries.filter(|entry| self.has_guid(entry, name)));
        }
        match found[..] {
            [] => {
                drop(index);
                let (name, nearest) = with_nearest(name, self.media_identities(media));
                Err(match media {
                    Media::Texture => ResolveError::UnknownTexture { name, nearest },
                    Media::Model => ResolveError::UnknownModel { name, nearest },
                })
            }
            [entry] => Ok(MediaAsset {
                identity: self.shortest_name(&index, media, entry),
                guid: self.guid_of(entry).map_err(ResolveError::Sidecar)?,
                path: entry.path.clone(),
            }),
            _ => {
                let name = name.to_owned();
                let files = found.iter().map(|entry| entry.path.clone()).collect();
                Err(match media {
                    Media::Texture => ResolveError::AmbiguousTexture { name, files },
                    Media::Model => ResolveError::AmbiguousModel { name, files },
                })
            }
        }
    }

    pub(crate) fn is_media_at(&self, path: &str) -> bool {
        self.index.read().at(path).is_some()
    }

    /// Whether a file is still at `path`, and still has this guid.
    pub(crate) fn has_media_guid(&self, path: &str, guid: &str) -> bool {
        let entry = self.index.read().at(path).cloned();
        entry.is_some_and(|entry| self.guid_of(&entry).is_ok_and(|own| *own == *guid))
    }

    /// Like `find_media`, and also finds a file that appeared without a word from the store, such
    /// as a picture that this run has just saved.
    pub(crate) fn search_for_media(
        &self,
        media: Media,
        name: &str,
    ) -> Result<MediaAsset, ResolveError> {
        self.find_media(media, name).or_else(|_| {
            self.index.write().refresh_media(&**self.store());
            self.find_media(media, name)
        })
    }

    /// The store path and the bytes of the file at `relative` from the folder of `file`.
    ///
    /// Unlike an include it is looked for nowhere else, since many models call theirs `scene.bin`.
    pub(crate) fn read_beside(
        &self,
        file: &str,
        relative: &str,
    ) -> Result<(String, Vec<u8>), StoreError> {
        let store = self.store();
        let from_root = store.relative(file);
        let folder = from_root.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let mut missing = StoreError::new(relative, StoreProblem::NotFound);
        for spelling in include_spellings(relative)? {
            let wanted = format!("{folder}/{spelling}");
            let in_any_root = store.locate(&wanted)?;
            let path = match (file.strip_suffix(&from_root), tidy(&wanted)) {
                (Some(root), Some(rest)) => format!("{root}{rest}"),
                _ => in_any_root,
            };
            match store.read(&path, self.limits.max_file_bytes) {
                Err(error) if error.is_not_found() => missing = error,
                outcome => return Ok((path, outcome?)),
            }
        }
        Err(missing)
    }

    /// Its path from its root.
    pub(super) fn relative(&self, entry: &Entry) -> String {
        composed(&self.store().relative(&entry.path))
    }

    /// A whole path goes before a file name, or the file at the top of a root could have no name.
    fn media_called<'a>(&self, index: &'a Index, media: Media, name: &str) -> Vec<&'a Arc<Entry>> {
        let name = tidy(&composed(&name.replace('\\', "/"))).unwrap_or_default();
        let matching = |stem: &str, matches: &dyn Fn(&Entry) -> bool| -> Vec<_> {
            let namesakes = index.media(media).get(stem).into_iter().flatten();
            namesakes.filter(|entry| matches(entry)).collect()
        };
        let mut found = Vec::new();
        if let Some((Kind::Media(_), stem)) = classify(&name) {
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

    fn shortest_name(&self, index: &Index, media: Media, entry: &Arc<Entry>) -> Arc<str> {
        [entry.identity.clone(), composed(last_part(&entry.path)).into()]
            .into_iter()
            .find(|name| {
                matches!(self.media_called(index, media, name)[..], [only] if Arc::ptr_eq(only, entry))
            })
            .unwrap_or_else(|| self.relative(entry).into())
    }
}
