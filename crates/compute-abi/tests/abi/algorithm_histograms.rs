//! Histograms, held to the CPU's on both paths.

use compute_abi::Histogram;

use crate::algorithm_oracle::{AWKWARD, Bench, PATHS, RANDOM, Type, particle};

/// Counts in exact arithmetic.
fn of_integers(values: impl Iterator<Item = i64>, bins: u32, [low, high]: [i64; 2]) -> Vec<u32> {
    let mut counts = vec![0; bins as usize];
    for value in values.filter(|value| (low..=high).contains(value)) {
        let bin = i128::from(value - low) * i128::from(bins) / i128::from(high - low);
        counts[(bin as usize).min(bins as usize - 1)] += 1;
    }
    counts
}

/// Counts between edges that are given.
fn of_floats(bits: &[u32], edges: &[f32]) -> Vec<u32> {
    let (starts, high) = (&edges[..edges.len() - 1], edges[edges.len() - 1]);
    let mut counts = vec![0; starts.len()];
    for value in bits.iter().map(|&bits| f32::from_bits(bits)) {
        if (starts[0]..=high).contains(&value) {
            counts[starts.partition_point(|&start| start <= value) - 1] += 1;
        }
    }
    counts
}

#[track_caller]
fn check(bench: &mut Bench, kind: Type, bits: &[u32], range: [f64; 2], expected: &[u32]) {
    let (input, options) = (
        bench.buffer(kind, bits),
        Histogram::new(expected.len() as u32, range),
    );
    let result = bench.algorithms.histogram(&input, options).unwrap();
    assert_eq!(result.element().name(), "u32");
    bench.expect(&result, expected, &(kind, options, bits.len()));
    input.destroy();
}

#[test]
fn integers_on_both_sides_of_every_edge_keep_all_their_bits() {
    let (min, max) = (i64::from(i32::MIN), i64::from(u32::MAX));
    for mut bench in PATHS.map(Bench::new) {
        for (bins, [low, high]) in [
            (1, [5, 6]),
            (3, [0, 10]),
            (256, [0, 256]),
            (256, [0, 255]),
            (100, [-7, 3]),
            (7, [0, max]),
            (4096, [0, max + 1]),
            (4097, [min, -min - 1]),
            (1000, [max - 1000, max]),
            (1000, [(1 << 30) + 1, (1 << 30) + 3001]),
            (100_003, [3 * min, 3 * max]),
            (4, [max + 1, max + 9]),
            (4, [min - 9, min - 1]),
        ] {
            let edges = (0..=i64::from(bins)).map(|bin| low + (high - low) * bin / i64::from(bins));
            let near = edges
                .flat_map(|edge| edge - 1..=edge + 1)
                .map(|it| it as u32);
            let mut bits = bench.bits(3000, RANDOM);
            bits.extend(near.chain([0, u32::MAX, 1 << 31, (1 << 31) - 1]));
            let range = [low as f64, high as f64];
            let unsigned = of_integers(bits.iter().map(|&it| it.into()), bins, [low, high]);
            check(&mut bench, Type::U32, &bits, range, &unsigned);
            let signed = of_integers(bits.iter().map(|&it| (it as i32).into()), bins, [low, high]);
            check(&mut bench, Type::I32, &bits, range, &signed);
        }
        let bits = [-2, -1, 0, 1, 1, 2, 3].map(|it| it as u32);
        check(&mut bench, Type::I32, &bits, [-1.5, 2.5], &[1, 1, 2, 1]);
        check(&mut bench, Type::I32, &bits, [0.2, 0.8], &[0, 0]);
        check(&mut bench, Type::I32, &bits, [-1e30, 1e30], &[2, 5]);
    }
}

#[test]
fn a_float_that_is_written_as_an_edge_starts_its_bin() {
    for mut bench in PATHS.map(Bench::new) {
        // Each edge is read from its decimal digits: `first`, `first + step` and so on, times ten to `power`.
        for (bins, first, step, power) in [
            (10, 0, 1, -1),
            (10, -3, 1, -1),
            (7, -21, 3, -2),
            (1000, 1, 1, -3),
            (5000, -2500, 7, -4),
            (100, 100_000_000, 1, 0),
            (6, -3, 1, 38),
            (8, -4, 1, -42),
        ] {
            let text = |bin: i64| format!("{}e{power}", first + step * bin);
            let edges = Vec::from_iter((0..=bins).map(|bin| text(bin).parse::<f32>().unwrap()));
            let near = edges
                .iter()
                .flat_map(|it| [it.next_down(), *it, it.next_up()]);
            let mut bits = [bench.bits(2000, RANDOM), bench.bits(100, AWKWARD[3])].concat();
            bits.extend(near.map(f32::to_bits));
            let range = [0, bins].map(|bin| text(bin).parse().unwrap());
            check(
                &mut bench,
                Type::F32,
                &bits,
                range,
                &of_floats(&bits, &edges),
            );
        }
    }
}

#[test]
fn sizes_around_a_tile_and_values_that_all_share_a_bin() {
    for mut bench in PATHS.map(Bench::new) {
        for len in [0, 1, 255, 4095, 4096, 4097, 300_000] {
            for (bins, fill) in [(5, RANDOM), (300, AWKWARD[0]), (70_000, AWKWARD[1])] {
                let bits = bench.bits(len, fill);
                let expected = of_integers(bits.iter().map(|&it| it.into()), bins, [0, 1 << 32]);
                check(
                    &mut bench,
                    Type::U32,
                    &bits,
                    [0.0, 2f64.powi(32)],
                    &expected,
                );
            }
        }
    }
}

#[test]
fn more_tiles_than_workgroups_are_all_counted() {
    let mut bench = Bench::new(PATHS[0]);
    let bits = bench.bits(2048 * 4096 + 5000, |_, at| at);
    let expected = of_integers(bits.iter().map(|&it| it.into()), 3, [0, 9_000_000]);
    check(&mut bench, Type::U32, &bits, [0.0, 9e6], &expected);
}

#[test]
fn the_live_structs_are_counted_into_a_longer_out_that_is_cleared_first() {
    for mut bench in PATHS.map(Bench::new) {
        let bits = bench.bits(8 * 9000, |rng, _| rng.u32(..100));
        let (input, out) = (
            bench.buffer_of(&particle(), &bits),
            bench.buffer(Type::U32, &[7; 12]),
        );
        for (live, high) in [(5000, 100), (0, 100), (20_000, 50)] {
            bench.count(&input, live);
            let options = Histogram::new(10, [0.0, high as f64]).of("v.id").out(&out);
            bench.algorithms.histogram(&input, options).unwrap();
            let ids = bits.chunks(8).take(live as usize).map(|it| it[7].into());
            assert_eq!(bench.read(&out), of_integers(ids, 10, [0, high]));
            assert_eq!(bench.read(&out.whole())[10..], [7, 7]);
        }
    }
}
