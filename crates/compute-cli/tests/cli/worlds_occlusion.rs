//! The occlusion world, which checks itself on the CPU.

use std::fs;
use std::path::Path;

use crate::support::{Project, world};
use crate::worlds_picture::Picture;

const SHADER: &str = "occlusion.computeShader/shader.wgsl";
const SMALL: [&str; 6] = [
    "run",
    "main.luau",
    "--",
    "width=127",
    "height=71",
    "instances=150",
];

fn project() -> Project {
    let project = Project::new();
    project.copy(Path::new(&world("occlusion")), "");
    project
}

#[test]
fn the_check_holds_and_the_picture_shows_kept_and_culled_instances() {
    let project = project();
    project.compute(&SMALL).exits(0).prints("127x71, 7 levels");
    let pixels = Picture::load(project.path("occlusion.png")).pixels;
    let green = pixels.iter().filter(|it| it[1] > it[0] + 0.2).count();
    let red = pixels.iter().filter(|it| it[0] > it[1] + 0.2).count();
    assert!(green > 100 && red > 10, "{green} green pixels, {red} red");

    for side in ["width=1", "height=1", "height=64"] {
        project
            .compute(&[&SMALL[..], &[side][..]].concat())
            .exits(0);
    }
}

#[test]
fn the_check_fails_for_a_wrong_shader() {
    let project = project();
    let shader = fs::read_to_string(project.path(SHADER)).unwrap();
    for (right, wrong, complaint) in [
        ("1u, is_last)", "1u, false)", "is not the greatest depth"),
        (
            "it.nearest <=",
            "it.nearest * 0.5 <=",
            "the CPU and the GPU disagree",
        ),
        (
            ".w * 1.001",
            ".w * 0.1",
            "has a visible pixel, but was culled",
        ),
    ] {
        assert!(shader.contains(right), "{right}");
        project.write(SHADER, shader.replace(right, wrong));
        project.compute(&SMALL).exits(1).tells(complaint);
    }
}
