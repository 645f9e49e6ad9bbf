//! Where `require` finds its modules.

use std::fs::File;
use std::io::{self, Read as _};
use std::path::{Component, Path, PathBuf};

use compute_runtime::assets::decode_text;

use super::compile::MAX_SOURCE_BYTES;

const EXTENSIONS: [&str; 2] = ["luau", "lua"];

/// A store of Luau modules.
pub trait ModuleSource {
    /// The path of the module that the file `from` means by `request`.
    ///
    /// Modules are cached by this path and errors show it, so a module must have only one.
    fn resolve(&self, from: &str, request: &str) -> Result<String, ModuleError>;

    /// The text at a path that [`resolve`](Self::resolve) returned.
    fn read(&self, path: &str) -> Result<String, ModuleError>;
}

/// Why a module could not be found or read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModuleError {
    /// The request is not a relative path.
    #[error(
        "cannot require {request:?}: a module's path starts with \"./\", \"../\", \"@self/\" or \"@builtin::modules.\""
    )]
    NotRelative {
        /// What the script asked for.
        request: String,
    },
    /// No such module exists.
    #[error("cannot find the module {request:?}; looked for {}", tried.join(", "))]
    NotFound {
        /// What the script asked for.
        request: String,
        /// The paths that it could have meant.
        tried: Vec<String>,
    },
    /// An `init` file asked for `./x`, and there is only `x` in its own folder.
    #[error(
        "cannot find the module {request:?}: an init file stands for its folder, so \"./\" is the folder above; write {instead:?}"
    )]
    #[non_exhaustive]
    InsideInitFolder {
        /// What the script asked for.
        request: String,
        /// The request that finds the module.
        instead: String,
    },
    /// The path, or a link on the way, leads out of the roots.
    #[error("cannot require {request:?}: it is outside the folders that scripts may read")]
    OutsideRoots {
        /// What the script asked for.
        request: String,
    },
    /// The file is too long to be a module.
    #[error("cannot read {path}: a module may be at most {limit} bytes")]
    TooLarge {
        /// The module's path.
        path: String,
        /// The most bytes allowed.
        limit: usize,
    },
    /// The file could not be read, or is not text.
    #[error("cannot read {path}: {reason}")]
    Unreadable {
        /// The module's path.
        path: String,
        /// What the system or the decoder said.
        reason: String,
    },
}

/// Modules in files under some root folders.
///
/// Paths follow Luau's own rule. The module `x` is the first of `x.luau`, `x.lua`, `x/init.luau` and
/// `x/init.lua` that exists. In any of those files, `./y` is beside `x` and `@self/y` is `x/y`. The
/// extension may be spelled out. A file may be at most 16 MiB.
#[derive(Clone, Debug)]
pub struct FileModules {
    roots: Vec<PathBuf>,
    init_is_plain_file: bool,
}

impl FileModules {
    /// Serves files under `roots`, in any encoding that a shader may have. A root that does not
    /// exist is left out.
    pub fn new(roots: Vec<PathBuf>) -> Self {
        let roots = roots.iter().filter_map(|root| real_folder(root).ok());
        Self {
            roots: roots.collect(),
            init_is_plain_file: false,
        }
    }

    /// Makes `./` in an `init` file mean that file's own folder, as packs of version 1 expect.
    #[doc(hidden)]
    pub fn init_is_plain_file(mut self, is_plain: bool) -> Self {
        self.init_is_plain_file = is_plain;
        self
    }

