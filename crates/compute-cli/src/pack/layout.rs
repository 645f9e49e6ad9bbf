//! Where each file goes in a pack.
//!
//! Files keep their places relative to one another, so every `../` and every include still leads
//! where it did, and each texture keeps the path that its guid is derived from.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use compute::runtime::assets::{PACK_MANIFEST, identity_of};

use super::Manifest;

/// Holds the files when the script's folder is not the topmost.
const INNER_FOLDER: &str = "world";

/// What a run used, by paths on disk.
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
    /// By path from the pack's folder.
    pub(super) entries: BTreeMap<String, Content>,
    pub(super) manifest: Manifest,
}

impl Layout {
    pub(super) fn of(used: &Used) -> Result<Self, String> {
        let script = location(&used.script)?;
        let home = script.parent().unwrap_or(&script);
        let named = used
            .modules
            .iter()
            .chain(&used.assets)
            .chain([&used.script]);
        let files = named
            .map(|file| location(file))
            .collect::<Result<BTreeSet<_>, _>>()?;

        let mut roots = used
            .roots
            .iter()
            .map(|root| real(root))
            .collect::<Result<Vec<_>, _>>()?;
        let module_root = (!used.modules.is_empty()).then(|| home.to_owned());
        let links = links_to(&files, roots.iter().cloned().chain(module_root).collect());
        let everything = || files.iter().chain(links.keys());
        roots.retain(|root| everything().any(|path| path.starts_with(root)));

        let holds_all = |top: &&Path| {
            // A shader folder has to keep its name.
            let is_shader = top
                .file_name()
                .and_then(|name| identity_of(name.to_str()?))
                .is_some();
            !is_shader
                && everything()
                    .chain(links.values())
                    .chain(&roots)
                    .all(|path| path.starts_with(top))
        };
        let top = home
            .ancestors()
            .find(holds_all)
            .ok_or("its files are on several drives")?;
        let inner = Path::new(if top == home { "" } else { INNER_FOLDER });
        let packed = |path: &Path| spell(&inner.join(path.strip_prefix(top).unwrap_or(path)));

        let mut entries = BTreeMap::new();
        for file in &files {
            entries.insert(packed(file)?, Content::CopyOf(file.clone()));
        }
        for (link, target) in &links {
            entries.insert(packed(link)?, Content::LinkTo(way(link, target)));
        }
        let start = spell(Path::new(script.file_name().unwrap_or_default()))?;
        let script = packed(&script)?;
        if start != script {
            let note = format!("-- `compute run` starts the script that {PACK_MANIFEST} names.");
            let fallback = format!("error(\"this pack needs its {PACK_MANIFEST}\")");
            entries.insert(
                start.clone(),
                Content::Text(format!("--!strict\n{note}\n{fallback}\n")),
            );
        }
        entries.remove(PACK_MANIFEST);

        if roots.is_empty() {
            roots.push(home.to_owned());
        }
        let manifest = Manifest {
            version: super::manifest::VERSION,
            start,
            script,
            roots: roots
                .iter()
                .map(|root| packed(root))
                .collect::<Result<_, _>>()?,
            files: entries.keys().cloned().collect(),
            digests: BTreeMap::new(),
            scripts_of_version_1: used.is_from_version_1,
        };
        Ok(Self { entries, manifest })
    }
}

fn real(path: &Path) -> Result<PathBuf, String> {
    let real = Path::new(".").join(path).canonicalize();
    real.map_err(|error| format!("{}: {error}", path.display()))
}

/// The file's real folder and its own name, so that a link to a file is packed as that file.
fn location(file: &Path) -> Result<PathBuf, String> {
    let folder = real(file.parent().unwrap_or(file))?;
    Ok(folder.join(file.file_name().unwrap_or_default()))
}

pub(super) fn spell(path: &Path) -> Result<String, String> {
    let parts: Option<Vec<_>> = path.iter().map(|part| part.to_str()).collect();
    match parts
        .ok_or_else(|| format!("{}: the path is not valid UTF-8; rename it", path.display()))?
    {
        parts if parts.is_empty() => Ok(".".to_owned()),
        parts => Ok(parts.join("/")),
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
fn way(link: &Path, target: &Path) -> PathBuf {
    let mut way = PathBuf::from(".");
    for folder in link.ancestors().skip(1) {
        match target.strip_prefix(folder) {
            Ok(rest) => return way.join(rest),
            Err(_) => way.push(".."),
        }
    }
    way
}
