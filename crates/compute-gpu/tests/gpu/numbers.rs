//! A buffer's numbers are not taken for those of another type, unless that is asked for.

use compute_gpu::{Buffer, BufferDesc, CallError, CopyRange, ElementType};
use compute_schema::{TextureFormat, Vec3Stride};

use crate::rig::{Rig, kernel, kernel_with, last_error, over};

/// Why a shader that reads a binding of this declaration refuses each buffer, or `None`.
fn refusals<const N: usize>(
    rig: &mut Rig,
    keys: &str,
    buffers: [&Buffer; N],
) -> [Option<String>; N] {
    let read = if keys.contains("atomic") {
        "_ = atomicLoad(&data[0]);"
    } else {
        "let first = data[0]; data[1] = first;"
    };
    let bindings = format!("bindings: [{{ name: data, {keys} }}]");
    let shader = kernel_with(&bindings, "struct Pair { a: f32, b: u32 }", read);
    let program = rig.ready(keys, shader);
    buffers.map(|buffer| {
        program.dispatch(&over(buffer)).unwrap();
        rig.gpu.drain();
        let records = program.status();
        let record = records.iter().find(|it| it.target == *buffer.label());
        record.filter(|record| !record.ok).map(last_error)
    })
}

#[test]
fn each_kind_of_buffer_fits_just_its_bindings() {
    let mut rig = Rig::new();
    let floats = |name| {
        let buffer = rig.buffer(name, "f32", 8);
        buffer.write(&[0.0, 1.5], 0).unwrap();
        buffer
    };
    let (written, words, cleared) = (floats("written"), floats("words"), floats("cleared"));
    words.write_u32(&[3], 0).unwrap();
    cleared.clear().unwrap();
    let (whole, packed) = (rig.words("whole", &[1; 8]), rig.words("packed", &[1; 8]));
    whole.write_u32(&[2], 0).unwrap();
    packed.write_bytes(1f32.to_le_bytes(), 0).unwrap();
    let sized = (rig
        .gpu
        .client()
        .create_buffer("sized", BufferDesc::bytes(32)))
    .unwrap();
    sized.write(&[1.5], 0).unwrap();
    let copied = rig.buffer("copied", "f32", 8);
    copied.copy_from(&written, CopyRange::default()).unwrap();

    let buffers = [&written, &copied, &words, &cleared, &whole, &packed, &sized];
    for (keys, expected) in [
        ("element: f32", "....x.."),
        ("element: vec2f", "....x.."),
        ("element: u32", "xx....."),
        ("element: vec2i", "xx....."),
        ("element: atomic<u32>", "......."),
        ("element: Pair", "......."),
        ("element: vec3f, stride: 16", "xx.xx.."),
    ] {
        let verdict = |refusal: Option<_>| if refusal.is_some() { 'x' } else { '.' };
        let verdicts = String::from_iter(refusals(&mut rig, keys, buffers).map(verdict));
        assert_eq!(verdicts, expected, "{keys}");
    }
}

#[test]
fn a_refusal_says_how_to_ask_and_that_works() {
    let mut rig = Rig::new();
    let (whole, floats) = (rig.words("whole", &[1; 8]), rig.buffer("floats", "f32", 8));
    let padded = ElementType::named("vec3<f32>").unwrap();
    let views = [
        whole.view_as(ElementType::f32()).unwrap(),
        (floats.view_as(padded.with_stride(Vec3Stride::Padded).unwrap())).unwrap(),
        floats.view_as(ElementType::u32()).unwrap(),
    ];
    let [refused, asked, misled] =
        refusals(&mut rig, "element: f32", [&whole, &views[0], &views[2]]);
    assert_eq!(
        refused.unwrap(),
        "slot `data` holds `f32`, and 'whole' holds `u32`; make the buffer with that type, or bind \
         a view of it as `f32` to reinterpret its bits"
    );
    assert!(asked.is_none() && misled.is_some());
    let [refused, asked] = refusals(&mut rig, "element: vec3f, stride: 16", [&floats, &views[1]]);
    assert!(
        refused
            .unwrap()
            .contains("a view of it as `vec3<f32>` with a stride of 16")
    );
    assert_eq!((asked, views[1].len()), (None, 2));

    let flat = floats.view_as(ElementType::named("vec3").unwrap());
    assert!(
        flat.unwrap_err()
            .to_string()
            .contains("32 bytes do not make whole `vec3`")
    );
}

#[test]
fn a_dispatch_is_judged_by_what_the_buffer_held_at_its_call() {
    let mut rig = Rig::new();
    let add = rig.pending("add", crate::rig::adder(1));
    let data = rig.buffer("data", "f32", 1);
    data.write_u32(&[41], 0).unwrap();
    add.dispatch(&over(&data)).unwrap();
    let read = data.read().unwrap();
    data.write(&[41.0], 0).unwrap();
    add.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.gpu.wait(&read).unwrap().to_vec::<u32>(), [42]);
    assert_eq!(
        rig.read_marked::<f32>(&data, "that `write` gave it"),
        [41.0]
    );
}

