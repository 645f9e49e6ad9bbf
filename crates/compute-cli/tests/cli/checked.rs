//! `--checked`, and `compute test`, which implies it.

use crate::support::{Project, world};

const DISPATCH: &str = r#"
local probe = asset.resolve("probe", "computeShader")
local data = probe:createBuffer("data", { type = "f32", len = 2 })
probe:dispatch({ buffers = { data }, workgroups = { 1 } })
"#;

/// A script that dispatches `statements`, which are on line 3, once and does not wait.
fn project(statements: &str) -> Project {
    let project = Project::new();
    let body = format!("@compute @workgroup_size(1)\nfn main() {{\n{statements}\n}}\n");
    project.shader("probe.computeShader", &body);
    project.write("main.luau", DISPATCH);
    project.write("main.test.luau", DISPATCH);
    project
}

#[test]
fn the_scripts_own_tests_pass() {
    let folder = world("../checked");
    (Project::new().compute(&["test", &folder]).exits(0)).prints("1 passed, 0 failed");
    Project::new().compute(&["check", &folder]).exits(0);
}

/// The others draw, and have tests of their pictures.
#[test]
fn the_worlds_without_a_picture_run_clean() {
    for (name, options) in [
        ("nbody", ["bodies=300", "steps=2"]),
        ("neighbours", ["particles=2000", "seed=1"]),
        ("particles", ["rate=50", "frames=5"]),
    ] {
        let script = world(&format!("{name}/main.luau"));
        let command = [
            &["run", &script, "--checked", "--deny-failures", "--"][..],
            &options,
        ]
        .concat();
        let outcome = Project::new().compute(&command).exits(0);
        assert!(!outcome.stderr.contains("[compute]"), "{}", outcome.stderr);
    }
}

#[test]
fn messages_reach_stderr_before_the_end_as_plain_text() {
    let project = project("zero_print(\"\u{1b}[2J\u{202e} {}\", 1.5); data[2] = 1.0;");
    let outcome = (project.compute(&["run", "main.luau", "--checked"]).exits(1))
        .tells("error: the script never saw that dispatch 1 of 'probe'")
        .tells("probe.computeShader/shader.wgsl:3: invocation (0, 0, 0): ")
        .tells("[2J\\u202e 1.5\n")
        .tells("index 2 is out of range for `data`, whose length is 2");
    assert!(!outcome.stderr.contains(['\u{1b}', '\u{202e}']));
    assert_eq!(outcome.stdout, "");

    let unchecked = project.compute(&["run", "main.luau", "--deny-failures"]);
    assert_eq!(unchecked.exits(0).stderr, "");
    (project
        .compute(&["run", "main.luau", "--checked", "--deny-failures"])
        .exits(1))
    .tells("is still failing");
    project.write("raises.luau", format!("{DISPATCH} error('too soon')"));
    (project
        .compute(&["run", "raises.luau", "--checked"])
        .exits(1))
    .tells("too soon")
    .tells(" 1.5\n");
}

#[test]
fn a_test_fails_by_an_assertion_and_not_by_a_print() {
    (project("zero_assert(data[0] > 0.0);")
        .compute(&["test", "."])
        .exits(1))
    .prints("shader.wgsl:3: invocation (0, 0, 0): assertion failed: data[0] > 0.0");
    (project("zero_print(\"fine\");")
        .compute(&["test", "."])
        .exits(0))
    .tells("fine");
}

#[test]
fn a_failure_on_every_frame_is_told_once_and_a_flood_is_counted() {
    let project = project("for (var i = 0; i < 20; i++) { zero_assert(false); }");
    let job = "jobs.register({ executor = { kind = 'compute', shader = probe, buffers = { data }, workgroups = { 1 } } })";
    project.write("job.luau", format!("{DISPATCH}{job}"));
    let outcome = (project
        .compute(&["run", "job.luau", "--checked", "--frames", "30"])
        .exits(1))
    .tells("dropped 12 more");
    // The first dispatch's eight, the notice, and the reason for the exit code.
    assert_eq!(outcome.stderr.matches("assertion failed").count(), 10);
    assert_eq!(outcome.stderr.matches("never saw").count(), 1);
}

#[test]
fn check_and_wgsl_know_the_calls() {
    let good = project("zero_print(\"{}\", data[0]); zero_assert(true);");
    good.compute(&["check", "--fix", "."]).exits(0);
    let wgsl = good.compute(&["wgsl", "probe.computeShader"]).exits(0);
    assert!(!wgsl.stdout.contains("zero_"), "{wgsl:?}");

    let outcome = project("zero_assert(data[0]);")
        .compute(&["check", "--fix", "."])
        .exits(1);
    let output = outcome.stdout + &outcome.stderr;
    assert!(
        output.contains("shader.wgsl:3:13: ") && output.contains("takes a `bool`"),
        "{output}"
    );
}

#[test]
fn no_world_indexes_out_of_range() {
    for (name, options) in [
        ("bloom", "levels=16"),
        ("clouds", "width=37 height=21 frames=2 volume=19"),
        ("filter", "radius=2"),
        ("fluid", "columns=23 rows=13 steps=3"),
        ("nbody", "bodies=70 steps=3"),
        ("neighbours", "particles=1001"),
        ("occlusion", "width=37 height=21 instances=70"),
        ("particles", "slots=301 rate=37 frames=20"),
        ("path_tracer", "width=19 height=13 samples=4"),
        ("terrain", "width=37 height=21 side=19"),
    ] {
        let script = world(&format!("{name}/main.luau"));
        for device in [&[][..], &["--portable"]] {
            let mut args = [&["run", &script, "--checked"], device, &["--"]].concat();
            args.extend(options.split(' '));
            let stderr = Project::new().compute(&args).exits(0).stderr;
            let mut told = stderr.lines().filter(|line| line.contains("[compute]"));
            let lacks_a_slot = |line: &str| line.contains("its messages need one more");
            assert!(told.all(lacks_a_slot), "{name} {device:?}: {stderr}");
        }
    }
}
