//! What is said of glTF files that cannot be read, and that none of them panics.

use compute_runtime::assets::Limits;
use serde_json::{Value, json};

use crate::models_support::*;

/// Accessors 0 to 2 are the positions, the normals and the indices.
fn sample() -> Gltf {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.attribute("NORMAL", &[[0.0, 0.0, 1.0]; 3]);
    gltf.indices(&[0, 1, 2]);
    gltf.sparse(&[1], &[[2.0, 0.0, 0.0]]);
    gltf.primitive()["material"] = 0.into();
    gltf.json["materials"] = json!([{ "emissiveFactor": [1, 1, 1] }]);
    gltf
}

/// The sample, with the value at a JSON pointer set or added.
fn with(pointer: &str, value: Value) -> Vec<u8> {
    let mut gltf = sample();
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    gltf.json.pointer_mut(parent).unwrap()[key] = value;
    gltf.glb()
}

fn refusal(file: &[u8], limits: &Limits) -> String {
    match load_within(file, limits).and_then(|model| model.merged()) {
        Ok(_) => "ACCEPTED".to_owned(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn a_bad_value_is_named_with_its_place() {
    let by_row = json!([1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]);
    let overflowing = json!([{ "mesh": 0, "scale": [3e38, 1, 1] }]);
    let cases = [
        ("/asset/version", json!("1.0")),
        ("/asset/minVersion", json!("2.1")),
        (
            "/extensionsRequired",
            json!(["KHR_draco_mesh_compression", "EXT_texture_webp", "X_y"]),
        ),
        ("/scene", json!(1)),
        ("/scenes/0/nodes", json!([7])),
        ("/nodes/0/children", json!([7])),
        ("/nodes/0/children", json!([0])),
        ("/nodes", json!([{ "children": [1, 1] }, { "mesh": 0 }])),
        ("/nodes", overflowing),
        ("/nodes/0/mesh", json!(1)),
        ("/nodes/0/mesh", json!(-1)),
        ("/nodes/0/scale", json!([1, 0, 0])),
        ("/nodes/0/translation", json!([1e39, 0, 0])),
        ("/nodes/0/rotation", json!([0, 0, 0, 0])),
        ("/nodes/0/matrix", by_row),
        ("/meshes/0/primitives/0/mode", json!(0)),
        ("/meshes/0/primitives/0/mode", json!(9)),
        ("/meshes/0/primitives/0/material", json!(1)),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9)),
        ("/materials/0/emissiveFactor", json!([1e39, 0, 0])),
        ("/accessors/1/count", json!(2)),
        ("/accessors/1/type", json!("VEC2")),
        ("/accessors/1/componentType", json!(5124)),
        ("/accessors/1/byteOffset", json!(u64::MAX)),
        ("/accessors/1/bufferView", json!(9)),
        ("/accessors/2/count", json!(2)),
        ("/accessors/2/count", json!(30_000_000)),
        ("/accessors/2/count", json!(u64::MAX)),
        ("/accessors/2/bufferView", json!(null)),
        ("/accessors/2/componentType", json!(F32)),
        ("/accessors/0/sparse/count", json!(4)),
        ("/accessors/0/sparse/values/byteOffset", json!(4)),
        ("/bufferViews/0/byteStride", json!(8)),
        ("/bufferViews/0/byteLength", json!(1000)),
        ("/bufferViews/0/buffer", json!(1)),
        ("/buffers/0/byteLength", json!(1000)),
        ("/buffers/0/uri", json!("gone.bin")),
        ("/buffers/0/uri", json!("https://example.invalid/a.bin")),
        ("/buffers/0/uri", json!("C:\\art\\a.bin")),
        ("/buffers/0/uri", json!("%2Fart/a.bin")),
        (
            "/buffers/0/uri",
            json!("data:application/octet-stream;base64,?"),
        ),
    ];
    let said = cases.map(|(pointer, value)| {
        let refusal = refusal(&with(pointer, value.clone()), &Limits::default());
        format!("{pointer} = {value}\n  {refusal}")
    });
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn a_bad_file_says_what_it_is() {
    let edited = |edit: fn(&mut Gltf)| {
        let mut gltf = sample();
        edit(&mut gltf);
        gltf.glb()
    };
    let (glb, text) = (sample().glb(), sample().text("a.bin"));
    let cases: [(&str, &[u8]); 12] = [
        ("empty", b""),
        ("an image", b"\x89PNG\r\n"),
        (
            "not fetched",
            b"version https://git-lfs.github.com/spec/v1\n",
        ),
        ("other JSON", b"{}"),
        ("bad JSON", "\u{feff}{\r\n  \"é\": 1 2\r\n}".as_bytes()),
        ("half a .gltf", &text.as_bytes()[..60]),
        ("half a .glb", &glb[..100]),
        ("an old .glb", b"glTF\x01\0\0\0\x0C\0\0\0"),
        ("no binary chunk", &sample().json.to_string().into_bytes()),
        (
            "an index",
            &edited(|gltf| gltf.indices(&[0, 1, 2, 2, 1, 3])),
        ),
        (
            "a NaN",
            &edited(|gltf| gltf.sparse(&[2], &[[0.0, f32::NAN, 0.0]])),
        ),
        (
            "a sparse index",
            &edited(|gltf| gltf.sparse(&[3], &[[0.0; 3]])),
        ),
    ];
    let said = cases.map(|(case, file)| format!("{case}\n  {}", refusal(file, &Limits::default())));
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn limits_count_a_shared_part_once_until_it_is_merged() {
    let mut gltf = sample();
    gltf.json["nodes"] = json!([{ "mesh": 0, "children": [1] }, { "mesh": 0 }]);
    let changes: [fn(&mut Limits); 6] = [
        |limits| limits.model.max_vertices = 2,
        |limits| limits.model.max_vertices = 5,
        |limits| limits.model.max_vertices = 6,
        |limits| limits.model.max_triangles = 1,
        |limits| limits.model.max_nodes = 1,
        |limits| limits.model.max_json_items = 10,
    ];
    let said = changes.map(|change| {
        let mut limits = Limits::default();
        change(&mut limits);
        refusal(&gltf.glb(), &limits)
    });
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn every_truncation_is_refused() {
    let glb = sample().glb();
    for length in 0..glb.len() {
        let mut cut = glb[..length].to_vec();
        assert!(load(&cut).is_err(), "{length}");
        if let Some(declared) = cut.get_mut(8..12) {
            declared.copy_from_slice(&(length as u32).to_le_bytes());
            assert!(load(&cut).is_err(), "{length}, with the header to match");
        }
    }
}

#[test]
fn a_stated_length_shorter_than_the_header_is_refused() {
    let mut glb = sample().glb();
    for length in 0..12 {
        glb[8..12].copy_from_slice(&u32::to_le_bytes(length));
        assert!(load(&glb).is_err(), "{length}");
    }
}

#[test]
fn json_that_is_padded_with_zeros_is_read() {
    let mut gltf = sample();
    while gltf.json.to_string().len().is_multiple_of(4) {
        gltf.json["extras"] = format!("{} ", gltf.json["extras"]).into();
    }
    let (mut glb, end) = (gltf.glb(), 20 + gltf.json.to_string().len());
    glb[end..end.next_multiple_of(4)].fill(0);
    assert_eq!(load(&glb).unwrap(), gltf.model());
}

#[test]
fn a_chunk_of_an_unknown_type_is_ignored() {
    let mut glb = sample().glb();
    let json_end = glb.len() - 8 - sample().binary.len();
    glb[json_end + 4..][..4].copy_from_slice(b"XTRA");
    let with_chunk = refusal(&glb, &Limits::default());
    glb[8..12].copy_from_slice(&u32::to_le_bytes(json_end as u32));
    assert_eq!(with_chunk, refusal(&glb[..json_end], &Limits::default()));
}

#[test]
fn bytes_past_the_stated_length_are_no_chunk() {
    let mut glb = sample().glb();
    let without_binary = glb.len() - 8 - sample().binary.len();
    glb[8..12].copy_from_slice(&u32::to_le_bytes(without_binary as u32));
    let wanted = refusal(&glb[..without_binary], &Limits::default());
    assert_eq!(refusal(&glb, &Limits::default()), wanted);
    assert_eq!(refusal(&glb[..=without_binary], &Limits::default()), wanted);
}

fn numbers_in(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Number(_) => vec![value],
        Value::Array(items) => items.iter_mut().flat_map(numbers_in).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(numbers_in).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn a_mutated_file_is_refused_or_gives_a_sound_mesh() {
    const ROUNDS: usize = 4000;
    const NUMBERS: [u64; 14] = [
        0,
        1,
        2,
        3,
        4,
        5,
        6,
        12,
        5120,
        5123,
        5126,
        u32::MAX as u64,
        1 << 63,
        u64::MAX,
    ];
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut below = |end: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) as usize % end
    };
    let mut original = sample();
    original.primitive()["mode"] = 4.into();
    original.json["bufferViews"][0]["byteStride"] = 12.into();
    original.json["accessors"][0]["byteOffset"] = 0.into();
    original.attribute("JOINTS_0", &[[0.0; 4]; 3]);
    original.attribute("WEIGHTS_0", &[[0.25; 4]; 3]);
    original.primitive()["targets"] = json!([{ "POSITION": 1 }]);
    let view = original.view(&float_bytes(&[1.0; 16]));
    let matrices = original.accessor(view, F32, "MAT4", 1);
    original.json["skins"] = json!([{ "joints": [0], "inverseBindMatrices": matrices }]);
    let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 1 } } });
    original.json["nodes"] = json!([
        { "children": [1], "scale": [1, 2, 3], "mesh": 0, "extensions": instancing },
        { "mesh": 0, "rotation": [0, 0, 0, 1], "skin": 0, "weights": [1] },
    ]);

    let mut accepted = 0;
    for round in 0..ROUNDS {
        let mut gltf = original.clone();
        let mut numbers = numbers_in(&mut gltf.json);
        for _ in 0..round % 3 {
            let which = below(numbers.len());
            *numbers[which] = NUMBERS[below(NUMBERS.len())].into();
        }
        let mut file = gltf.glb();
        if round % 3 == 0 {
            let at = below(file.len());
            file[at] = below(256) as u8;
        }
        if let Ok(merged) = load(&file).and_then(|model| model.merged()) {
            assert_eq!(merged.check(), Ok(()), "round {round}");
            accepted += 1;
        }
    }
    assert!((ROUNDS / 20..ROUNDS / 2).contains(&accepted), "{accepted}");
}
