//! Completion, hover and definitions in WGSL, nearly all of it half typed.

use serde_json::json;

use crate::client::{Client, SHADER, YAML, kernel};

const BINDINGS: &str = "\
determinism: float_order
bindings:
  - { name: heights, access: read }
  # Every body in the scene.
  - name: bodies
    element: Body
  - { name: kept, element: Body, capacity: 8, append: true }
params:
  - { name: gain, default: 2, range: [0, 4] }
  - { name: wraps, type: bool }
specialize:
  - { name: MODE, options: [fast, exact] }
  - { name: KEEP, kind: source, default: 'true' }
";
const COMMON: &str = "\
struct Motion { velocity: vec3f }
alias Moving = Motion;
struct Body {
    mass: f32, // In kilograms.
    motion: Moving,
}
// The first body.
fn first() -> Body { return bodies[0]; }
";

fn project() -> Client {
    Client::start(&[
        (SHADER, &body("")),
        (YAML, BINDINGS),
        ("lib/common.wgsl", COMMON),
    ])
}

/// An entry point that is never closed. The statements are on its fourth line.
fn body(statements: &str) -> String {
    let head = "@compute @workgroup_size(1)\nfn main(@builtin(global_invocation_id) id: vec3u) {";
    format!("#include \"lib/common.wgsl\"\n{head}\n{statements}")
}

fn assert_offers(labels: &[String], present: &str, absent: &str) {
    let has = |name: &&str| labels.iter().any(|label| label == name);
    assert_eq!(
        Vec::from_iter(present.split(' ').filter(|it| !has(it))),
        [""; 0],
        "missing"
    );
    assert_eq!(
        Vec::from_iter(absent.split(' ').filter(has)),
        [""; 0],
        "not wanted"
    );
}

#[test]
fn completion_has_what_is_in_scope() {
    let labels = project().labels(
        SHADER,
        &body("{ let gone = 1; } let near = 2; if (near < he‸\nlet later = 3;"),
    );
    assert_eq!(labels[..2], ["near", "id"]);
    assert_offers(
        &labels,
        "heights heights_get heights_len bodies_len kept_append kept_store params MODE MODE_fast KEEP \
         zero_n zero_extent zero_print zero_assert random_f32 Body first clamp vec3f for",
        "gone later heights_set bodies_get gain zero_size ZeroComputeParams zeroTraceAny",
    );
}

#[test]
fn each_generated_name_that_is_offered_compiles() {
    let yaml = "bindings: [{ name: mesh, kind: vertices }, { name: table, kind: columns }, \
                { name: scene, kind: acceleration_structure }]";
    let mut client = Client::start(&[(SHADER, &kernel("")), (YAML, yaml)]);
    let labels = client.labels(SHADER, &kernel("‸"));
    assert_offers(
        &labels,
        "zeroVertexUv zeroSetVertexUv zeroTraceAny ZeroHit ZeroCamera table_set_vec3 table_count",
        "params scene zero_trace zero_unfold zeroVertexLayout zeroRaySurfaces ZeroBoxRay",
    );
    let items = client.ask("completion", SHADER, &kernel("‸"));
    let details = items
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|it| it["detail"].as_str());
    let mut calls = String::new();
    for signature in details.filter_map(|it| it.strip_prefix("fn ")) {
        let (name, rest) = signature.split_once('(').unwrap();
        let parameters = rest.split(')').next().unwrap();
        let names = parameters.split(' ').filter_map(|it| it.strip_suffix(':'));
        if !matches!(name, "main" | "zero_print") {
            let arguments = Vec::from_iter(names).join(", ");
            calls += &format!("fn call_{name}({parameters}) {{ {name}({arguments}); }}\n");
        }
    }
    assert!(calls.lines().count() > 60, "{calls}");
    client.edit(
        SHADER,
        &format!("#include <noise>\n#include <color>\n{calls}{}", kernel("")),
    );
    assert_eq!(client.diagnostics(SHADER), [""; 0]);
}

