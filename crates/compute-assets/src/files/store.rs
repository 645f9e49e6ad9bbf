//! The store over folders on disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::roots::{Roots, spell};
use super::versions::Versions;
use super::{search, write};
use crate::paths::identity_at;
use crate::store::changes::Sinks;
use crate::store::{include_spellings, within_root};
use crate::{AssetStore, Change, ChangeSink, StoreError, StoreProblem};

/// Assets in folders on disk. It reads and writes nothing outside its roots, through `..` or a link.
///
/// A store path is its root as it was typed, then the rest: `world/blur.computeShader`.
#[derive(Clone, Debug)]
pub struct FileStore {
    pub(super) roots: Roots,
    searched: Vec<PathBuf>,
    versions: Arc<Mutex<Versions>>,
    sinks: Arc<Sinks>,
    #[cfg(feature = "watch")]
    watch: Option<Arc<super::watch::Watch>>,
}

impl FileStore {
    /// A store over these folders, which may overlap or repeat.
    ///
    /// They are searched recursively, except for hidden folders, packs, and folders called
    /// `target`, `node_modules` or `__MACOSX`.
    ///
    /// # Errors
    /// If a root is missing or no folder.
    pub fn open(roots: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, StoreError> {
        let mut opened = Roots::default();
        let searched = roots.into_iter().map(|root| opened.add(root.as_ref()));
        let searched = searched.collect::<Result<_, _>>()?;
        Ok(Self {
            roots: opened,
            searched,
            versions: Arc::default(),
            sinks: Arc::default(),
            #[cfg(feature = "watch")]
            watch: None,
        })
    }

    /// Watches the roots for as long as the store lives, so that runtimes reload what is edited.
    ///
    /// On Linux, a root on a network or on WSL2's Windows drives is also
    /// [polled](Self::watch_and_poll), since edits from the other side give no events.
    ///
    /// # Errors
    /// If the system refuses to watch a root.
    #[cfg(feature = "watch")]
    pub fn watch(mut self) -> Result<Self, StoreError> {
        if self.watch.is_none() {
            let watch = super::watch::Watch::start(
                self.roots.clone(),
                self.sinks.clone(),
                super::mounts::is_remote,
            )?;
            self.watch = Some(Arc::new(watch));
        }
        Ok(self)
    }

    /// [Watches](Self::watch) the roots, and also scans them twice a second for the edits that the
    /// system does not report. A scan looks at the size and time of every file.
    ///
    /// # Errors
    /// If the system refuses to watch a root.
    #[cfg(feature = "watch")]
    pub fn watch_and_poll(mut self) -> Result<Self, StoreError> {
        let watch = super::watch::Watch::start(self.roots.clone(), self.sinks.clone(), |_| true)?;
        self.watch = Some(Arc::new(watch));
        Ok(self)
    }

    /// Where a store path is on disk: an absolute path, with the links under its root unfollowed.
    pub fn disk_path(&self, path: &str) -> PathBuf {
        self.roots.named_path(path)
    }

    /// Lists only the assets at or under these folders or files. Includes still come from any root.
    ///
    /// # Errors
    /// If one of them is missing, or outside the roots.
    pub fn only_under(
        mut self,
        folders: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self, StoreError> {
        self.searched.clear();
        for folder in folders {
            let folder = folder.as_ref();
            let mut start = match (folder.parent(), folder.file_name()) {
                (Some(parent), Some(name)) if folder.is_file() => {
                    Roots::real_folder(parent)?.join(name)
                }
                _ => Roots::real_folder(folder)?,
            };
            // A link keeps its own name, which may be the shader's identity.
            if let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) {
                let unfollowed = Roots::real_folder(parent)?.join(name);
                if unfollowed.is_symlink() && self.roots.contain(&unfollowed) {
                    start = unfollowed;
                }
            }
            if !self.roots.contain(&start) {
                return Err(StoreError::new(spell(folder), self.roots.outside()));
            }
            self.searched.push(start);
        }
        Ok(self)
    }

    /// The real path of the file at `relative` from the real path `folder`.
    fn file_under(&self, folder: &Path, relative: &str) -> Result<PathBuf, StoreProblem> {
        let real = self.roots.follow(&self.roots.join(folder, relative)?)?;
        if !real.is_file() {
            return Err(StoreProblem::NotAFile);
        }
        Ok(real)
    }
}

impl AssetStore for FileStore {
    fn shader_folders(&self) -> Vec<Result<String, StoreError>> {
        let mut found = self.assets(None);
        found.retain(|found| !found.as_ref().is_ok_and(|path| identity_at(path).is_none()));
        found
    }

