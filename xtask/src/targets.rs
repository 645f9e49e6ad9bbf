//! Finds or builds the standard library of another target, so that Cargo can compile for it.
//!
//! rustup's is taken if it can be had. Otherwise the library is built once from its source, into a
//! sysroot under `.tools`. Either way the workspace is then compiled by the ordinary stable Cargo.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::install::Prefix;
use crate::process;
use crate::repo::Repo;

/// Where a toolchain, and conda-forge's `rust-src`, keep the standard library's source.
const SOURCE: &str = "lib/rustlib/src/rust/library";

/// A target whose standard library is in place.
pub(crate) struct Target {
    name: &'static str,
    /// The sysroot that holds the library, unless the toolchain's own does.
    sysroot: Option<PathBuf>,
}

impl Target {
    /// Provides the standard library of the target with this triple.
    pub(crate) fn ensure(repo: &Repo, name: &'static str) -> Result<Self> {
        let toolchain = PathBuf::from(ask_rustc(repo, &["--print", "sysroot"])?);
        if libraries(&toolchain, name).is_dir() {
            return Ok(Self {
                name,
                sysroot: None,
            });
        }

        let version = ask_rustc(repo, &["--version"])?;
        let version = version.split(' ').nth(1).context("rustc has no version")?;
        let prefix = Prefix::open(&repo.tools(), &format!("std-{version}-{name}"))?;
        if !prefix.is_installed() {
            match process::run_aside(repo.command("rustup").args(["target", "add", name])) {
                Ok(()) => {
                    return Ok(Self {
                        name,
                        sysroot: None,
                    });
                }
                Err(error) => eprintln!("xtask: {error:#}; building the library of {name}"),
            }
            let source = Prefix::open(&repo.tools(), &format!("rust-src-{version}"))?;
            provide_source(&source, version)?;
            prefix.install(|sysroot| build(repo, &source.path().join(SOURCE), name, sysroot))?;
        }
        Ok(Self {
            name,
            sysroot: Some(prefix.path().to_owned()),
        })
    }

    /// A Cargo command, such as `build` or `clippy`, for this target.
    pub(crate) fn cargo(&self, repo: &Repo, subcommand: &str) -> Command {
        let mut command = repo.cargo(subcommand);
        command.args(["--target", self.name]);
        if let Some(sysroot) = &self.sysroot {
            let flags = format!("target.{}.rustflags=['--sysroot', {sysroot:?}]", self.name);
            command.args(["--config", &flags]);
        }
        command
    }
}

fn ask_rustc(repo: &Repo, args: &[&str]) -> Result<String> {
    let output = repo.command("rustc").args(args).output();
    let output = output.context("cannot start rustc")?;
    ensure!(output.status.success(), "`rustc {}` failed", args.join(" "));
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// The folder of a sysroot that holds a target's libraries.
fn libraries(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target).join("lib")
}

fn provide_source(prefix: &Prefix, version: &str) -> Result<()> {
    if !prefix.is_installed() {
        prefix.try_conda(&format!("rust-src={version}"));
    }
    ensure!(
        prefix.is_installed(),
        "rustup cannot add the target, and conda-forge gave no source of Rust {version} to build \
         it from. That needs `micromamba` on PATH"
    );
    // A shared `std` would need the target's linker, which a type check does without.
    let manifest = prefix.path().join(SOURCE).join("std/Cargo.toml");
    let text = fs::read_to_string(&manifest)?.replace(r#"["dylib", "rlib"]"#, r#"["rlib"]"#);
    // Conda's files are hard links into its cache, which a write in place would change.
    fs::remove_file(&manifest)?;
    Ok(fs::write(manifest, text)?)
}

/// Builds the library in `source` as Rust's own build does, and lays it out as a sysroot.
fn build(repo: &Repo, source: &Path, target: &str, sysroot: &Path) -> Result<()> {
    let scratch = sysroot.join("build");
    process::run_aside(
        repo.cargo("build")
            .args(["--release", "--locked", "--target", target])
            .args(["--features", "backtrace,panic-unwind", "--manifest-path"])
            .arg(source.join("sysroot/Cargo.toml"))
            .arg("--target-dir")
            .arg(&scratch)
            .env("RUSTC_BOOTSTRAP", "1")
            // The bitcode is for link-time optimization.
            .env(
                "RUSTFLAGS",
                "-Zforce-unstable-if-unmarked -Cembed-bitcode=yes --cap-lints=allow",
            ),
    )?;

    let libraries = libraries(sysroot, target);
    fs::create_dir_all(&libraries)?;
    for entry in fs::read_dir(scratch.join(target).join("release/deps"))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|end| end == "rlib") {
            fs::rename(entry.path(), libraries.join(entry.file_name()))?;
        }
    }
    if target.ends_with("windows-gnu") {
        for name in ["rsbegin", "rsend"] {
            process::run_aside(
                repo.command("rustc")
                    .args(["--target", target, "--emit=obj", "--cap-lints=allow", "-o"])
                    .arg(libraries.join(format!("{name}.o")))
                    .arg(source.join(format!("rtstartup/{name}.rs")))
                    .env("RUSTC_BOOTSTRAP", "1"),
            )?;
        }
    }
    Ok(fs::remove_dir_all(scratch)?)
}
