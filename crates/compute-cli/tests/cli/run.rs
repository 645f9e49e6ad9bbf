//! `compute run` and `compute info`, on a real adapter.

use crate::support::{Outcome, Project};

const DOUBLE: &str = r#"
local double = asset.resolve("@builtin::shaders.compute_double", "computeShader")
local data = double:createBuffer("data", { type = "f32", len = 3, usage = { "readback" } })
"#;

fn run(script: &str, flags: &[&str]) -> Outcome {
    let project = Project::new();
    project.write("main.luau", script);
    project.compute(&[&["run", "main.luau"], flags].concat())
}

/// Fills a buffer with the shader `identity`, and prints it.
fn fill_and_print(identity: &str) -> String {
    format!(
        "local shader = asset.resolve({identity:?}, 'computeShader')\n\
         local data = shader:createBuffer('data', {{ size = 4, readback = true }})\n\
         data:write({{ 3 }})\n\
         shader:dispatch({{ buffers = {{ data }}, workgroups = 1 }})\n\
         print(data:read():wait():result()[1])\n"
    )
}

#[test]
fn a_script_gets_its_arguments_and_prints_only_its_results() {
    let script = format!(
        "{DOUBLE} for i, text in {{ ... }} do data:write({{ tonumber(text) }}, i - 1) end\n\
         double:dispatch({{ buffers = {{ data }}, workgroups = 1 }})\n\
         print(table.concat(data:read():wait():result(), ' '))"
    );
    for portable in [&[][..], &["--portable"]] {
        let outcome = run(&script, &[portable, &["--", "1", "-2", "0.5"]].concat()).exits(0);
        assert_eq!(outcome.stdout, "2 -4 1\n");
    }
}

#[test]
fn what_new_writes_runs_and_run_writes_nothing() {
    let project = Project::new();
    project.compute(&["new", "fresh"]).exits(0);
    project.shader("deep/er/plain.computeShader", crate::support::BODY);
    std::fs::remove_file(project.path("deep/er/plain.computeShader/README.md")).unwrap();
    project.write(
        "main.luau",
        fill_and_print("fresh") + &fill_and_print("plain"),
    );
    let outcome = project
        .compute(&["run", "main.luau", "--deny-failures"])
        .exits(0)
        .tells("has no README.md");
    assert_eq!(outcome.stdout, "6\n1\n");
    assert_eq!(
        project
            .path("deep/er/plain.computeShader")
            .read_dir()
            .unwrap()
            .count(),
        2
    );
}

#[test]
fn assets_come_from_each_given_folder_instead_of_the_scripts() {
    let project = Project::new();
    project.shader(
        "one/a.computeShader",
        "#include \"seven.wgsl\"\n@compute @workgroup_size(1) fn main() { data[0] = SEVEN; }",
    );
    project.write("two/seven.wgsl", "const SEVEN = 7.0;");
    project.shader("scripts/a.computeShader", crate::support::BODY);
    project.write("scripts/main.luau", "require('./part')");
    project.write("scripts/part.luau", fill_and_print("a") + "return true");
    assert_eq!(
        project
            .compute(&["run", "scripts/main.luau"])
            .exits(0)
            .stdout,
        "1\n"
    );
    assert_eq!(
        project
            .compute(&[
                "run",
                "scripts/main.luau",
                "--assets",
                "one",
                "--assets",
                "two"
            ])
            .exits(0)
            .stdout,
        "7\n"
    );
    let both = project
        .compute(&["run", "scripts/main.luau", "--assets", "."])
        .exits(1);
    both.tells("part.luau:1")
        .tells("one/a.computeShader")
        .tells("scripts/a.computeShader");
}

