//! `compute test`.

use crate::support::{BODY, Project, world};

const DISPATCH: &str = r#"
local shader = asset.resolve("one", "computeShader")
local data = shader:createBuffer("data", { type = "f32", len = 2, readback = true })
shader:dispatch({ buffers = { data }, workgroups = { 1 } })
"#;

const EXPECT: &str = r#"local expect = require("@builtin::modules.expect")"#;

#[test]
fn each_file_gets_a_result_and_a_failure_stops_no_other() {
    let project = Project::new();
    project.shader("game/one.computeShader", BODY);
    let reads =
        |wanted| format!("{EXPECT}{DISPATCH}expect.equal(data:read():wait():result(), {wanted})");
    project.write("game/a.test.luau", reads("{ 1, 5 }"));
    project.write("game/b.test.luau", DISPATCH.replace("{ data }", "{}"));
    project.write("game/c.test.luau", "local = 1");
    project.write("game/tests/d.test.luau", reads("{ 1, 0 }"));
    for skipped in [
        "game/main.luau",
        "game/.old/e.test.luau",
        "target/f.test.luau",
    ] {
        project.write(skipped, "error('not a test')");
    }
    let outcome = project.compute(&["test", ".", "game/a.test.luau"]).exits(1);
    outcome
        .prints("FAIL ./game/a.test.luau")
        .prints("a.test.luau:5: expect.equal: at [2]: expected 5, got 0")
        .prints("FAIL ./game/b.test.luau")
        .prints("is still failing")
        .prints("c.test.luau:1:")
        .prints("ok   ./game/tests/d.test.luau")
        .prints("\n1 passed, 3 failed\n");
    for (folder, path) in [
        ("", "game/tests"),
        ("game", "tests"),
        ("game/tests", "d.test.luau"),
    ] {
        let outcome = project.compute_in(folder, &["test", path]);
        outcome.exits(0).prints("1 passed, 0 failed");
    }
}

#[test]
fn a_file_sees_nothing_of_the_one_before() {
    let project = Project::new();
    let script = r#"
        task.wait()
        assert(compute.observe().totals.count == 0 and require("./state").runs == 0)
        require("./state").runs += 1
        substrate.createBuffer({ name = "left", type = "u32", len = 4 })
    "#;
    project.write("state.luau", "return { runs = 0 }");
    project.write("a.test.luau", script);
    project.write("b.test.luau", script);
    project.compute(&["test", "."]).exits(0).prints("2 passed");
}

#[test]
fn the_time_limit_is_for_each_file() {
    let project = Project::new();
    project.write("a.test.luau", "while true do end");
    for name in ["b", "c", "d"] {
        project.write(&format!("{name}.test.luau"), "task.wait(0.8)");
    }
    let outcome = project.compute(&["test", ".", "--timeout", "3"]).exits(1);
    outcome
        .prints("timed out after 3 s")
        .prints("3 passed, 1 failed");
}

#[test]
fn a_file_that_is_never_resumed_fails_where_it_stopped() {
    let project = Project::new();
    project.write("a.test.luau", "task.wait()\ncoroutine.yield()\nerror('x')");
    project.write("b.test.luau", "require('./stops')");
    project.write("stops.luau", "\n\ncoroutine.yield()\nreturn 1");
    let resumed = "task.spawn(coroutine.yield) task.defer(coroutine.running()) coroutine.yield()";
    project.write("c.test.luau", resumed);
    (project.compute(&["test", "."]).exits(1))
        .prints("a.test.luau:2: nothing resumed the test here")
        .prints("FAIL ./b.test.luau")
        .prints("ok   ./c.test.luau")
        .prints("1 passed, 2 failed");
}

#[test]
#[cfg(unix)]
fn a_name_cannot_pass_for_a_result() {
    let project = Project::new();
    project.write("a\nok   b.test.luau", "error('x')");
    let outcome = project.compute(&["test", "."]).exits(1);
    assert!(!outcome.stdout.contains("\nok"), "{outcome:#?}");
}

#[test]
fn a_path_without_tests_is_a_wrong_call() {
    let project = Project::new();
    project.write("main.luau", "");
    for path in [".", "main.luau"] {
        project
            .compute(&["test", path])
            .exits(2)
            .tells("a test's name ends in `.test.luau`");
    }
    project.compute(&["test", "gone"]).exits(2).tells("gone: ");
}

#[test]
fn the_projects_own_script_tests_pass() {
    let tests = world("../scripts");
    for args in [&["test", &tests][..], &["test", &tests, "--portable"]] {
        Project::new().compute(args).exits(0).prints(", 0 failed");
    }
}

#[test]
fn a_test_is_run_whatever_its_letter_case_or_luau_extension() {
    let project = Project::new();
    project.write("a.test.luau", "");
    for name in ["b.test.lua", "C.Test.Luau", "test.luau", "d.test.luau.bak"] {
        project.write(name, "error('x')");
    }
    (project.compute(&["test", "."]).exits(1))
        .prints("FAIL ./b.test.lua ")
        .prints("FAIL ./C.Test.Luau")
        .prints("1 passed, 2 failed");
}

#[test]
fn the_projects_own_script_tests_pass_through_tuned_programs() {
    let outcome = Project::new().compute(&["test", &world("../scripts"), "--tuned"]);
    let outcome = outcome.exits(0).prints(", 0 failed");
    assert!(
        !outcome.stderr.contains("tuned program"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_tuned_run_shows_a_race_that_is_not_checked_and_the_checked_run_still_counts() {
    let project = Project::new();
    // Id 256 reads what id 0 writes. A tuned invocation runs both, and loads first.
    let racy = "// @checks: race=false
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
        let seen = data[0];
        if id.x == 0u { data[0] = 1.0; }
        if id.x == 256u { data[1] = seen; }
    }";
    project.shader("one.computeShader", racy);
    let calls = DISPATCH.replace("{ 1 }", "{ 257 }");
    let script = format!("{EXPECT}{calls}print(table.concat(data:read():wait():result(), ' '))");
    project.write("a.test.luau", script);
    let outcome = project
        .compute(&["test", ".", "--tuned"])
        .exits(0)
        .prints(" s, 1 tuned)\n1 passed");
    assert_eq!(
        outcome.stdout.lines().nth(1),
        Some("1 0"),
        "{}",
        outcome.stdout
    );

    project.shader(
        "one.computeShader",
        &racy.replace("let seen", "zero_assert(id.x != 9u); let seen"),
    );
    project.compute(&["test", ".", "--tuned"]).exits(1);
}
