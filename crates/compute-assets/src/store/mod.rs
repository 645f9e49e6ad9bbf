//! The trait between the asset layer and whatever holds the files.

pub(crate) mod changes;
mod memory;
pub(crate) mod pack;
pub(crate) mod read;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::sync::Arc;

use compute_wgsl::Diagnostic;

use crate::paths::{is_under, tidy};
use crate::shader::sidecar;
use changes::ChangeSink;
pub use memory::MemoryStore;

/// Where assets live. An engine implements this over its own storage. The required methods are
/// enough to run shader folders; the provided ones add images, models, writing and live editing.
///
/// Files are named by store paths: strings with `/` between their parts, which diagnostics
/// print as they are. The files of a folder are at `{folder}/{name}`.
pub trait AssetStore: Send + Sync {
    /// The path of every `.computeShader` folder, and an error for each place that could not
    /// be searched.
    fn shader_folders(&self) -> Vec<Result<String, StoreError>>;

    /// The bytes of a file. One longer than `max_bytes` is refused without being read.
    ///
    /// # Errors
    /// [`StoreProblem::NotFound`], [`StoreProblem::TooLarge`], or a failure of the storage.
    fn read(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, StoreError>;

    /// The path of the file that `#include "path"` names in the file at `including`.
    ///
    /// Looks beside that file, then under each root, and never outside the roots. Every way
    /// of naming one file gives the same answer.
    ///
    /// # Errors
    /// If there is no such file, or the path is absolute or leaves the roots.
    fn resolve_include(&self, including: &str, path: &str) -> Result<String, StoreError>;

    /// The guid of the shader in `folder`: the one in `shader.wgsl.meta` or, with no such file,
    /// a UUID derived from the identity.
    ///
    /// A guid is 1 to 128 ASCII letters, digits, `-`, `_` and `.`.
    ///
    /// # Errors
    /// If the sidecar is there, and holds no such guid.
    fn shader_guid(&self, folder: &str, identity: &str) -> Result<Arc<str>, Diagnostic> {
        sidecar::shader_guid(self, folder, identity)
    }

    /// Like [`shader_folders`](Self::shader_folders), with `.shader`, image, `.gltf` and
    /// `.glb` files too.
    ///
    /// Given a `place`, only what is at or under that store path. It is asked so after each change,
    /// and should then not search anywhere else.
    fn assets(&self, place: Option<&str>) -> Vec<Result<String, StoreError>> {
        let mut found = self.shader_folders();
        found.retain(|found| {
            let path = found.as_ref().unwrap_or_else(|error| &error.path);
            place.is_none_or(|place| is_under(path, place))
        });
        found
    }

    /// The names of what is directly in a shader's folder, so that its files are found in any letter
    /// case. With `None`, only the usual names and `bindings.yml` are tried.
    fn names_in(&self, folder: &str) -> Option<Vec<String>> {
        let _ = folder;
        None
    }

    /// The store path that a script means by a path from an asset root. Nothing need be there yet.
    ///
    /// # Errors
    /// If the path is absolute, leaves the roots or names a folder.
    fn locate(&self, relative: &str) -> Result<String, StoreError> {
        within_root(relative, || vec![".".to_owned()])
    }

    /// The path of a file from its asset root: the reverse of [`locate`](Self::locate).
    fn relative(&self, path: &str) -> String {
        path.to_owned()
    }

    /// In a store with links, the path under which changes to this file are reported.
    fn canonical(&self, path: &str) -> String {
        path.to_owned()
    }

    /// The absolute path at which an editor can open the file, in a store that is on disk.
    fn on_disk(&self, path: &str) -> Option<std::path::PathBuf> {
        let _ = path;
        None
    }

    /// Makes `bytes` the file at `path`, and the folders on the way.
    ///
    /// # Errors
    /// If the file cannot be written. A write that fails or is interrupted leaves the old file whole.
    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
        let _ = bytes;
        Err(StoreError::new(path, StoreProblem::ReadOnly))
    }

    /// A number below 2^53 that changes when the file is written, or 0 if there is no file.
    /// Unless the store knows better, it is a hash of the contents.
    ///
    /// # Errors
    /// If something is at the path, and is no file that can be read.
    fn version(&self, path: &str) -> Result<u64, StoreError> {
        match self.read(path, u64::MAX) {
            Ok(bytes) => {
                let mut hasher = DefaultHasher::new();
                bytes.hash(&mut hasher);
                Ok((hasher.finish() >> 11).max(1))
            }
            Err(error) if error.is_not_found() => Ok(0),
            Err(error) => Err(error),
        }
    }

    /// Whether no call to the store can keep its caller waiting. An edit to a shader folder is then
    /// read at the end of a runtime's very next frame, and not in the background.
    fn is_in_memory(&self) -> bool {
        false
    }

    /// Called once by each runtime. A store that hears of edits keeps `sink` and reports them there.
    fn subscribe(&self, sink: ChangeSink) {
        drop(sink);
    }
}

