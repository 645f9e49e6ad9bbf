//! The folders a file store may read, and the store paths of what is in them.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::assets::folder::identity_of;
use crate::assets::{StoreError, StoreProblem};

#[derive(Clone, Debug)]
struct Root {
    /// Absolute, with no links.
    real: PathBuf,
    /// What the store paths under it begin with. Empty for the working folder.
    shown: PathBuf,
}

/// Translates between store paths, which read as the user typed the root, and real paths.
#[derive(Clone, Debug)]
pub(super) struct Roots {
    roots: Vec<Root>,
    /// Kept so that store paths still mean the same after the process changes folder.
    working_folder: PathBuf,
}

impl Roots {
    pub(super) fn new() -> Self {
        Self {
            roots: Vec::new(),
            // Without one, relative roots fail to open and absolute ones do not need it.
            working_folder: std::env::current_dir().unwrap_or_default(),
        }
    }

    /// Adds the folder at `typed`, and returns its real path.
    pub(super) fn add(&mut self, typed: &Path) -> Result<PathBuf, StoreError> {
        let real = real_folder(typed)?;
        if !self.roots.iter().any(|root| root.real == real) {
            let mut shown: PathBuf = typed
                .components()
                .filter(|part| *part != Component::CurDir)
                .collect();
            // A shader's store path has to end in its name, which `.` and `..` do not.
            if shown.file_name().is_none()
                && let Some(name) = real.file_name()
                && identity_of(&name.to_string_lossy()).is_some()
            {
                shown.extend([Component::ParentDir.as_os_str(), name]);
            }
            self.roots.push(Root {
                real: real.clone(),
                shown,
            });
        }
        Ok(real)
    }

    pub(super) fn real_paths(&self) -> impl Iterator<Item = &Path> {
        self.roots.iter().map(|root| root.real.as_path())
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.roots.iter().map(|root| spell(&root.shown)).collect()
    }

    pub(super) fn contain(&self, real: &Path) -> bool {
        self.real_paths().any(|root| real.starts_with(root))
    }

    pub(super) fn outside(&self) -> StoreProblem {
        StoreProblem::OutsideRoots {
            roots: self.names(),
        }
    }

    /// The store path of a real path, under the first root that holds it.
    pub(super) fn store_path(&self, real: &Path) -> Result<String, StoreError> {
        let (root, rest) = self
            .roots
            .iter()
            .find_map(|root| Some((root, real.strip_prefix(&root.real).ok()?)))
            .ok_or_else(|| StoreError::new(spell(real), self.outside()))?;
        let path = spell(
            &root
                .shown
                .components()
                .chain(rest.components())
                .collect::<PathBuf>(),
        );
        match rest.to_str() {
            Some(_) => Ok(path),
            None => Err(StoreError::new(path, StoreProblem::NotUnicode)),
        }
    }

    /// The real path of the store path, which has to exist inside the roots.
    pub(super) fn real_path(&self, path: &str) -> Result<PathBuf, StoreError> {
        // The name of a root that is not Unicode was spelled with losses, so it is looked up.
        let located = self
            .roots
            .iter()
            .filter(|root| root.shown.to_str().is_none())
            .find_map(|root| {
                let rest = Path::new(path).strip_prefix(spell(&root.shown)).ok()?;
                Some(root.real.join(rest))
            })
            .unwrap_or_else(|| self.working_folder.join(path));
        self.follow(&located)
            .map_err(|problem| StoreError::new(path, problem))
    }

    /// Follows the links of `path`, which has to end inside the roots.
    pub(super) fn follow(&self, path: &Path) -> Result<PathBuf, StoreProblem> {
        match fs::canonicalize(path) {
            Ok(real) if self.contain(&real) => Ok(real),
            Ok(_) => Err(self.outside()),
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
                Err(StoreProblem::NotFound)
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// The real path of the folder at `typed`. An empty path is the working folder.
pub(super) fn real_folder(typed: &Path) -> Result<PathBuf, StoreError> {
    match fs::canonicalize(Path::new(".").join(typed)) {
        Ok(real) if real.is_dir() => Ok(real),
        Ok(_) => Err(StoreError::new(spell(typed), StoreProblem::NotAFolder)),
        Err(error) => Err(StoreError::new(spell(typed), error)),
    }
}

/// A path as a string with `/` separators.
pub(super) fn spell(path: &Path) -> String {
    if path.as_os_str().is_empty() {
        return ".".to_owned();
    }
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}
