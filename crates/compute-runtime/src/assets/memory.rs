//! A store with no disk behind it.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::RwLock;

use super::folder::identity_at;
use super::store::{AssetStore, StoreError, StoreProblem, include_spellings};

/// Files held in memory under one root, for tests and for programs that embed their shaders.
#[derive(Debug, Default)]
pub struct MemoryStore {
    files: RwLock<BTreeMap<String, Vec<u8>>>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces the file at `path`, such as `blur.computeShader/shader.wgsl`.
    pub fn insert(&self, path: &str, contents: impl Into<Vec<u8>>) {
        let path = tidy(path).unwrap_or_else(|| path.to_owned());
        self.files.write().insert(path, contents.into());
    }
}

impl AssetStore for MemoryStore {
    fn shader_folders(&self) -> Vec<Result<String, StoreError>> {
        let files = self.files.read();
        let folders: BTreeSet<&str> = files
            .keys()
            .flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]))
            .filter(|folder| identity_at(folder).is_some())
            .collect();
        folders
            .into_iter()
            .map(|folder| Ok(folder.to_owned()))
            .collect()
    }

    fn read(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, StoreError> {
        let problem = match self.files.read().get(path) {
            Some(contents) if contents.len() as u64 <= max_bytes => return Ok(contents.clone()),
            Some(contents) => StoreProblem::TooLarge {
                bytes: contents.len() as u64,
                limit: max_bytes,
            },
            None => StoreProblem::NotFound,
        };
        Err(StoreError::new(path, problem))
    }

    fn resolve_include(&self, including: &str, path: &str) -> Result<String, StoreError> {
        let spellings = include_spellings(path)?;
        let beside = including.rsplit_once('/').map_or("", |(folder, _)| folder);
        let under = |folder: &str, spelling: &str| tidy(&format!("{folder}/{spelling}"));
        let files = self.files.read();
        [beside, ""]
            .into_iter()
            .flat_map(|folder| {
                spellings
                    .iter()
                    .filter_map(|spelling| under(folder, spelling))
            })
            .find(|candidate| files.contains_key(candidate))
            .ok_or_else(|| {
                let roots = vec![".".to_owned()];
                match under(beside, &spellings[0]) {
                    Some(_) => StoreError::new(path, StoreProblem::IncludeNotFound { roots }),
                    None => StoreError::new(path, StoreProblem::OutsideRoots { roots }),
                }
            })
    }
}

/// Removes `.`, `..` and empty parts. `None` if the path climbs above the root.
fn tidy(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
