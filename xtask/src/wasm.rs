//! `cargo xtask web`: builds the example page, and tests or serves it.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::node::Node;
use crate::repo::Repo;
use crate::targets::Target;
use crate::tasks::{self, Profile};
use crate::{browser, process};

pub(crate) const BINDGEN_MANIFEST: &str = "xtask/bindgen/Cargo.toml";

const TARGET: &str = "wasm32-unknown-unknown";
const EXAMPLE: &str = "compute-web";
const TESTS: &str = "compute-web-tests";

pub(crate) fn run(repo: &Repo, args: &[OsString]) -> Result<()> {
    let (mut is_release, mut serves) = (false, false);
    for arg in args {
        match arg.to_str() {
            Some("--release") => is_release = true,
            Some("--serve") => serves = true,
            _ => bail!("`web` takes --release and --serve, and not {arg:?}"),
        }
    }
    // The tests' program turns on features that the example does without.
    let with_checks = !is_release && !serves;
    let packages: &[_] = if with_checks {
        &[EXAMPLE, TESTS]
    } else {
        &[EXAMPLE]
    };
    let out = repo.target.join("pages");
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    build_wasm(repo, packages, is_release, &out)?;

    let example = out.join(EXAMPLE);
    for file in fs::read_dir(repo.root.join("crates/compute-web/page"))? {
        let file = file?;
        fs::copy(file.path(), example.join(file.file_name()))?;
    }
    pack(repo, &["crates/compute-web/world/main.luau"], &example)?;
    let node = Node::ensure(repo)?;
    if serves {
        let mut server = node.own_script(repo, "crates/compute-web/serve.mjs");
        return process::run(server.arg(example));
    }

    let mut tests = node.own_script(repo, "--test");
    tests.args(["--test-reporter=spec", "--test-concurrency=1"]);
    tests.arg("crates/compute-web-tests/browser/page.test.mjs");
    if with_checks {
        run_checks_natively(repo, &out.join(TESTS))?;
        tests.arg("crates/compute-web-tests/browser/checks.test.mjs");
    } else {
        tests.arg("crates/compute-web-tests/browser/size.test.mjs");
    }
    browser::provide(repo, &mut tests)?;
    process::run(tests.env("COMPUTE_PAGES", out))
}

/// Puts the wasm of each package, and the script that loads it, in a folder of `out`.
fn build_wasm(repo: &Repo, packages: &[&str], is_release: bool, out: &Path) -> Result<()> {
    let (profile, folder) = if is_release {
        ("web", "web")
    } else {
        ("dev", "debug")
    };
    let mut build = Target::ensure(repo, TARGET)?.cargo(repo, "build");
    build.args(["--locked", "--profile", profile]);
    for package in packages {
        build.args(["--package", package]);
    }
    process::run(&mut build)?;
    let built = repo.target.join(TARGET).join(folder);
    packages.iter().try_for_each(|package| {
        process::run(
            repo.cargo("run")
                .args(["--quiet", "--locked", "--manifest-path", BINDGEN_MANIFEST])
                .arg("--target-dir")
                .arg(repo.tools().join("bindgen"))
                .arg("--")
                .arg(built.join(package).with_extension("wasm"))
                .arg(out.join(package)),
        )
    })
}

/// Runs `compute run ARGS`, and packs what it used into `page`'s folder `pack`.
fn pack(repo: &Repo, args: &[&str], page: &Path) -> Result<()> {
    process::run(
        tasks::program(repo, Profile::Dev, "compute")?
            .arg("run")
            .args(args)
            .arg("--pack")
            .arg(page.join("pack")),
    )
}

/// Packs the assets of the checks, and leaves their native results beside the pack.
fn run_checks_natively(repo: &Repo, page: &Path) -> Result<()> {
    let mut args = vec!["crates/compute-web-tests/world/main.luau"];
    for root in [
        "crates/compute-web/world",
        "fixtures/library",
        "fixtures/worlds",
    ] {
        args.extend(["--assets", root]);
    }
    pack(repo, &args, page)?;
    let results = fs::File::create(page.join("native.json"))?;
    let mut checks = tasks::program(repo, Profile::Dev, TESTS)?;
    process::run(checks.arg(page.join("pack")).stdout(results)).context("the native checks")
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_generator_has_the_version_of_the_programs_wasm_bindgen() {
        let lock = include_str!("../../Cargo.lock").replace('\r', "");
        let (_, rest) = lock
            .split_once("name = \"wasm-bindgen\"\nversion = \"")
            .unwrap();
        let pin = format!("\"={}\"", rest.split('"').next().unwrap());
        assert!(
            include_str!("../bindgen/Cargo.toml").contains(&pin),
            "{pin}"
        );
    }
}
