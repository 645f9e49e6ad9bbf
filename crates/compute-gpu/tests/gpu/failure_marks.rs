//! A failure reaches the reads that depend on it, and no others.

use compute_gpu::{
    Buffer, BufferDesc, CopyRange, DeviceOptions, Dispatch, ElementType, Limits, Program,
    ReadbackState, Usage, Workgroups,
};

use crate::rig::{Rig, adder, broken, kernel, only_record, over};

const TWO: &str =
    "bindings: [{ name: src, element: u32, access: read }, { name: dst, element: u32 }]";

fn copier(rig: &mut Rig) -> Program {
    rig.ready("copy", kernel(TWO, "if i < dst_len() { dst[i] = src[i]; }"))
}

fn appender(rig: &mut Rig) -> Program {
    let bindings = "determinism: float_order\nparams: [{ name: n, type: int }]\n\
                    bindings: [{ name: kept, element: u32, capacity: n, append: true }]";
    rig.ready(
        "append",
        kernel(bindings, "if i32(i) < params.n { kept_append(7u); }"),
    )
}

fn counts(rig: &Rig, words: [u32; 3]) -> (Buffer, Dispatch) {
    let desc = BufferDesc::new(ElementType::u32(), 3).usage(Usage::INDIRECT);
    let buffer = rig.gpu.client().create_buffer("counts", desc).unwrap();
    buffer.write(&words, 0).unwrap();
    let call = Dispatch::new(Workgroups::Indirect {
        buffer: (&buffer).into(),
        offset: 0,
    });
    (buffer, call)
}

#[test]
fn a_mark_follows_dispatches_and_copies_until_a_whole_write_ends_it() {
    let mut rig = Rig::new();
    let (bad, copy) = (rig.pending("bad", broken()), copier(&mut rig));
    let [first, second, third, mended, cleared, apart] =
        ["first", "second", "third", "mended", "cleared", "apart"].map(|it| rig.words(it, &[1, 2]));
    bad.dispatch(&over(&first)).unwrap();
    for to in [&second, &mended, &cleared] {
        copy.dispatch(&over(&first).bind(to)).unwrap();
    }
    third.copy_from(&second, CopyRange::default()).unwrap();
    third.write(&[5], 0).unwrap();
    mended.write(&[3, 4], 0).unwrap();
    cleared.clear().unwrap();
    assert_eq!(rig.read::<u32>(&mended), [3, 4]);
    assert_eq!(rig.read::<u32>(&cleared), [0, 0]);
    assert_eq!(rig.read::<u32>(&apart), [1, 2]);

    let read = third.read().unwrap();
    let error = rig.gpu.wait(&read).unwrap_err().to_string();
    for part in [
        "'third'",
        "dispatch 1 of 'bad' over [first]",
        "shader.wgsl:5:11",
        "nonsense",
    ] {
        assert!(error.contains(part), "{error}");
    }
    assert_eq!(rig.gpu.wait(&read).unwrap().to_vec::<u32>(), [5, 2]);
    // Seeing the failure has seen all that followed from it.
    assert_eq!(rig.read::<u32>(&second), [1, 2]);
    assert!(rig.gpu.client().unseen_failures().is_empty());

    bad.dispatch(&over(&first)).unwrap();
    assert_eq!(
        rig.read_marked::<u32>(&first, "dispatch 2 of 'bad'"),
        [1, 2]
    );
}

#[test]
fn a_failure_leaves_alone_what_its_shader_only_reads() {
    let mut rig = Rig::new();
    let both = "bindings: [{ name: src, element: u32 }, { name: dst, element: u32 }]";
    let copy = rig.ready("copy", kernel(both, "dst[0] = src[0];"));
    let (src, dst) = (rig.words("src", &[1]), rig.words("dst", &[0]));
    copy.dispatch(&Dispatch::new(0).bind(&src).bind(&dst))
        .unwrap();
    assert_eq!(rig.read::<u32>(&src), [1]);
    assert_eq!(rig.read_marked::<u32>(&dst, "has a zero"), [0]);
}

#[test]
fn a_dispatch_that_lacks_an_input_marks_its_output_in_its_turn() {
    let mut rig = Rig::new();
    let copy = rig.pending("copy", kernel(TWO, "dst[0] = src[0];"));
    let (gone, dst) = (rig.words("gone", &[1]), rig.words("dst", &[0]));
    gone.destroy();
    copy.dispatch(&over(&gone).bind(&dst)).unwrap();
    assert_eq!(
        rig.read_marked::<u32>(&dst, "'gone', which was destroyed"),
        [0]
    );
}

#[test]
fn only_being_given_a_failure_sees_it() {
    type Look = fn(&Rig, &Program);
    let looks: [(Look, bool); 7] = [
        (|_, program| drop(program.status()), true),
        (|_, program| drop(program.state()), true),
        (|_, program| drop(program.usage()), true),
        (|rig, _| drop(rig.gpu.client().failing()), true),
        (|rig, _| drop(rig.gpu.client().take_notices()), false),
        (|rig, _| drop(rig.gpu.client().take_messages()), false),
        (
            |rig, _| {
                let probe = compute_gpu::Probe::new(rig.gpu.client());
                drop((probe.programs(), probe.status("bad")));
            },
            false,
        ),
    ];
    let mut rig = Rig::new();
    let (bad, data) = (rig.pending("bad", broken()), rig.words("data", &[1]));
    for (index, (look, sees)) in looks.into_iter().enumerate() {
        bad.dispatch(&over(&data)).unwrap();
        let read = data.read().unwrap();
        rig.gpu.drain();
        assert_eq!(read.state(), ReadbackState::Ready);
        look(&rig, &bad);
        assert_eq!(
            rig.gpu.client().unseen_failures().is_empty(),
            sees,
            "{index}"
        );
        assert_eq!(read.take().is_ok(), sees, "{index}");
    }
}

