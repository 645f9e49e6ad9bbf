use serde_json::{Value, json};

use crate::support::{BODY, Project};

const BROKEN: &str = "@compute @workgroup_size(1)\nfn main() { data[0] = nope; }\n";

fn one_good_one_broken() -> Project {
    let project = Project::new();
    project.shader("world/good.computeShader", BODY);
    project.shader("world/fx/bad.computeShader", BROKEN);
    project
}

#[test]
fn an_error_names_the_file_as_the_user_would() {
    let project = one_good_one_broken();
    for (folder, path, file) in [
        ("", ".", "\nworld/fx/bad.computeShader/shader.wgsl"),
        ("", "./world/", "\nworld/fx/bad.computeShader/shader.wgsl"),
        (
            "world/fx",
            "bad.computeShader/README.md",
            "\nbad.computeShader/shader.wgsl",
        ),
        (
            "world/fx/bad.computeShader",
            ".",
            "\n../bad.computeShader/shader.wgsl",
        ),
    ] {
        project
            .compute_in(folder, &["check", path])
            .exits(1)
            .tells(&format!("{file}:2:23: error: "))
            .prints("1 error,");
    }
}

#[test]
fn only_the_shaders_under_the_paths_are_checked_and_each_once() {
    let good = "world/good.computeShader";
    one_good_one_broken()
        .compute(&[
            "check",
            good,
            "world/good.computeShader/shader.wgsl",
            "--assets",
            "world",
        ])
        .exits(0)
        .prints("checked 1 shader: 0 errors, 1 warning\n");
}

#[test]
fn a_missing_path_is_a_wrong_call_and_an_empty_one_fails() {
    let project = Project::new();
    project.shader("full/a.computeShader", BODY);
    project.write("empty/notes.txt", "");
    project
        .compute(&["check", "full", "gone"])
        .exits(2)
        .tells("gone: no such file");
    project
        .compute(&["check", "empty/notes.txt"])
        .exits(2)
        .tells("not in a .computeShader");
    project
        .compute(&["check", "full", "empty"])
        .exits(1)
        .tells("empty:1:1: error: no .computeShader folder");
}

#[test]
fn assets_adds_roots_for_includes() {
    let project = Project::new();
    project.shader(
        "world/a.computeShader",
        &format!("#include \"noise.wgsl\"\n{BODY}"),
    );
    project.write("lib/noise.wgsl", "const SEED = 1;");
    project
        .compute(&["check", "world"])
        .exits(1)
        .tells("noise.wgsl");
    project
        .compute(&["check", "world", "--assets", "lib"])
        .exits(0);
}

#[test]
fn json_is_all_there_is_on_either_stream() {
    let outcome = one_good_one_broken()
        .compute(&["check", "world", "--json"])
        .exits(1);
    assert_eq!(outcome.stderr, "");
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(report["ok"], false);
    assert_eq!(
        report["shaders"],
        json!([
            { "identity": "bad", "folder": "world/fx/bad.computeShader", "ok": false },
            { "identity": "good", "folder": "world/good.computeShader", "ok": true },
        ])
    );
    let diagnostics = report["diagnostics"].as_array().unwrap();
    let places: Vec<_> = (diagnostics.iter())
        .map(|row| json!([row["severity"], row["file"], row["line"], row["column"]]))
        .collect();
    assert_eq!(
        places,
        [
            json!(["error", "world/fx/bad.computeShader/shader.wgsl", 2, 23]),
            json!(["warning", "world/fx/bad.computeShader", 1, 1]),
            json!(["warning", "world/good.computeShader", 1, 1]),
        ]
    );
    assert!(diagnostics[0]["message"].as_str().unwrap().contains("nope"));
}

#[test]
fn only_fix_writes_and_only_under_the_paths() {
    let project = one_good_one_broken();
    let good = "world/good.computeShader";
    let has_sidecar = |folder: &str| project.path(folder).join("shader.wgsl.meta").exists();
    project.compute(&["check", good]).exits(0).tells("--fix");
    assert!(!has_sidecar(good));

    let fixed = project.compute(&["check", good, "--fix"]).exits(0);
    assert_eq!(
        fixed
            .prints("wrote world/good.computeShader/shader.wgsl.meta")
            .stderr,
        ""
    );
    assert!(has_sidecar(good));
    assert!(!has_sidecar("world/fx/bad.computeShader"));
}

#[test]
fn an_expression_that_would_overflow_the_stack_is_an_error() {
    let project = Project::new();
    for (terms, code) in [(2_000, 0), (100_000, 1)] {
        let sum = vec!["data[1]"; terms].join(" + ");
        project.shader("a.computeShader", &BODY.replace("1.0", &sum));
        project.compute(&["check", "."]).exits(code);
    }
}

#[test]
fn tuning_is_explained_for_each_entry_point_that_compiles() {
    let project = one_good_one_broken();
    let body = "var<workgroup> seen: f32;
@compute @workgroup_size(64) fn spin() {
    while data[0] < 1.0 { seen += 1.0; }
}
@compute @workgroup_size(64) fn main() { data[0] = 1.0; }";
    project.shader("world/good.computeShader", body);
    (project.compute(&["check", ".", "--tuning"]).exits(1))
        .prints("tuning of good (spin):\n")
        .prints("  loop guards  no   kept at world/good.computeShader/shader.wgsl:3, where ")
        .prints("  shape        no   the shader uses workgroup memory")
        .prints("tuning of good (main):\n");
    let outcome = project.compute(&["check", ".", "--tuning", "--json"]);
    let tuning = serde_json::from_str::<Value>(&outcome.stdout).unwrap()["tuning"].take();
    assert_eq!(tuning.as_array().map(Vec::len), Some(2));
    let shape = &tuning[1]["passes"][2];
    assert_eq!(
        (&shape["pass"], &shape["applies"]),
        (&json!("shape"), &json!(true))
    );
}
