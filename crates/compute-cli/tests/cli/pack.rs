//! `compute run --pack`, and `.shader` files under every command.

use std::fs;
use std::path::Path;

use crate::support::{BODY, Project};

/// Prints the guid and the result of each shader that is named on the command line.
const SHOW: &str = r#"
for _, name in { ... } do
    local shader = asset.resolve(name, "computeShader")
    local data = shader:createBuffer("data", { size = 4, readback = true })
    shader:dispatch({ buffers = { data }, workgroups = 1 })
    print(shader.guid, data:read():wait():result()[1])
end
"#;

const OLD: &str = "// @domain: compute\n\
    @group(0) @binding(0) var<storage, read_write> data: array<f32>;\n\
    @compute @workgroup_size(1) fn main() { data[0] = 7.0; }\n";

fn including(path: &str) -> String {
    format!("#include \"{path}\"\n{}", BODY.replace("1.0", "VALUE"))
}

fn files_in(folder: &Path) -> Vec<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            files.extend(
                files_in(&entry.path())
                    .iter()
                    .map(|file| format!("{name}/{file}")),
            );
        } else {
            files.push(name);
        }
    }
    files.sort();
    files
}

/// Packs a run, takes the pack away, deletes the project, and checks that the pack prints the same.
fn round_trip(project: Project, flags: &[&str], shaders: &[&str]) -> (Project, String) {
    let packing = [&["run"], flags, &["--pack", "out/pack", "--"], shaders].concat();
    let original = project.compute(&packing).exits(0);
    let elsewhere = Project::new();
    fs::rename(project.path("out/pack"), elsewhere.path("moved")).unwrap();
    assert!(files_in(&project.path("out")).is_empty());
    drop(project);
    let running = [
        &["run", "moved/main.luau", "--deny-failures", "--"],
        shaders,
    ]
    .concat();
    assert_eq!(elsewhere.compute(&running).exits(0).stdout, original.stdout);
    (elsewhere, original.stdout)
}

#[test]
fn a_pack_holds_what_the_run_used_and_nothing_else() {
    let project = Project::new();
    project.shader("fx/a.computeShader", &including("lib/k.wgsl"));
    project.write("fx/a.computeShader/shader.wgsl.meta", "guid: pinned");
    project.write("fx/a.computeShader/.metadata", "author: me");
    project.shader("unused.computeShader", BODY);
    project.write("old.shader", OLD);
    for unused in ["lib/unused.wgsl", "unused.luau", "unused.png"] {
        project.write(unused, "");
    }
    project.write("lib/k.wgsl", "const VALUE = 5.0;");
    project.write("art/t.png", "");
    project.write("data.txt", "data");
    project.write("util.luau", "return 1");
    let uses = r#"require("./util") vfs.write("made.txt", "") vfs.read("made.txt")
        print(vfs.read("data.txt"), asset.resolve("t", "texture").guid)"#;
    project.write("main.luau", format!("{uses}{SHOW}"));

    let shaders = ["a", "old", "@builtin::shaders.compute_double"];
    let (elsewhere, printed) = round_trip(project, &["main.luau"], &shaders);
    assert!(
        printed.contains("pinned\t5\n") && printed.contains("\t7\n"),
        "{printed}"
    );
    fs::remove_file(elsewhere.path("moved/made.txt")).unwrap();
    let shader_files = [
        ".metadata",
        "README.md",
        "bindings.yaml",
        "shader.wgsl",
        "shader.wgsl.meta",
    ];
    let mut expected = shader_files
        .map(|name| format!("fx/a.computeShader/{name}"))
        .to_vec();
    let others = [
        "art/t.png",
        "compute-pack.json",
        "data.txt",
        "lib/k.wgsl",
        "main.luau",
        "old.shader",
        "util.luau",
    ];
    expected.extend(others.map(String::from));
    expected.sort();
    assert_eq!(files_in(&elsewhere.path("moved")), expected);
}

#[test]
fn a_pack_keeps_several_roots_and_what_is_above_the_script() {
    let project = Project::new();
    project.shader("one/a.computeShader", &including("k.wgsl"));
    project.shader("far/two/b.computeShader", &including("../k.wgsl"));
    project.write("one/k.wgsl", "const VALUE = 1.0;");
    project.write("far/two/k.wgsl", "const VALUE = 2.0;");
    project.write("far/two/art/t.png", "");
    project.write("one/util.luau", "return 'util'");
    let uses = r#"print(require("../one/util"), asset.resolve("art/t.png", "texture").guid)"#;
    project.write("game/main.luau", format!("{uses}{SHOW}"));

    let flags = ["game/main.luau", "--assets", "one", "--assets", "far/two"];
    let (elsewhere, printed) = round_trip(project, &flags, &["a", "b"]);
    assert!(
        printed.contains("\t1\n") && printed.ends_with("\t2\n"),
        "{printed}"
    );
    elsewhere
        .compute(&["check", "moved"])
        .exits(0)
        .prints("checked 2 shaders");
    let again = elsewhere.compute_in("moved", &["run", "main.luau", "--", "a", "b"]);
    assert_eq!(again.exits(0).stdout, printed);

    elsewhere.write(
        "moved/compute-pack.json",
        r#"{"start":"","script":"","roots":[".."],"files":[]}"#,
    );
    elsewhere
        .compute(&["run", "moved/main.luau"])
        .exits(2)
        .tells("outside the pack");
}

