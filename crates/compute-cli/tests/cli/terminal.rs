use crate::support::{BODY, Outcome, Project};

fn without_readme() -> Project {
    let project = Project::new();
    project.shader("a.computeShader", BODY);
    std::fs::remove_file(project.path("a.computeShader/README.md")).unwrap();
    project
}

#[test]
fn help_succeeds_and_a_wrong_call_exits_with_2() {
    let project = Project::new();
    project.compute(&["--help"]).exits(0).prints("check");
    project.compute(&["--version"]).exits(0).prints("compute");
    for args in [&[][..], &["chek"], &["check"], &["check", ".", "--nope"]] {
        assert_eq!(project.compute(args).exits(2).tells("Usage").stdout, "");
    }
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let project = Project::new();
    let steering = "\x1B[2J\u{9B}\u{202E}";
    project.shader("a.computeShader", &format!("#include \"x{steering}\""));
    for args in [
        &["check", "."][..],
        &["check", ".", "--json"],
        &["wgsl", "a.computeShader"],
        &["check", steering],
        &["new", steering],
        &[steering],
    ] {
        let outcome = project.compute(args);
        let output = outcome.stdout + &outcome.stderr;
        assert!(
            !output.contains(['\x1B', '\u{9B}', '\u{202E}']),
            "{output:?}"
        );
        assert!(output.contains("202e"), "{output:?}");
    }
}

#[test]
fn closed_pipes_do_not_change_the_result() {
    let project = without_readme();
    for (args, code) in [
        (&["wgsl", "a.computeShader"][..], 0),
        (&["check", "."], 1),
        (&["check", ".", "--json"], 1),
        (&["new", "b"], 0),
        (&["--help"], 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(args);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(code), "{args:?}");
    }
}

#[test]
fn logs_are_plain_lines_that_compute_log_filters() {
    let project = without_readme();
    let logs = |filter: &str| {
        let mut command = project.command(&["wgsl", "a.computeShader"]);
        Outcome::of(command.env("COMPUTE_LOG", filter)).exits(0)
    };
    assert_eq!(
        logs("").stderr,
        "warning: a.computeShader has no README.md\n"
    );
    assert_eq!(logs("error").stderr, "");
    logs("compute=loud")
        .tells("COMPUTE_LOG is ignored")
        .tells("no README.md");
}
