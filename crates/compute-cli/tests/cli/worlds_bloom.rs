//! The bloom world, held to the same filters done in f64 on the CPU.

use std::array;
use std::path::Path;

use crate::support::{Project, world};
use crate::worlds_picture::{Picture, Tolerance, shown};

const WIDTH: usize = 45;
const HEIGHT: usize = 27;
const LEVELS: usize = 6;
const SPREAD: f64 = 0.7;
const STRENGTH: f64 = 0.3;
const GREY: f64 = 0.025;

/// Leaves room for filter weights of 8 bits, and for half floats that are rounded toward zero.
const TOLERANCE: Tolerance = Tolerance {
    mean: 0.4,
    worst: 2.0,
};

/// A pixel of a Radiance file: a dim pattern, with lamps in the middle and on the border.
fn rgbe(x: usize, y: usize, stops: usize) -> [u8; 4] {
    let exponent = match (x, y) {
        (11, 9) | (30, 20) | (44, 0) => 132,
        _ => 120 + x / 12,
    };
    let (green, blue) = ((x * 37 + y * 11) % 256, y * 9);
    [128 + x, green, blue, exponent + stops].map(|byte| byte as u8)
}

fn mix(from: [f64; 4], to: [f64; 4], share: f64) -> [f64; 4] {
    array::from_fn(|c| from[c] + (to[c] - from[c]) * share)
}

/// A tent of three bilinear samples along one axis, as offsets from texel 0 and their weights.
fn taps(texel: usize, side: usize, source_side: usize) -> [(isize, f64); 4] {
    let at = (texel as f64 + 0.5) * source_side as f64 / side as f64 - 0.5;
    let t = at - at.floor();
    let weights = [1.0 - t, 2.0 - t, 1.0 + t, t];
    array::from_fn(|i| (at.floor() as isize + i as isize - 1, weights[i] / 4.0))
}

fn resized(source: &Picture, width: usize, height: usize) -> Picture {
    Picture::from_fn(width, height, |x, y| {
        let mut sum = [0.0; 4];
        for (row, down) in taps(y, height, source.height) {
            for (column, across) in taps(x, width, source.width) {
                let texel = source.near(0, 0, column, row);
                sum = array::from_fn(|c| sum[c] + down * across * texel[c]);
            }
        }
        sum
    })
}

fn glow(level: &Picture, levels: usize) -> Picture {
    let (width, height) = (level.width, level.height);
    if levels == 1 {
        return Picture::from_fn(width, height, |x, y| level.near(x, y, 0, 0));
    }
    let coarse = resized(level, (width / 2).max(1), (height / 2).max(1));
    let wide = resized(&glow(&coarse, levels - 1), width, height);
    Picture::from_fn(width, height, |x, y| {
        mix(level.near(x, y, 0, 0), wide.near(x, y, 0, 0), SPREAD)
    })
}

/// From the sorted pixels, each at the middle of its quarter of a stop.
fn exposure(source: &Picture) -> f64 {
    let mut stops = Vec::new();
    for &[r, g, b, _] in &source.pixels {
        let luminance = 0.2126 * r + 0.7152 * g + 0.0722 * b;
        stops.push(((4.0 * luminance.log2()).floor() + 0.5) / 4.0);
    }
    stops.sort_by(f64::total_cmp);
    let middle = &stops[stops.len() * 40 / 100..stops.len() * 95 / 100];
    GREY / (middle.iter().sum::<f64>() / middle.len() as f64).exp2()
}

#[test]
fn the_picture_follows_the_cpu_however_bright_its_source() {
    let source = Picture::from_fn(WIDTH, HEIGHT, |x, y| {
        let [r, g, b, exponent] = rgbe(x, y, 0).map(f64::from);
        [r, g, b, 0.0].map(|mantissa| mantissa * (exponent - 136.0).exp2())
    });
    let (bloom, factor) = (glow(&source, LEVELS), exposure(&source));
    let reference = Picture::from_fn(WIDTH, HEIGHT, |x, y| {
        let light = mix(source.near(x, y, 0, 0), bloom.near(x, y, 0, 0), STRENGTH);
        let [r, g, b, _] = light.map(|channel| shown(channel * factor));
        [r, g, b, 1.0]
    });

    for (stops, flags) in [(0, &[][..]), (7, &["--portable"][..])] {
        let header = format!("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {HEIGHT} +X {WIDTH}\n");
        let mut file = header.into_bytes();
        file.extend((0..WIDTH * HEIGHT).flat_map(|i| rgbe(i % WIDTH, i / WIDTH, stops)));
        let project = Project::new();
        project.copy(Path::new(&world("bloom")), "");
        project.write("lamps.hdr", file);
        let args = [&["run", "main.luau"][..], flags, &["--", "input=lamps"][..]].concat();
        project.compute(&args).exits(0).prints("45x27, 6 levels");
        Picture::load(project.path("bloom.png")).assert_matches(&reference, &TOLERANCE);
    }
}
