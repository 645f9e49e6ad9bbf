//! What a failed dispatch marks, what sees it, and what it does to the exit code.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::inspected::Inspected;
use crate::support::{BODY, Outcome, Project, cases_hold};

const NEVER_SAW: &str = "the script never saw that dispatch";

const START: &str = r#"
local abi = require("@builtin::modules.compute_abi")
local algorithms = require("@builtin::modules.compute_algorithms")
local Kit = require("./kit")
local double, typo = Kit.kernel("double", "dst[i] = 2.0 * src[i];"), Kit.kernel("typo", "dst[i] = scr[i];")
local src, dst = Kit.floats({ 1, 2 }), Kit.floats({ 0, 0 })
local function step(workgroups) double(false):dispatch({ buffers = { src, dst }, workgroups = workgroups }) end
"#;

fn project(script: &str) -> Project {
    let project = Project::with_kit(&format!("{START}{script}"));
    project.write("main.test.luau", format!("{START}{script}"));
    project
}

fn run(script: &str, flags: &[&str]) -> Outcome {
    project(script).compute(&[&["run", "main.luau"], flags].concat())
}

/// The exit codes of `run`, of `run --deny-failures` and of `test`.
#[track_caller]
fn exits(script: &str, [plain, denying, test]: [i32; 3]) -> Outcome {
    run(script, &["--deny-failures"]).exits(denying);
    project(script).compute(&["test", "."]).exits(test);
    run(script, &[]).exits(plain)
}

#[test]
fn a_failure_marks_what_follows_from_it_and_nothing_else() {
    cases_hold(include_str!("scripts/marks.luau"));
}

#[test]
fn a_failure_is_seen_once_it_has_been_given_and_may_be_known_late() {
    cases_hold(include_str!("scripts/seeing.luau"));
}

#[test]
fn an_unseen_failure_fails_the_run_under_every_kind_of_call() {
    for kind in [
        "launch",
        "launch of workgroups",
        "job with args",
        "pass with args",
        "dispatch",
        "dispatchEx",
        "dispatchOnVertices",
        "indirect",
        "run",
        "job",
        "pass",
        "compute.dispatch",
        "compute.dispatchEx",
        "compute.dispatchOnVertices",
    ] {
        let script = format!("Kit.call('{kind}')(typo, src, dst)");
        let outcome = run(&script, &[]).exits(1).tells(NEVER_SAW);
        let (_, why) = outcome.stderr.split_once(NEVER_SAW).unwrap();
        for part in ["'typo", "shader.wgsl:4:10", "unknown identifier `scr`"] {
            assert!(why.contains(part), "{kind}: {why}");
        }
    }
}

#[test]
fn a_failed_compile_alone_is_no_failure() {
    exits("typo(false)", [0, 0, 0]);
    let not_asked = "Kit.shader('unasked', 'bindings: []', 'oops'):compile() step(1)";
    exits(not_asked, [0, 0, 0]).tells("Compile of 'unasked' failed");
}

#[test]
fn an_unseen_failure_counts_although_it_has_recovered_or_retired() {
    for after in [
        "",
        "step(2) dst:clear() assert(Kit.read(dst)[1] == 0 and #compute.failing() == 0)",
        "dst:destroy() Kit.frames(130) assert(#double(false):status() == 0)",
        "task.wait() double(false):release()",
    ] {
        (exits(&format!("step(0) {after}"), [1, 1, 1]).tells(NEVER_SAW)).tells("has a zero");
    }
}

#[test]
fn a_seen_failure_counts_only_on_request_and_while_it_lasts() {
    let seen = "step(0) assert(not pcall(Kit.read, dst))";
    exits(seen, [0, 1, 1]);
    exits(&format!("{seen} step(2)"), [0, 0, 0]);
    exits(&format!("{seen} step(0) step(2)"), [1, 1, 1]);
}

#[test]
fn a_late_failure_of_the_last_call_is_waited_for() {
    let indirect = "local counts = substrate.createBuffer({ name = 'counts', type = 'u32', len = 3, usage = { 'indirect' } })
        counts:write({ 2 ^ 32 - 1, 1, 1 })
        step({ indirect = counts })";
    exits(indirect, [1, 1, 1]).tells("4294967295");

    let overflow =
        "local kept = algorithms.compact(src, { where = 'true', out = Kit.floats({ 0 }) })";
    exits(overflow, [1, 1, 1]).tells("'@builtin::algorithms.compact'");
    run(&format!("{overflow} abi.count(kept)"), &[]).exits(0);
    let looked_at = format!("{overflow} kept.buffer:read():wait() compute.memoryReport()");
    run(&looked_at, &[]).exits(1).tells(NEVER_SAW);
    exits(
        &overflow.replace("out =", "overflow = 'drop', out ="),
        [0; 3],
    );
}

