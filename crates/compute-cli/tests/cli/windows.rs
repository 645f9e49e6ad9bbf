//! What only Windows has: drive letters, backslashes, names in any letter case, and console events.

use std::io::{BufRead, BufReader};
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};
use std::{env, fs};

use windows_sys::Win32::Foundation::{FALSE, STATUS_CONTROL_C_EXIT, TRUE};
use windows_sys::Win32::System::Console::{
    AttachConsole, CTRL_C_EVENT, FreeConsole, GenerateConsoleCtrlEvent, SetConsoleCtrlHandler,
};

use crate::support::{BODY, Outcome, Project};

const SCRIPT: &str = r#"
local a = asset.resolve("a")
local data = a:createBuffer("data", { size = 4, readback = true })
a:dispatch({ buffers = { data }, workgroups = 1 })
print(data:read():wait():result()[1], require("./Parts/NAME"))
local picture = a:createStorageTexture2D("picture", { width = 4, height = 4, format = "rgba8" })
picture:save("my pictures\\first.png")
vfs.write("notes\\first.txt", "written")"#;

fn world() -> Project {
    let project = Project::new();
    let body = "#include \"..\\PARTS\\Seven.wgsl\"\n".to_owned() + &BODY.replace("1.0", "SEVEN");
    project.shader("My World/a.computeShader", &body);
    project.write("My World/parts/seven.wgsl", "const SEVEN = 7.0;");
    project.write("My World/parts/name.luau", "return 'module'");
    project.write("My World/main.luau", SCRIPT);
    project
}

