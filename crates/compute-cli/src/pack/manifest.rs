//! The file that says what a pack holds and how to run it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use compute::runtime::assets::{PACK_MANIFEST, Roots, decode_text};
use serde::{Deserialize, Serialize};

use super::PackError;

/// The version of the format that is written.
pub(super) const VERSION: u64 = compute::runtime::assets::PACK_VERSION;

/// A pack's manifest. Its paths are from the pack's folder, with `/` between their parts.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Manifest {
    #[serde(default)]
    pub(super) version: u64,
    /// The file to give to `compute run`.
    pub(crate) start: String,
    /// The script that `start` runs: the same file, unless the run reached above the script's folder.
    pub(crate) script: String,
    /// The asset roots, in order.
    pub(super) roots: Vec<String>,
    /// The files that a later pack may replace.
    pub(super) files: Vec<String>,
    /// The SHA-1 of each of the files as it was packed, and of this one without its own entry.
    /// Version 1 has none.
    #[serde(default)]
    pub(super) digests: BTreeMap<String, String>,
    /// Whether this pack was made by running a pack of version 1.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) scripts_of_version_1: bool,
}

impl Manifest {
    /// The manifest in `folder`, if that is a pack.
    pub(crate) fn read(folder: &Path) -> Result<Option<Self>, PackError> {
        let path = folder.join(PACK_MANIFEST);
        if !path.is_file() {
            return Ok(None);
        }
        let parse = || -> Result<Self, Box<dyn std::error::Error>> {
            let text = decode_text(&fs::read(&path)?)?;
            // Read first and alone, since a later version may have other fields.
            let version = serde_json::from_str::<serde_json::Value>(&text)?["version"].as_u64();
            if let Some(later) = version.filter(|&version| version > VERSION) {
                let known = format!("this release reads up to version {VERSION}");
                return Err(format!("the pack has version {later}, and {known}").into());
            }
            let manifest: Self = serde_json::from_str(&text)?;
            let mut pack = Roots::default();
            let real_folder = pack.add(folder)?;
            for inner in manifest.roots.iter().chain([&manifest.script]) {
                if pack.destination(&real_folder.join(inner)).is_err() {
                    return Err(format!("{inner:?} is outside the pack").into());
                }
            }
            Ok(manifest)
        };
        parse()
            .map(Some)
            .map_err(|error| PackError::at(&path, error))
    }

    /// The asset roots of the pack in `folder`.
    pub(crate) fn roots_in(&self, folder: &Path) -> Vec<PathBuf> {
        self.roots.iter().map(|root| folder.join(root)).collect()
    }

    /// Whether the pack's scripts expect [the rules of version 1](super::version_1).
    pub(crate) fn is_from_version_1(&self) -> bool {
        self.version < 2 || self.scripts_of_version_1
    }

    /// Whether `file` is one of the files of the pack in `folder`.
    pub(crate) fn holds(&self, folder: &Path, file: &Path) -> bool {
        self.files.iter().any(|inner| folder.join(inner) == file)
    }

    /// The digest that the manifest's own entry should have.
    pub(super) fn own_digest(&self) -> String {
        let mut without = self.clone();
        without.digests.remove(PACK_MANIFEST);
        sha1_smol::Sha1::from(without.text()).digest().to_string()
    }

    pub(super) fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("it holds only strings and lists") + "\n"
    }
}
