//! What a user who turns features off is spared.

use std::collections::BTreeSet;
use std::process::Command;

/// The packages that `name` is built with, given only these features.
fn built_with(name: &str, features: &str) -> BTreeSet<String> {
    let output = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["tree", "--locked", "--edges=no-dev", "--prefix=none"])
        // DirectX 12's back end has a range allocator of its own.
        .args(["--prune", "wgpu", "--package", name])
        .args(["--no-default-features", "--features", features])
        .output()
        .expect("cargo should start");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "cargo tree failed: {log}");
    let tree = String::from_utf8(output.stdout).unwrap();
    let names = tree.lines().filter_map(|line| line.split(' ').next());
    names.map(str::to_owned).collect()
}

#[test]
fn only_its_feature_brings_each_optional_dependency() {
    let bare = built_with("compute-sdk", "");
    for (feature, package) in [
        ("luau", "mlua"),
        ("lsp", "lsp-server"),
        ("watch", "notify"),
        ("models", "gltf"),
        ("images", "image"),
        ("images", "exr"),
        ("rays", "range-alloc"),
    ] {
        assert!(!bare.contains(package), "{package} comes with no feature");
        assert!(
            built_with("compute-sdk", feature).contains(package),
            "{feature} does not bring {package}"
        );
    }
}

#[test]
fn each_crate_on_the_way_forwards_rays() {
    for name in ["compute-scene", "compute-runtime", "compute-luau"] {
        assert!(!built_with(name, "").contains("range-alloc"), "{name}");
        assert!(built_with(name, "rays").contains("range-alloc"), "{name}");
    }
}
