//! The files under the asset roots, as scripts see them.

use crate::assets::{builtin, plain_utf8};
use crate::{Runtime, RuntimeError};

impl Runtime {
    /// The file at a path from an asset root, or one of the `/zero/runtime/compute` documents.
    ///
    /// Text with a byte-order mark or in UTF-16 comes back as plain UTF-8, and all else as it is.
    pub fn read_file(&self, path: &str) -> Result<Vec<u8>, RuntimeError> {
        if path.starts_with("/zero/") {
            let document = self.client().inventory().document(path);
            let missing = || RuntimeError::NoDocument(abridged(path));
            return document.map(String::into_bytes).ok_or_else(missing);
        }
        let (catalog, path) = (self.catalog(), self.locate(path)?);
        let library = &catalog.library;
        let bytes = library.store().read(&path, library.limits.max_file_bytes)?;
        let bytes = plain_utf8(&path, bytes);
        let mut known = catalog.known.lock();
        if !known.files_written.contains(&path) {
            known.files_read.insert(path);
        }
        Ok(bytes)
    }

    /// Replaces or creates the file at a path from an asset root, whole or not at all. By the time
    /// it returns, the shaders that it affects are pending.
    pub fn write_file(&self, path: &str, bytes: &[u8]) -> Result<(), RuntimeError> {
        if builtin::is_named_by(path) {
            return Err(RuntimeError::Builtin(abridged(path).into()));
        }
        let path = self.locate(path)?;
        // It may start compiles.
        self.client().check_room()?;
        self.catalog().write(&path, bytes)?;
        self.catalog().known.lock().files_written.insert(path);
        Ok(())
    }

    /// A number that changes whenever the file is written, by anyone. With no file it is 0.
    pub fn content_version(&self, path: &str) -> Result<u64, RuntimeError> {
        Ok(self
            .catalog()
            .library
            .store()
            .version(&self.locate(path)?)?)
    }

    fn locate(&self, path: &str) -> Result<String, RuntimeError> {
        const MAX_PATH_BYTES: usize = 4096;
        if path.is_empty() || path.len() > MAX_PATH_BYTES || path.contains(char::is_control) {
            return Err(RuntimeError::BadPath {
                path: abridged(path),
                limit: MAX_PATH_BYTES,
            });
        }
        Ok(self.catalog().library.store().locate(path)?)
    }
}

fn abridged(path: &str) -> String {
    path.chars().take(120).collect()
}
