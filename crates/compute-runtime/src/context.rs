//! What every part of a runtime shares.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use compute_assets::{Library, StoreError};
use compute_gpu::Client;
use compute_scene::Scene;
use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::reload::Reloader;

#[derive(Debug)]
pub(crate) struct Context {
    pub(crate) client: Client,
    pub(crate) scene: Scene,
    pub(crate) library: Library,
    /// No other lock is taken while this one is held.
    pub(crate) dependencies: Mutex<Dependencies>,
    /// Weak, since the reloader owns references, which own the context.
    pub(crate) reloader: Weak<Reloader>,
}

/// The assets and files that a run has used.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dependencies {
    /// In the order of first use.
    pub(crate) identities: IndexSet<Arc<str>>,
    /// The store paths of models, and of files that content read before any write of its own.
    pub(crate) files_read: BTreeSet<String>,
    pub(crate) files_written: BTreeSet<String>,
}

impl Context {
    pub(crate) fn add_dependency(&self, identity: &Arc<str>) {
        self.dependencies.lock().identities.insert(identity.clone());
    }

    /// Notes files that content has looked at, unless it wrote them first.
    pub(crate) fn note_reads(&self, paths: impl IntoIterator<Item = String>) {
        let used = &mut *self.dependencies.lock();
        let paths = paths.into_iter();
        used.files_read
            .extend(paths.filter(|it| !used.files_written.contains(it)));
    }

    /// Writes a file, and reloads what depends on it before returning.
    pub(crate) fn write(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
        match self.reloader.upgrade() {
            Some(reloader) => reloader.write(path, bytes),
            None => self.library.write(path, bytes),
        }
    }
}
