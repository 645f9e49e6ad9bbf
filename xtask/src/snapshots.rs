//! `cargo xtask snapshots`: rewrites insta's snapshot files and says which ones to read.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::repo::Repo;
use crate::{process, tasks};

type Snapshots = BTreeMap<PathBuf, Vec<u8>>;

pub(crate) fn run(repo: &Repo, args: &[OsString]) -> Result<()> {
    let check = args.iter().any(|arg| arg == "--check");
    let mut test = tasks::cargo_test(repo, args)?;
    test.arg("--no-fail-fast")
        .args(args.iter().filter(|arg| *arg != "--check"))
        .env("INSTA_GLOB_FAIL_FAST", "0");
    if check {
        return process::run(&mut test);
    }

    let before = read_all(repo)?;
    // A test that fails for another reason may still have rewritten snapshots, so list them first.
    let outcome = process::run(test.env("INSTA_UPDATE", "always"));
    let changes = changes(&before, &read_all(repo)?);
    if changes.is_empty() {
        println!("No snapshot file changed.");
    } else {
        println!("Read these before you commit them:\n{}", changes.join("\n"));
    }
    outcome.context("some tests still fail; an inline snapshot has to be edited by hand")
}

fn read_all(repo: &Repo) -> Result<Snapshots> {
    let read = |path: PathBuf| {
        let bytes = fs::read(repo.root.join(&path))
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok((path, bytes))
    };
    repo.files("snap")?.into_iter().map(read).collect()
}

fn changes(before: &Snapshots, after: &Snapshots) -> Vec<String> {
    let describe = |(path, bytes): (&PathBuf, &Vec<u8>)| match before.get(path) {
        None => Some(format!("  new      {}", path.display())),
        Some(old) if old != bytes => Some(format!("  changed  {}", path.display())),
        Some(_) => None,
    };
    after.iter().filter_map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_and_changed_snapshots_are_listed() {
        let snapshot = |path: &str, text: &str| (PathBuf::from(path), Vec::from(text));
        let before = [snapshot("a.snap", "1"), snapshot("b.snap", "1")];
        let after = [
            snapshot("a.snap", "1"),
            snapshot("b.snap", "2"),
            snapshot("c.snap", "1"),
        ];
        assert_eq!(
            changes(&before.into(), &after.into()),
            ["  changed  b.snap", "  new      c.snap"]
        );
    }
}
