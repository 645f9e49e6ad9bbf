//! `zero_assert` and `zero_print`, as far as they go without a GPU.

use compute_wgsl::{Diagnostics, NoIncludes, Profile, Shader, SourceFile, naga};

const BINDINGS: &str = "bindings: [{ name: data }, { name: points, element: vec3<f32> }]";

/// `statements` are on line 3.
fn body(statements: &str) -> String {
    format!(
        "struct Pair {{ a: f32 }} fn nothing() {{}}\n\
         @compute @workgroup_size(1) fn main() {{ let x = data[0];\n{statements}\n}}"
    )
}

fn text(shader: &Shader) -> String {
    let generated = shader.generate(&Profile::portable()).unwrap();
    generated.validate(&Profile::portable()).unwrap();
    generated.text().to_owned()
}

fn errors(wgsl: &str) -> Diagnostics {
    let shader = Shader::from_text(BINDINGS, wgsl);
    (shader.and_then(|shader| shader.compile(&Profile::portable()))).expect_err(wgsl)
}

#[test]
fn unchecked_the_calls_leave_nothing_behind() {
    let with = "if x > 0.0 {zero_assert(zero_n() > 1u);}zero_print(\"{} ; }}\", points_get(0u));";
    let [with, without] =
        [with, "if x > 0.0 {}"].map(|it| Shader::from_text(BINDINGS, &body(it)).unwrap());
    assert_eq!(text(&with), text(&without));
    assert_eq!(text(&with.for_run()), text(&without.for_run()));
    naga::front::wgsl::parse_str(&text(&with)).unwrap();
}

#[test]
fn an_author_who_declares_the_names_keeps_them() {
    let wgsl =
        body("zero_print(1u); let zero_assert = 2; // zero_assert(") + " fn zero_print(n: u32) {}";
    assert!(text(&Shader::from_text(BINDINGS, &wgsl).unwrap()).contains(&wgsl));
}

#[test]
fn a_malformed_call_is_an_error_at_its_line() {
    let many = format!("zero_print(\"{}\"{});", "{}".repeat(17), ", x".repeat(17));
    let long = format!("zero_print(\"{}\");", "a".repeat(1025));
    let cases = [
        (
            "zero_print(\"{} {}\", x);",
            12,
            "the string has 2 `{}`, and the call gives 1 value",
        ),
        (
            "zero_print(\"\", x, x);",
            12,
            "the string has 0 `{}`, and the call gives 2 values",
        ),
        ("zero_print(x);", 1, "takes a string first"),
        ("zero_print();", 1, "takes a string first"),
        ("zero_print(\"{x}\");", 12, "a bare `{}`"),
        ("zero_print(\"\\q\");", 12, "the only escapes"),
        (
            "zero_print(\"{}\", \"x\");",
            18,
            "a string can only be the first",
        ),
        (
            "zero_print(\"{}\", mat2x2f());",
            18,
            "and this is `mat2x2<f32>`",
        ),
        ("zero_print(\"{}\", Pair(x));", 18, "and this is `Pair`"),
        ("zero_print(\"{}\", &data[0]);", 18, "and this is `ptr<"),
        ("zero_print(\"{}\", nothing());", 18, "return"),
        ("zero_print(\"{}\", y);", 18, "`y`"),
        ("zero_print(\"{}\", points[0]);", 18, "`points` is flat"),
        (
            "zero_print(\"x = {}, x);\nzero_print(\"#\");",
            12,
            "not closed on its line",
        ),
        ("zero_print(\"x\\\");", 12, "not closed on its line"),
        ("zero_assert(x);", 13, "takes a `bool`, and this is `f32`"),
        (
            "zero_assert(vec2(x) > vec2(x));",
            13,
            "and this is `vec2<bool>`",
        ),
        ("zero_assert();", 1, "takes one condition"),
        ("zero_assert(true, true);", 1, "takes one condition"),
        ("zero_assert(true)", 1, "must end with `;`"),
        ("zero_assert(true;", 1, "not a list in parentheses"),
        (
            "zero_assert(true; data[0] = 1.0);",
            17,
            "cannot be part of a value",
        ),
        ("let y = zero_assert(true);", 9, "a statement of its own"),
        ("for (;zero_assert(true);) {}", 7, "a statement of its own"),
        (
            "} zero_assert(true); fn more() {",
            3,
            "a statement of its own",
        ),
        (&many, 98, "at most 16 values"),
        (&long, 12, "limit of 1024 bytes"),
    ];
    let wrong = cases.iter().filter_map(|&(statements, column, part)| {
        let errors = errors(&body(statements));
        let error = errors.first();
        let is_right = (&*error.file, error.line, error.column) == ("shader.wgsl", 3, column)
            && error.message.contains(part);
        (!is_right).then(|| format!("{statements}\n{errors}\n"))
    });
    assert_eq!(String::from_iter(wrong), "");
}

#[test]
fn a_malformed_call_does_not_hide_the_structs() {
    let shader = Shader::from_text(BINDINGS, &body("zero_print(\"{}\");")).unwrap();
    assert_eq!(shader.struct_layout("Pair").unwrap().size, 4);
}

