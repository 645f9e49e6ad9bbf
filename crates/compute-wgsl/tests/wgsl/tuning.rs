//! Which shaders get a new shape, vectors and gathering, and which candidates they get.

use compute_wgsl::naga::valid::Capabilities;
use compute_wgsl::naga::{AddressSpace, Expression, MathFunction};
use compute_wgsl::{IndirectCounts, LaunchSize, Pass, Profile, Shader, Survey};

use crate::support::translate_module;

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

/// The shader's survey. The first of its candidates, for each kind of call, must reach every back end.
fn survey(shader: &Shader) -> Survey {
    let mut profile = Profile::portable();
    profile.capabilities |= Capabilities::SUBGROUP;
    let tuner = shader
        .compile(&profile)
        .unwrap_or_else(|errors| panic!("{errors}"))
        .tuner;
    let survey = tuner.survey().unwrap();
    let (first_word, limit) = (5, 65_535);
    for size in [
        LaunchSize::Ids([1 << 20, 1, 1]),
        LaunchSize::Indirect(IndirectCounts { first_word, limit }),
    ] {
        if let Some(&tuning) = survey.candidates(size).first() {
            let tuned = tuner.tune(tuning, size).unwrap();
            assert_eq!(tuned.tuning.to_string(), tuning.to_string());
            translate_module(&tuned.module);
        }
    }
    survey
}

/// Whether a run gets a new shape, and whether `kept` is gathered.
fn choice(yaml: &str, wgsl: &str) -> (bool, bool) {
    let survey = survey(&run(yaml, wgsl));
    (
        survey.applies(Pass::Shape),
        detail(&survey, Pass::Gathering).starts_with("`kept`"),
    )
}

fn detail(survey: &Survey, pass: Pass) -> &str {
    &survey
        .verdicts
        .iter()
        .find(|it| it.pass == pass)
        .unwrap()
        .detail
}

#[test]
fn invocations_that_work_alone_get_a_new_shape() {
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
        kernel("", "8, 8", "@builtin(local_invocation_index) lane: u32", ""),
        kernel(
            "",
            "64",
            "@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u",
            "",
        ),
        kernel(
            "",
            "64",
            "@builtin(global_invocation_index) index: u32",
            "kept_store(index, zero_n());",
        ),
        kernel("var<private> p: u32;", "64", ID, "p += 1u;"),
    ] {
        assert!(choice(KEPT, &wgsl).0, "{wgsl}");
        assert!(
            survey(&Shader::from_text(KEPT, &wgsl).unwrap()).applies(Pass::Shape),
            "{wgsl}"
        );
    }
    assert!(choice(&format!("workgroup: 64\n{KEPT}"), &kernel("", "64", ID, "")).0);
}

