//! The two ways to get the crates without a checkout: as packages, and from a git URL.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::scratch::Scratch;
use crate::process;
use crate::repo::Repo;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const FACADE: &str = "compute-sdk";
const COMMAND: &str = "compute-cli";
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

/// The line that begins an entry of a lock file.
const ENTRY: &str = "[[package]]";

pub(super) struct Route {
    pub(super) name: &'static str,
    /// The arguments that tell `cargo install` where the command is.
    install: Vec<String>,
    /// The facade's line under `[dependencies]`.
    pub(super) dependency: String,
    /// The arguments that every Cargo command needs on this route.
    pub(super) settings: Vec<String>,
}

impl Route {
    /// Unpacks the `.crate` files, and has them stand in for a registry's.
    pub(super) fn packages(repo: &Repo, scratch: &Scratch) -> Result<Self> {
        let (names, folder) = (published(repo)?, scratch.folder("packages")?);
        process::run_aside(
            // Installing is what verifies them.
            repo.cargo("package")
                .args(["--quiet", "--locked", "--allow-dirty", "--no-verify"])
                .args(names.iter().map(|name| format!("--package={name}")))
                .arg("--target-dir")
                .arg(&folder),
        )?;
        let unpacked = |name: &str| folder.join(format!("{name}-{VERSION}"));
        let mut settings = Vec::new();
        for name in &names {
            // A package's files all have one date. Without `-m`, Cargo would keep an earlier build.
            let archive = format!("package/{name}-{VERSION}.crate");
            let mut tar = Command::new("tar");
            process::run_aside(tar.args(["-xzmf", &archive]).current_dir(&folder))?;
            check_contents(&repo.root, &unpacked(name))
                .with_context(|| format!("the package {name} is incomplete"))?;
            if name != COMMAND {
                let path = text_of(&unpacked(name))?;
                settings.push(format!("--config=patch.crates-io.{name}.path={path:?}"));
            }
        }
        let lock = fs::read_to_string(unpacked(COMMAND).join("Cargo.lock"))?;
        for name in &names {
            ensure!(
                lock.contains(&format!("name = \"{name}\"\nversion = \"{VERSION}\"")),
                "the command's package is not locked to {name} {VERSION}"
            );
        }
        let route = Self {
            name: "packages",
            install: vec!["--path".into(), text_of(&unpacked(COMMAND))?],
            dependency: format!("{FACADE} = \"={VERSION}\""),
            settings,
        };
        route.resolve(repo, scratch, &unpacked(COMMAND))?;
        Ok(route)
    }

    /// Commits the working tree to a new repository, so that both routes check the same files.
    pub(super) fn git(repo: &Repo, scratch: &Scratch) -> Result<Self> {
        let folder = scratch.folder("compute.git")?;
        let git = || {
            let mut git = repo.command("git");
            // A hook that runs this check has the checkout's index in its environment.
            git.env_remove("GIT_INDEX_FILE");
            git.arg("--git-dir").arg(&folder);
            git
        };
        process::run_aside(git().args(["init", "--quiet", "--bare"]))?;
        process::run_aside(git().args(["--work-tree=.", "add", "--all"]))?;
        process::run_aside(
            git()
                .args(["-c", "user.name=xtask", "-c", "user.email=xtask@localhost"])
                .args(["--work-tree=.", "commit", "--quiet", "--no-gpg-sign"])
                .args(["--no-verify", "--message=The working tree"]),
        )?;
        let path = text_of(&folder)?.replace('\\', "/");
        let url = format!("file:///{}", path.trim_start_matches('/'));
        let commit = git().args(["rev-parse", "HEAD"]).output()?.stdout;
        let mut install = vec!["--git".into(), url.clone(), COMMAND.into()];
        install.extend(built_apart(&published(repo)?, &commit));
        Ok(Self {
            name: "git",
            dependency: format!("compute = {{ package = {FACADE:?}, git = {url:?} }}"),
            install,
            settings: Vec::new(),
        })
    }

    /// Installs the command, and gives its path.
    pub(super) fn install(&self, repo: &Repo, scratch: &Scratch) -> Result<PathBuf> {
        let root = scratch.folder(&format!("{}-installed", self.name))?;
        process::run_aside(
            scratch
                .cargo(repo, "install")
                .args(["--locked", "--debug", "--root"])
                .arg(&root)
                .args(&self.install)
                .args(&self.settings),
        )?;
        let (folder, compute) = (root.join("bin"), process::executable_name("compute"));
        let installed = names_in(&folder)?;
        ensure!(installed == [&*compute], "it installed {installed:?}");
        Ok(folder.join(compute))
    }

    /// Points the lock file in `project` at this route, and leaves the other versions as they are.
    pub(super) fn resolve(&self, repo: &Repo, scratch: &Scratch, project: &Path) -> Result<()> {
        // Cargo would keep their entries, which name another source.
        let (path, ours) = (project.join("Cargo.lock"), published(repo)?);
        fs::write(&path, without(&fs::read_to_string(&path)?, &ours))?;
        process::run_aside(
            scratch
                .cargo(repo, "update")
                .args(["--quiet", "--workspace"])
                .args(&self.settings)
                .current_dir(project),
        )?;
        let strangers = from_a_registry(&fs::read_to_string(&path)?, &ours);
        ensure!(
            strangers.is_empty(),
            "a registry's {strangers:?} would be built instead of ours"
        );
        Ok(())
    }
}

