//! The files that the editor has open.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use compute_assets::{Roots, identity_of, identity_of_file, is_bindings_file};
use gen_lsp_types::Uri;

use crate::text::{Encoding, Text};

/// What a file is to a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A `shader.wgsl` in a shader's folder, or a `.shader` file.
    Main,
    Bindings,
    /// Any other WGSL.
    Include,
    Other,
}

/// An open file. Its text stands in for the one on disk.
#[derive(Clone, Debug)]
pub(crate) struct Document {
    /// The URI as the editor spells it.
    pub(crate) uri: Uri,
    pub(crate) version: i32,
    pub(crate) text: Text,
    pub(crate) role: Role,
    /// The [`real_path`] of the file.
    pub(crate) real: PathBuf,
    /// The shader folder around the file, or the file itself if it is a `.shader`.
    pub(crate) shader: Option<PathBuf>,
}

impl Document {
    pub(crate) fn new(path: &Path, uri: Uri, language: &str, version: i32, text: Text) -> Self {
        let name_of = |path: &Path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let name = name_of(path).to_ascii_lowercase();
        let is_shader_file = identity_of_file(&name).is_some();
        let shader = match is_shader_file {
            true => Some(path),
            false => path
                .ancestors()
                .skip(1)
                .find(|it| identity_of(&name_of(it)).is_some()),
        };
        let is_own = shader.is_some() && shader == path.parent();
        let role = if is_shader_file || (is_own && name == "shader.wgsl") {
            Role::Main
        } else if is_own && is_bindings_file(&name) {
            Role::Bindings
        } else if language == "wgsl" || name.ends_with(".wgsl") {
            Role::Include
        } else {
            Role::Other
        };
        Self {
            uri,
            version,
            text,
            role,
            real: real_path(path),
            shader: shader.map(Path::to_owned),
        }
    }
}

/// The open files, by the paths that their URIs name. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Documents {
    pub(crate) by_path: BTreeMap<PathBuf, Document>,
    pub(crate) encoding: Encoding,
}

impl Documents {
    pub(crate) fn all(&self) -> impl Iterator<Item = &Document> {
        self.by_path.values()
    }

    pub(crate) fn at(&self, real: &Path) -> Option<&Document> {
        self.all().find(|document| document.real == real)
    }
}

/// The one path of a file that may have many, through links or letter case. The file itself need
/// not exist.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let in_real_folder = || {
        Some(
            fs::canonicalize(path.parent()?)
                .ok()?
                .join(path.file_name()?),
        )
    };
    let real = fs::canonicalize(path).ok().or_else(in_real_folder);
    real.map_or_else(|| path.to_owned(), |real| Roots::plain(&real))
}
