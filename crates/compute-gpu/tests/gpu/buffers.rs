//! Buffers: their layouts, their transfers and what they refuse.

use compute_gpu::{
    BufferDesc, CallError, CopyRange, DeviceOptions, Dispatch, ElementType, LimitError, Limits,
    ReadbackError, ReadbackState,
};
use compute_schema::Vec3Stride;

use crate::rig::*;

#[test]
fn every_plain_type_starts_as_zeros_and_reads_back_what_was_written() {
    let mut rig = Rig::new();
    let types = [
        ("f32", 1),
        ("u32", 1),
        ("i32", 1),
        ("vec2", 2),
        ("vec3", 3),
        ("vec4", 4),
        ("quat", 4),
        ("mat4", 16),
        ("vec3<u32>", 3),
        ("vec2i", 2),
    ];
    for (name, each) in types {
        let buffer = rig.buffer("data", name, 3);
        assert_eq!(
            (buffer.len(), buffer.bytes()),
            (3, 12 * each as u64),
            "{name}"
        );
        let values: Vec<f64> = (1..=each).map(f64::from).collect();
        buffer.write(&values, 1).unwrap();
        let zeros = vec![0.0; values.len()];
        let all = rig.gpu.wait(&buffer.read().unwrap()).unwrap();
        assert_eq!(
            all.numbers(),
            [&zeros[..], &values, &zeros].concat(),
            "{name}"
        );
        assert_eq!(
            rig.gpu
                .wait(&buffer.read_range(1, Some(1)).unwrap())
                .unwrap()
                .numbers(),
            values,
            "{name}"
        );
    }
}

#[test]
fn four_vec3_set_by_a_kernel_are_48_bytes_in_order() {
    let mut rig = Rig::new();
    let set = "let x = f32(i * 3u); points_set(i, vec3(x, x + 1.0, x + 2.0));";
    let fill = rig.pending(
        "fill",
        kernel("bindings: [{ name: points, element: vec3<f32> }]", set),
    );
    let points = rig.buffer("points", "vec3", 4);
    fill.dispatch(&over(&points)).unwrap();
    assert_eq!(points.bytes(), 48);
    // Sixty invocations set past the end, and must not land on the last element.
    assert_eq!(
        rig.read::<f32>(&points),
        (0..12).map(|value| value as f32).collect::<Vec<_>>()
    );
}

#[test]
fn a_directly_indexed_vec3_is_padded_and_callers_never_see_the_padding() {
    let mut rig = Rig::new();
    let swizzle = "if i < arrayLength(&points) { points[i] = points[i].zyx; }";
    let turn = rig.pending(
        "turn",
        kernel("bindings: [{ name: points, element: vec3<f32> }]", swizzle),
    );
    let padded = ElementType::named("vec3")
        .unwrap()
        .with_stride(Vec3Stride::Padded)
        .unwrap();
    let points = turn
        .create_buffer("points", BufferDesc::new(padded, 2).readback())
        .unwrap();
    points.write(&[1, 2, 3, 4, 5, 6], 0).unwrap();
    turn.dispatch(&over(&points)).unwrap();
    let data = rig.gpu.wait(&points.read().unwrap()).unwrap();
    assert_eq!(
        (data.bytes().len(), data.numbers()),
        (32, vec![3.0, 2.0, 1.0, 6.0, 5.0, 4.0])
    );
}

#[test]
fn a_struct_is_laid_out_as_the_shader_reads_it() {
    let mut rig = Rig::new();
    let structs = "struct Inner { sign: i32, uv: vec2<f32> }\n\
                   struct Item { id: u32, at: vec3<f32>, basis: mat3x3<f32>, pair: array<Inner, 2> }";
    let bindings = "bindings: [{ name: items, element: Item, access: read }, { name: sums }]";
    let sum = "if i < 2u { let it = items[i]; \
               sums[i] = f32(it.id) + it.at.z * 1e1 + it.basis[2].y * 1e2 + f32(it.pair[1].sign) * 1e3 + it.pair[1].uv.y * 1e4; }";
    let shader = kernel_with(bindings, structs, sum);
    let item = ElementType::of_struct(shader.struct_layout("Item").unwrap()).unwrap();
    assert_eq!((item.stride(), item.numbers()), (112, 19));

    let program = rig.pending("sum", shader);
    let items = program
        .create_buffer("items", BufferDesc::new(item, 2).readback())
        .unwrap();
    let values: Vec<f64> = (0..38).map(f64::from).collect();
    items.write(&values, 0).unwrap();
    let sums = rig.buffer("sums", "f32", 2);
    program.dispatch(&over(&items).bind(&sums)).unwrap();
    let expected =
        |it: &[f64]| (it[0] + it[3] * 1e1 + it[11] * 1e2 + it[16] * 1e3 + it[18] * 1e4) as f32;
    assert_eq!(
        rig.read::<f32>(&sums),
        [expected(&values[..19]), expected(&values[19..])]
    );
    assert_eq!(
        rig.gpu.wait(&items.read().unwrap()).unwrap().numbers(),
        values
    );
}