#[test]
fn files_saved_any_usual_way_in_any_folder_run_like_clean_ones() {
    let savers: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];
    for save in savers {
        let project = Project::new();
        let write =
            |name: &str, text: &str| project.write(&format!("mes données/{name}"), save(text));
        write(
            "été 1.computeShader/bindings.yaml",
            "# é\nbindings:\n  - name: data\n",
        );
        write(
            "été 1.computeShader/shader.wgsl",
            "#include \"../à part.wgsl\"\n@compute @workgroup_size(1)\nfn main() { data[0] *= K; }\n",
        );
        write("à part.wgsl", "// é\nconst K = 5.0;\n");
        write(
            "un module.luau",
            &(fill_and_print("été 1") + "return 'é'\n"),
        );
        write("départ.luau", "print(require('./un module'))\n");
        assert_eq!(
            project
                .compute(&["run", "mes données/départ.luau"])
                .exits(0)
                .stdout,
            "15\né\n"
        );
    }
}

#[test]
fn a_script_error_points_at_the_authors_line() {
    run(&format!("{DOUBLE}data:write({{ 1, 2, 3, 4 }})"), &[])
        .exits(1)
        .tells("main.luau:4: write: out of range");
    run("\n\nlocal = 1", &[]).exits(1).tells("main.luau:3");
    let late = run("task.delay(0, function()\n error('\\27[2J')\n end)", &[])
        .exits(1)
        .tells("main.luau:2");
    assert!(!late.stderr.contains('\x1b'), "{late:?}");
}

#[test]
fn a_broken_shader_is_told_once_at_its_line_and_once_seen_fails_the_run_only_on_request() {
    let project = Project::new();
    project.shader(
        "bad.computeShader",
        "@compute @workgroup_size(1)\nfn main() { data[0] = 1u; }\n",
    );
    let again =
        "for _ = 1, 20 do shader:dispatch({ buffers = { data }, workgroups = 1 }) task.wait() end";
    project.write("main.luau", fill_and_print("bad") + again);
    let unseen = (project.compute(&["run", "main.luau"]).exits(1)).tells("main.luau:5: result: ");
    assert_eq!(unseen.stdout, "");

    let script =
        fill_and_print("bad").replace("print(", "data:read():wait() shader:status() print(");
    project.write("main.luau", format!("{script}{again} shader:status()"));
    let outcome = project
        .compute(&["run", "main.luau"])
        .exits(0)
        .tells("bad.computeShader/shader.wgsl:2:");
    assert_eq!(outcome.stdout, "3\n");
    for notice in [
        "[compute] Compile of 'bad' failed",
        "[compute] dispatch 'bad' failed",
    ] {
        assert_eq!(outcome.stderr.matches(notice).count(), 1, "{outcome:?}");
    }
    project
        .compute(&["run", "main.luau", "--deny-failures"])
        .exits(1)
        .tells("is still failing");
}

#[test]
fn queued_work_drains_after_the_script_has_ended() {
    let zero =
        format!("{DOUBLE} double:dispatch({{ buffers = {{ data }}, workgroups = {{ 0 }} }})\n");
    run(&zero, &["--deny-failures"])
        .exits(1)
        .tells("has a zero");
    let recovered = zero + "double:dispatch({ buffers = { data }, workgroups = 1 })";
    let unseen = (run(&recovered, &["--deny-failures"]).exits(1)).tells("never saw");
    assert!(!unseen.stderr.contains("still failing"), "{unseen:?}");
}

#[test]
fn frames_keeps_the_run_going_for_that_many_frames() {
    // The failing record of a destroyed buffer retires 120 frames after the frame of its dispatch.
    let script = "local buffer = substrate.createBuffer({ name = 'gone', size = 4 }) buffer:destroy()\n\
                  asset.resolve('bad'):dispatch({ buffers = { buffer }, workgroups = 1 })\n\
                  task.wait() assert(#compute.failing() == 1)";
    let project = Project::new();
    project.write("bad.computeShader/bindings.yaml", "");
    project.write("main.luau", script);
    project
        .compute(&["run", "main.luau", "--deny-failures", "--frames", "120"])
        .exits(1)
        .tells("is still failing");
    project
        .compute(&["run", "main.luau", "--deny-failures", "--frames", "121"])
        .exits(0);
}

