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
    let (mut name, mut has_claimed, mut found) = ("", false, Vec::new());
    for line in source.lines().map(str::trim) {
        // The WGSL in a test's strings has functions too.
        if let Some((before, after)) = line.split_once("fn ")
            && (before.is_empty() || before.starts_with("pub"))
        {
            name = after.split(['(', '<']).next().unwrap();
            has_claimed = false;
        }
        if OPENERS.iter().any(|opener| line.contains(opener)) {
            found.push((name, has_claimed));
        }
        has_claimed |= line.contains(CLAIM);
    }
    found
}

pub(crate) fn rust_files(path: &Path) -> Vec<PathBuf> {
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
    let source = r#"
        fn early() { claim_device();
            store.insert("fn main() {}");
            open_device(a); }
        pub(crate) fn none() { Headless::open_with(a, b); }
        fn late() { builder.headless(a);
            claim_device(); }
        fn plain() {}"#;
    assert_eq!(
        openers(source),
        [("early", true), ("none", false), ("late", false)]
    );
}
