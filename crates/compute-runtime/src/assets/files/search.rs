//! Finds the shader folders under some folders on disk.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::roots::Roots;
use crate::assets::folder::identity_of;
use crate::assets::{StoreError, StoreProblem};

/// Lists the shader folders under `starts`, each a real folder or a link inside the roots.
pub(super) fn shader_folders(roots: &Roots, starts: &[PathBuf]) -> Vec<Result<String, StoreError>> {
    let (links, folders) = starts.iter().cloned().partition(|start| start.is_symlink());
    let mut search = Search {
        roots,
        folders,
        links,
        seen: HashSet::new(),
        found: Vec::new(),
    };
    // Links go last, so that a folder reached both ways is listed under its own path.
    loop {
        if let Some(folder) = search.folders.pop_first() {
            search.visit(&folder, &folder);
        } else if let Some(link) = search.links.pop_first() {
            search.follow(&link);
        } else {
            return search.found;
        }
    }
}

struct Search<'a> {
    roots: &'a Roots,
    folders: BTreeSet<PathBuf>,
    links: BTreeSet<PathBuf>,
    /// Real paths, which is what ends link loops and merges overlapping roots.
    seen: HashSet<PathBuf>,
    found: Vec<Result<String, StoreError>>,
}

impl Search<'_> {
    /// Searches the folder at `real`, which was reached as `named`.
    fn visit(&mut self, named: &Path, real: &Path) {
        let first_visit = self.seen.insert(real.to_owned());
        // A link can give a folder an identity that its own name does not.
        let renames = named.file_name() != real.file_name();
        if is_shader(named) && (first_visit || renames) {
            self.found.push(self.roots.store_path(named));
        } else if is_shader(real) && first_visit {
            self.found.push(self.roots.store_path(real));
        }
        if first_visit && let Err(error) = self.queue_children(real) {
            self.report(named, error.into());
        }
    }

    fn queue_children(&mut self, folder: &Path) -> std::io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if is_skipped(&entry.file_name()) {
                continue;
            }
            let kind = entry.file_type()?;
            if kind.is_dir() {
                self.folders.insert(entry.path());
            } else if kind.is_symlink() {
                self.links.insert(entry.path());
            }
        }
        Ok(())
    }

    fn follow(&mut self, link: &Path) {
        match self.roots.follow(link) {
            Ok(real) if real.is_dir() => self.visit(link, &real),
            Err(problem) if is_shader(link) || link.is_dir() => self.report(link, problem),
            _ => {}
        }
    }

    fn report(&mut self, path: &Path, problem: StoreProblem) {
        let path = self
            .roots
            .store_path(path)
            .unwrap_or_else(|lossy| lossy.path);
        self.found.push(Err(StoreError::new(path, problem)));
    }
}

fn is_shader(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| identity_of(&name.to_string_lossy()).is_some())
}

/// Hidden folders and build output, which are large and hold copies of the real assets.
fn is_skipped(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || ["target", "node_modules", "__MACOSX"]
            .iter()
            .any(|skipped| name == *skipped)
}
