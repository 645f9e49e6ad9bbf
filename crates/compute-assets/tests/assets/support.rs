//! Shaders in memory and on disk, for the asset tests.

use std::sync::Arc;

use compute_assets::{AssetStore, Library, Limits, MemoryStore};
use compute_wgsl::Profile;

pub(crate) const BINDINGS: &str = "bindings:\n  - { name: data }\n";
pub(crate) const BODY: &str = "@compute @workgroup_size(1)\nfn main() { data[0] = 1.0; }\n";

/// A store with a working shader, without sidecars, in each folder.
pub(crate) fn memory_store(folders: &[&str]) -> Arc<MemoryStore> {
    let store = MemoryStore::new();
    for folder in folders {
        store.insert(&format!("{folder}/bindings.yaml"), BINDINGS);
        store.insert(&format!("{folder}/shader.wgsl"), BODY);
        store.insert(&format!("{folder}/README.md"), "Writes a one.");
    }
    Arc::new(store)
}

pub(crate) fn library_of(store: &Arc<impl AssetStore + 'static>) -> Library {
    Library::new(store.clone(), Limits::default())
}

/// The shader's complete WGSL, or why there is none.
pub(crate) fn wgsl_of(library: &Library, name: &str) -> Result<String, String> {
    let asset = library.find(name).map_err(|error| error.to_string())?;
    let shader = library
        .load(&asset)
        .shader
        .map_err(|errors| errors.to_string())?;
    let profile = Profile::portable();
    shader
        .compile(&profile)
        .map_err(|errors| errors.to_string())?;
    Ok(shader.generate(&profile).unwrap().text().to_owned())
}

pub(crate) fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[cfg(feature = "files")]
pub(crate) use disk::Disk;

#[cfg(feature = "files")]
mod disk {
    use std::fs;
    use std::path::{Path, PathBuf};
    use std::sync::Arc;

    use compute_assets::FileStore;

    use super::{BINDINGS, BODY};

    /// A temporary folder. Paths are given and reported relative to it.
    pub(crate) struct Disk(tempfile::TempDir);

    impl Disk {
        pub(crate) fn new() -> Self {
            Self(tempfile::tempdir().unwrap())
        }

        pub(crate) fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
            self.0.path().join(relative)
        }

        pub(crate) fn store_path(&self, relative: &str) -> String {
            self.path(relative).to_str().unwrap().replace('\\', "/")
        }

        pub(crate) fn relative(&self, text: impl ToString) -> String {
            text.to_string().replace(&self.store_path(""), "")
        }

        pub(crate) fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
            let path = self.path(relative);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }

        pub(crate) fn read(&self, relative: &str) -> String {
            fs::read_to_string(self.path(relative)).unwrap()
        }

        /// The sorted names in a folder.
        pub(crate) fn list(&self, relative: &str) -> Vec<String> {
            let entries = fs::read_dir(self.path(relative)).unwrap();
            let mut names: Vec<_> = entries
                .map(|entry| entry.unwrap().file_name().into_string().unwrap())
                .collect();
            names.sort();
            names
        }

        /// Writes a working shader, without sidecars.
        pub(crate) fn shader(&self, folder: impl AsRef<Path>) {
            let folder = folder.as_ref();
            self.write(folder.join("bindings.yaml"), BINDINGS);
            self.write(folder.join("shader.wgsl"), BODY);
            self.write(folder.join("README.md"), "Writes a one.");
        }

        #[cfg(unix)]
        pub(crate) fn link(&self, relative: &str, target: &str) {
            std::os::unix::fs::symlink(self.path(target), self.path(relative)).unwrap();
        }

        pub(crate) fn store(&self, roots: &[&str]) -> Arc<FileStore> {
            Arc::new(FileStore::open(roots.iter().map(|root| self.path(root))).unwrap())
        }
    }
}
