//! Where a glTF file's nodes put their meshes, and the one mesh that they merge into.

use std::f32::consts::FRAC_1_SQRT_2;

use serde_json::{Value, json};

use crate::models_support::*;

fn drawn(gltf: &Gltf) -> Vec<u32> {
    gltf.model().nodes.iter().map(|node| node.index).collect()
}

#[test]
fn nested_nodes_share_a_part() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.json["nodes"] = json!([
        { "translation": [10, 0, 0], "rotation": [0, 0, FRAC_1_SQRT_2, FRAC_1_SQRT_2], "scale": [2, 3, 1], "children": [2, 1] },
        { "mesh": 0, "name": "plain" },
        { "mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 5, 1] },
    ]);
    let model = gltf.model();
    let nodes: Vec<_> = (model.nodes.iter())
        .map(|node| (node.index, &*node.name, node.part))
        .collect();
    assert_eq!(
        (model.parts.len(), nodes),
        (1, vec![(2, "", 0), (1, "plain", 0)])
    );
    let columns = [[0, 2, 0, 0], [-3, 0, 0, 0], [0, 0, 1, 0], [10, 2, 5, 1]];
    assert_near(
        model.nodes[0].transform.as_chunks().0,
        &columns.map(|column| column.map(|it| it as f32)),
    );

    let merged = model.merged().unwrap();
    let positions = [
        [10, 2, 5],
        [10, 4, 5],
        [7, 2, 5],
        [10, 0, 0],
        [10, 2, 0],
        [7, 0, 0],
    ];
    assert_near(
        &merged.positions,
        &positions.map(|position| position.map(|it| it as f32)),
    );
    assert_eq!(merged.indices.unwrap(), [0, 1, 2, 3, 4, 5]);
    assert_eq!(merged.node_indices.unwrap(), [2, 2, 2, 1, 1, 1]);
}

#[test]
fn a_mirror_keeps_the_front_in_front() {
    // In the plane x + y = 1, which the scale turns into -x/4 + y/3 = 1.
    let mut gltf = Gltf::of(&[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 1.0]]);
    gltf.json["nodes"][0]["scale"] = json!([-4, 3, 1]);
    let normals = [[-0.6, 0.8, 0.0]; 3];
    assert_near(&gltf.model().merged().unwrap().normals.unwrap(), &normals);

    gltf.attribute("NORMAL", &[[FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.0]; 3]);
    gltf.attribute("TANGENT", &[[-FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.0, 1.0]; 3]);
    let merged = gltf.model().merged().unwrap();
    assert_near(&merged.computed_normals(), &normals);
    assert_near(&merged.normals.unwrap(), &normals);
    assert_near(&merged.tangents.unwrap(), &[[0.8, 0.6, 0.0, -1.0]; 3]);

    gltf.json["nodes"][0]["scale"] = json!([-4, -3, 1]);
    let twice = gltf.model().merged().unwrap();
    assert_eq!(twice.indices.unwrap(), [0, 1, 2]);
    assert_near(&twice.tangents.unwrap(), &[[0.8, -0.6, 0.0, 1.0]; 3]);
}

#[test]
fn a_part_without_an_attribute_gets_the_default() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.attribute("NORMAL", &[[0.0, 1.0, 0.0]; 3]);
    gltf.attribute("TANGENT", &[[0.0, 0.0, 1.0, -1.0]; 3]);
    gltf.attribute("TEXCOORD_0", &[[0.5; 2]; 3]);
    gltf.attribute("COLOR_0", &[[0.25; 4]; 3]);
    let bare = json!({ "attributes": { "POSITION": 0 } });
    gltf.json["meshes"][0]["primitives"] = json!([bare, gltf.primitive(), bare]);
    let merged = gltf.model().merged().unwrap();
    merged.check().unwrap();

    fn around<T: Copy>(outer: T, inner: T) -> Option<Vec<T>> {
        Some([[outer; 3], [inner; 3], [outer; 3]].concat())
    }
    assert_eq!(merged.normals, around([0.0, 0.0, 1.0], [0.0, 1.0, 0.0]));
    assert_eq!(merged.uvs, around([0.0; 2], [0.5; 2]));
    assert_eq!(merged.colors, around([1.0; 4], [0.25; 4]));
    let tangents = merged.tangents.unwrap();
    let [x, y, z, w] = tangents[8];
    assert_near(
        &[tangents[3], [0.0, x.hypot(y), z, w]],
        &[[0.0, 0.0, 1.0, -1.0], [0.0, 1.0, 0.0, 1.0]],
    );
}

#[test]
fn hidden_nodes_and_those_with_no_area_are_left_out() {
    let mut gltf = Gltf::of(&TRIANGLE);
    let visible = |is: bool| json!({ "KHR_node_visibility": { "visible": is } });
    gltf.json["extensionsRequired"] = json!(["KHR_node_visibility"]);
    gltf.json["scenes"] = json!([]);
    gltf.json["nodes"] = json!([
        { "rotation": [0.1, 0.2, 0.3, 0.927], "children": [1] },
        { "scale": [1, 0, 0], "children": [2] },
        { "mesh": 0, "rotation": [0.3, 0.1, 0.2, 0.927] },
        { "mesh": 0, "extensions": visible(true) },
        { "mesh": 0, "scale": [1e-6, 1e-6, 1e-6] },
        { "mesh": 0, "matrix": vec![0; 16] },
        { "mesh": 0, "extensions": visible(false), "children": [7] },
        { "mesh": 0, "extensions": visible(true) },
    ]);
    assert_eq!(drawn(&gltf), [3, 4]);
}

#[test]
fn a_scale_of_zero_along_one_axis_flattens_the_mesh() {
    let mut gltf = Gltf::of(&[[0.0, 0.0, 1.0], [1.0, 0.0, 2.0], [0.0, 1.0, 3.0]]);
    gltf.json["nodes"][0]["scale"] = json!([1, 1, 0]);
    let merged = gltf.model().merged().unwrap();
    assert_near(&merged.positions, &TRIANGLE);
    assert_near(&merged.normals.unwrap(), &[[0.0, 0.0, 1.0]; 3]);
}

#[test]
fn the_scene_is_the_default_or_the_first_or_all_that_there_is() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.json["nodes"] = json!([{ "mesh": 0 }, { "mesh": 0 }, { "mesh": 0, "children": [0] }]);
    gltf.json["scenes"] = json!([{ "nodes": [1] }, { "nodes": [2] }]);
    assert_eq!(drawn(&gltf), [1]);
    gltf.json["scene"] = 1.into();
    assert_eq!(drawn(&gltf), [2, 0]);
    gltf.json["scenes"] = json!([]);
    assert_eq!(drawn(&gltf), [1, 2, 0]);
    gltf.json["nodes"] = json!([]);
    assert_eq!(drawn(&gltf), [0]);
}

#[test]
fn depth_takes_no_stack() {
    const DEPTH: usize = 30_000;
    let link = |child| json!({ "children": [child], "translation": [1, 0, 0] });
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.json["nodes"] = Value::from_iter((1..=DEPTH).map(link).chain([json!({ "mesh": 0 })]));
    assert_eq!(gltf.model().nodes[0].transform[12], DEPTH as f32);
}
