//! Calls take effect in call order, across frames and compiles.

use compute_gpu::{BufferDesc, Dispatch, ElementType, ProgramState, Usage, Workgroups};

use crate::rig::*;

#[test]
fn a_read_before_the_first_compile_sees_the_dispatch() {
    let mut rig = Rig::new();
    let add = rig.pending("add", adder(10));
    let data = rig.words("data", &[1, 2, 3]);
    add.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [11, 12, 13]);
}

/// The frame submits the write, waits for the job's compile, and then submits the rest.
#[test]
fn a_read_arrives_from_the_second_submit_of_a_frame() {
    const ROUNDS: u32 = 20_000;
    let step = |value: u32, _| (value ^ (value >> 7)).wrapping_mul(31).wrapping_add(1);
    let slow = format!(
        "var value = data[i];
        for (var round = 0u; round < {ROUNDS}u; round++) {{ value = (value ^ (value >> 7u)) * 31u + 1u; }}
        data[i] = value;"
    );
    let mut rig = Rig::new();
    let program = rig.pending("slow", kernel(ONE_BUFFER, &slow));
    let data = rig.words("data", &[1; 4096]);
    let job = crate::rig::job(&program, Dispatch::new(64).bind(&data));
    program.dispatch(&job).unwrap();
    let read = data.read().unwrap();
    // Two frames may be in flight.
    rig.frames(3);
    let arrived = read.take().unwrap().expect("the read is still pending");
    assert_eq!(arrived.to_vec::<u32>(), [(0..ROUNDS).fold(1, step); 4096]);
}

#[test]
fn reads_on_ten_frames_each_see_their_own_frame() {
    let mut rig = Rig::new();
    let add = rig.pending("add", adder(1));
    let data = rig.words("data", &[0]);
    let mut reads = Vec::new();
    for _ in 0..10 {
        add.dispatch(&over(&data)).unwrap();
        reads.push(data.read().unwrap());
        rig.gpu.frame();
    }
    let seen: Vec<u32> = reads
        .iter()
        .map(|read| rig.gpu.wait(read).unwrap().to_vec::<u32>()[0])
        .collect();
    assert_eq!(seen, (1..=10).collect::<Vec<_>>());
}

#[test]
fn a_compile_holds_only_the_work_that_touches_its_resources() {
    let mut rig = Rig::new();
    let ready = rig.ready("ready", adder(1));
    let (held, free) = (rig.words("held", &[0]), rig.words("free", &[0]));
    let late = rig.pending(
        "late",
        kernel(ONE_BUFFER, "data_set(i, data_get(i) * 7u + 5u);"),
    );
    late.dispatch(&over(&held)).unwrap();
    ready.dispatch(&over(&held)).unwrap();
    ready.dispatch(&over(&free)).unwrap();

    // A compile's result is taken up no sooner than the frame after its request.
    rig.gpu.frame();
    assert_eq!(&*only_record(&ready).target, "free");
    assert_eq!(rig.gpu.renderer().stats().blocked_commands, 2);
    assert_eq!(rig.read::<u32>(&held), [6]);
    assert_eq!(rig.read::<u32>(&free), [1]);
}

#[test]
fn a_destroy_waits_for_the_held_work_before_it() {
    let mut rig = Rig::new();
    let bindings =
        "bindings: [{ name: src, element: u32, access: read }, { name: dst, element: u32 }]";
    let copy = rig.pending("copy", kernel(bindings, "dst_set(i, src_get(i));"));
    let (source, destination) = (
        rig.words("source", &[4, 5]),
        rig.words("destination", &[0, 0]),
    );
    copy.dispatch(&over(&source).bind(&destination)).unwrap();
    source.write(&[9, 9], 0).unwrap();
    source.destroy();
    assert!(!source.is_alive());
    assert_eq!(rig.read::<u32>(&destination), [4, 5]);
    assert!(rig.gpu.client().inventory().get("source").is_none());
}

#[test]
fn a_program_passes_through_its_four_states() {
    let mut rig = Rig::new();
    let program = rig.gpu.client().create_program("add", "ADD");
    assert_eq!(program.state().as_str(), "absent");
    for (shader, ends) in [
        (adder(1), "ready"),
        (adder(2), "ready"),
        (broken(), "failed"),
        (adder(3), "ready"),
    ] {
        program.compile(shader);
        assert_eq!(program.state().as_str(), "pending");
        rig.gpu.drain();
        assert_eq!(program.state().as_str(), ends);
    }
}

#[test]
fn only_the_newest_of_several_compiles_lands() {
    let mut rig = Rig::new();
    let add = rig.pending("add", adder(1));
    let data = rig.words("data", &[0]);
    add.dispatch(&over(&data)).unwrap();
    (2..=20).for_each(|amount| add.compile(adder(amount)));
    assert_eq!(rig.read::<u32>(&data), [20]);
}

