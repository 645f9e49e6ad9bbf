//! The filter world, held to the same two passes done in f64 on the CPU.

use std::array;
use std::f64::consts::FRAC_PI_4;

use crate::support::{Project, world};
use crate::worlds_picture::{Picture, Tolerance};

/// Rounding to 8 bits costs up to half a level. The edge finder magnifies the rounding of the
/// half floats between the passes, which some devices do toward zero.
const TOLERANCE: Tolerance = Tolerance {
    mean: 0.3,
    worst: 1.25,
};

/// For each of the eight sectors, the offsets in it and their weights, which add up to 1.
fn sectors(radius: isize) -> [Vec<(isize, isize, f64)>; 8] {
    array::from_fn(|sector| {
        let mut taps = vec![(0, 0, 1.0)];
        for dy in -radius..=radius {
            for dx in -radius..=radius {
                let apart = (dx * dx + dy * dy) as f64 / (radius * radius) as f64;
                let off_axis = (dy as f64).atan2(dx as f64) - sector as f64 * FRAC_PI_4;
                let inside = 2.0 * off_axis.cos() - 1.0;
                if apart > 0.0 && apart <= 1.0 && inside > 0.0 {
                    taps.push((dx, dy, (-apart).exp() * inside * inside));
                }
            }
        }
        let total: f64 = taps.iter().map(|tap| tap.2).sum();
        taps.iter_mut().for_each(|tap| tap.2 /= total);
        taps
    })
}

fn paint(source: &Picture, radius: isize) -> Picture {
    let sectors = sectors(radius);
    Picture::from_fn(source.width, source.height, |x, y| {
        let (mut blend, mut total) = ([0.0; 3], 0.0);
        for taps in &sectors {
            let (mut mean, mut square) = ([0.0; 3], 0.0);
            for &(dx, dy, weight) in taps {
                let [r, g, b, _] = source.near(x, y, dx, dy);
                mean = [
                    mean[0] + weight * r,
                    mean[1] + weight * g,
                    mean[2] + weight * b,
                ];
                square += weight * (r * r + g * g + b * b);
            }
            let variance = square - mean.iter().map(|value| value * value).sum::<f64>();
            let say = (0.0005 + variance).powi(-2);
            blend = array::from_fn(|channel| blend[channel] + say * mean[channel]);
            total += say;
        }
        let [r, g, b] = blend.map(|sum| sum / total);
        [r, g, b, source.near(x, y, 0, 0)[3]]
    })
}

fn outline(painted: &Picture, ink: f64) -> Picture {
    Picture::from_fn(painted.width, painted.height, |x, y| {
        let squared_gradient = |channel: usize| {
            let at = |dx, dy| painted.near(x, y, dx, dy)[channel];
            let column = |dx| at(dx, -1) + 2.0 * at(dx, 0) + at(dx, 1);
            let row = |dy| at(-1, dy) + 2.0 * at(0, dy) + at(1, dy);
            (column(1) - column(-1)).powi(2) + (row(1) - row(-1)).powi(2)
        };
        let step = (0..3).map(squared_gradient).sum::<f64>().sqrt() / 4.0;
        let t = ((step - 0.06) / (0.5 - 0.06)).clamp(0.0, 1.0);
        let line = ink * t * t * (3.0 - 2.0 * t);
        let inked = |under: f64, over: f64| under + (over - under) * line;
        let [r, g, b, a] = painted.near(x, y, 0, 0);
        [inked(r, 0.1), inked(g, 0.06), inked(b, 0.14), a]
    })
}

#[test]
fn the_default_picture_matches_the_cpu() {
    let project = Project::new();
    project
        .compute(&["run", &world("filter/main.luau"), "--deny-failures"])
        .exits(0)
        .prints("saved filtered.png: 400x250");
    let expected = outline(&paint(&Picture::load(world("filter/lake.png")), 5), 0.6);
    Picture::load(project.path("filtered.png")).assert_matches(&expected, &TOLERANCE);
}

#[test]
fn another_texture_with_odd_sides_and_alpha_matches_the_cpu() {
    let project = Project::new();
    let input = Picture::from_fn(37, 21, |x, y| {
        let grain = (x * x * 7 + y * 13 + x * y) % 23;
        let disc = usize::from(x.abs_diff(20).pow(2) + y.abs_diff(8).pow(2) < 50);
        [
            150 * disc + grain,
            6 * x + grain,
            220 - 9 * y,
            255 - x - 5 * y,
        ]
        .map(|level| level as f64 / 255.0)
    });
    project.write("photos/disc.png", input.png());

    let (script, assets) = (world("filter/main.luau"), world("filter"));
    let flags = [
        "--assets",
        &assets,
        "--assets",
        "photos",
        "--portable",
        "--",
    ];
    let arguments = ["input=disc", "radius=3", "ink=1", "output=out/disc.png"];
    project
        .compute(&[&["run", &script][..], &flags, &arguments].concat())
        .exits(0);
    let expected = outline(&paint(&input, 3), 1.0);
    Picture::load(project.path("out/disc.png")).assert_matches(&expected, &TOLERANCE);
}
