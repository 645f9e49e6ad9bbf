//! Gives the inspector's tests Node.js and a Chromium, installing Debian's where there is none.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::node::Node;
use crate::repo::Repo;
use crate::{install, process, tasks};

const SETTING: &str = "COMPUTE_CHROMIUM";
const NAMES: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const ON_MACOS: &str = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

/// Whether `cargo test ARGS` may run the browser tests, which are in the `cli` binary.
pub(crate) fn is_needed(args: &[OsString]) -> bool {
    tasks::may_run(args, "cli", "browser")
}

/// Sets the variables through which the tests that `command` runs find Node.js and Chromium.
pub(crate) fn provide(repo: &Repo, command: &mut Command) -> Result<()> {
    Node::ensure(repo)?.apply(command).env(SETTING, chromium()?);
    Ok(())
}

pub(crate) fn chromium() -> Result<PathBuf> {
    if let Some(set) = env::var_os(SETTING) {
        let set = std::path::absolute(set).with_context(|| format!("{SETTING} is empty"))?;
        ensure!(
            set.is_file(),
            "{SETTING} is {}, which is no file",
            set.display()
        );
        return Ok(set);
    }
    find()
        .or_else(|| {
            install::try_apt(&["chromium"]);
            find()
        })
        .with_context(|| {
            format!(
                "there is no Chromium, and none could be installed. Install Chromium or Chrome, \
                 and put it on PATH or set {SETTING} to its program"
            )
        })
}

fn find() -> Option<PathBuf> {
    let on_path = NAMES.into_iter().filter_map(process::find);
    on_path.chain([ON_MACOS.into()]).find(|found| starts(found))
}

/// Whether `browser` runs. Ubuntu's `chromium-browser` can be a script that only says to install a snap.
fn starts(browser: &Path) -> bool {
    let version = Command::new(browser).arg("--version").output();
    version.is_ok_and(|version| version.status.success())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_browser_is_installed_for_tests_that_need_none() {
        for (args, needed) in [
            ("--no-fail-fast", true),
            ("--test gpu --test cli", true),
            ("-- --skip worlds", true),
            ("--test layering", false),
            ("--test cli -- --skip browser", false),
        ] {
            let words: Vec<_> = args.split(' ').map(OsString::from).collect();
            assert_eq!(is_needed(&words), needed, "{args}");
        }
    }
}
