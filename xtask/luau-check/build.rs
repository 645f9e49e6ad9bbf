//! Compiles `check.cpp` against the Luau headers inside the `luau-analyze` package.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    let luau = luau_sources();
    let headers = ["Analysis", "Ast", "Common", "Compiler", "Config", "VM"]
        .map(|library| luau.join(library).join("include"));
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .warnings(false)
        .includes(headers)
        .file("src/check.cpp")
        .compile("check");
    println!("cargo::rerun-if-changed=src/check.cpp");
}

/// The package does not export its include path, so Cargo is asked where the package lies.
fn luau_sources() -> PathBuf {
    let output = Command::new(env::var_os("CARGO").expect("Cargo sets CARGO"))
        .args(["metadata", "--format-version=1", "--locked"])
        .arg("--filter-platform=host-tuple")
        .output()
        .expect("cargo should start");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "cargo metadata failed: {log}");
    let metadata: serde_json::Value =
        serde_json::from_slice(&output.stdout).expect("cargo metadata prints JSON");
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest = packages
        .find(|package| package["name"] == "luau-analyze")
        .and_then(|package| package["manifest_path"].as_str())
        .expect("luau-analyze is a dependency");
    Path::new(manifest).with_file_name("luau")
}
