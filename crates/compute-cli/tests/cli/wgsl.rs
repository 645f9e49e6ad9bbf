use crate::support::{BINDINGS, BODY, Project};

fn including(path: &str) -> String {
    format!("#include \"{path}\"\n{BODY}")
}

#[test]
fn it_prints_the_declarations_and_the_body() {
    let project = Project::new();
    project.shader("a.computeShader", BODY);
    let outcome = project
        .compute(&["wgsl", "a.computeShader"])
        .exits(0)
        .prints("var<storage, read_write> data: array<f32>;")
        .prints(BODY);
    assert_eq!(outcome.stderr, "");

    for (folder, path) in [
        ("", "./a.computeShader/"),
        ("", "a.computeShader/bindings.yaml"),
        ("a.computeShader", "."),
        ("a.computeShader", "shader.wgsl"),
    ] {
        project
            .compute_in(folder, &["wgsl", path])
            .exits(0)
            .prints(BODY);
    }
}

#[test]
fn files_as_windows_saves_them_give_the_same_text() {
    let folder = "mes effets/flou é.computeShader";
    let files = [
        ("bindings.yaml", format!("# données\n{BINDINGS}")),
        (
            "shader.wgsl",
            format!("// température\n{}", including("../côté.wgsl")),
        ),
        ("../côté.wgsl", "const SIDE = 1; // côté\n".to_owned()),
        ("shader.wgsl.meta", "guid: abc\n".to_owned()),
        (".metadata", "auteur: é\n".to_owned()),
        ("README.md", "Un flou.\n".to_owned()),
    ];
    let wgsl_after = |save: fn(&str) -> Vec<u8>| {
        let project = Project::new();
        for (name, text) in &files {
            project.write(&format!("{folder}/{name}"), save(text));
        }
        project.compute(&["check", "."]).exits(0);
        project
            .compute(&["wgsl", folder])
            .exits(0)
            .prints("// côté")
            .stdout
    };

    let clean = wgsl_after(|text| text.into());
    let saves: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{FEFF}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| {
            let text = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        },
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
    ];
    for save in saves {
        assert_eq!(wgsl_after(save), clean);
    }
}

#[test]
fn a_broken_shader_fails_at_the_authors_line() {
    let project = Project::new();
    project.shader("fx/a.computeShader", &including("../common.wgsl"));
    project.write("fx/common.wgsl", "\nfn f() -> f32 { return nope; }\n");
    project
        .compute(&["wgsl", "fx/a.computeShader"])
        .exits(1)
        .tells("fx/common.wgsl:2:24");
}

#[test]
fn includes_come_from_the_folder_above_and_from_the_scripts_folder() {
    let project = Project::new();
    let folder = "world/shaders/a.computeShader";
    project.write("world/shaders/near.wgsl", "const NEAR = 1;");
    project.write("world/lib/far.wgsl", "const FAR = 1;");
    project.write("private.wgsl", "const PRIVATE = 1;");

    project.shader(folder, &including("near.wgsl"));
    project.compute(&["wgsl", folder]).exits(0).prints("NEAR");

    project.shader(folder, &including("lib/far.wgsl"));
    project
        .compute(&["wgsl", folder])
        .exits(1)
        .tells("(world/shaders)");
    project
        .compute(&["wgsl", folder, "--assets", "world"])
        .exits(0)
        .prints("FAR");
    project.write("world/main.luau", "");
    project.compute(&["wgsl", folder]).exits(0).prints("FAR");
    project
        .compute_in(folder, &["wgsl", "."])
        .exits(0)
        .prints("FAR");

    project.shader(folder, &including("../../../private.wgsl"));
    project
        .compute(&["wgsl", folder])
        .exits(1)
        .tells("outside the asset roots");
}

#[test]
fn a_path_that_is_no_shader_is_a_wrong_call() {
    let project = Project::new();
    project.shader("a.computeShader", BODY);
    project
        .compute(&["wgsl", "b.computeShader"])
        .exits(2)
        .tells("no such file");
    project
        .compute(&["wgsl", "."])
        .exits(2)
        .tells("not a .computeShader folder");
    project
        .compute(&["wgsl", "a.computeShader", "--assets", "gone"])
        .exits(2)
        .tells("gone: no such file");
}

fn specialized_project() -> Project {
    let project = Project::new();
    let body = "@compute @workgroup_size(1)\nfn main() { data_set(0u, sqrt(BODY)); }\n";
    project.shader("a.computeShader", body);
    project.write(
        "a.computeShader/bindings.yaml",
        "bindings: [{ name: data, element: T }]\n\
         specialize:\n\
         - { name: T, options: [f32, vec3<f32>, i32] }\n\
         - { name: BODY, kind: source, default: data_get(0u) }\n",
    );
    project
}

#[test]
fn it_prints_the_variant_that_is_asked_for() {
    let project = specialized_project();
    let wgsl = |choices: &[&str]| {
        let mut args = vec!["wgsl", "a.computeShader"];
        args.extend(choices.iter().flat_map(|choice| ["--specialize", choice]));
        project.compute(&args)
    };
    wgsl(&[]).exits(0).prints("alias T = f32;");
    wgsl(&["T=vec3f", "BODY=T(f32(1 == 2))"])
        .exits(0)
        .prints("alias T = vec3<f32>;")
        .prints("sqrt(T(f32(1 == 2)))");
    wgsl(&["BODY=1.0 + oops"])
        .exits(1)
        .tells("<BODY>:1:7: error");
    wgsl(&["T=bool"]).exits(2).tells("not an option of `T`");
    wgsl(&["U=f32"])
        .exits(2)
        .tells("unknown `specialize` parameter `U`");
    wgsl(&["T"]).exits(2).tells("NAME=VALUE");
}

#[test]
fn check_finds_an_error_in_an_option_that_is_not_the_default() {
    let outcome = specialized_project().compute(&["check", "--json", "."]);
    outcome.exits(1).prints("with T = i32");
}
