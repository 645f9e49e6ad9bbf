//! Validates a library's shaders with no GPU.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::Arc;

use compute_wgsl::{Diagnostic, Profile};
use serde::Serialize;

use super::duplicate_identity;
use super::index::Entry;
use super::shader_files::MAX_README_BYTES;
use crate::paths::{BODY, FILES, Kind, METADATA, README, identity_at, last_part, sidecar_of};
use crate::shader::folder::ShaderFolder;
use crate::shader::sidecar;
use crate::store::read::{about_file, exists, read_required};
use crate::{AssetStore, Library, ResolveError, ShaderAsset, StoreError, StoreProblem};

/// What [`check`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Every shader that was checked, by identity.
    pub shaders: Vec<CheckedShader>,
    /// What fails the check. An error in an include that many shaders share is here once.
    pub errors: Vec<Diagnostic>,
    /// What is amiss, and does not fail the check.
    pub warnings: Vec<Warning>,
}

/// The verdict on one shader folder or `.shader` file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CheckedShader {
    /// The shader's identity.
    pub identity: Arc<str>,
    /// The shader's store path.
    pub folder: Arc<str>,
    /// Whether the shader has no errors.
    pub ok: bool,
}

/// Something to tidy in a file or folder as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// The store path of the file or folder.
    pub path: Arc<str>,
    /// What is amiss.
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: warning: {}", self.path, self.message)
    }
}

/// Checks every shader of the library's store.
///
/// Each has to compile for the portable profile under each of its options, have a README, have
/// sidecars and metadata that parse, and share neither its identity nor its guid. A missing
/// sidecar is a warning.
/// A `.shader` file needs no README, and is skipped unless it is marked for compute.
pub fn check(library: &Library) -> Report {
    let mut report = Report::default();
    let index = library.index.read();
    for error in &index.unsearched {
        report.add_unsearched(error);
    }

    let is_compute =
        |entry: &&Arc<Entry>| entry.kind == Kind::Folder || library.refusal(entry).is_none();
    let entries = || index.shaders.values().flatten().filter(is_compute);
    let guids: Vec<_> = entries().map(|entry| library.guid_of(entry)).collect();
    let mut holders = BTreeMap::<&str, Vec<&Entry>>::new();
    for (entry, guid) in entries().zip(&guids) {
        if let Ok(guid) = guid {
            holders.entry(guid).or_default().push(entry);
        }
    }

    let store = &**library.store();
    for (entry, guid) in entries().zip(&guids).filter(|(entry, _)| !entry.builtin) {
        let asset = ShaderAsset::new(entry, guid.clone().unwrap_or_default());
        let mut errors = compile_errors(library, &asset);
        if entry.kind == Kind::Folder {
            errors.extend(document_errors(store, &entry.path));
        }
        let contenders = library.contenders(&index.shaders[&entry.identity]);
        if contenders.iter().any(|other| Arc::ptr_eq(other, entry)) {
            errors.extend(identity_clash(library, &asset, &contenders));
        } else {
            let (path, winner) = (entry.path.clone(), &contenders[0].path);
            let message = format!("it is never used, because {winner} has its identity");
            report.warnings.push(Warning { path, message });
        }
        match guid {
            Ok(guid) => {
                let holders = &holders[&**guid];
                errors.extend(guid_clash(store, entry, guid, holders));
                report.warnings.extend(copy_of_builtin(entry, holders));
            }
            Err(error) => errors.push(error.clone()),
        }
        report.shaders.push(CheckedShader {
            identity: entry.identity.clone(),
            folder: entry.path.clone(),
            ok: errors.is_empty(),
        });
        report.errors.extend(errors);
        report.warnings.extend(missing_sidecars(store, entry));
    }

    let mut seen = HashSet::new();
    report.errors.retain(|error| seen.insert(error.to_string()));
    report
}

