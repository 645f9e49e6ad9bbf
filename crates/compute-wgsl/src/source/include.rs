//! How `#include` reaches files, which this crate never opens itself.

use crate::text::SourceFile;

/// Finds the file that an `#include` names.
pub trait IncludeResolver {
    /// The file that `path` means when written in the file whose path is `including`.
    /// One file must always come back under one [`SourceFile::path`].
    fn resolve(&self, including: &str, path: &str) -> Result<SourceFile, IncludeError>;
}

/// Why an `#include` gave no file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IncludeError {
    /// Nothing is there.
    #[error("no such file beside the including file or under an asset root")]
    NotFound,
    /// The path, or a link on it, leads out of the asset roots.
    #[error("the path leaves the asset roots")]
    OutsideRoots,
    /// The file exists, and this is why it cannot be read.
    #[error("{0}")]
    Unreadable(String),
}

/// The resolver of a shader that stands alone: it finds nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoIncludes;

impl IncludeResolver for NoIncludes {
    fn resolve(&self, _including: &str, _path: &str) -> Result<SourceFile, IncludeError> {
        Err(IncludeError::NotFound)
    }
}