#[test]
fn completion_after_a_dot_follows_types() {
    let mut client = project();
    for (typed, expected) in [
        ("params.‸", "gain wraps"),
        ("let x = 1.0 + params.ga‸in;", "gain wraps"),
        ("bodies[min(id.x, 2u)].‸", "mass motion"),
        ("let b = first(); b.motion.‸", "velocity"),
        ("let p = &bodies[0]; (*p).motion.velocity.‸", "x y z"),
        ("var pair: array<Body, 2>; pair[1].‸", "mass motion"),
        ("} fn push(b: ptr<function, Body>) { b.‸", "mass motion"),
        ("vec2<f32>(1.0).‸", "x y"),
        ("let params = id; params.‸", "x y z"),
        (
            "} const a = b; const b = a; alias R = R; var r: R; fn f() { a.x + r.‸",
            "",
        ),
        ("let x = 1.‸", ""),
        ("// params.‸", ""),
        ("/* params.‸", ""),
        ("zero_print(\"params.‸\");", ""),
        ("zero_print(\"open\nparams.‸", "gain wraps"),
        ("let he‸", ""),
    ] {
        assert_eq!(
            client.labels(SHADER, &body(typed)).join(" "),
            expected,
            "{typed}"
        );
    }
    assert_offers(
        &client.labels(SHADER, "@‸"),
        "compute workgroup_size",
        "params",
    );
    assert_offers(
        &client.labels(SHADER, "fn f(@builtin(‸"),
        "workgroup_id",
        "params",
    );
}

#[test]
fn a_library_function_brings_its_include() {
    let mut client = project();
    let mut edits = |text: &str| {
        let items = client.ask("completion", SHADER, text);
        let item = items
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["label"] == "random_f32");
        item.unwrap()["additionalTextEdits"][0]["newText"].clone()
    };
    assert_eq!(edits("fn f() { rand‸"), "#include <random>\n");
    assert_eq!(edits("#include <noise>\nfn f() { rand‸"), json!(null));
}

#[test]
fn includes_are_completed() {
    let mut client = project();
    client.write("a.computeShader/own.wgsl", "");
    assert_eq!(
        client.labels(SHADER, "#include <‸"),
        ["random", "noise", "color"]
    );
    assert_offers(
        &client.labels(SHADER, "#include \"‸\""),
        "lib own.wgsl",
        "shader.wgsl README.md",
    );
    assert_eq!(client.labels(SHADER, "#include \"lib/co‸"), ["common.wgsl"]);
    assert_eq!(client.labels(SHADER, "#include \"../../‸"), [""; 0]);
}

#[test]
fn hover_shows_the_declaration_and_where_it_comes_from() {
    let mut client = project();
    let mut hover = |typed| client.hover(SHADER, &body(typed));
    assert_eq!(
        hover("bod‸ies["),
        "```wgsl\nvar<storage, read_write> bodies: array<Body>\n```\n\n\
         ```yaml\n# Every body in the scene.\n- name: bodies\n  element: Body\n```"
    );
    for (typed, parts) in [
        (
            "heights_get‸(",
            ["fn heights_get(i: u32) -> f32\n", "Gives an element"],
        ),
        (
            "params.‸gain *",
            ["gain: f32\n", "default: 2, range: [0, 4]"],
        ),
        ("if params.wr‸aps", ["wraps: bool\n", "name: wraps"]),
        ("par‸ams", [".gain: f32\n", ".wraps: bool\n"]),
        (
            "zero_ex‸tent(",
            ["fn zero_extent() -> vec3<u32>\n", "each axis"],
        ),
        (
            "random_f‸32(",
            [
                "// A number in [0, 1).\nfn random_f32(",
                "`#include <random>`",
            ],
        ),
        ("fir‸st(", ["// The first body.\n", "fn first() -> Body\n"]),
        ("first().ma‸ss", ["// In kilograms.\n", "mass: f32\n"]),
        (
            "let n = min(1, 2); ‸n",
            ["```wgsl\n", "let n = min(1, 2)\n"],
        ),
        ("if KE‸EP", ["source parameter", "kind: source"]),
    ] {
        let shown = hover(typed);
        assert!(
            parts.iter().all(|part| shown.contains(part)),
            "{typed}: {shown}"
        );
    }
    assert_eq!(hover("// bod‸ies"), "");
}