impl Report {
    /// A place that may hide shaders fails the check, unless it was never part of the roots.
    fn add_unsearched(&mut self, StoreError { path, problem }: &StoreError) {
        let message = format!("not checked: {problem}");
        if matches!(problem, StoreProblem::OutsideRoots { .. }) && identity_at(path).is_none() {
            let path = path.as_str().into();
            self.warnings.push(Warning { path, message });
        } else {
            self.errors.push(about_file(path, message));
        }
    }
}

fn compile_errors(library: &Library, asset: &ShaderAsset) -> Vec<Diagnostic> {
    let shader = library.reload(asset, None).shader;
    let compiled = shader.and_then(|shader| shader.check_variants(&Profile::portable()));
    compiled.err().into_iter().flatten().collect()
}

/// The errors of the files that a compile does not read.
fn document_errors(store: &dyn AssetStore, folder: &str) -> Vec<Diagnostic> {
    let folder = ShaderFolder::list(store, folder);
    let readme = folder
        .file(README)
        .and_then(|path| read_required(store, &path, MAX_README_BYTES));
    let readme = match readme {
        Ok(file) if file.text.trim().is_empty() => Some(Diagnostic::whole_file(
            &file,
            format!("{README} is empty; say in a paragraph what the shader does"),
        )),
        other => other.err(),
    };
    let metadata = folder
        .file(METADATA)
        .and_then(|path| sidecar::read_metadata(store, &path));
    // The body's sidecar was read for the shader's guid.
    let sidecars = (FILES.into_iter().filter(|name| *name != BODY)).filter_map(|name| {
        let path = folder.file(&sidecar_of(name));
        path.and_then(|path| sidecar::read_guid(store, &path)).err()
    });
    let errors = readme.into_iter().chain(metadata.err());
    errors.chain(sidecars).collect()
}

fn identity_clash(
    library: &Library,
    asset: &ShaderAsset,
    namesakes: &[&Arc<Entry>],
) -> Option<Diagnostic> {
    (namesakes.len() > 1).then(|| {
        let message = duplicate_identity(namesakes).to_string();
        let file = library.main_file(asset);
        about_file(file.as_deref().unwrap_or(&asset.folder), message)
    })
}

fn guid_clash(
    store: &dyn AssetStore,
    entry: &Entry,
    guid: &Arc<str>,
    holders: &[&Entry],
) -> Option<Diagnostic> {
    // Folders with one identity derive one guid, and are reported for the identity.
    let clashes = holders
        .iter()
        .any(|holder| !holder.builtin && holder.identity != entry.identity);
    clashes.then(|| {
        let error = ResolveError::DuplicateGuid {
            guid: guid.clone(),
            folders: holders.iter().map(|holder| holder.path.clone()).collect(),
        };
        let sidecar = match entry.kind {
            Kind::Folder => ShaderFolder::list(store, &entry.path).file(&sidecar_of(BODY)),
            _ => Ok(sidecar_of(&entry.path)),
        };
        about_file(sidecar.as_deref().unwrap_or(&entry.path), error.to_string())
    })
}

/// Warns of a built-in shader's guid. It is no error, since that shader's own source folder has it.
fn copy_of_builtin(entry: &Entry, holders: &[&Entry]) -> Option<Warning> {
    let builtin = &holders.iter().find(|holder| holder.builtin)?.identity;
    Some(Warning {
        path: entry.path.clone(),
        message: format!("it has the guid of `{builtin}`, so one runtime cannot use both"),
    })
}

fn missing_sidecars(store: &dyn AssetStore, entry: &Entry) -> Option<Warning> {
    let files: Vec<String> = match entry.kind {
        Kind::Folder => {
            let bare = ShaderFolder::list(store, &entry.path).without_sidecars();
            bare.into_iter().map(|(_, path)| path).collect()
        }
        _ if exists(store, &sidecar_of(&entry.path)) => Vec::new(),
        _ => vec![entry.path.to_string()],
    };
    let missing = Vec::from_iter(files.iter().map(|file| sidecar_of(last_part(file)))).join(", ");
    (!missing.is_empty()).then(|| Warning {
        path: entry.path.clone(),
        message: format!("no {missing}; `compute check --fix` writes sidecars"),
    })
}
