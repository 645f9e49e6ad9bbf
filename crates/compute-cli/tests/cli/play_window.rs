//! `compute play` on an X server of its own, with real input events.

use compute_testing::screen::{Picture, Screen};

use crate::support::{Project, world};

type Color = [u8; 3];

const SIZE: [u16; 2] = [1320, 540];
const SCRIPT: &str = include_str!("scripts/play.luau");
const SHADER_PATH: &str = "paint.computeShader/shader.wgsl";
const BINDINGS: &str = "bindings: [{ name: picture, kind: storage2d, format: rgba8 }]
params: [{ name: blue, range: [0, 1] }, { name: lit, type: bool, default: true }]";
const SHADER: &str = "@compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
    textureStore(picture, id.xy, select(vec4(0.0), vec4(vec2f(2 * id.xy) / 255.0, params.blue, 1.0), params.lit));
}";

/// Where the widgets are, for a picture of 8 bits and the shader above.
const STOP: [i16; 2] = [1094, 18];
const SLIDERS_END: [i16; 2] = [1223, 100];
const CHECKBOX: [i16; 2] = [1092, 124];
const RESET_BLUE: [i16; 2] = [980, 100];
const COPY: [i16; 2] = [1016, 148];
const ERROR_BACKGROUND: Color = [72, 16, 20];

/// X's names for keys.
const TAB: u32 = 0xff09;
const SHIFT: u32 = 0xffe1;
const fn function_key(number: u32) -> u32 {
    0xffbd + number
}

fn project(script: &str) -> Project {
    let project = Project::new();
    project.shader("paint.computeShader", SHADER);
    project.write("paint.computeShader/bindings.yaml", BINDINGS);
    project.write("main.luau", script);
    project
}

fn play(project: &Project) -> Screen {
    Screen::run(&mut project.command(&["play", "main.luau"]))
}

/// Whether the texels below any error are drawn `scale` pixels wide from `corner`, with this blue.
fn is_painted(picture: &Picture, corner: [f64; 2], scale: f64, blue: u8) -> Result<(), String> {
    for (x, y) in (0..96).flat_map(|x| (25..54).map(move |y| (x, y))) {
        let found = picture.at(
            corner[0] + scale * (f64::from(x) + 0.5),
            corner[1] + scale * (f64::from(y) + 0.5),
        );
        if found != [2 * x, 2 * y, blue] {
            return Err(format!("the texel {x}, {y} is {found:?}"));
        }
    }
    Ok(())
}

#[track_caller]
fn shows(screen: &Screen, blue: u8, has_error: bool) {
    screen.shows(SIZE, |picture| {
        let corner = picture.at(3.0, 3.0);
        if (corner == ERROR_BACKGROUND) != has_error {
            return Err(format!("the corner is {corner:?}"));
        }
        is_painted(picture, [0.0; 2], 10.0, blue)
    });
}

#[track_caller]
fn close(screen: Screen) -> String {
    let (status, log) = screen.close();
    assert!(status.success(), "{status}: {log}");
    log
}

#[test]
fn the_script_gets_the_mouse_in_texels_and_the_keys_at_every_size() {
    let project = project(SCRIPT);
    let screen = play(&project);
    assert!(screen.says("size").starts_with("size 960 540, "));
    shows(&screen, 51, false);
    screen.move_to([205, 105]);
    screen.says("mouse 20 10 false");
    screen.button(true);
    screen.says("mouse 20 10 true");
    screen.move_to([305, 85]);
    screen.says("dragged 10 -2");
    screen.button(false);
    screen.says("mouse 30 8 false");
    screen.tap(TAB);
    screen.tap(' '.into());
    screen.says("keys false true false");
    screen.key('1'.into(), true);
    screen.says("keys true false false");
    screen.key(SHIFT, true);
    screen.says("keys true false true");
    screen.key('1'.into(), false);
    screen.says("keys false false true");
    screen.key('w'.into(), true);
    screen.says("keys true false true");
    screen.key('w'.into(), false);
    screen.key(SHIFT, false);
    screen.says("keys false false false");

    screen.resize([1, 1]);
    screen.says("size 1 1,");
    screen.resize([840, 470]);
    screen.minimize_and_restore();
    screen.shows([840, 470], |picture| {
        is_painted(picture, [0.0, 100.0], 5.0, 51)
    });
    screen.move_to([102, 152]);
    screen.says("size 480 470, mouse 20 10 false");
    screen.tap(function_key(1));
    screen.says("size 840 470");
    assert!(!close(screen).contains("error"));
}