    fn contains(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    /// Follows every link in `path`, and refuses it unless it ends up under a root.
    fn confine(&self, path: &Path, request: &str) -> Result<PathBuf, ModuleError> {
        let real = path.canonicalize().map_err(|e| unreadable(path, e))?;
        if self.contains(&real) {
            Ok(real)
        } else {
            Err(ModuleError::OutsideRoots {
                request: request.to_owned(),
            })
        }
    }

    /// The module at `relative` from the real path `folder`.
    fn find(&self, folder: PathBuf, relative: &str, request: &str) -> Result<String, ModuleError> {
        let request = request.to_owned();
        // Checked before touching the disk, so that errors do not tell what exists elsewhere.
        let mut candidates = candidates(folder, relative);
        candidates.retain(|path| self.contains(path));
        if candidates.is_empty() {
            return Err(ModuleError::OutsideRoots { request });
        }
        let Some(found) = candidates.iter().find(|path| path.is_file()) else {
            let tried = candidates.iter().map(|path| path.display().to_string());
            return Err(ModuleError::NotFound {
                request,
                tried: tried.collect(),
            });
        };
        let real = self.confine(found, &request)?.into_os_string();
        real.into_string()
            .map_err(|_| unreadable(found, "its path is not valid Unicode"))
    }
}

impl ModuleSource for FileModules {
    fn resolve(&self, from: &str, request: &str) -> Result<String, ModuleError> {
        let inside = after_self(request);
        if inside.is_none() && !request.starts_with("./") && !request.starts_with("../") {
            let request = request.to_owned();
            return Err(ModuleError::NotRelative { request });
        }
        let from = Path::new(from);
        let folder = from.parent().unwrap_or(Path::new(""));
        let folder = real_folder(folder).map_err(|e| unreadable(folder, e))?;
        match inside {
            Some(inside) if is_init(from) => self.find(folder, inside, request),
            Some(inside) => {
                let own_name = from.file_stem().unwrap_or_default().to_string_lossy();
                let relative = format!("{own_name}/{inside}");
                self.find(folder, relative.trim_end_matches('/'), request)
            }
            None if is_init(from) && !self.init_is_plain_file => {
                let beside = self.find(folder.clone(), &format!("../{request}"), request);
                beside.map_err(|error| match request.strip_prefix("./") {
                    Some(name) if self.find(folder, name, request).is_ok() => {
                        ModuleError::InsideInitFolder {
                            request: request.to_owned(),
                            instead: format!("@self/{name}"),
                        }
                    }
                    _ => error,
                })
            }
            None => self.find(folder, request, request),
        }
    }

    fn read(&self, path: &str) -> Result<String, ModuleError> {
        let real = self.confine(Path::new(path), path)?;
        let mut bytes = Vec::new();
        File::open(&real)
            .and_then(|file| {
                file.take(MAX_SOURCE_BYTES as u64 + 1)
                    .read_to_end(&mut bytes)
            })
            .map_err(|e| unreadable(&real, e))?;
        if bytes.len() > MAX_SOURCE_BYTES {
            return Err(ModuleError::TooLarge {
                path: path.to_owned(),
                limit: MAX_SOURCE_BYTES,
            });
        }
        decode_text(&bytes)
            .map_err(|error| unreadable(&real, format!("line {}: {error}", error.line)))
    }
}

fn has_luau_extension(path: &Path) -> bool {
    (path.extension())
        .is_some_and(|given| EXTENSIONS.iter().any(|it| given.eq_ignore_ascii_case(it)))
}

/// Whether the file stands for its folder.
pub(super) fn is_init(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| stem == "init") && has_luau_extension(file)
}

/// What follows `@self`, which like any alias may have any letter case.
fn after_self(request: &str) -> Option<&str> {
    let (alias, rest) = request.split_once('/').unwrap_or((request, ""));
    alias.eq_ignore_ascii_case("@self").then_some(rest)
}

/// The parent of a bare file name is the empty path, which here means the working folder.
fn real_folder(folder: &Path) -> io::Result<PathBuf> {
    Path::new(".").join(folder).canonicalize()
}

/// The files that `request` could mean from `folder`, best first.
fn candidates(folder: PathBuf, request: &str) -> Vec<PathBuf> {
    let mut target = folder;
    for component in Path::new(request).components() {
        match component {
            Component::ParentDir => drop(target.pop()),
            Component::Normal(name) => target.push(name),
            Component::CurDir | Component::RootDir | Component::Prefix(_) => {}
        }
    }
    let inits = EXTENSIONS.map(|extension| target.join("init").with_extension(extension));
    if matches!(request.rsplit('/').next(), Some("" | "." | "..")) {
        return inits.into();
    }
    if has_luau_extension(&target) {
        return vec![target];
    }
    let files = EXTENSIONS.map(|extension| target.with_added_extension(extension));
    files.into_iter().chain(inits).collect()
}

fn unreadable(path: &Path, reason: impl ToString) -> ModuleError {
    ModuleError::Unreadable {
        path: path.display().to_string(),
        reason: reason.to_string(),
    }
}
