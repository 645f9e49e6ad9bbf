//! The commands that run the product on an adapter.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::driver::{self, Exports};
use crate::repo::Repo;
use crate::{browser, display, process, validation};

const DEMO: &str = "fixtures/worlds/nbody/main.luau";

pub(crate) fn demo(repo: &Repo, args: &[OsString]) -> Result<()> {
    run_release(repo, "compute", |demo| demo.args(["run", DEMO]).args(args))
}

pub(crate) fn bench(repo: &Repo, args: &[OsString]) -> Result<()> {
    run_release(repo, "compute-bench", |bench| bench.args(args))
}

pub(crate) fn soak(repo: &Repo, args: &[OsString]) -> Result<()> {
    run_release(repo, "compute-bench", |bench| bench.arg("soak").args(args))
}

pub(crate) fn test(repo: &Repo, args: &[OsString]) -> Result<()> {
    process::run(cargo_test(repo, args)?.args(args))
}

pub(crate) fn env(repo: &Repo) -> Result<()> {
    print!("{}", debug_driver(repo)?.to_shell()?);
    Ok(())
}

/// `cargo test` with an adapter and what else the tests that `args` select need, set to compare
/// snapshots and never write them.
pub(crate) fn cargo_test(repo: &Repo, args: &[OsString]) -> Result<Command> {
    let mut command = repo.cargo("test");
    debug_driver(repo)?
        .apply(&mut command)
        .args(["--workspace", "--locked"])
        .env("INSTA_UPDATE", "no")
        .env_remove("INSTA_FORCE_PASS")
        .env_remove("INSTA_FORCE_UPDATE")
        .env_remove("INSTA_FORCE_UPDATE_SNAPSHOTS");
    validation::provide(repo, &binary(repo, "debug", "compute"), &mut command)?;
    if browser::is_needed(args)
        && let Err(error) = browser::provide(repo, &mut command)
    {
        eprintln!(
            "xtask: {error:#}\nxtask: the browser tests will fail; `-- --skip browser` leaves them out"
        );
    }
    if display::is_needed(args)
        && let Err(error) = display::provide()
    {
        eprintln!(
            "xtask: {error:#}\nxtask: the window tests will fail; `-- --skip window` leaves them out"
        );
    }
    Ok(command)
}

/// Whether `cargo test ARGS` may run the tests of `module`, which is in the test binary `binary`.
pub(crate) fn may_run(args: &[OsString], binary: &str, module: &str) -> bool {
    let values = |option: &str| -> Vec<_> {
        let given = args.windows(2).filter(|pair| pair[0] == option);
        given.map(|pair| pair[1].to_string_lossy()).collect()
    };
    let binaries = values("--test");
    let selected = binaries.is_empty() || binaries.iter().any(|name| name == binary);
    selected && !values("--skip").iter().any(|name| name == module)
}

fn debug_driver(repo: &Repo) -> Result<Exports> {
    // Naming any test turns on the dev-dependencies' features, so `cargo test` reuses this build.
    build(repo, &["--test", "layering"])?;
    driver::ensure(repo, &binary(repo, "debug", "compute"))
}

fn run_release(
    repo: &Repo,
    name: &str,
    add_args: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<()> {
    build(repo, &["--release", "--bin", name])?;
    let exports = driver::ensure(repo, &binary(repo, "release", "compute"))?;
    let mut command = repo.command(binary(repo, "release", name));
    process::run(add_args(exports.apply(&mut command)))
}

/// Builds `compute`, which is the probe for an adapter, and whatever `args` select.
fn build(repo: &Repo, args: &[&str]) -> Result<()> {
    // `--package` would resolve other features than the workspace's, and build wgpu once more.
    let compute = ["--workspace", "--locked", "--bin", "compute"];
    process::run_aside(repo.cargo("build").args(compute).args(args))
}

fn binary(repo: &Repo, profile: &str, name: &str) -> PathBuf {
    let folder = repo.target.join(profile);
    folder.join(process::executable_name(name))
}
