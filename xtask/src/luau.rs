//! Luau's formatter, linter and type check, each installed into `.tools` on first use.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::install::Prefix;
use crate::process;
use crate::repo::Repo;

pub(crate) const CHECKER_MANIFEST: &str = "xtask/luau-check/Cargo.toml";
const DEFINITIONS: &str = "crates/compute-luau/types";

struct Tool {
    name: &'static str,
    version: &'static str,
    /// The crate's feature that makes the tool read Luau.
    feature: &'static str,
    /// Whether conda-forge's build has Luau built in.
    on_conda: bool,
}

const STYLUA: Tool = Tool {
    name: "stylua",
    version: "2.6.0",
    feature: "luau",
    on_conda: false,
};

const SELENE: Tool = Tool {
    name: "selene",
    version: "0.29.0",
    feature: "roblox",
    on_conda: true,
};

pub(crate) fn stylua(repo: &Repo, args: &[&str]) -> Result<()> {
    process::run(STYLUA.command(repo)?.args(args).args(scripts(repo)?))
}

pub(crate) fn selene(repo: &Repo) -> Result<()> {
    process::run(SELENE.command(repo)?.args(scripts(repo)?))
}

pub(crate) fn type_check(repo: &Repo) -> Result<()> {
    let mut files = repo.files("luau")?;
    files.retain(|file| is_type_checked(file));
    // Built in `.tools`, so that `cargo clean` does not cost minutes of C++.
    let target = repo.tools().join("luau-check");
    if !target.exists() {
        eprintln!("xtask: building Luau's type checker, which takes a few minutes, once");
    }
    process::run(
        repo.cargo("run")
            .args(["--quiet", "--locked", "--manifest-path", CHECKER_MANIFEST])
            .arg("--target-dir")
            .arg(target)
            .arg("--")
            .args(files),
    )
}

/// Every Luau file but the definitions, whose `declare` neither stylua nor selene can parse.
fn scripts(repo: &Repo) -> Result<Vec<PathBuf>> {
    let mut files = repo.files("luau")?;
    files.retain(|file| !is_definitions(file));
    Ok(files)
}

fn is_definitions(file: &Path) -> bool {
    file.as_os_str().as_encoded_bytes().ends_with(b".d.luau")
}

/// Whether the type check covers `file`. Tests pass wrong arguments on purpose.
fn is_type_checked(file: &Path) -> bool {
    if is_definitions(file) {
        file.starts_with(DEFINITIONS)
    } else {
        let shipped = !file.starts_with("fixtures") || file.starts_with("fixtures/worlds");
        shipped && !file.iter().any(|folder| folder == "tests")
    }
}

impl Tool {
    fn command(&self, repo: &Repo) -> Result<Command> {
        let prefix = Prefix::open(&repo.tools(), &format!("{}-{}", self.name, self.version))?;
        let program = prefix.path().join("bin");
        let program = program.join(process::executable_name(self.name));
        let is_installed = || prefix.is_installed() && program.is_file();
        if !is_installed() && self.on_conda {
            prefix.try_conda(&format!("{}=={}", self.name, self.version));
        }
        if !is_installed() {
            self.build(repo, &prefix)?;
        }
        let mut command = repo.command(program);
        // An unoptimised build of their parser overflows the default stack of a thread.
        command.env("RUST_MIN_STACK", (64 << 20).to_string());
        Ok(command)
    }

    fn build(&self, repo: &Repo, prefix: &Prefix) -> Result<()> {
        let Self { name, version, .. } = self;
        eprintln!("xtask: building {name} into {}", prefix.path().display());
        prefix.install(|path| {
            process::run_aside(
                repo.cargo("install")
                    .args([name, "--version", version, "--locked", "--debug"])
                    .args(["--no-default-features", "--features", self.feature])
                    .env("CARGO_PROFILE_DEV_DEBUG", "false")
                    .arg("--target-dir")
                    .arg(&repo.target)
                    .arg("--root")
                    .arg(path),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_type_check_takes_the_source_and_our_definitions() {
        for (file, checked) in [
            ("fixtures/worlds/nbody/main.luau", true),
            ("crates/compute-luau/src/task.luau", true),
            ("crates/compute-luau/examples/double.luau", true),
            ("crates/compute-runtime/builtin/modules/abi.luau", true),
            ("crates/compute-luau/types/task.d.luau", true),
            ("crates/compute-luau/tests/luau/task.luau", false),
            ("fixtures/worlds/nbody/tests/drift.luau", false),
            ("fixtures/errors/wrong_type.luau", false),
            ("fixtures/worlds/nbody/host.d.luau", false),
        ] {
            assert_eq!(is_type_checked(Path::new(file)), checked, "{file}");
        }
    }
}
