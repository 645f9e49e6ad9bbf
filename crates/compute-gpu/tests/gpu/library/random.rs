//! `<random>`. Every bound on a statistic is five standard deviations.

use std::f64::consts::TAU;

use super::{assert_near, correlation, floats, hash, hash_all, lane, mean, words};
use crate::rig::Rig;

const COUNT: usize = 1 << 16;
static NO_INPUTS: [[f32; 3]; COUNT] = [[0.0; 3]; COUNT];
/// Five standard deviations of the mean of [`COUNT`] values of variance 1.
const NOISE: f64 = 5.0 / 256.0;

/// Pearson's test that each of `bins` is as likely. Too even a spread fails too.
#[track_caller]
fn assert_even(values: impl Iterator<Item = usize>, bins: usize, what: &str) {
    let mut counts = vec![0.0; bins];
    values.for_each(|bin| counts[bin] += 1.0);
    let expected = mean(&counts, |it| it);
    let chi_square = mean(&counts, |it| (it - expected).powi(2) / expected) * bins as f64;
    let freedom = (bins - 1) as f64;
    assert_near(chi_square, freedom, 5.0 * (2.0 * freedom).sqrt(), what);
}

/// Tests that pairs of numbers in [0, 1] fill the square evenly.
#[track_caller]
fn assert_fills_square(rows: &[[f64; 4]], pair: impl Fn([f64; 4]) -> [f64; 2], what: &str) {
    let bin = |value: f64| {
        assert!((-1e-3..=1.001).contains(&value), "{what}: {value}");
        ((value * 16.0) as usize).min(15)
    };
    let cells = rows.iter().map(|&row| pair(row).map(bin));
    assert_even(cells.map(|[x, y]| x * 16 + y), 256, what);
}

fn turns(x: f64, y: f64) -> f64 {
    y.atan2(x) / TAU + 0.5
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[test]
fn hashes_seeds_and_the_generator_are_exact() {
    let rig = &mut Rig::new();
    let hashes = "let v = vec3u(i * 65537u, ~i, i / 7u);
        return vec4u(random_hash(v.x), random_hash2(v.xy), random_hash3(v), random_seed3(v, 9u));";
    for (i, row) in (0u32..).zip(words(rig, &NO_INPUTS, hashes)) {
        let v = [i * 65537, !i, i / 7];
        let all = hash_all(&v);
        assert_eq!(
            row,
            [hash(v[0]), hash_all(&v[..2]), all, hash_all(&[all, 9])]
        );
    }
    // A state may be a member, as it is in a particle.
    let stream = "var states = array(0u, i); let s = &states[1];
        return vec4u(random_u32(s), random_u32(s), random_seed(i, 3u), random_seed2(vec2u(i, 4u), 5u));";
    let next = |state: u32| state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    for (i, row) in (0..).zip(words(rig, &NO_INPUTS, stream)) {
        let draws = [hash(next(i)), hash(next(next(i)))];
        assert_eq!(row[..2], draws);
        assert_eq!(row[2..], [hash_all(&[i, 3]), hash_all(&[i, 4, 5])]);
    }
}

#[test]
fn the_largest_word_stays_below_the_top_of_each_range() {
    let rig = &mut Rig::new();
    let next = |state: u32| state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    let state_for = |top_bits| (0..).find(|&state| hash(next(state)) >> 8 == top_bits);
    let (largest, least): (u32, u32) = (state_for(0xff_ffff).unwrap(), state_for(0).unwrap());
    let draws = format!(
        "var a = {largest}u + i; var b = a; var c = a; var d = {least}u + i;
        return bitcast<vec4u>(vec4f(
            random_f32(&a), random_range(&b, 100.0, 101.0), random_normal(&c), random_normal(&d)));"
    );
    let [unit, ranged, far, zero] = words(rig, &[[0.0; 3]], &draws)[0].map(f32::from_bits);
    assert_eq!(unit, 1.0f32.next_down());
    assert!((100.0..101.0).contains(&ranged), "{ranged}");
    assert!(far.abs() < 5.8 && zero.abs() < 1e-2, "{far}, {zero}");
    let ends = "vec4f(random_to_f32(~i), random_to_f32(i), 0, 0)";
    assert_eq!(
        floats(rig, &[[0.0; 3]], ends)[0][..2],
        [f64::from(unit), 0.0]
    );
}

#[test]
fn floats_are_uniform_and_independent_across_draws_and_neighbouring_seeds() {
    let rig = &mut Rig::new();
    for expression in [
        "vec4f(random_f32(s), random_vec3(s))",
        "vec4f(random_vec2(s), random_vec2(s))",
        "vec4f(random_to_f32(random_seed(i, 0u)), random_to_f32(random_seed(i, 1u)),
            random_to_f32(random_seed(7u, i)), random_to_f32(random_seed2(vec2u(i % 256u, i / 256u), 0u)))",
    ] {
        let rows = floats(rig, &NO_INPUTS, expression);
        for index in 0..4 {
            let values = lane(&rows, index);
            assert!(values.iter().all(|it| (0.0..1.0).contains(it)));
            assert_near(mean(&values, |it| it), 0.5, NOISE * 0.29, expression);
            assert_near(mean(&values, |it| it * it), 1.0 / 3.0, NOISE * 0.3, expression);
            assert_fills_square(&rows, |row| [row[index], row[(index + 1) % 4]], expression);
            for lag in [1, 2, 64, 256] {
                let found = correlation(&values[lag..], &values[..COUNT - lag]);
                assert_near(found, 0.0, NOISE, (expression, index, lag));
            }
            let neighbours = Vec::from_iter(values.chunks(2).map(|it| [it[0], it[1], 0.0, 0.0]));
            assert_fills_square(&neighbours, |row| [row[0], row[1]], expression);
        }
    }
}

