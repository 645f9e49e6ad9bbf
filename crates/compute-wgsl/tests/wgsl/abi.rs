//! Specialization, append outputs, columns and `zero_n`.

use compute_schema::Vec3Stride;
use compute_wgsl::{Compiled, Diagnostics, Limits, Profile, Shader, TableError, TableLayout};

use crate::fixtures::snapshot;
use crate::support::{DATA, assert_error, compile, fixtures, only_error, program, translate};

const SOURCES: &str = "bindings: [{ name: data }]\n\
    specialize:\n\
    - { name: BODY, kind: source, default: \"1.0 + oops\" }\n\
    - { name: OTHER, kind: source, default: \"2.0\" }";

fn specialized(shader: &Shader, choices: &[(&str, &str)]) -> Shader {
    let specialization = shader.schema().specialization(choices.iter().copied());
    shader.specialize(&specialization.unwrap())
}

fn with_text(top: &str, body: &str, text: &str) -> Result<Compiled, Diagnostics> {
    let shader = Shader::from_text(SOURCES, &program(top, body))?;
    specialized(&shader, &[("BODY", text)]).compile(&Profile::portable())
}

#[test]
fn each_element_type_matches_its_snapshot() {
    let shader = fixtures("valid")["specialized"].shader(&Limits::default());
    let (shader, profile) = (shader.unwrap(), Profile::portable());
    shader.check_variants(&profile).unwrap();
    let types = [
        ("i32", 4),
        ("u32", 4),
        ("vec2<f32>", 8),
        ("vec3<f32>", 12),
        ("vec4<f32>", 16),
    ];
    for (ty, stride) in types {
        let choices = [("T", ty), ("FOLD", "max"), ("TIMES", "3"), ("SKIP", "true")];
        let generated = specialized(&shader, &choices).generate(&profile).unwrap();
        let (declarations, _) = generated.text().split_once("// ---- shader.wgsl").unwrap();
        snapshot(
            format!("specialized_{}", ty.replace("<f32>", "")),
            declarations,
        );
        let compiled = generated.validate(&profile).unwrap();
        assert_eq!(compiled.buffers[1].as_ref().unwrap().stride, stride);
        translate(&compiled);
    }
}

#[test]
fn layouts_follow_the_specialization() {
    let yaml = "bindings: [{ name: a, element: T }, { name: b, element: vec3f }]\n\
        specialize: [{ name: T, options: [vec3<f32>, vec3<u32>] }, { name: N, options: [2, 5] }]";
    let wgsl = program(
        "struct Row { cells: array<T, N> }",
        "b[0] = vec3f(a_get(0u));",
    );
    let shader = Shader::from_text(yaml, &wgsl).unwrap();
    assert_eq!(shader.vec3_stride(0), Some(Vec3Stride::Flat));
    assert_eq!(shader.vec3_stride(1), Some(Vec3Stride::Padded));
    assert_eq!(shader.struct_layout("Row").unwrap().size, 32);
    let longer = specialized(&shader, &[("N", "5"), ("T", "vec3<u32>")]);
    assert_eq!(longer.struct_layout("Row").unwrap().size, 80);
    longer.compile(&Profile::portable()).unwrap();
}

#[test]
fn source_text_replaces_whole_identifiers_and_keeps_to_itself() {
    for (body, text) in [
        ("let BODY_2 = BODY; data[0] = BODY_2;", "1.0"),
        ("data[0] = vec2(1.0).BODY;", "y"),
        ("data[0] = BODY;", "1.0 // one"),
        ("data[0] = 1.0-BODY;", "-1.0"),
        ("let p = &data[1]; data[0] = 1.0/BODY;", "*p"),
        ("/* BODY */ data[0] = OTHER; // BODY", "*/\n!"),
        ("BODY", ""),
    ] {
        with_text("", body, text).unwrap_or_else(|errors| panic!("{errors}"));
    }
    let rescanned = with_text("", "data[0] = BODY;", "OTHER");
    assert_error(rescanned, "<BODY>", 1, &["unknown identifier `OTHER`"]);
}

