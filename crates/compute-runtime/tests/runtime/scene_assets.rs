//! Models as the scene's meshes and objects.

use std::sync::Arc;

use compute_gpu::{DeviceOptions, Headless};
use compute_runtime::HeadlessRuntime;
use compute_runtime::assets::{Limits, MemoryStore};
use compute_scene::glam::{Mat4, Vec3};

/// A floor and a wall that share an edge, with no normals.
const CORNER: &str = r#"{ "asset": { "version": "2.0" }, "nodes": [{ "mesh": 0 }, { "mesh": 1, "scale": [1e30, 1, 1] }],
    "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] },
               { "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
    "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
                  { "bufferView": 0, "byteOffset": 48, "componentType": 5121, "count": 6, "type": "SCALAR" }],
    "bufferViews": [{ "buffer": 0, "byteLength": 54 }], "buffers": [{ "uri": "corner.bin", "byteLength": 54 }] }"#;

fn host() -> HeadlessRuntime {
    compute_testing::claim_device();
    let store = MemoryStore::new();
    let positions =
        [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::Y].map(|at| at.to_array().map(f32::to_le_bytes));
    store.insert(
        "corner.bin",
        [positions.as_flattened().as_flattened(), &[0, 2, 1, 0, 1, 3]].concat(),
    );
    store.insert("corner.gltf", CORNER);
    let gpu = Headless::open(DeviceOptions::portable(true)).unwrap();
    HeadlessRuntime::new(gpu, Arc::new(store), Limits::default())
}

#[test]
fn a_loaded_primitive_without_normals_is_flat() {
    let mut host = host();
    let nodes = host
        .runtime()
        .models()
        .load_scene("corner", Mat4::IDENTITY)
        .unwrap();
    let read = nodes[0].1.mesh().vertices().read().unwrap();
    let words = host.wait(&read).unwrap().to_vec::<f32>();
    let normals = Vec::from_iter(
        words
            .chunks(23)
            .map(|vertex| Vec3::from_slice(&vertex[3..])),
    );
    assert_eq!(normals, [[Vec3::Y; 3], [Vec3::Z; 3]].concat());
}

#[test]
fn a_load_that_cannot_place_one_node_places_none() {
    let host = host();
    let error = host
        .runtime()
        .models()
        .load_scene("corner", Mat4::from_scale(Vec3::splat(1e9)))
        .unwrap_err();
    assert_eq!(error.to_string(), "the transform must hold finite numbers");
    assert!(host.runtime().scene().objects().is_empty());
}

#[test]
fn reading_a_file_again_frees_the_parts_that_nothing_places() {
    let host = host();
    let load = || {
        host.runtime()
            .models()
            .load_scene("corner", Mat4::IDENTITY)
            .unwrap()
    };
    for is_placed in [true, false] {
        let nodes = load();
        nodes[0].1.mesh().destroy();
        if !is_placed {
            nodes[1].1.remove();
        }
        load().iter().for_each(|(_, object)| object.remove());
        assert_eq!(nodes[1].1.mesh().is_alive(), is_placed);
    }
}

#[test]
fn joints_and_weights_end_a_full_vertex() {
    use crate::models_support::{Gltf, TRIANGLE};

    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.attribute("JOINTS_0", &[[1.0, 2.0, 3.0, 300.0]; 3]);
    gltf.attribute("WEIGHTS_0", &[[0.5, 0.25, 0.125, 0.125]; 3]);
    // Flat along one axis, which an object has to take too.
    gltf.json["nodes"][0]["scale"] = serde_json::json!([1, 1, 0]);
    let store = Arc::new(MemoryStore::new());
    store.insert("limb.glb", gltf.glb());
    let mut live = crate::live_support::Live::on(store);
    let placed = live
        .runtime
        .models()
        .load_scene("limb", Mat4::IDENTITY)
        .unwrap();
    let merged = live.runtime.models().resolve_mesh("limb").unwrap();
    for mesh in [placed[0].1.mesh(), &merged] {
        let words = live.host.wait(&mesh.vertices().read().unwrap()).unwrap();
        for vertex in words.to_vec::<u32>().chunks(23) {
            assert_eq!(vertex[17..19], [2 << 16 | 1, 300 << 16 | 3]);
            assert_eq!(vertex[19..], [0.5, 0.25, 0.125, 0.125].map(f32::to_bits));
        }
    }
}
