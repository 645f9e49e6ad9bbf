//! The folder outside the checkout that the check works in.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::repo::Repo;

/// The workspace's dev profile, which packages lose. It lets these builds share the workspace's.
const PROFILE: [&str; 2] = [
    "--config=profile.dev.debug=false",
    "--config=profile.dev.package.glam.opt-level=3",
];

pub(super) struct Scratch(PathBuf);

impl Scratch {
    /// Makes the folder, at one path for each checkout: Cargo keeps a clone and a build for each path.
    pub(super) fn new(repo: &Repo) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        repo.root.hash(&mut hasher);
        let path = env::temp_dir().join(format!("compute-install-{:x}", hasher.finish()));
        ensure!(
            !path.starts_with(&repo.root),
            "the temporary folder is inside the checkout"
        );
        if path.exists() {
            Self(path.clone()).remove()?;
        }
        fs::create_dir(&path).with_context(|| format!("cannot create {}", path.display()))?;
        Ok(Self(path))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// A new, empty folder.
    pub(super) fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        fs::create_dir(&path).with_context(|| format!("cannot create {}", path.display()))?;
        Ok(path)
    }

    /// Cargo, away from the checkout's settings, but building into its target folder.
    pub(super) fn cargo(&self, repo: &Repo, subcommand: &str) -> Command {
        let mut command = repo.cargo(subcommand);
        command
            .args(PROFILE)
            .current_dir(&self.0)
            .env("CARGO_TARGET_DIR", &repo.target)
            .env("CARGO_INCREMENTAL", "0");
        command
    }

    pub(super) fn remove(self) -> Result<()> {
        fs::remove_dir_all(&self.0).with_context(|| format!("cannot remove {}", self.0.display()))
    }
}

/// Runs a command, which must succeed and print exactly these lines.
pub(super) fn expect(command: &mut Command, lines: &[&str]) -> Result<()> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    let printed = String::from_utf8_lossy(&output.stdout);
    ensure!(
        output.status.success() && printed.lines().eq(lines.iter().copied()),
        "{command:?} should print {lines:?}, but printed {printed:?} ({})",
        output.status
    );
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn other_output_or_a_failure_is_not_what_was_expected() {
        let passes = |script| expect(Command::new("sh").args(["-c", script]), &["1"]).is_ok();
        assert!(passes("echo 1"));
        assert!(!passes("echo 2"));
        assert!(!passes("echo 1; echo 1"));
        assert!(!passes("echo 1; exit 1"));
    }
}
