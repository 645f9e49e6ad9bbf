//! The path tracer world, held to scenes whose light can be worked out by hand.

use std::f64::consts::PI;
use std::fs;

use serde_json::{Value, json};

use crate::support::{Outcome, Project, world};
use crate::worlds_picture::{Picture, Tolerance};

const SUN_COLOUR: [f64; 3] = [1.0, 0.9, 0.75];
/// In degrees, with the camera on +z.
const SUN_TURN: f64 = -60.0;
const SUN_TILT: f64 = 40.0;
const GROUND_ALBEDO: f64 = 0.3;
const PAINT: [f64; 3] = [0.8, 0.4, 0.1];

/// The sRGB value of the panorama called `grey`.
const GREY: f64 = 0.8;
/// The middle pixel of a picture of the usual size.
const MIDDLE: usize = 16;

fn linear(srgb: f64) -> f64 {
    match srgb {
        ..=0.04045 => srgb / 12.92,
        _ => ((srgb + 0.055) / 1.055).powf(2.4),
    }
}

/// The mean light in the 3 by 3 pixels around one, with the tone curve undone.
fn light_at(picture: &Picture, x: usize, y: usize) -> [f64; 3] {
    [0, 1, 2].map(|channel| {
        let values = (0..9).map(|i| picture.near(x, y, i % 3 - 1, i / 3 - 1)[channel]);
        values.map(|value| -(1.0 - linear(value)).ln()).sum::<f64>() / 9.0
    })
}

/// Allows 2%, which is about one 8-bit level.
#[track_caller]
fn assert_light(found: [f64; 3], expected: [f64; 3]) {
    assert!(
        (0..3).all(|c| (found[c] - expected[c]).abs() <= 0.02 * expected[c] + 5e-4),
        "found {found:.4?}, and expected {expected:.4?}"
    );
}

fn material([r, g, b]: [f64; 3], metallic: f64, roughness: f64) -> Value {
    json!({ "pbrMetallicRoughness": {
        "baseColorFactor": [r, g, b, 1], "metallicFactor": metallic, "roughnessFactor": roughness,
    } })
}

/// A folder with the panoramas `grey` and `black`, to which a test adds its model.
struct Studio(Project);

impl Studio {
    fn new() -> Self {
        let project = Project::new();
        for (name, value) in [("grey", GREY), ("black", 0.0)] {
            let panorama = Picture::from_fn(8, 4, |_, _| [value, value, value, 1.0]);
            project.write(&format!("assets/{name}.png"), panorama.png());
        }
        Self(project)
    }

    /// Writes the model `cube`, from -1 to 1 before `node` moves it. An open one lacks its +z face.
    fn cube(&self, is_open: bool, material: Value, mut node: Value) {
        let faces = if is_open { 5 } else { 6 };
        let mut bytes = Vec::new();
        for face in 0..faces {
            for (u, v) in [(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)] {
                let mut corner: [i8; 3] = [[-1, 1][face % 2], u, v];
                corner.rotate_right(face / 2);
                bytes.extend(corner.iter().flat_map(|&at| f32::from(at).to_le_bytes()));
            }
        }
        node["mesh"] = json!(0);
        let model = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [node],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
            "materials": [material],
            "accessors": [{
                "bufferView": 0, "componentType": 5126, "count": 6 * faces, "type": "VEC3",
                "min": [-1, -1, -1], "max": [1, 1, 1],
            }],
            "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
            "buffers": [{ "uri": "cube.bin", "byteLength": bytes.len() }],
        });
        self.0.write("assets/cube.gltf", model.to_string());
        self.0.write("assets/cube.bin", bytes);
    }

    fn run(&self, flags: &[&str], arguments: &str) -> Outcome {
        let (script, assets) = (world("path_tracer/main.luau"), world("path_tracer"));
        let roots = ["--assets", &assets, "--assets", "assets"];
        let usual = ["--", "width=33", "height=33", "output=a/out.png"];
        let mut args = [
            &["run", &script, "--deny-failures"],
            &roots[..],
            flags,
            &usual,
        ]
        .concat();
        args.extend(arguments.split(' '));
        self.0.compute(&args)
    }

    fn picture(&self) -> Picture {
        Picture::load(self.0.path("a/out.png"))
    }

    fn render_cube(&self, flags: &[&str], arguments: &str) -> Picture {
        self.run(flags, &format!("model=cube {arguments}")).exits(0);
        self.picture()
    }
}

