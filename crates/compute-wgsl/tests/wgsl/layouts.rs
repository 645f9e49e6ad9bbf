//! Layouts, against offsets worked out by hand from WGSL's alignment rules.

use std::sync::Arc;

use compute_schema::Scalar;
use compute_wgsl::{Limits, Shader, Shape, StructError, TypeLayout};

use crate::support::{DATA, Folder, compile, fixtures, program};

fn layout(wgsl: &str, name: &str) -> Arc<TypeLayout> {
    Shader::from_text(DATA, wgsl)
        .unwrap()
        .struct_layout(name)
        .unwrap()
}

fn fields(layout: &TypeLayout) -> Vec<(&str, u32, &TypeLayout)> {
    let Shape::Struct(fields) = &layout.shape else {
        panic!("{layout:?}")
    };
    fields
        .iter()
        .map(|field| (&*field.name, field.offset, &*field.layout))
        .collect()
}

fn offsets(layout: &TypeLayout) -> (Vec<u32>, u32) {
    (
        fields(layout).iter().map(|field| field.1).collect(),
        layout.size,
    )
}

#[test]
fn members_are_padded_to_their_alignment() {
    let s = layout(
        "struct S { a: f32, b: vec3f, c: u32, d: vec2i, e: mat3x3f, f: atomic<i32> }",
        "S",
    );
    assert_eq!(s.size, 112);
    let mut atomic = TypeLayout::scalar(Scalar::I32);
    atomic.name = "atomic<i32>".into();
    assert_eq!(
        fields(&s),
        [
            ("a", 0, &TypeLayout::scalar(Scalar::F32)),
            ("b", 16, &TypeLayout::vector(3, Scalar::F32)),
            ("c", 28, &TypeLayout::scalar(Scalar::U32)),
            ("d", 32, &TypeLayout::vector(2, Scalar::I32)),
            ("e", 48, &TypeLayout::matrix(3, 3)),
            ("f", 96, &atomic),
        ]
    );
}

#[test]
fn a_matrix_is_an_array_of_padded_columns() {
    for (columns, rows, stride) in [(2, 2, 8), (4, 2, 8), (2, 3, 16), (4, 4, 16)] {
        let element = Arc::new(TypeLayout::vector(rows, Scalar::F32));
        let matrix = TypeLayout::matrix(columns, rows);
        assert_eq!(
            matrix.shape,
            Shape::Array {
                element,
                count: Some(columns.into()),
                stride
            }
        );
        assert_eq!(matrix.size, u32::from(columns) * stride);
    }
}

#[test]
fn nested_structs_arrays_and_attributes_count() {
    let wgsl = "const N = 1 + 2;
        struct Outer { tag: u32, inner: array<Inner, N>, @align(32) @size(20) wide: f32, rest: array<vec3f> }
        struct Inner { uv: vec2f, id: u32 }";
    assert_eq!(offsets(&layout(wgsl, "Inner")), (vec![0, 8], 16));
    let outer = layout(wgsl, "Outer");
    assert_eq!(offsets(&outer), (vec![0, 8, 64, 96], 128));
    assert!(matches!(
        fields(&outer)[1].2.shape,
        Shape::Array {
            count: Some(3),
            stride: 16,
            ..
        }
    ));
    assert!(matches!(
        fields(&outer)[3].2.shape,
        Shape::Array {
            count: None,
            stride: 16,
            ..
        }
    ));
}

#[test]
fn a_layout_needs_no_capability() {
    let s = layout("enable f16; struct S { a: f16, b: vec3h, c: u64 }", "S");
    assert_eq!(offsets(&s), (vec![0, 8, 16], 24));
    assert_eq!(fields(&s)[1].2, &TypeLayout::vector(3, Scalar::F16));
    assert_eq!(fields(&s)[2].2.shape, Shape::Opaque);
}

#[test]
fn a_layout_survives_mistakes_outside_the_types() {
    for body in ["data[0] = 1u;", "nothing();", "let = ;"] {
        assert_eq!(layout(&program("struct S { a: vec2f }", body), "S").size, 8);
    }
    let unknown_element = Shader::from_text(
        "bindings: [{ name: b, element: Nope }]",
        "struct S { a: f32 }",
    )
    .unwrap();
    assert_eq!(unknown_element.struct_layout("S").unwrap().size, 4);
}

#[test]
fn a_struct_of_an_include_is_found_and_parsed_once() {
    let folder = Folder::new("#include \"types\"").with("types", "struct S { a: vec4f }");
    let shader = folder.shader(&Limits::default()).unwrap();
    assert!(Arc::ptr_eq(
        &shader.struct_layout("S").unwrap(),
        &shader.clone().struct_layout("S").unwrap()
    ));
}