#[test]
fn bytes_of_any_alignment_leave_their_neighbours_intact() {
    let mut rig = Rig::new();
    let buffer = rig.buffer("bytes", "u32", 9);
    let mut reads = Vec::new();
    for offset in 0..8 {
        for len in [0, 1, 2, 3, 4, 5, 7, 25] {
            let mut expected = [0xee_u8; 36];
            buffer.write_bytes(expected, 0).unwrap();
            expected[offset..][..len]
                .iter_mut()
                .zip(1..)
                .for_each(|(byte, value)| *byte = value);
            buffer
                .write_bytes(&expected[offset..][..len], offset as u64)
                .unwrap();
            reads.push((buffer.read().unwrap(), expected));
        }
    }
    for (read, expected) in reads {
        assert_eq!(rig.gpu.wait(&read).unwrap().bytes(), expected);
    }
    let pools = rig.gpu.client().gpu_memory().pools;
    buffer.destroy();
    rig.gpu.drain();
    assert_eq!(
        pools - rig.gpu.client().gpu_memory().pools,
        12,
        "its scratch goes with it"
    );
}

#[test]
fn empty_buffers_and_empty_reads_give_empty_results() {
    let mut rig = Rig::new();
    let (empty, full) = (rig.buffer("empty", "vec4", 0), rig.words("full", &[1, 2]));
    empty.write::<f32>(&[], 0).unwrap();
    empty.clear().unwrap();
    empty.copy_from(&empty, CopyRange::default()).unwrap();
    assert!(rig.read::<u32>(&empty).is_empty());
    for read in [full.read_range(1, Some(0)), full.read_range(2, None)] {
        assert!(rig.gpu.wait(&read.unwrap()).unwrap().numbers().is_empty());
    }
    assert_eq!(rig.gpu.client().inventory().get("empty").unwrap().bytes, 0);
    assert_eq!(rig.gpu.client().take_notices(), []);
}

#[test]
fn a_transfer_larger_than_one_staging_chunk_arrives_whole() {
    let mut rig = Rig::new();
    let words: Vec<u32> = (0..9_000_001_u32)
        .map(|index| index.wrapping_mul(2_654_435_761))
        .collect();
    let buffer = rig.buffer("large", "u32", words.len() as u64);
    buffer.write_u32(&words, 0).unwrap();
    assert!(rig.read::<u32>(&buffer) == words);
    assert!(rig.gpu.client().gpu_memory().staging > 64 << 20);
    rig.frames(700);
    assert!(rig.gpu.client().gpu_memory().staging <= 16 << 20);
}

#[test]
fn a_readback_is_pending_then_ready_then_drained() {
    let mut rig = Rig::new();
    let read = rig.words("data", &[5]).read().unwrap();
    assert_eq!(read.state(), ReadbackState::Pending);
    assert!(read.take().unwrap().is_none());
    rig.frames(3);
    assert_eq!(read.state(), ReadbackState::Ready);
    assert_eq!(read.take().unwrap().unwrap().numbers(), [5.0]);
    assert_eq!(
        (read.state(), read.take().unwrap_err()),
        (ReadbackState::Drained, ReadbackError::Drained)
    );
}

#[test]
fn serials_count_up_for_each_owner_and_name_and_are_never_reused() {
    let rig = Rig::new();
    let [a, b] = ["A", "B"].map(|owner| rig.gpu.client().create_program("shader", owner));
    let make = |program: &compute_gpu::Program, name| {
        program.create_buffer(name, BufferDesc::bytes(4)).unwrap()
    };
    let (first, second) = (make(&a, "data"), make(&a, "data"));
    assert!(first.is_alive());
    assert_eq!(a.buffer("data"), Some(second.clone()));
    second.destroy();
    assert_eq!(a.buffer("data"), None);
    let rest = [
        make(&a, "data"),
        make(&a, "other"),
        make(&b, "data"),
        rig.words("bare", &[]),
        rig.words("bare", &[]),
    ];
    let keys: Vec<&str> = [&first, &second]
        .into_iter()
        .chain(&rest)
        .map(|buffer| &**buffer.key())
        .collect();
    assert_eq!(
        keys,
        [
            "A::data#1",
            "A::data#2",
            "A::data#3",
            "A::other#1",
            "B::data#1",
            "bare",
            "bare#2"
        ]
    );
}

