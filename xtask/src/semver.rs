//! `cargo xtask semver REV [CRATE...]`: whether code written against a revision still builds.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use crate::install::Prefix;
use crate::process;
use crate::repo::Repo;

/// It must read the rustdoc JSON of the toolchain in `rust-toolchain.toml`.
const TOOL: &str = "cargo-semver-checks";
const VERSION: &str = "0.51.0";

pub(crate) fn run(repo: &Repo, args: &[OsString]) -> Result<()> {
    let args = Vec::from_iter(args.iter().map(|arg| arg.to_string_lossy().into_owned()));
    let Some((revision, wanted)) = args.split_first() else {
        bail!("give the revision to compare with: `cargo xtask semver REV [CRATE...]`");
    };
    let commit = commit_of(repo, revision)?;
    let crates = choose(repo, &commit, wanted).with_context(|| format!("against {revision}"))?;

    let mut command = repo.command(install(repo)?);
    command.args(["semver-checks", "--all-features", "--baseline-rev", &commit]);
    // Left to itself it would go by the version numbers, which are the same on both sides.
    command.args(["--release-type", "minor"]);
    // Otherwise each crate, on each side, would build wgpu and Luau for itself.
    command.env("CARGO_BUILD_BUILD_DIR", repo.target.join("semver-build"));
    for name in &crates {
        command.args(["--package", name]);
    }
    process::run(&mut command)?;
    eprintln!("xtask: no break since {revision} in {}", crates.join(", "));
    Ok(())
}

fn commit_of(repo: &Repo, revision: &str) -> Result<String> {
    git(repo, &["rev-parse", "--git-dir"])?;
    let commit = format!("{revision}^{{commit}}");
    match git(
        repo,
        &["rev-parse", "--verify", "--end-of-options", &commit],
    ) {
        Ok(commit) => Ok(commit.trim().to_owned()),
        Err(_) => bail!(
            "`{revision}` names no commit here; give a tag, a branch or a hash, and fetch it first if this clone is shallow"
        ),
    }
}

/// The crates to compare: those `wanted`, or else all that `commit` published.
fn choose(repo: &Repo, commit: &str, wanted: &[String]) -> Result<Vec<String>> {
    let before = libraries_at(repo, commit)?;
    ensure!(!before.is_empty(), "that revision has no library crate");
    let before = Vec::from_iter(before);
    if let Some(name) = wanted.iter().find(|name| !before.contains(name)) {
        bail!("`{name}` is none of its libraries: {}", before.join(", "));
    }
    let chosen = if wanted.is_empty() { &before } else { wanted };
    // The tool starts from today's crates, and so would never miss one.
    for name in chosen {
        let folder = repo.root.join("crates").join(name);
        let manifest = fs::read_to_string(folder.join("Cargo.toml"));
        ensure!(
            folder.join("src/lib.rs").is_file() && manifest.is_ok_and(|text| is_published(&text)),
            "{name} is no longer a published library, which breaks its users"
        );
    }
    Ok(chosen.to_vec())
}

/// Each crate is named as its folder is.
fn libraries_at(repo: &Repo, commit: &str) -> Result<BTreeSet<String>> {
    let mut libraries = BTreeSet::new();
    for file in git(repo, &["ls-tree", "-r", "--name-only", commit, "crates"])?.lines() {
        if let ["crates", name, "src", "lib.rs"] = Vec::from_iter(file.split('/'))[..] {
            let manifest = format!("{commit}:crates/{name}/Cargo.toml");
            if is_published(&git(repo, &["show", &manifest])?) {
                libraries.insert(name.to_owned());
            }
        }
    }
    Ok(libraries)
}

fn is_published(manifest: &str) -> bool {
    !manifest
        .lines()
        .any(|line| line.replace(' ', "").starts_with("publish=false"))
}

fn git(repo: &Repo, args: &[&str]) -> Result<String> {
    let output = repo.command("git").args(args).output();
    let output = output.context("cannot start git")?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git failed: {}", said.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn install(repo: &Repo) -> Result<PathBuf> {
    let prefix = Prefix::open(&repo.tools(), &format!("{TOOL}-{VERSION}"))?;
    let program = prefix
        .path()
        .join("bin")
        .join(process::executable_name(TOOL));
    if !(prefix.is_installed() && program.is_file()) {
        eprintln!("xtask: building {TOOL}, which takes a few minutes, once");
        prefix.install(|path| {
            process::run_aside(
                repo.cargo("install")
                    .args([TOOL, "--version", VERSION, "--locked", "--debug"])
                    // Its own manifest optimises its dependencies even in a debug build.
                    .args(["--config", r#"profile.dev.package."*".opt-level=0"#])
                    .env("CARGO_PROFILE_DEV_DEBUG", "false")
                    .arg("--root")
                    .arg(path),
            )
        })?;
    }
    Ok(program)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One commit, of two libraries, an unpublished one and a program.
    fn repository() -> (tempfile::TempDir, Repo) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_owned();
        for (name, source, manifest) in [
            ("a", "lib.rs", ""),
            ("b", "lib.rs", ""),
            ("private", "lib.rs", "publish = false"),
            ("program", "main.rs", ""),
        ] {
            let folder = root.join("crates").join(name);
            fs::create_dir_all(folder.join("src")).unwrap();
            fs::write(folder.join("src").join(source), "").unwrap();
            fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        }
        let target = root.join("target");
        let repo = Repo { root, target };
        let commit = "-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
                      commit --message first";
        for line in ["init", "add .", commit] {
            git(&repo, &Vec::from_iter(line.split(' '))).unwrap();
        }
        (folder, repo)
    }

    #[test]
    fn a_bad_revision_is_explained_before_anything_is_installed() {
        let (_folder, repo) = repository();
        assert!(commit_of(&repo, "HEAD").is_ok());
        for revision in ["v9", "--all", "HEAD:crates", ""] {
            let error = run(&repo, &[revision.into()]).unwrap_err().to_string();
            assert!(
                error.starts_with(&format!("`{revision}` names no commit")),
                "{error}"
            );
        }
        assert!(!repo.tools().exists());
    }

    #[test]
    fn every_published_library_is_compared_and_none_may_go() {
        let (_folder, repo) = repository();
        assert_eq!(choose(&repo, "HEAD", &[]).unwrap(), ["a", "b"]);
        let refusal = |wanted: &[String]| choose(&repo, "HEAD", wanted).unwrap_err().to_string();
        assert_eq!(
            refusal(&["program".into()]),
            "`program` is none of its libraries: a, b"
        );

        fs::remove_dir_all(repo.root.join("crates/b")).unwrap();
        assert!(refusal(&[]).starts_with("b is no longer a published library"));
        assert_eq!(choose(&repo, "HEAD", &["a".into()]).unwrap(), ["a"]);
    }
}
