//! Works out what a path on the command line names, and which asset roots go with it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use compute::runtime::assets::{FileStore, identity_of, identity_of_file};

use crate::error::{Result, wrong_call, wrong_path};
use crate::pack::Manifest;

/// How many folders above a shader are tried for the script that runs it.
const SCRIPT_SEARCH_HEIGHT: usize = 4;

/// The `--assets` flag of the commands that take shaders rather than a script.
#[derive(clap::Args)]
pub(crate) struct RootArgs {
    /// An asset root, which includes may come from; repeatable
    ///
    /// A path outside all of these brings its own roots. A folder of shaders is itself a root.
    /// A single shader gets the folder that holds it, and the nearest one above that holds a
    /// .luau script.
    #[arg(long = "assets", value_name = "DIR")]
    roots: Vec<PathBuf>,
}

/// The shader, or the folder of shaders, that a path names.
pub(crate) struct Target {
    /// The place to search: the path itself, or the shader folder around it.
    pub(crate) folder: PathBuf,
    /// The shader's identity, if `folder` is a shader folder or a `.shader` file.
    pub(crate) identity: Option<String>,
}

impl Target {
    pub(crate) fn of(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => wrong_path(path, "no such file or folder"),
            _ => wrong_path(path, error),
        })?;
        let is_folder = metadata.is_dir();
        let file_identity = || identity_of_file(&path.file_name()?.to_string_lossy());
        if let (false, Some(identity)) = (is_folder, file_identity()) {
            return Ok(Self {
                folder: path.to_owned(),
                identity: Some(identity),
            });
        }
        let start = if is_folder {
            path.to_owned()
        } else {
            above(path)
        };
        let shader = upwards(start).find_map(|folder| Some((shader_in(&folder)?, folder)));
        if shader.is_none() && !is_folder {
            let problem = "this file is not in a .computeShader folder, and is no .shader file";
            return Err(wrong_path(path, problem));
        }
        let (identity, folder) = shader.unzip();
        let folder = folder.unwrap_or_else(|| path.to_owned());
        Ok(Self { folder, identity })
    }

    /// The roots that `compute run` would most likely have for this target.
    fn default_roots(&self) -> Vec<PathBuf> {
        if self.identity.is_none() {
            let pack = Manifest::read(&self.folder).ok().flatten();
            let mut roots = pack.map_or_else(Vec::new, |pack| pack.roots_in(&self.folder));
            roots.push(self.folder.clone());
            return roots;
        }
        let parent = above(&self.folder);
        script_folder(&parent).into_iter().chain([parent]).collect()
    }
}

impl RootArgs {
    /// A store that lists only the targets' shaders.
    pub(crate) fn open(&self, targets: &[Target]) -> Result<FileStore> {
        let given: Vec<PathBuf> = self.roots.iter().filter_map(|root| real(root)).collect();
        let mut roots = self.roots.clone();
        for target in targets {
            let folder = real(&target.folder).unwrap_or_default();
            if !given.iter().any(|root| folder.starts_with(root)) {
                roots.extend(target.default_roots());
            }
        }
        FileStore::open(roots)
            .and_then(|store| store.only_under(targets.iter().map(|target| &target.folder)))
            .map_err(wrong_call)
    }
}

/// Whether a name is hidden, or that of a folder of build output.
pub(crate) fn is_bulk(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "target" || name == "node_modules"
}

/// Whether the path ends in `.luau` or `.lua`, in any letter case.
pub(crate) fn is_script(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("luau") || extension.eq_ignore_ascii_case("lua")
}

/// The folder that holds `file`, which is `.` for a bare name.
pub(crate) fn folder_of(file: &Path) -> &Path {
    let parent = file.parent().filter(|it| !it.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// The folder whose assets and modules a test is about.
pub(crate) fn home_of(file: &Path) -> PathBuf {
    let folder = folder_of(file);
    if !fs::canonicalize(folder).is_ok_and(|real| real.ends_with("tests")) {
        return folder.into();
    }
    let above = folder
        .parent()
        .filter(|it| folder.ends_with("tests") && !it.as_os_str().is_empty());
    above.map_or_else(|| folder.join(".."), Path::to_owned)
}

fn shader_in(folder: &Path) -> Option<String> {
    let name = match folder.file_name() {
        Some(name) => name.to_owned(),
        None => real(folder)?.file_name()?.to_owned(),
    };
    identity_of(&name.to_string_lossy())
}

/// The nearest folder with a script in it, from `start` up to the top of the project.
fn script_folder(start: &Path) -> Option<PathBuf> {
    // A stray script in one of these says nothing about the projects under it.
    let shared = [Some(env::temp_dir()), env::home_dir()].map(|folder| real(&folder?));
    for folder in upwards(start.to_owned()).take(SCRIPT_SEARCH_HEIGHT) {
        let location = real(&folder)?;
        if shared.iter().flatten().any(|shared| *shared == location) {
            break;
        }
        let mut files = fs::read_dir(&location).ok()?.flatten();
        if files.any(|file| is_script(&file.path())) {
            return Some(folder);
        }
        if location.join(".git").exists() {
            break;
        }
    }
    None
}

/// `start`, then each folder above it, still relative if it was.
fn upwards(start: PathBuf) -> impl Iterator<Item = PathBuf> {
    std::iter::successors(Some(start), |folder| {
        real(folder)?.parent().map(|_| above(folder))
    })
}

fn above(path: &Path) -> PathBuf {
    match (path.file_name(), path.parent()) {
        (Some(_), Some(parent)) => parent.to_owned(),
        _ => path.join(".."),
    }
}

/// The path without links. An empty path is the working folder.
fn real(path: &Path) -> Option<PathBuf> {
    fs::canonicalize(Path::new(".").join(path)).ok()
}
