//! Checks the facade with no feature and with each one alone, which a workspace build never does.

use std::fs;

use anyhow::{Context, Result};

use crate::process;
use crate::repo::Repo;

const MANIFEST: &str = "crates/compute/Cargo.toml";

pub(crate) fn check(repo: &Repo) -> Result<()> {
    let manifest = fs::read_to_string(repo.root.join(MANIFEST))
        .with_context(|| format!("cannot read {MANIFEST}"))?;
    for feature in [""].into_iter().chain(features(&manifest)) {
        process::run(
            repo.cargo("clippy")
                .args(["--quiet", "--locked", "--manifest-path", MANIFEST])
                .args(["--no-default-features", "--features", feature])
                .args(["--", "--deny", "warnings"]),
        )
        .with_context(|| format!("with only the features [{feature}]"))?;
    }
    Ok(())
}

fn features(manifest: &str) -> impl Iterator<Item = &str> {
    manifest
        .lines()
        .skip_while(|line| *line != "[features]")
        .skip(1)
        .take_while(|line| !line.starts_with('['))
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| Some(line.split_once('=')?.0.trim()))
        .filter(|name| *name != "default")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_facades_features_are_found() {
        let manifest = include_str!("../../crates/compute/Cargo.toml");
        let found = Vec::from_iter(features(manifest));
        for name in ["luau", "rays", "watch"] {
            assert!(found.contains(&name), "{found:?}");
        }
        for name in ["default", "name", "compute-gpu.workspace"] {
            assert!(!found.contains(&name), "{found:?}");
        }
    }
}