#[test]
fn a_moved_control_wins_through_edits_until_it_is_reset_and_can_be_copied() {
    let project = project(SCRIPT);
    let screen = play(&project);
    shows(&screen, 51, false);
    screen.move_to(SLIDERS_END);
    screen.button(true);
    shows(&screen, 255, false);
    screen.button(false);
    // A slider takes the place that the pointer has at the end of the frame of its release.
    screen.tap('w'.into());
    screen.says("keys true");
    screen.click(COPY);
    let copied = "params:\n  - { name: blue, default: 1, range: [0, 1] }\n  - { name: lit, type: bool, default: true }\n";
    assert_eq!(screen.clipboard(), copied);

    project.write(
        SHADER_PATH,
        SHADER.replace("params.blue", "0.8 * params.blue"),
    );
    project.write("main.luau", SCRIPT.replace("0.2", "0.5"));
    screen.says("restarting");
    shows(&screen, 204, false);
    screen.click(RESET_BLUE);
    shows(&screen, 102, false);
    screen.click(CHECKBOX);
    screen.shows(SIZE, |it| {
        (it.at(500.0, 300.0) == [0; 3])
            .then_some(())
            .ok_or("it is lit".into())
    });
    // The edits so far are no reason to start again.
    screen.click(STOP);
    screen.shows(SIZE, |it| {
        (it.at(3.0, 3.0) == ERROR_BACKGROUND)
            .then_some(())
            .ok_or("no error stands".into())
    });
    let log = close(screen);
    assert!(log.ends_with("stopped from the window"), "{log}");
}

#[test]
fn an_error_shows_over_the_last_good_picture_until_it_is_mended() {
    let project = project(SCRIPT);
    let screen = play(&project);
    shows(&screen, 51, false);
    project.write(SHADER_PATH, SHADER.replace("params.blue", "oops"));
    screen.says("shader.wgsl:2:");
    project.write("main.luau", SCRIPT.replace("0.2", "0.4"));
    shows(&screen, 102, true);
    project.write(SHADER_PATH, SHADER);
    shows(&screen, 102, false);

    project.write(
        "main.luau",
        SCRIPT.replace("local last", "error('boom') local last"),
    );
    screen.says("main.luau:6: boom");
    shows(&screen, 102, true);
    let destroys = "paint:launch({ picture = picture, blue = 0.6 }) picture:read():wait() task.wait() picture:destroy() print('gone') do return end";
    project.write(
        "main.luau",
        SCRIPT.replace("local last", &format!("{destroys} local last")),
    );
    screen.says("gone");
    shows(&screen, 153, false);
    close(screen);
}

#[test]
fn a_script_that_has_ended_starts_again_for_an_edit() {
    let project = project(&SCRIPT.replace("task.wait()", "break"));
    let screen = play(&project);
    shows(&screen, 51, false);
    project.write(
        SHADER_PATH,
        SHADER.replace("params.blue", "3 * params.blue"),
    );
    shows(&screen, 153, false);
    close(screen);
}

#[test]
fn a_paused_script_runs_one_frame_for_each_step_and_its_picture_can_be_saved() {
    let prints =
        "task.wait() print(if view.delta == 0.016666666 then 'stepped' else 'ran', view.time)";
    let project = project(
        &SCRIPT
            .replace("task.wait()", prints)
            .replace("print(now)", ""),
    );
    project.write("main-1.png", "an earlier picture");
    let screen = play(&project);
    shows(&screen, 51, false);
    let time = |line: String| line.split_once('\t').unwrap().1.parse::<f64>().unwrap();
    screen.tap(function_key(3));
    let first = time(screen.says("stepped"));
    project.write(
        SHADER_PATH,
        SHADER.replace("params.blue", "2 * params.blue"),
    );
    screen.says("reloading");
    screen.tap(function_key(7));
    screen.says("saved main-2.png");
    screen.tap(function_key(3));
    let second = time(screen.says("stepped"));
    assert!(
        (second - first - 1.0 / 60.0).abs() < 1e-6,
        "from {first} to {second}"
    );
    shows(&screen, 102, false);
    screen.tap(function_key(2));
    screen.says("ran");
    close(screen);

    let file = std::io::Cursor::new(std::fs::read(project.path("main-2.png")).unwrap());
    let (mut reader, mut texels) = (
        png::Decoder::new(file).read_info().unwrap(),
        vec![0; 96 * 54 * 4],
    );
    let frame = reader.next_frame(&mut texels).unwrap();
    let step = frame.color_type.samples();
    assert_eq!(
        (
            frame.width,
            frame.height,
            &texels[(3 * 96 + 5) * step..][..3]
        ),
        (96, 54, &[10, 6, 51][..])
    );
}

