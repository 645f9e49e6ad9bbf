//! Starts the inspector's browser tests, which are in `tests/browser`. Where there is no Chromium,
//! `--skip browser` leaves them out.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::support;

fn run(file: &str) {
    let worlds = support::world("");
    let root = Path::new(&worlds).ancestors().nth(2).unwrap();
    let node = env::var_os("COMPUTE_NODE").unwrap_or_else(|| "node".into());
    let output = Command::new(node)
        .arg("--test-reporter=spec")
        .arg(root.join("crates/compute-cli/tests/browser").join(file))
        .env("COMPUTE_PROGRAM", support::binary())
        .env("NODE_PATH", root.join(".tools/npm/node_modules"))
        .output()
        .expect("Node.js should start; `cargo xtask test` installs it");
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn shaders() {
    run("shaders.test.mjs");
}

#[test]
fn memory() {
    run("memory.test.mjs");
}

#[test]
fn hard_cases() {
    run("hard-cases.test.mjs");
}

#[test]
fn hunting() {
    run("hunting.test.mjs");
}

#[test]
fn channels() {
    run("channels.test.mjs");
}
