//! `<color>`.

use super::{assert_near, floats};
use crate::rig::Rig;

/// Every colour of a grid over the unit cube, which has greys and ties between channels.
fn cube() -> Vec<[f32; 3]> {
    let colour = |index: u16| [1, 16, 256].map(|unit| f32::from(index / unit % 16) / 15.0);
    (0..4096).map(colour).collect()
}

#[test]
fn the_curves_match_their_formulas_in_and_out_of_range() {
    let rig = &mut Rig::new();
    let ramp = (-50..1100i16).map(|it| f32::from(it) / 1000.0);
    let inputs = Vec::from_iter(
        ramp.chain([4.0, 7.0, 100.0])
            .map(|it| [it, it / 2.0, it / 9.0]),
    );
    let to_linear = |v: f64| match v <= 0.04045 {
        true => v / 12.92,
        false => ((v + 0.055) / 1.055).powf(2.4),
    };
    let to_srgb = |v: f64| match v <= 0.003_130_8 {
        true => v * 12.92,
        false => 1.055 * v.powf(1.0 / 2.4) - 0.055,
    };
    let aces = |v: f64| match v <= 0.0 {
        true => 0.0,
        false => ((2.51 * v * v + 0.03 * v) / (2.43 * v * v + 0.59 * v + 0.14)).min(1.0),
    };
    let curves = [
        ("color_to_linear(p)", to_linear as fn(f64) -> f64),
        ("color_to_srgb(p)", to_srgb),
        ("color_to_srgb(color_to_linear(p))", |v| v),
        ("color_tonemap(p)", aces),
    ];
    for (call, formula) in curves {
        let rows = floats(rig, &inputs, &format!("vec4f({call}, color_luminance(p))"));
        for (input, row) in inputs.iter().zip(rows) {
            let [r, g, b] = input.map(f64::from);
            let luminance = 0.2126 * r + 0.7152 * g + 0.0722 * b;
            for (actual, expected) in
                row.into_iter()
                    .zip([formula(r), formula(g), formula(b), luminance])
            {
                assert_near(actual, expected, 2e-5 * expected.max(1.0), (call, input));
            }
        }
    }
    let huge = floats(
        rig,
        &[[f32::MAX, -f32::MAX, 1e20]],
        "vec4f(color_tonemap(p), 0)",
    );
    assert_eq!(huge, [[1.0, 0.0, 1.0, 0.0]]);
}

/// The textbook's conversion, by the hue's sextant.
fn from_hsv([hue, saturation, value]: [f64; 3]) -> [f64; 3] {
    let sixths = hue.rem_euclid(1.0) * 6.0;
    let [p, q, t] =
        [1.0, sixths.fract(), 1.0 - sixths.fract()].map(|it| value * (1.0 - saturation * it));
    let v = value;
    [
        [v, t, p],
        [q, v, p],
        [p, v, t],
        [p, q, v],
        [t, p, v],
        [v, p, q],
    ][sixths as usize % 6]
}

#[test]
fn hsv_matches_the_textbook_both_ways() {
    let rig = &mut Rig::new();
    let wrapping = Vec::from_iter(cube().into_iter().map(|[h, s, v]| [h * 3.1 - 1.0, s, v]));
    let rows = floats(rig, &wrapping, "vec4f(color_from_hsv(p), 0)");
    for (hsv, row) in wrapping.into_iter().zip(rows) {
        for (actual, expected) in row.into_iter().zip(from_hsv(hsv.map(f64::from))) {
            assert_near(actual, expected, 1e-5, hsv);
        }
    }
    let rows = floats(rig, &cube(), "vec4f(color_to_hsv(p), 0)");
    for (rgb, [h, s, v, _]) in cube().into_iter().zip(rows) {
        assert!(
            (0.0..1.0).contains(&h) && (s > 0.0 || h == 0.0),
            "{rgb:?}: {h}"
        );
        for (actual, expected) in from_hsv([h, s, v]).into_iter().zip(rgb) {
            assert_near(actual, f64::from(expected), 1e-5, rgb);
        }
    }
}
