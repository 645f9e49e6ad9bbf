//! `<noise>`.

use std::array::from_fn;

use super::{assert_near, correlation, floats, hash_all, lane, mean};
use crate::rig::Rig;

const SCALARS: &str = "vec4f(noise_value(p), noise_gradient(p), noise_worley(p), noise_fbm(p))";

/// Points within `reach` of the origin, on a grid of 1/1024 so that small steps are exact.
fn points(count: usize, reach: i32) -> Vec<[f32; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut coordinate = || random.i32(-reach * 1024..reach * 1024) as f32 / 1024.0;
    (0..count).map(|_| from_fn(|_| coordinate())).collect()
}

fn moved(mut point: [f32; 3], axis: usize, by: f32) -> [f32; 3] {
    point[axis] += by;
    point
}

/// The cells from `low` to `high` around a point's own: each one's hash, and the way from its
/// corner to the point.
fn cells(point: [f32; 3], low: i32, high: i32) -> Vec<(u32, [f64; 3])> {
    let side = high - low + 1;
    let cell = |index: i32| {
        let steps = [index % side, index / side % side, index / side / side];
        let corner: [i32; 3] = from_fn(|axis| point[axis].floor() as i32 + low + steps[axis]);
        let offset = from_fn(|axis| f64::from(point[axis]) - f64::from(corner[axis]));
        (hash_all(&corner.map(i32::cast_unsigned)), offset)
    };
    (0..side.pow(3)).map(cell).collect()
}

/// Value, gradient and Worley noise. The last looks further than the shader does.
fn oracle(point: [f32; 3]) -> [f64; 3] {
    let (mut value, mut gradient, mut worley) = (0.0, 0.0, 1.0f64);
    for (bits, offset) in cells(point, 0, 1) {
        let fade = |t: f64| 1.0 - (6.0 * t.powi(5) - 15.0 * t.powi(4) + 10.0 * t.powi(3));
        let weight: f64 = offset.iter().map(|it| fade(it.abs())).product();
        value += weight * (f64::from(bits >> 8) / f64::from(1 << 23) - 1.0);
        for axis in (0..3).filter(|&axis| axis != (bits >> 3) as usize % 3) {
            let sign = if bits >> axis & 1 == 1 { -1.0 } else { 1.0 };
            gradient += weight * sign * offset[axis] / 1.0364;
        }
    }
    for (bits, offset) in cells(point, -2, 2) {
        let gap = |axis: usize| offset[axis] - f64::from(bits >> (10 * axis) & 1023) / 1024.0;
        worley = worley.min(gap(0).hypot(gap(1)).hypot(gap(2)));
    }
    [value, gradient, worley]
}

#[test]
fn the_lattice_noises_match_the_cpu_near_and_far() {
    let inputs = [points(2000, 4), points(2000, 1_000_000)].concat();
    let rows = floats(&mut Rig::new(), &inputs, SCALARS);
    for (point, row) in inputs.into_iter().zip(rows) {
        for (index, expected) in oracle(point).into_iter().enumerate() {
            assert_near(row[index], expected, 2e-5, (point, index));
        }
    }
}

#[test]
fn each_noise_keeps_to_its_range_and_uses_most_of_it() {
    let rig = &mut Rig::new();
    let rows = floats(rig, &points(1 << 17, 1000), SCALARS);
    for (index, low, middle) in [
        (0, -1.0, 0.0),
        (1, -1.0, 0.0),
        (2, 0.0, 0.52),
        (3, -1.0, 0.0),
    ] {
        let mut values = lane(&rows, index);
        values.sort_by(f64::total_cmp);
        let (least, most, margin) = (values[0], values[values.len() - 1], 0.075 * (1.0 - low));
        assert!((low..low + margin).contains(&least), "{index}: {least}");
        assert!((1.0 - margin..=1.0).contains(&most), "{index}: {most}");
        assert_near(mean(&values, |it| it), middle, 0.01, index);
        let clamped = mean(&values, |it| f64::from(it.abs() == 1.0));
        assert!(clamped < 0.002, "{index}: {clamped}");
    }
    let extremes = [3e9, -3e9, 1e30, -1e30, -1e-30].map(|it| [it, 0.5, -it]);
    let rows = floats(rig, &extremes, SCALARS);
    assert!(rows.as_flattened().iter().all(|it| it.abs() <= 1.0));
}

