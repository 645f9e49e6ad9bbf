//! `--memory-log` and `compute report`.

use std::fs;

use crate::support::{BODY, Project};

const LEAKY: &str = r#"
local fill = asset.resolve("fill", "computeShader")
local function make(name, len)
    local made = fill:createBuffer(name, { type = "f32", len = len })
    -- Once its key has been read, only `destroy` frees it.
    return made.key and made
end
make("forgotten\n\27[31m", 512)
for frame = 1, 40 do
    local spike = frame == 17 and make("spike", 2 ^ 18)
    fill:dispatch({ buffers = { make("drip", 256) }, workgroups = { 1 } })
    if spike then spike:destroy() end
    task.wait()
end
fill:usage()
local memory = renderer.gpuMemory()
print(memory.compute, memory.pools, memory.staging, compute.memoryReport().allocator.paddedBytes)
"#;

fn leaky() -> Project {
    let project = Project::new();
    project.shader("fill.computeShader", BODY);
    project.write("main.luau", LEAKY);
    project
}

fn run_logged(project: &Project) -> crate::support::Outcome {
    project.compute(&[
        "run",
        "main.luau",
        "--portable",
        "--memory-log",
        "memory.jsonl",
    ])
}

#[test]
fn a_report_gives_the_peak_the_growth_and_the_leaks_of_a_run() {
    let project = leaky();
    run_logged(&project).exits(0);
    let no_gpu = |mut command: std::process::Command| {
        crate::support::Outcome::of(command.env("WGPU_BACKEND", "none"))
    };
    let report = (no_gpu(project.command(&["report", "memory.jsonl"])).exits(0))
        .prints("At the end: 42.00 KiB in 41 resources.")
        .prints("Peak: 1.02 MiB in frame 17.")
        .prints("    1.00 MiB          1  fill::spike\n   17.00 KiB         17  fill::drip\n")
        .prints("   40.00 KiB         40  fill::drip: ")
        .prints("    2.00 KiB          1  fill::forgotten\\n\\u001b[31m: never used\n");
    assert_eq!(report.stderr, "");
    let growth = report.stdout.split("\n\n").nth(2).unwrap().lines().skip(2);
    let counts = growth.map(|row| row.split_whitespace().nth(1).unwrap().parse().unwrap());
    let counts = Vec::<u64>::from_iter(counts);
    assert!(
        counts.is_sorted() && counts[0] < 41 && counts.ends_with(&[41]),
        "{report:#?}"
    );
}

#[test]
fn meshes_that_pile_up_are_one_leak() {
    let project = Project::new();
    let script = "for _ = 1, 30 do
        print(renderer.mesh.create({ positions = table.create(9, 0), layout = 'packed' }).guid)
        task.wait()
    end";
    project.write("main.luau", script);
    run_logged(&project).exits(0);
    (project.compute(&["report", "memory.jsonl"]).exits(0))
        .prints("2.81 KiB         30  mesh-*::vertices: piled up through the run");
}

#[test]
fn logging_is_off_by_default_and_changes_no_allocation() {
    let project = leaky();
    let plain = project
        .compute(&["run", "main.luau", "--portable"])
        .exits(0);
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 2);
    assert_eq!(run_logged(&project).exits(0).stdout, plain.stdout);
}

#[test]
fn a_log_cut_off_in_a_line_reports_what_came_before() {
    let project = leaky();
    run_logged(&project).exits(0);
    let log = fs::read_to_string(project.path("memory.jsonl")).unwrap();
    let cut = &log[..log.find("drip#11").unwrap()];
    project.write("cut.jsonl", cut);
    (project.compute(&["report", "cut.jsonl"]).exits(0))
        .prints("At the end: 12.00 KiB in 11 resources.")
        .tells(&format!(
            "cut.jsonl:{}: the log is cut off",
            cut.lines().count()
        ));
}

#[test]
fn a_run_that_fails_still_leaves_its_log() {
    let project = leaky();
    project.write("main.luau", format!("{LEAKY}error('oops')"));
    run_logged(&project).exits(1).tells("oops");
    (project.compute(&["report", "memory.jsonl"]).exits(0))
        .prints("in 41 resources")
        .prints("[31m: never used");

    let at_once = "substrate.createBuffer({ name = 'a', type = 'u32', len = 256 }) error('oops')";
    project.write("main.luau", at_once);
    run_logged(&project).exits(1);
    (project.compute(&["report", "memory.jsonl"]).exits(0)).prints("Peak: 1.00 KiB");
}

#[test]
fn a_log_that_never_took_stock_does_not_rule_leaks_out() {
    let project = Project::new();
    project.write("main.luau", "");
    run_logged(&project).exits(0);
    (project.compute(&["report", "memory.jsonl"]).exits(0)).prints("Likely leaks: none");
    let log = fs::read_to_string(project.path("memory.jsonl")).unwrap();
    project.write("cut.jsonl", &log[..log.find("stock").unwrap()]);
    (project.compute(&["report", "cut.jsonl"]).exits(0)).prints("does not say what was idle");
}

#[test]
fn only_an_earlier_log_is_replaced_and_only_a_log_is_reported() {
    let project = leaky();
    run_logged(&project).exits(0);
    run_logged(&project).exits(0);
    (project.compute(&["run", "main.luau", "--memory-log", "main.luau"]))
        .exits(2)
        .tells("main.luau: this file is not a memory log");
    assert_eq!(
        fs::read_to_string(project.path("main.luau")).unwrap(),
        LEAKY
    );
    (project
        .compute(&["run", "main.luau", "--memory-log", "no/folder"])
        .exits(2))
    .tells("no/folder");
    (project.compute(&["report", "main.luau"]).exits(1)).tells("main.luau: line 1: this is not");
    (project.compute(&["report", "."]).exits(2)).tells("this is a folder");
    (project.compute(&["report", "absent"]).exits(2)).tells("absent: ");
}

#[test]
fn the_inspector_serves_the_reports_sums_and_what_could_be_given_back() {
    let project = leaky();
    project.write(
        "main.luau",
        format!("{LEAKY}task.wait() task.wait() print('idle')"),
    );
    let mut run = crate::inspected::Inspected::start(&project, &["main.luau", "--watch"]);
    run.printed("idle");
    let memory = run.json("/api/memory");
    assert_eq!(memory["allocatedBytes"], 42 * 1024);
    assert_eq!(memory["reclaimableBytes"], 41 * 1024);
    assert_eq!(memory["byFormat"]["f32"]["count"], 41);
    assert_eq!(memory["reclaimable"][0]["reclaimable"], "neverUsed");
    assert_eq!(memory["reclaimable"][39]["reclaimable"], "superseded");
}