#[test]
fn integers_cover_their_range_without_bias() {
    let rig = &mut Rig::new();
    // A plain remainder would give the lowest third of 3 * 2^30 twice as often.
    let draws = "var state = i; let s = &state;
        return vec4u(random_below(s, 37u), random_below(s, 0xc0000000u),
            u32(random_int(s, -20, 20) + 20), u32(random_int(s, -2147483648, 2147483647)));";
    let rows = words(rig, &NO_INPUTS, draws);
    for (index, shift, bins) in [(0, 0, 37), (1, 26, 48), (2, 0, 41), (3, 26, 64)] {
        let values = rows.iter().map(|row| (row[index] >> shift) as usize);
        assert_even(values, bins, &format!("lane {index}"));
    }
    let edges = "vec4f(f32(random_below(s, 0u) + random_below(s, 1u)), f32(random_int(s, -4, -4)),
        f32(random_int(s, 6, 1)), f32(random_chance(s, 0.25)))";
    let rows = floats(rig, &NO_INPUTS, edges);
    assert!(rows.iter().all(|row| row[..2] == [0.0, -4.0]));
    assert_even(rows.iter().map(|row| row[2] as usize - 1), 6, "a die");
    assert_near(mean(&lane(&rows, 3), |it| it), 0.25, NOISE * 0.44, "chance");
}

#[test]
fn a_normal_deviate_has_the_normal_moments() {
    let expression = "vec4f(random_normal(s), random_normal(s), random_range(s, -2.0, 6.0), 0)";
    let rows = floats(&mut Rig::new(), &NO_INPUTS, expression);
    let values = lane(&rows, 0);
    for (power, moment, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (3, 0.0, 15.0), (4, 3.0, 96.0)]
    {
        let found = mean(&values, |it| it.powi(power));
        assert_near(found, moment, NOISE * f64::sqrt(variance), power);
    }
    // Two independent deviates have an even angle, and a radius of Rayleigh's distribution.
    let polar = |[x, y, ..]: [f64; 4]| [turns(x, y), (-(x * x + y * y) / 2.0).exp()];
    assert_fills_square(&rows, polar, "normal");
    assert_fills_square(&rows, |row| [polar(row)[0], (row[2] + 2.0) / 8.0], "range");
}

#[test]
fn points_and_directions_are_even() {
    let rig = &mut Rig::new();
    let rows = floats(rig, &NO_INPUTS, "vec4f(random_disc(s), random_circle(s))");
    assert_fills_square(&rows, |[x, y, ..]| [turns(x, y), x * x + y * y], "disc");
    assert_fills_square(&rows, |[x, y, z, w]| [turns(x, y), turns(z, w)], "circle");
    assert!(
        rows.iter()
            .all(|it| (it[2].hypot(it[3]) - 1.0).abs() < 1e-3)
    );

    let length = |[x, y, z, _]: [f64; 4]| dot([x, y, z], [x, y, z]).sqrt();
    let rows = floats(rig, &NO_INPUTS, "vec4f(random_sphere(s), 0)");
    assert!(rows.iter().all(|&it| (length(it) - 1.0).abs() < 1e-3));
    assert_fills_square(
        &rows,
        |[x, y, z, _]| [turns(y, z), (x + 1.0) / 2.0],
        "sphere",
    );

    let rows = floats(rig, &NO_INPUTS, "vec4f(random_ball(s), 0)");
    let radial = |row: [f64; 4]| [length(row).powi(3), (row[1] / length(row) + 1.0) / 2.0];
    assert_fills_square(&rows, radial, "ball");
}

#[test]
fn hemispheres_follow_their_normal() {
    let rig = &mut Rig::new();
    // Each is a normal of some length, and two directions at right angles to it.
    for [normal, u, v] in [
        [[0.0, 0.0, -1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
        [[5.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        [[1.0, 2.0, 2.0], [2.0, 1.0, -2.0], [2.0, -2.0, 1.0]],
    ] {
        let inputs = vec![normal.map(|it| it as f32); COUNT];
        // The cosine is even on a hemisphere, and its square is even under a cosine's weight.
        for (name, power) in [("random_hemisphere", 1), ("random_cosine_hemisphere", 2)] {
            let rows = floats(rig, &inputs, &format!("vec4f({name}(s, p), 0)"));
            let polar = |[x, y, z, _]: [f64; 4]| {
                let direction = [x, y, z];
                let cosine = dot(direction, normal) / dot(normal, normal).sqrt();
                assert_near(dot(direction, direction), 1.0, 2e-3, name);
                assert!(cosine > -1e-6, "{name}: {cosine}");
                [
                    turns(dot(direction, u), dot(direction, v)),
                    cosine.powi(power),
                ]
            };
            assert_fills_square(&rows, polar, name);
        }
    }
}
