//! What loading a shader looked at, which tells whether a change can concern it.

use std::cell::RefCell;
use std::collections::HashSet;

use compute_wgsl::{Diagnostic, IncludeError, IncludeResolver, SourceFile};

use super::AssetStore;
use super::changes::Batch;
use super::folder::{composed, last_part};
use super::load::read_optional;

#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs {
    /// The shader's own files that could be read.
    pub(super) own: Vec<SourceFile>,
    pub(super) includes: Vec<SourceFile>,
    /// Where links among its own files lead.
    targets: Vec<String>,
    /// Every part of every include's path. Whatever makes an include lead elsewhere, be it a file,
    /// a folder or a link, has one of these names.
    names: HashSet<String>,
    missed_a_file: bool,
}

/// A batch, prepared for comparing with many shaders' inputs.
pub(crate) struct Suspects<'a> {
    batch: &'a Batch,
    names: HashSet<String>,
}

impl<'a> Suspects<'a> {
    pub(crate) fn of(batch: &'a Batch) -> Self {
        let names = batch.paths().map(|path| folded(last_part(path))).collect();
        Self { batch, names }
    }

    /// Whether loading again could give something else.
    pub(crate) fn concern(&self, inputs: &Inputs) -> bool {
        let files = inputs.own.iter().chain(&inputs.includes);
        let targets = inputs.targets.iter().map(String::as_str);
        let mut paths = files.map(|file| &*file.path).chain(targets);
        // A missing file may be behind a link, whose far end could have any name.
        inputs.missed_a_file
            || self.batch.everything
            || paths.any(|path| self.batch.covers(path))
            || !inputs.names.is_disjoint(&self.names)
    }
}

/// File systems differ on case and on Unicode forms, and a false match only costs a read.
fn folded(name: &str) -> String {
    composed(name).to_lowercase()
}

/// Resolves includes from a store, and notes every file asked for.
pub(super) struct Reader<'a> {
    store: &'a dyn AssetStore,
    max_bytes: usize,
    /// The name of a text that is in no folder, whose includes come from the roots alone.
    homeless: Option<&'a str>,
    inputs: RefCell<Inputs>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        store: &'a dyn AssetStore,
        max_bytes: usize,
        homeless: Option<&'a str>,
    ) -> Self {
        Self {
            store,
            max_bytes,
            homeless,
            inputs: RefCell::default(),
        }
    }

    /// Notes the outcome of reading one of the shader's own files.
    pub(super) fn own(
        &self,
        file: Result<SourceFile, Diagnostic>,
    ) -> Result<SourceFile, Diagnostic> {
        let mut inputs = self.inputs.borrow_mut();
        match &file {
            Ok(file) => {
                inputs.own.push(file.clone());
                if self.homeless.is_none() {
                    inputs.targets.push(self.store.canonical(&file.path));
                }
            }
            Err(_) => inputs.missed_a_file = true,
        }
        file
    }

    pub(super) fn finish(self) -> Inputs {
        self.inputs.into_inner()
    }

    fn include(&self, including: &str, path: &str) -> Result<SourceFile, IncludeError> {
        let found = if self.homeless == Some(including) {
            (self.store.locate(path)).map(|found| self.store.canonical(&found))
        } else {
            self.store.resolve_include(including, path)
        };
        // The store's own wording is kept, since it can name the roots that it tried.
        let found = found.map_err(|error| IncludeError::Unreadable(error.problem.to_string()))?;
        read_optional(self.store, &found, self.max_bytes)
            .map_err(|error| IncludeError::Unreadable(error.message))?
            .ok_or(IncludeError::NotFound)
    }
}

impl IncludeResolver for Reader<'_> {
    fn resolve(&self, including: &str, path: &str) -> Result<SourceFile, IncludeError> {
        let file = self.include(including, path);
        let mut inputs = self.inputs.borrow_mut();
        inputs.names.extend(path.split(['/', '\\']).map(folded));
        match &file {
            Ok(file) if inputs.includes.iter().any(|seen| seen.path == file.path) => {}
            Ok(file) => inputs.includes.push(file.clone()),
            Err(_) => inputs.missed_a_file = true,
        }
        file
    }
}
