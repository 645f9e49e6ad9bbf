//! Makes sure that `compute` finds an adapter, installing Mesa's lavapipe where it finds none.

mod advice;
mod exports;
mod machine;
#[cfg(all(test, unix))]
mod tests;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};

pub(crate) use self::exports::Exports;
use self::machine::{Machine, Probe, ThisMachine};
use crate::install::{self, Prefix};
use crate::repo::Repo;

const CONDA_PACKAGES: [&str; 2] = ["mesa-lavapipe=26.2", "libvulkan-loader"];
const APT_PACKAGES: [&str; 2] = ["mesa-vulkan-drivers", "libvulkan1"];
const LOADER: &str = "libvulkan.so.1";

/// The variables under which the `compute` binary finds an adapter: none if the machine has one.
pub(crate) fn ensure(repo: &Repo, compute: &Path) -> Result<Exports> {
    ensure_on(&ThisMachine { compute }, &repo.tools())
}

fn ensure_on(machine: &impl Machine, tools: &Path) -> Result<Exports> {
    match machine.probe(&Exports::default())? {
        Probe::Adapter => return Ok(Exports::default()),
        // Only Linux can be given another driver.
        Probe::WithoutRayQueries if !machine.is_ci() || machine.os() != "linux" => {
            return Ok(Exports::default());
        }
        Probe::WithoutRayQueries => {
            eprintln!("xtask: CI needs ray queries, which this machine's adapter lacks")
        }
        Probe::Crashed(log) => bail!("`compute info` failed while looking for an adapter: {log}"),
        Probe::NoAdapter => {}
    }

    let prefix = Prefix::open(tools, "lavapipe")?;
    if prefix.is_installed() {
        match try_lavapipe(machine, prefix.path()) {
            Ok(exports) => return Ok(exports),
            Err(error) => eprintln!("xtask: the installed lavapipe does not work: {error:#}"),
        }
    }
    if machine.os() == "linux" && machine.has("micromamba") {
        match through_conda(machine, &prefix) {
            Ok(exports) => return Ok(exports),
            Err(error) => eprintln!("xtask: conda-forge gave no working driver: {error:#}"),
        }
    }
    if machine.os() == "linux" && machine.has("apt-get") {
        match through_apt(machine) {
            Ok(()) => return Ok(Exports::default()),
            Err(error) => eprintln!("xtask: apt gave no working driver: {error:#}"),
        }
    }
    bail!(
        "there is no GPU adapter, and no software driver could be installed.\n{}",
        advice::for_system(machine.os(), &machine.os_release())
    )
}

fn through_conda(machine: &impl Machine, prefix: &Prefix) -> Result<Exports> {
    eprintln!(
        "xtask: no suitable adapter; installing lavapipe, Mesa's software driver, from conda-forge into {}",
        prefix.path().display()
    );
    prefix.install(|path| machine.run(&mut install::micromamba(path, &CONDA_PACKAGES)))?;
    try_lavapipe(machine, prefix.path())
}

fn through_apt(machine: &impl Machine) -> Result<()> {
    let root = machine.is_root();
    if !root && !machine.has("sudo") {
        bail!("it needs root, and there is no sudo");
    }
    eprintln!(
        "xtask: no GPU adapter; installing lavapipe, Mesa's software driver, through apt ({})",
        APT_PACKAGES.join(", ")
    );
    install::apt(&APT_PACKAGES, root, |command| machine.run(command))?;
    machine.probe(&Exports::default())?.into_result()
}

/// The fewest variables under which the lavapipe in `prefix` works.
fn try_lavapipe(machine: &impl Machine, prefix: &Path) -> Result<Exports> {
    let mut exports = Exports {
        driver_manifest: Some(manifest(prefix)?),
        loader_folder: None,
    };
    if machine.probe(&exports)?.into_result().is_err() {
        // The system has no Vulkan loader, or one too old to know VK_DRIVER_FILES.
        exports.loader_folder = Some(expose_loader(prefix)?);
        machine.probe(&exports)?.into_result()?;
    }
    eprintln!("xtask: no suitable adapter; using lavapipe, Mesa's software driver");
    Ok(exports)
}

fn manifest(prefix: &Path) -> Result<PathBuf> {
    let name = format!("lvp_icd.{}.json", env::consts::ARCH);
    let path = prefix.join("share/vulkan/icd.d").join(name);
    anyhow::ensure!(path.is_file(), "{} is missing", path.display());
    Ok(path)
}

/// A folder with the loader alone. Conda's whole `lib` on the library path would shadow the
/// system's libstdc++, libz and more for every program that the shell starts.
fn expose_loader(prefix: &Path) -> Result<PathBuf> {
    let folder = prefix.join("loader");
    let link = folder.join(LOADER);
    if !link.exists() {
        let loader = fs::canonicalize(prefix.join("lib").join(LOADER));
        loader
            .and_then(|loader| fs::create_dir_all(&folder).map(|()| loader))
            .and_then(|loader| fs::hard_link(loader, &link))
            .with_context(|| format!("cannot link {}", link.display()))?;
    }
    Ok(folder)
}