#[test]
fn a_dispatch_before_a_recompile_runs_on_the_old_program() {
    let mut rig = Rig::new();
    let add = rig.ready("add", adder(1));
    let data = rig.words("data", &[0]);
    add.dispatch(&over(&data)).unwrap();
    add.compile(adder(100));
    add.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [101]);
}

#[test]
fn a_failed_recompile_leaves_the_last_good_program_running() {
    let mut rig = Rig::new();
    let add = rig.ready("add", adder(1));
    let data = rig.words("data", &[0]);
    add.compile(broken());
    add.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [1]);
    let ProgramState::Failed(reason) = add.state() else {
        panic!("{:?}", add.state())
    };
    assert!(
        reason.to_string().starts_with("shader.wgsl:5:11"),
        "{reason}"
    );
    let record = only_record(&add);
    assert!(record.ok && record.stale, "{record:?}");

    add.compile(adder(5));
    add.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [6]);
    assert!(!only_record(&add).stale);
}

#[test]
fn with_no_good_program_held_dispatches_fail_and_the_read_still_arrives() {
    let mut rig = Rig::new();
    let add = rig.pending("add", broken());
    let data = rig.words("data", &[7]);
    add.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read_marked::<u32>(&data, "nonsense"), [7]);
    let record = only_record(&add);
    assert_eq!(
        (record.ok, record.dispatches, record.failures),
        (false, 1, 1)
    );
    assert!(last_error(&record).contains("nonsense"), "{record:?}");
}

#[test]
fn a_held_dispatch_is_dropped_if_the_bindings_change_under_it() {
    let mut rig = Rig::new();
    let two = |first: &str, second: &str| {
        let bindings = format!(
            "bindings: [{{ name: {first}, element: u32 }}, {{ name: {second}, element: u32 }}]"
        );
        kernel(&bindings, "a_set(i, 1u); b_set(i, 2u);")
    };
    let fill = rig.pending("fill", two("a", "b"));
    let (a, b) = (rig.words("a", &[0]), rig.words("b", &[0]));
    fill.dispatch(&over(&a).bind(&b)).unwrap();
    fill.compile(two("b", "a"));
    assert_eq!(rig.read_marked::<u32>(&a, "bindings changed"), [0]);
    assert!(last_error(&only_record(&fill)).contains("bindings changed"));

    fill.dispatch(&over(&b).bind(&a)).unwrap();
    assert_eq!(
        (rig.read::<u32>(&a), rig.read::<u32>(&b)),
        (vec![1], vec![2])
    );
}

#[test]
fn a_name_is_resolved_at_the_call() {
    let mut rig = Rig::new();
    let add = rig.pending("add", adder(1));
    let make = || {
        add.create_buffer("data", BufferDesc::new(ElementType::u32(), 1).readback())
            .unwrap()
    };
    let first = make();
    add.dispatch(&Dispatch::new(1).bind("data")).unwrap();
    let second = make();
    add.dispatch(&Dispatch::new(1).bind("data")).unwrap();
    add.dispatch(&Dispatch::new(1).bind("ADD::data#1")).unwrap();
    assert_eq!(
        (rig.read::<u32>(&first), rig.read::<u32>(&second)),
        (vec![2], vec![1])
    );

    let exact = rig.words("data", &[0]);
    add.dispatch(&Dispatch::new(1).bind("data")).unwrap();
    assert_eq!(
        (rig.read::<u32>(&exact), rig.read::<u32>(&second)),
        (vec![1], vec![1])
    );
}

#[test]
fn indirect_counts_come_from_the_work_before_them() {
    let mut rig = Rig::new();
    let count = rig.ready(
        "count",
        kernel(
            "bindings: [{ name: n, element: atomic<u32> }]",
            "atomicAdd(&n[0], 1u);",
        ),
    );
    let plan = rig.pending(
        "plan",
        kernel(
            ONE_BUFFER,
            "if i == 0u { data[1] = 3u; data[2] = 2u; data[3] = 1u; }",
        ),
    );
    let desc = BufferDesc::new(ElementType::u32(), 4).usage(Usage::INDIRECT);
    let arguments = plan.create_buffer("arguments", desc).unwrap();
    let invocations = rig.words("invocations", &[0]);
    let indirect = Dispatch::new(Workgroups::Indirect {
        buffer: (&arguments).into(),
        offset: 1,
    })
    .bind(&invocations);

    plan.dispatch(&over(&arguments)).unwrap();
    count.dispatch(&indirect).unwrap();
    arguments.write(&[1, 1, 1], 1).unwrap();
    count.dispatch(&indirect).unwrap();
    assert_eq!(rig.read::<u32>(&invocations), [(6 + 1) * 64]);
}

