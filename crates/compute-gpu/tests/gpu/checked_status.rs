//! What checks do to a dispatch's record, when their messages arrive, and how many are kept.

use compute_gpu::{DeviceOptions, Dispatch, MessageKind, Program};

use crate::checked::{checked, checked_with};
use crate::rig::{ONE_BUFFER, Rig, kernel, last_error, only_record, over};

/// Its first invocation asserts, on line 5, that the first word is 0.
fn wants_zero(rig: &mut Rig) -> Program {
    rig.ready(
        "wants_zero",
        kernel(ONE_BUFFER, "zero_assert(i > 0u || data[0] == 0u);"),
    )
}

fn state(program: &Program) -> (bool, u64, u64) {
    let record = only_record(program);
    (record.ok, record.dispatches, record.failures)
}

#[test]
fn a_report_fails_its_own_target_until_a_clean_dispatch() {
    let mut rig = checked();
    let program = wants_zero(&mut rig);
    let buffers =
        [("first", 0), ("bad", 1), ("last", 0)].map(|(name, word)| rig.words(name, &[word]));
    for buffer in &buffers {
        program.dispatch(&over(buffer)).unwrap();
    }
    rig.read::<u32>(&buffers[1]);
    let failing = rig.gpu.client().failing();
    assert_eq!(
        Vec::from_iter(failing.iter().map(|it| &*it.target)),
        ["bad"]
    );
    assert_eq!(
        last_error(&failing[0]),
        "shader.wgsl:5: invocation (0, 0, 0): assertion failed: i > 0u || data[0] == 0u"
    );

    buffers[1].write(&[0], 0).unwrap();
    program.dispatch(&over(&buffers[1])).unwrap();
    rig.read::<u32>(&buffers[1]);
    assert!(rig.gpu.client().failing().is_empty());
    let totals = program.totals();
    assert_eq!((totals.dispatches, totals.failures), (4, 1));
}

#[test]
fn a_kernel_that_fails_every_frame_never_reads_ok() {
    let mut rig = checked();
    let (program, data) = (wants_zero(&mut rig), rig.words("data", &[1]));
    program.dispatch(&over(&data)).unwrap();
    rig.gpu.drain();
    for _ in 0..20 {
        program.dispatch(&over(&data)).unwrap();
        rig.gpu.frame();
        assert!(!only_record(&program).ok);
    }
    rig.gpu.drain();
    assert_eq!(state(&program), (false, 21, 21));
    assert_eq!(rig.gpu.client().take_notices().len(), 1);
}

#[test]
fn the_latest_dispatch_decides_whichever_side_finds_the_failure() {
    let mut rig = checked();
    let (program, data) = (wants_zero(&mut rig), rig.words("data", &[0]));
    let (clean, refused) = (over(&data), Dispatch::new(0).bind(&data));
    for frames_between in [0, 1] {
        for (first, second, ok) in [(&clean, &refused, false), (&refused, &clean, true)] {
            program.dispatch(first).unwrap();
            rig.frames(frames_between);
            program.dispatch(second).unwrap();
            rig.gpu.drain();
            assert_eq!(only_record(&program).ok, ok);
        }
    }
    for word in [1, 0] {
        data.write(&[word], 0).unwrap();
        program.dispatch(&clean).unwrap();
    }
    rig.gpu.drain();
    assert_eq!(state(&program), (true, 10, 5));
}

#[test]
fn a_host_that_sees_the_readback_sees_the_messages() {
    let (device, queue) = crate::rig::device(DeviceOptions::default());
    let mut limits = compute_gpu::Limits::default();
    limits.checked = true;
    let (client, mut renderer) = compute_gpu::connect(&device, &queue, limits);
    let program = client.create_program("late", "LATE");
    program.compile(kernel(ONE_BUFFER, "zero_assert(i != 3u);"));
    let desc = compute_gpu::BufferDesc::bytes(4).readback();
    let data = client.create_buffer("data", desc).unwrap();
    for round in 1..=5 {
        program.dispatch(&over(&data)).unwrap();
        let readback = data.read().unwrap();
        client.flush();
        while !readback.is_ready() {
            queue.submit(renderer.record());
            device.poll(compute_gpu::wgpu::PollType::Poll).unwrap();
        }
        assert_eq!(client.take_messages().list.len(), 1);
        assert_eq!(state(&program), (false, round, round));
    }
}

#[test]
fn floods_are_capped_and_counted_and_hide_no_failure() {
    let mut rig = checked_with(DeviceOptions::default(), |limits| {
        (
            limits.messages,
            limits.prints_per_dispatch,
            limits.failures_per_dispatch,
        ) = (12, 10, 3);
    });
    let data = rig.words("data", &[1]);
    let chatty = rig.ready(
        "chatty",
        kernel(
            ONE_BUFFER,
            "zero_print(\"{}\", i); zero_assert(i != 6399u);",
        ),
    );
    let wild = rig.ready("wild", kernel(ONE_BUFFER, "data[i + 1u] = 1u;"));
    let quiet = wants_zero(&mut rig);
    for program in [&wild, &chatty, &quiet, &chatty] {
        program.dispatch(&Dispatch::new(100).bind(&data)).unwrap();
    }
    rig.gpu.drain();

    let client = rig.gpu.client();
    let messages = client.take_messages();
    let failures = messages
        .list
        .iter()
        .filter(|it| it.kind != MessageKind::Print);
    assert_eq!(
        Vec::from_iter(failures.map(|it| &*it.shader)),
        ["wild", "wild", "wild", "chatty", "wants_zero", "chatty"]
    );
    assert_eq!(
        (messages.list.len(), messages.dropped),
        (12, 3 * 6400 + 3 - 12)
    );
    assert_eq!(client.failing().len(), 3);
    assert_eq!(client.take_messages(), Default::default());
    assert_eq!(client.recent_messages("chatty").len(), 22);
    assert_eq!(client.recent_messages("wild"), messages.list[..3]);
}

#[test]
fn a_frame_of_many_logs_keeps_every_failure() {
    // Each log takes 2.5 MiB, so that all but seven find the frame's room for prints gone.
    let mut rig = checked_with(DeviceOptions::default(), |limits| {
        limits.prints_per_dispatch = 1 << 17
    });
    let program = rig.ready(
        "both",
        kernel(
            ONE_BUFFER,
            "if i == 0u { zero_print(\"{}\", i); zero_assert(false); }",
        ),
    );
    let data = rig.words("data", &[0]);
    for _ in 0..2 {
        (0..40).for_each(|_| program.dispatch(&over(&data)).unwrap());
        rig.gpu.drain();
        let messages = rig.gpu.client().take_messages();
        assert_eq!((messages.list.len(), messages.dropped), (7 + 40, 33));
    }
    assert_eq!(state(&program), (false, 80, 80));
    assert_eq!(rig.gpu.client().recent_messages("both").len(), 14 + 32);
}
