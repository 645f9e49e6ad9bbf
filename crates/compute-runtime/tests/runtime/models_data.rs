//! What a glTF file's accessors, primitives and materials become.

use serde_json::json;

use crate::assets_support::utf16;
use crate::models_support::*;

#[test]
fn a_bare_triangle_gains_normals_only_when_merged() {
    let model = Gltf::of(&TRIANGLE).model();
    assert_eq!(model.parts, [compute_scene::MeshData::new(TRIANGLE.into())]);
    let merged = model.merged().unwrap();
    assert_eq!(merged.normals.unwrap(), [[0.0, 0.0, 1.0]; 3]);
    assert_eq!(
        (merged.tangents, merged.uvs, merged.colors),
        (None, None, None)
    );
}

#[test]
fn a_data_uri_is_read_however_the_text_was_saved() {
    let base64 = "AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA";
    let text = Gltf::of(&TRIANGLE).text(&format!("data:application/gltf-buffer;base64,{base64}"));
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for file in [
        utf16(&windows, u16::to_le_bytes),
        windows.into(),
        text.into(),
    ] {
        assert_eq!(load(&file).unwrap().parts[0].positions, TRIANGLE);
    }
}

#[test]
fn extras_may_be_anything_and_integers_may_have_a_point() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.primitive()["extras"] = "any value".into();
    gltf.json["accessors"][0]["count"] = 3.0.into();
    gltf.json["nodes"][0]["translation"] = json!([-1.0, 2.5, 3.0]);
    assert_eq!(
        gltf.model().merged().unwrap().positions[0],
        [-1.0, 2.5, 3.0]
    );
}

#[test]
fn indices_of_each_width_are_read() {
    let cases: [(u32, &[u8]); 2] = [
        (U16, &[2, 1, 0, 0, 1, 0]),
        (U32, &[2, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]),
    ];
    for (component, bytes) in cases {
        let mut gltf = Gltf::of(&[[0.0; 3]; 259]);
        let view = gltf.view(bytes);
        gltf.primitive()["indices"] = gltf.accessor(view, component, "SCALAR", 3).into();
        assert_eq!(gltf.model().parts[0].indices, Some(vec![258, 0, 1]));
    }
}

#[test]
fn interleaved_and_quantized_attributes_are_read() {
    // Position as i16, normal as i8, uv as u16 and colour as u8, with the last padding left off.
    let vertex = |x: u8| {
        [
            x, 0, 0xFE, 0xFF, 0, 1, 9, 9, 0, 0x80, 0, 9, 0xFF, 0xFF, 0x33, 0x33, 255, 51, 0, 9,
        ]
    };
    let mut gltf = Gltf::of(&TRIANGLE);
    let view = gltf.view(&[1, 2, 3].map(vertex).as_flattened()[..59]);
    gltf.json["bufferViews"][view]["byteStride"] = 20.into();
    gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization", "KHR_texture_transform"]);
    for (name, component, shape, offset) in [
        ("POSITION", I16, "VEC3", 0),
        ("NORMAL", I8, "VEC3", 8),
        ("TEXCOORD_0", U16, "VEC2", 12),
        ("COLOR_0", U8, "VEC3", 16),
    ] {
        let accessor = gltf.accessor(view, component, shape, 3);
        gltf.json["accessors"][accessor]["byteOffset"] = offset.into();
        gltf.json["accessors"][accessor]["normalized"] = (name != "POSITION").into();
        gltf.primitive()["attributes"][name] = accessor.into();
    }
    let part = gltf.model().parts.remove(0);
    assert_eq!(part.positions, [1.0, 2.0, 3.0].map(|x| [x, -2.0, 256.0]));
    assert_eq!(part.normals.unwrap(), [[0.0, -1.0, 0.0]; 3]);
    assert_near(&part.uvs.unwrap(), &[[1.0, 0.2]; 3]);
    assert_near(&part.colors.unwrap(), &[[1.0, 0.2, 0.0, 1.0]; 3]);

    gltf.json["accessors"][1]["normalized"] = true.into();
    assert_eq!(
        gltf.model().parts[0].positions[0],
        [1.0, -2.0, 256.0].map(|value| value / 32767.0)
    );
}

#[test]
fn sparse_values_replace_those_of_the_view_or_zeros() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.sparse(&[0, 2], &[[5.0; 3], [7.0; 3]]);
    assert_eq!(
        gltf.model().parts[0].positions,
        [[5.0; 3], TRIANGLE[1], [7.0; 3]]
    );
    gltf.json["accessors"][0]["bufferView"] = json!(null);
    assert_eq!(
        gltf.model().parts[0].positions,
        [[5.0; 3], [0.0; 3], [7.0; 3]]
    );
}

#[test]
fn strips_and_fans_become_lists_and_lines_are_skipped() {
    let mut gltf = Gltf::of(&[[0.0; 3]; 5]);
    gltf.indices(&[4, 3, 2, 1]);
    gltf.json["meshes"][0]["primitives"] = json!([
        { "attributes": { "POSITION": 0 }, "mode": 1 },
        { "attributes": { "POSITION": 0 }, "mode": 5 },
        { "attributes": { "_OTHER": 0 } },
        { "attributes": { "POSITION": 0 }, "mode": 6, "indices": 1 },
    ]);
    let indices: Vec<_> = (gltf.model().parts.into_iter())
        .map(|part| part.indices.unwrap())
        .collect();
    assert_eq!(
        indices,
        [vec![0, 1, 2, 1, 3, 2, 2, 3, 4], vec![3, 2, 4, 2, 1, 4]]
    );
}

