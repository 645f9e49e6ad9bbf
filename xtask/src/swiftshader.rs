//! `cargo xtask swiftshader`: runs tests on a second Vulkan driver, which comes with Chromium.
//!
//! Unlike lavapipe, SwiftShader has subgroups of four, and leaves it to shaders to stay within buffers.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::repo::Repo;
use crate::{browser, process, tasks};

const MANIFEST: &str = "vk_swiftshader_icd.json";

/// Where packages keep the browser's files, if its command is only a script.
const FOLDERS: [&str; 3] = [
    "/usr/lib/chromium",
    "/usr/lib64/chromium-browser",
    "/opt/google/chrome",
];

/// The arguments of `cargo test` that pick the tests of the algorithms, of tuning and of overruns.
const TESTS: &str =
    "--test abi --test gpu -- algorithm gathering:: widening:: tuning:: overruns:: subgroups::";

/// Runs the tests that `args` pick, or else [`TESTS`].
pub(crate) fn run(repo: &Repo, args: &[OsString]) -> Result<()> {
    let args = match args {
        [] => Vec::from_iter(TESTS.split(' ').map(OsString::from)),
        _ => args.to_vec(),
    };
    let mut tests = tasks::cargo_test(repo, &args)?;
    tests.env("VK_DRIVER_FILES", manifest()?);
    // The tests would pass on any other adapter too.
    let given = tests.get_envs();
    let given = given.filter_map(|(name, value)| Some((name, value?)));
    let mut info = repo.command(tasks::compute(repo));
    let info = info.envs(given).arg("info").output()?;
    let printed = String::from_utf8_lossy(&[info.stdout, info.stderr].concat()).into_owned();
    ensure!(
        printed.contains("SwiftShader"),
        "`compute info` does not find SwiftShader:\n{printed}"
    );
    process::run(tests.args(args))
}

fn manifest() -> Result<PathBuf> {
    let browser = fs::canonicalize(browser::chromium()?)?;
    let packaged = FOLDERS.map(|folder| PathBuf::from(folder).join(MANIFEST));
    let mut places = [browser.with_file_name(MANIFEST)]
        .into_iter()
        .chain(packaged);
    places
        .find(|place| place.is_file())
        .with_context(|| format!("{} comes without {MANIFEST}", browser.display()))
}
