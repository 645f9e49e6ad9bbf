//! `cargo xtask tint`: gives the portable WGSL to Tint, which refuses some things that naga accepts.
//!
//! Most of the texts are private to their crates, so tests write them out.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::node::Node;
use crate::process;
use crate::repo::Repo;

/// The variable that names the folder for the tests whose names hold [`TESTS`].
const SETTING: &str = "COMPUTE_WGSL_FOLDER";
const TESTS: &str = "portable_wgsl";

/// The subfolders that the tests fill.
const GROUPS: [&str; 10] = [
    "algorithms",
    "builtin",
    "complete",
    "compute-gpu",
    "compute-scene",
    "plain",
    "run",
    "launch",
    "seeded",
    "software-rays",
];

/// Crates in which each WGSL file is a shader's body, and gives a text of the same name.
const WITH_KERNELS: [&str; 2] = ["compute-gpu", "compute-scene"];

/// The render shaders, which go to wgpu as they are.
const RENDER_SHADERS: [&str; 5] = [
    "crates/compute-cli/src/rasterizer.wgsl",
    "crates/compute-panel/src/display.wgsl",
    "crates/compute-panel/src/painter.wgsl",
    "crates/compute-window/src/backdrop.wgsl",
    "crates/compute-window/src/sprites.wgsl",
];

/// A shader that Tint must refuse. One of [`TESTS`] shows that naga compiles it.
const REFUSED: &str = "fixtures/tint/divergent_barrier.wgsl";
const REFUSAL: &str = "'workgroupBarrier' must only be called from uniform control flow";

pub(crate) fn run(repo: &Repo) -> Result<()> {
    let node = Node::ensure(repo)?;
    let tint = || node.own_script(repo, "xtask/node/tint.mjs");
    check_refusal(tint().arg(REFUSED))?;

    let folder = repo.target.join("portable-wgsl");
    write_texts(repo, &folder)?;
    check_complete(&folder, &repo.files("wgsl")?)?;
    let groups = GROUPS.map(|group| folder.join(group));
    process::run(tint().args(groups).args(RENDER_SHADERS))
}

/// Checks that Tint refuses [`REFUSED`]. A Tint that had stopped checking would pass everything.
fn check_refusal(tint: &mut Command) -> Result<()> {
    let output = tint.output().context("cannot start Node.js")?;
    let told = String::from_utf8_lossy(&output.stderr);
    ensure!(
        !output.status.success() && told.contains(REFUSAL),
        "Tint should refuse the barrier in {REFUSED}, but gave {}: {told}",
        output.status
    );
    Ok(())
}

fn write_texts(repo: &Repo, folder: &Path) -> Result<()> {
    let cannot_write = || format!("cannot write to {}", folder.display());
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(cannot_write)?;
    }
    for group in GROUPS {
        fs::create_dir_all(folder.join(group)).with_context(cannot_write)?;
    }
    process::run_aside(
        repo.cargo("test")
            .args(["--workspace", "--locked", "--quiet"])
            .args(["--lib", "--test", "assets", "--test", "wgsl", TESTS])
            .env(SETTING, folder),
    )
}

/// Checks that no group is empty, and no kernel among the repository's WGSL `sources` is missing.
fn check_complete(folder: &Path, sources: &[PathBuf]) -> Result<()> {
    for group in GROUPS {
        let has_text = fs::read_dir(folder.join(group))?.next().is_some();
        ensure!(has_text, "no test wrote a text of the group `{group}`");
    }
    for name in WITH_KERNELS {
        let own = Path::new("crates").join(name).join("src");
        for source in sources.iter().filter(|source| source.starts_with(&own)) {
            let text = source.file_name().map(|file| folder.join(name).join(file));
            ensure!(
                text.is_some_and(|text| text.is_file()),
                "{} is missing from its crate's `{TESTS}` test",
                source.display()
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_group_and_a_forgotten_kernel_are_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let check = |source: &str| {
            check_complete(folder.path(), &[source.into()]).map_err(|error| error.to_string())
        };
        for group in GROUPS {
            let texts = folder.path().join(group);
            fs::create_dir(&texts).unwrap();
            assert!(check("a.wgsl").unwrap_err().contains(group));
            fs::write(texts.join("old.wgsl"), "").unwrap();
        }
        check("crates/compute-scene/src/rays/old.wgsl").unwrap();
        let forgotten = check("crates/compute-scene/src/rays/new.wgsl");
        assert!(forgotten.unwrap_err().contains("new.wgsl"));
    }
}