#[test]
fn an_unknown_struct_names_the_alternatives() {
    let error = |wgsl, name| {
        let shader = Shader::from_text("bindings: []\nparams: [{ name: p }]", wgsl).unwrap();
        shader.struct_layout(name).unwrap_err().to_string()
    };
    let two = "struct Body { a: f32 } struct Wall { a: f32 }";
    assert_eq!(
        error(two, "Bdoy"),
        "the shader has no struct `Bdoy`; did you mean `Body`?"
    );
    assert_eq!(
        error(two, "Particle"),
        "the shader has no struct `Particle`; it declares `Body`, `Wall`"
    );
    assert_eq!(
        error("", "ZeroComputeParams"),
        "the shader has no struct `ZeroComputeParams`; it declares none"
    );
}

#[test]
fn types_that_do_not_parse_give_their_error() {
    for wgsl in [
        "\nstruct S { a: f33 }",
        "\nstrcut S { a: f32 }",
        "fn open() {\nstruct S { a: f32 }",
    ] {
        let result = Shader::from_text(DATA, wgsl).unwrap().struct_layout("S");
        let Err(StructError::Parse(errors)) = result else {
            panic!("{wgsl}: {result:?}")
        };
        assert_eq!(
            (&*errors[0].file, errors[0].line),
            ("shader.wgsl", 2),
            "{errors}"
        );
    }
}

#[test]
fn same_memory_ignores_only_the_names_of_types() {
    let of = |outer: &str, inner: &str| {
        layout(
            &format!("struct S {{ {outer} }} struct T {{ {inner} }}"),
            "S",
        )
    };
    let base = of("a: u32, b: array<T, 2>", "x: f32, y: vec2f");
    let renamed = layout(
        "struct P { a: atomic<u32>, b: array<Q, 2> } struct Q { x: f32, y: vec2<f32> }",
        "P",
    );
    assert!(base.same_memory(&renamed) && renamed.same_memory(&base));
    for (outer, inner) in [
        ("c: u32, b: array<T, 2>", "x: f32, y: vec2f"),
        ("a: i32, b: array<T, 2>", "x: f32, y: vec2f"),
        ("a: u32, b: array<T, 3>", "x: f32, y: vec2f"),
        ("a: u32, b: array<T, 2>", "x: f32, z: vec2f"),
        ("a: u32, b: array<T, 2>", "x: f32, y: vec2u"),
        ("a: u32, b: array<T, 2>", "x: f32, w: f32, y: vec2f"),
    ] {
        assert!(!base.same_memory(&of(outer, inner)), "{outer} / {inner}");
    }
    let with = |members: &str| layout(&format!("struct S {{ {members} }}"), "S");
    assert!(
        !with("v: vec4f, a: f32, b: f32").same_memory(&with("v: vec4f, a: f32, @align(8) b: f32"))
    );
    assert!(!with("a: i64").same_memory(&with("a: u64")));
}

#[test]
fn each_buffer_slot_has_its_element_stride_and_least_size() {
    let buffers = |name: &str| -> Vec<String> {
        let buffers = fixtures("valid")[name].compile().unwrap().buffers;
        let describe = |buffer: compute_wgsl::BufferLayout| {
            format!(
                "{} {} {}",
                buffer.element.name, buffer.stride, buffer.min_size
            )
        };
        buffers
            .into_iter()
            .map(|buffer| buffer.map(describe).unwrap_or_default())
            .collect()
    };
    assert_eq!(
        buffers("every_element"),
        [
            "u32 4 4",
            "vec2<i32> 8 8",
            "Body 16 16",
            "Settings 80 80",
            "atomic<u32> 4 4",
            "mat3x3<f32> 48 48",
            "array<f32, 5> 20 20"
        ]
    );
    assert_eq!(
        buffers("vec3_strides"),
        [
            "vec3<f32> 12 12",
            "vec3<f32> 16 16",
            "vec3<u32> 16 16",
            "vec3<i32> 12 12"
        ]
    );
    assert_eq!(buffers("every_texture"), [""; 11]);
    assert_eq!(buffers("mesh_and_rays")[2], "ZeroVertexLayout 36 36");
}

#[test]
fn a_struct_that_ends_in_an_open_array_needs_one_element_of_it() {
    let yaml = "bindings: [{ name: list, element: List, array: false }]";
    let compiled = compile(
        yaml,
        &program("struct List { count: u32, items: array<vec2f> }", ""),
    )
    .unwrap();
    assert_eq!(compiled.buffers[0].as_ref().unwrap().min_size, 16);
}
