//! The engine's asset store: a table of files built into the program, standing for an archive.

use std::collections::BTreeSet;

use compute::AssetStore;
use compute::runtime::assets::{StoreError, StoreProblem};

macro_rules! files {
    ($($path:literal,)*) => { &[$(($path, include_bytes!(concat!("../assets/", $path)))),*] };
}

const FILES: &[(&str, &[u8])] = files![
    "cull.computeShader/README.md",
    "cull.computeShader/bindings.yaml",
    "cull.computeShader/shader.wgsl",
    "glow.computeShader/README.md",
    "glow.computeShader/bindings.yaml",
    "glow.computeShader/shader.wgsl",
    "lanterns.wgsl",
];

pub(crate) struct Pack;

fn find(path: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|file| file.0 == path).map(|file| file.1)
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

impl AssetStore for Pack {
    fn shader_folders(&self) -> Vec<Result<String, StoreError>> {
        let folders = BTreeSet::from_iter(FILES.iter().map(|file| folder_of(file.0)));
        folders
            .into_iter()
            .filter(|folder| folder.ends_with(".computeShader"))
            .map(|folder| Ok(folder.into()))
            .collect()
    }

    fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>, StoreError> {
        let contents = find(path).ok_or_else(|| StoreError::new(path, StoreProblem::NotFound))?;
        let bytes = contents.len() as u64;
        if bytes > limit {
            return Err(StoreError::new(
                path,
                StoreProblem::TooLarge { bytes, limit },
            ));
        }
        Ok(contents.into())
    }

    /// Finds an include beside the including file, or else from the root.
    fn resolve_include(&self, including: &str, path: &str) -> Result<String, StoreError> {
        [format!("{}/{path}", folder_of(including)), path.into()]
            .into_iter()
            .find(|candidate| find(candidate).is_some())
            .ok_or_else(|| StoreError::new(path, StoreProblem::NotFound))
    }
}