/// Takes the files that content saves. An engine implements this over its own storage.
pub trait OutputStore: Send + Sync {
    /// Whether `path` may be written, asked before any work is done for it. Writes no file.
    ///
    /// # Errors
    /// If the path may not be written.
    fn check(&self, path: &str) -> Result<(), StoreError>;

    /// Makes `bytes` the file at `path`.
    ///
    /// # Errors
    /// If the file cannot be written. The old file then stays whole.
    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError>;

    /// The bytes of the file at `path`, or `None` if there is no such file. Only comparisons with
    /// expected pictures read.
    ///
    /// # Errors
    /// If the file cannot be read, as by default.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
        Err(StoreError::new(
            path,
            io::Error::from(io::ErrorKind::Unsupported),
        ))
    }

    /// Removes the file at `path`, if there is one. Only comparisons with expected pictures remove.
    ///
    /// # Errors
    /// If the file cannot be removed, as by default.
    fn remove(&self, path: &str) -> Result<(), StoreError> {
        Err(StoreError::new(
            path,
            io::Error::from(io::ErrorKind::Unsupported),
        ))
    }

    /// The name by which a user finds the file at `path`.
    fn display_path(&self, path: &str) -> String {
        path.to_owned()
    }
}

/// Why a store could not read or write a file, or search a folder.
#[derive(Debug, thiserror::Error)]
#[error("{path}: {problem}")]
#[non_exhaustive]
pub struct StoreError {
    /// The store path, or the path of an include as written.
    pub path: String,
    /// What is wrong with the path.
    pub problem: StoreProblem,
}

impl StoreError {
    /// An error about `path`. An [`io::Error`] will do for the problem.
    pub fn new(path: impl Into<String>, problem: impl Into<StoreProblem>) -> Self {
        Self {
            path: path.into(),
            problem: problem.into(),
        }
    }

    /// Whether there is simply nothing at the path.
    pub fn is_not_found(&self) -> bool {
        matches!(self.problem, StoreProblem::NotFound)
    }
}

/// What a [`StoreError`] says about its path.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreProblem {
    /// Nothing is there.
    #[error("no such file or folder")]
    NotFound,
    /// No folder that an include may come from holds the file.
    #[error("no such file beside the including file or under an asset root ({})", .roots.join(", "))]
    IncludeNotFound {
        /// The roots that were tried.
        roots: Vec<String>,
    },
    /// The path, or a link on it, leads out of the roots.
    #[error("it leads outside the asset roots ({})", .roots.join(", "))]
    OutsideRoots {
        /// The roots.
        roots: Vec<String>,
    },
    /// An include is an absolute path.
    #[error("the path is absolute; write it relative to the including file or to an asset root")]
    Absolute,
    /// A script's path is absolute.
    #[error("the path is absolute; write it relative to an asset root")]
    NotRelative,
    /// The file, or the whole store, may not be written.
    #[error("it is read-only")]
    ReadOnly,
    /// The file is longer than its reader allows.
    #[error("the file is {bytes} bytes, over the limit of {limit}")]
    TooLarge {
        /// The file's length.
        bytes: u64,
        /// The most that is allowed.
        limit: u64,
    },
    /// A folder, pipe or device is where a file should be.
    #[error("it is not a regular file")]
    NotAFile,
    /// Something else is where a folder should be.
    #[error("it is not a folder")]
    NotAFolder,
    /// The path has no spelling as a string.
    #[error("its path is not valid UTF-8; rename it")]
    NotUnicode,
    /// The storage failed.
    #[error("{0}")]
    Io(io::Error),
}

impl From<io::Error> for StoreProblem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound,
            _ => Self::Io(error),
        }
    }
}

/// The spellings of an include's path to try, each with `/` separators: as written, then in
/// the Unicode forms that a file system may have changed it to.
pub(crate) fn include_spellings(path: &str) -> Result<Vec<String>, StoreError> {
    use unicode_normalization::UnicodeNormalization;

    let written = path.replace('\\', "/");
    if is_absolute(&written) {
        return Err(StoreError::new(path, StoreProblem::Absolute));
    }
    let mut spellings = vec![
        written.clone(),
        written.nfc().collect(),
        written.nfd().collect(),
    ];
    spellings.dedup();
    Ok(spellings)
}

/// A script's path to a file, without `.` and `..`, if it stays under its root.
pub(crate) fn within_root(
    path: &str,
    roots: impl FnOnce() -> Vec<String>,
) -> Result<String, StoreError> {
    let written = path.replace('\\', "/");
    let problem = match tidy(&written) {
        _ if is_absolute(&written) => StoreProblem::NotRelative,
        None => StoreProblem::OutsideRoots { roots: roots() },
        Some(tidied) if tidied.is_empty() || written.ends_with('/') => StoreProblem::NotAFile,
        Some(tidied) => return Ok(tidied),
    };
    Err(StoreError::new(path, problem))
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/')
        || matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}
