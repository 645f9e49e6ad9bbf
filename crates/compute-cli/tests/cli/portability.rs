//! A shader that WebGPU refuses fails `compute check`, and runs with one warning.

use crate::support::Project;

const SHADER: &str = "@compute @workgroup_size(2)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= data_len() { return; }
    workgroupBarrier();
    data[id.x] = 7.0;
}";

const CALLS: &str = r#"
local probe = asset.resolve("probe", "computeShader")
local data = probe:createBuffer("data", { type = "f32", len = 2, readback = true })
probe:dispatch({ buffers = { data }, workgroups = { 1 } })
assert(data:read():wait():result()[2] == 7)
probe:launch({ data = data })
assert(data:read():wait():result()[2] == 7)
"#;

#[test]
fn a_divergent_barrier_fails_the_check_and_warns_once_in_a_run() {
    let project = Project::new();
    project.shader("probe.computeShader", SHADER);
    project.write("main.test.luau", CALLS);
    (project.compute(&["check", "."]).exits(1))
        .tells("shader.wgsl:4:5: error: `workgroupBarrier` is in control flow that is not uniform");
    for command in [
        &["run", "main.test.luau", "--deny-failures"][..],
        &["test", "."],
    ] {
        let stderr = project.compute(command).exits(0).stderr;
        let warning = "'probe' runs, but WebGPU would refuse it: ";
        assert_eq!(stderr.matches(warning).count(), 1, "{stderr}");
        assert!(
            stderr.contains("shader.wgsl:4:5: `workgroupBarrier`"),
            "{stderr}"
        );
    }
}
