//! Ctrl-C and SIGTERM.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Stdio};

use libc::{SIGINT, SIGTERM};

use crate::support::{BODY, Outcome, Project};
use crate::trace::Trace;

const SPIN: &str = "print('go')\nwhile true do pcall(function() while true do end end) end";

/// A run that has printed its first line. `--timeout` ends one that ignores its signal.
struct Running(Child, BufReader<ChildStdout>);

impl Running {
    fn start(project: &Project, args: &[&str]) -> Self {
        Self::with_ctrl_c(project, args, libc::SIG_DFL)
    }

    fn with_ctrl_c(project: &Project, args: &[&str], action: libc::sighandler_t) -> Self {
        let mut command = project.command(&[args, &["--timeout", "60"]].concat());
        let inherit = move || {
            // SAFETY: the action is to ignore the signal or to take the default, and calls no code.
            unsafe { libc::signal(SIGINT, action) };
            Ok(())
        };
        // SAFETY: `signal` may be called between fork and exec.
        unsafe { command.pre_exec(inherit) };
        let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let mut line = String::new();
        stdout.read_line(&mut line).unwrap();
        let running = Self(child, stdout);
        assert_eq!(line, "go\n");
        running
    }

    fn send(&self, signal: i32) {
        send(&self.0, signal);
    }

