//! Completion, hover and definitions in `bindings.yaml`.

use crate::client::{Client, SHADER, YAML};

fn project() -> Client {
    Client::start(&[
        (SHADER, "struct Body { mass: f32 }"),
        (YAML, "bindings: []"),
    ])
}

#[test]
fn keys_and_values_are_completed() {
    let mut client = project();
    for (typed, expected) in [
        (
            "bindings: []\nparams: []\n‸",
            "specialize workgroup determinism checks",
        ),
        ("determinism: ‸", "exact float_order"),
        ("checks:\n  race: false\n  ‸", "bounds nan"),
        ("checks: { race: ‸", "true false"),
        ("params:\n  - ‸", "name type default range"),
        (
            "params:\n- name: a\n  type: int\n- name: b\n  t‸\n  default: 1",
            "type range",
        ),
        ("params:\n  - { name: a, range: [0, ‸", ""),
        (
            "params: [{ name: a, type: int }, { range: [0, 1], ‸ }]",
            "name type default",
        ),
        (
            "bindings:\n  - name: a\n    kind: storage2d\n    ‸",
            "access format",
        ),
        (
            "bindings:\n  - { name: a, kind: columns, access: r‸ }",
            "read read_write",
        ),
        ("bindings:\n  - name: a\n    stride: ‸", "12 16"),
        ("bindings:\n  - name: ‸", ""),
        ("bindings:\n  # ‸", ""),
    ] {
        assert_eq!(client.labels(YAML, typed).join(" "), expected, "{typed}");
    }
    let formats = client.labels(YAML, "bindings:\n  - { name: a, format: ‸");
    assert!(formats.contains(&"rgba8unorm".into()), "{formats:?}");
    let elements = client.labels(YAML, "bindings:\n  - name: a\n    element: ‸");
    assert!(
        elements[0] == "Body" && elements.contains(&"vec4f".into()),
        "{elements:?}"
    );
}

#[test]
fn a_key_is_explained_and_an_element_leads_to_its_struct() {
    let mut client = project();
    let hover = client.hover(YAML, "bindings:\n  - { name: a, str‸ide: 12");
    assert_eq!(hover, "The bytes of each vec3.");
    let text = "bindings:\n  - { name: a, element: Bo‸dy }";
    assert_eq!(
        client.hover(YAML, text),
        "```wgsl\nstruct Body { mass: f32 }\n```"
    );
    assert_eq!(client.definition(YAML, text), format!("{SHADER} 0:7-11"));
    let hover = client.hover(YAML, "bindings:\n  - name: ‸a");
    assert!(
        hover.contains("var<storage, read_write> a: array<f32>"),
        "{hover}"
    );
}
