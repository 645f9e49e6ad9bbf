//! Which shaders the open files belong to.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use compute_assets::{
    AssetStore, FileStore, Library, Limits, LoadedShader, Roots, ShaderAsset, identity_of,
    identity_of_file,
};
use compute_schema::Position;
use compute_wgsl::{SourceFile, SymbolIndex};
use gen_lsp_types::Location;

use crate::document::{Document, Documents, Role, real_path};
use crate::overlay::Overlay;
use crate::yaml;

/// Why the roots of a shader cannot be opened.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct RootsError(pub(crate) String);

/// Gives a store that has a path's asset roots, and lists only what is at that path.
pub(crate) type OpenStore<'a> = &'a (dyn Fn(&Path) -> Result<FileStore, RootsError> + Sync);

/// What the server knows of the editor's state. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Workspace<'a> {
    open_store: OpenStore<'a>,
    /// The editor's workspace folders.
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) documents: Documents,
    /// The shaders that are checked: each had an open file, or included one, when last asked.
    pub(crate) shaders: BTreeSet<PathBuf>,
}

impl<'a> Workspace<'a> {
    pub(crate) fn new(open_store: OpenStore<'a>) -> Self {
        Self {
            open_store,
            folders: Vec::new(),
            documents: Documents::default(),
            shaders: BTreeSet::new(),
        }
    }

    pub(crate) fn open(&mut self, path: PathBuf, document: Document) {
        let (real, role) = (document.real.clone(), document.role);
        self.shaders.extend(document.shader.clone());
        self.documents.by_path.insert(path, document);
        if role == Role::Include {
            let mut users = self.shaders_near(&real);
            users.retain(|shader| self.reads(shader, |file| file == real));
            self.shaders.extend(users);
        }
    }

    pub(crate) fn close(&mut self, path: &Path) {
        self.documents.by_path.remove(path);
        let owns_one = |shader| {
            self.documents
                .all()
                .any(|it| it.shader.as_ref() == Some(shader))
        };
        let is_open = |file: &Path| self.documents.at(file).is_some();
        let kept = self
            .shaders
            .iter()
            .filter(|it| owns_one(it) || self.reads(it, is_open));
        self.shaders = kept.cloned().collect();
    }

    /// The shaders of the workspace. For a file outside it, also those under the working folder if
    /// that holds the file, or else those under the file's own folder.
    fn shaders_near(&self, file: &Path) -> Vec<PathBuf> {
        let mut folders = self.folders.clone();
        let holds_file = |folder: &PathBuf| file.starts_with(real_path(folder));
        if !folders.iter().any(holds_file) {
            let working = env::current_dir()
                .ok()
                .filter(|it| holds_file(it) && it.parent().is_some());
            folders.extend(working.or_else(|| file.parent().map(Path::to_owned)));
        }
        let is_shader = |path: &String| identity_of(path).or(identity_of_file(path)).is_some();
        let mut shaders = Vec::new();
        for store in folders.iter().flat_map(|folder| FileStore::open([folder])) {
            let found = store.assets(None).into_iter().flatten().filter(is_shader);
            shaders.extend(found.map(|path| Roots::plain(&store.disk_path(&path))));
        }
        shaders
    }

    fn reads(&self, shader: &Path, is_wanted: impl Fn(&Path) -> bool) -> bool {
        let Ok(files) = self.files_of(shader) else {
            return false;
        };
        files.load().is_some_and(|loaded| {
            let mut read = loaded.own_files().iter().chain(loaded.includes());
            read.any(|file| is_wanted(&files.store.real(&file.path)))
        })
    }

    fn store(&self, path: &Path) -> Result<Arc<Overlay>, RootsError> {
        Ok(Arc::new(Overlay {
            disk: (self.open_store)(path)?,
            documents: self.documents.clone(),
        }))
    }

    /// The files of the shader whose folder or `.shader` file is at `path`.
    pub(crate) fn files_of(&self, path: &Path) -> Result<ShaderFiles, RootsError> {
        let store = self.store(path)?;
        let library = Library::new(store.clone(), Limits::default());
        let mut listed = library.listed_shaders().into_iter();
        let real = real_path(path);
        let asset = listed.find(|asset| store.real(&asset.folder) == real);
        Ok(ShaderFiles {
            store,
            library,
            asset,
        })
    }

    /// The names that a document can use. An include has those of a shader that includes it: its
    /// folder's, or else an open one, or else any.
    pub(crate) fn scope_of(&self, document: &Document) -> Option<Scope> {
        let open = self.documents.all().flat_map(|it| &it.shader);
        let others = open
            .chain(&self.shaders)
            .filter(|_| document.role == Role::Include);
        let mut shaders = document.shader.iter().chain(others);
        let in_shader = shaders.find_map(|shader| self.files_of(shader).ok()?.scope_of(document));
        in_shader.or_else(|| self.scope_alone(document))
    }

    fn scope_alone(&self, document: &Document) -> Option<Scope> {
        let store = self.store(document.real.parent()?).ok()?;
        let path = document
            .real
            .to_str()?
            .replace(std::path::MAIN_SEPARATOR, "/");
        let main = store
            .file(&path)
            .filter(|_| document.role != Role::Bindings);
        let main = main.unwrap_or_else(|| SourceFile::new(&*path, ""));
        let index = SymbolIndex::new(main, None, &*store, &Limits::default().wgsl);
        Some(Scope {
            store,
            index,
            path: path.into(),
        })
    }
}

/// One shader under its asset roots.
pub(crate) struct ShaderFiles {
    pub(crate) store: Arc<Overlay>,
    pub(crate) library: Library,
    /// `None` if the store does not list the shader, as with a hidden file.
    pub(crate) asset: Option<ShaderAsset>,
}

impl ShaderFiles {
    pub(crate) fn load(&self) -> Option<LoadedShader> {
        Some(self.library.reload(self.asset.as_ref()?, None))
    }

    /// `None` if the shader does not read the document.
    fn scope_of(self, document: &Document) -> Option<Scope> {
        let (asset, store) = (self.asset?, self.store);
        let main = self.library.main_file(&asset).ok()?;
        let main = store
            .file(&main)
            .unwrap_or_else(|| SourceFile::new(main, ""));
        let mut own = self.library.own_files(&asset).into_iter();
        let yaml = own.find(|path| compute_assets::is_bindings_file(path));
        let yaml = yaml.and_then(|path| store.file(&path));
        let bindings = yaml.clone().map(|file| (yaml::salvage(&file.text), file));
        let index = SymbolIndex::new(main, bindings, &*store, &Limits::default().wgsl);
        let mut read = index.files().iter().chain(&yaml);
        let path = read
            .find(|file| store.real(&file.path) == document.real)?
            .path
            .clone();
        Some(Scope { store, index, path })
    }
}

/// The names that one document can use.
pub(crate) struct Scope {
    pub(crate) store: Arc<Overlay>,
    pub(crate) index: SymbolIndex,
    /// The document's store path.
    pub(crate) path: Arc<str>,
}

impl Scope {
    /// The start of the file that `#include "path"` names in the document.
    pub(crate) fn included(&self, path: &str) -> Option<Location> {
        let found = self.store.resolve_include(&self.path, path).ok()?;
        self.store.location(&found, Position::START, 0)
    }
}
