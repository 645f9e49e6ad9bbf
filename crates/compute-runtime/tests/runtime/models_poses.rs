//! What skins, morph targets and instances do to a glTF file's meshes.

use std::f32::consts::FRAC_1_SQRT_2;

use compute_runtime::assets::Limits;
use serde_json::{Value, json};

use crate::models_support::*;

/// A quarter turn about z, which takes x to y.
const QUARTER_TURN: [f32; 4] = [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2];

/// A triangle on two joints. The first stands 10 along x, and the second is its child, turned a
/// quarter. Its vertices follow the first, the second, and both.
fn skinned() -> Gltf {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.json["scenes"][0]["nodes"] = json!([0, 1]);
    gltf.json["nodes"] = json!([
        { "mesh": 0, "skin": 0, "translation": [7, 7, 7], "scale": [0, 0, 0] },
        { "translation": [10, 0, 0], "children": [2] },
        { "rotation": QUARTER_TURN },
    ]);
    gltf.json["skins"] = json!([{ "joints": [1, 2] }]);
    gltf.joints(0, &[[0, 9, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0]]);
    let weights = [[1, 0, 0, 0], [1, 0, 0, 0], [3, 1, 0, 0]];
    gltf.attribute("WEIGHTS_0", &weights.map(|four| four.map(|it| it as f32)));
    gltf
}

impl Gltf {
    fn joints(&mut self, set: u32, joints: &[[u8; 4]]) {
        let view = self.view(joints.as_flattened());
        let accessor = self.accessor(view, U8, "VEC4", joints.len());
        self.primitive()["attributes"][format!("JOINTS_{set}")] = accessor.into();
    }

    fn instances(&mut self, attributes: Value) {
        self.json["nodes"][0]["extensions"] =
            json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    }
}

fn refusal(gltf: &Gltf) -> String {
    load(&gltf.glb()).unwrap_err().to_string()
}

#[test]
fn a_skinned_mesh_stands_where_its_joints_do() {
    let mut gltf = skinned();
    gltf.attribute("NORMAL", &[[1.0, 0.0, 0.0]; 3]);
    gltf.attribute("TANGENT", &[[0.0, 1.0, 0.0, -1.0]; 3]);
    let expected = [[10.0, 0.0, 0.0], [10.0, 1.0, 0.0], [9.75, 0.75, 0.0]];
    let merged = gltf.model().merged().unwrap();
    assert_near(&merged.positions, &expected);
    let [most, least] = [3.0, 1.0].map(|it: f32| it / 10f32.sqrt());
    let normals = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [most, least, 0.0]];
    assert_near(&merged.normals.unwrap(), &normals);
    assert_near(
        &merged.tangents.unwrap(),
        &normals.map(|[x, y, _]| [-y, x, 0.0, -1.0]),
    );
    assert_eq!(merged.joints.unwrap()[2], [0, 1, 0, 0]);
    assert_eq!(merged.weights.unwrap()[2], [0.75, 0.25, 0.0, 0.0]);

    // Joints that the scene leaves out still have their places.
    gltf.json["scenes"][0]["nodes"] = json!([0]);
    assert_near(&gltf.model().merged().unwrap().positions, &expected);
}

#[test]
fn inverse_bind_matrices_undo_the_pose_and_the_quantizing() {
    let mut gltf = skinned();
    let view = gltf.view(&[[0, 0, 0, 0], [200, 0, 0, 0], [0, 200, 0, 0]].concat());
    gltf.json["bufferViews"][view]["byteStride"] = 4.into();
    gltf.primitive()["attributes"]["POSITION"] = gltf.accessor(view, U8, "VEC3", 3).into();
    let s = 1.0 / 200.0;
    let first = [
        [s, 0., 0., 0.],
        [0., s, 0., 0.],
        [0., 0., s, 0.],
        [-10., 0., 0., 1.],
    ];
    let second = [
        [0., -s, 0., 0.],
        [s, 0., 0., 0.],
        [0., 0., s, 0.],
        [0., 10., 0., 1.],
    ];
    let view = gltf.view(&float_bytes([first, second].as_flattened().as_flattened()));
    gltf.json["skins"][0]["inverseBindMatrices"] = gltf.accessor(view, F32, "MAT4", 2).into();
    assert_near(&gltf.model().merged().unwrap().positions, &TRIANGLE);
}