#[test]
fn only_an_expression_with_an_outer_binary_operator_gains_parentheses() {
    let shader = Shader::from_text(SOURCES, &program("", "before BODY after")).unwrap();
    let inserted = |text| {
        let generated = specialized(&shader, &[("BODY", text)]).generate(&Profile::portable());
        let whole = generated.unwrap().text().to_owned();
        let (_, rest) = whole.split_once("before ").unwrap();
        rest.split_once(" after").unwrap().0.trim_end().to_owned()
    };
    for text in [
        "a + b",
        "a-1",
        "-a * -b",
        "*p & *q",
        "v.x < 1e-3",
        "a < b && c > d",
        "a >> 2u",
        "(a) == (b)",
        "f(a, b)[0].x % vec2<f32>(1.0).y",
        "bitcast<u32>(a) >= 1u",
        "/* ; */ a /* , */ || !b",
    ] {
        assert_eq!(inserted(text), format!("({text})"));
    }
    assert_eq!(inserted("a + b // sum"), "(a + b // sum\n)");
    for text in [
        "",
        "xy",
        "a.b.c",
        "-a",
        "- -1e-3",
        "&a[i + 1]",
        "(a + b)",
        "f(a + b)",
        "a /* + b */",
        "a // + b",
        "vec3<f32>",
        "array<vec2<u32>, N * 2>",
        "ptr<function, array<u32, 2>>",
        "a + b, c",
        "a + b;",
        "a +",
        "+ b",
        "a += b * c",
        "let a = b + c",
        "i++",
        "return -a",
        "return (a) + b",
        "if (a) < b { f(); }",
        "const_assert -a < 0",
        "a) + (b",
        "fn f() -> u32 { return 1u + 2u; }",
    ] {
        assert_eq!(inserted(text), text);
    }
}

#[test]
fn source_text_passes_every_guard() {
    let variable = "(0) @binding(7) var<uniform> mine: f32;";
    let whole = format!("@group{variable}");
    assert_error(
        with_text("BODY", "", &whole),
        "<BODY>",
        1,
        &["`@group` cannot"],
    );
    let after = with_text(
        &format!("@BODY{variable}").replace("@binding(7)", ""),
        "",
        "group",
    );
    assert_error(after, "shader.wgsl", 1, &["`@group` cannot"]);
    assert_error(
        with_text("BODY binding(0) var x: f32;", "", "@"),
        "<BODY>",
        1,
        &["`@binding`"],
    );
    assert_error(
        with_text("", "BODY /* */", "\n/*"),
        "<BODY>",
        2,
        &["never closed"],
    );
    assert_error(
        with_text("BODY", "", "#include \"a\""),
        "<BODY>",
        1,
        &["`#include`"],
    );
    let deep = format!("{}1.0{}", "(".repeat(5000), ")".repeat(5000));
    assert_error(
        with_text("", "data[0] = BODY;", &deep),
        "<BODY>",
        1,
        &["max_nesting"],
    );
    let many = "BODY\n".repeat(10_000);
    assert_error(
        with_text("", &many, &" ".repeat(1 << 20)),
        "shader.wgsl",
        6,
        &["max_bytes"],
    );
}

#[test]
fn errors_in_source_text_point_into_it() {
    let given = only_error(with_text("", "data[0] = BODY;", "1.0 +\n  dta[1]"));
    let default = only_error(compile(SOURCES, &program("", "data[0] = BODY;")));
    snapshot("source_text_errors".into(), &format!("{given}\n{default}"));
    let escaped = SOURCES.replace("1.0 + oops", "1.0 +\\n\\toops");
    let result = compile(&escaped, &program("", "data[0] = BODY;"));
    assert_error(result, "bindings.yaml", 3, &["unknown identifier `oops`"]);
}

#[test]
fn checking_variants_reports_each_error_once_with_its_choices() {
    let errors = |parameters: &str, body: &str| {
        let yaml = format!("{DATA}\nspecialize: [{parameters}]");
        let shader = Shader::from_text(&yaml, &program("", body)).unwrap();
        shader.check_variants(&Profile::portable())
    };
    let few = "{ name: A, options: [1, 2, 3] }, { name: B, options: [1, 2] }";
    let pair = only_error(errors(few, "const_assert A + B != 5;"));
    assert_eq!(pair.notes.last().unwrap(), "with A = 3, B = 2");
    let one = only_error(errors(few, "const_assert A != 2;"));
    assert_eq!(
        one.notes.last().unwrap(),
        "with A = 2, B = 1, and in 1 more of the 6 variants checked"
    );
    assert_eq!(
        only_error(errors(few, "let x = nothing_at_all;")).notes,
        [""; 0]
    );

    let many = Vec::from_iter((0..70).map(|at| format!("{{ name: P{at}, options: [1, 2] }}")));
    let last = only_error(errors(&many[..12].join(", "), "const_assert P11 == 1;"));
    assert!(
        last.notes.last().unwrap().ends_with("P10 = 1, P11 = 2"),
        "{last}"
    );
}

