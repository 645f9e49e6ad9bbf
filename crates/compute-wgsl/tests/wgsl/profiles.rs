//! The limits and capabilities of a device, and overrides.

use compute_schema::RayBackend;
use compute_wgsl::naga::valid::Capabilities;
use compute_wgsl::{Limits, Profile, Shader};

use crate::support::{DATA, assert_error, compile, fixtures, program};

fn sized(top: &str, size: &str) -> String {
    format!("{top}\n@compute @workgroup_size({size}) fn main() {{}}")
}

#[test]
fn the_workgroup_size_is_reported_however_it_is_written() {
    for (top, size, expected) in [
        ("", "256", [256, 1, 1]),
        ("", "2, 2, 64", [2, 2, 64]),
        ("const N = 4;", "N, N * 2", [4, 8, 1]),
        ("override A = 8u; override B = A * 2u;", "A, B", [8, 16, 1]),
    ] {
        let compiled = compile(DATA, &sized(top, size)).unwrap();
        assert_eq!(
            (compiled.workgroup_size, &*compiled.entry_point),
            (expected, "main")
        );
    }
}

#[test]
fn a_workgroup_past_a_limit_names_its_size_and_the_limit() {
    for (top, size, parts) in [
        ("", "257", ["257", "256"]),
        ("", "1, 1, 65", ["along z is 65", "64"]),
        ("", "0", ["0 x 1 x 1", "at least 1"]),
        (
            "",
            "4000000000u, 4000000000u, 4000000000u",
            ["64000000000000000000000000000", "256"],
        ),
        ("override N = 512u;", "N", ["512", "256"]),
        ("override N = 100000u;", "N", ["`override`", "256"]),
        ("override N = 0u;", "N", ["`override`", "less than 1"]),
    ] {
        assert_error(compile(DATA, &sized(top, size)), "shader.wgsl", 2, &parts);
    }
}

#[test]
fn a_conversion_names_the_type_that_the_device_lacks() {
    for ty in ["i64", "u64"] {
        let compiled = compile(
            DATA,
            &program("", &format!("data[0] = f32({ty}(data[1]));")),
        );
        assert_error(compiled, "shader.wgsl", 3, &[&format!("this needs `{ty}`")]);
    }
}

#[test]
fn a_profile_may_refuse_what_webgpu_does() {
    let text = program("", "if data[0] > 0.0 { workgroupBarrier(); }");
    assert_eq!(compile(DATA, &text).unwrap().unportable.len(), 1);
    let mut browser = Profile::portable();
    browser.refuses_unportable = true;
    let compiled = Shader::from_text(DATA, &text).unwrap().compile(&browser);
    assert_error(compiled, "shader.wgsl", 3, &["uniform"]);
}

#[test]
fn another_profile_has_its_own_limits_and_name() {
    let mut device = Profile::portable();
    (device.max_workgroup_size, device.max_workgroup_invocations) = ([1024, 1024, 64], 1024);
    let compile = |size| Shader::from_text(DATA, &sized("", size))?.compile(&device);
    compile("32, 32").unwrap();
    assert_error(
        compile("32, 33"),
        "shader.wgsl",
        2,
        &["1056", "this device allows 1024"],
    );
}

#[test]
fn workgroup_memory_counts_what_main_uses_in_steps_of_16_bytes() {
    let top = "var<workgroup> big: array<u32, 4092>; var<workgroup> a: u32; var<workgroup> b: u32;";
    compile(DATA, &program(top, "big[0] = a;")).unwrap();
    assert_error(
        compile(DATA, &program(top, "big[0] = a + b;")),
        "shader.wgsl",
        1,
        &["16400", "16384"],
    );
    let overridden = "override N = 4097u; var<workgroup> big: array<u32, N>;";
    assert_error(
        compile(DATA, &program(overridden, "big[0] = 1u;")),
        "shader.wgsl",
        1,
        &["16400", "16384"],
    );
}

#[test]
fn too_many_of_a_kind_are_refused_at_the_first_one_over() {
    for (keys, limit, what) in [
        ("kind: texture2d", 16, "17 sampled textures"),
        ("kind: storage3d, format: r32f", 4, "5 storage textures"),
        ("kind: sampler", 16, "17 samplers"),
    ] {
        let with = |count: u32| {
            let entries: String = (0..count)
                .map(|n| format!("  - {{ name: t{n}, {keys} }}\n"))
                .collect();
            compile(&format!("bindings:\n{entries}"), &program("", ""))
        };
        with(limit).unwrap();
        assert_error(
            with(limit + 1),
            "bindings.yaml",
            limit + 2,
            &[what, &format!("allows {limit}")],
        );
    }
    let mut device = Profile::portable();
    device.max_bindings = 1;
    let shader = Shader::from_text("bindings:\n- name: a\n- name: b", &program("", "")).unwrap();
    assert_error(
        shader.compile(&device),
        "bindings.yaml",
        3,
        &["2 bindings", "allows 1"],
    );
}

#[test]
fn what_the_portable_profile_lacks_compiles_on_a_device_that_has_it() {
    let mut device = Profile::portable();
    device.capabilities |=
        Capabilities::SHADER_FLOAT16 | Capabilities::SUBGROUP | Capabilities::RAY_QUERY;
    device.rays = RayBackend::Hardware;
    let invalid = fixtures("invalid");
    for name in [
        "element_f16",
        "needs_f16",
        "needs_subgroups",
        "software_ray_budget",
    ] {
        let shader = invalid[name].shader(&Limits::default()).unwrap();
        shader
            .compile(&device)
            .unwrap_or_else(|errors| panic!("{name}: {errors}"));
    }
    let traced = invalid["software_ray_budget"]
        .shader(&Limits::default())
        .unwrap()
        .generate(&device)
        .unwrap();
    assert!(
        traced
            .text()
            .contains("@group(0) @binding(0) var scene: acceleration_structure;")
    );
}

#[test]
fn an_immediate_is_refused_even_where_the_device_has_them() {
    let mut device = Profile::portable();
    device.capabilities |= Capabilities::IMMEDIATES;
    let shader =
        Shader::from_text(DATA, &program("var<immediate> k: f32;", "data[0] = k;")).unwrap();
    assert_error(shader.compile(&device), "shader.wgsl", 1, &["`k`"]);
}

#[test]
fn a_default_that_wgpu_would_trip_over_fails_here() {
    assert_error(
        compile(DATA, &program("override K = 0u;", "data[1u / K] = 0.0;")),
        "shader.wgsl",
        3,
        &["division by zero"],
    );
    assert_error(
        compile(DATA, &program("@id(7) override K: u32;", "data[K] = 0.0;")),
        "shader.wgsl",
        1,
        &["no default"],
    );
}

#[test]
fn other_entry_points_are_dropped_unchecked() {
    let compiled = compile(
        DATA,
        &program(
            "@compute @workgroup_size(9999) fn other() { subgroupBarrier(); }",
            "",
        ),
    )
    .unwrap();
    assert_eq!(compiled.module.entry_points.len(), 1);
}