    fn assets(&self, place: Option<&str>) -> Vec<Result<String, StoreError>> {
        let Some(place) = place.map(|place| self.roots.named_path(place)) else {
            return search::assets(&self.roots, &self.searched);
        };
        let narrow = |start: &PathBuf| search::narrow(start, &place);
        let starts = self.searched.iter().filter_map(narrow);
        search::assets(&self.roots, &starts.collect::<Vec<_>>())
    }

    /// Under the first root that has the file, or else its folder, or else under the first root.
    fn locate(&self, relative: &str) -> Result<String, StoreError> {
        let tidied = within_root(relative, || self.roots.names())?;
        let candidates = || self.roots.real_paths().map(|root| root.join(&tidied));
        let chosen = candidates()
            .find(|path| fs::symlink_metadata(path).is_ok())
            .or_else(|| candidates().find(|path| path.parent().is_some_and(Path::is_dir)))
            .or_else(|| candidates().next())
            .ok_or_else(|| StoreError::new(relative, self.roots.outside()))?;
        self.roots
            .destination(&chosen)
            .map_err(|problem| StoreError::new(relative, problem))?;
        self.roots.store_path(&chosen)
    }

    fn names_in(&self, folder: &str) -> Option<Vec<String>> {
        let entries = fs::read_dir(self.roots.real_path(folder).ok()?).ok()?;
        let names = entries
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        Some(names.collect())
    }

    fn relative(&self, path: &str) -> String {
        self.roots
            .split(path)
            .map_or_else(|| path.to_owned(), |(_, rest)| spell(rest))
    }

    fn on_disk(&self, path: &str) -> Option<PathBuf> {
        Some(Roots::plain(&self.disk_path(path)))
    }

    fn canonical(&self, path: &str) -> String {
        self.roots
            .real_path(path)
            .and_then(|real| self.roots.store_path(&real))
            .unwrap_or_else(|_| path.to_owned())
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
        let failed = |problem| StoreError::new(path, problem);
        let named = self.roots.named_path(path);
        let real = self.roots.destination(&named).map_err(failed)?;
        write::replace(&real, bytes).map_err(failed)?;
        self.versions.lock().forget(&real);
        // For the other runtimes that share this store.
        self.sinks.report(&Change::Saved(self.canonical(path)));
        Ok(())
    }

    fn version(&self, path: &str) -> Result<u64, StoreError> {
        let version = self.roots.real_path(path).and_then(|real| {
            if !real.is_file() {
                return Err(StoreError::new(path, StoreProblem::NotAFile));
            }
            let version = self.versions.lock().of(&real);
            version.map_err(|error| StoreError::new(path, error))
        });
        match version {
            Err(error) if error.is_not_found() => Ok(0),
            other => other,
        }
    }

    fn subscribe(&self, sink: ChangeSink) {
        self.sinks.add(sink);
    }

    fn read(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, StoreError> {
        let read = self.roots.read(&self.roots.named_path(path), max_bytes);
        read.map_err(|problem| StoreError::new(path, problem))
    }

    fn resolve_include(&self, including: &str, path: &str) -> Result<String, StoreError> {
        let spellings = include_spellings(path)?;
        let beside = including.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let beside = self.roots.real_path(beside)?;

        let mut reason = None;
        let folders = std::iter::once(&*beside).chain(self.roots.real_paths());
        for (index, folder) in folders.enumerate() {
            for spelling in &spellings {
                match self.file_under(folder, spelling) {
                    Ok(real) => return self.roots.store_path(&real),
                    Err(StoreProblem::NotFound) => {}
                    // `../x` always leaves a root, but it was meant from the including file.
                    Err(StoreProblem::OutsideRoots { .. })
                        if index > 0 && spelling.split('/').any(|part| part == "..") => {}
                    Err(problem) => reason = reason.or(Some(problem)),
                }
            }
        }
        let roots = self.roots.names();
        let problem = reason.unwrap_or(StoreProblem::IncludeNotFound { roots });
        Err(StoreError::new(path, problem))
    }
}
