//! WGSL's extensions: each compiles, or is refused by name where the entry point uses it.
//! `compute-gpu`'s tests hold the results.

use compute_wgsl::{Compiled, Diagnostics, Limits, Profile};

use crate::support::{DATA, Folder, assert_error, compile, program, translate};

const OUT: &str = "@group(0) @binding(0) var<storage, read_write> out: array<u32>;";

/// Complete WGSL with `top` on line 1 and `body` from line 3 on.
fn complete(top: &str, body: &str) -> Result<Compiled, Diagnostics> {
    let folder = Folder::new(&program(&format!("{top} {OUT}"), body));
    folder.complete(None)?.compile(&Profile::portable())
}

#[test]
fn a_directive_alone_refuses_nothing() {
    for directive in [
        "requires buffer_view",
        "requires fragment_depth",
        "requires immediate_address_space",
        "requires linear_indexing",
        "requires packed_4x8_integer_dot_product",
        "requires pointer_composite_access",
        "requires readonly_and_readwrite_storage_textures",
        "requires subgroup_id",
        "requires subgroup_uniformity",
        "requires swizzle_assignment",
        "requires texture_and_sampler_let",
        "requires texture_formats_tier1",
        "requires uniform_buffer_standard_layout",
        "requires unrestricted_pointer_parameters",
        "enable clip_distances",
        "enable dual_source_blending",
        "enable f16",
        "enable primitive_index",
        "enable subgroups",
    ] {
        complete(&format!("{directive};"), "out[0] = 1;").unwrap();
    }
    assert_error(
        complete("requires magic;", ""),
        "shader.wgsl",
        1,
        &["`magic`"],
    );
}

#[test]
fn a_feature_of_the_device_is_needed_only_where_it_is_reached() {
    for (value, feature) in [
        ("u32(1h)", "`f16`"),
        ("u32(vec2h().x)", "`f16`"),
        ("u32(f16())", "`f16`"),
        ("subgroupAdd(1u)", "subgroups"),
        ("u32(subgroupElect())", "subgroups"),
    ] {
        let top = format!("enable f16, subgroups; fn f() -> u32 {{ return {value}; }}");
        complete(&top, "out[0] = 1;").unwrap();
        let used = complete(&top, "out[0] = f();");
        assert_error(used, "shader.wgsl", 1, &[feature, "lacks"]);
    }
}

#[test]
fn an_unsupported_extension_is_named_where_it_is_used() {
    let tight = "@group(0) @binding(1) var<uniform> u: array<u32, 4>;";
    for (top, body, line, extension) in [
        (
            tight,
            "out[0] = u[1];",
            1,
            "`uniform_buffer_standard_layout`",
        ),
        (
            "",
            "var v = vec3u(); v.xy = vec2u();",
            3,
            "`swizzle_assignment`",
        ),
        (
            "var<workgroup> b: buffer<16>;",
            "_ = &b;",
            1,
            "`buffer_view`",
        ),
        ("var<immediate> n: u32;", "out[0] = n;", 1, "immediate"),
    ] {
        let error = complete(top, body).unwrap_err();
        assert_eq!(error.first().line, line, "{error}");
        assert!(error.to_string().contains(extension), "{error}");
    }
}

#[test]
fn a_let_holds_a_texture_and_a_sampler() {
    let top = "@group(0) @binding(1) var t: texture_2d<f32>; @group(0) @binding(2) var s: sampler;";
    let body = "let a = t; let b = s; out[0] = u32(textureSampleLevel(a, b, vec2f(), 0).x);";
    let compiled = complete(top, body).unwrap();
    assert_eq!(compiled.sampling, [(1, 2)]);
    translate(&compiled);
}

#[test]
fn usage_follows_pointers_into_each_binding() {
    let yaml = "bindings: [{ name: a }, { name: b }, { name: idle }]";
    let top = "alias P = ptr<storage, f32, read_write>;
        fn carry(source: P, to: P) { *to = *source; }
        fn never(p: P) { *p = 1; }";
    let compiled = compile(yaml, &program(top, "carry(&a[0], &b[u32(a[1])]);")).unwrap();
    let uses = compiled.usage.bindings();
    let uses = Vec::from_iter(uses.map(|(_, how)| (how.read, how.written)));
    assert_eq!(uses, [(true, false), (false, true), (false, false)]);
    assert_eq!(compiled.usage.functions, ["carry", "main"]);
    translate(&compiled);
}

#[test]
fn a_wrong_pointer_is_an_error_at_the_call() {
    let top = "var<workgroup> w: u32; @group(0) @binding(1) var<storage> kept: u32; \
        fn f(p: ptr<storage, u32, read_write>, n: u32) {}";
    for call in [
        "f(&w, 1);",
        "f(&kept, 1);",
        "f(&out, 1);",
        "f(out[0], 1);",
        "var x = 1u; f(&x, 1);",
        "f(&out[0]);",
        "f(&out[0], 1, 2);",
        "f(&out[0], 1f);",
        "f(&out[1f], 1);",
    ] {
        assert_error(complete(top, call), "shader.wgsl", 3, &[]);
    }
    let writes =
        "@group(0) @binding(1) var<storage> kept: u32; fn f(p: ptr<storage, u32>) { *p = 1; }";
    assert_error(complete(writes, "f(&kept);"), "shader.wgsl", 1, &[]);
}

#[test]
fn copies_that_would_double_without_end_are_refused() {
    // Each level passes one more pointer, to either of two variables.
    let list = |level, item: fn(usize) -> String| (0..level).map(item).collect::<String>();
    let mut top = "var<workgroup> a: u32; var<workgroup> b: u32;".to_owned();
    for level in 0..40 {
        let parameters = list(level, |n| format!("p{n}: ptr<workgroup, u32>, "));
        let (passed, next) = (list(level, |n| format!("p{n}, ")), level + 1);
        let calls = match next {
            40 => String::new(),
            _ => format!("level{next}({passed} &a); level{next}({passed} &b);"),
        };
        top += &format!("fn level{level}({parameters}) {{ {calls} }}");
    }
    let folder = Folder::new(&program(&top, "level0();"));
    let (mut few_functions, mut few_operations) = (Limits::default(), Limits::default());
    few_functions.max_declarations = 200;
    few_operations.max_inlined_operations = 10_000;
    for (limits, name) in [
        (few_functions, "max_declarations"),
        (few_operations, "max_inlined_operations"),
    ] {
        let result = folder
            .shader(&limits)
            .unwrap()
            .compile(&Profile::portable());
        assert_error(result, "shader.wgsl", 1, &["with this call", name]);
    }
}

#[test]
fn a_constant_that_naga_cannot_evaluate_is_still_no_variable_and_no_size() {
    for (top, body, line) in [
        ("const N = bitcast<u32>(4i);", "var a: array<u32, N>;", 3),
        ("", "var x = 1.0; const C = mix(x, 2.0, 0.5);", 3),
        (
            "var<private> x = 1.0; const C = mix(x, 2.0, 0.5);",
            "data[0] = C;",
            1,
        ),
        (
            "const A = 1.0; const C = mix(A, 2.0, 0.5);",
            "let A = 5.0; data[0] = C;",
            1,
        ),
    ] {
        let error = compile(DATA, &program(top, body)).unwrap_err();
        assert_eq!(error.first().line, line, "{error}");
    }
}
