//! Where each file goes in a pack.
//!
//! Files keep their places relative to one another, so every `../` and every include still leads
//! where it did, and each texture keeps the path that its guid is derived from.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use compute::runtime::assets::{PACK_MANIFEST, identity_of};

use super::{Manifest, PackError};

/// The folder that holds the files when the script's folder is not the topmost.
const INNER_FOLDER: &str = "world";

/// The files that a run used, by their paths on disk.
pub(crate) struct Used {
    pub(crate) script: PathBuf,
    pub(crate) modules: Vec<PathBuf>,
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) assets: Vec<PathBuf>,
    pub(crate) is_from_version_1: bool,
}

pub(super) enum Content {
    CopyOf(PathBuf),
    Text(String),
    LinkTo(PathBuf),
}

pub(super) struct Layout {
    /// The pack's files, by their paths from its folder.
    pub(super) entries: BTreeMap<String, Content>,
    pub(super) manifest: Manifest,
}

impl Layout {
    pub(super) fn of(used: &Used) -> Result<Self, PackError> {
        let script = location(&used.script)?;
        let home = script.parent().unwrap_or(&script);
        let named = used.modules.iter().chain(&used.assets);
        let mut files: BTreeSet<_> = named.map(|file| location(file)).collect::<Result<_, _>>()?;
        files.insert(script.clone());

        let mut roots: Vec<_> = Result::from_iter(used.roots.iter().map(|root| real(root)))?;
        let module_root = (!used.modules.is_empty()).then(|| home.to_owned());
        let links = links_to(&files, roots.iter().cloned().chain(module_root).collect());
        let everything = || files.iter().chain(links.keys());
        roots.retain(|root| everything().any(|path| path.starts_with(root)));

        let holds_all = |top: &&Path| {
            // A shader folder has to keep its name.
            let identity = top.file_name().and_then(|name| identity_of(name.to_str()?));
            let mut paths = everything().chain(links.values()).chain(&roots);
            identity.is_none() && paths.all(|path| path.starts_with(top))
        };
        let top = home.ancestors().find(holds_all);
        let top = top.ok_or(PackError::SeveralDrives)?;
        let inner = Path::new(if top == home { "" } else { INNER_FOLDER });
        let packed =
            |path: &Path| portable_path(&inner.join(path.strip_prefix(top).unwrap_or(path)));

        let mut entries = BTreeMap::new();
        for file in &files {
            entries.insert(packed(file)?, Content::CopyOf(file.clone()));
        }
        for (link, target) in &links {
            entries.insert(packed(link)?, Content::LinkTo(relative_path(link, target)));
        }
        let start = portable_path(Path::new(script.file_name().unwrap_or_default()))?;
        let script = packed(&script)?;
        if start != script {
            let note = format!("-- `compute run` starts the script that {PACK_MANIFEST} names.");
            let fallback = format!("error(\"this pack needs its {PACK_MANIFEST}\")");
            let text = format!("--!strict\n{note}\n{fallback}\n");
            entries.insert(start.clone(), Content::Text(text));
        }
        entries.remove(PACK_MANIFEST);

        if roots.is_empty() {
            roots.push(home.to_owned());
        }
        let manifest = Manifest {
            version: super::manifest::VERSION,
            start,
            script,
            roots: Result::from_iter(roots.iter().map(|root| packed(root)))?,
            files: entries.keys().cloned().collect(),
            digests: BTreeMap::new(),
            scripts_of_version_1: used.is_from_version_1,
        };
        Ok(Self { entries, manifest })
    }
}

fn real(path: &Path) -> Result<PathBuf, PackError> {
    let real = Path::new(".").join(path).canonicalize();
    real.map_err(|error| PackError::at(path, error))
}

/// The file's real folder and its own name, so that a link to a file is packed as that file.
fn location(file: &Path) -> Result<PathBuf, PackError> {
    let folder = real(file.parent().unwrap_or(file))?;
    Ok(folder.join(file.file_name().unwrap_or_default()))
}

/// A path as the manifest spells it, with `/` between its parts.
pub(super) fn portable_path(path: &Path) -> Result<String, PackError> {
    let parts: Option<Vec<_>> = path.iter().map(|part| part.to_str()).collect();
    match parts {
        None => Err(PackError::NotUtf8(path.into())),
        Some(parts) if parts.is_empty() => Ok(".".into()),
        Some(parts) => Ok(parts.join("/")),
    }
}

/// The links under `roots` through which one of `files` may have been reached, and where they lead.
fn links_to(files: &BTreeSet<PathBuf>, roots: BTreeSet<PathBuf>) -> BTreeMap<PathBuf, PathBuf> {
    let is_wanted = |target: &PathBuf| {
        roots.iter().any(|root| target.starts_with(root))
            && files.iter().any(|file| file.starts_with(target))
    };
    let mut links = BTreeMap::new();
    let mut folders = roots.clone();
    while let Some(folder) = folders.pop_first() {
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let (path, name) = (entry.path(), entry.file_name());
            let Ok(kind) = entry.file_type() else {
                continue;
            };
            if kind.is_symlink() && !files.contains(&path) {
                let target = path.canonicalize().ok().filter(is_wanted);
                links.extend(target.map(|target| (path, target)));
            } else if kind.is_dir()
                && (!crate::asset_paths::is_bulk(&name)
                    || files.iter().any(|file| file.starts_with(&path)))
            {
                folders.insert(path);
            }
        }
    }
    links
}

/// The relative path by which a link at `link` reaches `target`.
fn relative_path(link: &Path, target: &Path) -> PathBuf {
    let mut way = PathBuf::from(".");
    for folder in link.ancestors().skip(1) {
        match target.strip_prefix(folder) {
            Ok(rest) => return way.join(rest),
            Err(_) => way.push(".."),
        }
    }
    way
}