#[test]
fn source_text_may_print() {
    let bindings = "bindings: [{ name: data }]\n\
                    specialize: [{ name: STEP, kind: source, default: 'zero_print(\"{}\", x)' }]";
    let shader = Shader::from_text(bindings, &body("STEP;")).unwrap();
    assert!(!text(&shader).contains("zero_print"));
}

#[test]
fn a_call_cannot_name_what_another_entry_point_binds() {
    let wgsl = "@group(0) @binding(0) var<storage, read_write> ours: u32;\n\
                @group(0) @binding(0) var<storage, read_write> theirs: u32;\n\
                @compute @workgroup_size(1) fn other() { theirs = 1u; }\n\
                @compute @workgroup_size(1) fn main() { ours = 1u; zero_assert(theirs == 1u); }";
    let file = SourceFile::new("both.wgsl", wgsl);
    let shader = Shader::from_complete(file, None, &NoIncludes, &Default::default()).unwrap();
    let errors = shader.compile(&Profile::portable()).unwrap_err();
    assert!(
        errors[0].message.starts_with("`theirs` is not bound"),
        "{errors}"
    );
}

/// `statements` are on line 3, after helpers of every kind.
fn with_helpers(statements: &str) -> Result<(), Diagnostics> {
    let bindings = "determinism: float_order
bindings:
  - { name: data }
  - { name: taken, element: atomic<u32> }
  - { name: kept, capacity: n, append: true }
  - { name: picture, kind: storage2d, format: r32f }";
    let helpers = "var<private> seed: u32; var<workgroup> tile: u32; \
        fn store() -> bool { data_set(0u, 1.0); return true; } \
        fn deep() -> bool { loop { if data[0] > 0.0 { return store(); } break; } return true; } \
        fn paint() -> bool { textureStore(picture, vec2(0), vec4(1.0)); return true; } \
        fn random() -> u32 { seed += 1u; return seed; } \
        fn meet() -> bool { workgroupBarrier(); return true; } \
        fn bump(p: ptr<function, vec2u>) -> u32 { (*p).x += 1u; return (*p).x; } \
        fn relay(a: ptr<function, vec2u>, b: ptr<function, vec2u>) -> u32 { return (*a).x + bump(b); } \
        fn peek(p: ptr<function, vec2u>) -> u32 { var own = *p; return relay(p, &own); } \
        fn loud() -> bool { zero_print(\"{}\", seed); return true; }";
    let wgsl = format!(
        "{helpers}\n@compute @workgroup_size(1) fn main() {{ var a: vec2u; var b: vec2u;\n{statements}\n}}"
    );
    let shader = Shader::from_text(bindings, &wgsl)?;
    let [plain, run] = [&shader, &shader.for_run()].map(|it| it.compile(&Profile::portable()));
    assert_eq!(plain.as_ref().err(), run.as_ref().err());
    plain.map(drop)
}

#[test]
fn a_side_effect_in_an_argument_is_an_error_at_its_line() {
    for (value, cause) in [
        ("atomicAdd(&taken[0], 1u) < 9u", "this writes `taken`"),
        ("atomicExchange(&taken[0], 1u) < 9u", "this writes `taken`"),
        (
            "atomicCompareExchangeWeak(&taken[0], 0u, 1u).exchanged",
            "this writes `taken`",
        ),
        ("kept_append(1.0) < 9u", "`kept_append` writes `kept_count`"),
        ("store()", "`store` writes `data`"),
        ("a.x > 0u || deep()", "`deep` writes `data`"),
        ("paint()", "`paint` writes `picture`"),
        ("data[random()] > 0.0", "`random` writes `seed`"),
        ("meet()", "`meet` waits at a barrier"),
        (
            "workgroupUniformLoad(&tile) > 0u",
            "this waits at a barrier",
        ),
        ("bump(&a) > 0u", "`bump` writes `a`"),
        ("relay(&a, &b) > 0u", "`relay` writes `b`"),
    ] {
        for call in [
            format!("zero_assert({value});"),
            format!("if a.y == 0u {{ zero_print(\"{{}} {{}}\", 1, {value}); }}"),
            format!("}} fn unused() {{ var a: vec2u; var b: vec2u; zero_assert({value});"),
        ] {
            let errors = with_helpers(&call).expect_err(&call);
            let error = errors.first();
            assert_eq!((&*error.file, error.line), ("shader.wgsl", 3), "{errors}");
            assert!(error.message.starts_with(cause), "{errors}");
        }
        with_helpers(&format!("let first = {value}; zero_assert(first);")).unwrap();
    }
}

#[test]
fn an_argument_may_read_anything_and_call_pure_helpers() {
    for value in [
        "atomicLoad(&taken[0]) < kept_len()",
        "data_get(0u) > 0.0 && (seed == tile || a.x == 1u)",
        "peek(&a) > 0u",
        "loud()",
    ] {
        with_helpers(&format!("store(); zero_assert({value}); bump(&a);")).unwrap();
    }
}
