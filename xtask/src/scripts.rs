//! The linters for Python and for shell scripts, each installed into `.tools` on first use.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::install::Prefix;
use crate::process;
use crate::repo::Repo;

const RUFF: [&str; 2] = ["ruff", "0.16.9"];
const MYPY: [&str; 2] = ["mypy", "2.3.0"];
const SHELLCHECK: [&str; 2] = ["shellcheck", "0.11.0"];

/// Runs `ruff check` or `ruff format`, with its flags.
pub(crate) fn ruff(repo: &Repo, args: &[&str]) -> Result<()> {
    let settings = ["--isolated", "--no-cache", "--line-length", "100"];
    let mut ruff = tool(repo, RUFF)?;
    process::run(ruff.args(args).args(settings).args(repo.files("py")?))
}

/// CuPy and PyTorch are installed only where the peers run, so their names have no types here.
pub(crate) fn mypy(repo: &Repo) -> Result<()> {
    process::run(
        tool(repo, MYPY)?
            .args(["--strict", "--ignore-missing-imports", "--cache-dir"])
            .arg(repo.target.join("mypy"))
            .args(repo.files("py")?),
    )
}

pub(crate) fn shellcheck(repo: &Repo) -> Result<()> {
    let mut shellcheck = tool(repo, SHELLCHECK)?;
    process::run(shellcheck.arg(".ci/run").args(repo.files("sh")?))
}

/// conda-forge's build of a program, or else the one on `PATH`.
fn tool(repo: &Repo, [name, version]: [&str; 2]) -> Result<Command> {
    let prefix = Prefix::open(&repo.tools(), &format!("{name}-{version}"))?;
    if !prefix.is_installed() {
        prefix.try_conda(&format!("{name}=={version}"));
    }
    if prefix.is_installed() {
        return Ok(repo.command(prefix.path().join("bin").join(name)));
    }
    ensure!(
        process::exists(name),
        "put `{name}` or `micromamba` on PATH"
    );
    Ok(repo.command(name))
}
