//! Gives the language server's test a Neovim, installed into `.tools` where there is none.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::install::{self, Prefix};
use crate::repo::Repo;
use crate::{process, tasks};

const SETTING: &str = "COMPUTE_NVIM";

/// Whether `cargo test ARGS` may run Neovim's test, which is in the `cli` binary.
pub(crate) fn is_needed(args: &[OsString]) -> bool {
    tasks::may_run(args, "cli", "neovim")
}

/// Sets the variable through which the tests that `command` runs find Neovim, unless it is set.
pub(crate) fn provide(repo: &Repo, command: &mut Command) -> Result<()> {
    if env::var_os(SETTING).is_none() {
        command.env(SETTING, program(repo)?);
    }
    Ok(())
}

fn program(repo: &Repo) -> Result<PathBuf> {
    let on_path = || process::find("nvim").filter(|found| is_usable(found));
    if let Some(found) = on_path() {
        return Ok(found);
    }
    let prefix = Prefix::open(&repo.tools(), "nvim")?;
    let own = prefix.path().join("bin/nvim");
    let installed = || prefix.is_installed() && is_usable(&own);
    if !installed() {
        prefix.try_conda("nvim>=0.11");
    }
    if installed() {
        return Ok(own);
    }
    install::try_apt(&["neovim"]);
    on_path().with_context(|| {
        format!(
            "there is no Neovim 0.11 or later, and none could be installed. Put it on PATH, set \
             {SETTING} to its `nvim`, or put `micromamba` on PATH"
        )
    })
}

/// Whether the program runs, and is new enough for the manual's set-up.
fn is_usable(nvim: &Path) -> bool {
    let quit = "execute has('nvim-0.11') ? 'quit' : 'cquit'";
    let arguments = ["--clean", "--headless", "--cmd", quit];
    let output = Command::new(nvim).args(arguments).output();
    output.is_ok_and(|output| output.status.success())
}
