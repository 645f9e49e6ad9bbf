//! A pack's files in memory.

use compute_assets::{AssetStore, MemoryStore, PACK_MANIFEST, StoreError};

const MANIFEST: &str = r#"{ "version": 2, "roots": ["world/game", "world/art"],
    "files": ["world/game/both.wgsl", "world/art/both.wgsl", "world/art/sky/noise.wgsl"] }"#;
const FILES: [&str; 3] = [
    "world/game/both.wgsl",
    "world/art/both.wgsl",
    "world/art/sky/noise.wgsl",
];

fn open(manifest: &str, paths: &[&str]) -> Result<MemoryStore, StoreError> {
    let files = paths.iter().map(|path| (path.to_string(), Vec::new()));
    MemoryStore::from_pack(files.chain([(PACK_MANIFEST.into(), manifest.into())]))
}

#[test]
fn paths_are_found_under_the_roots_in_order() {
    let store = open(MANIFEST, &FILES).unwrap();
    for (include, found) in [
        ("both.wgsl", FILES[0]),
        ("sky/noise.wgsl", FILES[2]),
        ("../../art/both.wgsl", FILES[1]),
    ] {
        let including = "world/game/a.computeShader/shader.wgsl";
        assert_eq!(store.resolve_include(including, include).unwrap(), found);
    }
    assert_eq!(store.locate("sky/noise.wgsl").unwrap(), FILES[2]);
    assert_eq!(store.locate("new.txt").unwrap(), "world/game/new.txt");
    assert_eq!(store.relative(FILES[2]), "sky/noise.wgsl");
}

#[test]
fn a_pack_that_is_not_whole_or_is_too_new_is_refused() {
    for (opened, message) in [
        (
            MemoryStore::from_pack([]),
            "compute-pack.json: no such file",
        ),
        (
            open(MANIFEST, &FILES[..2]),
            "world/art/sky/noise.wgsl: no such file",
        ),
        (
            open("<html>", &[]),
            "compute-pack.json: expected value at line 1",
        ),
        (open("[]", &[]), "compute-pack.json: invalid length"),
        (
            open(r#"{ "version": 3 }"#, &[]),
            "compute-pack.json: the pack has version 3",
        ),
    ] {
        let error = opened.unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
