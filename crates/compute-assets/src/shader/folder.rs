//! The files of a shader folder, under whichever spelling their author gave them.

use compute_wgsl::Diagnostic;

use crate::AssetStore;
use crate::paths::{BINDINGS, FILES, SHORT_BINDINGS, file_in, sidecar_of, stands_for};
use crate::store::read::{about_file, exists};

/// A shader folder, as it was when it was listed.
pub(crate) struct ShaderFolder<'a, S: ?Sized> {
    store: &'a S,
    path: &'a str,
    /// `None` if the store cannot list a folder.
    names: Option<Vec<String>>,
}

impl<'a, S: AssetStore + ?Sized> ShaderFolder<'a, S> {
    pub(crate) fn list(store: &'a S, path: &'a str) -> Self {
        Self {
            store,
            path,
            names: store.names_in(path),
        }
    }

    /// The store path of the file that stands for `usual`, or where that would be if there is none.
    pub(crate) fn file(&self, usual: &str) -> Result<String, Diagnostic> {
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
    pub(crate) fn has(&self, usual: &str) -> bool {
        self.file(usual)
            .ok()
            .is_none_or(|path| exists(self.store, &path))
    }

    /// The usual name and the store path of each file that has no sidecar.
    pub(crate) fn without_sidecars(&self) -> Vec<(&'static str, String)> {
        let bare =
            (FILES.into_iter()).filter(|name| self.has(name) && !self.has(&sidecar_of(name)));
        bare.filter_map(|name| Some((name, self.file(name).ok()?)))
            .collect()
    }

    /// The store paths of the shader's own files and their sidecars.
    pub(crate) fn own_files(&self) -> Vec<String> {
        let usual = (FILES.into_iter()).flat_map(|name| [name.to_owned(), sidecar_of(name)]);
        let names = usual.flat_map(|name| self.spellings(&name));
        names.map(|name| file_in(self.path, &name)).collect()
    }

    /// The names in the folder that stand for `usual`, in order. Beside `usual` itself, none does.
    fn spellings(&self, usual: &str) -> Vec<String> {
        let mut found: Vec<String> = match &self.names {
            Some(names) => Vec::from_iter(names.iter().filter(|it| stands_for(it, usual)).cloned()),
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
