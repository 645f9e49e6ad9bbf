//! Defaults, elements and params.

use compute_schema::{
    BindingKind, BufferAccess, BufferBinding, DefaultProblem, Dimension, Element, ParamType,
    ParamValue, Position, SampleClass, SampledTexture, Scalar, Schema, SchemaErrorKind,
    StorageTexture, TextureAccess, TextureFormat, Vec3Stride,
};

use crate::{only_error, parse};

fn kind(keys: &str) -> BindingKind {
    let mut schema = parse(&format!("bindings: [{{ name: x, {keys} }}]"));
    schema.bindings.remove(0).kind
}

fn buffer(keys: &str) -> BufferBinding {
    match kind(keys) {
        BindingKind::Buffer(buffer) => buffer,
        other => panic!("{other:?} is no buffer"),
    }
}

fn with_param(keys: &str) -> String {
    format!("bindings: []\nparams: [{{ name: p, {keys} }}]")
}

#[test]
fn a_name_alone_is_a_writable_array_of_f32() {
    let buffer = buffer("");
    assert_eq!(buffer.access, BufferAccess::ReadWrite);
    assert_eq!(buffer.element, Element::Scalar(Scalar::F32));
    assert!(buffer.array);
    assert_eq!(buffer.stride, None);
}

#[test]
fn other_kinds_have_their_defaults() {
    assert_eq!(
        kind("kind: texture2d"),
        BindingKind::Texture(SampledTexture {
            dimension: Dimension::D2,
            class: SampleClass::Float
        })
    );
    assert_eq!(
        kind("kind: vertices"),
        BindingKind::Vertices(BufferAccess::ReadWrite)
    );
    let texture = |dimension| StorageTexture {
        dimension,
        format: TextureFormat::Rgba8,
        access: TextureAccess::Write,
    };
    assert_eq!(
        kind("kind: storage2d, format: rgba8"),
        BindingKind::StorageTexture(texture(Dimension::D2))
    );
    assert_eq!(
        kind("kind: storage3d, format: rgba8"),
        BindingKind::StorageTexture(texture(Dimension::D3))
    );
}

#[test]
fn storage_textures_take_exactly_the_formats_and_accesses_in_the_manuals_table() {
    let manual = include_str!("../../../../docs/textures.md");
    let (_, section) = manual.split_once("## Formats").unwrap();
    let table = section.lines().skip_while(|line| !line.starts_with("|---"));
    let mut listed = Vec::from_iter(table.skip(1).take_while(|line| !line.is_empty()));
    listed.sort_unstable();
    for kind in ["storage2d", "storage3d"] {
        let mut rows = Vec::new();
        for format in TextureFormat::ALL {
            let mut accepted = Vec::new();
            for access in ["write", "read", "read_write"] {
                let entry = format!("name: x, kind: {kind}, format: {format}, access: {access}");
                if Schema::parse(&format!("bindings: [{{ {entry} }}]")).is_ok() {
                    accepted.push(format!("`{access}`"));
                }
            }
            let (wgsl, wgpu, accesses) = (format.wgsl(), format.wgpu_name(), accepted.join(", "));
            rows.push(if accepted.is_empty() {
                format!("| `{format}` | `{wgsl}` | `{wgpu}` | none |")
            } else {
                format!("| `{format}` | `{wgsl}` | `{wgpu}` | {accesses} |")
            });
        }
        rows.sort_unstable();
        assert_eq!(rows, listed);
    }
}

#[test]
fn a_message_lists_the_formats_that_allow_an_access() {
    let listed = TextureFormat::list(TextureAccess::Write, TextureFormat::tag);
    assert!(listed.starts_with("`r32f`, `rgba8`, `rgba16f`"), "{listed}");
    for format in TextureFormat::ALL {
        let is_listed = listed.contains(&format!("`{format}`"));
        assert_eq!(is_listed, format.supports_storage(), "{listed}");
    }
}

