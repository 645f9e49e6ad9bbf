//! What loading a shader looked at, which tells whether a change can concern it.

use std::cell::RefCell;
use std::collections::HashSet;

use compute_wgsl::{Diagnostic, IncludeError, IncludeResolver, SourceFile};

use crate::AssetStore;
use crate::paths::folded;
use crate::store::changes::ChangeSet;
use crate::store::read::read_optional;

#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs {
    /// The shader's own files that could be read.
    pub(crate) own: Vec<SourceFile>,
    pub(crate) includes: Vec<SourceFile>,
    /// The targets of the links among the shader's own files.
    targets: Vec<String>,
    /// Every part of every include's path. Whatever makes an include lead elsewhere, be it a file,
    /// a folder or a link, has one of these names.
    names: HashSet<String>,
    missed_a_file: bool,
}

impl Inputs {
    pub(crate) fn are_affected_by(&self, changes: &ChangeSet) -> bool {
        let files = self.own.iter().chain(&self.includes);
        let targets = self.targets.iter().map(String::as_str);
        let mut paths = files.map(|file| &*file.path).chain(targets);
        // A missing file may be behind a link, whose far end could have any name.
        self.missed_a_file
            || changes.everything
            || paths.any(|path| changes.covers(path))
            || !self.names.is_disjoint(&changes.names)
    }
}

/// Resolves includes from a store, and notes every file asked for.
pub(crate) struct IncludeReader<'a> {
    store: &'a dyn AssetStore,
    max_bytes: usize,
    /// The name of a text that is in no folder, whose includes come from the roots alone.
    unfiled: Option<&'a str>,
    inputs: RefCell<Inputs>,
}

impl<'a> IncludeReader<'a> {
    pub(crate) fn new(
        store: &'a dyn AssetStore,
        max_bytes: usize,
        unfiled: Option<&'a str>,
    ) -> Self {
        Self {
            store,
            max_bytes,
            unfiled,
            inputs: RefCell::default(),
        }
    }

    /// Notes the outcome of reading one of the shader's own files.
    pub(crate) fn own(
        &self,
        file: Result<SourceFile, Diagnostic>,
    ) -> Result<SourceFile, Diagnostic> {
        let mut inputs = self.inputs.borrow_mut();
        match &file {
            Ok(file) => {
                inputs.own.push(file.clone());
                if self.unfiled.is_none() {
                    inputs.targets.push(self.store.canonical(&file.path));
                }
            }
            Err(_) => inputs.missed_a_file = true,
        }
        file
    }

    pub(crate) fn finish(self) -> Inputs {
        self.inputs.into_inner()
    }

    fn include(&self, including: &str, path: &str) -> Result<SourceFile, IncludeError> {
        let found = if self.unfiled == Some(including) {
            self.store
                .locate(path)
                .map(|found| self.store.canonical(&found))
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

impl IncludeResolver for IncludeReader<'_> {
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
