//! glTF files among the assets: their names, their buffers, and what a run used of them.

use std::sync::Arc;

use compute_runtime::assets::{Limits, MemoryStore, check};
use compute_runtime::{AssetType, Runtime};
use serde_json::json;

use crate::assets_support::{assert_contains, library_of};
use crate::live_support::{Live, names};
use crate::models_support::{Gltf, TRIANGLE};

fn positions(runtime: &Runtime, name: &str) -> Result<Vec<[f32; 3]>, String> {
    let model = runtime.models().read(&runtime.models().find(name).unwrap());
    Ok(model
        .map_err(|error| error.to_string())?
        .parts
        .remove(0)
        .positions)
}

#[test]
fn a_model_is_found_by_any_name_that_is_its_own() {
    let store = Arc::new(MemoryStore::new());
    for path in [
        "art/Fox.GLB",
        "art/Fox.png",
        "box.glb",
        "box.gltf",
        "copy.glb",
    ] {
        store.insert(path, "");
    }
    store.insert("art/Fox.GLB.meta", "guid: fox-guid");
    let report = check(&library_of(&store));
    assert_eq!(
        (
            report.shaders.len(),
            report.errors.len(),
            report.warnings.len()
        ),
        (0, 0, 0)
    );

    let runtime = Live::on(store.clone()).runtime;
    assert_eq!(
        names(runtime.list(AssetType::Mesh)),
        ["Fox", "box.glb", "box.gltf", "copy"]
    );
    assert_eq!(names(runtime.list(AssetType::Texture)), ["Fox"]);
    for name in ["Fox", "Fox.GLB", "art/Fox", "./art/Fox.GLB", "fox-guid"] {
        assert_eq!(
            &*runtime.models().find(name).unwrap().guid,
            "fox-guid",
            "{name}"
        );
    }
    let derived = runtime.models().find("box.glb").unwrap();
    assert_eq!(runtime.models().find(&derived.guid).unwrap(), derived);
    assert_eq!(names(runtime.dependencies()), ["Fox", "box.glb"]);

    let refusal = |name| runtime.models().find(name).unwrap_err().to_string();
    assert_contains(
        &refusal("box"),
        "the model `box` could be box.glb or box.gltf",
    );
    assert_contains(
        &refusal("Fox.png"),
        "no model is called `Fox.png`; the nearest are `Fox`",
    );
    store.insert("copy.glb.meta", "guid: fox-guid");
    assert_contains(&refusal("copy"), "belongs to art/Fox.GLB and copy.glb");
    store.remove("art/Fox.GLB.meta");
    assert_eq!(&*runtime.models().find("copy").unwrap().guid, "fox-guid");
}

#[test]
fn a_run_uses_the_file_its_sidecar_and_its_buffers_and_inspecting_records_no_dependency() {
    let (store, gltf) = (Arc::new(MemoryStore::new()), Gltf::of(&TRIANGLE));
    store.insert("art/m.gltf", gltf.text("../data/caf%C3%A9%201.bin"));
    store.insert("art/m.gltf.meta", "guid: m-guid");
    store.insert("data/cafe\u{301} 1.bin", gltf.binary.clone());
    store.insert("broken.glb", &gltf.glb()[..20]);
    let runtime = Live::on(store.clone()).runtime;

    let broken = runtime.inspect("broken").unwrap();
    assert_eq!((broken.status, broken.errors.len()), ("failed", 1));
    assert_contains(&broken.errors[0], "broken.glb: it is cut short");
    assert_eq!(runtime.inspect("m").unwrap().status, "absent");
    assert!(runtime.dependencies().is_empty());
    let used = [
        "art/m.gltf",
        "art/m.gltf.meta",
        "broken.glb",
        "data/cafe\u{301} 1.bin",
    ];
    assert_eq!(runtime.files_used(), used);

    let runtime = Live::on(store).runtime;
    assert_eq!(positions(&runtime, "m").unwrap(), TRIANGLE);
    assert_eq!(
        runtime.files_used(),
        ["art/m.gltf", "art/m.gltf.meta", "data/cafe\u{301} 1.bin"]
    );
    assert_eq!(runtime.inspect("m").unwrap().status, "ready");
}

#[test]
fn buffer_files_share_one_limit() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.indices(&[0, 1, 2]);
    gltf.binary.resize(3000, 0);
    gltf.json["bufferViews"][1]["buffer"] = gltf
        .push("buffers", json!({ "uri": "a.bin", "byteLength": 40 }))
        .into();
    let store = Arc::new(MemoryStore::new());
    store.insert("m.gltf", gltf.text("a.bin"));
    store.insert("a.bin", gltf.binary);
    let mut limits = Limits::default();
    limits.max_file_bytes = 5999;
    let runtime = Live::with_limits(store, limits).runtime;
    assert_contains(
        &positions(&runtime, "m").unwrap_err(),
        "buffer 1: the model's buffer files are over the limit of 5999",
    );
}

#[cfg(feature = "files")]
#[test]
fn a_buffer_comes_from_beside_its_model_and_never_from_outside() {
    let (disk, gltf) = (crate::assets_support::Disk::new(), Gltf::of(&TRIANGLE));
    disk.write("first/art/scene.bin", [0; 36]);
    disk.write("second/scene.bin", [0; 36]);
    disk.write("outside.bin", &gltf.binary);
    let runtime = Live::on(disk.store(&["first", "second"])).runtime;

    disk.write("second/art/m.gltf", gltf.text("scene.bin"));
    assert_contains(
        &positions(&runtime, "m").unwrap_err(),
        "second/art/scene.bin: no such file",
    );
    disk.write("second/art/scene.bin", &gltf.binary);
    assert_eq!(positions(&runtime, "m").unwrap(), TRIANGLE);

    for uri in ["../../outside.bin", "%2E%2E%2F..%5Coutside.bin"] {
        disk.write("second/art/m.gltf", gltf.text(uri));
        assert_contains(
            &positions(&runtime, "m").unwrap_err(),
            "it leads outside the asset roots",
        );
    }
}
