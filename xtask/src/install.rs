//! Installs into a folder of `.tools`, so that an interrupted install never passes for a whole one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process;

/// One installation's folder, locked against other runs of xtask for as long as this value lives.
///
/// Conda writes the folder's path into what it installs, so the usual install-then-rename is out.
/// A marker beside the folder says instead that an install has begun and not ended.
pub(crate) struct Prefix {
    path: PathBuf,
    unfinished: PathBuf,
    _lock: File,
}

impl Prefix {
    pub(crate) fn open(tools: &Path, name: &str) -> Result<Self> {
        let lock = fs::create_dir_all(tools)
            .and_then(|()| File::create(tools.join(format!("{name}.lock"))))
            .and_then(|file| file.lock().map(|()| file))
            .with_context(|| format!("cannot write to {}", tools.display()))?;
        Ok(Self {
            path: tools.join(name),
            unfinished: tools.join(format!("{name}.unfinished")),
            _lock: lock,
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn is_installed(&self) -> bool {
        self.path.is_dir() && !self.unfinished.exists()
    }

    /// Removes whatever is in the folder, and has `fill` make it anew.
    pub(crate) fn install(&self, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let cannot_write = || format!("cannot write to {}", self.path.display());
        File::create(&self.unfinished).with_context(cannot_write)?;
        if self.path.exists() {
            fs::remove_dir_all(&self.path).with_context(cannot_write)?;
        }
        fill(&self.path)?;
        fs::remove_file(&self.unfinished).with_context(cannot_write)
    }

    /// Installs conda-forge's `package` if `micromamba` is on `PATH`, and says why if that fails.
    pub(crate) fn try_conda(&self, package: &str) {
        // On Windows, conda lays its folder out differently.
        if cfg!(unix) && process::exists("micromamba") {
            let folder = self.path.display();
            eprintln!("xtask: installing {package} from conda-forge into {folder}");
            let conda = |path: &Path| process::run_aside(&mut micromamba(path, &[package]));
            if let Err(error) = self.install(conda) {
                eprintln!("xtask: {error:#}");
            }
        }
    }
}

/// The command that installs conda-forge's `packages` into `prefix`.
pub(crate) fn micromamba(prefix: &Path, packages: &[&str]) -> Command {
    let mut command = Command::new("micromamba");
    command
        .args(["create", "--yes", "--quiet", "--override-channels"])
        .args(["--channel", "conda-forge", "--prefix"])
        .arg(prefix)
        .args(packages);
    command
}

/// Installs Debian's `packages` for the whole system: as `root`, or else through sudo.
pub(crate) fn apt(
    packages: &[&str],
    root: bool,
    run: impl Fn(&mut Command) -> Result<()>,
) -> Result<()> {
    let apt_get = || {
        let mut command = Command::new(if root { "env" } else { "sudo" });
        command.args((!root).then_some("env"));
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]);
        command
    };
    // One dead package source fails the update, while these packages' own source may be fine.
    if let Err(error) = run(apt_get().arg("update")) {
        eprintln!("xtask: going on with apt's old package lists: {error:#}");
    }
    let install = ["install", "--yes", "--no-install-recommends"];
    run(apt_get().args(install).args(packages))
}

/// Tries [`apt`] on this machine if it can be used, and says why if it fails.
pub(crate) fn try_apt(packages: &[&str]) {
    let root = process::is_root();
    if process::exists("apt-get") && (root || process::exists("sudo")) {
        eprintln!("xtask: installing {} through apt", packages.join(", "));
        if let Err(error) = apt(packages, root, process::run_aside) {
            eprintln!("xtask: {error:#}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interrupted_install_does_not_count_and_leaves_nothing_for_the_next() {
        let tools = tempfile::tempdir().unwrap();
        let prefix = Prefix::open(tools.path(), "tool-1.0").unwrap();
        assert!(!prefix.is_installed());

        let interrupted = prefix.install(|path| {
            fs::create_dir_all(path.join("half"))?;
            anyhow::bail!("interrupted")
        });
        assert!(interrupted.is_err());
        drop(prefix);

        let prefix = Prefix::open(tools.path(), "tool-1.0").unwrap();
        assert!(!prefix.is_installed());
        prefix.install(|path| Ok(fs::create_dir(path)?)).unwrap();
        assert!(prefix.is_installed());
        assert!(!prefix.path().join("half").exists());
    }
}
