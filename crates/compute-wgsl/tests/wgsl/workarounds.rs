//! What the workarounds for naga leave as it was. `compute-gpu`'s tests hold their results.

use compute_wgsl::naga::compact::{KeepUnused, compact};
use compute_wgsl::naga::valid::Capabilities;
use compute_wgsl::{Profile, Shader};

use crate::naga_faults::{
    PASSES_ITS_INPUT, STORES_AT_LANES, array_types, computed_stores, masks,
    orders_workgroup_memory, reads_workgroup_counts,
};
use crate::support::{DATA, assert_error, compile, only_error, program, translate};

#[test]
fn a_mistake_in_or_after_an_edited_constructor_reads_as_it_would_without_the_edit() {
    let top = "struct S { n: f32 }";
    let inside = only_error(compile(DATA, &program(top, "let v = vec3f(S(), 1.0);")));
    assert_eq!(inside.line, 3, "{inside}");
    assert!(!inside.to_string().contains("select"), "{inside}");

    let after = |vector| {
        let body = format!("let v = vec4f({vector}, 1.0); data[0] = nonsense;");
        only_error(compile(DATA, &program("", &body)))
    };
    let (edited, plain) = (after("vec3f()"), after("0, 0, 0"));
    assert_eq!(
        (edited.line, edited.column, edited.message),
        (3, plain.column, plain.message)
    );
}

#[test]
fn the_error_is_the_authors_and_not_one_that_naga_makes_up_before_it() {
    let lanes = "const_assert vec4(vec2f(), 5.0, 6.0).y == 0.0;";
    let result = compile(DATA, &program(lanes, "data[0] = nonsense;"));
    assert_error(result, "shader.wgsl", 3, &["nonsense"]);
    let body = "let zero = 0u; var x = 1u; x /= zero;\nx /= 0u;";
    assert_error(
        compile(DATA, &program("", body)),
        "shader.wgsl",
        4,
        &["zero"],
    );
}

#[test]
fn a_let_still_cannot_be_assigned() {
    for mistake in [
        "n = 1u;",
        "(n)++;",
        "for (n = 1u; false;) {}",
        "let p = &(n);",
    ] {
        let result = compile(DATA, &program("", &format!("let n = 0u;\n{mistake}")));
        assert_eq!(only_error(result).line, 4, "{mistake}");
    }
}

#[test]
fn an_override_still_is_no_constant_and_needs_a_good_default_only_if_it_is_used() {
    let result = compile(DATA, &program("override A = 1;\nconst B = A;", ""));
    assert_eq!(only_error(result).line, 2);
    let unused = "override A = 0; override B = 1 / A; override C: u32; override D = C + 1;";
    compile(DATA, &program(unused, "data[0] = f32(A);")).unwrap();
}

#[test]
fn an_alias_of_an_array_is_that_array_in_spirv() {
    let top = "const N = 2; alias Pair = array<u32, N>; fn other(N: u32) {}";
    let text = program(top, "var a = Pair(); a = array(1u, 2u);");
    let mut module = compile("bindings: []", &text).unwrap().module;
    // The alias is still declared.
    compact(&mut module, KeepUnused::No);
    assert_eq!(array_types(&module), 1);
}

#[test]
fn a_struct_layout_sees_the_right_lanes() {
    let top = "struct S { items: array<f32, vec4(vec2(), 5, 6).z> }";
    let shader = Shader::from_text(DATA, &program(top, "")).unwrap();
    assert_eq!(shader.struct_layout("S").unwrap().size, 20);
}

#[test]
fn constructors_that_would_double_without_end_are_refused() {
    let nested = (0..40).fold("V".to_owned(), |inner, _| {
        format!("vec3(({inner} + V).xy, 1)")
    });
    let text = program("const V = vec3(1);", &format!("let v = {nested};"));
    assert_error(compile(DATA, &text), "shader.wgsl", 3, &["max_bytes"]);
}

#[test]
fn a_function_that_hides_select_is_named_only_where_it_is_in_the_way() {
    let top = "fn select() {}";
    compile(DATA, &program(top, "let v = vec3(vec2(1, 2), 3);")).unwrap();
    let result = compile(DATA, &program(top, "let v = vec3(vec2(), 3);"));
    assert_error(result, "shader.wgsl", 1, &["`select` hides a built-in"]);
}

#[test]
fn the_copy_for_a_pointer_counts_against_the_limit() {
    let top = "alias Row = array<f32, 40000>; fn f(row: ptr<function, Row>) {}";
    let result = compile(
        DATA,
        &program(top, "var rows: array<Row, 1>;\nf(&rows[0]);"),
    );
    assert_error(result, "shader.wgsl", 4, &["max_invocation_bytes"]);
}

#[test]
fn every_back_end_takes_guarded_accesses_and_copied_pointers() {
    let top = "struct Item { n: atomic<u32>, m: mat2x2f }
        var<private> pair: array<f32, 2>;
        fn halve(x: ptr<private, f32>) { *x *= 0.5; }";
    let body = "let k = atomicAdd(&items[1].n, 1u); halve(&pair[k]);
        items[k].m = items[k + 1].m * pair[atomicLoad(&items[k].n)];";
    let yaml = "bindings: [{ name: items, element: Item }]";
    translate(&compile(yaml, &program(top, body)).unwrap());
}

#[test]
fn a_subgroup_barrier_orders_workgroup_memory_on_vulkan_alone() {
    let shader = Shader::from_text(DATA, &program("", "subgroupBarrier();")).unwrap();
    for is_vulkan in [false, true] {
        let mut profile = Profile::portable();
        (profile.capabilities, profile.is_vulkan) = (Capabilities::all(), is_vulkan);
        let module = shader.compile(&profile).unwrap().module;
        assert_eq!(orders_workgroup_memory(&module), is_vulkan);
    }
}

#[test]
fn only_shifts_by_an_unknown_amount_are_masked() {
    let body = "var x = 33u; x <<= x; x >>= 3u; var v = vec2(1) >> vec2(x);";
    let mut profile = Profile::portable();
    profile.is_vulkan = true;
    let shader = Shader::from_text("bindings: []", &program("", body)).unwrap();
    assert_eq!(masks(&shader.compile(&profile).unwrap().module), 2);
}

#[test]
fn what_hlsl_lacks_is_rewritten_on_direct3d_alone() {
    for is_dx12 in [false, true] {
        let mut profile = Profile::portable();
        profile.is_dx12 = is_dx12;
        let module = |body: &str| {
            let shader = Shader::from_text("bindings: []", body).unwrap();
            shader.compile(&profile).unwrap().module
        };
        assert_eq!(reads_workgroup_counts(&module(PASSES_ITS_INPUT)), is_dx12);
        let stores = computed_stores(&module(&program("", STORES_AT_LANES)));
        assert_eq!(stores, if is_dx12 { 0 } else { 2 });
    }
}
