//! The types of params: their spellings, defaults and ranges, and what each takes.

use compute_schema::{ParamType, Schema, Value};
use serde_json::json;

use crate::{only_error, parse};

fn with_param(keys: &str) -> String {
    format!("bindings: []\nparams: [{{ name: p, {keys} }}]")
}

fn fit(ty: &str, value: impl Into<Value>) -> Result<Vec<f64>, String> {
    match ParamType::from_name(ty).unwrap().fit("p", &value.into()) {
        Ok(fitted) => Ok(fitted.numbers().collect()),
        Err(error) => Err(error.to_string()),
    }
}

#[test]
fn each_type_is_read_from_its_own_name_and_from_wgsls() {
    for ty in ParamType::all() {
        assert_eq!(ParamType::from_name(&ty.to_string()), Some(ty));
        let stored = ParamType::from_name(&ty.stored_wgsl()).unwrap();
        assert_eq!(
            stored == ty,
            ![ParamType::BOOL, ParamType::COLOR].contains(&ty)
        );
    }
    for (spelt, name) in [
        ("f32", "float"),
        ("U32", "uint"),
        ("vec2u", "vec2u"),
        ("vec3<i32>", "vec3i"),
        ("vec4< f32 >", "vec4"),
        ("vec3f", "vec3"),
        ("mat4x4f", "mat4"),
        ("mat4x3<f32>", "mat4x3"),
    ] {
        let schema = parse(&with_param(&format!("type: {spelt}")));
        assert_eq!(schema.params[0].ty().to_string(), name);
    }
    let refused = "f16 vec5 vec3h vec3<bool> vec3f<f32> mat4x4i mat4x mat1 f32<f32> vec vec3<f32";
    for name in refused.split(' ') {
        assert_eq!(ParamType::from_name(name), None, "{name}");
    }
}

#[test]
fn defaults_and_ranges_serialize_as_they_parse() {
    for (keys, default) in [
        ("type: uint, default: 0xffffffff", json!(u32::MAX)),
        ("type: bool", json!(false)),
        ("type: bool, default: true", json!(true)),
        ("type: vec2, range: [-1, 1]", json!([0.0, 0.0])),
        ("type: vec3, default: [0.1, 2, -3]", json!([0.1, 2.0, -3.0])),
        ("type: vec2i, default: [-1, 2]", json!([-1, 2])),
        (
            "type: color, default: [2, 0, 0.5]",
            json!([2.0, 0.0, 0.5, 1.0]),
        ),
        (
            "type: color, default: '#ff000000'",
            json!([1.0, 0.0, 0.0, 0.0]),
        ),
        (
            "type: mat3",
            json!([1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]),
        ),
        ("type: mat2x3", json!([1.0, 0.0, 0.0, 0.0, 1.0, 0.0])),
    ] {
        let written = json!(parse(&with_param(keys)));
        assert_eq!(written["params"][0]["default"], default, "{keys}");
        assert_eq!(json!(parse(&written.to_string())), written, "{keys}");
    }
    let ranged = parse(&with_param("type: int, range: [1, 0x10]"));
    assert_eq!(json!(ranged)["params"][0]["range"], json!([1.0, 16.0]));
}

#[test]
fn a_default_or_a_range_that_does_not_suit_the_type_is_one_error() {
    for (keys, part) in [
        ("type: uint, default: -1", "a `uint` runs from 0"),
        (
            "type: bool, default: 1",
            "must be `true` or `false`, but is `1`",
        ),
        (
            "type: vec3, default: 1",
            "must be a list of 3 numbers, but is `1`",
        ),
        (
            "type: vec3, default: [1, 2]",
            "3 numbers, but is a list of 2 numbers",
        ),
        (
            "type: vec2u, default: [1, 2.5]",
            "`2.5` cannot be the default",
        ),
        ("type: vec2, default: [1, .nan]", "finite"),
        (
            "type: mat2, default: [[1, 0], [0, 1]]",
            "a flat list of numbers",
        ),
        ("type: color, default: '#f80'", "`\"#rrggbb\"` in quotes"),
        ("type: color, default: ", "in quotes, but is empty"),
        ("type: colour, default: '#ff8800'", "did you mean `color`?"),
        ("range: [1, 0]", "the lower one first"),
        ("range: [0, .inf]", "two finite numbers"),
        ("range: 1", "`[low, high]`"),
        ("type: bool, range: [0, 1]", "this param is a `bool`"),
    ] {
        let error = only_error(&with_param(keys)).to_string();
        assert!(error.contains(part), "{keys}: {error}");
    }
}

