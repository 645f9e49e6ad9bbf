//! Finds the assets under some folders on disk.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::roots::Roots;
use crate::paths::{identity_of, is_asset_file};
use crate::store::pack::PACK_MANIFEST;
use crate::{StoreError, StoreProblem};

/// Where to start so as to find what a search from `start` finds at or under `place`.
pub(super) fn narrow(start: &Path, place: &Path) -> Option<PathBuf> {
    if start.starts_with(place) {
        return Some(start.to_owned());
    }
    let mut path = start.to_owned();
    for name in place.strip_prefix(start).ok()? {
        // What lies behind a link is listed under its own path.
        if path != start && path.is_symlink() {
            return None;
        }
        path.push(name);
        if is_skipped(name) || path.join(PACK_MANIFEST).is_file() {
            return None;
        }
    }
    Some(path)
}

/// Lists the assets at or under `starts`, each a real path or a link inside the roots.
pub(super) fn assets(roots: &Roots, starts: &[PathBuf]) -> Vec<Result<String, StoreError>> {
    let mut search = Search {
        roots,
        starts,
        folders: BTreeSet::new(),
        links: BTreeSet::new(),
        seen: HashSet::new(),
        found: Vec::new(),
    };
    for start in starts {
        match fs::symlink_metadata(start) {
            Ok(metadata) => search.queue(start.clone(), metadata.file_type()),
            Err(error) if roots.real_paths().any(|root| root == start) => {
                search.report(start, error.into());
            }
            // A place that changed may have changed by going.
            Err(_) => {}
        }
    }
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
    starts: &'a [PathBuf],
    folders: BTreeSet<PathBuf>,
    links: BTreeSet<PathBuf>,
    /// Real paths, which is what ends link loops and merges overlapping roots.
    seen: HashSet<PathBuf>,
    found: Vec<Result<String, StoreError>>,
}

impl Search<'_> {
    /// Searches the folder at `real`, which was reached as `named`.
    fn visit(&mut self, named: &Path, real: &Path) {
        let is_start = || self.starts.iter().any(|start| start == named);
        if real.join(PACK_MANIFEST).is_file() && !is_start() {
            return;
        }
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
            if !is_skipped(&entry.file_name()) {
                self.queue(entry.path(), entry.file_type()?);
            }
        }
        Ok(())
    }

    fn queue(&mut self, path: PathBuf, kind: fs::FileType) {
        let is_asset = || is_asset_file(&path.file_name().unwrap_or_default().to_string_lossy());
        if kind.is_dir() {
            self.folders.insert(path);
        } else if is_asset() && path.is_file() {
            // A link out of the roots is listed too, so that using it can say what is wrong.
            self.found.extend(self.roots.store_path(&path).ok().map(Ok));
        } else if kind.is_symlink() {
            self.links.insert(path);
        }
    }

    fn follow(&mut self, link: &Path) {
        match self.roots.follow(link) {
            Ok(real) if real.is_dir() => self.visit(link, &real),
            Err(problem) if is_shader(link) || link.is_dir() => self.report(link, problem),
            _ => {}
        }
    }

    fn report(&mut self, path: &Path, problem: StoreProblem) {
        let path = self.roots.store_path(path).unwrap_or_else(|it| it.path);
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
