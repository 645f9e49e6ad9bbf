//! What the functions of `#include <random>`, `<noise>` and `<color>` compute.

mod color;
mod noise;
mod random;

use compute_gpu::Dispatch;

use crate::rig::{Rig, kernel_with};

/// Runs `statements`, the body of a function of the index `i` and of `p`, on each input.
/// The function gives a `vec4u`.
fn words(rig: &mut Rig, inputs: &[[f32; 3]], statements: &str) -> Vec<[u32; 4]> {
    let bindings =
        "bindings: [{ name: given, access: read }, { name: results, element: vec4<u32> }]";
    let declarations = format!(
        "#include <noise>\n#include <color>\n\
         fn sample(i: u32, p: vec3f) -> vec4u {{ {statements} }}"
    );
    let main = "results[i] = sample(i, vec3f(given[3 * i], given[3 * i + 1], given[3 * i + 2]));";
    let program = rig.ready("sample", kernel_with(bindings, &declarations, main));
    let count = inputs.len() as u64;
    let given = rig.buffer("given", "f32", 3 * count);
    given.write(inputs.as_flattened(), 0).unwrap();
    let results = rig.buffer("results", "u32", 4 * count);
    let dispatch = Dispatch::new(count.div_ceil(64) as u32);
    program
        .dispatch(&dispatch.bind(&given).bind(&results))
        .unwrap();
    rig.read(&results)
}

/// The value of `expression`, a `vec4f`, at each input. It may use `i`, `p`, and `s`, which points
/// to a state that starts as `i`.
fn floats(rig: &mut Rig, inputs: &[[f32; 3]], expression: &str) -> Vec<[f64; 4]> {
    let statements = format!("var state = i; let s = &state; return bitcast<vec4u>({expression});");
    let widen = |lanes: [u32; 4]| lanes.map(|bits| f64::from(f32::from_bits(bits)));
    let results = Vec::from_iter(words(rig, inputs, &statements).into_iter().map(widen));
    let is_finite = results.as_flattened().iter().all(|it| it.is_finite());
    assert!(is_finite, "{expression}");
    results
}

fn lane(rows: &[[f64; 4]], index: usize) -> Vec<f64> {
    rows.iter().map(|row| row[index]).collect()
}

fn mean(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    values.iter().map(|&value| term(value)).sum::<f64>() / values.len() as f64
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let (mean_a, mean_b) = (mean(a, |it| it), mean(b, |it| it));
    let products = Vec::from_iter(a.iter().zip(b).map(|(a, b)| (a - mean_a) * (b - mean_b)));
    let variances = mean(a, |it| (it - mean_a).powi(2)) * mean(b, |it| (it - mean_b).powi(2));
    mean(&products, |it| it) / variances.sqrt()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64, what: impl std::fmt::Debug) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{what:?}: {actual}, not {expected}"
    );
}

/// `random_hash`, on the CPU.
fn hash(value: u32) -> u32 {
    let mut bits = value.wrapping_add(0x9e37_79b9);
    for (shift, factor) in [(16, 0x7feb_352d), (15, 0x846c_a68b), (16, 1)] {
        bits = (bits ^ (bits >> shift)).wrapping_mul(factor);
    }
    bits
}

/// `random_hash2` and `random_hash3`, on the CPU.
fn hash_all(values: &[u32]) -> u32 {
    let factors = values.iter().zip([1, 0x85eb_ca6b, 0xc2b2_ae35]);
    let terms = factors.map(|(&value, factor)| hash(value).wrapping_mul(factor));
    hash(terms.fold(0, u32::wrapping_add))
}
