//! The clouds world, held to a renderer that works in f64 on the CPU.

use crate::support::{Project, world};
use crate::worlds_clouds_reference::{Volume, render};
use crate::worlds_picture::{Picture, Tolerance};

/// Leaves room for filter weights of 8 bits, and for half floats that are rounded toward zero.
/// They move a ray that grazes a cloud by up to 9 levels, and the mean to 0.27.
const TOLERANCE: Tolerance = Tolerance {
    mean: 0.35,
    worst: 24.0,
};

fn matches_the_cpu(flags: &[&str], [width, height, frames, volume, seed]: [usize; 5]) {
    let script = world("clouds/main.luau");
    let arguments = format!(
        "width={width} height={height} frames={frames} volume={volume} seed={seed} output=a/sky.png"
    );
    let mut args = [&["run", &script, "--deny-failures"], flags, &["--"]].concat();
    args.extend(arguments.split(' '));
    let project = Project::new();
    project.compute(&args).exits(0).prints("saved a/sky.png");

    let expected = render(&Volume::new(volume, seed as u32), width, height, frames);
    Picture::load(project.path("a/sky.png")).assert_matches(&expected, &TOLERANCE);
}

#[test]
fn the_mean_of_several_frames_matches_the_cpu() {
    matches_the_cpu(&["--portable"], [45, 26, 4, 64, 4]);
}

#[test]
fn three_frames_of_another_seed_in_a_volume_of_odd_size_match_the_cpu() {
    matches_the_cpu(&[], [30, 19, 3, 45, 1]);
}
