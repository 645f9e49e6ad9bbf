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

/// Whether a body with these statements is widened and gathered. It is both or neither.
fn is_tuned(statements: &str) -> bool {
    let yaml = "determinism: float_order
bindings:
  - { name: kept, element: u32, capacity: n, append: true }
  - { name: flags, element: atomic<u32> }
  - { name: data, element: u32 }
  - { name: unwritten, element: u32 }";
    let helpers = "fn flag() -> u32 { return atomicLoad(&flags[0]); }
        fn fetch(into: ptr<function, u32>) { *into = flag(); }
        fn halve(it: ptr<function, u32>) { *it /= 2u; }
        fn wait() { while flag() == 0u {} }
        fn unreached() { wait(); }";
    let body = format!(
        "kept_append(1u); data[id.x] = 1u; atomicStore(&flags[id.x], 1u);
        let p = &flags[0]; var v = id.x; {}",
        statements.replace("CAS", "atomicCompareExchangeWeak")
    );
    let wgsl = kernel(helpers, "64", ID, &body);
    let (is_wide, gathered) = choice(yaml, &wgsl);
    assert_eq!(is_wide, gathered == ["kept"], "{statements}");
    let dispatched = tune(&Shader::from_text(yaml, &wgsl).unwrap());
    assert_eq!(is_wide, dispatched.is_some(), "{statements}");
    is_wide
}

#[test]
fn a_body_that_may_wait_for_another_invocation_is_not_tuned() {
    for statements in [
        "while atomicLoad(p) == 0u {}",
        "while atomicAdd(p, 0u) == 0u {}",
        "while atomicExchange(p, 1u) == 1u {}",
        "while data[id.x + 1u] == 0u {}",
        "while data_get(id.x + 1u) == 0u {}",
        "wait();",
        "for (var i = 0; i < 2; i++) { wait(); }",
        "loop { if flag() == 1u { return; } }",
        "loop { if flag() == 0u { continue; } break; }",
        "loop { switch flag() { case 0u: { continue; } default: {} } break; }",
        "loop { continuing { break if flag() == 1u; } }",
        "while v == 0u { v = max(flag(), 0u); }",
        "while v == 0u { if flag() == 1u { v = 1u; } }",
        "while v == 0u { fetch(&v); }",
        "while v == 0u { v = unwritten[flag()]; }",
        "while v == 0u { for (var i = 0u; i < flag(); i++) { v++; } }",
        "var late = 0u; while v == 0u { v = late; late = flag(); }",
        "while v < 9u && flag() == 0u {}",
        // Locks.
        "while !CAS(p, 0u, 1u).exchanged {}",
        "v = atomicLoad(p); loop { if CAS(p, v, 1u).exchanged { break; } }",
        "let old = atomicLoad(p); loop { if CAS(p, old, 1u).exchanged { break; } }",
        "loop { if CAS(p, atomicLoad(&flags[1]), 1u).exchanged { break; } }",
        "loop { let old = atomicLoad(p); if old == 0u { if CAS(p, old, 1u).exchanged { break; } } }",
        "loop { let old = atomicLoad(p); if old == 1u { continue; } if CAS(p, old, 1u).exchanged { break; } }",
        "loop { let r = CAS(p, v, v | 1u); if r.exchanged { break; } v = r.old_value & ~1u; }",
        "loop { let r = CAS(p, v, 1u); if r.exchanged { break; } v = r.old_value; halve(&v); }",
        "loop { let r = CAS(p, v, 1u); if r.exchanged { break; } if r.old_value > 1u { v = r.old_value; } }",
        "loop { let r = CAS(p, v, v); if r.exchanged && v == 1u { break; } v = r.old_value; }",
        "loop { let r = CAS(p, v, v); if !r.exchanged { break; } v = r.old_value; }",
        "var i = 0u; loop { let r = CAS(&flags[i], v, 1u); if r.exchanged { break; } v = r.old_value; i ^= 1u; }",
    ] {
        assert!(!is_tuned(statements), "{statements}");
    }
}

#[test]
fn loops_that_end_by_themselves_are_tuned() {
    for statements in [
        "for (var i = 0u; i < data_len(); i++) { v += data_get(i) + flag(); }",
        "for (var i = 0u; i < zero_n(); i++) { if data[i] == 0u { continue; } atomicAdd(p, 1u); }",
        "let n = flag(); for (var i = 0u; i < n; i++) { kept_append(data[i]); }",
        "while unwritten[v] != v { v = unwritten[v]; }",
        "while v > 0u { halve(&v); data[v] += 1u; }",
        "for (var i = 0; i < 4; i++) { switch flag() { case 0u: { break; } default: { v++; } } }",
        // Retries.
        "loop { let old = atomicLoad(p); if CAS(p, old, old * 2u).exchanged { break; } }",
        "loop { let old = atomicLoad(&flags[id.x % 4u]); if CAS(&flags[id.x % 4u], old, 1u).exchanged { return; } }",
        "loop { let old = atomicLoad(&flags[v]); if CAS(&flags[v], old, 1u).exchanged { break; } }",
        "loop { if v > 9u { break; } let r = CAS(&flags[id.x], v, 9u); if r.exchanged { break; } v = r.old_value; }",
        "loop { let r = CAS(p, v, v + 1u); v = r.old_value; continuing { break if r.exchanged; } }",
        "for (var i = 0; i < 4; i++) { while !CAS(p, v, v + 1u).exchanged { v = atomicLoad(p); } }",
    ] {
        assert!(is_tuned(statements), "{statements}");
    }
}

#[test]
fn a_wait_through_private_or_workgroup_memory_is_not_gathered() {
    let before = "var<private> seen: u32; var<workgroup> ready: atomic<u32>;
        fn look() { seen = atomicLoad(&ready); } fn has_seen() -> bool { return seen > 0u; }";
    for (statements, is_gathered) in [
        ("look(); if has_seen() { return; }", true),
        ("while !has_seen() { look(); }", false),
        ("while atomicLoad(&ready) == 0u {}", false),
    ] {
        let body = format!("kept_append(1u); atomicStore(&ready, 1u); {statements}");
        let (_, gathered) = choice(KEPT, &kernel(before, "64", ID, &body));
        assert_eq!(gathered == ["kept"], is_gathered, "{statements}");
    }
}
