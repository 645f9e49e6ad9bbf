//! Input far past each limit is refused by name, in a process whose memory and CPU time are capped.

use std::io;
use std::os::unix::process::CommandExt;

use crate::support::{BODY, Outcome, Project};

/// Many times what a debug build takes, and far less than the input would without its limit.
const CPU_SECONDS: u64 = 60;

/// Checking needs no GPU. The compiler's stack is most of this.
const CHECK_BYTES: u64 = 1 << 30;

/// The largest limit is 2 GiB, and a driver reserves much that it never touches.
const RUN_BYTES: u64 = 4 << 30;

fn capped(project: &Project, bytes: u64, args: &[&str]) -> Outcome {
    let cap = move || {
        for (resource, most) in [
            (libc::RLIMIT_DATA, bytes),
            (libc::RLIMIT_CPU, CPU_SECONDS),
            (libc::RLIMIT_CORE, 0),
        ] {
            let limit = libc::rlimit {
                rlim_cur: most,
                rlim_max: most,
            };
            // SAFETY: `limit` outlives the call.
            if unsafe { libc::setrlimit(resource, &limit) } != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    };
    let mut command = project.command(args);
    // SAFETY: `cap` only makes system calls, and allocates nothing.
    unsafe { command.pre_exec(cap) };
    Outcome::of(&mut command)
}

#[track_caller]
fn check_refuses(project: &Project, told: &str) {
    let outcome = capped(project, CHECK_BYTES, &["check", "a.computeShader"]);
    let outcome = outcome.exits(1).tells(told);
    assert!(outcome.stderr.len() < 10_000, "{}", outcome.stderr.len());
}

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

/// A file that takes no room on the disk.
fn write_huge(project: &Project, path: &str) {
    let file = std::fs::File::create(project.path(path)).unwrap();
    file.set_len(16 << 30).unwrap();
}

#[test]
fn bindings_yaml_is_bounded() {
    let project = Project::new();
    project.shader("a.computeShader", BODY);
    let entries = repeated(25_600, |index| format!("  - {{ name: n{index} }}\n"));
    for (yaml, told) in [
        (format!("bindings:\n{entries}"), "256"),
        (
            format!("bindings: [{{ name: data }}]\nparams:\n{entries}"),
            "256",
        ),
    ] {
        project.write("a.computeShader/bindings.yaml", yaml);
        check_refuses(&project, told);
    }
    write_huge(&project, "a.computeShader/bindings.yaml");
    check_refuses(&project, "1048576");
}

#[test]
fn wgsl_is_bounded_after_includes_and_substitution() {
    let project = Project::new();
    project.shader("a.computeShader", BODY);
    write_huge(&project, "a.computeShader/shader.wgsl");
    check_refuses(&project, "4194304");

    let includes = repeated(40, |index| format!("#include \"wide{index}.wgsl\"\n"));
    project.shader("a.computeShader", &(includes + BODY));
    for index in 0..40 {
        project.write(
            &format!("a.computeShader/wide{index}.wgsl"),
            format!("//{}", "x".repeat(1 << 20)),
        );
    }
    check_refuses(&project, "max_bytes");

    // It would come to 50 GB.
    let text = "1.0 + ".repeat(83_000) + "1.0";
    let uses = "data[0] = TEXT;".repeat(100_000);
    project.shader("a.computeShader", &BODY.replace("data[0] = 1.0;", &uses));
    let yaml = format!(
        "bindings: [{{ name: data }}]\nspecialize: [{{ name: TEXT, kind: source, default: '{text}' }}]"
    );
    project.write("a.computeShader/bindings.yaml", yaml);
    check_refuses(&project, "max_bytes");
}

#[test]
fn includes_and_expressions_are_bounded_in_depth() {
    let project = Project::new();
    project.shader("a.computeShader", &format!("#include \"0.wgsl\"\n{BODY}"));
    for depth in 0..1000 {
        let next = format!("#include \"{}.wgsl\"\n", depth + 1);
        project.write(&format!("a.computeShader/{depth}.wgsl"), next);
    }
    check_refuses(&project, "max_include_depth");

    for (expression, limit) in [
        ("data[1] + ".repeat(300_000) + "1.0", "max_expression_depth"),
        (
            "(".repeat(300_000) + "1.0" + &")".repeat(300_000),
            "max_nesting",
        ),
        (
            "1.0; data[0] = data[1] + ".repeat(100_000) + "1.0",
            "max_scope_work",
        ),
    ] {
        project.shader("a.computeShader", &BODY.replace("1.0", &expression));
        check_refuses(&project, limit);
    }
}

/// Each flood of `scripts/flood.luau`, and what its refusal says.
macro_rules! floods {
    ($($test:ident: $flood:literal => $told:literal,)*) => {$(
        #[test]
        fn $test() {
            flood($flood).exits(1).tells("main.luau:").tells($told);
        }
    )*};
}

floods! {
    queued_calls_are_bounded: "dispatches" => "`queued_calls`",
    a_dispatchs_list_is_bounded: "wideDispatches" => "at most 1024 entries",
    a_dispatchs_keys_are_bounded: "longKeys" => "at most 2048",
    a_dispatchs_param_names_are_bounded: "longParams" => "at most 2048",
    large_dispatches_are_bounded: "largeDispatches" => "`queued_bytes`",
    queued_reads_are_bounded: "reads" => "`queued_bytes`",
    short_lived_buffers_are_bounded: "shortLivedBuffers" => "`queued_bytes`",
    compiles_are_bounded: "compiles" => "`programs`",
    registered_text_is_bounded: "edits" => "`kept_bytes`",
    variants_are_bounded: "variants" => "at most 1024 variants",
    a_variants_text_is_bounded: "longVariants" => "`max_bytes`",
    jobs_are_bounded: "jobs" => "`kept_bytes`",
    passes_are_bounded: "passes" => "`kept_bytes`",
    memory_reports_are_bounded: "reports" => "`reports`",
    script_memory_is_bounded: "memory" => "scripts may use at most 1073741824 bytes",
}

fn flood(name: &str) -> Outcome {
    let project = Project::new();
    project.shader("a.computeShader", BODY);
    project.shader("kernel.computeShader", &BODY.replace("1.0", "f32(VALUE)"));
    project.write(
        "kernel.computeShader/bindings.yaml",
        "bindings: [{ name: data }]\nspecialize: [{ name: VALUE, kind: source, default: '1' }]",
    );
    project.write("main.luau", include_str!("scripts/flood.luau"));
    capped(&project, RUN_BYTES, &["run", "main.luau", "--", name])
}

#[test]
fn status_records_and_messages_keep_the_newest() {
    let project = Project::new();
    project.shader("a.computeShader", BODY);
    project.shader(
        "loud.computeShader",
        "@compute @workgroup_size(64) fn main() { zero_print(\"x\"); data[0] = 1.0; }",
    );
    let script = r#"
        local a, loud = asset.resolve("a"), asset.resolve("loud")
        for index = 1, 20000 do a:dispatch({ buffers = { `absent {index}` }, workgroups = 1 }) end
        local data = loud:createBuffer("data", { size = 4, readback = true })
        for _ = 1, 100 do loud:dispatch({ buffers = { data }, workgroups = 100 }) end
        a:usage()
        data:read():wait()
        local records, messages, dropped = a:status(), compute.messages()
        print(#records, records[#records].target, #messages, #messages + dropped)"#;
    project.write("main.luau", script);
    let outcome = capped(&project, RUN_BYTES, &["run", "main.luau", "--checked"]);
    // The first 512 of the listed failures lost their records, and with them the only way to be seen.
    (outcome.exits(1).prints("1024\tabsent 20000\t4096\t640000"))
        .tells("never saw that dispatch 1 of 'a' ")
        .tells("and 504 more failures");
}
