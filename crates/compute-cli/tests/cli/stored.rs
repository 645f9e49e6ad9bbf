//! What an earlier release stored still opens. The samples in `fixtures/stored` are never rewritten.

use std::fs;

use crate::support::{Project, in_repository};

/// The guids, from sidecars and derived, and then -(2x + 0.5) of 1 and 2.
const PRINTED: &str = "\
pinned abd9d7f5-200f-4b2e-b695-fa7ed63a0fec
derived 1cf538fe-eb10-5894-80e8-6e024980e77f
complete fe6cb265-f652-5aeb-bc68-683397e11226
kept 69826930-67b8-4a16-9568-32722bcb2fd3
loose ff22cd1e-312d-50e2-a84c-1041e9d6c862
triangle 8af6770c-3a57-5b45-ba71-70a7c4c38a93
-2.5 -4.5
";

fn copy_of(sample: &str) -> Project {
    let project = Project::new();
    project.copy(&in_repository("fixtures/stored").join(sample), "");
    project
}

#[test]
fn assets_of_the_first_release_pass_the_check_and_keep_their_guids() {
    let project = copy_of("assets_v1");
    project.compute(&["check", "."]).exits(0);
    let run = project.compute(&["run", "game/main.luau", "--assets", "art"]);
    assert_eq!(run.exits(0).stdout, PRINTED);
}

#[test]
fn a_pack_of_the_first_version_runs() {
    let run = copy_of("pack_v1").compute(&["run", "main.luau"]);
    assert_eq!(run.exits(0).stdout, PRINTED);
}

#[test]
fn a_pack_of_the_first_version_keeps_its_rules_for_modules_and_text() {
    let project = copy_of("pack_v1_modules");
    for args in [
        &["run", "main.luau"][..],
        &["run", "main.luau", "--pack", "again"],
        &["run", "again/main.luau"],
        &["run", "world/game/main.luau", "--assets", "world/data"],
    ] {
        assert_eq!(
            project.compute(args).exits(0).stdout,
            "inside beside\t12\n",
            "{args:?}"
        );
    }
}

#[test]
fn a_pack_of_the_first_version_is_replaced_only_if_nothing_of_it_would_be_lost() {
    let project = copy_of("assets_v1");
    project.copy(&in_repository("fixtures/stored/pack_v1"), "dist");
    let pack = ["run", "game/main.luau", "--assets", "art", "--pack", "dist"];
    let read = |path: &str| fs::read_to_string(project.path(path)).unwrap();
    let (include, manifest) = ("dist/world/art/offset.wgsl", "dist/compute-pack.json");
    let (original, old_manifest) = (read(include), read(manifest));

    project.write(include, "// edited");
    (project.compute(&pack).exits(1)).tells("world/art/offset.wgsl would change");
    assert_eq!(
        [read(include), read(manifest)],
        ["// edited", &old_manifest]
    );

    project.write(include, original);
    project.compute(&pack).exits(0);
    assert!(read(manifest).contains(r#""version": 2,"#));
}

#[test]
fn a_pack_of_the_second_version_runs_and_is_known_to_be_unedited() {
    let project = copy_of("assets_v1");
    project.copy(&in_repository("fixtures/stored/pack_v2"), "dist");
    let run = project.compute(&["run", "dist/main.luau"]);
    assert_eq!(run.exits(0).stdout, "beside inside\n");
    let pack = ["run", "game/main.luau", "--assets", "art", "--pack", "dist"];
    project.compute(&pack).exits(0);
}

#[test]
fn a_pack_of_a_later_version_is_neither_run_nor_replaced() {
    let project = Project::new();
    project.write("main.luau", "print('ran')");
    let pack = ["run", "main.luau", "--pack", "dist"];
    project.compute(&pack).exits(0);
    let manifest = "dist/compute-pack.json";
    let read = || fs::read_to_string(project.path(manifest)).unwrap();
    assert!(read().contains(r#""version": 2,"#), "{}", read());

    // A later version need not have this one's fields.
    let later = r#"{ "version": 3, "entries": [] }"#;
    project.write(manifest, later);
    for args in [&["run", "dist/main.luau"][..], &pack] {
        let refused = project.compute(args).exits(2);
        refused.tells("the pack has version 3, and this release reads up to version 2");
    }
    assert_eq!(read(), later);
}

#[test]
fn a_memory_log_of_the_first_version_is_summarised() {
    let log = in_repository("crates/compute-observe/tests/observe/memory_v1.jsonl");
    let report = Project::new().compute(&["report", log.to_str().unwrap()]);
    report
        .exits(0)
        .prints("9 frames")
        .prints("blur::data: not bound since");
}