#[test]
fn writes_and_reads_around_independent_dispatches_share_one_pass() {
    let mut rig = Rig::new();
    let add = rig.ready("add", adder(1));
    let passes = rig.gpu.renderer().stats().passes;
    let run = |value| {
        let data = rig.words(&format!("data{value}"), &[value]);
        add.dispatch(&over(&data)).unwrap();
        data.read().unwrap()
    };
    let reads: Vec<_> = (0..50).map(run).collect();
    for (value, read) in (1..).zip(&reads) {
        assert_eq!(rig.gpu.wait(read).unwrap().to_vec::<u32>(), [value]);
    }
    assert_eq!(rig.gpu.renderer().stats().passes - passes, 1);
}

#[test]
fn a_broken_edit_that_overtakes_the_first_compile_loses_no_dispatch() {
    let mut rig = Rig::new();
    let data = rig.words("data", &[0]);
    let unreadable = compute_wgsl::Shader::from_text("", "").unwrap_err();
    for (round, edit) in (1..).zip([Ok(broken()), Err(unreadable)]) {
        let add = rig.pending(&format!("add{round}"), adder(1));
        add.dispatch(&over(&data)).unwrap();
        match edit {
            Ok(shader) => add.compile(shader),
            Err(errors) => add.fail_compile(errors, None),
        }
        assert_eq!(rig.read::<u32>(&data), [round]);
        assert_eq!(
            (add.state().as_str(), only_record(&add).stale),
            ("failed", true)
        );
    }

    let never = rig.pending("never", kernel(ONE_BUFFER, "older;"));
    never.dispatch(&over(&data)).unwrap();
    never.compile(broken());
    rig.gpu.drain();
    assert!(last_error(&only_record(&never)).contains("nonsense"));
}

#[test]
fn a_failure_by_key_does_not_overtake_the_held_dispatches_before_it() {
    let mut rig = Rig::new();
    let warm = rig.ready("warm", adder(1));
    let data = warm.create_buffer("data", BufferDesc::bytes(4)).unwrap();
    rig.pending("cold", adder(1))
        .dispatch(&over(&data))
        .unwrap();
    warm.dispatch(&over(&data)).unwrap();
    data.destroy();
    warm.dispatch(&Dispatch::new(1).bind(&**data.key()))
        .unwrap();
    rig.gpu.drain();
    let record = only_record(&warm);
    assert_eq!((record.ok, record.dispatches), (false, 2));
    assert!(last_error(&record).contains("was destroyed"), "{record:?}");
}

#[test]
fn a_release_comes_after_the_dispatches_before_it_and_leaves_the_buffers() {
    let mut rig = Rig::new();
    let shader = |amount| {
        let bindings =
            "bindings: [{ name: data, element: u32 }]\nparams: [{ name: times, type: int }]";
        kernel(
            bindings,
            &format!("data_set(i, data_get(i) + {amount}u * u32(params.times));"),
        )
    };
    let add = rig.pending("add", shader(1));
    let data = rig.words("data", &[0]);
    add.set_param("times", 2).unwrap();
    add.dispatch(&over(&data)).unwrap();
    add.release();
    assert_eq!(add.state().as_str(), "absent");
    assert_eq!(rig.read::<u32>(&data), [2]);
    assert_eq!(
        (
            add.state().as_str(),
            rig.gpu.client().inventory().totals().count
        ),
        ("absent", 1)
    );

    add.compile(broken());
    add.dispatch(&over(&data)).unwrap();
    assert_eq!(
        rig.read_marked::<u32>(&data, "nonsense"),
        [2],
        "a released program is no fallback"
    );

    add.compile(shader(100));
    add.release();
    rig.gpu.drain();
    assert_eq!(rig.gpu.client().inventory().totals().count, 1);
    add.compile(shader(10));
    add.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [22]);
}

#[test]
fn a_compile_after_a_release_does_not_overtake_the_dispatches_before_it() {
    let mut rig = Rig::new();
    let program = rig.gpu.client().create_program("reused", "REUSED");
    let data = rig.words("data", &[0]);
    for (name, digit) in [("a", 1), ("b", 2), ("c", 3)] {
        program.compile(kernel(
            &format!("bindings: [{{ name: {name}, element: u32 }}]"),
            &format!("{name}_set(i, {name}_get(i) * 10u + {digit}u);"),
        ));
        program.dispatch(&over(&data)).unwrap();
        program.release();
    }
    assert_eq!(rig.read::<u32>(&data), [123]);
}

/// A missing barrier seldom shows in the numbers. It is the validation layer that fails this test.
#[test]
fn an_empty_copy_loses_no_barrier_between_two_dispatches() {
    let mut rig = Rig::new();
    let add = rig.ready("add", adder(1));
    let (data, other) = (rig.words("data", &[0]), rig.words("other", &[7]));
    for (to, from) in [(&data, &other), (&other, &data)] {
        add.dispatch(&over(&data)).unwrap();
        to.copy_words(0, from, 0, 0).unwrap();
        add.dispatch(&over(&data)).unwrap();
    }
    assert_eq!(rig.read::<u32>(&data), [4]);
}