#[test]
fn a_white_box_vanishes_in_a_furnace_once_paths_are_long_enough_to_leave_it() {
    let studio = Studio::new();
    studio.cube(true, material([1.0; 3], 0.0, 1.0), json!({}));
    // 14 samples are three whole frames and part of a fourth.
    let furnace = "environment=grey ground=false turn=10 tilt=10 samples=14";
    for flags in [&[][..], &["--portable"]] {
        let picture = studio.render_cube(flags, &format!("{furnace} bounces=64"));
        for i in 0..11 * 11 {
            let light = light_at(&picture, i % 11 * 3 + 1, i / 11 * 3 + 1);
            assert_light(light, [linear(GREY); 3]);
        }
    }

    // The opening takes up 23.95% of the view from the middle of the back wall, weighted by the cosine.
    let direct = "environment=grey ground=false turn=0 tilt=0 samples=400 bounces=1";
    let share = light_at(&studio.render_cube(&[], direct), MIDDLE, MIDDLE)[0] / linear(GREY);
    assert!((share - 0.2395).abs() < 0.025, "{share}");
}

#[test]
fn a_convex_surface_gives_its_albedo_of_the_sky_and_its_own_glow() {
    let studio = Studio::new();
    let glow = [0.0, 0.1, 0.5];
    let mut glowing = material(PAINT, 0.0, 1.0);
    glowing["emissiveFactor"] = json!(glow);
    studio.cube(false, glowing, json!({}));
    let arguments = "environment=grey ground=false samples=5 exposure=1.5";
    assert_light(
        light_at(&studio.render_cube(&[], arguments), MIDDLE, MIDDLE),
        [0, 1, 2].map(|c| 1.5 * (PAINT[c] * linear(GREY) + glow[c])),
    );
}

#[test]
fn a_mirror_shows_the_sky_behind_the_camera_in_its_own_colour() {
    let studio = Studio::new();
    studio.cube(false, material(PAINT, 1.0, 0.0), json!({}));
    // A quarter each around +z, -x, -z and +x.
    let quarters = [0.8, 0.4, 0.2, 0.6];
    let compass = Picture::from_fn(64, 32, |x, _| [quarters[(x + 8) / 16 % 4]; 4]);
    studio.0.write("assets/compass.png", compass.png());
    for (turn, behind, ahead) in [(0, 0, 2), (90, 3, 1)] {
        let view = format!("width=65 turn={turn} tilt=0");
        let arguments = format!("environment=compass ground=false samples=8 {view}");
        let picture = studio.render_cube(&[], &arguments);
        let mirrored = PAINT.map(|paint| paint * linear(quarters[behind]));
        assert_light(light_at(&picture, 32, MIDDLE), mirrored);
        assert_light(light_at(&picture, 3, MIDDLE), [linear(quarters[ahead]); 3]);
    }
}

#[test]
fn a_rough_metal_seen_head_on_follows_ggx() {
    let studio = Studio::new();
    studio.cube(false, material(PAINT, 1.0, 1.0), json!({}));
    let view = "ground=false turn=0 tilt=0 bounces=1";
    // At roughness 1 every facet is as likely, and a light at cosine c gives c / (2 pi (1 + c)).
    let cosine = SUN_TILT.to_radians().cos() * SUN_TURN.to_radians().cos();
    let sunlit = studio.render_cube(&[], &format!("{view} environment=black sun=9 samples=32"));
    assert_light(
        light_at(&sunlit, MIDDLE, MIDDLE),
        [0, 1, 2].map(|c| 9.0 * SUN_COLOUR[c] * PAINT[c] * cosine / (2.0 * PI * (1.0 + cosine))),
    );
    // Over the hemisphere, that comes to 1 - ln 2.
    let skylit = studio.render_cube(
        &[],
        &format!("{view} environment=grey samples=4000 width=9 height=9"),
    );
    let share = light_at(&skylit, 4, 4)[0] / (PAINT[0] * linear(GREY));
    assert!((share - (1.0 - 2_f64.ln())).abs() < 0.015, "{share}");
}

