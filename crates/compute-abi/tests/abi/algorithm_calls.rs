//! How the algorithms fit among other calls: live counts, reused results, failures and scratch.

use compute_abi::{
    AlgorithmPath, Algorithms, Histogram, Keep, Op, Overflow, Reduce, RunArgs, Scan, Sort,
};
use compute_gpu::{Buffer, Probe};

use crate::algorithm_oracle::{Bench, PATHS, RANDOM, Type, particle};
use crate::rig::{Rig, out};

#[test]
fn only_the_live_elements_count_and_the_rest_are_left_alone() {
    for mut bench in [AlgorithmPath::Tuned, AlgorithmPath::Portable].map(Bench::new) {
        let counts = |len| [0, 1, 5000, len, len + 50_000].map(|wanted| (len, wanted));
        for (len, wanted) in [9000, 40_000, 140_000].into_iter().flat_map(counts) {
            let (bits, algorithms) = (bench.bits(len as u64, RANDOM), bench.algorithms.clone());
            let live = &bits[..wanted.min(len)];
            let (input, roomy) = (
                bench.buffer(Type::U32, &bits),
                bench.buffer(Type::U32, &vec![0; len + 10_000]),
            );
            let counter = input.start_count(|| Ok(bench.buffer(Type::U32, &[0])));
            counter.unwrap().write_u32(&[wanted as u32], 0).unwrap();

            let greatest = Vec::from_iter(live.iter().scan(0, |most, &next| {
                *most = next.max(*most);
                Some(*most)
            }));
            assert_eq!(
                bench.read(&algorithms.reduce(&input, Op::Max, None).unwrap()),
                [greatest.last().copied().unwrap_or(0)]
            );
            for out in [None, Some(&roomy)] {
                assert!(
                    bench.read(
                        &algorithms
                            .scan(&input, Scan::new(Op::Max).out(out))
                            .unwrap()
                    ) == greatest
                );
            }
            assert!(
                bench.read(
                    &algorithms
                        .compact(&input, Keep::Where("true"), Some(&roomy))
                        .unwrap()
                ) == live
            );

            algorithms.sort(&input, Sort::default()).unwrap();
            input.end_count();
            let mut expected = bits.clone();
            expected[..live.len()].sort_unstable();
            assert!(bench.read(&input) == expected);
        }
    }
}

/// The dispatches that `call` takes, which must share a compute pass with a reader of its result.
fn dispatches_of(bench: &mut Bench, call: impl Fn(&Algorithms) -> Buffer) -> u64 {
    let (algorithms, total) = (bench.algorithms.clone(), bench.buffer(Type::U32, &[0]));
    let mut totals = || {
        let reader = Reduce::default().of("i");
        let result = call(&algorithms);
        algorithms.reduce(&result, reader, Some(&total)).unwrap();
        bench.gpu.drain();
        let probe = Probe::new(bench.gpu.client());
        let status = |name| probe.status(&format!("@builtin::algorithms.{name}"));
        let records = ["sort", "scan", "compact", "histogram"].map(status);
        let dispatches: u64 = records.iter().flatten().map(|it| it.dispatches).sum();
        (dispatches, bench.gpu.renderer().stats().passes)
    };
    // The first call waits for its compiles.
    let (before, after) = (totals(), totals());
    assert_eq!(after.1 - before.1, 1, "passes");
    after.0 - before.0
}

#[test]
fn thousands_of_elements_take_one_or_two_dispatches_and_leave_the_pass_open() {
    for mut bench in PATHS.map(Bench::new) {
        for (len, is_counted) in [(1, false), (5000, true), (16_384, false)] {
            let bits = bench.bits(len, RANDOM);
            let [words, values, out] = [(); 3].map(|()| bench.buffer(Type::U32, &bits));
            let [structs, kept] = [(); 2].map(|()| bench.buffer_of(&particle(), &bits.repeat(8)));
            if is_counted {
                bench.count(&words, 3000);
                bench.count(&structs, 3000);
            }
            for (input, by, values) in [
                (&words, None, None),
                (&words, None, Some(&values)),
                (&words, None, Some(&structs)),
                (&structs, Some("v.life"), None),
                (&structs, Some("v.life"), Some(&values)),
            ] {
                let mut options = Sort::default().values(values);
                options.by = by.map(Into::into);
                let sort = |algorithms: &Algorithms| {
                    algorithms.sort(input, options).unwrap();
                    input.clone()
                };
                assert_eq!(dispatches_of(&mut bench, sort), 2, "{len} {options:?}");
            }
            for (out, expected) in [(&out, 1), (&words, 2)] {
                let scan = |it: &Algorithms| it.scan(&words, Scan::default().out(out)).unwrap();
                assert_eq!(dispatches_of(&mut bench, scan), expected, "{len}");
            }
            for (input, out) in [(&words, &out), (&structs, &kept)] {
                let keep = Keep::Where("i % 2u == 0u");
                let compact = |it: &Algorithms| it.compact(input, keep, Some(out)).unwrap();
                assert_eq!(dispatches_of(&mut bench, compact), 1, "{len}");
            }
            let options = Histogram::new(1, [0.0, 9.0]);
            let histogram = |it: &Algorithms| it.histogram(&words, options).unwrap();
            assert_eq!(dispatches_of(&mut bench, histogram), 2, "{len}");
        }
    }
}