#[test]
fn no_noise_jumps_at_a_cell_border_or_inside_a_cell() {
    let rig = &mut Rig::new();
    let mut inputs = Vec::new();
    for (index, mut point) in [points(6000, 3), points(6000, 4000)]
        .concat()
        .into_iter()
        .enumerate()
    {
        let axis = index % 3;
        if index % 2 == 0 {
            point[axis] = point[axis].round();
        }
        inputs.extend([
            moved(point, axis, -1.0 / 1024.0),
            moved(point, axis, 1.0 / 1024.0),
        ]);
    }
    // A bound on each lane's slope.
    for (expression, slopes) in [
        (SCALARS, [3.76, 3.0, 1.01, 12.0]),
        ("vec4f(noise_curl(p), noise_gradient_slope(p).x)", [25.0; 4]),
    ] {
        let rows = floats(rig, &inputs, expression);
        for (pair, at) in rows.chunks(2).zip(inputs.chunks(2)) {
            for (index, slope) in slopes.into_iter().enumerate() {
                assert_near(pair[0][index], pair[1][index], slope / 512.0, (at, index));
            }
        }
    }
}

#[test]
fn fbm_is_the_weighted_sum_of_unrelated_octaves() {
    let expression = "vec4f(noise_gradient(p), noise_fbm_with(p, 1u, 3.0, 0.5),
        noise_fbm_with(p, 2u, 3.0, 0.75), noise_fbm_with(p, 0u, 2.0, 0.5))";
    let rows = floats(&mut Rig::new(), &points(1 << 15, 1000), expression);
    assert!(
        rows.iter()
            .all(|it| (it[0] - it[1]).abs() < 1e-5 && it[3] == 0.0)
    );
    let (first, both) = (lane(&rows, 0), lane(&rows, 2));
    // The first octave has 1 / (1 + 0.75^2) of the variance, which stays as it was.
    assert_near(correlation(&first, &both), 0.8, 0.02, "share");
    let square = |it: f64| it * it;
    assert_near(
        mean(&both, square) / mean(&first, square),
        1.0,
        0.05,
        "variance",
    );
}

#[test]
fn the_slope_is_the_derivative_and_curl_has_no_divergence() {
    const STEP: f32 = 1.0 / 512.0;
    let rig = &mut Rig::new();
    let centres = points(4000, 50);
    let around = |&centre| (0..6).map(move |k| moved(centre, k / 2, [STEP, -STEP][k % 2]));
    let inputs = Vec::from_iter(centres.iter().flat_map(around));
    let rows = floats(rig, &inputs, "vec4f(noise_curl(p), noise_gradient(p))");
    let slopes = floats(rig, &centres, "vec4f(noise_gradient_slope(p), 0)");
    let mut terms = Vec::new();
    for (six, slope) in rows.chunks(6).zip(slopes) {
        let derivative = |index: usize, axis: usize| {
            (six[2 * axis][index] - six[2 * axis + 1][index]) / f64::from(2.0 * STEP)
        };
        let along: [f64; 3] = from_fn(|axis| derivative(axis, axis));
        assert_near(along.iter().sum(), 0.0, 0.02, "divergence");
        terms.extend(along);
        for (axis, &expected) in slope[..3].iter().enumerate() {
            assert_near(derivative(3, axis), expected, 2e-3, "slope");
        }
    }
    // The terms that cancel are large, and the flow has no favourite direction.
    assert!(mean(&terms, f64::abs) > 0.5);
    for index in 0..3 {
        let flow = lane(&rows, index);
        assert_near(mean(&flow, |it| it * it).sqrt(), 1.0, 0.1, "speed");
        assert_near(
            correlation(&flow, &lane(&rows, (index + 1) % 3)),
            0.0,
            0.08,
            "lanes",
        );
    }
}