#[test]
fn the_sun_lights_by_the_cosine_and_casts_a_shadow_at_any_scale_and_place() {
    let studio = Studio::new();
    let sunlight = SUN_COLOUR.map(|colour| 3.0 * colour * SUN_TILT.to_radians().sin() / PI);
    for (flags, scale, away) in [
        (&[][..], 1.0, 0.0),
        (&[], 1e-4, 0.0),
        (&["--portable"], 1e-4, 0.01),
        (&["--portable"], 1e4, -3e6),
    ] {
        let node = json!({ "scale": [-scale, scale, scale], "translation": [away, away, away] });
        studio.cube(false, material(PAINT, 0.0, 1.0), node);
        // From straight above, the top fills the middle third, and the shadow falls to the upper right.
        let arguments = "environment=black sun=3 bounces=1 samples=16 turn=0 tilt=90 width=99";
        let picture = studio.render_cube(flags, arguments);
        let top = [0, 1, 2].map(|c| PAINT[c] * sunlight[c]);
        assert_light(light_at(&picture, 49, MIDDLE), top);
        let ground = sunlight.map(|light| GROUND_ALBEDO * light);
        assert_light(light_at(&picture, 49 - 20, 8), ground);
        assert_light(light_at(&picture, 49 + 20, 30), ground);
        assert_light(light_at(&picture, 49 + 20, 8), [0.0; 3]);
    }
}

#[test]
fn both_kinds_of_ray_draw_the_same_still_life_and_report_progress() {
    let studio = Studio::new();
    let arguments = "width=48 height=30 samples=40";
    let outcome = (studio.run(&[], arguments).exits(0))
        .prints("still_life: 4764 triangles")
        .prints("saved a/out.png: 48x30, 40 samples");
    let reports = (outcome.stderr.lines()).filter(|line| line.starts_with("tracing"));
    let tenths = (0..=10).map(|tenth| format!("tracing {}%", 10 * tenth));
    assert_eq!(Vec::from_iter(reports), Vec::from_iter(tenths));

    let picture = studio.picture();
    let is_red = |&[r, g, b, _]: &[f64; 4]| r > 0.5 && g.max(b) < 0.3;
    assert!(picture.pixels.iter().any(is_red), "no red ball");

    (studio.run(&["--portable"], arguments).exits(0)).prints("software rays");
    // Both draw the same random numbers, so only a path that grazes an edge goes another way.
    let tolerance = Tolerance {
        mean: 0.25,
        worst: 24.0,
    };
    studio.picture().assert_matches(&picture, &tolerance);
}

#[test]
fn an_unknown_or_truncated_model_is_named_and_nothing_is_saved() {
    let studio = Studio::new();
    let unknown = studio.run(&[], "model=stil_life").exits(1);
    unknown.tells("stil_life").tells("still_life");

    let whole = fs::read(world("path_tracer/still_life.gltf")).unwrap();
    studio
        .0
        .write("assets/half.gltf", &whole[..whole.len() / 2]);
    studio.run(&[], "model=half").exits(1).tells("half.gltf");

    studio.cube(false, material(PAINT, 0.0, 1.0), json!({}));
    studio.0.write("assets/cube.bin", [0; 100]);
    studio.run(&[], "model=cube").exits(1).tells("cube.gltf");
    assert!(!studio.0.path("a/out.png").exists());
}
