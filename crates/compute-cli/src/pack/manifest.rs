//! The file that says what a pack holds and how to run it.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use compute::runtime::assets::{PACK_MANIFEST, decode_text};
use serde::{Deserialize, Serialize};

/// The version of the format that is written.
pub(super) const VERSION: u64 = 1;

/// Its paths are from the pack's folder, with `/` between their parts.
#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    #[serde(default)]
    pub(super) version: u64,
    /// The file to give to `compute run`.
    pub(crate) start: String,
    /// The script that this runs: the same file, unless the run reached above the script's folder.
    pub(crate) script: String,
    /// The asset roots, in order.
    pub(super) roots: Vec<String>,
    /// What a later pack may replace.
    pub(super) files: Vec<String>,
}

impl Manifest {
    /// The manifest in `folder`, if that is a pack.
    pub(crate) fn read(folder: &Path) -> Result<Option<Self>, String> {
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
            let real_folder = Path::new(".").join(folder).canonicalize()?;
            for inner in manifest.roots.iter().chain([&manifest.script]) {
                let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
                let real = real_folder.join(inner).canonicalize();
                if !Path::new(inner).components().all(descends)
                    || real.is_ok_and(|real| !real.starts_with(&real_folder))
                {
                    return Err(io::Error::other(format!("{inner:?} is outside the pack")).into());
                }
            }
            Ok(manifest)
        };
        parse()
            .map(Some)
            .map_err(|error| format!("{}: {error}", path.display()))
    }

    /// The asset roots of the pack in `folder`.
    pub(crate) fn roots_in(&self, folder: &Path) -> Vec<PathBuf> {
        self.roots.iter().map(|root| folder.join(root)).collect()
    }

    pub(super) fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("it holds only strings and lists") + "\n"
    }
}
