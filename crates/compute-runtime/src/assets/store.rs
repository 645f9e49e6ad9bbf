//! The trait between the asset layer and whatever holds the files.

use std::io;
use std::sync::Arc;

use compute_wgsl::Diagnostic;

use super::sidecar;

/// Where shader folders live. An engine implements this over its own storage.
///
/// Files are named by store paths: strings with `/` between their parts, which diagnostics
/// print as they are. The files of a folder are at `{folder}/{name}`.
pub trait AssetStore: Send + Sync {
    /// The path of every `.computeShader` folder, and an error for each place that could not
    /// be searched.
    fn shader_folders(&self) -> Vec<Result<String, StoreError>>;

    /// The bytes of a file. One longer than `max_bytes` is refused without being read.
    fn read(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, StoreError>;

    /// The path of the file that `#include "path"` names in the file at `including`.
    ///
    /// Looks beside that file, then under each root, and never outside the roots. Every way
    /// of naming one file gives the same answer.
    fn resolve_include(&self, including: &str, path: &str) -> Result<String, StoreError>;

    /// The guid of the shader in `folder`: the one in `shader.wgsl.meta` or, with no such file,
    /// a UUID derived from the identity.
    ///
    /// A guid is 1 to 128 ASCII letters, digits, `-`, `_` and `.`.
    fn shader_guid(&self, folder: &str, identity: &str) -> Result<Arc<str>, Diagnostic> {
        sidecar::shader_guid(self, folder, identity)
    }
}

/// Why a store could not give a file or search a folder.
#[derive(Debug, thiserror::Error)]
#[error("{path}: {problem}")]
#[non_exhaustive]
pub struct StoreError {
    /// The store path, or the path of an include as written.
    pub path: String,
    /// What is wrong with it.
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
    /// The file is longer than its reader allows.
    #[error("the file is {bytes} bytes, over the limit of {limit}")]
    TooLarge {
        /// Its length.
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
pub(super) fn include_spellings(path: &str) -> Result<Vec<String>, StoreError> {
    use unicode_normalization::UnicodeNormalization;

    let written = path.replace('\\', "/");
    let has_drive =
        matches!(written.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if written.starts_with('/') || has_drive {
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
