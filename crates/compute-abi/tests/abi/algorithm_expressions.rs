//! The algorithms' expressions: their params, their errors, and what they cost once compiled.

use compute_abi::{AbiError, Expression, Histogram, Keep, Op, Param, Reduce, Scan, Sort};
use compute_gpu::{Buffer, ParamType};

use crate::algorithm_oracle::{Bench, PATHS, Type, particle, struct_of};

/// Particles whose `id` is their index, at x = 0, 1, 2 and so on.
fn row_of_particles(bench: &Bench, len: u32) -> Buffer {
    let words = (0..len).flat_map(|id| [(id as f32).to_bits(), 0, 0, 0, 0, 0, 0, id]);
    bench.buffer_of(&particle(), &Vec::from_iter(words))
}

fn ids(bench: &mut Bench, particles: &Buffer) -> Vec<u32> {
    bench.read(particles).chunks(8).map(|it| it[7]).collect()
}

#[test]
fn params_of_every_kind_reach_the_expression_under_any_name() {
    let matrix = Vec::from_iter((0..16).map(f64::from));
    let vec2i = ParamType::from_name("vec2i").unwrap();
    // The kernels have params called `len` and `groups` too.
    let params = [
        Param::new("len", 0.5),
        Param::new("groups", [1.0, 2.0, 3.0]),
        Param::new("on", true),
        Param::new("off", false),
        Param::new("view", &matrix[..]),
        Param::new("turn", &matrix[..9]),
        Param::typed("big", ParamType::UINT, u32::MAX),
        Param::typed("step", vec2i, [-1, 7]),
    ];
    let floats = |lanes: &[f32]| Vec::from_iter(lanes.iter().map(|it| it.to_bits()));
    for mut bench in PATHS.map(Bench::new) {
        let input = bench.buffer(Type::U32, &[0]);
        for (text, expected) in [
            (
                "vec4(params.groups, params.len)",
                floats(&[1.0, 2.0, 3.0, 0.5]),
            ),
            (
                "vec4(params.turn[2], params.view[3].y)",
                floats(&[6.0, 7.0, 8.0, 13.0]),
            ),
            (
                "vec3(u32(params.on), u32(!params.off && params.on), params.big)",
                vec![1, 1, u32::MAX],
            ),
            ("params.step // a comment ends nothing", vec![u32::MAX, 7]),
        ] {
            let of = Expression::new(text).params(&params);
            let result = bench
                .algorithms
                .reduce(&input, Reduce::new(Op::Max).of(of), None);
            bench.expect(&result.unwrap(), &expected, &text);
        }
    }
}

#[test]
fn an_expression_calls_the_library() {
    for mut bench in PATHS.map(Bench::new) {
        let (algorithms, particles) = (bench.algorithms.clone(), row_of_particles(&bench, 1000));
        algorithms
            .sort(&particles, Sort::default().by("random_hash(i)"))
            .unwrap();
        let mut shuffled = ids(&mut bench, &particles);
        let rises = shuffled.windows(2).filter(|pair| pair[0] < pair[1]).count();
        assert!((450..550).contains(&rises), "{rises}");
        shuffled.sort_unstable();
        assert!(shuffled.into_iter().eq(0..1000));

        // A grey's luminance is its level.
        let keep =
            Keep::Where("color_luminance(v.position.xxx) < 9.5 && noise_value(v.position) < 2.0");
        let kept = algorithms.compact(&particles, keep, None).unwrap();
        assert_eq!(ids(&mut bench, &kept).iter().sum::<u32>(), 45);
    }
}

#[test]
fn a_changed_param_compiles_nothing_and_a_warm_call_creates_nothing() {
    for mut bench in PATHS.map(Bench::new) {
        let algorithms = bench.algorithms.clone();
        let (particles, kept) = (
            row_of_particles(&bench, 9000),
            row_of_particles(&bench, 9000),
        );
        let [total, counts] = [1, 2].map(|len| bench.buffer(Type::U32, &vec![0; len]));
        let sums = bench.buffer(Type::U32, &[0; 9000]);
        let mut warm = None;
        for round in 0..12 {
            let cut = 100 + 7 * round;
            let mut params = [
                Param::new("x", f64::from(cut) + 0.25),
                Param::typed("cut", ParamType::UINT, cut),
            ];
            // A script's table has no order.
            params.rotate_left(round as usize % 2);
            let with = |text| Expression::new(text).params(&params);
            let below = with("u32(v.id < params.cut)");
            algorithms
                .sort(
                    &particles,
                    Sort::default().by(with("abs(v.position.x - params.x)")),
                )
                .unwrap();
            algorithms
                .compact(
                    &particles,
                    Keep::Matching(with("v.id < params.cut")),
                    Some(&kept),
                )
                .unwrap();
            algorithms
                .reduce(&particles, Reduce::default().of(below), Some(&total))
                .unwrap();
            algorithms
                .scan(&particles, Scan::default().of(below).out(&sums))
                .unwrap();
            let range = [0.0, 1.0 + f64::from(round) / 100.0];
            algorithms
                .histogram(&particles, Histogram::new(2, range).of(below).out(&counts))
                .unwrap();

            assert_eq!(ids(&mut bench, &particles)[..3], [cut, cut + 1, cut - 1]);
            assert!(ids(&mut bench, &kept).into_iter().eq((0..cut).rev()));
            assert_eq!((bench.read(&total)[0], bench.read(&sums)[8999]), (cut, cut));
            assert_eq!(bench.read(&counts), [9000 - cut, cut]);
            let stats = bench.gpu.renderer().stats();
            let made = (
                stats.compiles,
                stats.bind_groups_created,
                stats.buffers_created,
            );
            if round >= 4 {
                assert_eq!(*warm.get_or_insert(made), made);
            }
        }
    }
}