#[test]
fn a_script_that_never_waits_is_stopped_restarted_and_closed_from_the_window() {
    let project = project(
        "local it = persist('starts', function() return { 0 } end) it[1] += 1 print('start', it[1])\nwhile true do end",
    );
    let screen = play(&project);
    screen.says("start\t1");
    screen.shows(SIZE, |_| Ok(()));
    screen.click(STOP);
    screen.says("main.luau:2: stopped from the window");
    screen.tap(function_key(5));
    screen.says("start\t2");
    screen.tap(function_key(6));
    screen.says("start\t1");
    close(screen);
}

/// The colours of every second pixel of the picture's area.
fn pixels(picture: &Picture) -> Vec<Color> {
    let places = (0..270).flat_map(|y| (0..480).map(move |x| [2 * x, 2 * y].map(f64::from)));
    places.map(|[x, y]| picture.at(x, y)).collect()
}

/// Drags upward through a world until `has_answered` says so of the pixels before and now.
#[track_caller]
fn answers_a_drag(name: &str, arguments: &[&str], has_answered: fn(&[Color], &[Color]) -> bool) {
    let (project, script) = (Project::new(), world(&format!("{name}/main.luau")));
    let screen = Screen::run(project.command(&["play", &script, "--"]).args(arguments));
    let lit = |it: Vec<Color>| it.iter().any(|it| it[2] > 128).then_some(it);
    let before = screen.shows(SIZE, |it| lit(pixels(it)).ok_or("it is dark".into()));
    assert!(!has_answered(&before, &before));
    screen.move_to([400, 530]);
    screen.button(true);
    let y = std::cell::Cell::new(530);
    screen.shows(SIZE, |it| {
        screen.move_to([400, y.replace((y.get() - 8).max(0))]);
        has_answered(&before, &pixels(it))
            .then_some(())
            .ok_or("it looks as it did".into())
    });
    let log = close(screen);
    assert!(!log.contains("error") && !log.contains("warning"), "{log}");
}

#[test]
fn the_spoon_leaves_green_ink_in_the_fluid() {
    answers_a_drag("fluid", &["columns=32", "rows=18", "sweeps=4"], |_, now| {
        now.iter().any(|&[r, g, b]| g > r.max(b).saturating_add(10))
    });
}

#[test]
fn a_cluster_that_stands_still_turns() {
    answers_a_drag("nbody", &["bodies=64", "dt=1e-6"], |before, now| {
        let stars = || before.iter().zip(now).filter(|(was, _)| was[2] > 128);
        2 * stars().filter(|(_, is)| is[2] < 64).count() > stars().count()
    });
}

#[test]
fn the_path_tracers_camera_comes_down_until_it_sees_the_sky() {
    let arguments = ["width=96", "height=54", "bounces=1", "tilt=16"];
    answers_a_drag("path_tracer", &arguments, |_, now| {
        let horizon = now[..4 * 480]
            .iter()
            .filter(|&&[r, _, b]| b > r.saturating_add(8));
        horizon.count() > 4 * 400
    });
}

#[test]
fn with_no_display_it_names_run() {
    let project = project(SCRIPT);
    let mut command = project.command(&["play", "main.luau"]);
    let command = command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    crate::support::Outcome::of(command)
        .exits(1)
        .tells("no display")
        .tells("`compute run`");
    project.compute(&["play", "missing.luau"]).exits(2);
}