/// The ways to write the path of `relative` on a command line.
fn spellings(project: &Project, relative: &str) -> [String; 8] {
    let real = fs::canonicalize(project.path(relative)).unwrap();
    let verbatim = real.to_str().unwrap();
    let absolute = verbatim.strip_prefix(r"\\?\").unwrap();
    let (drive, from_root) = absolute.split_at(2);
    [
        format!(r".\{}", relative.replace('/', r"\")),
        relative.to_uppercase(),
        absolute.into(),
        absolute.replace('\\', "/"),
        absolute.to_lowercase(),
        verbatim.into(),
        from_root.into(),
        format!("{drive}{relative}"),
    ]
}

#[test]
fn a_script_runs_and_saves_by_any_spelling_of_its_path() {
    let project = world();
    for path in spellings(&project, "My World/main.luau") {
        let outcome = project.compute(&["run", &path]).exits(0);
        assert_eq!(outcome.stdout, "7\tmodule\n", "{path}");
        for made in ["my pictures/first.png", "My World/notes/first.txt"] {
            fs::remove_file(project.path(made)).unwrap_or_else(|_| panic!("{path}: no {made}"));
        }
    }
}

#[test]
fn a_mistake_is_placed_by_a_path_that_opens() {
    let project = world();
    project.write("My World/parts/seven.wgsl", "const SEVEN = oops;");
    for path in spellings(&project, "My World") {
        let outcome = project.compute(&["check", &path]).exits(1);
        let told = outcome.stdout + &outcome.stderr;
        let mut lines = told
            .lines()
            .filter_map(|line| line.split_once(".wgsl:1:15"));
        let (file, _) = lines.next().unwrap_or_else(|| panic!("{path}: {told}"));
        let file = format!("{}.wgsl", file.trim_start_matches([' ', '-', '>']));
        assert!(!file.contains('?'), "{file}");
        let mut opener = Command::new("cmd");
        opener.args(["/c", "type", &file.replace('/', r"\")]);
        Outcome::of(opener.current_dir(project.path(""))).prints("oops");
    }
}

#[test]
fn a_module_is_named_by_its_plain_path() {
    let project = world();
    project.write("My World/parts/name.luau", "require('./absent')");
    let outcome = project.compute(&["run", r"My World\main.luau"]).exits(1);
    let told = outcome.tells("absent.luau").stderr;
    assert!(!told.contains(r"\\?\"), "{told}");
}

#[test]
fn an_absolute_path_is_saved_only_inside_the_output_folder() {
    let project = world();
    project.write("out/keep", "");
    let [_, _, inside, forward, lower, verbatim, ..] = spellings(&project, "out");
    let script = format!(
        r#"local picture = asset.resolve("a"):createStorageTexture2D("p", {{ width = 1, height = 1, format = "rgba8" }})
        for index, folder in {{ {inside:?}, {forward:?}, {lower:?}, {verbatim:?} }} do
            picture:save(folder .. (if index == 2 then "/" else "\\") .. index .. ".png")
        end
        for _, path in {{ {inside:?} .. "\\..\\x.png", "..\\x.png", "\\x.png", "C:x.png", "sub\\C:\\x.png" }} do
            assert(not pcall(picture.save, picture, path), path)
        end"#
    );
    project.write("My World/main.luau", script);
    let outcome = project.compute_in("out", &["run", r"..\My World\main.luau"]);
    outcome.exits(0);
    for index in 1..=4 {
        assert!(project.path(&format!("out/{index}.png")).is_file());
    }
    assert!(!project.path("x.png").exists());
}

#[test]
fn a_pack_and_a_test_run_take_absolute_paths() {
    let project = world();
    let absolute = |relative| spellings(&project, relative)[2].clone();
    let pack = absolute("") + r"\My Pack";
    let script = absolute("My World/main.luau");
    project.compute(&["run", &script, "--pack", &pack]).exits(0);
    project.write("My World/tests/a.test.luau", "asset.resolve('a')");
    let tested = project.compute(&["test", &absolute("My World")]);
    tested.exits(0).prints("a.test.luau");

    fs::remove_dir_all(project.path("My World")).unwrap();
    let manifest = fs::read_to_string(project.path("My Pack/compute-pack.json")).unwrap();
    assert!(!manifest.contains('\\'), "{manifest}");
    let outcome = project.compute(&["run", r"my pack\MAIN.luau"]);
    outcome.exits(0).prints("7\tmodule");
}

/// Presses Ctrl-C in the console of the process with this id, and leaves this process's own.
fn press_ctrl_c(process: u32) {
    // SAFETY: none of the calls has preconditions. With no handler given, this process ignores the
    // event.
    unsafe {
        FreeConsole();
        assert_ne!(AttachConsole(process), FALSE);
        assert_ne!(SetConsoleCtrlHandler(None, TRUE), FALSE);
        assert_ne!(GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0), FALSE);
    }
}

/// Ctrl-C goes to every process of a console. So the run has a hidden one of its own, and a second
/// process of this test joins that to press the keys.
#[test]
fn ctrl_c_stops_the_script_and_lets_the_run_tidy_up() {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    const RUN: &str = "COMPUTE_TEST_CTRL_C";
    if let Ok(process) = env::var(RUN) {
        return press_ctrl_c(process.parse().unwrap());
    }
    let project = Project::new();
    project.write("main.luau", "\nprint('go') while true do end");
    let args = ["run", "main.luau", "--memory-log", "log", "--timeout", "60"];
    let mut command = project.command(&args);
    command.creation_flags(CREATE_NO_WINDOW);
    let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "go");
    let mut keys = Command::new(env::current_exe().unwrap());
    let pressed = Outcome::of(keys.arg("windows::ctrl_c").env(RUN, child.id().to_string()));
    let output = child.wait_with_output().unwrap();

    pressed.exits(0);
    let told = String::from_utf8(output.stderr).unwrap();
    assert!(told.contains("main.luau:2: interrupted"), "{told}");
    assert_eq!(output.status.code(), Some(STATUS_CONTROL_C_EXIT));
    let log = fs::read_to_string(project.path("log")).unwrap();
    assert!(log.lines().last().unwrap().contains("\"end\""), "{log}");
}
