//! `compute run --watch`, and edits that a script makes.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};

use crate::support::{BODY, Project};

/// Prints the shader's result whenever it changes.
const MONITOR: &str = r#"
local a = asset.resolve("a", "computeShader")
local data = a:createBuffer("data", { size = 4, readback = true })
local last
while true do
    a:dispatch({ buffers = { data }, workgroups = 1 })
    local value = data:read():wait():result()[1]
    if value ~= last then print(value) end
    last = value
end
"#;

/// A run that is ended when the test is. Its `--timeout` bounds every wait for a line.
struct Watching(Child);

impl Watching {
    fn start(project: &Project) -> Self {
        Self::start_with(project, &[])
    }

    fn start_with(project: &Project, flags: &[&str]) -> Self {
        let mut command = project.command(&["run", "main.luau", "--watch", "--timeout", "60"]);
        Self(
            command
                .args(flags)
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Reads up to the next line that holds `part`.
fn lines_of(pipe: Option<impl Read>) -> impl FnMut(&str) -> String {
    let mut lines = BufReader::new(pipe.unwrap()).lines().map(Result::unwrap);
    move |part| {
        lines
            .find(|line| line.contains(part))
            .unwrap_or_else(|| panic!("no {part:?}"))
    }
}

#[test]
fn a_running_script_sees_each_edit() {
    let project = Project::new();
    project.shader("a.computeShader", BODY);
    project.write("main.luau", MONITOR);
    let mut run = Watching::start(&project);
    let (mut printed, mut told) = (lines_of(run.0.stdout.take()), lines_of(run.0.stderr.take()));
    assert_eq!(printed(""), "1");

    project.write("a.computeShader/shader.wgsl", BODY.replace("1.0", "2.0"));
    assert_eq!(told("reload"), "[compute] reloading 'a'");
    assert_eq!(printed(""), "2");

    project.write("a.computeShader/shader.wgsl", BODY.replace("1.0", "oops"));
    told("a.computeShader/shader.wgsl:2:");
    project.write("a.computeShader/shader.wgsl", BODY.replace("1.0", "3.0"));
    assert_eq!(printed(""), "3");
}

#[test]
fn a_saved_script_or_module_starts_again_with_what_persists() {
    let project = Project::new();
    let main = |rest: &str| {
        format!(
            "local it = persist('it', function() return {{ 0 }} end) it[1] += 1\nprint(it[1], require('./word'))\n{rest}"
        )
    };
    project.write("main.luau", main(""));
    let mut run = Watching::start(&project);
    let (mut printed, mut told) = (lines_of(run.0.stdout.take()), lines_of(run.0.stderr.take()));
    told("main.luau:2: cannot find the module");
    project.write("word.luau", "return 'made'");
    assert_eq!(printed(""), "2\tmade");
    project.write("word.luau", "return return");
    told("word.luau:1:");
    project.write("word.luau", "\u{feff}return 'mended'\r\n");
    assert_eq!(printed(""), "4\tmended");

    project.write("main.luau", main("while true do end"));
    assert_eq!(printed(""), "5\tmended");
    project.write("draft", main("error('boom')"));
    std::fs::rename(project.path("draft"), project.path("main.luau")).unwrap();
    assert_eq!(printed(""), "6\tmended");
    told("main.luau:3: boom");
    std::fs::remove_file(project.path("main.luau")).unwrap();
    told("cannot read main.luau");
    project.write("main.luau", main(""));
    assert_eq!(printed(""), "7\tmended");
}

#[test]
fn a_script_that_has_failed_starts_again_when_a_shader_is_saved() {
    let project = Project::new();
    project.write("main.luau", MONITOR);
    let mut run = Watching::start(&project);
    lines_of(run.0.stderr.take())("main.luau:2:");
    let draft = Project::new();
    draft.shader("a.computeShader", BODY);
    std::fs::rename(
        draft.path("a.computeShader"),
        project.path("a.computeShader"),
    )
    .unwrap();
    assert_eq!(lines_of(run.0.stdout.take())(""), "1");
}

#[test]
fn a_module_that_is_written_unchanged_restarts_nothing() {
    let project = Project::new();
    project.write("made.luau", "return 1");
    project.write(
        "main.luau",
        "require('./made') vfs.write('made.luau', 'return 1') task.wait(0.2) print('ended')",
    );
    let mut run = Watching::start(&project);
    lines_of(run.0.stdout.take())("ended");
}

/// Adds 1 to a persisted buffer as it is made, and prints the buffer after `rest`.
fn seeding(rest: &str) -> String {
    format!(
        "local a = asset.resolve('a')
        local data = persist('data', function()
            local made = a:createBuffer('data', {{ size = 4, readback = true }})
            a:launch({{ data = made }}, {{ over = 1 }})
            return made
        end)
        {rest}
        print(data:read():wait():result()[1])"
    )
}

#[test]
fn what_a_broken_shader_should_have_filled_is_made_again_once_it_is_mended() {
    let (project, adds) = (Project::new(), BODY.replace("= 1.0", "+= 1.0"));
    project.shader("a.computeShader", &adds.replace("1.0", "oops"));
    project.write("main.luau", seeding(""));
    let mut run = Watching::start(&project);
    let mut printed = lines_of(run.0.stdout.take());
    assert_eq!(printed(""), "0");
    project.write("a.computeShader/shader.wgsl", &adds);
    assert_eq!(printed(""), "1");
    project.write("main.luau", seeding("a:launch({ data = data })"));
    assert_eq!(printed(""), "2");
}

#[test]
fn a_frame_that_ran_away_does_not_run_and_persists_nothing() {
    let project = Project::new();
    project.shader("a.computeShader", &BODY.replace("= 1.0", "+= 1.0"));
    let runs_away = |launches| {
        seeding(&format!(
            "for _ = 1, {launches} do a:launch({{ data = data }}) end error('boom')"
        ))
    };
    project.write("main.luau", runs_away(2000));
    let mut run = Watching::start(&project);
    let (mut printed, mut told) = (lines_of(run.0.stdout.take()), lines_of(run.0.stderr.take()));
    told("the 2001 launches of that frame do not run");
    project.write("main.luau", runs_away(10));
    told("boom");
    project.write("main.luau", runs_away(3000));
    told("the 3000 launches");
    project.write("main.luau", seeding(""));
    assert_eq!(printed(""), "11");
}

/// A write through a link in another folder gives the root no event, like one from another machine.
#[test]
fn polling_sees_the_edits_that_the_system_does_not_report() {
    let (project, elsewhere) = (Project::new(), Project::new());
    project.shader("a.computeShader", BODY);
    project.write("main.luau", MONITOR);
    let link = elsewhere.path("link");
    std::fs::hard_link(project.path("a.computeShader/shader.wgsl"), &link).unwrap();
    let mut run = Watching::start_with(&project, &["--poll"]);
    let mut printed = lines_of(run.0.stdout.take());
    assert_eq!(printed(""), "1");
    for value in ["20", "300"] {
        std::fs::write(&link, BODY.replace("1.0", &format!("{value}.0"))).unwrap();
        assert_eq!(printed(""), value);
    }
    let alone = project.compute(&["run", "main.luau", "--poll"]);
    alone.exits(2).tells("--watch");
}

#[test]
fn it_goes_on_after_the_tasks_have_ended_until_its_timeout() {
    let project = Project::new();
    project.write("main.luau", "print('done')");
    let mut run = Watching::start(&project);
    lines_of(run.0.stdout.take())("done");
    project.shader("late.computeShader", BODY);
    lines_of(run.0.stderr.take())("reloading 'late'");

    let compute =
        |flags: &[&str]| project.compute(&[&["run", "main.luau", "--watch"], flags].concat());
    compute(&["--timeout", "0.3"]).exits(1).tells("timed out");
    compute(&["--pack", "out"]).exits(2).tells("--pack");
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_dies_in_the_middle_of_a_write_leaves_the_old_file_and_only_a_hidden_draft() {
    use std::os::unix::process::ExitStatusExt;

    let project = Project::new();
    project.shader("a.computeShader", BODY);
    let script = r#"print("waiting")
        while vfs.contentVersion("go") == 0 do end
        print("writing")
        asset.resolve("a"):setSource(string.rep(" ", 65536))"#;
    project.write("main.luau", script);
    let mut run = Watching::start(&project);
    let mut printed = lines_of(run.0.stdout.take());
    printed("waiting");

    // The system ends the run at the first byte past this size.
    for (resource, bytes) in [(libc::RLIMIT_FSIZE, 4096), (libc::RLIMIT_CORE, 0)] {
        let limit = libc::rlimit {
            rlim_cur: bytes,
            rlim_max: bytes,
        };
        // SAFETY: `limit` outlives the call, and the old limit is not asked for.
        let outcome =
            unsafe { libc::prlimit(run.0.id() as _, resource, &limit, std::ptr::null_mut()) };
        assert_eq!(outcome, 0);
    }
    project.write("go", "");
    printed("writing");
    assert_eq!(run.0.wait().unwrap().signal(), Some(libc::SIGXFSZ));
    let folder = project.path("a.computeShader");
    assert_eq!(
        std::fs::read_to_string(folder.join("shader.wgsl")).unwrap(),
        BODY
    );
    let (drafts, others): (Vec<_>, Vec<_>) = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .partition(|name| name.starts_with(".compute-") && name.ends_with(".tmp"));
    assert_eq!((drafts.len(), others.len()), (1, 3));
}
