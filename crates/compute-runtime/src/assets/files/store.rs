//! The store over folders on disk.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use super::roots::{Roots, real_folder, spell};
use super::search;
use crate::assets::store::include_spellings;
use crate::assets::{AssetStore, StoreError, StoreProblem};

/// Assets in folders on disk. It reads nothing outside its roots, through `..` or a link.
///
/// A store path is its root as it was typed, then the rest: `world/blur.computeShader`.
#[derive(Clone, Debug)]
pub struct FileStore {
    pub(super) roots: Roots,
    searched: Vec<PathBuf>,
}

impl FileStore {
    /// A store over these folders, which may overlap or repeat. Each has to exist.
    ///
    /// They are searched recursively, except for hidden folders and those called `target`,
    /// `node_modules` or `__MACOSX`.
    pub fn open(roots: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, StoreError> {
        let mut opened = Roots::new();
        let searched = roots
            .into_iter()
            .map(|root| opened.add(root.as_ref()))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            roots: opened,
            searched,
        })
    }

    /// Lists only the shaders at or under these folders. Includes still come from any root.
    pub fn only_under(
        mut self,
        folders: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self, StoreError> {
        self.searched.clear();
        for folder in folders {
            let folder = folder.as_ref();
            let mut start = real_folder(folder)?;
            // A link keeps its own name, which may be the shader's identity.
            if let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) {
                let unfollowed = real_folder(parent)?.join(name);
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
        let mut path = folder.to_owned();
        for part in Path::new(relative).components() {
            match part {
                Component::ParentDir => {
                    path.pop();
                }
                Component::CurDir => {}
                _ => path.push(part),
            }
        }
        // Decided before asking the disk, so that the answer does not reveal what is out there.
        if !self.roots.contain(&path) {
            return Err(self.roots.outside());
        }
        let real = self.roots.follow(&path)?;
        if !real.is_file() {
            return Err(StoreProblem::NotAFile);
        }
        Ok(real)
    }
}

impl AssetStore for FileStore {
    fn shader_folders(&self) -> Vec<Result<String, StoreError>> {
        search::shader_folders(&self.roots, &self.searched)
    }

    fn read(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, StoreError> {
        read_file(&self.roots.real_path(path)?, max_bytes)
            .map_err(|problem| StoreError::new(path, problem))
    }

    fn resolve_include(&self, including: &str, path: &str) -> Result<String, StoreError> {
        let spellings = include_spellings(path)?;
        let beside = including.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let beside = self.roots.real_path(beside)?;

        let mut reason = None;
        let folders = [beside.as_path()]
            .into_iter()
            .chain(self.roots.real_paths());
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
        Err(StoreError::new(
            path,
            reason.unwrap_or(StoreProblem::IncludeNotFound { roots }),
        ))
    }
}

fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>, StoreProblem> {
    let within_limit = |bytes: u64| {
        if bytes > limit {
            return Err(StoreProblem::TooLarge { bytes, limit });
        }
        Ok(())
    };
    // Asked before opening, because opening a pipe blocks.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(StoreProblem::NotAFile);
    }
    within_limit(metadata.len())?;

    // The file can grow while it is read.
    let mut contents = Vec::new();
    File::open(path)?
        .take(limit.saturating_add(1))
        .read_to_end(&mut contents)?;
    within_limit(contents.len() as u64)?;
    Ok(contents)
}
