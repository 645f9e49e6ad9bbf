//! What WebGPU refuses and naga does not: the errors, and the chains that explain them.

use compute_wgsl::naga::valid::Capabilities;
use compute_wgsl::{Diagnostic, Ids, Limits, Profile, Shader};

use crate::support::{DATA, Folder, only_error};

/// A shader with `top` on line 1 and `body` from line 3, inside `main`.
fn program(top: &str, body: &str) -> String {
    format!(
        "{top}\n@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u, \
         @builtin(workgroup_id) group: vec3u) {{\n{body}\n}}\n"
    )
}

fn found(shader: &Shader) -> Vec<Diagnostic> {
    let mut profile = Profile::portable();
    profile.capabilities |= Capabilities::SUBGROUP;
    shader.compile(&profile).unwrap().unportable
}

fn found_in(top: &str, body: &str) -> Vec<Diagnostic> {
    found(&Shader::from_text(DATA, &program(top, body)).unwrap())
}

/// The shader as each kind of call compiles it.
fn for_every_call(shader: &Shader) -> [Shader; 5] {
    let signature = shader.signature(&Profile::portable()).unwrap();
    [
        shader.clone(),
        shader.for_run(),
        signature.shader(Ids::Workgroups),
        signature.shader(Ids::Extent),
        signature.shader(Ids::LiveRow),
    ]
}

#[test]
fn each_error_gives_its_chain_in_the_authors_files_under_every_kind_of_call() {
    let library = "var<workgroup> tile: array<u32, 64>;
var<private> seen: u32;
fn sync(rounds: u32) {
    for (var k = 0u; k < rounds; k++) { storageBarrier(); }
}
fn recall() -> u32 {
    return seen;
}
fn add(to: ptr<function, u32>, amount: ptr<function, u32>) {
    *to += *amount;
}
fn first() -> u32 { return tile[0]; }
fn spread(to: ptr<workgroup, u32>) {
    *to = first();
}";
    let mut report = String::new();
    for body in [
        "if id.x >= data_len() { return; }\nworkgroupBarrier();",
        "var n = 4u;\nn += id.y;\nsync(n);",
        "if data_get(0u) > 0.0 {\n    sync(2u);\n}",
        "loop {\n    textureBarrier();\n    if recall() > 2u { break; }\n}",
        "_ = workgroupUniformLoad(&tile[id.x]);",
        "var pair = vec2u();\nvar all = array(1u, 2u);\nadd(&all[0], &all[1]);",
        "spread(&tile[id.x]);",
    ] {
        let folder = Folder::new(&program("#include \"library.wgsl\"", body));
        let shader = folder
            .with("library.wgsl", library)
            .shader(&Limits::default());
        let shader = shader.unwrap();
        let error = only_error(shader.check_variants(&Profile::portable()));
        for shader in for_every_call(&shader) {
            assert_eq!(found(&shader), std::slice::from_ref(&error));
        }
        report += &format!("{error}\n\n");
    }
    insta::assert_snapshot!(report);
}

#[test]
fn the_wrapper_is_never_the_cause() {
    let text = "@compute @workgroup_size(64)
        fn main(
            @builtin(workgroup_id) group: vec3u,
            @builtin(num_workgroups) groups: vec3u,
            @builtin(workgroup_index) index: u32,
            @builtin(global_invocation_id) id: vec3u,
        ) {
            if group.x + groups.y + index >= zero_n() + zero_extent().y + data_len() { return; }
            workgroupBarrier();
            data_set(id.x, 1.0);
        }";
    for shader in for_every_call(&Shader::from_text(DATA, text).unwrap()) {
        assert_eq!(found(&shader), []);
    }
}

#[test]
fn a_struct_of_built_ins_is_as_uniform_as_its_least_uniform_member() {
    let text = "struct Ids { @builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) i: u32 }
        @compute @workgroup_size(64) fn main(ids: Ids) { if ids.group.x > 0u { workgroupBarrier(); } }";
    for shader in for_every_call(&Shader::from_text(DATA, text).unwrap()) {
        assert!(found(&shader)[0].notes[1].contains("`ids` holds a built-in"));
    }
}

#[test]
fn a_value_is_followed_through_assignments_loops_and_pointers() {
    let top = "fn put(p: ptr<function, u32>, v: u32) { *p = v; }";
    for (statements, is_uniform) in [
        ("x = id.x; x = group.x;", true),
        ("if id.x > 0u { x = 1u; }", false),
        ("if group.x > 0u { x = id.x; return; }", true),
        ("x = id.x; put(&x, 1u);", true),
        ("put(&x, id.x);", false),
        ("var v = id; v.x = 0u; x = v.x;", false),
        ("var y = 0u; while group.x > y { x = y; y = id.x; }", false),
        ("loop { x = id.x; if id.x > 0u { break; } } x = 0u;", true),
        (
            "switch group.x { case 0u { x = id.x; break; } default {} }",
            false,
        ),
        ("x = u32(id.x > 0u && group.x > 0u);", false),
    ] {
        let body = format!("var x = 0u; {statements} if x > 0u {{ workgroupBarrier(); }}");
        assert_eq!(found_in(top, &body).is_empty(), is_uniform, "{statements}");
    }
}

#[test]
fn a_filter_lets_a_subgroup_operation_diverge_and_never_a_barrier() {
    let off = "diagnostic(off, subgroup_uniformity)";
    let branch = "if id.x > 0u { _ = subgroupAdd(1u); } else { _ = subgroupElect(); }";
    assert!(found_in("", branch)[0].message.contains("in its subgroup"));
    assert_eq!(found_in(&format!("{off};"), branch), []);
    assert_eq!(found_in(&format!("@{off}"), branch), []);
    assert_eq!(found_in("", &format!("@{off} {branch}")), []);
    assert_eq!(
        found_in("", &format!("@{off} {branch}\n{branch}"))[0].line,
        4
    );
    let barrier = "if id.x > 0u { workgroupBarrier(); }";
    assert_eq!(found_in(&format!("{off};"), barrier).len(), 1);
}

#[test]
fn a_long_chain_loses_its_middle_and_many_jumps_cost_little() {
    let count = 3000;
    let each = |line: fn(usize) -> String| String::from_iter((0..count).map(line));
    let declarations = each(|n| format!("var v{} = 0u;\n", n + 1));
    let rounds = each(|n| format!("v{} = v{n}; if group.x > 0u {{ break; }}\n", n + 1));
    let body = format!(
        "var v0 = id.x; {declarations} loop {{ {rounds} }} if v{count} > 0u {{ workgroupBarrier(); }}"
    );
    let notes = &found_in("", &body)[0].notes;
    assert_eq!(notes.len(), 17, "{notes:?}");
    assert!(notes[8].ends_with("more") && notes[16].contains("`id` is a built-in"));
}

#[test]
fn the_deepest_nesting_that_the_limits_allow_is_analysed() {
    let limits = Limits::default();
    let chain = "if group.x > 0u { x++; } else ".repeat(limits.max_else_if_chain - 1);
    let depth = limits.max_nesting / 2 - 2;
    let (open, close) = ("while x > 0u {".repeat(depth), "}".repeat(depth));
    let body = format!("var x = 0u; {chain} {{ {open} workgroupBarrier(); x = id.x; {close} }}");
    assert_eq!(found_in("", &body).len(), 1);
}
