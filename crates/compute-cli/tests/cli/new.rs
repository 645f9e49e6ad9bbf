use crate::support::Project;

#[test]
fn a_new_shader_checks_clean() {
    let project = Project::new();
    project
        .compute(&["new", "mes effets/flou é"])
        .exits(0)
        .prints("flou é.computeShader");
    assert_eq!(project.compute(&["check", "."]).exits(0).stderr, "");
    project
        .compute(&["wgsl", "mes effets/flou é.computeShader"])
        .exits(0)
        .prints("params.scale");
}

#[test]
fn the_script_in_its_readme_runs() {
    let project = Project::new();
    project.compute(&["new", "flou é"]).exits(0);
    let readme = std::fs::read_to_string(project.path("flou é.computeShader/README.md")).unwrap();
    let block = readme.split("```").nth(1).unwrap();
    project.write("main.luau", block.strip_prefix("luau").unwrap());
    let outcome = project.compute(&["run", "main.luau"]).exits(0);
    assert_eq!(outcome.stdout, "10 20 30 40\n");
}

#[test]
fn a_dispatch_with_spare_ids_passes_the_checks() {
    let project = Project::new();
    project.compute(&["new", "scale"]).exits(0);
    project.write(
        "scale.test.luau",
        r#"local scale = asset.resolve("scale", "computeShader")
        local data = scale:createBuffer("data", { type = "f32", len = 65, readback = true })
        data:write(table.create(65, 3))
        scale:dispatch({ buffers = { data }, workgroups = { 2 } })
        require("@builtin::modules.expect").equal(data:read():wait():result(), table.create(65, 6))"#,
    );
    project.compute(&["test", "."]).exits(0);
}

#[test]
fn it_never_overwrites() {
    let project = Project::new();
    project.write("blur.computeShader/shader.wgsl", "mine");
    project
        .compute(&["new", "blur"])
        .exits(1)
        .tells("blur.computeShader already exists");
    let body = std::fs::read_to_string(project.path("blur.computeShader/shader.wgsl"));
    assert_eq!(body.unwrap(), "mine");
}

#[test]
fn a_bad_name_is_a_wrong_call() {
    for name in ["", ".", "@mine"] {
        Project::new().compute(&["new", name]).exits(2);
    }
}

#[test]
fn it_sets_an_editor_up_with_files_that_exist() {
    let project = Project::new();
    project.write("game/main.luau", "");
    for (name, root) in [("fx/blur", "game"), ("../other/blur", "other")] {
        assert_eq!(
            project.compute_in("game", &["new", name]).exits(0).stderr,
            ""
        );
        let read = |path: &str| std::fs::read_to_string(project.path(root).join(path)).unwrap();
        let settings: serde_json::Value =
            serde_json::from_str(&read(".vscode/settings.json")).unwrap();
        let schema = settings["yaml.schemas"]
            .as_object()
            .unwrap()
            .keys()
            .next()
            .unwrap();
        assert_eq!(read(schema), compute::schema::json_schema());
        let definitions = settings["luau-lsp.types.definitionFiles"]
            .as_object()
            .unwrap()
            .values();
        let texts = definitions.map(|path| read(path.as_str().unwrap()));
        assert!(texts.eq(compute::luau::definitions().map(|(_, text)| text)));
    }
}

#[test]
fn it_leaves_an_editors_own_settings_alone_and_says_once_what_to_add() {
    let project = Project::new();
    project.write(".vscode/settings.json", "// mine");
    project
        .compute(&["new", "a"])
        .exits(0)
        .tells("add what .compute/settings.json holds");
    assert_eq!(project.compute(&["new", "b"]).exits(0).stderr, "");
    let settings = std::fs::read_to_string(project.path(".vscode/settings.json"));
    assert_eq!(settings.unwrap(), "// mine");
}