#[test]
fn stride_decides_a_vec3() {
    assert_eq!(buffer("element: vec3f").stride, None);
    assert_eq!(
        buffer("element: vec3<u32>, stride: 12").stride,
        Some(Vec3Stride::Flat)
    );
    assert_eq!(
        buffer("element: vec3i, stride: 16").stride,
        Some(Vec3Stride::Padded)
    );
}

#[test]
fn elements_are_classified_whatever_their_spelling() {
    let other = |text: &str| Element::Other(text.into());
    for (text, element) in [
        ("u32", Element::Scalar(Scalar::U32)),
        ("f16", Element::Scalar(Scalar::F16)),
        ("vec2i", Element::Vector(2, Scalar::I32)),
        (" vec3 < f32 , > ", Element::Vector(3, Scalar::F32)),
        ("vec4h", Element::Vector(4, Scalar::F16)),
        ("vec3<T>", other("vec3<T>")),
        ("mat4x4f", other("mat4x4f")),
        ("atomic< u32 >", other("atomic<u32>")),
        ("Körper", other("Körper")),
        (
            "array<array<f32,0x10>,N*2u>",
            other("array<array<f32, 0x10>, N * 2u>"),
        ),
    ] {
        assert_eq!(buffer(&format!("element: '{text}'")).element, element);
    }
    let whole_array = buffer("element: array<f32>, array: false");
    assert_eq!(whole_array.element, other("array<f32>"));
}

#[test]
fn an_element_is_one_type_and_nothing_more() {
    for text in [
        "f32;",
        "f32>",
        "f32 f32",
        "f32 /* a */",
        "array<f32, 4 /* a */>",
        "array<f32, 4 // a\\n>",
        "array<f32, 4x>",
        "array<>",
        "@group(1) f32",
        "struct",
        "4",
        "f32\\0",
    ] {
        let error = only_error(&format!("bindings: [{{ name: x, element: \"{text}\" }}]"));
        assert!(
            matches!(error.kind, SchemaErrorKind::BadElement { .. }),
            "{text}: {error}"
        );
    }
}

#[test]
fn entries_know_where_they_stand() {
    let schema = parse("bindings:\n- {name: é, element: Body}\n- name: b\nparams:\n  - name: c");
    let at = |line, column| Position { line, column };
    assert_eq!(schema.bindings[0].position, at(2, 10));
    assert_eq!(schema.bindings[0].element_position, Some(at(2, 22)));
    assert_eq!(schema.bindings[1].position, at(3, 9));
    assert_eq!(schema.bindings[1].element_position, None);
    assert_eq!(schema.params[0].position, at(5, 11));
}

fn float(number: f32) -> ParamValue {
    ParamType::FLOAT.fit("p", &number.into()).unwrap()
}

fn int(number: i32) -> ParamValue {
    ParamType::INT.fit("p", &number.into()).unwrap()
}

#[test]
fn params_are_float_and_zero_unless_they_say_otherwise() {
    for (keys, value) in [
        ("", float(0.0)),
        ("default: 2", float(2.0)),
        ("default: -.5", float(-0.5)),
        ("type: float, default: 3.4028235e38", float(f32::MAX)),
        ("type: int", int(0)),
        ("type: int, default: 2.0", int(2)),
        ("type: int, default: 1e3", int(1000)),
        ("type: int, default: 0xff", int(255)),
        ("type: int, default: 2147483647", int(i32::MAX)),
        ("type: int, default: -2147483648", int(i32::MIN)),
    ] {
        assert_eq!(parse(&with_param(keys)).params[0].default, value, "{keys}");
    }
}

#[test]
fn a_default_must_fit_its_type() {
    use DefaultProblem::{NotFinite, NotWhole, OutOfRange};
    for (keys, expected) in [
        ("type: int, default: -2147483649", OutOfRange),
        ("type: int, default: 0x80000000", OutOfRange),
        ("type: int, default: .nan", OutOfRange),
        ("type: int, default: -0.5", NotWhole),
        ("default: -.inf", NotFinite),
        ("default: 1e999", NotFinite),
    ] {
        let error = only_error(&with_param(keys));
        assert!(
            matches!(error.kind, SchemaErrorKind::BadDefault { problem, .. } if problem == expected),
            "{keys}: {error}"
        );
    }
}

