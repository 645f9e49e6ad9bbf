//! `--memory-budget`.

use crate::support::{BODY, Project};

#[test]
fn a_script_that_hoards_memory_is_stopped_at_its_own_line() {
    let project = Project::new();
    project.shader("fill.computeShader", BODY);
    project.write(
        "main.luau",
        r#"local fill = asset.resolve("fill", "computeShader")
        local function make() return fill:createBuffer("hoard", { size = 2 ^ 18 }) end
        local kept = { make(), make(), make(), make() }
        print(pcall(fill.createStorageTexture2D, fill, "target", { width = 1, height = 1, format = "r32f" }))
        kept[1]:destroy()
        print(make().key:match("hoard.*"))
        task.wait()
        print(renderer.gpuMemory().compute)
        while true do make() end"#,
    );
    (project.compute(&["run", "main.luau", "--memory-budget", "1MiB"]).exits(1))
        .prints("'target' would take 4 bytes")
        .prints("hoard#5\n1048576\n")
        .tells("main.luau:2: ")
        .tells("'hoard' would take 262144 bytes, and resources already hold 1048576 of the memory budget of 1048576");
    (project
        .compute(&["run", "main.luau", "--memory-budget", "lots"])
        .exits(2))
    .tells("expected a number of bytes");
}

#[test]
fn a_budget_takes_units_and_nothing_else() {
    let project = Project::new();
    project.shader("fill.computeShader", BODY);
    project.write(
        "main.luau",
        r#"local fill = asset.resolve("fill", "computeShader")
        fill:createBuffer("large", { size = 2 ^ 21 })"#,
    );
    let run = |size| project.compute(&["run", "main.luau", &format!("--memory-budget={size}")]);
    for (size, bytes) in [
        ("4096", 4096),
        ("64k", 64 << 10),
        ("1.5 M", 3 << 19),
        ("512KiB", 512 << 10),
        ("1.5 MB", 1_500_000),
    ] {
        let refusal = format!("the memory budget of {bytes}");
        run(size).exits(1).tells(&refusal);
    }
    for size in ["512MiB", "1.5GB", "99999999T"] {
        run(size).exits(0);
    }
    for size in [
        "",
        "-1",
        "-1M",
        "1.5",
        "MiB",
        "12 parsecs",
        "1e3",
        "nan",
        "1é",
    ] {
        run(size).exits(2).tells("expected a number of bytes");
    }
}