#[test]
fn a_timeout_stops_a_busy_or_waiting_script_at_its_line() {
    for stuck in [
        "while true do end",
        "task.wait(math.huge)",
        "while true do task.wait() end",
    ] {
        run(&format!("\n{stuck}"), &["--timeout", "0.5"])
            .exits(1)
            .tells("main.luau:2: timed out after 0.5 s");
    }
    run("", &["--timeout", "0.2", "--frames", "999999999999"])
        .exits(1)
        .tells("timed out");
    run("", &["--timeout", "600"]).exits(0);
}

#[test]
fn portable_holds_a_shader_to_the_guaranteed_limits() {
    let project = Project::new();
    project.shader(
        "wide.computeShader",
        "@compute @workgroup_size(512) fn main() { data[0] = 1.0; }",
    );
    project.write("main.luau", fill_and_print("wide"));
    project
        .compute(&["run", "main.luau", "--portable", "--deny-failures"])
        .exits(1)
        .tells("256");
    project
        .compute(&["info", "--portable"])
        .exits(0)
        .prints("256 invocations")
        .prints("subgroups         no")
        .prints("timestamps        no")
        .prints("filtering of 32-bit floats  no");
    project.compute(&["info"]).exits(0).prints("adapter");
}

#[test]
fn a_wrong_call_exits_with_2() {
    let project = Project::new();
    project.write("main.luau", "");
    project
        .compute(&["run", "absent.luau"])
        .exits(2)
        .tells("absent.luau");
    project.compute(&["run", "."]).exits(2).tells("not a file");
    project
        .compute(&["run", "main.luau", "--assets", "absent"])
        .exits(2)
        .tells("absent");
    for flag in [
        "--timeout=0",
        "--timeout=-1",
        "--timeout=nan",
        "--frames=-1",
        "--fast",
    ] {
        project.compute(&["run", "main.luau", flag]).exits(2);
    }
}

#[test]
fn without_an_adapter_the_exit_code_is_3_and_the_message_says_how_to_get_one() {
    let project = Project::new();
    project.write("main.luau", "");
    for args in [&["info"][..], &["run", "main.luau"]] {
        // A backend that is not built in has no adapter on any machine.
        let outcome = Outcome::of(project.command(args).env("WGPU_BACKEND", "webgpu"))
            .exits(3)
            .tells("no GPU adapter");
        assert!(
            !cfg!(target_os = "linux") || outcome.stderr.contains("mesa-vulkan-drivers"),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_script_that_prints_for_ever_ends_when_its_reader_does() {
    let project = Project::new();
    project.write("main.luau", "while true do print('again') end");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Outcome::of(project.command(&["run", "main.luau"]).stdout(writer))
        .exits(1)
        .tells("cannot write to stdout");
}

#[test]
fn a_script_that_is_never_resumed_fails_where_it_stopped() {
    let project = Project::new();
    project.write("main.luau", "task.wait()\ncoroutine.yield()\nprint('late')");
    (project
        .compute(&["run", "main.luau", "--pack", "out"])
        .exits(1))
    .tells("main.luau:2: nothing resumed the script here");
    assert!(!project.path("out").exists());
    let resumed = "task.spawn(coroutine.yield) task.defer(coroutine.running()) coroutine.yield()";
    run(resumed, &[]).exits(0);
}

#[test]
fn a_first_line_for_the_shell_is_passed_over_and_still_counted() {
    let project = Project::new();
    project.write("util.luau", "#!/usr/bin/env luau\r\nreturn 'util'");
    let script = "\u{feff}#!/usr/bin/env -S compute run\nprint(require('./util'))\nerror('stop')";
    project.write("main.luau", script);
    (project.compute(&["run", "main.luau"]).exits(1))
        .prints("util\n")
        .tells("main.luau:3: stop");
}
