//! `cargo xtask macos`: type-checks the workspace for a Mac, on any Unix.

use anyhow::Result;

use crate::process;
use crate::repo::Repo;
use crate::targets::Target;

const TARGET: &str = "aarch64-apple-darwin";

pub(crate) fn check(repo: &Repo) -> Result<()> {
    let mut check = Target::ensure(repo, TARGET)?.cargo(repo, "check");
    check.args(["--workspace", "--all-targets", "--locked"]);
    // Nothing is linked, so build scripts get tools that do nothing, and need no SDK of Apple's.
    for tool in ["CC", "CXX", "AR"] {
        check.env(format!("{tool}_{}", TARGET.replace('-', "_")), "true");
    }
    process::run(&mut check)
}
