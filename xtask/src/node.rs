//! Node.js and the npm packages that `xtask/node` pins, installed into `.tools` on first use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::install::{self, Prefix};
use crate::process;
use crate::repo::Repo;

const SETTING: &str = "COMPUTE_NODE";
const OLDEST: (u32, u32) = (20, 19);
const CONDA_PACKAGE: &str = "nodejs>=22";
const MANIFESTS: [&str; 2] = ["package.json", "package-lock.json"];

/// A Node.js that is new enough, with the pinned packages in place.
pub(crate) struct Node {
    program: PathBuf,
    modules: PathBuf,
}

impl Node {
    pub(crate) fn ensure(repo: &Repo) -> Result<Self> {
        let program = program(repo)?;
        let modules = packages(repo, &program)?;
        Ok(Self { program, modules })
    }

    /// Tells the tests that `command` starts where Node.js is, and lets them `require` the packages.
    pub(crate) fn apply<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env(SETTING, &self.program)
            .env("NODE_PATH", &self.modules)
    }

    /// A file or a folder of a package, such as `webgpu/dist`.
    pub(crate) fn package_file(&self, path: &str) -> PathBuf {
        self.modules.join(path)
    }

    /// A command that runs a package's script, such as `eslint/bin/eslint.js`.
    pub(crate) fn script(&self, repo: &Repo, script: &str) -> Command {
        self.own_script(repo, self.modules.join(script))
    }

    /// A command that runs a script of the repository's, which may `require` the packages.
    pub(crate) fn own_script(&self, repo: &Repo, script: impl AsRef<Path>) -> Command {
        let mut command = repo.command(&self.program);
        self.apply(&mut command).arg(script.as_ref());
        command
    }
}

fn program(repo: &Repo) -> Result<PathBuf> {
    let needed = format!("Node.js {}.{} or later with npm", OLDEST.0, OLDEST.1);
    if let Some(set) = env::var_os(SETTING) {
        let set = std::path::absolute(set).with_context(|| format!("{SETTING} is empty"))?;
        ensure!(
            is_usable(&set),
            "{SETTING} is {}, which is not {needed}",
            set.display()
        );
        return Ok(set);
    }
    let on_path = || process::find("node").filter(|found| is_usable(found));
    if let Some(found) = on_path() {
        return Ok(found);
    }

    let prefix = Prefix::open(&repo.tools(), "node")?;
    let own = prefix.path().join("bin/node");
    let installed = || prefix.is_installed() && is_usable(&own);
    if !installed() {
        prefix.try_conda(CONDA_PACKAGE);
    }
    if installed() {
        return Ok(own);
    }
    install::try_apt(&["nodejs", "npm"]);
    on_path().with_context(|| {
        format!(
            "there is no {needed}, and none could be installed. Put it on PATH, set {SETTING} \
             to its `node`, or put `micromamba` on PATH"
        )
    })
}

fn is_usable(node: &Path) -> bool {
    let version = Command::new(node).arg("--version").output();
    version.is_ok_and(|version| is_new_enough(&String::from_utf8_lossy(&version.stdout)))
        && npm(node).is_some()
}

fn is_new_enough(version: &str) -> bool {
    let mut numbers = version.trim_start_matches('v').split('.');
    let mut next = || numbers.next()?.parse::<u32>().ok();
    next().zip(next()).is_some_and(|found| found >= OLDEST)
}

fn npm(node: &Path) -> Option<PathBuf> {
    let beside = node.with_file_name(if cfg!(windows) { "npm.cmd" } else { "npm" });
    beside
        .is_file()
        .then_some(beside)
        .or_else(|| process::find("npm"))
}

/// Gives the `node_modules` folder, installed anew if the manifests have changed.
fn packages(repo: &Repo, node: &Path) -> Result<PathBuf> {
    let pinned = repo.root.join("xtask/node");
    let prefix = Prefix::open(&repo.tools(), "npm")?;
    if !(prefix.is_installed() && same_manifests(&pinned, prefix.path())) {
        eprintln!(
            "xtask: installing npm packages into {}",
            prefix.path().display()
        );
        prefix.install(|folder| {
            fs::create_dir(folder)?;
            for name in MANIFESTS {
                fs::copy(pinned.join(name), folder.join(name))?;
            }
            // npm is a script that runs on the first `node` on PATH.
            let beside_node = node.parent().context("Node.js has no folder")?;
            process::run_aside(
                Command::new(npm(node).context("there is no npm")?)
                    .args(["ci", "--include=dev", "--ignore-scripts", "--no-audit"])
                    .args(["--no-fund", "--no-update-notifier", "--loglevel=error"])
                    .env(
                        "PATH",
                        process::prepend_path(beside_node, env::var_os("PATH")),
                    )
                    .current_dir(folder),
            )
        })?;
    }
    Ok(prefix.path().join("node_modules"))
}

fn same_manifests(pinned: &Path, installed: &Path) -> bool {
    MANIFESTS.iter().all(|name| {
        let [pinned, installed] =
            [pinned, installed].map(|folder| fs::read(folder.join(name)).ok());
        pinned.is_some() && pinned == installed
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        for (version, enough) in [
            ("v18.20.4\n", false),
            ("v20.9.0\n", false),
            ("v20.19.0\n", true),
            ("v100.0.0\n", true),
            ("", false),
            ("Python 3.11.7", false),
        ] {
            assert_eq!(is_new_enough(version), enough, "{version}");
        }
    }

    #[test]
    fn a_changed_lock_file_outdates_the_packages() {
        let [pinned, installed] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let (pinned, installed) = (pinned.path(), installed.path());
        assert!(!same_manifests(pinned, installed));
        for name in MANIFESTS {
            fs::write(pinned.join(name), name).unwrap();
            fs::write(installed.join(name), name).unwrap();
        }
        assert!(same_manifests(pinned, installed));
        fs::write(pinned.join("package-lock.json"), "newer").unwrap();
        assert!(!same_manifests(pinned, installed));
    }

    #[test]
    fn the_lock_file_leaves_the_registry_to_the_users_settings() {
        assert!(!include_str!("../node/package-lock.json").contains("\"resolved\""));
    }
}
