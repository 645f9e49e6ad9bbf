//! Confines paths to some folders on disk, and gives each path under them its store path.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf, Prefix};

use crate::paths::identity_of;
use crate::{StoreError, StoreProblem};

#[derive(Clone, Debug)]
struct Root {
    /// Absolute, with no links.
    real: PathBuf,
    /// What the store paths under it begin with. Empty for the working folder.
    shown: PathBuf,
}

/// Folders on disk that content may reach, and that no `..` or link leads out of. The default is none.
///
/// A *real* path is absolute and has no links. A store path reads as the user typed its root.
#[derive(Clone, Debug)]
pub struct Roots {
    roots: Vec<Root>,
    /// The first working folder, so that store paths mean the same after the process changes folder.
    working_folder: PathBuf,
}

impl Default for Roots {
    fn default() -> Self {
        Self {
            roots: Vec::new(),
            // Without one, relative roots fail to open and absolute ones do not need it.
            working_folder: std::env::current_dir().unwrap_or_default(),
        }
    }
}

impl Roots {
    /// The real path of the folder at `typed`, wherever that is. An empty path is the working folder.
    ///
    /// # Errors
    /// If no folder is there.
    pub fn real_folder(typed: &Path) -> Result<PathBuf, StoreError> {
        match fs::canonicalize(Path::new(".").join(typed)) {
            Ok(real) if real.is_dir() => Ok(real),
            Ok(_) => Err(StoreError::new(spell(typed), StoreProblem::NotAFolder)),
            Err(error) => Err(StoreError::new(spell(typed), error)),
        }
    }

    /// A real path as people and other programs write it: on Windows, without the `\\?\` in front.
    pub fn plain(real: &Path) -> PathBuf {
        let mut parts = real.components();
        let Some(Component::Prefix(prefix)) = parts.next() else {
            return real.to_owned();
        };
        let mut plain = match prefix.kind() {
            Prefix::VerbatimDisk(letter) => PathBuf::from(format!("{}:", char::from(letter))),
            Prefix::VerbatimUNC(server, share) => {
                PathBuf::from(format!(r"\\{}\{}", server.display(), share.display()))
            }
            _ => return real.to_owned(),
        };
        plain.extend(parts);
        plain
    }

    /// Adds the folder at `typed`, and returns its real path.
    ///
    /// # Errors
    /// If no folder is there.
    pub fn add(&mut self, typed: &Path) -> Result<PathBuf, StoreError> {
        let real = Self::real_folder(typed)?;
        if !self.roots.iter().any(|root| root.real == real) {
            let parts = typed.components().filter(|part| *part != Component::CurDir);
            let mut shown = PathBuf::from_iter(parts);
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
        let mut roots = self.roots.iter();
        let found = roots.find_map(|root| Some((root, real.strip_prefix(&root.real).ok()?)));
        let (root, rest) = found.ok_or_else(|| StoreError::new(spell(real), self.outside()))?;
        let parts = root.shown.components().chain(rest.components());
        let path = spell(&PathBuf::from_iter(parts));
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
            let rest = Path::new(path).strip_prefix(as_text(&root.shown)).ok()?;
            let descends = rest
                .components()
                .all(|part| matches!(part, Component::Normal(_)));
            descends.then_some((root.real.as_path(), rest))
        })
    }

    /// The path at `relative` from the real path `folder`, with no `.` or `..`. The disk is not
    /// asked, so a refusal reveals nothing of what is outside.
    ///
    /// # Errors
    /// If the path is outside the roots.
    pub fn join(&self, folder: &Path, relative: &str) -> Result<PathBuf, StoreProblem> {
        let mut path = folder.to_owned();
        for part in Path::new(relative).components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                Component::CurDir => {}
                _ => path.push(part),
            }
        }
        self.confine(path)
    }

    /// The real path that a file would have if it were written at the absolute `path`. A link that
    /// leads nowhere is followed too, since writing would create its far end.
    ///
    /// # Errors
    /// If the path ends outside the roots, or its links form a loop.
    pub fn destination(&self, path: &Path) -> Result<PathBuf, StoreProblem> {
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
                if !matches!(part, Component::Normal(_)) {
                    continue;
                }
                // Windows has many spellings of one place, and the roots have the real one.
                if let Ok(found) = fs::canonicalize(&real) {
                    real = found;
                } else if let Ok(target) = fs::read_link(&real) {
                    real.pop();
                    path = real.join(target).components().chain(parts).collect();
                    continue 'links;
                }
            }
            return self.confine(real);
        }
        Err(io::Error::other("its links go round in a loop").into())
    }

    /// The real path of what is at `path`.
    ///
    /// # Errors
    /// If nothing is there, or the path ends outside the roots.
    pub fn follow(&self, path: &Path) -> Result<PathBuf, StoreProblem> {
        match fs::canonicalize(path) {
            Ok(real) => self.confine(real),
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
                Err(StoreProblem::NotFound)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The bytes of the file at `path`.
    ///
    /// # Errors
    /// As for [`follow`](Self::follow), or if it is no regular file or is longer than `max_bytes`.
    pub fn read(&self, path: &Path, max_bytes: u64) -> Result<Vec<u8>, StoreProblem> {
        read_file(&self.follow(path)?, max_bytes)
    }

    fn confine(&self, path: PathBuf) -> Result<PathBuf, StoreProblem> {
        if !self.contain(&path) {
            return Err(self.outside());
        }
        Ok(path)
    }
}

pub(super) fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>, StoreProblem> {
    let within_limit = |bytes: u64| {
        if bytes > limit {
            return Err(StoreProblem::TooLarge { bytes, limit });
        }
        Ok(())
    };
    // Asked before opening, because opening a pipe blocks.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(StoreProblem::NotAFile);
    }
    within_limit(metadata.len())?;

    // The file can grow while it is read.
    let mut contents = Vec::new();
    File::open(path)?
        .take(limit.saturating_add(1))
        .read_to_end(&mut contents)?;
    within_limit(contents.len() as u64)?;
    Ok(contents)
}

/// A path as a string with `/` separators.
pub(super) fn spell(path: &Path) -> String {
    if path.as_os_str().is_empty() {
        return ".".to_owned();
    }
    as_text(path)
}

/// Like [`spell`], but an empty path stays empty. A name that is not Unicode is spelled with losses.
fn as_text(path: &Path) -> String {
    let plain = Roots::plain(path);
    plain.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