#[test]
fn a_colour_is_linear_and_opaque_unless_it_says_otherwise() {
    // sRGB's 128 and 10, from the standard's two branches.
    let grey = fit("color", "#80FF0a80").unwrap();
    for (lane, expected) in std::iter::zip(grey, [0.215_860_5, 1.0, 0.003_035_27, 0.501_960_8]) {
        assert!((lane - expected).abs() < 1e-7, "{lane} for {expected}");
    }
    assert_eq!(fit("color", "#00ff00").unwrap(), [0.0, 1.0, 0.0, 1.0]);
    let vector = Value::Vector([0.5, 2.0, 0.0]);
    assert_eq!(fit("color", vector).unwrap(), [0.5, 2.0, 0.0, 1.0]);
    for text in ["ff8800", "#+f8800", "#ff880", "#ff8800001", "#", "#ffé00"] {
        assert_eq!(Value::from(text), Value::OtherText, "{text}");
    }
}

#[test]
fn a_value_of_the_wrong_shape_names_the_param_and_what_it_takes() {
    assert_eq!(
        fit("vec2", Value::Vector([1.0, 2.0, 0.0])).unwrap(),
        [1.0, 2.0]
    );
    let refusals = [
        fit("float", true),
        fit("float", [1.0]),
        fit("uint", -1),
        fit("bool", 1),
        fit("vec2", Value::Vector([1.0, 2.0, 3.0])),
        fit("vec2", [1, 2, 0]),
        fit("vec3", 1),
        fit("vec3i", [1.0, 2.5, 3.0]),
        fit("vec3", [1.0, 1e39, 3.0]),
        fit("vec4", Value::Vector([1.0, 2.0, 3.0])),
        fit("vec4", "#ff8800"),
        fit("color", "red"),
        fit("mat3", [[0.0; 4]; 4]),
        fit("mat4", [0.0; 17]),
    ];
    insta::assert_snapshot!(
        "param_refusals",
        refusals.map(Result::unwrap_err).join("\n")
    );
}

#[test]
fn a_hidden_param_follows_the_authors_and_may_fill_their_padding() {
    let mut schema = parse(&with_param("type: vec3"));
    schema.push_hidden_param("zero_a", ParamType::UINT);
    schema.push_hidden_param("zero_b", ParamType::UINT);
    let places = Vec::from_iter(schema.params.iter().map(|param| param.words()));
    assert_eq!(places, [0..3, 3..4, 4..5]);
    assert_eq!(schema.params_size(), 32);
    assert_eq!(schema.declared_params().len(), 1);
}

#[test]
fn a_size_takes_a_uint_and_no_vector() {
    let sized =
        |ty| format!("bindings: [{{ name: a, count: p }}]\nparams: [{{ name: p, type: {ty} }}]");
    parse(&sized("uint"));
    let error = only_error(&sized("vec2u")).to_string();
    assert!(error.contains("`p` is a `vec2u` param"), "{error}");
}

#[test]
fn a_uniform_spends_no_storage_slot() {
    let buffers = String::from_iter((0..8).map(|index| format!("{{ name: b{index} }}, ")));
    let text = format!("bindings: [{buffers}{{ name: view, kind: uniform, element: View }}]");
    let written = json!({ "name": "view", "kind": "uniform", "element": "View" });
    assert_eq!(json!(Schema::parse(&text).unwrap())["bindings"][8], written);
}

#[cfg(feature = "glam")]
#[test]
fn glams_matrices_go_by_column() {
    let moved = glam::Mat4::from_translation(glam::vec3(1.0, 2.0, 3.0));
    assert_eq!(fit("mat4", moved).unwrap()[12..], [1.0, 2.0, 3.0, 1.0]);
    assert_eq!(
        fit("vec2u", glam::uvec2(1, u32::MAX)).unwrap(),
        [1.0, 4_294_967_295.0]
    );
}