    #[track_caller]
    fn dies_of(mut self, signal: i32) -> Outcome {
        let (mut stdout, mut stderr) = (String::new(), String::new());
        let status = self.0.wait().unwrap();
        self.1.read_to_string(&mut stdout).unwrap();
        let told = self.0.stderr.as_mut().unwrap();
        told.read_to_string(&mut stderr).unwrap();
        assert_eq!(status.signal(), Some(signal), "{status}: {stderr}");
        Outcome {
            code: status.code(),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    fn end_with(self, signal: i32) -> Outcome {
        self.send(signal);
        self.dies_of(signal)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn send(child: &Child, signal: i32) {
    // SAFETY: no preconditions. The child has not been waited for, so the id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as _, signal) }, 0);
}

fn names_in(project: &Project, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(project.path(folder)).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn a_signal_stops_a_busy_or_waiting_script_at_its_line() {
    let project = Project::new();
    // On one line, since the signal may come before the print has returned.
    let spin = format!("\n{}", SPIN.replace('\n', " "));
    for (script, flags, signal, told) in [
        (&*spin, &[][..], SIGINT, "main.luau:2: interrupted"),
        (&spin, &["--watch"], SIGTERM, "main.luau:2: terminated"),
        (
            "\nprint('go') task.wait(1e6)",
            &[],
            SIGTERM,
            "main.luau:2: terminated",
        ),
        ("print('go')", &["--watch"], SIGINT, "interrupted"),
    ] {
        project.write("main.luau", script);
        let run = Running::start(&project, &[&["run", "main.luau"], flags].concat());
        run.end_with(signal).tells(told);
    }
}

#[test]
fn it_ends_a_whole_test_run_at_the_file_that_it_was_in() {
    let project = Project::new();
    project.write("a.test.luau", SPIN.replace('\n', " "));
    project.write("b.test.luau", "print('too late')");
    let outcome = (Running::start(&project, &["test", "."]).end_with(SIGINT))
        .tells("a.test.luau:1: interrupted");
    assert_eq!(outcome.stdout, "");
}

#[test]
fn what_the_run_was_writing_is_whole_and_no_pack_is_made() {
    let project = Project::new();
    project.shader("world/a.computeShader", BODY);
    let script = r#"
        local a = asset.resolve("a")
        local source = a:getSource() .. string.rep(" ", 1e5)
        local picture = a:createStorageTexture2D("picture", { width = 64, height = 64, format = "rgba8" })
        picture:save("out/picture.png")
        a:setSource(source)
        for _ = 1, 4 do
            task.spawn(function() while true do picture:save("out/picture.png") end end)
        end
        for round = 1, math.huge do
            if round == 5 then print("go") end
            a:setSource(source)
            task.wait()
        end"#;
    project.write("world/main.luau", script);
    let flags = ["--memory-log", "log", "--pack", "dist"];
    Running::start(
        &project,
        &[&["run", "world/main.luau"], &flags[..]].concat(),
    )
    .end_with(SIGINT);

    assert_eq!(names_in(&project, ""), ["log", "out", "world"]);
    assert_eq!(names_in(&project, "out"), ["picture.png"]);
    assert_eq!(names_in(&project, "world/a.computeShader").len(), 3);
    let source = fs::read_to_string(project.path("world/a.computeShader/shader.wgsl")).unwrap();
    assert_eq!(source.len(), BODY.len() + 100_000);
    let picture = BufReader::new(fs::File::open(project.path("out/picture.png")).unwrap());
    let mut picture = png::Decoder::new(picture).read_info().unwrap();
    picture.next_frame(&mut vec![0; 64 * 64 * 4]).unwrap();
    let log = fs::read_to_string(project.path("log")).unwrap();
    assert!(log.lines().last().unwrap().contains("\"end\""), "{log}");
}

/// A run that cannot stop, as one with a stuck shader cannot: it is writing to a pipe that is full.
fn stuck(project: &Project) -> Running {
    project.write("main.luau", "print('go\\n' .. string.rep('x', 1e7))");
    Running::start(project, &["run", "main.luau"])
}

#[test]
fn a_trace_is_whole_however_the_run_ends() {
    let project = Project::new();
    let args = ["run", "main.luau", "--trace", "trace.json"];
    project.write("main.luau", SPIN);
    Running::start(&project, &args).end_with(SIGINT);
    assert_eq!(Trace::read(&project).of("script").len(), 1);

    project.write("main.luau", "print('go\\n' .. string.rep('x', 1e7))");
    Running::start(&project, &args).end_with(SIGINT);
    assert_eq!(
        Trace::read(&project).of("script")[0]["args"]["unfinished"],
        true
    );

    // The events go to the file as the run goes on, and do not gather in memory.
    project.write(
        "main.luau",
        format!("for _ = 1, 2000 do task.wait() end {SPIN}"),
    );
    Running::start(&project, &args).end_with(libc::SIGKILL);
    assert!(Trace::read(&project).of("frame").len() > 1000);
}

#[test]
fn a_run_that_is_stuck_is_ended_all_the_same() {
    let project = Project::new();
    (stuck(&project).end_with(SIGTERM)).tells("terminated, and a shader");
}

/// As in `compute run main.luau 2>&1 | less`.
#[test]
fn it_is_ended_even_if_stderr_is_full_too() {
    let project = Project::new();
    project.write("main.luau", "print('go\\n' .. string.rep('x', 1e7))");
    for (timeout, signal) in [("--timeout=60", Some(SIGTERM)), ("--timeout=3", None)] {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut command = project.command(&["run", "main.luau", timeout]);
        let shared = command.stdout(writer.try_clone().unwrap()).stderr(writer);
        let mut child = shared.spawn().unwrap();
        drop(command);
        reader.read_exact(&mut [0; 3]).unwrap();
        if let Some(signal) = signal {
            send(&child, signal);
        }
        let status = child.wait().unwrap();
        let code = signal.is_none().then_some(1);
        assert_eq!((status.signal(), status.code()), (signal, code));
    }
}

#[test]
fn a_second_ctrl_c_does_not_wait() {
    let project = Project::new();
    let mut run = stuck(&project);
    // Signals that are pending together count as one.
    while run.0.try_wait().unwrap().is_none() {
        run.send(SIGINT);
        std::thread::yield_now();
    }
    assert_eq!(run.dies_of(SIGINT).stderr, "");
}

#[test]
fn a_ctrl_c_that_the_parent_has_ignored_stays_ignored() {
    let project = Project::new();
    project.write("main.luau", SPIN);
    let run = Running::with_ctrl_c(&project, &["run", "main.luau"], libc::SIG_IGN);
    run.send(SIGINT);
    run.end_with(SIGTERM).tells("terminated");
}
