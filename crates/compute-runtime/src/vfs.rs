//! The files under the asset roots, as scripts see them.

use compute_schema::text::truncate;

use crate::assets::{builtin, decode_keeping_line_ends};
use crate::{Runtime, RuntimeError};

impl Runtime {
    /// The bytes of the file at a path from an asset root, or of one of the `/zero/runtime/compute`
    /// documents.
    pub fn read_file(&self, path: &str) -> Result<Vec<u8>, RuntimeError> {
        if path.starts_with("/zero/") {
            let document = self.client().inventory().document(path);
            let missing = || RuntimeError::NoDocument(abridged(path));
            return document.map(String::into_bytes).ok_or_else(missing);
        }
        let (catalog, path) = (self.catalog(), self.locate(path)?);
        let library = &catalog.library;
        let bytes = library.store().read(&path, library.limits.max_file_bytes)?;
        catalog.note_reads([path]);
        Ok(bytes)
    }

    /// The same file as text. It may be UTF-8, UTF-16 or Windows-1252. A byte-order mark is dropped,
    /// and line ends stay as they are. A file that is not text is an error.
    pub fn read_text(&self, path: &str) -> Result<String, RuntimeError> {
        decode_keeping_line_ends(&self.read_file(path)?).map_err(|error| RuntimeError::NotText {
            path: abridged(path),
            error,
        })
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
        let path = self.locate(path)?;
        let version = self.catalog().library.store().version(&path)?;
        self.catalog().note_reads((version != 0).then_some(path));
        Ok(version)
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
    truncate(path, 120)
}
