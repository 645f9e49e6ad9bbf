//! Writes the sidecars that a shader folder lacks.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use uuid::Uuid;

use super::FileStore;
use crate::assets::folder::{BODY, FILES, file_in, identity_at, sidecar_of};
use crate::assets::{AssetStore, StoreError, sidecar};

/// Gives a `.meta` file to each file of the store's shaders that has none, and returns the
/// path or the error of each. It never overwrites.
///
/// A shader keeps the guid that was derived from its identity, so its resource keys stay the
/// same. Folders that share an identity are left alone, since they would share that guid too.
pub fn write_missing_sidecars(store: &FileStore) -> Vec<Result<String, StoreError>> {
    let shaders: Vec<(String, String)> = store
        .shader_folders()
        .into_iter()
        .flatten()
        .filter_map(|folder| Some((identity_at(&folder)?, folder)))
        .collect();
    let mut uses = HashMap::<&str, usize>::new();
    for (identity, _) in &shaders {
        *uses.entry(identity).or_default() += 1;
    }

    let mut outcomes = Vec::new();
    for (identity, folder) in shaders
        .iter()
        .filter(|(identity, _)| uses[&**identity] == 1)
    {
        let real = match store.roots.real_path(folder) {
            Ok(real) => real,
            Err(error) => {
                outcomes.push(Err(error));
                continue;
            }
        };
        for file in FILES.into_iter().filter(|file| real.join(file).is_file()) {
            let guid = match file {
                BODY => sidecar::derived_guid(identity),
                _ => Uuid::new_v4(),
            };
            let name = sidecar_of(file);
            let path = file_in(folder, &name);
            match create(&real.join(name), &sidecar::text(guid)) {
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