#[test]
fn a_failed_assertion_fails_a_test_whatever_follows() {
    let script = "local positive = Kit.kernel('positive', 'zero_assert(src[i] > 1.0);')
        Kit.call('dispatch')(positive, src, dst)
        src:write({ 5, 5 })
        Kit.call('dispatch')(positive, src, dst)";
    exits(script, [0, 0, 1]);
    (run(script, &["--checked"]).exits(1)).tells("assertion failed: src[i] > 1.0");
    let seen = format!("{script} dst:read():wait() assert(#compute.messages() == 1)");
    project(&seen).compute(&["test", "."]).exits(0);
}

#[test]
fn a_test_fails_if_its_checks_cannot_run() {
    let script = "local bindings, buffers = {}, {}
        for index = 1, 8 do
            bindings[index], buffers[index] = `\\{ name: b{index} }`, Kit.floats({ 0 })
        end
        local yaml = `bindings: [{table.concat(bindings, ', ')}]`
        local full = Kit.shader('full', yaml, 'b1[i] = b2[i] + b3[i] + b4[i] + b5[i] + b6[i] + b7[i] + b8[i];')
        full:dispatch({ buffers = buffers, workgroups = 1 })";
    (project(script).compute(&["test", ".", "--portable"]))
        .exits(1)
        .prints("the assertions and bounds checks of 'full' could not run: ")
        .prints("storage buffers");
    run(script, &["--portable", "--checked"]).exits(0);
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
        if path.is_dir() {
            files.extend(files_in(&path));
        } else {
            files.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    files
}

#[test]
fn an_unseen_failure_writes_no_pack_and_leaves_the_old_one_whole() {
    let project = Project::new();
    let script = "asset.resolve('one'):dispatch({ buffers = { substrate.createBuffer({ name = 'data', size = 4 }) }, workgroups = 1 })";
    project.write("game/main.luau", script);
    let pack = |body: &str| {
        project.shader("game/one.computeShader", body);
        project.compute(&["run", "game/main.luau", "--pack", "out"])
    };
    pack(&BODY.replace("data", "dtaa"))
        .exits(1)
        .tells(NEVER_SAW);
    assert!(!project.path("out").exists());

    pack(BODY).exits(0);
    let old = files_in(&project.path("out"));
    pack(&BODY.replace("data", "dtaa")).exits(1);
    assert_eq!(files_in(&project.path("out")), old);
}

#[test]
fn under_watch_a_logged_failure_is_seen_and_still_refuses_a_save() {
    let project = project(
        "Kit.call('dispatch')(typo, src, dst)
        print('read', Kit.read(dst)[1])
        local picture = double(false):copyBufferToTexture('picture', dst, { width = 2, height = 1, format = 'r32f' })
        print('saved', (pcall(picture.save, picture, 'picture.exr')))
        Kit.call('run')(typo, src, dst)
        print('filled', (pcall(Kit.read, dst)))",
    );
    let mut run = Inspected::start(&project, &["main.luau", "--watch"]);
    let printed = ["read\t", "saved\t", "filled\t"].map(|start| run.printed(start));
    assert_eq!(printed, ["0", "false", "false"]);
    assert!(!project.path("picture.exr").exists());
}

#[test]
fn the_inspectors_looking_does_not_see_a_failure() {
    let project = project(
        "Kit.call('dispatch')(typo, src, dst)
        dst:read():wait()
        print('failed', dst.key)
        while not pcall(vfs.read, 'go') do task.wait() end",
    );
    let mut run = Inspected::start(&project, &["main.luau"]);
    let key = run.printed("failed\t").replace('#', "%23");
    let shader = run.json("/api/shader?identity=typo").to_string();
    assert!(shader.contains("unknown identifier `scr`"), "{shader}");
    for target in [
        "/api/overview".to_owned(),
        "/api/memory".to_owned(),
        format!("/api/diagnose?key={key}"),
        format!("/api/preview?key={key}"),
    ] {
        run.json(&target);
    }
    project.write("go", "");
    let (code, told) = run.end();
    assert!(code == Some(1) && told.contains(NEVER_SAW), "{told}");
}

#[test]
fn a_remedy_is_spelled_as_a_script_would_write_it() {
    let project = Project::with_kit(include_str!("scripts/remedies.luau"));
    let outcome = project.compute(&["run", "main.luau", "--portable"]);
    outcome.exits(0).prints("all cases hold");
}
