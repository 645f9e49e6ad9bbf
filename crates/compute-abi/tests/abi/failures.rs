//! Runs that are refused at the call, and runs that fail later.

use compute_abi::{Column, CountRead, RunArgs, Table};
use compute_gpu::{BufferDesc, ElementType};

use crate::rig::{Rig, SRC, out};

#[test]
fn a_refused_run_names_its_cause() {
    let mut rig = Rig::new();
    let (multiples, src, gone) = (
        rig.multiples("n"),
        rig.words("src", &[1]),
        rig.words("gone", &[1]),
    );
    let floats = rig
        .gpu
        .client()
        .create_buffer("floats", BufferDesc::new(ElementType::f32(), 1))
        .unwrap();
    gone.destroy();
    rig.gpu.drain();
    let refused: [&RunArgs; 10] = [
        &RunArgs::new(1)
            .input("src", &src)
            .output("kept", &src)
            .clone(),
        &RunArgs::new(1)
            .input("src", &src)
            .param("zero_count", 1.0)
            .clone(),
        &RunArgs::new(1),
        &RunArgs::new(1).input("srd", &src).clone(),
        &RunArgs::new(1).input("src", &floats).clone(),
        &RunArgs::new(1).input("src", &gone).clone(),
        &RunArgs::new(1)
            .input("src", &src)
            .output("src", &src)
            .clone(),
        &RunArgs::new(1).input("src", &src).keep("kept").clone(),
        &RunArgs::new(1 << 31).input("src", &src).clone(),
        &RunArgs::new(1 << 32).input("src", &src).clone(),
    ];
    let messages = refused.map(|args| multiples.run(args).unwrap_err().to_string());
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn a_failed_run_spoils_what_follows_until_its_output_is_made_again() {
    let mut rig = Rig::new();
    let (program, kernel) = rig.kernel(
        "map",
        &format!("specialize: [{{ name: BODY, kind: source, default: v }}]\nbindings: [{SRC}, {{ name: dst, element: u32, count: n }}]"),
        "let v = src_get(i); dst_set(i, BODY);",
    );
    let (src, tripler) = (rig.words("src", &[1, 2]), rig.tripler());
    let broken = kernel.variant([("BODY", "v * gian")]).unwrap();
    let first = broken.run(RunArgs::new(2).input("src", &src)).unwrap();
    let second = tripler
        .run(RunArgs::new(2).input("src", out(&first)))
        .unwrap();
    for run in [&first, &second] {
        let error = rig.try_read(out(run)).unwrap_err().to_string();
        assert!(error.contains("gian"), "{error}");
    }
    assert!(
        program
            .status()
            .iter()
            .any(|record| !record.ok && *record.target == *broken.name())
    );

    let mended = kernel.variant([("BODY", "v + 1u")]).unwrap();
    mended
        .run(
            RunArgs::new(2)
                .input("src", &src)
                .output("dst", out(&first)),
        )
        .unwrap();
    let third = tripler
        .run(RunArgs::new(2).input("src", out(&first)))
        .unwrap();
    assert_eq!(rig.read(out(&third)), [6, 9]);
}

#[test]
fn an_unknown_param_fails_the_run_and_lists_only_the_authors() {
    let mut rig = Rig::new();
    let src = rig.words("src", &[1]);
    let run = rig
        .multiples("n")
        .run(RunArgs::new(1).input("src", &src).param("gain", 1.0))
        .unwrap();
    let error = rig.try_read(out(&run)).unwrap_err().to_string();
    assert!(
        error.ends_with("no param `gain`; it declares `divisor`"),
        "{error}"
    );
}

#[test]
fn a_failure_outlives_keep_partial_writes_and_copies() {
    let mut rig = Rig::new();
    let (multiples, src, kept) = (
        rig.multiples("n"),
        rig.words("src", &[1]),
        rig.words("kept", &[0; 2]),
    );
    let args = RunArgs::new(1)
        .input("src", &src)
        .output("kept", &kept)
        .keep("kept")
        .clone();
    multiples.run(args.clone().param("gain", 1.0)).unwrap();
    multiples.run(&args).unwrap();
    assert!(rig.try_read(&kept).is_err());
    let arguments = rig.words("arguments", &[0; 2]);
    kept.write_live_count(&arguments, 0).unwrap();
    assert!(rig.try_read(&arguments).is_err());

    let failed = rig
        .tripler()
        .run(RunArgs::new(1).input("src", &src).param("gain", 1.0))
        .unwrap();
    let table = Table::new(
        rig.gpu.client(),
        &[Column::Buffer(out(&failed).clone()), Column::Buffer(src)],
    )
    .unwrap();
    assert!(rig.try_read(table.buffer()).is_err());

    arguments.write(&[3u32], 0).unwrap();
    assert!(rig.try_read(&arguments).is_err());
    arguments.write(&[4u32, 5], 0).unwrap();
    assert_eq!(rig.read(&arguments), [4, 5]);
}

#[test]
fn counting_the_output_of_a_failed_run_fails() {
    let mut rig = Rig::new();
    let src = rig.words("src", &[1]);
    let failed = rig
        .tripler()
        .run(RunArgs::new(1).input("src", &src).param("gain", 1.0))
        .unwrap();
    let mut count = CountRead::start(out(&failed)).unwrap();
    rig.gpu.drain();
    assert!(count.poll().unwrap_err().to_string().contains("`gain`"));
}

#[test]
fn an_output_with_no_room_overflows_and_still_counts() {
    let mut rig = Rig::new();
    let (src, empty) = (rig.words("src", &[1, 2, 3]), rig.words("empty", &[]));
    let kept = (rig.multiples("0").run(RunArgs::new(3).input("src", &src))).unwrap();
    rig.gpu.drain();
    assert_eq!(rig.gpu.client().unseen_failures().len(), 1);
    assert_eq!(rig.count(out(&kept)), (0, 3));
    assert!(rig.gpu.client().unseen_failures().is_empty());
    let tripled = (rig.tripler().run(RunArgs::new(3).input("src", &empty))).unwrap();
    assert!(rig.read(out(&tripled)).is_empty());
    assert_eq!(rig.gpu.client().failing().len(), 1);
}

#[test]
fn an_output_that_was_never_filled_fails_a_plain_dispatch_seen_or_not() {
    let mut rig = Rig::new();
    let bindings = "bindings: [{ name: dst, element: u32, count: n }]";
    let (bad, kernel) = rig.kernel("bad", bindings, "dst[i] = nonsense;");
    let run = kernel.variant([]).unwrap().run(&RunArgs::new(1)).unwrap();
    rig.gpu.drain();
    assert!(!bad.status()[0].ok);

    let bindings = format!("bindings: [{SRC}, {{ name: dst, element: u32 }}]");
    let (copy, kernel) = rig.kernel("copy", &bindings, "dst[0] = src[0];");
    copy.compile(kernel.shader().clone());
    let dst = rig.words("dst", &[7]);
    (copy.dispatch(&compute_gpu::Dispatch::new(1).bind(out(&run)).bind(&dst))).unwrap();
    assert!(
        rig.try_read(out(&run))
            .unwrap_err()
            .to_string()
            .contains("nonsense")
    );
    let error = copy.status()[0].last_error.clone().unwrap().to_string();
    assert!(error.contains("comes from a run that failed"), "{error}");
    assert_eq!(rig.read(&dst), [7]);
}

#[test]
fn a_reused_output_must_hold_its_count_and_is_cut_to_it() {
    let mut rig = Rig::new();
    let (tripler, src) = (rig.tripler(), rig.words("src", &[1, 2, 3]));
    let run = |dst| tripler.run(RunArgs::new(3).input("src", &src).output("dst", dst));
    let (short, long) = (rig.words("short", &[0; 2]), rig.words("long", &[7; 5]));
    let error = run(&short).unwrap_err().to_string();
    assert!(
        error.contains("`count` of 3, and 'short' has only 2"),
        "{error}"
    );
    for _ in 0..2 {
        run(&long).unwrap();
        assert_eq!(rig.read(&long), [3, 6, 9]);
        long.live_count().unwrap().write(&[5], 0).unwrap();
    }

    run(&long).unwrap();
    rig.gpu.drain();
    let passes = rig.gpu.renderer().stats().passes;
    (0..10).for_each(|_| drop(run(&long).unwrap()));
    rig.gpu.drain();
    assert_eq!(rig.gpu.renderer().stats().passes, passes + 1);
}

#[test]
fn a_large_write_mends_a_failed_output_only_if_it_covers_all_of_it() {
    let mut rig = Rig::new();
    let words = vec![7; (4 << 20) + 1];
    let (src, kept) = (rig.words("src", &[1]), rig.words("kept", &words));
    let args = RunArgs::new(1)
        .input("src", &src)
        .output("kept", &kept)
        .param("gain", 1.0)
        .clone();
    rig.multiples("n").run(&args).unwrap();
    kept.write_u32(&words[1..], 0).unwrap();
    let read = kept.read().unwrap();
    let error = rig.gpu.wait(&read).unwrap_err().to_string();
    assert!(error.contains("no param `gain`"), "{error}");
    kept.write_u32(&words, 0).unwrap();
    let read = kept.read().unwrap();
    assert!(rig.gpu.wait(&read).unwrap().to_vec::<u32>() == words);
}
