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
        self.follow(&self.named_path(path))
            .map_err(|problem| StoreError::new(path, problem))
    }

    /// Where the store path is on disk, with the links under its root left as they are.
    pub(super) fn named_path(&self, path: &str) -> PathBuf {
        self.split(path).map_or_else(
            || self.working_folder.join(path),
            |(root, rest)| root.components().chain(rest.components()).collect(),
        )
    }

    /// The real path of the store path's root, and the way from there.
    pub(super) fn split<'a>(&self, path: &'a str) -> Option<(&Path, &'a Path)> {
        self.roots.iter().find_map(|root| {
            // The name of a root that is not Unicode was spelled with losses.
            let shown = root.shown.to_string_lossy();
            let rest = Path::new(path).strip_prefix(&*shown).ok()?;
            let descends = rest
                .components()
                .all(|part| matches!(part, Component::Normal(_)));
            descends.then_some((root.real.as_path(), rest))
        })
    }

    /// The real path that a file written at `path` would have, which has to be inside the roots.
    /// A link that leads nowhere is followed too, since writing would create its far end.
    pub(super) fn destination(&self, path: &Path) -> Result<PathBuf, StoreProblem> {
        const MAX_LINKS: usize = 40;
        let mut path = path.to_owned();
        'links: for _ in 0..MAX_LINKS {
            let mut real = PathBuf::new();
            let mut parts = path.components();
            while let Some(part) = parts.next() {
                if part == Component::ParentDir {
                    real.pop();
                    continue;
                }
                real.push(part);
                if let Ok(target) = fs::read_link(&real) {
                    real.pop();
                    path = real.join(target).components().chain(parts).collect();
                    continue 'links;
                }
            }
            return if self.contain(&real) {
                Ok(real)
            } else {
                Err(self.outside())
            };
        }
        Err(io::Error::other("its links go round in a loop").into())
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