#[test]
fn a_malformed_call_is_refused_and_changes_nothing() {
    let mut rig = Rig::portable();
    let client = rig.gpu.client().clone();
    let (words, points) = (
        rig.words("words", &[1, 2, 3, 4]),
        rig.buffer("points", "vec3", 2),
    );
    let unreadable = client
        .create_buffer("unreadable", BufferDesc::bytes(4))
        .unwrap();
    let gone = rig.words("gone", &[0]);
    gone.destroy();
    let foreign = Rig::new().words("foreign", &[0]);
    let program = client.create_program("p", "P");
    let indirect = compute_gpu::Workgroups::Indirect {
        buffer: (&words).into(),
        offset: 2,
    };

    let errors = [
        words.write(&[0, 0], 3).unwrap_err(),
        words.write(&[0], u64::MAX).unwrap_err(),
        words.write(&[9.0, -1.0], 0).unwrap_err(),
        words.write(&[0.5], 0).unwrap_err(),
        words.write_u32(&[0; 5], 0).unwrap_err(),
        words.write_bytes([0; 3], 14).unwrap_err(),
        words.read_range(5, None).err().unwrap(),
        words.read_range(1, Some(u64::MAX)).err().unwrap(),
        words.copy_from(&points, CopyRange::default()).unwrap_err(),
        words
            .copy_from(
                &words,
                CopyRange {
                    to: 1,
                    ..CopyRange::default()
                },
            )
            .unwrap_err(),
        words.copy_from(&gone, CopyRange::default()).unwrap_err(),
        points.write(&[0; 4], 0).unwrap_err(),
        unreadable.read().err().unwrap(),
        gone.write(&[0], 0).unwrap_err(),
        gone.clear().unwrap_err(),
        client
            .create_buffer(
                "huge",
                BufferDesc::new(ElementType::named("mat4").unwrap(), u64::MAX),
            )
            .unwrap_err(),
        client.create_buffer(" ", BufferDesc::bytes(4)).unwrap_err(),
        client
            .create_buffer("P::data#1", BufferDesc::bytes(4))
            .unwrap_err(),
        program.dispatch(&over(&foreign)).unwrap_err(),
        program.dispatch(&Dispatch::new(indirect)).unwrap_err(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
    assert_eq!(rig.read::<u32>(&words), [1, 2, 3, 4]);
}

#[test]
fn a_full_queue_refuses_calls_until_a_frame_has_run() {
    let mut limits = Limits::default();
    (limits.queued_calls, limits.queued_bytes) = (10, 100);
    let mut rig = Rig::with(DeviceOptions::default(), limits);
    let data = rig.buffer("data", "u32", 64);
    let spare = rig.buffer("spare", "u32", 1);
    data.write(&[7; 64], 0)
        .expect("one call may exceed the bytes");
    assert!(matches!(
        data.write(&[1], 0),
        Err(CallError::Limit(LimitError {
            name: "queued_bytes",
            limit: 100,
            ..
        }))
    ));
    (0..7).for_each(|_| spare.clear().unwrap());
    assert!(matches!(
        spare.clear(),
        Err(CallError::Limit(LimitError {
            name: "queued_calls",
            limit: 10,
            ..
        }))
    ));
    spare.destroy();
    rig.gpu.frame();
    assert_eq!(rig.read::<u32>(&data), [7; 64]);
}

#[test]
fn memory_that_no_live_buffer_accounts_for_is_bounded_too() {
    let mut limits = Limits::default();
    (limits.queued_bytes, limits.undrained_bytes) = (1000, 1000);
    let mut rig = Rig::with(DeviceOptions::default(), limits);
    let client = rig.gpu.client().clone();
    let make = || client.create_buffer("data", BufferDesc::bytes(400).readback());
    let kept: Vec<_> = (0..10).map(|_| make().unwrap()).collect();
    (0..3).for_each(|_| make().unwrap().destroy());
    assert!(matches!(
        make(),
        Err(CallError::Limit(LimitError {
            name: "queued_bytes",
            ..
        }))
    ));
    rig.gpu.frame();
    kept[1..].iter().for_each(|older| older.destroy());
    make().expect("buffers from earlier frames do not count");

    let (first, second) = (kept[0].read().unwrap(), kept[0].read().unwrap());
    rig.gpu.drain();
    assert!(matches!(
        kept[0].read(),
        Err(CallError::Undrained {
            held: 800,
            limit: 1000,
            ..
        })
    ));
    first.take().unwrap();
    assert_eq!(client.undrained_bytes(), 400);
    drop((first, second));
    assert_eq!(client.undrained_bytes(), 0);
}

#[test]
fn a_float_that_would_become_infinite_is_refused() {
    let wgsl = "enable f16; struct Pair { halves: vec2<f16> }";
    let pair = compute_wgsl::Shader::from_text("bindings: []", wgsl).unwrap();
    let halves = ElementType::of_struct(pair.struct_layout("Pair").unwrap()).unwrap();
    let floats = ElementType::named("vec2").unwrap();
    for (element, largest, past) in [
        (halves, 65_504.0, 65_520.0),
        (floats, f32::MAX.into(), 1e39),
    ] {
        let fitting = [-largest, f64::INFINITY];
        assert_eq!(element.decode(&element.encode(&fitting).unwrap()), fitting);
        let error = element.encode(&[0.0, 0.0, 0.0, -past]).unwrap_err();
        let said = "would become infinite (in the element at offset 1";
        assert!(error.to_string().contains(said), "{error}");
    }
}
