//! A store with no disk behind it.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Bound;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;

use crate::paths::{identity_at, is_asset_file, is_under, lineage, tidy};
use crate::store::changes::Sinks;
use crate::store::pack::{Contents, PACK_MANIFEST};
use crate::store::{AssetStore, StoreError, StoreProblem, include_spellings, within_root};
use crate::{Change, ChangeSink};

/// Files held in memory under one root or under a pack's, for tests, for programs that embed their
/// shaders, and for browsers.
///
/// A runtime takes up each [`insert`](Self::insert), [`remove`](Self::remove) and
/// [`rename`](Self::rename) at the end of its frame. Images and complete WGSL are then read in the
/// background, and land in a later frame.
#[derive(Debug)]
pub struct MemoryStore {
    /// The asset roots, in order. The topmost folder is the empty path.
    roots: Vec<String>,
    files: RwLock<BTreeMap<String, File>>,
    writes: AtomicU64,
    sinks: Sinks,
}

#[derive(Debug)]
struct File {
    bytes: Vec<u8>,
    version: u64,
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new()
    }
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self {
            roots: vec![String::new()],
            files: RwLock::default(),
            writes: AtomicU64::default(),
            sinks: Sinks::default(),
        }
    }

    /// A store of the files that `compute run --pack` wrote, each with its path from the pack's
    /// folder. Names, includes and guids are as they are when the pack runs from disk.
    ///
    /// # Errors
    /// The [manifest](PACK_MANIFEST) is missing, damaged or of a later version, or it lists a file
    /// that is not given.
    pub fn from_pack(
        files: impl IntoIterator<Item = (String, Vec<u8>)>,
    ) -> Result<Self, StoreError> {
        let mut store = Self::new();
        for (path, bytes) in files {
            store.insert(&path, bytes);
        }
        let contents = Contents::parse(&store.read(PACK_MANIFEST, u64::MAX)?)
            .map_err(|error| StoreError::new(PACK_MANIFEST, io::Error::other(error)))?;
        let held = store.files.get_mut();
        if let Some(missing) = contents.files.iter().find(|it| !held.contains_key(*it)) {
            return Err(StoreError::new(missing, StoreProblem::NotFound));
        }
        store.roots = Vec::from_iter(contents.roots.iter().map(|root| tidy_if_possible(root)));
        Ok(store)
    }

    /// The roots as an error names them.
    fn root_names(&self) -> Vec<String> {
        let name = |root: &String| {
            if root.is_empty() {
                ".".into()
            } else {
                root.clone()
            }
        };
        self.roots.iter().map(name).collect()
    }

    /// Adds or replaces the file at `path`, such as `blur.computeShader/shader.wgsl`.
    pub fn insert(&self, path: &str, contents: impl Into<Vec<u8>>) {
        let path = tidy_if_possible(path);
        let file = File {
            bytes: contents.into(),
            version: self.writes.fetch_add(1, Ordering::Relaxed) + 1,
        };
        self.files.write().insert(path.clone(), file);
        self.sinks.report(&Change::Saved(path));
    }

    /// Removes a file, or a folder with everything in it.
    pub fn remove(&self, path: &str) {
        let path = tidy_if_possible(path);
        self.files.write().retain(|file, _| !is_under(file, &path));
        self.sinks.report(&Change::Saved(path));
    }

    /// Moves a file, or a folder with everything in it.
    pub fn rename(&self, from: &str, to: &str) {
        let (from, to) = (tidy_if_possible(from), tidy_if_possible(to));
        let mut files = self.files.write();
        let moved: Vec<_> = files
            .extract_if(.., |file, _| is_under(file, &from))
            .collect();
        for (path, file) in moved {
            files.insert(format!("{to}{}", &path[from.len()..]), file);
        }
        drop(files);
        self.sinks.report(&Change::Saved(to));
        self.sinks.report(&Change::Saved(from));
    }
}

fn tidy_if_possible(path: &str) -> String {
    tidy(path).unwrap_or_else(|| path.to_owned())
}

/// The paths that begin with `prefix`.
fn starting_with<'a>(
    files: &'a BTreeMap<String, File>,
    prefix: &'a str,
) -> impl Iterator<Item = &'a str> {
    let from_there = files.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
    from_there
        .map(|(path, _)| path.as_str())
        .take_while(move |path| path.starts_with(prefix))
}

