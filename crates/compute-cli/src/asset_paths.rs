//! Works out what a path on the command line names, and which asset roots go with it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use compute::runtime::assets::{FileStore, identity_of, identity_of_file};

use crate::failure::{Failure, WRONG_CALL};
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

/// What a path names.
pub(crate) struct Target {
    /// What to search: the path itself, or the shader folder that it lies in.
    pub(crate) folder: PathBuf,
    /// Set when that is a shader folder or a `.shader` file.
    pub(crate) identity: Option<String>,
}

impl Target {
    pub(crate) fn of(path: &Path) -> Result<Self, Failure> {
        let wrong =
            |problem: &str| Failure::new(WRONG_CALL, format!("{}: {problem}", path.display()));
        let is_folder = match fs::metadata(path) {
            Ok(metadata) => metadata.is_dir(),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Err(wrong("no such file or folder"));
            }
            Err(error) => return Err(wrong(&error.to_string())),
        };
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
        match shader {
            Some((identity, folder)) => Ok(Self {
                folder,
                identity: Some(identity),
            }),
            None if is_folder => Ok(Self {
                folder: path.to_owned(),
                identity: None,
            }),
            None => Err(wrong(
                "this file is not in a .computeShader folder, and is no .shader file",
            )),
        }
    }

    /// The roots that `compute run` would most likely have for it.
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
    pub(crate) fn open<'a>(
        &self,
        targets: impl IntoIterator<Item = &'a Target> + Clone,
    ) -> Result<FileStore, Failure> {
        let given: Vec<PathBuf> = self.roots.iter().filter_map(|root| real(root)).collect();
        let mut roots = self.roots.clone();
        for target in targets.clone() {
            let folder = real(&target.folder).unwrap_or_default();
            if !given.iter().any(|root| folder.starts_with(root)) {
                roots.extend(target.default_roots());
            }
        }
        FileStore::open(roots)
            .and_then(|store| store.only_under(targets.into_iter().map(|target| &target.folder)))
            .map_err(|error| Failure::new(WRONG_CALL, error))
    }
}

/// Whether a name is hidden, or that of a folder of build output.
pub(crate) fn is_bulk(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "target" || name == "node_modules"
}

/// Whether the path ends in `.luau` or `.lua`, in any letter case.
pub(crate) fn is_script(path: &Path) -> bool {
    (path.extension()).is_some_and(|end| {
        ["luau", "lua"]
            .iter()
            .any(|it| end.eq_ignore_ascii_case(it))
    })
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