/// Settings that give these crates a build of their own for each commit.
///
/// `cargo install --git` files them as a workspace's members, without the commit, and never looks
/// at their files again. In a shared target folder it would install an earlier run's code. A
/// profile is part of a build's name, and a high bound on codegen units changes nothing else.
fn built_apart(names: &[String], commit: &[u8]) -> Vec<String> {
    let mut hasher = DefaultHasher::new();
    commit.hash(&mut hasher);
    let units = 1000 + hasher.finish() % 1_000_000_000;
    let setting = |name| format!("--config=profile.dev.package.{name}.codegen-units={units}");
    names.iter().map(setting).collect()
}

/// The names of the packages that ship.
fn published(repo: &Repo) -> Result<Vec<String>> {
    let (crates, mut names) = (repo.root.join("crates"), Vec::new());
    for folder in names_in(&crates)? {
        let manifest = fs::read_to_string(crates.join(folder).join("Cargo.toml"));
        let manifest = manifest.unwrap_or_default();
        if !manifest.lines().any(|line| line == "publish = false") {
            let name = manifest
                .lines()
                .find_map(|line| line.strip_prefix("name = "));
            names.extend(name.map(|quoted| quoted.trim_matches('"').to_owned()));
        }
    }
    Ok(names)
}

fn check_contents(root: &Path, package: &Path) -> Result<()> {
    for name in LICENCES {
        ensure!(
            fs::read(package.join(name)).ok() == Some(fs::read(root.join(name))?),
            "its {name} should be a link to the repository's"
        );
    }
    let manifest = fs::read_to_string(package.join("Cargo.toml"))?;
    for key in ["description", "license", "readme", "rust-version"] {
        let start = format!("{key} = \"");
        let is_set = manifest.lines().any(|line| line.starts_with(&start));
        ensure!(is_set, "it has no `{key}`");
    }
    ensure!(
        !package.join("tests").exists(),
        "it holds its tests, but not their fixtures"
    );
    Ok(())
}

/// The text of a lock file, less the packages of these names.
fn without(lock: &str, names: &[String]) -> String {
    let is_other = |entry: &&str| !names.iter().any(|name| is_of(entry, name));
    Vec::from_iter(lock.split(ENTRY).filter(is_other)).join(ENTRY)
}

/// The packages among `names` that a lock file takes from a registry.
fn from_a_registry(lock: &str, names: &[String]) -> Vec<String> {
    let is_taken = |name: &&String| {
        lock.split(ENTRY)
            .any(|entry| is_of(entry, name) && entry.contains("source = \"registry+"))
    };
    names.iter().filter(is_taken).cloned().collect()
}

fn is_of(entry: &str, name: &str) -> bool {
    entry
        .trim_start()
        .starts_with(&format!("name = \"{name}\""))
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {folder:?}"))? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    Ok(names)
}

fn text_of(path: &Path) -> Result<String> {
    let text = path.to_str().map(str::to_owned);
    text.with_context(|| format!("{} is not UTF-8", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_registrys_crate_of_our_name_is_noticed() {
        let lock = "[[package]]\nname = \"compute-sdk\"\n\
                    [[package]]\nname = \"compute-abi\"\nsource = \"registry+x\"\n\
                    [[package]]\nname = \"compute-gpu\"\nsource = \"git+x\"\n\
                    [[package]]\nname = \"wgpu\"\nsource = \"registry+x\"\n";
        let ours = ["compute-sdk", "compute-abi", "compute-gpu"].map(String::from);
        assert_eq!(from_a_registry(lock, &ours), ["compute-abi"]);
        assert_eq!(
            without(lock, &ours),
            "[[package]]\nname = \"wgpu\"\nsource = \"registry+x\"\n"
        );
    }

    #[test]
    fn two_commits_share_no_build_of_our_crates() {
        let names = ["compute-sdk", "compute-cli"].map(String::from);
        let [first, second] = [b"a98c", b"0c55"].map(|commit| built_apart(&names, commit));
        assert_eq!(first.len(), names.len());
        assert!(first.iter().all(|setting| !second.contains(setting)));
    }

    #[test]
    fn a_package_needs_the_licences_text_and_a_readme() {
        let [root, package] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let (root, package) = (root.path(), package.path());
        let write = |name, text: &str| fs::write(package.join(name), text).unwrap();
        let problem = || check_contents(root, package).unwrap_err().to_string();
        for name in LICENCES {
            fs::write(root.join(name), name).unwrap();
            write(name, name);
        }
        let keys = "description = \"a\"\nlicense = \"b\"\nrust-version = \"1\"\n";
        write("Cargo.toml", &format!("{keys}readme = false"));
        assert_eq!(problem(), "it has no `readme`");
        write("Cargo.toml", &format!("{keys}readme = \"README.md\""));
        check_contents(root, package).unwrap();
        // What a link becomes where git cannot make one.
        write("LICENSE-MIT", "../../LICENSE-MIT");
        assert!(problem().contains("LICENSE-MIT"));
    }
}