#[test]
fn the_authors_text_stays_inside_its_code_block() {
    let text =
        "// [a](b) <img src=x> \u{1b}[31m ```\nconst A = 1 /*\n```\n# big\n*/ + 2;\nconst B = ‸A;";
    assert_eq!(
        project().hover(SHADER, text),
        "```wgsl\n// [a](b) <img src=x> \\u{1b}[31m ```\nconst A = 1 /*\n\\```\n# big\n*/ + 2\n```"
    );
    let mut plain = Client::connect(&[(SHADER, ""), (YAML, BINDINGS)]);
    plain.initialize(json!({}));
    let hover = plain.ask("hover", SHADER, "const ‸A = 1;");
    assert_eq!(
        hover["contents"],
        json!({ "kind": "plaintext", "value": "const A = 1" })
    );
}

#[test]
fn definitions_lead_to_the_bindings_and_into_includes() {
    let mut client = project();
    for (typed, expected) in [
        ("bod‸ies[", "a.computeShader/bindings.yaml 4:10-16"),
        ("heights_l‸en(", "a.computeShader/bindings.yaml 2:12-19"),
        ("params.wr‸aps", "a.computeShader/bindings.yaml 9:12-17"),
        ("MODE_fa‸st", "a.computeShader/bindings.yaml 11:12-16"),
        ("fir‸st(", "lib/common.wgsl 7:3-8"),
        ("first().motion.vel‸ocity", "lib/common.wgsl 0:16-24"),
        (
            "let bodies = 1; bod‸ies",
            "a.computeShader/shader.wgsl 3:4-10",
        ),
        (
            "} fn bodies_len() {} fn f() { bodies_l‸en(",
            "a.computeShader/shader.wgsl 3:5-15",
        ),
        ("cla‸mp(", ""),
        ("zero_‸n(", ""),
    ] {
        assert_eq!(client.definition(SHADER, &body(typed)), expected, "{typed}");
    }
    assert_eq!(
        client.definition(SHADER, "#inc‸lude \"lib/common.wgsl\""),
        "lib/common.wgsl 0:0-0"
    );
    assert_eq!(client.definition(SHADER, "#include \"no‸ne.wgsl\""), "");
}

#[test]
fn an_include_has_the_names_of_the_shader_that_uses_it() {
    let mut client = project();
    assert_eq!(
        client.labels("lib/common.wgsl", "fn f() { params.‸"),
        ["gain", "wraps"]
    );
    let alone = client.labels("lib/spare.wgsl", "#include \"common.wgsl\"\nfn own() { ‸");
    assert_offers(&alone, "own f zero_n", "params ZeroCamera");
}

#[test]
fn a_half_typed_entry_costs_only_its_own_name() {
    let mut client = project();
    for entry in [
        "- na",
        "- { name: new, ",
        "- name: new\n    kind: tex",
        "- name: 'new",
        "-",
        "- name: new\n    acc",
    ] {
        client.type_in(
            YAML,
            &format!("bindings:\n  - name: a\n  {entry}\n  - name: b\nparams:\n  - name: gain\n"),
        );
        assert_eq!(
            client.labels(SHADER, "fn f() { params.‸"),
            ["gain"],
            "{entry}"
        );
        assert_offers(&client.labels(SHADER, "fn f() { ‸"), "a_get b_get", "new");
    }
    client.type_in(YAML, "bindings:\n  - na\nparams:\n  - name: gain\n");
    assert_eq!(
        client.definition(SHADER, "fn f() { params.‸gain"),
        format!("{YAML} 3:10-14")
    );
}
