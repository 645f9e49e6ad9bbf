//! Live counts, which pass from run to run on the GPU.

use std::cell::RefCell;

use compute_abi::RunArgs;
use proptest::prelude::*;

use crate::rig::{Rig, SRC, holds, out};

#[test]
fn an_overflow_stores_what_fits_and_reports_what_was_wanted() {
    let mut rig = Rig::new();
    let src = rig.words("src", &[6; 64]);
    let run = rig
        .multiples("4")
        .run(RunArgs::new(64).input("src", &src))
        .unwrap();
    assert_eq!(rig.count(out(&run)), (4, 64));
    assert_eq!(rig.read(out(&run)), [6; 4]);

    let sizes = rig.variant(
        "sizes",
        &format!("bindings: [{SRC}, {{ name: dst, element: u32, count: 2 }}]"),
        "if i == 0u { dst[0] = src_len(); dst[1] = zero_n(); }",
    );
    let seen = sizes
        .run(RunArgs::over(out(&run)).input("src", out(&run)))
        .unwrap();
    assert_eq!(rig.read(out(&seen)), [4, 4]);

    let roomy = rig.words("roomy", &[0; 9]);
    rig.tripler()
        .run(
            RunArgs::over(out(&run))
                .input("src", out(&run))
                .output("dst", &roomy),
        )
        .unwrap();
    assert_eq!(rig.read(&roomy), [18; 4]);

    let arguments = rig.words("arguments", &[1; 3]);
    out(&run).write_live_count(&arguments, 1).unwrap();
    assert_eq!(rig.read(&arguments), [1, 4, 1]);
}

#[test]
fn a_reused_output_starts_again_unless_it_is_kept() {
    let mut rig = Rig::new();
    let (multiples, src, kept) = (
        rig.multiples("n"),
        rig.words("src", &[2, 3, 4, 9]),
        rig.words("kept", &[0; 8]),
    );
    let args = |divisor| {
        RunArgs::new(4)
            .input("src", &src)
            .output("kept", &kept)
            .param("divisor", divisor)
            .clone()
    };
    multiples.run(&args(1.0)).unwrap().destroy();
    multiples.run(&args(2.0)).unwrap();
    assert_eq!(rig.sorted(&kept), [2, 4]);
    multiples.run(args(3.0).keep("kept")).unwrap();
    assert_eq!(rig.sorted(&kept), [2, 3, 4, 9]);
}

#[test]
fn any_chain_of_filters_and_maps_matches_the_cpu() {
    let rig = Rig::new();
    let (multiples, tripler) = (rig.multiples("len(src)"), rig.tripler());
    let rig = RefCell::new(rig);
    let chains = (
        prop::collection::vec(0..5000u32, 1..400),
        prop::collection::vec(prop::option::of(1..6u32), 1..6),
    );
    holds(48, &chains, |(mut expected, steps)| {
        let mut rig = rig.borrow_mut();
        let first = rig.words("src", &expected);
        let (mut live, mut runs) = (first.clone(), Vec::new());
        for step in steps {
            let mut args = RunArgs::over(&live);
            args.input("src", &live);
            let run = if let Some(divisor) = step {
                expected.retain(|value| value % divisor == 0);
                multiples.run(args.param("divisor", divisor))
            } else {
                expected.iter_mut().for_each(|value| *value *= 3);
                tripler.run(&args)
            };
            live = out(run.as_ref().unwrap()).clone();
            runs.extend(run);
        }
        expected.sort_unstable();
        prop_assert_eq!(rig.sorted(&live), expected);
        runs.iter().for_each(compute_abi::Run::destroy);
        first.destroy();
        Ok(())
    });
}

#[test]
fn an_output_counted_by_the_same_runs_appends_gets_their_count() {
    let mut rig = Rig::new();
    let pair = rig.variant("pair",
"determinism: float_order\nbindings: [{ name: twice, element: u32, count: len(kept) }, { name: kept, element: u32, capacity: n, append: true }]",
"if i > 1u && i < zero_n() { let slot = kept_append(i); if slot < twice_len() { twice_set(slot, 2u * i); } }");
    let twice = rig.words("twice", &[0; 5]);
    for (n, expected) in [(4, &[4, 6][..]), (5, &[4, 6, 8])] {
        pair.run(RunArgs::new(n).output("twice", &twice)).unwrap();
        assert_eq!(rig.sorted(&twice), expected);
    }
}

#[test]
fn a_run_of_nothing_gives_empty_outputs_that_later_runs_can_take() {
    let mut rig = Rig::new();
    let (src, reused, tripler) = (
        rig.words("src", &[1, 2]),
        rig.words("reused", &[7, 7]),
        rig.tripler(),
    );
    let sized = tripler.run(RunArgs::new(0).input("src", &src)).unwrap();
    tripler
        .run(RunArgs::new(0).input("src", &src).output("dst", &reused))
        .unwrap();
    let without_storage = rig
        .multiples("n")
        .run(RunArgs::new(0).input("src", &src))
        .unwrap();
    let length = rig.variant(
        "length",
        &format!("bindings: [{SRC}, {{ name: dst, element: u32, count: 1 }}]"),
        "if i == 0u { dst[0] = 100u + src_len(); }",
    );
    for empty in [out(&sized), &reused, out(&without_storage)] {
        assert_eq!(rig.read(empty).len(), 0);
        let run = length.run(RunArgs::new(1).input("src", empty)).unwrap();
        assert_eq!(rig.read(out(&run)), [100]);
    }
}

#[test]
fn an_output_counted_by_n_follows_a_live_n_however_it_is_spelled() {
    let mut rig = Rig::new();
    let src = rig.words("src", &[2, 3, 4]);
    let evens = rig
        .multiples("n")
        .run(RunArgs::new(3).input("src", &src).param("divisor", 2.0))
        .unwrap();
    for count in ["n", "(n)"] {
        let bindings = format!("bindings: [{{ name: dst, element: u32, count: '{count}' }}]");
        let iota = rig.variant("iota", &bindings, "if i < zero_n() { dst_set(i, i + 1u); }");
        let run = iota.run(&RunArgs::over(out(&evens))).unwrap();
        assert_eq!(rig.read(out(&run)), [1, 2], "count: {count}");
    }
}
