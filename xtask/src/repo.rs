//! Where things are in the repository.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

/// The checkout that xtask was started in.
pub(crate) struct Repo {
    pub(crate) root: PathBuf,
    /// Cargo's output folder.
    pub(crate) target: PathBuf,
}

impl Repo {
    pub(crate) fn find() -> Result<Self> {
        let here = env::current_dir().context("cannot read the current folder")?;
        let root = here
            .ancestors()
            .find(|folder| folder.join("xtask/Cargo.toml").is_file())
            .context("run `cargo xtask` inside the repository")?;
        // This program is TARGET/debug/xtask, wherever Cargo's settings put TARGET.
        let program = env::current_exe().context("cannot locate xtask")?;
        let target = program.ancestors().nth(2).context("xtask was moved")?;
        Ok(Self {
            root: root.to_owned(),
            target: target.to_owned(),
        })
    }

    /// The ignored folder that tools and drivers are installed into.
    pub(crate) fn tools(&self) -> PathBuf {
        self.root.join(".tools")
    }

    /// A command that runs in the repository's root.
    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root);
        command
    }

    /// The Cargo that started xtask.
    pub(crate) fn cargo(&self, subcommand: &str) -> Command {
        let mut command = self.command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        command.arg(subcommand);
        command
    }

    /// Every file with this extension outside hidden and build folders: sorted, from the root.
    pub(crate) fn files(&self, extension: &str) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            let entries = fs::read_dir(self.root.join(&folder))
                .with_context(|| format!("cannot list {}", folder.display()))?;
            for entry in entries {
                let entry = entry?;
                let name = entry.file_name();
                let path = folder.join(&name);
                if entry.file_type()?.is_dir() {
                    if name != "target" && !name.as_encoded_bytes().starts_with(b".") {
                        folders.push(path);
                    }
                } else if path.extension().is_some_and(|found| found == extension) {
                    files.push(path);
                }
            }
        }
        files.sort();
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_leaves_out_hidden_and_build_folders() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_owned();
        for file in [
            "b/my wörld/x.luau",
            "a.luau",
            "a.wgsl",
            ".tools/x.luau",
            "target/x.luau",
        ] {
            let path = root.join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let target = root.join("target");
        assert_eq!(
            Repo { root, target }.files("luau").unwrap(),
            ["a.luau", "b/my wörld/x.luau"].map(PathBuf::from)
        );
    }
}