#[cfg(unix)]
#[test]
fn what_was_reached_through_a_link_still_is() {
    let project = Project::new();
    project.shader("real", &including("lib/k.wgsl"));
    project.write("vendor/v1/k.wgsl", "const VALUE = 4.0;");
    project.write("vendor/v1/util.luau", "return 1");
    project.write("main.luau", format!("require('./lib/util'){SHOW}"));
    for (link, target) in [("a.computeShader", "real"), ("lib", "vendor/v1")] {
        std::os::unix::fs::symlink(project.path(target), project.path(link)).unwrap();
    }
    assert!(
        round_trip(project, &["main.luau"], &["a"])
            .1
            .ends_with("\t4\n")
    );
}

#[test]
fn a_pack_replaces_only_an_earlier_pack_and_only_after_a_good_run() {
    let project = Project::new();
    project.shader("a.computeShader", BODY);
    project.shader("b.computeShader", BODY);
    project.write("main.luau", SHOW);
    let pack =
        |folder, shader| project.compute(&["run", "main.luau", "--pack", folder, "--", shader]);
    let before = files_in(&project.path(""));
    pack("out", "unknown").exits(1);
    pack(".", "a").exits(2).tells("name a new folder");
    pack("main.luau", "a").exits(2).tells("not a folder");
    pack("b.computeShader", "a")
        .exits(2)
        .tells("which no earlier pack put there");
    assert!(files_in(&project.path("")) == before && !project.path("out").exists());

    // The pack is inside the root, and must not give `a` a second folder.
    pack("out", "a").exits(0);
    pack("out", "a").exits(0);
    project
        .compute(&["check", "."])
        .exits(0)
        .prints("checked 2 shaders");
    pack("out", "b").exits(0);
    let packed = files_in(&project.path("out"));
    assert!(
        packed.iter().all(|file| !file.starts_with("a.")),
        "{packed:?}"
    );
    pack("out", "unknown").exits(1);
    assert_eq!(files_in(&project.path("out")), packed);

    project.write("out/b.computeShader/notes.txt", "mine");
    pack("out", "a").exits(2).tells("notes.txt");
    assert_eq!(files_in(&project.path("out")).len(), packed.len() + 1);
}

