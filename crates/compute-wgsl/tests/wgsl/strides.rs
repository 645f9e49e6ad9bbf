//! Which vec3 bindings are flat.

use compute_schema::Vec3Stride::{self, Flat, Padded};
use compute_wgsl::{Limits, Profile, Shader};

use crate::support::{Folder, assert_error, compile, program};

const POS: &str = "bindings: [{ name: pos, element: vec3<f32> }]";

/// naga checks the answer too: a direct use that was taken for flat does not compile.
#[track_caller]
fn check(expected: Vec3Stride, top: &str, body: &str) {
    let shader = Shader::from_text(POS, &program(top, body)).unwrap();
    assert_eq!(shader.vec3_stride(0), Some(expected), "{top} {body}");
    let compiled = shader.compile(&Profile::portable()).unwrap();
    assert_eq!(
        compiled.buffers[0].as_ref().unwrap().stride,
        expected.bytes()
    );
}

#[test]
fn any_use_of_the_variable_itself_pads_it() {
    for body in [
        "pos[0] = vec3f();",
        "pos /* gap */ [0].x = 1.0;",
        "(pos)[0] = vec3f();",
        "let p = &pos; (*p)[0] = vec3f();",
        "let n = arrayLength(&pos);",
        "let pos = pos[0].x;",
        "var<function> pos: vec3f = pos[0];",
        "{ let pos = 1; } pos[0] = vec3f();",
        "for (var pos = 0; pos < 2; pos++) { { } } pos[0] = vec3f();",
        "if true { let pos = 1; } else { pos[0] = vec3f(); }",
        "switch 1 { case 0: { let pos = 1; } default: { pos[0] = vec3f(); } }",
        "let a = 1; let b = a < i32(pos[0].x) || a > 2;",
    ] {
        check(Padded, "", body);
    }
    check(
        Padded,
        "fn a(pos: f32) {} fn b() -> vec3f { return pos[0]; }",
        "",
    );
}

#[test]
fn what_only_shares_the_name_leaves_it_flat() {
    for body in [
        "",
        "pos_set(0u, pos_get(1u) * f32(pos_len()));",
        "// pos[0]\n/* /* */ pos[1] */",
        "let pos = pos_get(0u); let x = pos[0];",
        "var pos: array<f32, 2>; { pos[0] = 1.0; }",
        "const pos = array(1, 2); let x = pos[0];",
        "for (var pos = vec2i(); pos[0] < 2; pos[0]++) { { } let x = pos[1]; }",
        "loop { let pos = vec2i(); continuing { break if pos[0] == 0; } }",
        "let position = vec2i(); let épos = position; let x = épos[0];",
    ] {
        check(Flat, "", body);
    }
    check(
        Flat,
        "struct P { pos: vec3f }",
        "var p: P; p.pos[0] = p. pos[1];",
    );
    check(
        Flat,
        "fn first(a: i32, pos: vec3f) -> f32 { return pos[0]; }",
        "",
    );
}

#[test]
fn a_built_in_value_is_no_use_of_a_binding_with_its_name() {
    let wgsl = "@fragment fn f(@builtin(position) p: vec4f) {}";
    let shader = Shader::from_text("bindings: [{ name: position, element: vec3f }]", wgsl).unwrap();
    assert_eq!(shader.vec3_stride(0), Some(Flat));
}

#[test]
fn a_use_in_an_include_counts() {
    let folder = Folder::new("#include \"a\"")
        .with("bindings.yaml", POS)
        .with("a", "fn f() { pos[0].x = 1.0; }");
    assert_eq!(
        folder.shader(&Limits::default()).unwrap().vec3_stride(0),
        Some(Padded)
    );
}

#[test]
fn only_an_array_of_a_literal_vec3_has_a_stride() {
    let yaml = "bindings:
      - { name: a, element: vec3f, stride: 16 }
      - { name: b, element: vec3f, array: false }
      - { name: c, element: vec4f }
      - { name: d, element: Point }
      - { name: e, kind: sampler }";
    let shader = Shader::from_text(yaml, "alias Point = vec3f;").unwrap();
    let strides: Vec<_> = (0..6).map(|index| shader.vec3_stride(index)).collect();
    assert_eq!(strides, [Some(Padded), None, None, None, None, None]);
}

#[test]
fn a_stride_of_12_refuses_direct_use_instead_of_changing_its_meaning() {
    let yaml = "bindings: [{ name: pos, element: vec3f, stride: 12 }]";
    for body in ["pos[0] *= 2.0;", "let n = arrayLength(&pos);"] {
        assert_eq!(
            Shader::from_text(yaml, &program("", body))
                .unwrap()
                .vec3_stride(0),
            Some(Flat)
        );
        assert_error(
            compile(yaml, &program("", body)),
            "shader.wgsl",
            3,
            &["`stride: 12`"],
        );
    }
    compile(
        yaml,
        &program("", "let pos = pos_get(0u); pos_set(1u, pos);"),
    )
    .unwrap();
}