#[test]
fn the_wrapper_keeps_errors_at_the_authors_lines() {
    let cases = [
        (
            "@compute @workgroup_size(1)",
            "@builtin(global_invocation_id) id: f32",
            "",
            "",
        ),
        (
            "@compute @workgroup_size(1)",
            "@builtin(position) at: vec4f",
            "",
            "",
        ),
        ("@compute @workgroup_size(1)", "plain: u32", "", ""),
        ("@compute @workgroup_size(1)", "a: Ids,\nb: Ids", "", ""),
        ("@compute @workgroup_size(1)", "", "-> u32", "return 1u;"),
        ("@compute @workgroup_size(1)", "", "", "data[0] = nothing;"),
        ("@compute @workgroup_size(1)", "", "", "data[0] = true;"),
        ("@compute @workgroup_size(999)", "", "", ""),
        ("@compute @workgroup_size(WIDE)", "", "", ""),
        ("@compute", "", "", ""),
        ("", "", "", ""),
    ];
    let errors = cases.map(|(stage, parameters, result, rest)| {
        let error = |size: &str| {
            let wgsl = format!(
                "struct Ids {{ @builtin(workgroup_id) group: vec3u }}\n{stage}\nfn main(\n\
                 {parameters}\n) {result} {{\nlet n = {size};\n{rest}\n}}"
            );
            only_error(compile(DATA, &wgsl))
        };
        let (wrapped, plain) = (error("zero_n()"), error("1u"));
        assert_eq!(wrapped.message, plain.message);
        assert_eq!((wrapped.line, wrapped.column), (plain.line, plain.column));
        wrapped.to_string()
    });
    snapshot("wrapper_errors".into(), &errors.join("\n"));
}

#[test]
fn only_a_free_use_of_zero_n_wraps_the_entry_point() {
    let entry_point = |top, body| compile(DATA, &program(top, body)).unwrap().entry_point;
    assert_eq!(entry_point("", "let n = zero_n();"), "zero_entry");
    assert_eq!(entry_point("// zero_n()", "let zero_n = 1;"), "main");
    assert_eq!(entry_point("fn zero_n() {}", "zero_n();"), "main");
    let shader = Shader::from_text(SOURCES, &program("", "let n = BODY;")).unwrap();
    let compiled = specialized(&shader, &[("BODY", "zero_n()")]).compile(&Profile::portable());
    assert_eq!(compiled.unwrap().entry_point, "zero_entry");
}

#[test]
fn built_ins_are_reserved_only_where_generated_code_needs_them() {
    let beside =
        |other: &str| format!("bindings: [{{ name: atomicStore }}, {{ name: out, {other} }}]");
    compile(&beside("count: n"), &program("", "")).unwrap();
    let clash = compile(&beside("capacity: n, append: true"), &program("", ""));
    assert_error(
        clash,
        "bindings.yaml",
        1,
        &["hides WGSL's own `atomicStore`"],
    );
    let columns = "bindings: [{ name: cols, kind: columns }]";
    let clash = compile(columns, &program("fn bitcast() {}", ""));
    assert_error(clash, "shader.wgsl", 1, &["hides WGSL's own `bitcast`"]);
}

#[test]
fn a_table_must_be_addressable() {
    assert_eq!(TableLayout::new([]).unwrap().header(), [0]);
    assert_eq!(
        TableLayout::new([(u32::MAX - 4, 1)]).unwrap().words(),
        u32::MAX
    );
    assert_eq!(
        TableLayout::new([(u32::MAX - 3, 1)]),
        Err(TableError::TooLarge)
    );
    let lanes = TableError::Lanes {
        column: 1,
        lanes: 5,
    };
    assert_eq!(TableLayout::new([(1, 4), (1, 5)]), Err(lanes));
}

#[test]
fn a_stride_on_a_type_parameter_applies_to_its_vec3_options() {
    let shader = |element: &str, options: &str| {
        let yaml = format!(
            "bindings: [{{ name: a, element: {element}, stride: 16 }}]\n\
            specialize: [{{ name: T, options: [{options}] }}]"
        );
        Shader::from_text(&yaml, &program("", "a[0] = a_get(1u);"))
    };
    for (ty, stride) in [("f32", 4), ("vec3<f32>", 16)] {
        let variant = specialized(&shader("T", "f32, vec3<f32>").unwrap(), &[("T", ty)]);
        let compiled = variant.compile(&Profile::portable()).unwrap();
        assert_eq!(compiled.buffers[0].as_ref().unwrap().stride, stride);
    }
    for (element, options) in [
        ("T", "f32, u32"),
        ("T", "vec3<f32>, vec3<f16>"),
        ("Point", "f32, vec3<f32>"),
    ] {
        assert_error(
            shader(element, options),
            "bindings.yaml",
            1,
            &["`stride` is for arrays"],
        );
    }
}