#[test]
fn a_pack_with_an_edit_is_refused_and_left_whole() {
    let project = Project::new();
    project.shader("a.computeShader", BODY);
    project.write("main.luau", SHOW);
    let pack = || project.compute(&["run", "main.luau", "--pack", "out", "--", "a"]);
    pack().exits(0);
    let read = |file: &str| fs::read_to_string(project.path("out").join(file)).unwrap();
    let contents = || Vec::from_iter(files_in(&project.path("out")).iter().map(|file| read(file)));
    for (file, from, to) in [
        ("a.computeShader/shader.wgsl", "1.0", "2.0"),
        ("compute-pack.json", r#"".""#, r#""a.computeShader""#),
        (
            "compute-pack.json",
            r#""start""#,
            r#""note": "mine", "start""#,
        ),
    ] {
        let packed = read(file);
        project.write(&format!("out/{file}"), packed.replace(from, to));
        let edited = contents();
        pack().exits(2).tells(&format!("{file} was edited"));
        assert_eq!(contents(), edited);
        project.write(&format!("out/{file}"), packed);
    }

    // The edit may come while the script runs.
    project.write("edit.luau", "vfs.write('out/main.luau', '-- mine')");
    let late = project.compute(&["run", "edit.luau", "--pack", "out"]);
    late.exits(1).tells("main.luau was edited");
    assert_eq!(read("main.luau"), "-- mine");

    // Neither an edit to the source nor a deleted file loses anything.
    fs::remove_file(project.path("out/main.luau")).unwrap();
    project.write("a.computeShader/shader.wgsl", BODY.replace("1.0", "3.0"));
    pack().exits(0);
    assert!(read("a.computeShader/shader.wgsl").contains("3.0"));
}

#[test]
fn a_pack_holds_what_was_used_without_being_resolved() {
    let project = Project::new();
    for (name, value) in [
        ("job", "2.0"),
        ("pass", "3.0"),
        ("next", "4.0"),
        ("seen", "5.0"),
    ] {
        project.shader(
            &format!("{name}.computeShader"),
            &BODY.replace("1.0", value),
        );
    }
    project.write("first.wgsl", "const VALUE = 6.0;");
    project.write("flag.txt", "");
    project.write("seen.png", "");
    let script = format!(
        r#"local data = substrate.createBuffer({{ name = "data", size = 4, readback = true }})
        local function show() task.wait() print(data:read():wait():result()[1]) end
        local executor = {{ kind = "compute", shader = "job", buffers = {{ data }}, workgroups = 1 }}
        local job = jobs.register({{ executor = executor }})
        show() job:cancel()
        local pass = renderer.addPass({{ shader = "pass", bind = {{ data = data }}, workgroups = 1 }})
        show() pass:set({{ shader = "next" }})
        show() pass:remove()
        compute.registerShader("own", [[#include "first.wgsl"
        {}]])
        compute.dispatch("own", {{ buffers = {{ data }}, workgroups = 1 }})
        show() compute.destroyShader("own")
        print(asset.inspect("seen").readme, asset.inspect("seen.png").status, vfs.contentVersion("flag.txt") > 0)"#,
        OLD.replace("7.0", "VALUE")
    );
    project.write("main.luau", script);
    let (_, printed) = round_trip(project, &["main.luau"], &[]);
    assert_eq!(printed, "2\n3\n4\n6\nA shader under test.\tabsent\ttrue\n");
}

#[test]
fn a_shader_that_only_a_deprecated_call_named_is_left_behind_with_a_warning() {
    let project = Project::new();
    project.shader("a.computeShader", BODY);
    project.write("main.luau", "compute.compileByName('a')");
    (project
        .compute(&["run", "main.luau", "--pack", "out"])
        .exits(0))
    .tells("the pack lacks 'a'");
    assert_eq!(
        files_in(&project.path("out")),
        ["compute-pack.json", "main.luau"]
    );
}

#[test]
fn files_in_any_letter_case_are_checked_fixed_and_packed() {
    let project = Project::new();
    let file = |name: &str| format!("a.COMPUTESHADER/{name}");
    project.write(&file("Shader.wgsl"), BODY);
    project.write(
        &file("Bindings.YML"),
        "bindings: [{ name: data, kind: Buffer }]",
    );
    project.write(&file("readme.md"), "Stores a one.");
    project.write("main.luau", SHOW);
    let before = project.compute(&["run", "main.luau", "--", "a"]).exits(0);
    assert!(
        before.stdout.ends_with("\t1\n") && !before.stderr.contains("README"),
        "{before:?}"
    );
    (project.compute(&["check", "--fix", "."]).exits(0))
        .prints("wrote a.COMPUTESHADER/Shader.wgsl.meta")
        .prints("0 errors, 0 warnings");

    // Only some file systems can hold names that differ in case alone.
    if !project.path(&file("bindings.yml")).exists() {
        project.write(&file("bindings.yml"), "bindings: []");
        (project.compute(&["check", "."]).exits(1))
            .tells("Bindings.YML and bindings.yml each stand for bindings.yaml");
        // The usual spelling goes before both.
        project.write(&file("bindings.yaml"), "bindings: [{ name: other }]");
        (project.compute(&["check", "."]).exits(1)).tells("unknown identifier `data`");
        for name in ["bindings.yml", "bindings.yaml"] {
            fs::remove_file(project.path(&file(name))).unwrap();
        }
    }

    let (elsewhere, printed) = round_trip(project, &["main.luau"], &["a"]);
    assert_eq!(printed, before.stdout);
    let packed = files_in(&elsewhere.path("moved").join(file("")));
    let names = ["Bindings.YML", "Shader.wgsl", "readme.md"];
    assert_eq!(
        packed,
        names
            .map(|name| [name.to_owned(), format!("{name}.meta")])
            .concat()
    );
}

#[test]
fn a_marked_shader_file_is_checked_and_printed() {
    let project = Project::new();
    project.write("old.shader", OLD);
    project.write("sky.shader", "// @domain: sky\nnot WGSL");
    project
        .compute(&["check", "."])
        .exits(0)
        .prints("checked 1 shader")
        .tells("no old.shader.meta");
    project
        .compute(&["check", "--fix", "old.shader"])
        .exits(0)
        .prints("wrote old.shader.meta");
    project
        .compute(&["wgsl", "old.shader"])
        .exits(0)
        .prints("data[0] = 7.0");
    for command in ["check", "wgsl"] {
        project
            .compute(&[command, "sky.shader"])
            .exits(1)
            .tells("not a compute shader");
    }
    project.write("old.shader", OLD.replace("7.0", "oops"));
    project
        .compute(&["check", "."])
        .exits(1)
        .tells("old.shader:3:");
    project.shader("old.computeShader", BODY);
    project
        .compute(&["check", "."])
        .tells("never used, because old.computeShader has its identity");
}
