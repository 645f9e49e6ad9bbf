//! The formatter, linter and type check for JavaScript, CSS and HTML.

use std::path::PathBuf;

use anyhow::Result;

use crate::node::Node;
use crate::process;
use crate::repo::Repo;

const SCRIPTS: [&str; 3] = ["js", "mjs", "cjs"];

/// Runs Prettier. `mode` is `--check` or `--write`.
pub(crate) fn prettier(repo: &Repo, mode: &str) -> Result<()> {
    let options = ["--no-config", "--print-width=100", "--log-level=warn", mode];
    process::run(
        Node::ensure(repo)?
            .script(repo, "prettier/bin/prettier.cjs")
            .args(options)
            .args(files(repo, &SCRIPTS)?)
            .args(files(repo, &["css", "html"])?),
    )
}

pub(crate) fn eslint(repo: &Repo) -> Result<()> {
    process::run(
        Node::ensure(repo)?
            .script(repo, "eslint/bin/eslint.js")
            .args(["--config=xtask/node/eslint.config.cjs", "--max-warnings=0"])
            .args(files(repo, &SCRIPTS)?),
    )
}

pub(crate) fn type_check(repo: &Repo) -> Result<()> {
    process::run(
        Node::ensure(repo)?
            .script(repo, "typescript/bin/tsc")
            .args(["--project", "xtask/node/tsconfig.json"]),
    )
}

fn files(repo: &Repo, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let lists = extensions.iter().map(|extension| repo.files(extension));
    Ok(lists.collect::<Result<Vec<_>>>()?.concat())
}
