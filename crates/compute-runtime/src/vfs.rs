//! The files under the asset roots, as scripts see them.

use std::sync::Arc;

use compute_assets::{StoreError, TextError, decode_keeping_line_ends};
use compute_gpu::CallError;
use compute_schema::text::truncate;

use crate::context::Context;

const MAX_PATH_BYTES: usize = 4096;

/// A runtime's files, each named by its path from an asset root.
#[derive(Debug)]
pub struct Vfs(pub(crate) Arc<Context>);

/// Why a file was not read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum VfsError {
    #[error("{0:?} is no path: that takes 1 to {MAX_PATH_BYTES} bytes, with no control characters")]
    BadPath(String),
    #[error("there is no document at {0:?}; try /zero/runtime/compute")]
    NoDocument(String),
    #[error("{0}: {1}")]
    NotText(String, TextError),
    #[error("'{0}' is built in, and cannot be written")]
    Builtin(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Call(#[from] CallError),
}

impl Vfs {
    /// The bytes of a file, or of one of the `/zero/runtime/compute` documents.
    ///
    /// # Errors
    /// If the path is malformed or leaves the roots, or the file is missing or too large.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, VfsError> {
        if path.starts_with("/zero/") {
            let document = self.0.client.inventory().document(path);
            let missing = || VfsError::NoDocument(abridged(path));
            return document.map(String::into_bytes).ok_or_else(missing);
        }
        let path = self.locate(path)?;
        let bytes = self.0.library.read(&path)?;
        self.0.note_reads([path]);
        Ok(bytes)
    }

    /// A file as text, from UTF-8, UTF-16 or Windows-1252. A byte-order mark is dropped, and line
    /// ends stay as they are.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or if the file is not text.
    pub fn read_text(&self, path: &str) -> Result<String, VfsError> {
        let text = decode_keeping_line_ends(&self.read(path)?);
        text.map_err(|error| VfsError::NotText(abridged(path), error))
    }

    /// Replaces or creates a file, whole or not at all. By the time it returns, the shaders that it
    /// affects are pending.
    ///
    /// # Errors
    /// If the path is malformed, built in or outside the roots, if the store refuses the write, or if
    /// there is no [room](compute_gpu::Client::check_room) for a compile.
    pub fn write(&self, path: &str, bytes: &[u8]) -> Result<(), VfsError> {
        if path.starts_with("@builtin/") || path.starts_with("@builtin::") {
            return Err(VfsError::Builtin(abridged(path)));
        }
        let path = self.locate(path)?;
        // It may start compiles.
        self.0.client.check_room()?;
        self.0.write(&path, bytes)?;
        self.0.dependencies.lock().files_written.insert(path);
        Ok(())
    }

    /// A number that changes whenever the file is written, by anyone. With no file it is 0.
    ///
    /// # Errors
    /// If the path is malformed, leaves the roots or names a folder.
    pub fn content_version(&self, path: &str) -> Result<u64, VfsError> {
        let path = self.locate(path)?;
        let version = self.0.library.store().version(&path)?;
        self.0.note_reads((version != 0).then_some(path));
        Ok(version)
    }

    fn locate(&self, path: &str) -> Result<String, VfsError> {
        if path.is_empty() || path.len() > MAX_PATH_BYTES || path.contains(char::is_control) {
            return Err(VfsError::BadPath(abridged(path)));
        }
        Ok(self.0.library.store().locate(path)?)
    }
}

fn abridged(path: &str) -> String {
    truncate(path, 120)
}
