//! Writes the sidecars that shaders lack.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use uuid::Uuid;

use super::FileStore;
use crate::paths::{BODY, Kind, classify, last_part, sidecar_of};
use crate::shader::folder::ShaderFolder;
use crate::shader::{load, sidecar};
use crate::{AssetStore, Limits, StoreError};

/// Gives a `.meta` file to each file of the store's shaders that has none, and returns the
/// path or the error of each. It never overwrites.
///
/// A shader keeps the guid that was derived from its identity, so its resource keys stay the
/// same. Shaders that share an identity are left alone, since they would share that guid too.
pub fn write_missing_sidecars(store: &FileStore) -> Vec<Result<String, StoreError>> {
    let is_compute = |kind: Kind, path: &str| match kind {
        Kind::Folder => true,
        Kind::File => load::read_marked(store, path, &Limits::default()).is_ok(),
        Kind::Media(_) => false,
    };
    let paths = store.assets(None).into_iter().flatten();
    let mut shaders = Vec::from_iter(paths.filter_map(|path| Some((classify(&path)?, path))));
    shaders.retain(|((kind, _), path)| is_compute(*kind, path));
    let mut uses = HashMap::<&(Kind, String), usize>::new();
    for (name, _) in &shaders {
        *uses.entry(name).or_default() += 1;
    }

    let mut outcomes = Vec::new();
    for ((kind, identity), path) in shaders.iter().filter(|(name, _)| uses[name] == 1) {
        let files = match kind {
            Kind::Folder => ShaderFolder::list(store, path).without_sidecars(),
            _ => vec![(BODY, path.clone())],
        };
        for (usual_name, file) in files {
            let (folder, name) = file.rsplit_once('/').unwrap_or((".", &file));
            let folder = match store.roots.real_path(folder) {
                Ok(real) if real.join(name).is_file() => real,
                Ok(_) => continue,
                Err(error) => {
                    outcomes.push(Err(error));
                    break;
                }
            };
            let guid = if usual_name == BODY {
                sidecar::derived_guid(identity)
            } else {
                Uuid::new_v4().to_string()
            };
            let path = sidecar_of(&file);
            match create(&folder.join(last_part(&path)), &sidecar::text(guid)) {
                Ok(()) => outcomes.push(Ok(path)),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => outcomes.push(Err(StoreError::new(path, error))),
            }
        }
    }
    outcomes
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    let written = File::create_new(path)?.write_all(text.as_bytes());
    // An empty sidecar would make its shader fail to resolve.
    written.inspect_err(|_| drop(fs::remove_file(path)))
}