#[test]
fn param_values_are_the_words_a_shader_reads() {
    assert_eq!(float(1.0).words(), [0x3f80_0000]);
    assert_eq!(int(-1).words(), [0xffff_ffff]);
}

#[test]
fn a_file_without_content_is_never_a_schema() {
    for text in [
        "",
        "\u{feff}",
        " \r\n\n",
        "# soon",
        "---\n",
        "~",
        "{}",
        "bindings:",
        "params: []",
    ] {
        assert_eq!(
            only_error(text).kind,
            SchemaErrorKind::NoBindings,
            "{text:?}"
        );
    }
}

#[test]
fn same_bindings_compares_declarations_alone() {
    let schema = parse("bindings: [{ name: a, element: vec3f }, { name: b }]");
    let same = |text| schema.same_bindings(&parse(text));
    assert!(same(
        "params: [{ name: p }]\nbindings:\n- { name: a, element: vec3<f32> }\n- { name: b, array: true }"
    ));
    assert!(!same(
        "bindings: [{ name: b }, { name: a, element: vec3f }]"
    ));
    assert!(!same(
        "bindings: [{ name: a, element: vec3f }, { name: c }]"
    ));
    assert!(!same(
        "bindings: [{ name: a, element: vec3f }, { name: b, access: read }]"
    ));
    assert!(!same("bindings: [{ name: a, element: vec3f }]"));
}

#[test]
fn a_false_space_or_an_indenting_tab_is_named_where_it_stands() {
    for (text, place, cause) in [
        (
            "bindings: [{ name: a, kind:\u{a0}buffer }]",
            "1:28",
            "no-break space (U+00A0)",
        ),
        (
            "bindings:\n  - kind:\u{a0}buffer\n    name: a",
            "2:10",
            "no-break space",
        ),
        ("bindings:\n\u{a0}\u{a0}- name: a", "2:1", "no-break space"),
        ("bindings: []\u{202f}# none", "1:13", "U+202F"),
        ("bindings:\u{3000}[]", "1:10", "U+3000"),
        ("bindings:\n\t\t- name: a", "2:1", "not tabs"),
        ("bindings:\n  - name: a\n\tkind: buffer", "3:1", "not tabs"),
        (
            "bindings:\n  - name: a\n  \tkind: buffer",
            "3:3",
            "not tabs",
        ),
    ] {
        let message = Schema::parse(text).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("{place}: ")) && message.contains(cause),
            "{text:?}: {message}"
        );
    }
    Schema::parse("bindings: [] # so\u{a0}far").unwrap();
}

#[test]
fn a_choice_may_have_any_letter_case() {
    let text = "determinism: <float_order>
bindings:
  - { name: a, kind: <buffer>, access: <read> }
  - { name: b, kind: <storage2d>, format: <rgba8>, access: <write> }
  - { name: c, kind: <texture2d>, sample: <uint> }
  - { name: d, kind: <textureCubeArray> }
params: [{ name: p, type: <int> }]
specialize: [{ name: S, kind: <source>, default: x }]";
    let spelt = |spell: fn(&str) -> String| {
        let pieces = text
            .split(['<', '>'])
            .zip([false, true].into_iter().cycle());
        let text = String::from_iter(pieces.map(|(piece, is_choice)| match is_choice {
            true => spell(piece),
            false => piece.to_owned(),
        }));
        serde_json::to_value(compute_schema::Schema::parse(&text).unwrap()).unwrap()
    };
    assert_eq!(spelt(str::to_uppercase), spelt(str::to_owned));
    assert_eq!(spelt(str::to_lowercase), spelt(str::to_owned));
}
