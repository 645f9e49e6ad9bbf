//! A short pass over the product, which `cargo xtask windows` runs on Vulkan and on Direct3D 12.

use std::fs;

use crate::support::{Project, in_repository};

#[track_caller]
fn cases_hold(script: &str, flags: &[&str]) {
    let args = [&["run", "main.luau", "--timeout", "600"], flags].concat();
    let outcome = Project::with_kit(script).compute(&args);
    outcome.exits(0).prints("all cases hold");
}

#[test]
fn the_back_end_is_the_one_that_was_asked_for() {
    let asked = std::env::var("WGPU_BACKEND").unwrap_or_default();
    let info = Project::new().compute(&["info"]).exits(0).stdout;
    assert!(info.to_lowercase().contains(&asked), "{info}");
}

#[test]
fn the_tour_runs_on_a_new_shader_and_from_its_pack() {
    let project = Project::new();
    let tour = fs::read(in_repository("crates/compute-cli/examples/tour.luau")).unwrap();
    project.write("my world/tour.luau", tour);
    project.compute(&["new", "my world/scale"]).exits(0);
    let printed = "scaled\t30 10 40 20\ndoubled\t60 20 80 40\nsorted\t20 40 60 80\n";
    let packing = project.compute(&["run", "my world/tour.luau", "--pack", "my pack"]);
    assert_eq!(packing.exits(0).stdout, printed);
    fs::remove_dir_all(project.path("my world")).unwrap();
    let packed = project.compute(&["run", "my pack/tour.luau"]);
    assert_eq!(packed.exits(0).stdout, printed);
}

#[test]
fn a_texture_is_drawn_saved_loaded_and_sampled() {
    cases_hold(include_str!("scripts/platform_textures.luau"), &[]);
}

#[test]
fn each_algorithm_agrees_with_luau_in_each_of_its_steps() {
    cases_hold(include_str!("scripts/platform_algorithms.luau"), &[]);
}

#[test]
fn what_hlsl_lacks_runs_plain_checked_and_tuned() {
    let script = include_str!("scripts/platform_hlsl.luau");
    cases_hold(script, &["--checked"]);
    let project = Project::with_kit("");
    project.write("hlsl.test.luau", script);
    let args = ["test", "hlsl.test.luau", "--tuned", "--timeout", "600"];
    project.compute(&args).exits(0);
}
