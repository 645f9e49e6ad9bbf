//! The terrain world, held to one that works in f64 on the CPU.

use std::fs;
use std::sync::LazyLock;

use crate::support::{Project, world};
use crate::worlds_picture::{Picture, Tolerance};
use crate::worlds_terrain_reference::Island;

const SIDE: i32 = 45;
const SEED: u32 = 3;
const WIDTH: usize = 59;
const HEIGHT: usize = 37;

/// WGSL lets `sin` be off by 2^-11, which moves the canyon's walls.
const HEIGHT_TOLERANCE: f64 = 5e-3;

/// One of a pixel's four samples may fall on the other side of an outline or a shadow's edge.
const TOLERANCE: Tolerance = Tolerance {
    mean: 0.3,
    worst: 48.0,
};

static ISLAND: LazyLock<Island> = LazyLock::new(|| Island::new(SIDE, SEED));
static PICTURE: LazyLock<Picture> = LazyLock::new(|| ISLAND.render(WIDTH, HEIGHT));

fn numbers(text: &str) -> Vec<f64> {
    let words = text.split([' ', ',', '\n']);
    words.filter_map(|word| word.parse().ok()).collect()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let mut errors = found.iter().zip(expected).map(|(a, b)| (a - b).abs());
    assert!(
        found.len() == expected.len() && errors.all(|error| error <= tolerance),
        "found {found:?}, and expected {expected:?}"
    );
}

fn matches_the_cpu(flags: &[&str], layout: &str, stride: i32) -> String {
    let script = world("terrain/main.luau");
    let arguments = format!(
        "width={WIDTH} height={HEIGHT} side={SIDE} seed={SEED} layout={layout} output=a/land.png"
    );
    let mut args = [&["run", &script, "--deny-failures"], flags, &["--"]].concat();
    args.extend(arguments.split(' '));
    let project = Project::new();
    let outcome = (project.compute(&args).exits(0))
        .prints(&format!("{layout}, in {} bytes", SIDE * SIDE * stride))
        .prints("flat: -8.0000 0.0000 -8.0000 to 8.0000 0.0000 8.0000, from geometry")
        .prints(", from compute");

    let heights = ISLAND.points.iter().map(|point| point[1]);
    let lowest = heights.clone().fold(f64::MAX, f64::min);
    let highest = heights.fold(f64::MIN, f64::max);
    let mut lines = outcome.stdout.lines();
    assert_near(
        &numbers(lines.find(|line| line.starts_with("carved")).unwrap()),
        &[-8.0, lowest, -8.0, 8.0, highest, 8.0],
        HEIGHT_TOLERANCE,
    );
    let picture = Picture::load(project.path("a/land.png"));
    picture.assert_matches(&PICTURE, &TOLERANCE);
    // A faint mistake, such as a lost reflection, hides in the mean but not in this count.
    let strays = (picture.pixels.iter().zip(&PICTURE.pixels))
        .filter(|(ours, theirs)| (0..3).any(|c| 255.0 * (ours[c] - theirs[c]).abs() > 2.0))
        .count();
    assert!(strays <= WIDTH * HEIGHT / 200, "{strays} pixels differ");
    outcome.stdout
}

#[test]
fn the_full_layout_matches_the_cpu() {
    matches_the_cpu(&[], "full", 92);
}

#[test]
fn the_packed_layout_matches_the_cpu() {
    matches_the_cpu(&[], "packed", 32);
}

#[test]
fn the_full_layout_matches_the_cpu_with_software_rays() {
    assert!(matches_the_cpu(&["--portable"], "full", 92).contains("software rays"));
}

#[test]
fn the_packed_layout_matches_the_cpu_with_software_rays() {
    assert!(matches_the_cpu(&["--portable"], "packed", 32).contains("software rays"));
}

/// Decodes the raw bytes, so that a mistake that the getters and setters share would show.
const PRINT_VERTICES: &str = r#"
local side, seed, layout = ...
local land = require("./grid").create(tonumber(side), 8, layout)
require("./island").sculpt(land, tonumber(side), tonumber(seed))
local bytes = land.vertices:read():wait():resultBytes()
for at = 0, buffer.len(bytes) - 1, if layout == "full" then 92 else 32 do
    for i = 0, 5 do
        local isByte = layout == "packed" and i >= 3
        print(if isByte then buffer.readi8(bytes, at + 9 + i) / 127 else buffer.readf32(bytes, at + 4 * i))
    end
end
"#;

#[test]
fn every_position_and_normal_matches_the_cpu_in_both_layouts() {
    let project = Project::new();
    project.write("main.luau", PRINT_VERTICES);
    for module in ["grid.luau", "island.luau"] {
        let source = fs::read(world(&format!("terrain/{module}"))).unwrap();
        project.write(module, source);
    }
    let (assets, side, seed) = (world("terrain"), SIDE.to_string(), SEED.to_string());
    for layout in ["full", "packed"] {
        let args = [
            "run",
            "main.luau",
            "--assets",
            &assets,
            "--",
            &side,
            &seed,
            layout,
        ];
        let found = numbers(&project.compute(&args).exits(0).stdout);
        assert_eq!(found.len(), 6 * ISLAND.points.len());
        for ((i, vertex), point) in (0..).zip(found.chunks(6)).zip(&ISLAND.points) {
            assert_near(&vertex[..3], point, HEIGHT_TOLERANCE);
            assert_near(&vertex[3..], &ISLAND.normal(i % SIDE, i / SIDE), 0.01);
        }
    }
}