#[test]
fn every_set_of_joints_moves_a_vertex_and_the_heaviest_four_are_kept() {
    let mut gltf = Gltf::of(&TRIANGLE);
    let joint = |z| json!({ "translation": [0, 0, z] });
    gltf.json["nodes"] = json!([{ "mesh": 0, "skin": 0 }, joint(0), joint(10), joint(100)]);
    gltf.json["skins"] = json!([{ "joints": [1, 2, 3] }]);
    gltf.joints(0, &[[0, 0, 0, 1], [1, 0, 0, 0], [0; 4]]);
    gltf.attribute("WEIGHTS_0", &[[0.2, 0.2, 0.2, 0.1], [0.0; 4], [0.0; 4]]);
    gltf.joints(1, &[[2, 0, 0, 0]; 3]);
    let only = |weight| [weight, 0.0, 0.0, 0.0];
    gltf.attribute("WEIGHTS_1", &[0.3, 0.0, 1.0].map(only));
    let part = gltf.model().parts.remove(0);
    assert_near(
        &part.positions,
        &[[0.0, 0.0, 31.0], [1.0, 0.0, 10.0], [0.0, 1.0, 100.0]],
    );
    assert_eq!(
        part.joints.unwrap(),
        [[2, 0, 0, 0], [1, 0, 0, 0], [2, 0, 0, 0]]
    );
    let shared = [3.0, 2.0, 2.0, 2.0].map(|it| it / 9.0);
    assert_near(&part.weights.unwrap(), &[shared, only(1.0), only(1.0)]);
}

#[test]
fn mirroring_joints_keep_the_front_in_front() {
    let mut gltf = skinned();
    gltf.json["nodes"][1]["scale"] = json!([-1, 1, 1]);
    gltf.json["nodes"][2] = json!({});
    gltf.attribute("NORMAL", &[[0.0, 0.0, 1.0]; 3]);
    gltf.attribute("TANGENT", &[[1.0, 0.0, 0.0, 1.0]; 3]);
    let merged = gltf.model().merged().unwrap();
    assert_near(&merged.computed_normals(), &[[0.0, 0.0, 1.0]; 3]);
    assert_near(&merged.normals.unwrap(), &[[0.0, 0.0, 1.0]; 3]);
    assert_near(&merged.tangents.unwrap(), &[[-1.0, 0.0, 0.0, -1.0]; 3]);
}

#[test]
fn a_mesh_follows_its_node_unless_it_has_both_a_skin_and_joints() {
    let mut gltf = skinned();
    gltf.json["scenes"][0]["nodes"] = json!([3, 4, 0]);
    let rigid = json!({ "primitives": [{ "attributes": { "POSITION": 0 } }] });
    gltf.push("meshes", rigid);
    gltf.push("nodes", json!({ "mesh": 0, "translation": [0, 0, 1] }));
    gltf.push(
        "nodes",
        json!({ "mesh": 1, "skin": 0, "translation": [0, 0, 2] }),
    );
    let merged = gltf.model().merged().unwrap();
    assert_near(
        &[0, 3, 6].map(|vertex| merged.positions[vertex]),
        &[[0.0, 0.0, 1.0], [0.0, 0.0, 2.0], [10.0, 0.0, 0.0]],
    );
    let weights = merged.weights.unwrap();
    assert_eq!([0, 3, 6].map(|vertex| weights[vertex][0]), [1.0, 0.0, 1.0]);
}

#[test]
fn morph_targets_count_at_the_weights_of_the_node_or_else_the_mesh() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.attribute("NORMAL", &[[0.0, 0.0, 1.0]; 3]);
    let [up, aside] = [[0.0, 0.0, 4.0], [2.0, 0.0, 0.0]].map(|by| gltf.vectors(&[by; 3]));
    gltf.primitive()["targets"] =
        json!([{ "POSITION": up }, { "POSITION": aside, "NORMAL": aside }]);
    gltf.json["meshes"][0]["weights"] = json!([0.25, 0]);
    gltf.json["scenes"] = json!([]);
    gltf.json["nodes"] = json!([{ "mesh": 0 }, { "mesh": 0, "weights": [-1, 0.5] }, { "mesh": 0 }]);
    let model = gltf.model();
    assert_eq!(
        Vec::from_iter(model.nodes.iter().map(|it| it.part)),
        [0, 1, 0]
    );
    let [first, second] = &model.parts[..] else {
        panic!("{model:?}");
    };
    assert_eq!(first.positions, TRIANGLE.map(|[x, y, _]| [x, y, 1.0]));
    assert_eq!(
        second.positions,
        TRIANGLE.map(|[x, y, _]| [x + 1.0, y, -4.0])
    );
    let leaning = [FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    assert_near(second.normals.as_ref().unwrap(), &[leaning; 3]);
}

