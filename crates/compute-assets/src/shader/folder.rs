//! The files of a shader folder, under whichever spelling their author gave them.

use compute_wgsl::Diagnostic;

use super::AssetStore;
use super::folder::{BINDINGS, FILES, file_in, sidecar_of};
use super::load::{about_file, exists};

const SHORT_BINDINGS: &str = "bindings.yml";

/// A shader folder, as it was when it was listed.
pub(super) struct ShaderFolder<'a, S: ?Sized> {
    store: &'a S,
    path: &'a str,
    /// `None` if the store cannot list a folder.
    names: Option<Vec<String>>,
}

impl<'a, S: AssetStore + ?Sized> ShaderFolder<'a, S> {
    pub(super) fn list(store: &'a S, path: &'a str) -> Self {
        Self {
            store,
            path,
            names: store.names_in(path),
        }
    }

    /// The store path of the file that stands for `usual`, or where that would be if there is none.
    pub(super) fn file(&self, usual: &str) -> Result<String, Diagnostic> {
        match &self.spellings(usual)[..] {
            [] => Ok(file_in(self.path, usual)),
            [only] => Ok(file_in(self.path, only)),
            several => {
                let message = format!(
                    "{} each stand for {usual}; keep only one of them",
                    several.join(" and ")
                );
                Err(about_file(&file_in(self.path, &several[0]), message))
            }
        }
    }

    /// Whether any file stands for `usual`.
    pub(super) fn has(&self, usual: &str) -> bool {
        (self.file(usual).ok()).is_none_or(|path| exists(self.store, &path))
    }

    /// The usual name and the store path of each file that has no sidecar.
    pub(super) fn without_sidecars(&self) -> Vec<(&'static str, String)> {
        let bare =
            (FILES.into_iter()).filter(|name| self.has(name) && !self.has(&sidecar_of(name)));
        bare.filter_map(|name| Some((name, self.file(name).ok()?)))
            .collect()
    }

    /// The store paths of the shader's own files and their sidecars.
    pub(super) fn own_files(&self) -> Vec<String> {
        let usual = (FILES.into_iter()).flat_map(|name| [name.to_owned(), sidecar_of(name)]);
        (usual.flat_map(|name| self.spellings(&name)))
            .map(|name| file_in(self.path, &name))
            .collect()
    }

    /// The names in the folder that stand for `usual`, in order. Beside `usual` itself, none does.
    fn spellings(&self, usual: &str) -> Vec<String> {
        let mut found: Vec<String> = match &self.names {
            Some(names) => (names.iter().filter(|name| stands_for(name, usual)).cloned()).collect(),
            None => vec![usual.to_owned(), usual.replace(BINDINGS, SHORT_BINDINGS)],
        };
        found.sort();
        found.dedup();
        if found.len() > 1 {
            found.retain(|name| exists(self.store, &file_in(self.path, name)));
        }
        if found.iter().any(|name| name == usual) {
            found.retain(|name| name == usual);
        }
        found
    }
}

/// Whether a file called `name` is the one usually called `usual`: in any letter case, and with
/// `.yml` for `.yaml`.
pub(crate) fn stands_for(name: &str, usual: &str) -> bool {
    name.eq_ignore_ascii_case(usual)
        || (usual.strip_prefix(BINDINGS))
            .is_some_and(|rest| name.eq_ignore_ascii_case(&format!("{SHORT_BINDINGS}{rest}")))
}
