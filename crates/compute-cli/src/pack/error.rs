//! Why a pack cannot be read or written.

use std::error::Error;
use std::io;
use std::path::PathBuf;

const KEEP: &str = "keep what you need of it and delete the pack, or name a new folder";

#[derive(Debug, thiserror::Error)]
pub(crate) enum PackError {
    #[error("it is not a folder")]
    NotAFolder,
    #[error("it holds the script, an asset root or the working folder; name a new folder")]
    InUse,
    #[error("it holds {0}, which no earlier pack put there; move that away, or name a new folder")]
    ForeignFile(PathBuf),
    #[error("{0} was edited after it was packed; {KEEP}")]
    Edited(String),
    #[error(
        "{0} would change, and a pack of version 1 does not record whether it was edited; {KEEP}"
    )]
    MaybeEdited(String),
    #[error("its files are on several drives")]
    SeveralDrives,
    #[error("{0}: the path is not valid UTF-8; rename it")]
    NotUtf8(PathBuf),
    #[error("{0}: {1}")]
    File(PathBuf, Box<dyn Error>),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl PackError {
    pub(super) fn at(path: impl Into<PathBuf>, error: impl Into<Box<dyn Error>>) -> Self {
        Self::File(path.into(), error.into())
    }
}
