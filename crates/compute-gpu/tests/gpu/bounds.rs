//! The limits on names, live resources and kept memory, as a host sets them.

use std::collections::HashSet;

use std::any::Any;

use compute_gpu::{
    BufferDesc, CallError, DeviceOptions, Dispatch, LimitError, Limits, ReportDepth,
};

use crate::rig::{ONE_BUFFER, Rig, adder, kernel, over};

fn rig_with(change: impl FnOnce(&mut Limits)) -> Rig {
    let mut limits = Limits::default();
    change(&mut limits);
    Rig::with(DeviceOptions::default(), limits)
}

#[test]
fn unused_names_are_forgotten_and_no_key_is_given_twice() {
    let rig = rig_with(|limits| limits.unused_names = 8);
    let client = rig.gpu.client();
    let (program, other) = (
        client.create_program("a", "A"),
        client.create_program("b", "B"),
    );
    let make = |name: &str| program.create_buffer(name, BufferDesc::bytes(4)).unwrap();
    let (kept, superseded) = (make("kept"), make("name 0"));
    let mut keys = HashSet::from([superseded.key().clone()]);
    for index in 0..300 {
        let brief = make(&format!("name {}", index % 100));
        assert!(keys.insert(brief.key().clone()), "{brief:?}");
        brief.destroy();
    }
    assert_eq!(program.buffer("kept"), Some(kept));
    assert_eq!(&**make("kept").key(), "A::kept#2");
    assert_ne!(&**make("new").key(), "A::new#1");
    let unaffected = other.create_buffer("new", BufferDesc::bytes(4)).unwrap();
    assert_eq!(&**unaffected.key(), "B::new#1");
}

#[test]
fn live_resources_are_bounded_across_frames() {
    let mut rig = rig_with(|limits| limits.live_resources = 3);
    let made = ["a", "b", "c"].map(|name| rig.words(name, &[0]));
    rig.gpu.drain();
    let make = || rig.gpu.client().create_buffer("d", BufferDesc::bytes(4));
    assert!(matches!(
        make(),
        Err(CallError::Limit(LimitError {
            name: "live_resources",
            limit: 3,
            ..
        }))
    ));
    made[0].destroy();
    make().unwrap();
}

#[test]
fn each_count_of_what_is_kept_refuses_by_its_name_and_comes_back() {
    let mut rig = rig_with(|limits| {
        (limits.programs, limits.jobs, limits.reports) = (5, 12, 7);
        (limits.kept_bytes, limits.queued_bytes) = (100_000, 100_000);
    });
    let (client, program) = (rig.gpu.client().clone(), rig.ready("a", adder(1)));
    let (data, shader) = (rig.words("data", &[0]), adder(2));
    let large = Dispatch::new(1).bind(&*"x".repeat(10_000));
    let compile = || {
        client.check_room()?;
        program.compile(shader.clone());
        Ok(Box::new(()) as Box<dyn Any>)
    };
    let job = |call: &Dispatch| Ok(Box::new(program.make_job(&mut call.clone(), None)?) as _);
    type Call<'a> = &'a dyn Fn() -> Result<Box<dyn Any>, CallError>;
    let floods: [(_, _, Call<'_>); 5] = [
        ("programs", 5, &compile),
        ("jobs", 12, &|| job(&over(&data))),
        ("kept_bytes", 10, &|| job(&large)),
        ("reports", 7, &|| {
            Ok(Box::new(client.memory_report(ReportDepth::Quiet)?))
        }),
        ("queued_bytes", 4, &|| {
            Ok(Box::new(program.dispatch(&large)?))
        }),
    ];
    for (limit, room, call) in floods {
        let kept = Vec::from_iter((0..100).map_while(|_| call().ok()));
        assert!(
            matches!(call(), Err(CallError::Limit(full)) if full.name == limit),
            "{limit}"
        );
        assert_eq!(kept.len(), room, "{limit}");
        // Ordinary work goes on.
        program.dispatch(&over(&data)).unwrap();
        drop(kept);
        rig.gpu.drain();
        client.check_room().unwrap();
    }
    assert_eq!(rig.read::<u32>(&data), [10]);
}

#[test]
fn a_compile_past_the_limit_fails_and_so_do_its_dispatches() {
    let mut rig = rig_with(|limits| limits.programs = 1);
    let (first, second) = (rig.ready("a", adder(1)), rig.pending("b", adder(2)));
    let data = rig.words("data", &[0]);
    second.dispatch(&over(&data)).unwrap();
    let error = rig.gpu.wait(&data.read().unwrap()).unwrap_err().to_string();
    assert!(error.contains("the limit (`programs`)"), "{error}");
    first.release();
    second.compile(adder(2));
    second.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [2]);
}

#[test]
fn a_program_whose_recompile_was_refused_still_counts() {
    let mut rig = rig_with(|limits| limits.programs = 1);
    let (first, data) = (rig.ready("a", adder(1)), rig.words("data", &[0]));
    // The first edit is still queued, which leaves the second no room.
    first.compile(adder(2));
    first.compile(adder(3));
    first.dispatch(&over(&data)).unwrap();
    assert_ne!(rig.read::<u32>(&data), [0]);
    assert_eq!(first.state().as_str(), "failed");

    let second = rig.pending("b", adder(2));
    rig.gpu.drain();
    assert_eq!(second.state().as_str(), "failed");
    first.compile(adder(3));
    rig.gpu.drain();
    assert_eq!(first.state().as_str(), "ready");
}

#[test]
fn work_behind_many_compiles_keeps_its_order_whichever_ends_first() {
    let mut rig = Rig::new();
    let step = |index: u32| {
        kernel(
            ONE_BUFFER,
            &format!("data_set(i, data_get(i) * 3u + {index}u);"),
        )
    };
    let programs =
        Vec::from_iter((0..6).map(|index| rig.pending(&format!("p{index}"), step(index))));
    let buffers = ["a", "b", "c", "d"].map(|name| rig.words(name, &[1]));
    let (mut expected, mut reads) = ([1_u32; 4], Vec::new());
    for call in 0..600_usize {
        let (program, buffer) = (5 - call * call % 11 % 6, call * 7 % 13 % 4);
        programs[program].dispatch(&over(&buffers[buffer])).unwrap();
        expected[buffer] = expected[buffer]
            .wrapping_mul(3)
            .wrapping_add(program as u32);
        if call % 17 == 0 {
            reads.push((buffers[buffer].read().unwrap(), expected[buffer]));
        }
        if call % 101 == 0 {
            programs[program].release();
            programs[program].compile(step(program as u32));
        }
    }
    for (read, expected) in reads {
        assert_eq!(rig.gpu.wait(&read).unwrap().to_vec::<u32>(), [expected]);
    }
    assert_eq!(buffers.map(|buffer| rig.read::<u32>(&buffer)[0]), expected);
}