#[test]
fn an_error_points_into_the_expression_and_its_call_queues_nothing() {
    let bench = Bench::new(PATHS[1]);
    let algorithms = &bench.algorithms;
    let wgsl = "
        struct Look { depth: f32, tint: vec3f }
        struct Sprite { life: f32, looks: array<Look, 2>, zero_based: u32 }
        struct List { count: u32, items: array<u32> }";
    let sprites = bench.buffer_of(&struct_of("Sprite", wgsl), &[0; 24]);
    let list = bench.buffer_of(&struct_of("List", wgsl), &[0; 2]);
    let (out, words) = (
        bench.buffer_of(&particle(), &[0; 8]),
        bench.buffer(Type::U32, &[0]),
    );
    let queued = bench.gpu.client().queued_calls();
    let mut errors = Vec::new();
    let mut refused = |error: Option<AbiError>| {
        errors.push(error.expect("the call was accepted").to_string());
    };
    let sort = |text, params: &[Param<'_>]| {
        let by = Expression::new(text).params(params);
        algorithms.sort(&sprites, Sort::default().by(by)).err()
    };
    let least = [Param::new("least", 1.0)];
    for text in [
        "-v.lief",
        "v.depth",
        "v.zero_based +\n  v.looks[1].nothing",
        "life",
        "v.life - params.lest",
        "v.life - least",
        "v.life + i",
        "v.life[2]",
        "v.looks[2].depth",
        "length(v)",
        "v.life +",
        "",
        "v.life v.life",
        "v.life) + (v.life",
        "v.life /* ( */ ) + ( /* ) */ 1.0",
        "v.life } fn other() { let a = 1",
        "1.0; return 2.0",
        "v.life /*",
        "v.life\n#include <random>",
        "f32(zero_n())",
        "f32(src[i])",
        "noise_valu(v.looks[0].tint)",
        "noise_value(v.life)",
        "v.looks[0]",
        "v.looks[0].tint",
        "v.life > 0.0",
    ] {
        refused(sort(text, &least));
    }
    refused(sort("params.least", &[]));
    for param in [
        Param::new("a' }]", 1.0),
        Param::new("loop", 1.0),
        Param::new("least", 2.0),
        Param::new("five", [0.0; 5]),
        Param::typed("count", ParamType::UINT, -1),
        Param::typed("view", ParamType::MAT4, [0.0; 9]),
    ] {
        refused(sort("v.life", &[least[0], param]));
    }
    refused(sort(&"1".repeat(70_000), &[]));
    refused(algorithms.sort(&sprites, Sort::default()).err());
    refused(algorithms.sort(&list, Sort::default().by("v.count")).err());
    refused(
        algorithms
            .compact(&sprites, Keep::Where("v.life"), None)
            .err(),
    );
    refused(
        algorithms
            .compact(&sprites, Keep::Where("true"), Some(&out))
            .err(),
    );
    refused(
        algorithms
            .compact(&words, Keep::Flags(&sprites), None)
            .err(),
    );
    refused(
        algorithms
            .reduce(&sprites, Reduce::default().of("v.looks"), None)
            .err(),
    );
    refused(
        algorithms
            .reduce(&sprites, Reduce::default().of("v.life"), Some(&words))
            .err(),
    );
    for (bins, range) in [
        (0, [0.0, 1.0]),
        (1, [1.0, 1.0]),
        (1, [0.0, f64::NAN]),
        (1, [0.0, 1e39]),
        (2, [0.0, 1.0]),
    ] {
        let options = Histogram::new(bins, range).of("v.life").out(&words);
        refused(algorithms.histogram(&sprites, options).err());
    }
    assert_eq!(bench.gpu.client().queued_calls(), queued);
    insta::assert_snapshot!(errors.join("\n"));
}
