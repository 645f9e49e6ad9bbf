//! `compute run --trace`.

use std::collections::HashMap;
use std::fs;

use serde_json::{Value, json};

use crate::support::{BODY, Outcome, Project};

const LABEL: &str = "a \"label\"\\\n\u{1b}é";

const WORK: &str = r#"
    local one = asset.resolve("one")
    local data = one:createBuffer("data", { type = "f32", len = 10, readback = true })
    local other = one:createBuffer("other", { type = "f32", len = 10, readback = true })
    data:write({ 1, 2, 3 })
    one:launch({ data = data }, { workgroups = { 2, 3 } })
    one:launch({ data = data }, { workgroups = { 4 } })
    one:launch({ data = data }, { workgroups = { 5 }, label = "a \"label\"\\\n\27é" })
    other:copyFrom(data)
    other:read(0, 2):wait()
    local pyramid = substrate.createTexture({ width = 8, height = 4, format = "rgba8", mips = 2 })
    pyramid:mip(1):read():wait()
"#;

/// The events of a trace.
pub(crate) struct Trace(Vec<Value>);

/// An event's start and end, in nanoseconds.
fn times(event: &Value) -> (u64, u64) {
    let [start, length] =
        ["ts", "dur"].map(|it| (event[it].as_f64().unwrap() * 1e3).round() as u64);
    (start, start + length)
}

impl Trace {
    /// Reads `trace.json`, and holds it to the format: each event is on a named track, and the slices
    /// of a track nest.
    pub(crate) fn read(project: &Project) -> Self {
        let file = fs::read(project.path("trace.json")).unwrap();
        let file: Value = serde_json::from_slice(&file).unwrap();
        let events = file["traceEvents"].as_array().unwrap();
        let mut tracks = HashMap::new();
        for event in events {
            assert!(event["name"].is_string() && event["pid"] == 1, "{event}");
            let track = event["tid"].as_u64().unwrap();
            match event["ph"].as_str().unwrap() {
                "M" => assert!(tracks.insert(track, Vec::new()).is_none(), "{event}"),
                "X" => tracks.get_mut(&track).unwrap().push(times(event)),
                "i" => assert!(tracks.contains_key(&track) && event["ts"].is_number()),
                _ => panic!("{event}"),
            }
        }
        for slices in tracks.values_mut() {
            slices.sort_by_key(|&(start, end)| (start, std::cmp::Reverse(end)));
            let mut open_ends = Vec::new();
            for &(start, end) in &*slices {
                open_ends.retain(|&it| it > start);
                assert!(
                    open_ends.iter().all(|&it| it >= end),
                    "{start}..{end} overlaps"
                );
                open_ends.push(end);
            }
        }
        Self(events.clone())
    }

    pub(crate) fn of(&self, category: &str) -> Vec<&Value> {
        Vec::from_iter(self.0.iter().filter(|it| it["cat"] == category))
    }
}

fn project(script: &str) -> Project {
    let project = Project::new();
    project.shader("one.computeShader", BODY);
    project.write("main.luau", script);
    project
}

fn run(project: &Project, flags: &[&str]) -> Outcome {
    project.compute(&[&["run", "main.luau", "--trace", "trace.json"], flags].concat())
}

fn has_timestamps(trace: &Trace) -> bool {
    let untimed = trace.of("untimed");
    !(untimed.iter()).any(|it| it["name"] == "not timed: the device has no timestamp queries")
}

#[test]
fn it_has_frames_compiles_transfers_and_each_dispatch() {
    let project = project(WORK);
    for flags in [&[][..], &["--checked"], &["--portable"]] {
        assert_eq!(run(&project, flags).exits(0).stderr, "");
        let trace = Trace::read(&project);
        let frames = trace.of("frame");
        assert!(
            (1..)
                .zip(&frames)
                .all(|(number, it)| it["args"]["frame"] == number)
        );
        let transfers = trace.of("transfer").into_iter();
        let transfers =
            Vec::from_iter(transfers.map(|it| json!([it["name"], it["args"]["bytes"]])));
        assert_eq!(
            json!(transfers),
            json!([["write", 12], ["copy", 40], ["read", 8], ["read", 32]])
        );
        let dispatches = trace.of("dispatch");
        let describe =
            |it: &&Value| json!([it["name"], it["args"]["shader"], it["args"]["workgroups"]]);
        assert_eq!(
            json!(Vec::from_iter(dispatches.iter().map(describe))),
            json!([
                ["one", "one", "2x3x1"],
                ["one", "one", "4x1x1"],
                [LABEL, "one", "5x1x1"]
            ])
        );
        let compile = trace.of("compile")[0];
        assert_eq!(compile["name"], "compile one");
        assert!(!has_timestamps(&trace) || flags != ["--portable"]);
        if has_timestamps(&trace) {
            // They ran in turn, after the compile, and before the frames ended.
            let mut clock = times(compile).1;
            for (start, end) in dispatches.into_iter().map(times) {
                assert!(clock <= start);
                clock = end;
            }
            assert!(clock <= times(frames.last().unwrap()).1);
        }
    }
}

#[test]
fn a_frame_with_too_many_dispatches_says_so_and_lists_them() {
    let flood = "for _ = 1, 70000 do one:dispatch({ buffers = { data }, workgroups = { 1 } }) end";
    let project = project(&format!("{WORK}{flood}"));
    run(&project, &[]).exits(0);
    let trace = Trace::read(&project);
    assert_eq!(trace.of("dispatch").len(), 70_003);
    if has_timestamps(&trace) {
        let reason = "not timed: the frame has too many dispatches to time";
        assert_eq!(trace.of("untimed")[0]["name"], reason);
    }
}

#[test]
fn it_is_whole_after_an_error_or_a_timeout() {
    for (end, flags) in [("error('no')", &[][..]), ("", &["--watch", "--timeout=3"])] {
        let project = project(&format!("{WORK}{end}"));
        run(&project, flags).exits(1);
        assert!(!Trace::read(&project).of("script").is_empty());
    }
}

#[test]
fn a_path_that_cannot_be_written_stops_the_run_before_the_script() {
    let project = project("print('ran')");
    for path in ["no/trace.json", "one.computeShader", "main.luau"] {
        let outcome = project.compute(&["run", "main.luau", "--trace", path]);
        assert_eq!(outcome.exits(2).tells(path).stdout, "");
    }
    project.compute(&["run", "main.luau"]).prints("ran");
}

#[test]
fn the_log_never_shows_the_timeline() {
    let project = project(WORK);
    for flags in [&[][..], &["--trace", "trace.json"]] {
        let mut command = project.command(&[&["run", "main.luau"], flags].concat());
        let outcome = Outcome::of(command.env("COMPUTE_LOG", "compute=trace")).exits(0);
        assert!(!outcome.stderr.contains("trace: "), "{outcome:#?}");
    }
}