#[test]
fn a_scan_can_replace_its_input_and_a_short_output_takes_what_fits() {
    let mut rig = Rig::new();
    let algorithms = Algorithms::new(rig.gpu.client(), AlgorithmPath::Tuned);
    let (data, short) = (rig.words("data", &[1; 9000]), rig.words("short", &[0; 3]));
    algorithms.scan(&data, Scan::default().out(&data)).unwrap();
    for overflow in [Overflow::Drop, Overflow::Fail] {
        let keep = Keep::Where("v % 2000u == 0u");
        (algorithms.compact_with(&data, keep, Some(&short), overflow)).unwrap();
        assert!(rig.read(&data).into_iter().eq(1..=9000));
        if overflow == Overflow::Fail {
            let error = rig.try_read(&short).unwrap_err().to_string();
            assert!(
                error.contains("appended 4 elements to `out`, which holds 3"),
                "{error}"
            );
        }
        assert_eq!(
            (rig.read(&short), rig.count(&short)),
            (vec![2000, 4000, 6000], (3, 4))
        );
    }
}

#[test]
fn a_result_in_a_longer_buffer_is_all_of_it_that_is_live() {
    let mut rig = Rig::new();
    let algorithms = Algorithms::new(rig.gpu.client(), AlgorithmPath::Tuned);
    let (data, long) = (rig.words("data", &[1, 2, 3]), rig.words("long", &[9; 5]));
    algorithms.scan(&data, Scan::default().out(&long)).unwrap();
    assert_eq!(rig.read(&long), [1, 3, 6]);
    algorithms.reduce(&data, Op::Max, Some(&long)).unwrap();
    assert_eq!(rig.read(&long), [3]);
    assert_eq!(rig.read(&long.whole()), [3, 3, 6, 9, 9]);
}

#[test]
fn the_failure_of_an_input_reaches_the_result_and_no_later_call() {
    let mut rig = Rig::new();
    let algorithms = Algorithms::new(rig.gpu.client(), AlgorithmPath::Tuned);
    let src = rig.words("src", &[2; 9000]);
    let failed = rig
        .tripler()
        .run(RunArgs::new(9000).input("src", &src).param("gain", 1.0))
        .unwrap();
    for (input, expected) in [(out(&failed), None), (&src, Some(18_000.0))] {
        algorithms.sort(input, Sort::default()).unwrap();
        let total = algorithms.reduce(input, Op::Add, None).unwrap();
        assert_eq!(rig.try_read(&total).ok().map(|total| total[0]), expected);
    }
}

#[test]
fn scratch_is_listed_within_a_tenth_more_than_the_input_reused_and_freed_when_idle() {
    for mut bench in [AlgorithmPath::Tuned, AlgorithmPath::Portable].map(Bench::new) {
        let keys = bench.buffer(Type::U32, &[0; 400_000]);
        let scratch = |bench: &Bench| -> u64 {
            let inventory = bench.gpu.client().inventory();
            let rows = inventory.owned_by("@algorithms");
            rows.filter(|row| row.owner.name.starts_with("__scratch"))
                .map(|row| row.bytes)
                .sum()
        };
        let made = [(); 3].map(|()| {
            bench.algorithms.sort(&keys, Sort::default()).unwrap();
            bench.gpu.drain();
            bench.gpu.renderer().stats().bind_groups_created
        });
        assert_eq!(made[1], made[2]);
        let held = scratch(&bench);
        assert!(
            (keys.bytes()..=keys.bytes() * 11 / 10).contains(&held),
            "{held}"
        );
        for _ in 0..130 {
            bench.algorithms.end_frame();
            bench.gpu.frame();
        }
        assert_eq!(scratch(&bench), 0);
    }
}

#[test]
fn neither_scratch_nor_a_reused_result_keeps_an_old_failure() {
    let mut rig = Rig::new();
    let algorithms = Algorithms::new(rig.gpu.client(), AlgorithmPath::Tuned);
    let (src, good) = (rig.words("src", &[2; 1000]), rig.words("good", &[1; 4]));
    let failed = rig
        .tripler()
        .run(RunArgs::new(1000).input("src", &src).param("gain", 1.0))
        .unwrap();
    let scan = |input, out| algorithms.scan(input, Scan::default().out(out)).unwrap();
    algorithms.sort(out(&failed), Sort::default()).unwrap();
    assert_eq!(rig.read(&scan(&good, &good)), [1, 2, 3, 4]);

    let spoiled = algorithms
        .compact(out(&failed), Keep::Where("true"), None)
        .unwrap();
    assert!(rig.try_read(&spoiled).is_err());
    let odd = algorithms
        .compact(&good, Keep::Where("v % 2u == 1u"), None)
        .unwrap();
    assert_eq!(rig.read(&scan(&odd, &spoiled)), [1, 4]);

    spoiled.live_count().unwrap().destroy();
    algorithms
        .compact(&good, Keep::Where("true"), Some(&spoiled))
        .unwrap();
    assert_eq!(rig.read(&spoiled), [1, 2, 3, 4]);
}

#[test]
fn more_conditions_than_are_kept_each_give_their_own_result_in_one_frame() {
    let mut rig = Rig::new();
    let algorithms = Algorithms::new(rig.gpu.client(), AlgorithmPath::Portable);
    let data = rig.words("data", &Vec::from_iter(0..200));
    let results = Vec::from_iter((0..131).chain(0..2).map(|wanted| {
        let condition = format!("v == {wanted}u");
        (
            wanted,
            algorithms
                .compact(&data, Keep::Where(&condition), None)
                .unwrap(),
        )
    }));
    for (wanted, kept) in results {
        assert_eq!(rig.read(&kept), [wanted]);
    }
}
