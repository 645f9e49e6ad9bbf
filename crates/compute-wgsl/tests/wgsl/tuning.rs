//! Which shaders are widened and gathered, and the text that they then get.

use compute_wgsl::{Compiled, Profile, Shader};

use crate::fixtures::snapshot;
use crate::support::translate;

const KEPT: &str = "determinism: float_order
bindings: [{ name: kept, element: u32, capacity: n, append: true }]";

const ID: &str = "@builtin(global_invocation_id) id: vec3u";

fn kernel(before: &str, size: &str, inputs: &str, statements: &str) -> String {
    format!(
        "{before}\n@compute @workgroup_size({size})\nfn main({inputs}) {{\n    {statements}\n}}\n"
    )
}

fn run(yaml: &str, wgsl: &str) -> Shader {
    Shader::from_text(yaml, wgsl).unwrap().for_run()
}

/// Whether it is widened and what it gathers, and its tuned text, which must compile.
fn tune(shader: &Shader) -> Option<((bool, Vec<String>), String, Compiled)> {
    let mut profile = Profile::portable();
    profile.capabilities |= compute_wgsl::naga::valid::Capabilities::SUBGROUP;
    let generated = shader.generate(&profile).unwrap();
    let tuning = generated.validate(&profile).unwrap().tuning?;
    let tuned = generated.tuned(&tuning).unwrap();
    let compiled = tuned.validate(&profile).unwrap();
    let gathered = tuning.gathered.into_iter().map(|it| it.name).collect();
    Some((
        (tuning.is_wide, gathered),
        tuned.text().to_owned(),
        compiled,
    ))
}

fn choice(yaml: &str, wgsl: &str) -> (bool, Vec<String>) {
    tune(&run(yaml, wgsl)).map(|it| it.0).unwrap_or_default()
}

#[test]
fn tuned_texts_match_their_snapshots() {
    let wgsl = kernel("", "64", ID, "if id.x % 2u == 0u { kept_append(id.x); }");
    let plain = Shader::from_text(KEPT, &wgsl).unwrap();
    for (name, shader) in [("tuned_run", plain.for_run()), ("tuned_dispatch", plain)] {
        let (_, text, compiled) = tune(&shader).unwrap();
        snapshot(name.into(), &text);
        assert!(!compiled.needs_zeroing);
        translate(&compiled);
    }
}

#[test]
fn a_body_that_knows_only_its_id_is_widened() {
    let unreached = "var<workgroup> w: u32; var<private> p: u32;
        fn unused() { w = p; workgroupBarrier(); }";
    for wgsl in [
        kernel("", "1", "", ""),
        kernel("override W = 32u;", "W, 1", ID, "kept_store(id.x, W);"),
        kernel(
            &format!("struct In {{ {ID} }}"),
            "64",
            "it: In",
            "kept_store(it.id.x, 1u);",
        ),
        kernel(unreached, "64", ID, "atomicAdd(&kept_count, 1u);"),
    ] {
        assert!(choice(KEPT, &wgsl).0, "{wgsl}");
    }
    assert!(choice(&format!("workgroup: 64\n{KEPT}"), &kernel("", "64", ID, "")).0);
}

#[test]
fn a_body_that_could_observe_its_workgroup_is_not_widened() {
    let local = "@builtin(local_invocation_id) local: vec3u";
    for wgsl in [
        kernel("", "64", local, ""),
        kernel("", "64", "@builtin(local_invocation_index) lane: u32", ""),
        kernel("", "64", "@builtin(workgroup_id) group: vec3u", ""),
        kernel("", "64", "@builtin(num_workgroups) groups: vec3u", ""),
        kernel("", "64", "@builtin(subgroup_invocation_id) lane: u32", ""),
        kernel(
            &format!("struct In {{ {ID}, {local} }}"),
            "64",
            "it: In",
            "",
        ),
        kernel("", "8, 8", ID, ""),
        kernel("var<workgroup> w: u32;", "64", ID, "w = 1u;"),
        kernel("var<private> p: u32;", "64", ID, "p += 1u;"),
        kernel(
            "fn wait() { loop { storageBarrier(); break; } }",
            "64",
            ID,
            "wait();",
        ),
        kernel("", "64", ID, "kept_store(id.x, subgroupAdd(1u));"),
    ] {
        assert!(!choice(KEPT, &wgsl).0, "{wgsl}");
    }
}

#[test]
fn appends_are_gathered_unless_the_body_could_tell() {
    let helpers = "fn put(v: u32) { kept_append(v); } fn slot() -> u32 { return kept_append(1u); }";
    let gathers = |statements| {
        let wgsl = kernel(helpers, "64", ID, &format!("put(id.x); {statements}"));
        choice(KEPT, &wgsl).1 == ["kept"]
    };
    for statements in [
        "",
        "_ = kept_append(kept_len());",
        "put(arrayLength(&kept));",
    ] {
        assert!(gathers(statements), "{statements}");
    }
    for statements in [
        "put(kept_append(1u));",
        "if kept_append(1u) > 9u { return; }",
        "switch kept_append(1u) { default: {} }",
        "slot();",
        "kept_store(0u, 1u);",
        "kept_set(0u, 1u);",
        "kept_set_count(0u);",
        "put(kept_get(0u));",
        "let all = &kept; (*all)[arrayLength(all) - 1u] = 1u;",
        "put(atomicLoad(&kept_count));",
        "atomicMax(&kept_count, 1u);",
    ] {
        assert!(!gathers(statements), "{statements}");
    }
}

#[test]
fn an_append_function_of_the_authors_own_is_left_alone() {
    let wgsl = kernel("fn kept_append(v: u32) {}", "64", ID, "kept_append(1u);");
    assert!(
        choice(&KEPT.replace("float_order", "exact"), &wgsl)
            .1
            .is_empty()
    );
}

#[test]
fn gathering_takes_only_the_workgroup_memory_that_is_free() {
    let with = |words: u32, size| {
        let memory = format!("var<workgroup> w: array<u32, {words}>;");
        tune(&run(
            KEPT,
            &kernel(&memory, size, ID, "kept_append(w[id.x]);"),
        ))
    };
    let (_, text, compiled) = with(4000, "256").unwrap();
    assert!(text.contains("zero_staged_kept: array<u32, 84u>"), "{text}");
    assert!(compiled.needs_zeroing);
    assert!(with(4090, "256").is_none());
    assert!(with(1, "8").is_none());
}
