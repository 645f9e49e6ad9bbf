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
