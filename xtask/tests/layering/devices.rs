//! A function of a test that opens a device calls `compute_testing::claim_device` first.

use std::fs;
use std::path::{Path, PathBuf};

use crate::graph::Graph;

const CLAIM: &str = "claim_device()";
const OPENERS: [&str; 4] = [
    "open_device(",
    "Headless::open",
    ".headless(",
    "wgpu::Instance::new(",
];

/// The name of each function in `source` that opens a device, and whether it has claimed it by then.
fn openers(source: &str) -> Vec<(&str, bool)> {
    let functions = source.split("fn ").skip(1);
    let found = functions.filter_map(|function| {
        let opens_at = OPENERS.iter().filter_map(|it| function.find(it)).min()?;
        let name = function.split(['(', '<']).next()?;
        Some((name, function[..opens_at].contains(CLAIM)))
    });
    found.collect()
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| rust_files(&entry.unwrap().path()))
            .collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

#[test]
fn every_test_claims_the_device_before_it_opens_one() {
    let (mut claimed, mut unclaimed) = (0, Vec::new());
    let members = Graph::of_workspace().members;
    for member in members.iter().filter(|member| member.name != "xtask") {
        for file in rust_files(&member.folder) {
            let source = fs::read_to_string(&file).unwrap();
            let is_test =
                file.starts_with(member.folder.join("tests")) || file.ends_with("tests.rs");
            let tests = match source.split_once("mod tests {") {
                _ if is_test => &source,
                Some((_, module)) => module,
                None => continue,
            };
            for (name, has_claimed) in openers(tests) {
                if has_claimed {
                    claimed += 1;
                } else {
                    unclaimed.push(format!("{}: {name}", file.display()));
                }
            }
        }
    }
    assert!(
        unclaimed.is_empty(),
        "start these with `compute_testing::{CLAIM};`\n{}",
        unclaimed.join("\n")
    );
    assert!(claimed > 0, "no test opens a device through {OPENERS:?}");
}

#[test]
fn a_missing_or_late_claim_is_found() {
    let source = "fn early() { claim_device(); open_device(a); }
                  fn none() { Headless::open_with(a, b); }
                  fn late() { builder.headless(a); claim_device(); }
                  fn plain() {}";
    assert_eq!(
        openers(source),
        [("early", true), ("none", false), ("late", false)]
    );
}
