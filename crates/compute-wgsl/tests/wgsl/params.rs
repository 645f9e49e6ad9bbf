//! The params uniform against naga's layout, `bool` params, and bindings of `kind: uniform`.

use compute_schema::{ParamType, Schema};

use crate::support::*;

const FLAGS: &str = "bindings: [{ name: data }]
params: [{ name: on, type: bool }, { name: off, type: bool }, { name: gain }]";

#[test]
fn every_type_after_every_other_lies_where_naga_puts_it() {
    for first in ParamType::all() {
        let types = ParamType::all().flat_map(|second| [first, second, ParamType::FLOAT]);
        let entry = |(index, ty)| format!("  - {{ name: p{index}, type: {ty} }}\n");
        let entries = String::from_iter(types.enumerate().map(entry));
        let yaml = format!("bindings: []\nparams:\n{entries}");
        let compiled = compile(&yaml, &program("", "_ = params.p0;")).unwrap();
        let module = &compiled.module;
        let mut types = module.types.iter().map(|(_, ty)| ty);
        let uniform = types.find(|ty| ty.name.as_deref() == Some("ZeroComputeParams"));
        let naga::TypeInner::Struct { members, span } = &uniform.unwrap().inner else {
            panic!("the uniform is no struct")
        };
        let nagas = members.iter().map(|member| {
            let size = module.types[member.ty].inner.size(module.to_ctx());
            member.offset as usize / 4..(member.offset + size) as usize / 4
        });
        let schema = Schema::parse(&yaml).unwrap();
        let ours = schema.params.iter().map(|param| param.words());
        assert_eq!(Vec::from_iter(ours), Vec::from_iter(nagas), "{first}");
        assert_eq!(schema.params_size(), *span, "{first}");
        translate(&compiled);
    }
}

#[test]
fn a_bool_param_is_a_bool_in_includes_and_source_text_too() {
    let yaml =
        format!("{FLAGS}\nspecialize: [{{ name: TEST, kind: source, default: '!params.on' }}]");
    let body = "let a: bool = params /* spaced */ . on;
        if params.on && TEST || included() { data[0] = select(1.0, 2.0, a) + f32(params.on); }
        zero_assert(params.on);";
    let compiled = Folder::new(&program("#include \"more.wgsl\"", body))
        .with("bindings.yaml", &yaml)
        .with("more.wgsl", "fn included() -> bool { return params.on; }")
        .compile()
        .unwrap();
    let usage = Vec::from_iter(compiled.usage.params());
    assert_eq!(usage, [("on", true), ("off", false), ("gain", false)]);
}

#[test]
fn only_the_uniform_has_its_bools_converted() {
    let top = "struct Own { on: f32 }\nstruct Outer { params: Own }
        fn own(params: Own) -> f32 { return params.on; }";
    let body = "data[0] = Outer().params.on + own(Own());
        { let params = Own(); data[1] = params.on; }
        let stored = params; let word: u32 = stored.on;
        if params.on { data[2] = 1.0; }";
    compile(FLAGS, &program(top, body)).unwrap();
}

#[test]
fn errors_at_and_after_a_bool_param_keep_their_columns() {
    for (body, at) in [
        ("if params.on && params.off && missing { }", "missing"),
        ("if params.on { data[0] = params.gian; }", "gian"),
        ("if params.off { data[0] = sqrt(params.on); }", "sqrt"),
        ("if params.off { params.on = 1; }", "params.on"),
        ("for (; params.on; ) { data[0] = missing; }", "missing"),
    ] {
        let error = only_error(compile(FLAGS, &program("", body)));
        let place = (&*error.file, error.line, error.column as usize);
        assert_eq!(
            place,
            ("shader.wgsl", 3, body.find(at).unwrap() + 1),
            "{error}"
        );
        assert!(!error.to_string().contains("!="), "{error}");
    }
}

fn with_uniform(element: &str, top: &str, body: &str) -> Result<(), compute_wgsl::Diagnostics> {
    let yaml = format!(
        "bindings:\n  - {{ name: data }}\n  - {{ name: given, kind: uniform, element: '{element}' }}"
    );
    compile(&yaml, &program(top, body)).map(|compiled| translate(&compiled))
}

#[test]
fn a_uniform_holds_any_type_that_wgsl_allows_there() {
    with_uniform(
        "Light",
        "struct Light { power: f32 }",
        "data[0] = given.power;",
    )
    .unwrap();
    with_uniform("array<vec4f, 4>", "", "data[0] = given[3].x;").unwrap();
    with_uniform("ZeroCamera", "", "data[0] = given.position.x;").unwrap();
    let generic = "bindings: [{ name: data }, { name: given, kind: uniform, element: T }]
specialize: [{ name: T, options: [Light, Lamp] }]";
    compile(
        generic,
        &program("struct Light { power: f32 }", "data[0] = given.power;"),
    )
    .unwrap();
}

#[test]
fn what_a_uniform_cannot_be_is_said_at_the_authors_line() {
    let errors = [
        (
            "Table",
            "struct Table {\n  first: vec4f,\n  weights: array<f32, 4>,\n}",
            "_ = given.first;",
        ),
        (
            "Outer",
            "struct Inner { a: f32 }\nstruct Outer {\n  a: f32,\n  inner: Inner,\n}",
            "_ = given.a;",
        ),
        (
            "Outer",
            "struct Inner { a: f32 }\nstruct Outer {\n  inner: Inner,\n  a: f32,\n}",
            "_ = given.a;",
        ),
        ("Flags", "struct Flags {\n  on: bool,\n}", "_ = given.on;"),
        ("array<f32, 4>", "", "_ = given[0];"),
        ("array<vec4f>", "", "_ = given[0];"),
        ("atomic<u32>", "", ""),
        ("Ligth", "struct Light { power: f32 }", ""),
        ("vec4f", "", "given.x = 1.0;"),
    ];
    let errors = errors.map(|(element, top, body)| only_error(with_uniform(element, top, body)));
    insta::assert_snapshot!(
        "uniform_errors",
        errors.map(|it| it.to_string()).join("\n\n")
    );
}