#[test]
fn a_copy_does_not_reinterpret_either() {
    let mut rig = Rig::new();
    let (whole, floats) = (
        rig.words("whole", &[0x3f80_0000]),
        rig.buffer("floats", "f32", 1),
    );
    floats.write(&[2.0], 0).unwrap();
    let owner = rig.ready("owner", kernel("bindings: []", ""));
    let picture = |from, format| {
        owner
            .copy_buffer_to_texture("t", from, [1, 1], format)
            .map(drop)
    };
    for refused in [
        floats.copy_from(&whole, CopyRange::default()),
        whole.copy_from(&floats, CopyRange::default()),
        picture(&whole, TextureFormat::R32f),
        picture(&floats, TextureFormat::Rgba8),
    ] {
        assert!(
            matches!(refused, Err(CallError::Reinterpreted { .. })),
            "{refused:?}"
        );
    }
    picture(&whole, TextureFormat::Rgba8).unwrap();
    picture(&floats, TextureFormat::R32f).unwrap();
    let bits = whole.view_as(ElementType::f32()).unwrap();
    floats.copy_from(&bits, CopyRange::default()).unwrap();
    assert_eq!(rig.read::<f32>(&floats), [1.0]);
}

#[test]
fn a_struct_takes_the_length_of_the_array_at_its_end() {
    let mut rig = Rig::new();
    let shader = kernel_with(
        "bindings: [{ name: list, element: List, array: false }]",
        "struct List { head: vec4u, items: array<u32> }",
        "if i < arrayLength(&list.items) { list.items[i] += list.head.x + arrayLength(&list.items); }",
    );
    let list = ElementType::of_struct(shader.struct_layout("List").unwrap()).unwrap();
    let program = rig.ready("list", shader);
    let make = |len| program.create_buffer("list", BufferDesc::new(list.clone(), len).readback());
    // A shorter one would be padded, and the shader would count the padding.
    let error = make(3).unwrap_err().to_string();
    assert!(
        error.contains("from 4 to") && error.contains("not 3"),
        "{error}"
    );

    let buffer = make(5).unwrap();
    assert_eq!((buffer.len(), buffer.bytes()), (5, 36));
    buffer.write(&[100, 0, 0, 0, 1, 2, 3, 4, 5], 0).unwrap();
    program.dispatch(&over(&buffer)).unwrap();
    assert_eq!(rig.read::<u32>(&buffer)[4..], [106, 107, 108, 109, 110]);
}

#[test]
fn a_struct_that_wraps_an_array_takes_just_its_elements() {
    let mut rig = Rig::new();
    let shader = kernel_with(
        "bindings: [{ name: flock, element: Flock, array: false }]",
        "struct Bird { at: u32, speed: u32 }\nstruct Fish { speed: u32, at: u32 }\n\
         struct Flock { birds: array<Bird> }",
        "if i < arrayLength(&flock.birds) { flock.birds[i].at += flock.birds[i].speed; }",
    );
    let program = rig.ready("flock", shader.clone());
    let [birds, fish] = ["Bird", "Fish"].map(|name| {
        let element = ElementType::of_struct(shader.struct_layout(name).unwrap()).unwrap();
        let buffer = (program.create_buffer(name, BufferDesc::new(element, 2).readback())).unwrap();
        buffer.write(&[1, 10, 2, 20], 0).unwrap();
        program.dispatch(&over(&buffer)).unwrap();
        buffer
    });
    assert_eq!(rig.read::<u32>(&birds), [11, 10, 22, 20]);
    assert_eq!(
        rig.read_marked::<u32>(&fish, "made for `Fish`"),
        [1, 10, 2, 20]
    );
}

#[test]
fn a_param_never_becomes_infinite_unasked() {
    let mut rig = Rig::new();
    let schema = "params: [{ name: gain }]\nbindings: [{ name: data }]";
    let program = rig.ready("gain", kernel(schema, "data[0] = params.gain;"));
    let data = rig.buffer("data", "f32", 1);
    let error = program.set_param("gain", 1e39).unwrap_err().to_string();
    assert!(error.contains("cannot hold 1e39"), "{error}");

    program.dispatch(&over(&data).param("gain", -1e39)).unwrap();
    rig.gpu.drain();
    let error = program.status()[0].last_error.clone().unwrap().to_string();
    assert!(error.contains("cannot hold -1e39"), "{error}");

    program.set_param("gain", f64::INFINITY).unwrap();
    program.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<f32>(&data), [f32::INFINITY]);
}
