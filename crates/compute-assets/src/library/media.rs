//! A store's textures and models, by stem, file name, path and guid.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::index::{Entry, Index};
use super::resolve_error::with_nearest;
use crate::paths::{Kind, MediaKind, Rank, classify, composed, last_part, sidecar_of, tidy};
use crate::store::include_spellings;
use crate::{Library, ResolveError, StoreError, StoreProblem};

/// An image or model file that a [`Library`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MediaAsset {
    /// The file's stem or, where others of its kind share that, its name or its path from a root.
    pub identity: Arc<str>,
    /// The guid in the file's sidecar, or else one derived from its path.
    pub guid: Arc<str>,
    /// The file's store path.
    pub path: Arc<str>,
}

impl MediaAsset {
    /// The store paths of the file and of its sidecar, which need not exist.
    pub fn own_files(&self) -> [String; 2] {
        [self.path.to_string(), sidecar_of(&self.path)]
    }
}

impl Library {
    /// The identity of every asset of a kind, in order.
    pub fn media_identities(&self, kind: MediaKind) -> Vec<Arc<str>> {
        let index = self.index.read();
        let entries = index.media(kind).values().flatten();
        let entries = entries.filter(|entry| Rank::of(&entry.path).is_read());
        let names = entries.map(|entry| self.shortest_name(&index, kind, entry));
        BTreeSet::from_iter(names).into_iter().collect()
    }

    /// The texture or model with this stem, file name, path from a root or guid.
    ///
    /// A `.png` or `.exr` file goes before the other textures that share the name.
    ///
    /// # Errors
    /// If the name leads to no file, to several, or to an image format that is not read, or if the
    /// file's sidecar is broken.
    pub fn find_media(&self, kind: MediaKind, name: &str) -> Result<MediaAsset, ResolveError> {
        let index = self.index.read();
        let found = self.media_for(&index, kind, name);
        if let Some(entry) = found.first()
            && let Rank::Unread(format) = Rank::of(&entry.path)
        {
            let file = entry.path.clone();
            return Err(ResolveError::UnreadFormat { file, format });
        }
        match found[..] {
            [] => {
                drop(index);
                let (name, nearest) = with_nearest(name, self.media_identities(kind));
                Err(ResolveError::UnknownMedia {
                    kind,
                    name,
                    nearest,
                })
            }
            [entry] => Ok(MediaAsset {
                identity: self.shortest_name(&index, kind, entry),
                guid: self.guid_of(entry).map_err(ResolveError::Sidecar)?,
                path: entry.path.clone(),
            }),
            _ => Err(ResolveError::AmbiguousMedia {
                kind,
                name: name.to_owned(),
                files: found.iter().map(|entry| entry.path.clone()).collect(),
            }),
        }
    }

    /// The kind of asset that `name` stands for, where either would do. A `.png` or `.exr` file
    /// goes before a model, and a model before any other texture.
    pub fn media_kind_of(&self, name: &str) -> Option<MediaKind> {
        let index = self.index.read();
        let ranked = |kind| {
            let entry = *self.media_for(&index, kind, name).first()?;
            Some((kind, Rank::of(&entry.path)))
        };
        let kinds = [MediaKind::Texture, MediaKind::Model].into_iter();
        let best = kinds.filter_map(ranked).min_by_key(|&(_, rank)| rank);
        best.map(|(kind, _)| kind)
    }

    /// Like [`find_media`](Self::find_media), and searches the store again before it fails. So it
    /// finds a file that the store never reported, such as a picture that was just saved.
    ///
    /// # Errors
    /// As for `find_media`.
    pub fn search_for_media(
        &self,
        kind: MediaKind,
        name: &str,
    ) -> Result<MediaAsset, ResolveError> {
        self.find_media(kind, name).or_else(|_| {
            self.index.write().refresh_media(&*self.store);
            self.find_media(kind, name)
        })
    }

    /// Whether the library still lists a file at the path of `asset`.
    pub fn lists(&self, asset: &MediaAsset) -> bool {
        self.index.read().at(&asset.path).is_some()
    }

    /// Whether the file of `asset` is still listed, and still has its guid.
    pub fn keeps_guid(&self, asset: &MediaAsset) -> bool {
        let entry = self.index.read().at(&asset.path).cloned();
        entry.is_some_and(|entry| self.guid_of(&entry).is_ok_and(|guid| guid == asset.guid))
    }

    /// The store path and the bytes of the file at `relative` from the folder of `file`.
    ///
    /// Unlike an include it is looked for nowhere else, since many models call theirs `scene.bin`.
    ///
    /// # Errors
    /// If the path leaves the roots, or the file cannot be [read](Self::read).
    pub fn read_beside(&self, file: &str, relative: &str) -> Result<(String, Vec<u8>), StoreError> {
        let from_root = self.store.relative(file);
        let folder = from_root.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let mut missing = StoreError::new(relative, StoreProblem::NotFound);
        for spelling in include_spellings(relative)? {
            let wanted = format!("{folder}/{spelling}");
            let in_any_root = self.store.locate(&wanted)?;
            let path = match (file.strip_suffix(&from_root), tidy(&wanted)) {
                (Some(root), Some(rest)) => format!("{root}{rest}"),
                _ => in_any_root,
            };
            match self.read(&path) {
                Err(error) if error.is_not_found() => missing = error,
                outcome => return Ok((path, outcome?)),
            }
        }
        Err(missing)
    }

    /// The path of an entry from its root.
    pub(super) fn relative(&self, entry: &Entry) -> String {
        composed(&self.store().relative(&entry.path))
    }

    /// The entries with this name or, failing that, with this guid.
    fn media_for<'a>(&self, index: &'a Index, kind: MediaKind, name: &str) -> Vec<&'a Arc<Entry>> {
        let called = self.media_called(index, kind, name);
        if !called.is_empty() {
            return called;
        }
        let entries = index.media(kind).values().flatten();
        lowest_ranked(entries.filter(|entry| self.has_guid(entry, name)).collect())
    }

    /// A whole path goes before a file name, or the file at the top of a root could have no name.
    fn media_called<'a>(
        &self,
        index: &'a Index,
        media: MediaKind,
        name: &str,
    ) -> Vec<&'a Arc<Entry>> {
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
        // `rock.dds` is also the stem of `rock.dds.png`.
        if !found.iter().any(|entry| Rank::of(&entry.path).is_read()) {
            let is_path_to = |entry: &Entry| {
                self.relative(entry)
                    .rsplit_once('.')
                    .is_some_and(|(path, _)| path == name)
            };
            found.extend(matching(last_part(&name), &|entry| {
                !name.contains('/') || is_path_to(entry)
            }));
        }
        lowest_ranked(found)
    }

    fn shortest_name(&self, index: &Index, media: MediaKind, entry: &Arc<Entry>) -> Arc<str> {
        [entry.identity.clone(), composed(last_part(&entry.path)).into()]
            .into_iter()
            .find(|name| {
                matches!(self.media_called(index, media, name)[..], [only] if Arc::ptr_eq(only, entry))
            })
            .unwrap_or_else(|| self.relative(entry).into())
    }
}

fn lowest_ranked(mut entries: Vec<&Arc<Entry>>) -> Vec<&Arc<Entry>> {
    let lowest = entries.iter().map(|entry| Rank::of(&entry.path)).min();
    entries.retain(|entry| Some(Rank::of(&entry.path)) == lowest);
    entries
}