#[test]
fn a_material_keeps_the_factors_that_hold_without_its_textures() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.primitive()["material"] = 0.into();
    gltf.json["materials"] = json!([{
        "pbrMetallicRoughness": { "baseColorFactor": [0.5, 0.25, 0, 0.75], "roughnessFactor": 0.125 },
        "emissiveFactor": [1, 0.5, 0],
        "extensions": { "KHR_materials_emissive_strength": { "emissiveStrength": 4 } },
    }]);
    let factors = |gltf: &Gltf| {
        let it = gltf.model().nodes[0].material;
        (it.base_color, it.emissive, it.metallic, it.roughness)
    };
    let color = [0.5, 0.25, 0.0, 0.75];
    assert_eq!(factors(&gltf), (color, [4.0, 2.0, 0.0], 1.0, 0.125));

    let material = &mut gltf.json["materials"][0];
    material["emissiveTexture"] = json!({ "index": 0 });
    material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = json!({ "index": 0 });
    assert_eq!(factors(&gltf), (color, [0.0; 3], 0.0, 0.125));
}

#[test]
fn a_primitive_without_a_material_is_a_rough_white_metal() {
    let it = Gltf::of(&TRIANGLE).model().nodes[0].material;
    assert_eq!(
        (it.base_color, it.emissive, it.metallic, it.roughness),
        ([1.0; 4], [0.0; 3], 1.0, 1.0)
    );
}

#[test]
fn specular_and_glossiness_become_metal_and_roughness() {
    let factors = |diffuse: [f32; 4], specular: [f32; 3]| {
        let mut gltf = Gltf::of(&TRIANGLE);
        gltf.primitive()["material"] = 0.into();
        gltf.json["materials"] = json!([{ "extensions": { "KHR_materials_pbrSpecularGlossiness": {
            "diffuseFactor": diffuse, "specularFactor": specular, "glossinessFactor": 0.75,
        } } }]);
        let it = gltf.model().nodes[0].material;
        [it.base_color, [it.metallic, it.roughness, 0.0, 0.0]]
    };
    let paint = [0.5, 0.25, 0.0, 0.5];
    for specular in [0.0, 0.04] {
        assert_near(
            &factors(paint, [specular; 3]),
            &[paint, [0.0, 0.25, 0.0, 0.0]],
        );
    }
    assert_near(
        &factors([0.0, 0.0, 0.0, 1.0], [0.9, 0.7, 0.3]),
        &[[0.9, 0.7, 0.3, 1.0], [1.0, 0.25, 0.0, 0.0]],
    );
}

#[test]
fn uvs_take_the_transform_of_the_first_texture_that_they_place() {
    let uv_under = |material| {
        let mut gltf = Gltf::of(&TRIANGLE);
        gltf.attribute("TEXCOORD_0", &[[0.25, 0.5]; 3]);
        gltf.primitive()["material"] = 0.into();
        gltf.json["materials"] = json!([material]);
        [gltf.model().merged().unwrap().uvs.unwrap()[0]]
    };
    let texture = |set: u32, transform| json!({ "index": 0, "texCoord": set, "extensions": { "KHR_texture_transform": transform } });
    let doubled = texture(0, json!({ "scale": [2, 2] }));
    let turn = std::f32::consts::FRAC_PI_2;
    for (base, expected) in [
        (json!({ "index": 0 }), [0.25, 0.5]),
        (texture(0, json!({ "offset": [1, 2] })), [1.25, 2.5]),
        (
            texture(
                0,
                json!({ "scale": [4, 16], "rotation": turn, "offset": [1, 0] }),
            ),
            [9.0, -1.0],
        ),
        (
            texture(1, json!({ "scale": [8, 8], "texCoord": 0 })),
            [2.0, 4.0],
        ),
        (texture(1, json!({ "scale": [8, 8] })), [0.5, 1.0]),
        (json!(null), [0.5, 1.0]),
    ] {
        let material = json!({ "pbrMetallicRoughness": { "baseColorTexture": base }, "normalTexture": doubled });
        assert_near(&uv_under(material), &[expected]);
    }
    let coated =
        json!({ "extensions": { "KHR_materials_clearcoat": { "clearcoatTexture": doubled } } });
    assert_near(&uv_under(coated), &[[0.5, 1.0]]);
}

#[test]
fn a_file_may_require_what_does_not_change_its_triangles() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.json["asset"] = json!({ "version": "2.1", "minVersion": "2.0" });
    gltf.json["extensionsRequired"] = json!([
        "KHR_lights_punctual",
        "EXT_lights_image_based",
        "KHR_materials_transmission",
        "KHR_materials_unlit",
        "KHR_animation_pointer",
        "KHR_texture_basisu",
        "MSFT_texture_dds",
        "KHR_xmp_json_ld",
    ]);
    assert_eq!(gltf.model(), Gltf::of(&TRIANGLE).model());
    for name in [
        "EXT_meshopt_compression",
        "EXT_mesh_manifold",
        "CESIUM_RTC",
        "lights_",
    ] {
        gltf.json["extensionsRequired"] = json!([name]);
        assert!(load(&gltf.glb()).unwrap_err().to_string().contains(name));
    }
}

#[test]
fn what_is_not_drawn_need_not_be_there() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.push(
        "buffers",
        json!({ "uri": "animation.bin", "byteLength": 4 }),
    );
    gltf.push(
        "meshes",
        json!({ "primitives": [{ "attributes": { "POSITION": 99 } }] }),
    );
    gltf.push("scenes", json!({}));
    gltf.primitive()["targets"] = json!([{ "POSITION": 99 }]);
    gltf.json["images"] = json!([{ "uri": "missing.png" }]);
    gltf.json["animations"] = json!([{ "channels": [{ "target": { "path": "pointer" } }] }]);
    gltf.json["extensionsUsed"] = json!(["KHR_animation_pointer"]);
    assert_eq!(gltf.model(), Gltf::of(&TRIANGLE).model());
}