#[test]
fn invocations_that_work_together_keep_their_workgroup() {
    for wgsl in [
        kernel("", "64", "@builtin(subgroup_invocation_id) lane: u32", ""),
        kernel("var<workgroup> w: u32;", "64", ID, "w = 1u;"),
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
        choice(KEPT, &wgsl).1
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
    assert!(!choice(&KEPT.replace("float_order", "exact"), &wgsl).1);
}

#[test]
fn gathering_takes_only_the_workgroup_memory_that_is_free() {
    let with = |words: u32, size| {
        let memory = format!("var<workgroup> w: array<u32, {words}>;");
        run(KEPT, &kernel(&memory, size, ID, "kept_append(w[id.x]);"))
    };
    let tuner = with(4000, "256")
        .compile(&Profile::portable())
        .unwrap()
        .tuner;
    let tuned = tuner
        .tune(
            tuner.survey().unwrap().candidates(LaunchSize::LARGEST)[0],
            LaunchSize::LARGEST,
        )
        .unwrap();
    let shared = tuned
        .module
        .global_variables
        .iter()
        .filter(|it| it.1.space == AddressSpace::WorkGroup);
    let sizes = shared.map(|it| {
        tuned.module.types[it.1.ty]
            .inner
            .size(tuned.module.to_ctx())
    });
    let bytes: u32 = sizes.map(|it| it.next_multiple_of(16)).sum();
    assert!(
        (16_256..=16_384).contains(&bytes) && tuned.needs_zeroing,
        "{bytes}"
    );
    for (shader, reason) in [
        (
            with(4090, "256"),
            "not `kept`: too little workgroup memory is free",
        ),
        (
            with(1, "8"),
            "not `kept`: the workgroup has fewer than 64 invocations",
        ),
    ] {
        assert_eq!(detail(&survey(&shader), Pass::Gathering), reason);
    }
}

#[test]
fn atomics_are_gathered_if_they_commute_and_nothing_sees_them() {
    let yaml = "bindings: [{ name: bins, element: atomic<u32> }, { name: boxes, element: Box }]";
    let before = "struct Box { low: atomic<i32>, high: atomic<i32>, scale: i32, grid: array<atomic<u32>, 4> }";
    let gathers = |statements| {
        let shader = Shader::from_text(yaml, &kernel(before, "64", ID, statements)).unwrap();
        survey(&shader).applies(Pass::Gathering)
    };
    for statements in [
        "atomicAdd(&bins[id.x], 1u); let unused = atomicSub(&bins[3], 2u);",
        "atomicMin(&bins[0], id.x); atomicMax(&bins[1], id.x);",
        "atomicMin(&boxes[id.x].low, boxes[id.y].scale); atomicMax(&boxes[id.y].high, 1);",
        "atomicOr(&boxes[0].grid[id.x], 1u);",
        "for (var k = 0; k < 3; k++) { atomicMin(&bins[k], id.x); atomicMax(&bins[k + 3], id.x); }",
    ] {
        assert!(gathers(statements), "{statements}");
    }
    for statements in [
        "atomicAdd(&bins[id.x], 1u); atomicMax(&bins[3], 2u);",
        "atomicAdd(&bins[id.x], atomicLoad(&bins[0]));",
        "atomicAdd(&bins[0], 1u); atomicStore(&bins[id.x], 0u);",
        "if atomicAdd(&bins[0], 1u) == 5u { return; }",
        "atomicExchange(&bins[0], 1u);",
        "atomicStore(&bins[id.x], 5u); atomicAdd(&bins[id.x], atomicLoad(&bins[id.x]));",
        "for (var k = 0; k < 3; k++) { atomicMin(&bins[k], id.x); atomicMax(&bins[2 - k], id.x); }",
        "atomicOr(&boxes[id.y].grid[id.x], 1u);",
    ] {
        assert!(!gathers(statements), "{statements}");
    }
}

#[test]
fn structs_of_words_are_moved_as_vectors() {
    let verdict = |members: &str, statements| {
        let wgsl = kernel(
            &format!("struct Item {{ {members} }}"),
            "64",
            ID,
            statements,
        );
        let shader = Shader::from_text("bindings: [{ name: items, element: Item }]", &wgsl);
        detail(&survey(&shader.unwrap()), Pass::Vectors).to_owned()
    };
    let copy = "items[id.x] = items[0];";
    for members in [
        "a: vec3f, b: f32",
        "a: vec3f, b: vec3i",
        "a: f32, b: u32",
        "a: mat3x3f, b: array<vec2f, 2>",
    ] {
        assert_eq!(verdict(members, copy), "`items`", "{members}");
    }
    let unrolled = "for (var k = 0; k < 4; k++) { items[id.x].a[k] = 1.0; }";
    assert_eq!(verdict("a: vec4f", unrolled), "`items`");
    for (members, statements, reason) in [
        ("a: f32, b: f32, c: f32", copy, "no multiple of 8"),
        (
            "a: atomic<u32>, b: u32",
            "items[0].b = 1u;",
            "holds an atomic",
        ),
        ("a: vec4f", "items[0].a[id.x] = 1.0;", "computes an index"),
    ] {
        assert!(verdict(members, statements).contains(reason), "{members}");
    }
}

#[test]
fn candidates_fit_the_launch() {
    let wgsl = kernel("", "8, 8", ID, "data[id.x + 4096u * id.y] += 1.0;");
    let survey = survey(&Shader::from_text("bindings: [{ name: data }]", &wgsl).unwrap());
    for ids in [
        [1 << 20, 1, 1],
        [4096, 4096, 1],
        [4, 1 << 16, 1],
        [1, 1, 1 << 16],
        [16, 16, 256],
    ] {
        let candidates = survey.candidates(LaunchSize::Ids(ids));
        assert!((2..=9).contains(&candidates.len()), "{ids:?}");
        for tile in candidates.iter().map(|it| it.tile.unwrap()) {
            assert_eq!(
                tile.lanes.iter().product::<u32>(),
                256,
                "{tile} for {ids:?}"
            );
            assert!(
                std::iter::zip(tile.extent(), ids).all(|(own, all)| own <= all),
                "{tile} for {ids:?}"
            );
        }
    }
}

/// Whether a body with these statements gets a new shape and is gathered. It is both or neither.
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
    let (is_reshaped, is_gathered) = choice(yaml, &wgsl);
    assert_eq!(is_reshaped, is_gathered, "{statements}");
    let dispatched = survey(&Shader::from_text(yaml, &wgsl).unwrap());
    assert_eq!(
        is_reshaped,
        !dispatched.candidates(LaunchSize::LARGEST).is_empty(),
        "{statements}"
    );
    is_reshaped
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
        "for (var i = 0; i < 1000000; i++) { if flag() == 1u { break; } }",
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
        "for (var i = 0u; i < data[id.x]; i++) { data[id.x] -= 1u; }",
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
        assert_eq!(gathered, is_gathered, "{statements}");
    }
}

#[test]
fn only_a_sum_of_two_products_is_told_which_to_fuse() {
    let fused = |expression: &str, fuses_products| {
        let statements = format!(
            "let s = data[0]; let v = vec2(data[1], s); let m = mat2x2(v, v); let k = id.x;
            data[2] = vec2f({expression}).x;"
        );
        let shader = Shader::from_text(
            "bindings: [{ name: data }]",
            &kernel("", "1", ID, &statements),
        );
        let mut profile = Profile::portable();
        profile.fuses_products = fuses_products;
        let module = shader.unwrap().compile(&profile).unwrap().module;
        translate_module(&module);
        let expressions = module.entry_points[0].function.expressions.iter();
        expressions
            .filter(|it| {
                matches!(
                    it.1,
                    Expression::Math {
                        fun: MathFunction::Fma,
                        ..
                    }
                )
            })
            .count()
    };
    for expression in [
        "s * s + s * 2.0",
        "v * s - 3.0 * v",
        "v / s - s * v",
        "s * v + m * v",
    ] {
        assert_eq!(
            [true, false].map(|it| fused(expression, it)),
            [1, 0],
            "{expression}"
        );
    }
    for expression in [
        "s * s + s",
        "s / 3.0 + s / 7.0",
        "m * v + v * m",
        "s * s + v * v",
        "f32(k * k + k * 2u)",
    ] {
        assert_eq!(fused(expression, true), 0, "{expression}");
    }
}
