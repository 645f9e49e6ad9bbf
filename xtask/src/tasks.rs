//! The commands that run the product on an adapter.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::driver::{self, Exports};
use crate::repo::Repo;
use crate::{browser, display, neovim, process, validation};

const DEMO: &str = "fixtures/worlds/nbody/main.luau";

#[derive(Clone, Copy)]
pub(crate) enum Profile {
    Dev,
    Release,
}

/// Runs the build that the tests use, so that wgpu is compiled once for both, or with `--release`
/// an optimized one.
pub(crate) fn demo(repo: &Repo, args: &[OsString]) -> Result<()> {
    let (profile, args) = match args {
        [first, rest @ ..] if first == "--release" => (Profile::Release, rest),
        _ => (Profile::Dev, args),
    };
    process::run(
        program(repo, profile, "compute")?
            .args(["run", DEMO])
            .args(args),
    )
}

pub(crate) fn bench(repo: &Repo, args: &[OsString]) -> Result<()> {
    process::run(program(repo, Profile::Release, "compute-bench")?.args(args))
}

pub(crate) fn soak(repo: &Repo, args: &[OsString]) -> Result<()> {
    bench(repo, &[&["soak".into()], args].concat())
}

pub(crate) fn test(repo: &Repo, args: &[OsString]) -> Result<()> {
    process::run(cargo_test(repo, args)?.args(args))
}

pub(crate) fn env(repo: &Repo) -> Result<()> {
    print!("{}", build(repo, Profile::Dev, "compute")?.to_shell()?);
    Ok(())
}

/// The variables under which a program finds an adapter.
pub(crate) fn driver(repo: &Repo) -> Result<Exports> {
    build(repo, Profile::Dev, "compute")
}

/// `cargo test` with an adapter and what else the tests that `args` select need, set to compare
/// snapshots and never write them.
pub(crate) fn cargo_test(repo: &Repo, args: &[OsString]) -> Result<Command> {
    let mut command = repo.cargo("test");
    build(repo, Profile::Dev, "compute")?
        .apply(&mut command)
        .args(["--workspace", "--locked"])
        .env("INSTA_UPDATE", "no")
        .env_remove("INSTA_FORCE_PASS")
        .env_remove("INSTA_FORCE_UPDATE")
        .env_remove("INSTA_FORCE_UPDATE_SNAPSHOTS");
    validation::provide(repo, &compute(repo), &mut command)?;
    if browser::is_needed(args)
        && let Err(error) = browser::provide(repo, &mut command)
    {
        eprintln!(
            "xtask: {error:#}\nxtask: the browser tests will fail; `-- --skip browser` leaves them out"
        );
    }
    if neovim::is_needed(args)
        && let Err(error) = neovim::provide(repo, &mut command)
    {
        eprintln!(
            "xtask: {error:#}\nxtask: the editor's test will fail; `-- --skip neovim` leaves it out"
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

/// The `compute` program that [`cargo_test`] has built.
pub(crate) fn compute(repo: &Repo) -> PathBuf {
    binary(repo, Profile::Dev, "compute")
}

/// Builds the program `name`, and gives a command that runs it with an adapter.
pub(crate) fn program(repo: &Repo, profile: Profile, name: &str) -> Result<Command> {
    let mut command = repo.command(binary(repo, profile, name));
    build(repo, profile, name)?.apply(&mut command);
    Ok(command)
}

/// Builds the program `name` and `compute`, and gives the variables under which they find an adapter.
fn build(repo: &Repo, profile: Profile, name: &str) -> Result<Exports> {
    let mut build = repo.cargo("build");
    // `--package` would resolve other features than the workspace's, and build wgpu once more.
    build.args(["--workspace", "--locked", "--bin", "compute", "--bin", name]);
    match profile {
        // Naming any test turns on the dev-dependencies' features, so `cargo test` reuses this build.
        Profile::Dev => build.args(["--test", "claims"]),
        Profile::Release => build.arg("--release"),
    };
    process::run_aside(&mut build)?;
    driver::ensure(repo, &binary(repo, profile, "compute"))
}

fn binary(repo: &Repo, profile: Profile, name: &str) -> PathBuf {
    let folder = match profile {
        Profile::Dev => "debug",
        Profile::Release => "release",
    };
    repo.target
        .join(folder)
        .join(process::executable_name(name))
}
