//! Where the files that content saves go.

use crate::assets::StoreError;

/// Takes the files that content saves. An engine implements this over its own storage.
pub trait OutputStore: Send + Sync {
    /// Whether `path` may be written, asked before any work is done for it. Changes nothing.
    fn check(&self, path: &str) -> Result<(), StoreError>;

    /// Makes `bytes` the file at `path`. A write that fails leaves the old file whole.
    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError>;
}

#[cfg(feature = "files")]
pub use folder::OutputFolder;

#[cfg(feature = "files")]
mod folder {
    use std::fs;
    use std::io::{self, Write};
    use std::path::{Component, Path, PathBuf};

    use super::OutputStore;
    use crate::assets::{StoreError, StoreProblem};

    /// Saves files under one folder on disk, and makes the folders on the way.
    ///
    /// A path is relative to that folder, and no `..`, link or absolute path leads out of it.
    #[derive(Clone, Debug)]
    pub struct OutputFolder {
        folder: PathBuf,
    }

    impl OutputFolder {
        /// Saves under `folder`. A relative one is taken from the working folder of this moment.
        pub fn new(folder: impl AsRef<Path>) -> Self {
            let folder = Path::new(".").join(folder);
            Self {
                folder: std::path::absolute(&folder).unwrap_or(folder),
            }
        }

        fn locate(&self, path: &str) -> Result<PathBuf, StoreProblem> {
            let folder = follow(&self.folder)?;
            let file = follow(&folder.join(path))?;
            if !file.starts_with(&folder) {
                let reason = format!("it leads outside the output folder ({})", folder.display());
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, reason).into());
            }
            if file == folder || path.ends_with('/') || (file.exists() && !file.is_file()) {
                return Err(StoreProblem::NotAFile);
            }
            Ok(file)
        }
    }

    impl OutputStore for OutputFolder {
        fn check(&self, path: &str) -> Result<(), StoreError> {
            let located = self.locate(path).map(drop);
            located.map_err(|problem| StoreError::new(path, problem))
        }

        fn write(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
            self.locate(path)
                .and_then(|file| Ok(replace(&file, bytes)?))
                .map_err(|problem| StoreError::new(path, problem))
        }
    }

    /// An absolute path without its links and `..`, of which the end need not exist yet.
    fn follow(path: &Path) -> io::Result<PathBuf> {
        let mut real = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            match fs::symlink_metadata(&real) {
                Ok(found) if found.is_symlink() => real = fs::canonicalize(&real)?,
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(real)
    }

    fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
        let draft = file.with_file_name(format!(".{}.tmp", uuid::Uuid::new_v4()));
        fs::create_dir_all(file.parent().unwrap_or(file))?;
        fs::File::create_new(&draft)
            .and_then(|mut open| open.write_all(bytes).and_then(|()| open.sync_all()))
            .and_then(|()| fs::rename(&draft, file))
            .inspect_err(|_| drop(fs::remove_file(&draft)))
    }
}
