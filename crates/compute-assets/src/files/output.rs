//! The folder on disk where saved files go.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{AssetStore, FileStore, OutputStore, StoreError, StoreProblem};

/// Saves files under one folder on disk, and makes the folders on the way.
///
/// A path is relative to that folder, and no `..`, link or absolute path leads out of it.
#[derive(Clone, Debug)]
pub struct OutputFolder {
    folder: PathBuf,
    /// The folder as it was given, for messages.
    given: PathBuf,
}

impl OutputFolder {
    /// Saves under `folder`, which is made when first used. A relative one is taken from the
    /// working folder of this moment.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        let given = folder.as_ref();
        let folder = Path::new(".").join(given);
        Self {
            given: given.strip_prefix(".").unwrap_or(given).into(),
            folder: std::path::absolute(&folder).unwrap_or(folder),
        }
    }

    /// A store that is confined to the folder, and its name for the file at `path`.
    fn locate(&self, path: &str) -> Result<(FileStore, String), StoreError> {
        let failed = |error| StoreError::new(path, error);
        fs::create_dir_all(&self.folder).map_err(failed)?;
        let real = fs::canonicalize(&self.folder).map_err(failed)?;
        let store = FileStore::open([&real])?;
        let file = store.locate(below(&real, path).unwrap_or(path))?;
        let on_disk = store.disk_path(&file);
        // Windows says of a path through a file only that nothing is there.
        if on_disk.ancestors().skip(1).any(Path::is_file) {
            return Err(failed(io::ErrorKind::NotADirectory.into()));
        }
        match fs::metadata(on_disk) {
            Ok(old) if !old.is_file() => Err(StoreError::new(path, StoreProblem::NotAFile)),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(failed(error)),
            _ => Ok((store, file)),
        }
    }

    /// Does `work` on the file at `path`, and gives `None` if there is no such file.
    fn if_present<T>(
        &self,
        path: &str,
        work: impl FnOnce(PathBuf) -> io::Result<T>,
    ) -> Result<Option<T>, StoreError> {
        let located = self.locate(path);
        let (store, file) = located.map_err(|error| self.reword(path, error))?;
        match work(store.disk_path(&file)) {
            Ok(outcome) => Ok(Some(outcome)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(StoreError::new(path, error)),
        }
    }

    /// Rewords `error` to name `path` as it was written, and this folder in place of asset roots.
    fn reword(&self, path: &str, error: StoreError) -> StoreError {
        match error.problem {
            StoreProblem::OutsideRoots { .. } | StoreProblem::NotRelative => {
                let folder = self.folder.display();
                let reason = format!("it leads outside the output folder ({folder})");
                StoreError::new(
                    path,
                    io::Error::new(io::ErrorKind::PermissionDenied, reason),
                )
            }
            problem => StoreError::new(path, problem),
        }
    }
}

impl OutputStore for OutputFolder {
    fn check(&self, path: &str) -> Result<(), StoreError> {
        let located = self.locate(path).map(drop);
        located.map_err(|error| self.reword(path, error))
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
        self.locate(path)
            .and_then(|(store, file)| store.write(&file, bytes))
            .map_err(|error| self.reword(path, error))
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.if_present(path, fs::read)
    }

    fn remove(&self, path: &str) -> Result<(), StoreError> {
        self.if_present(path, fs::remove_file).map(drop)
    }

    fn display_path(&self, path: &str) -> String {
        self.given.join(path).display().to_string()
    }
}

/// The rest of an absolute path that passes through `real_folder`, however it spells that.
fn below<'a>(real_folder: &Path, path: &'a str) -> Option<&'a str> {
    let path = Path::new(path);
    let mut starts = path.ancestors().filter(|start| start.is_absolute());
    let start =
        starts.find(|start| fs::canonicalize(start).is_ok_and(|real| real == real_folder))?;
    path.strip_prefix(start).ok()?.to_str()
}
