//! Mistakes that other engines have shipped, as far as they reach this crate.

use compute_wgsl::{Limits, Profile, Shape};

use crate::support::{DATA, Folder, assert_error, compile, fixtures, program};

#[test]
fn four_vec3_written_through_the_setter_take_48_bytes() {
    let body = "for (var i = 0u; i < 4u; i++) { out_set(i, vec3(f32(i))); }";
    let compiled = compile(
        "bindings: [{ name: out, element: vec3<f32> }]",
        &program("", body),
    )
    .unwrap();
    assert_eq!(compiled.buffers[0].as_ref().unwrap().stride * 4, 48);
}

#[test]
fn a_struct_of_a_mat4_and_a_vec3_needs_80_bytes() {
    let yaml = "bindings: [{ name: u, element: U, array: false }]";
    let compiled = compile(yaml, &program("struct U { m: mat4x4f, v: vec3f }", "")).unwrap();
    assert_eq!(compiled.buffers[0].as_ref().unwrap().min_size, 80);
}

#[test]
fn one_three_or_five_params_lie_four_bytes_apart() {
    for count in [1, 3, 5] {
        let params: Vec<_> = (0..count)
            .map(|n| format!("{{ name: p{n}, type: {} }}", ["float", "int"][n % 2]))
            .collect();
        let compiled = compile(
            &format!("{DATA}\nparams: [{}]", params.join(", ")),
            &program("", ""),
        )
        .unwrap();
        let uniform = compiled.buffers[1].as_ref().unwrap();
        assert_eq!(uniform.min_size, 4 * count as u64);
        let Shape::Struct(fields) = &uniform.element.shape else {
            panic!("{uniform:?}")
        };
        let found: Vec<_> = fields
            .iter()
            .map(|field| format!("{} {} {}", field.name, field.offset, field.layout.name))
            .collect();
        assert_eq!(
            found,
            ["p0 0 f32", "p1 4 i32", "p2 8 f32", "p3 12 i32", "p4 16 f32"][..count]
        );
    }
}

#[test]
fn a_workgroup_of_32_by_2_by_32_names_the_limit() {
    assert_error(
        fixtures("invalid")["workgroup_invocations"].compile(),
        "shader.wgsl",
        1,
        &["2048", "256"],
    );
}

#[test]
fn nine_storage_buffers_with_the_ray_tables_are_refused_and_listed() {
    assert_error(
        fixtures("invalid")["software_ray_budget"].compile(),
        "bindings.yaml",
        6,
        &["`a`", "`d`", "zeroRayNodes"],
    );
}

#[test]
fn an_unused_binding_keeps_its_slot_and_layout() {
    // With an override, naga also drops the unused variable from the module.
    for top in ["const K = 1.0;", "override K = 1.0;"] {
        let compiled = compile(
            "bindings: [{ name: idle, element: vec4f }, { name: data }]",
            &program(top, "data[0] = K;"),
        )
        .unwrap();
        let strides: Vec<_> = compiled
            .buffers
            .iter()
            .map(|buffer| buffer.as_ref().unwrap().stride)
            .collect();
        assert_eq!(strides, [16, 4]);
    }
}

#[test]
fn storage_formats_that_cannot_work_name_those_that_do() {
    for keys in ["format: rgba8, access: read_write", "format: r16f"] {
        let yaml = format!("bindings:\n  - {{ name: t, kind: storage2d, {keys} }}");
        assert_error(
            compile(&yaml, &program("", "")),
            "bindings.yaml",
            2,
            &["r32f"],
        );
    }
}

#[test]
fn an_empty_file_is_an_error_that_says_so() {
    for text in ["", "\n\n", "\u{feff}", "// soon\n"] {
        assert_error(compile(DATA, text), "shader.wgsl", 1, &["empty"]);
    }
}

#[test]
fn an_include_cycle_shows_its_chain() {
    let chain = "shader.wgsl -> a.wgsl -> b.wgsl -> a.wgsl";
    assert_error(
        fixtures("invalid")["include_cycle"].compile(),
        "b.wgsl",
        1,
        &[chain],
    );
}

#[test]
fn a_bom_and_other_line_endings_change_neither_the_program_nor_its_errors() {
    let outcome = |folder: &Folder| {
        let generated = folder
            .shader(&Limits::default())?
            .generate(&Profile::portable())?;
        generated
            .validate(&Profile::portable())
            .map(|_| generated.text().to_owned())
    };
    for (name, clean) in fixtures("valid").into_iter().chain(fixtures("invalid")) {
        for ending in ["\r\n", "\r"] {
            let mut saved = clean.clone();
            saved
                .0
                .values_mut()
                .for_each(|text| *text = format!("\u{feff}{}", text.replace('\n', ending)));
            assert_eq!(outcome(&saved), outcome(&clean), "{name}");
        }
    }
}

#[test]
fn a_binding_called_type_is_an_error_at_its_line() {
    let yaml = "bindings:\n  - name: data\n  - name: type\n";
    assert_error(
        compile(yaml, &program("", "")),
        "bindings.yaml",
        3,
        &["`type`"],
    );
}