impl AssetStore for MemoryStore {
    fn shader_folders(&self) -> Vec<Result<String, StoreError>> {
        let mut found = self.assets(None);
        found.retain(|found| found.as_ref().is_ok_and(|path| identity_at(path).is_some()));
        found
    }

    fn assets(&self, place: Option<&str>) -> Vec<Result<String, StoreError>> {
        let files = self.files.read();
        let found: BTreeSet<&str> = starting_with(&files, place.unwrap_or_default())
            .flat_map(|file| {
                lineage(file).filter(move |&path| {
                    if path == file {
                        is_asset_file(path)
                    } else {
                        identity_at(path).is_some()
                    }
                })
            })
            .filter(|path| place.is_none_or(|place| is_under(path, place)))
            .collect();
        found.into_iter().map(|path| Ok(path.to_owned())).collect()
    }

    fn read(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, StoreError> {
        let problem = match self.files.read().get(path) {
            Some(file) if file.bytes.len() as u64 <= max_bytes => return Ok(file.bytes.clone()),
            Some(file) => StoreProblem::TooLarge {
                bytes: file.bytes.len() as u64,
                limit: max_bytes,
            },
            None => StoreProblem::NotFound,
        };
        Err(StoreError::new(path, problem))
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
        let files = self.files.read();
        if starting_with(&files, &format!("{path}/")).next().is_some() {
            return Err(StoreError::new(path, StoreProblem::NotAFile));
        }
        if let Some(file) = lineage(path).find(|&part| part != path && files.contains_key(part)) {
            return Err(StoreError::new(file, StoreProblem::NotAFolder));
        }
        drop(files);
        self.insert(path, bytes);
        Ok(())
    }

    fn version(&self, path: &str) -> Result<u64, StoreError> {
        Ok(self.files.read().get(path).map_or(0, |file| file.version))
    }

    fn names_in(&self, folder: &str) -> Option<Vec<String>> {
        let (files, prefix) = (self.files.read(), format!("{folder}/"));
        let inside = starting_with(&files, &prefix).map(|path| &path[prefix.len()..]);
        Some(
            inside
                .filter(|name| !name.contains('/'))
                .map(str::to_owned)
                .collect(),
        )
    }

    /// Under the first root that has the file, or else under the first root.
    fn locate(&self, relative: &str) -> Result<String, StoreError> {
        let tidied = within_root(relative, || self.root_names())?;
        let under = |root| tidy_if_possible(&format!("{root}/{tidied}"));
        let mut candidates = self.roots.iter().map(under);
        let files = self.files.read();
        let found = candidates.clone().find(|path| files.contains_key(path));
        Ok(found
            .or_else(|| candidates.next())
            .unwrap_or(tidied.clone()))
    }

    fn relative(&self, path: &str) -> String {
        let rest = self.roots.iter().find_map(|root| match root.as_str() {
            "" => Some(path),
            root => path.strip_prefix(root)?.strip_prefix('/'),
        });
        rest.unwrap_or(path).to_owned()
    }

    fn is_in_memory(&self) -> bool {
        true
    }

    fn subscribe(&self, sink: ChangeSink) {
        self.sinks.add(sink);
    }

    fn resolve_include(&self, including: &str, path: &str) -> Result<String, StoreError> {
        let spellings = include_spellings(path)?;
        let beside = including.rsplit_once('/').map_or("", |(folder, _)| folder);
        let under = |folder: &str, spelling: &str| tidy(&format!("{folder}/{spelling}"));
        let files = self.files.read();
        std::iter::once(beside)
            .chain(self.roots.iter().map(String::as_str))
            .flat_map(|folder| {
                spellings
                    .iter()
                    .filter_map(|spelling| under(folder, spelling))
            })
            .find(|candidate| files.contains_key(candidate))
            .ok_or_else(|| {
                let roots = self.root_names();
                match under(beside, &spellings[0]) {
                    Some(_) => StoreError::new(path, StoreProblem::IncludeNotFound { roots }),
                    None => StoreError::new(path, StoreProblem::OutsideRoots { roots }),
                }
            })
    }
}