#[test]
fn a_failure_stays_unseen_through_a_recovery_and_a_retirement() {
    let mut rig = Rig::new();
    let (add, data) = (rig.ready("add", adder(1)), rig.words("data", &[0]));
    add.dispatch(&Dispatch::new(0).bind(&data)).unwrap();
    add.dispatch(&over(&data)).unwrap();
    rig.gpu.drain();
    assert!(rig.gpu.client().failing().is_empty());
    data.destroy();
    rig.frames(130);
    assert!(add.status().is_empty());
    let unseen = rig.gpu.client().unseen_failures();
    assert_eq!(
        Vec::from_iter(unseen.iter().map(|it| it.shader())),
        [Some("add")]
    );
}

#[test]
fn a_failure_that_repeats_unseen_is_one_failure() {
    let mut rig = Rig::new();
    let (bad, data) = (rig.pending("bad", broken()), rig.words("data", &[1]));
    for _ in 0..50 {
        bad.dispatch(&over(&data)).unwrap();
        bad.dispatch(&Dispatch::new(1).bind("absent")).unwrap();
        rig.gpu.frame();
    }
    rig.gpu.drain();
    assert_eq!(rig.gpu.client().unseen_failures().len(), 2);
    assert_eq!(rig.read_marked::<u32>(&data, "dispatch 1 of"), [1]);
}

#[test]
fn a_logged_failure_can_count_as_seen() {
    let mut limits = Limits::default();
    limits.logged_failures_are_seen = true;
    let mut rig = Rig::with(DeviceOptions::default(), limits);
    let (bad, data) = (rig.pending("bad", broken()), rig.words("data", &[1]));
    bad.dispatch(&over(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [1]);
    assert!(rig.gpu.client().unseen_failures().is_empty());
}

#[test]
fn an_overflow_reaches_just_the_work_that_came_after_it() {
    let mut rig = Rig::new();
    let (append, copy) = (appender(&mut rig), copier(&mut rig));
    let (kept, counter) = (rig.words("kept", &[0; 4]), rig.words("counter", &[0]));
    let [before, after, mended] = ["before", "after", "mended"].map(|it| rig.words(it, &[0; 4]));
    let three = over(&kept).bind(&counter).param("n", 3);
    append.dispatch(&three).unwrap();
    copy.dispatch(&over(&kept).bind(&before)).unwrap();
    append.dispatch(&three).unwrap();
    copy.dispatch(&over(&kept).bind(&after)).unwrap();
    copy.dispatch(&over(&kept).bind(&mended)).unwrap();
    mended.write(&[9; 4], 0).unwrap();
    // A shader that resets the counter must not hide what it had held.
    let reset = rig.pending("reset", kernel(crate::rig::ONE_BUFFER, "data[0] = 0u;"));
    reset.dispatch(&over(&counter)).unwrap();
    let nothing = after.read_range(0, Some(0)).unwrap();

    assert_eq!(rig.read::<u32>(&before), [7, 7, 7, 0]);
    assert_eq!(rig.read::<u32>(&mended), [9; 4]);
    let error = rig.gpu.wait(&nothing).unwrap_err().to_string();
    let reason = "appended 6 elements to `kept`, which holds 4";
    for part in [
        "'after'",
        "dispatch 2 of 'append' (bindings.yaml:3)",
        reason,
    ] {
        assert!(error.contains(part), "{error}");
    }
    assert_eq!(rig.read::<u32>(&after), [7; 4]);
    let record = only_record(&append);
    assert_eq!(
        (record.ok, record.dispatches, record.failures),
        (false, 2, 1)
    );
}

#[test]
fn indirect_counts_are_judged_as_each_dispatch_found_them() {
    let mut rig = Rig::portable();
    let (add, (buffer, call)) = (rig.ready("add", adder(1)), counts(&rig, [1; 3]));
    let grow = kernel(crate::rig::ONE_BUFFER, "if i == 0u { data[2] ^= 70001u; }");
    let flip = rig.ready("flip", grow);
    let buffers = ["first", "second", "third"].map(|name| rig.words(name, &[0]));
    for data in &buffers {
        add.dispatch(&call.clone().bind(data)).unwrap();
        flip.dispatch(&over(&buffer)).unwrap();
    }
    assert_eq!(rig.read::<u32>(&buffers[0]), [1]);
    assert_eq!(rig.read::<u32>(&buffers[2]), [1]);
    assert_eq!(rig.read_marked::<u32>(&buffers[1], "[1, 1, 70000]"), [0]);
    assert_eq!(add.totals().failures, 1);
}

#[test]
fn dispatches_that_only_read_their_counts_share_one_pass() {
    let mut rig = Rig::new();
    let (add, (_buffer, call)) = (rig.ready("add", adder(1)), counts(&rig, [1; 3]));
    let data = rig.words("data", &[0]);
    rig.gpu.drain();
    let passes = rig.gpu.renderer().stats().passes;
    (0..100).for_each(|_| add.dispatch(&call.clone().bind(&data)).unwrap());
    assert_eq!(rig.read::<u32>(&data), [100]);
    assert_eq!(rig.gpu.renderer().stats().passes, passes + 1);
}
