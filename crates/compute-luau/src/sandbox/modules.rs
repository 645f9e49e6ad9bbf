//! Where `require` finds its modules.

use std::path::{Path, PathBuf};

use compute_runtime::assets::{Roots, StoreProblem, decode_text};

use super::compile::MAX_SOURCE_BYTES;

const EXTENSIONS: [&str; 2] = ["luau", "lua"];

/// A store of Luau modules.
pub trait ModuleSource {
    /// The path of the module that the file `from` means by `request`.
    ///
    /// Modules are cached by this path and errors show it, so a module must have only one.
    ///
    /// # Errors
    /// If there is no such module, or scripts may not read it.
    fn resolve(&self, from: &str, request: &str) -> Result<String, ModuleError>;

    /// The text at a path that [`resolve`](Self::resolve) returned.
    ///
    /// # Errors
    /// If the module cannot be read as text.
    fn read(&self, path: &str) -> Result<String, ModuleError>;
}

/// Why a module could not be found or read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ModuleError {
    #[error(
        "cannot require {request:?}: a module's path starts with \"./\", \"../\", \"@self/\" or \"@builtin::modules.\""
    )]
    NotRelative { request: String },
    #[error("cannot find the module {request:?}; looked for {}", tried.join(", "))]
    NotFound { request: String, tried: Vec<String> },
    #[error(
        "cannot find the module {request:?}: an init file stands for its folder, so \"./\" is the folder above; write {instead:?}"
    )]
    #[non_exhaustive]
    InsideInitFolder { request: String, instead: String },
    #[error("cannot require {request:?}: it is outside the folders that scripts may read")]
    OutsideRoots { request: String },
    #[error("cannot read {path}: a module may be at most {limit} bytes")]
    TooLarge { path: String, limit: usize },
    #[error("cannot read {path}: {reason}")]
    Unreadable { path: String, reason: String },
}

/// Modules in files under some root folders.
///
/// Paths follow Luau's own rule. The module `x` is the first of `x.luau`, `x.lua`, `x/init.luau` and
/// `x/init.lua` that exists. In any of those files, `./y` is beside `x` and `@self/y` is `x/y`. The
/// extension may be spelled out. A file may be at most 16 MiB.
#[derive(Clone, Debug)]
pub struct FileModules {
    roots: Roots,
    init_is_plain_file: bool,
}

impl FileModules {
    /// Serves files under `roots`, in any encoding that a shader may have. A root that does not
    /// exist is left out.
    pub fn new(roots: Vec<PathBuf>) -> Self {
        let mut opened = Roots::default();
        for root in roots {
            let _ = opened.add(&root);
        }
        Self {
            roots: opened,
            init_is_plain_file: false,
        }
    }

    /// Makes `./` in an `init` file mean that file's own folder, as packs of version 1 expect.
    pub fn init_is_plain_file(mut self, is_plain: bool) -> Self {
        self.init_is_plain_file = is_plain;
        self
    }

    /// The module at `relative` from the real path `folder`.
    fn find(&self, folder: &Path, relative: &str, request: &str) -> Result<String, ModuleError> {
        let inside = |name: &String| self.roots.join(folder, name).ok();
        let candidates = Vec::from_iter(candidates(relative).iter().filter_map(inside));
        let request = request.to_owned();
        if candidates.is_empty() {
            return Err(ModuleError::OutsideRoots { request });
        }
        let Some(found) = candidates.iter().find(|path| path.is_file()) else {
            let tried = candidates.iter().map(|path| shown(path)).collect();
            return Err(ModuleError::NotFound { request, tried });
        };
        let refused = |problem| refusal(found, &request, problem);
        let real = self.roots.follow(found).map_err(refused)?;
        let path = Roots::plain(&real).into_os_string().into_string();
        path.or(Err(refused(StoreProblem::NotUnicode)))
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
        let folder =
            &Roots::real_folder(folder).map_err(|it| refusal(folder, request, it.problem))?;
        match inside {
            Some(inside) if is_init(from) => self.find(folder, inside, request),
            Some(inside) => {
                let own_name = from.file_stem().unwrap_or_default().to_string_lossy();
                let relative = format!("{own_name}/{inside}");
                self.find(folder, relative.trim_end_matches('/'), request)
            }
            None if is_init(from) && !self.init_is_plain_file => {
                let beside = self.find(folder, &format!("../{request}"), request);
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
        let file = Path::new(path);
        let bytes = self.roots.read(file, MAX_SOURCE_BYTES as u64);
        let bytes = bytes.map_err(|problem| refusal(file, path, problem))?;
        decode_text(&bytes).map_err(|error| ModuleError::Unreadable {
            path: path.to_owned(),
            reason: format!("line {}: {error}", error.line),
        })
    }
}

fn has_luau_extension(path: &Path) -> bool {
    path.extension()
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

/// The relative paths of the files that `request` could mean, best first.
fn candidates(request: &str) -> Vec<String> {
    let inits = EXTENSIONS.map(|extension| format!("./{request}/init.{extension}"));
    if matches!(request.rsplit('/').next(), Some("" | "." | "..")) {
        return inits.into();
    }
    if has_luau_extension(Path::new(request)) {
        return vec![format!("./{request}")];
    }
    let files = EXTENSIONS.map(|extension| format!("./{request}.{extension}"));
    [files, inits].concat()
}

fn shown(real: &Path) -> String {
    Roots::plain(real).display().to_string()
}

/// The error for a `problem` at `path`, which `request` led to.
fn refusal(path: &Path, request: &str, problem: StoreProblem) -> ModuleError {
    let (path, request) = (shown(path), request.to_owned());
    let (limit, reason) = (MAX_SOURCE_BYTES, problem.to_string());
    match problem {
        StoreProblem::OutsideRoots { .. } => ModuleError::OutsideRoots { request },
        StoreProblem::TooLarge { .. } => ModuleError::TooLarge { path, limit },
        _ => ModuleError::Unreadable { path, reason },
    }
}