#[test]
fn a_morph_comes_before_the_skin() {
    let mut gltf = skinned();
    gltf.primitive()["targets"] = json!([{ "POSITION": gltf.vectors(&[[2.0, 0.0, 0.0]; 3]) }]);
    gltf.json["meshes"][0]["weights"] = json!([1]);
    assert_near(&gltf.model().parts[0].positions[1..2], &[[10.0, 3.0, 0.0]]);
}

#[test]
fn each_instance_is_placed_inside_its_node() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.json["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]);
    gltf.json["nodes"] = json!([{ "mesh": 0, "scale": [2, 2, 2], "children": [1] }, { "mesh": 0 }]);
    let turns = gltf.view(&[[0, 0, 0, 127], [0, 0, 90, 90], [0, 0, 0, 127]].concat());
    let turns = gltf.accessor(turns, I8, "VEC4", 3);
    gltf.json["accessors"][turns]["normalized"] = true.into();
    let attributes = json!({
        "TRANSLATION": gltf.vectors(&[[0.0, 0.0, 1.0], [5.0, 0.0, 0.0], [0.0; 3]]),
        "ROTATION": turns,
        "SCALE": gltf.vectors(&[[1.0; 3], [3.0, 1.0, 1.0], [0.0; 3]]),
        "_ID": 99,
    });
    gltf.instances(attributes);
    let model = gltf.model();
    assert_eq!(model.parts.len(), 1);
    let merged = model.merged().unwrap();
    assert_eq!(merged.node_indices.unwrap(), [0, 0, 0, 0, 0, 0, 1, 1, 1]);
    assert_near(
        &[1, 4, 7].map(|vertex| merged.positions[vertex]),
        &[[2.0, 0.0, 2.0], [10.0, 6.0, 0.0], [2.0, 0.0, 0.0]],
    );
}

#[test]
fn a_bad_pose_is_named_with_its_place() {
    let edits: [fn(&mut Gltf); 12] = [
        |gltf| gltf.json["nodes"][0]["skin"] = 1.into(),
        |gltf| gltf.json["skins"][0]["joints"] = json!([1]),
        |gltf| gltf.json["skins"][0]["joints"] = json!([1, 7]),
        |gltf| gltf.json["skins"][0]["inverseBindMatrices"] = 0.into(),
        |gltf| {
            let one = gltf.accessor(0, F32, "MAT4", 1);
            gltf.json["skins"][0]["inverseBindMatrices"] = one.into();
        },
        |gltf| {
            let many = gltf.accessor(0, F32, "MAT4", 1 << 40);
            gltf.json["skins"][0]["inverseBindMatrices"] = many.into();
        },
        |gltf| {
            gltf.json["scenes"][0]["nodes"] = json!([0]);
            gltf.json["nodes"][2]["children"] = json!([1]);
        },
        |gltf| gltf.attribute("JOINTS_0", &[[0.5; 4]; 3]),
        |gltf| gltf.attribute("WEIGHTS_0", &[[f32::NAN; 4]; 3]),
        |gltf| {
            gltf.primitive()["targets"] = json!([{ "POSITION": gltf.vectors(&[[0.0; 3]]) }]);
            gltf.json["meshes"][0]["weights"] = json!([1]);
        },
        |gltf| {
            let one = gltf.vectors(&[[0.0; 3]]);
            gltf.instances(json!({ "TRANSLATION": 0, "SCALE": one }));
        },
        |gltf| {
            let many = gltf.accessor(0, F32, "VEC3", 1 << 40);
            gltf.instances(json!({ "TRANSLATION": many }));
        },
    ];
    let said = edits.map(|edit| {
        let mut gltf = skinned();
        edit(&mut gltf);
        refusal(&gltf)
    });
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn posing_is_counted_against_its_limit() {
    let mut gltf = skinned();
    gltf.primitive()["targets"] = json!([{ "POSITION": 0 }, { "POSITION": 0 }]);
    gltf.json["meshes"][0]["weights"] = json!([1, 0]);
    // Three vertices twice, two joints, and a target with no weight.
    let mut limits = Limits::default();
    limits.model.max_influences = 9;
    load_within(&gltf.glb(), &limits).unwrap();
    limits.model.max_influences = 8;
    assert_eq!(
        load_within(&gltf.glb(), &limits).unwrap_err().to_string(),
        "m.glb: the model has 9 influences, over the limit of 8 (`max_influences`)"
    );
}
