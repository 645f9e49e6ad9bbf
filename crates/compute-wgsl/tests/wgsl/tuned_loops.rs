//! Which loops are unrolled, and which lose their guards.

use compute_wgsl::{LaunchSize, Pass, Profile, Shader, Survey, Tuning};

use crate::support::translate_module;

const BINDINGS: &str = "bindings:
  - { name: data, element: u32 }
  - { name: fixed, element: u32, access: read }
params: [{ name: reach, type: int }]";

fn survey(statements: &str) -> Survey {
    let wgsl = format!(
        "const FOUR = 4u; fn bump(it: ptr<function, u32>) {{ *it += 1u; }}
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
        let n = fixed[0]; let m = params.reach; var k = id.x;\n{statements}\n}}"
    );
    let compiled = Shader::from_text(BINDINGS, &wgsl)
        .unwrap()
        .compile(&Profile::portable());
    let tuner = compiled.unwrap_or_else(|errors| panic!("{errors}")).tuner;
    translate_module(
        &tuner
            .tune(Tuning::LOOPS, LaunchSize::LARGEST)
            .unwrap()
            .module,
    );
    tuner.survey().unwrap()
}

fn detail(statements: &str, pass: Pass) -> String {
    let mut verdicts = survey(statements).verdicts.into_iter();
    verdicts.find(|it| it.pass == pass).unwrap().detail
}

#[test]
fn a_loop_whose_counter_reaches_its_bound_loses_its_guard() {
    for statements in [
        "for (var i = 0u; i < n; i++) { data[i] = k; }",
        "for (var i = k; data_len() > i; i++) { if data[i] == 0u { continue; } k++; }",
        "for (var i = m; i > -m; i--) { k++; }",
        "for (var i = k; i < 1000u; i += 64u) { data[i] = 1u; }",
        "for (var i = m; i >= 0; i -= 3) { k++; }",
        "for (var s = n; s > 0u; s >>= 1u) { workgroupBarrier(); }",
        "while k != 0u { k /= 10u; }",
        "for (var s = 1u; s < 256u; s *= 2u) { if k == s { break; } }",
        "var i = 0; while i < 100 && data[k] != 0u { k = data[k]; i++; }",
        "var i = 0; loop { if data[k] == 0u || i >= m { return; } i++; }",
        "loop { k++; continuing { break if k >= n; } }",
        // These end unless their bounds are extreme, and keep a guarded twin for that.
        "for (var i = -m; i <= params.reach; i++) { k++; }",
        "for (var i = k; i < arrayLength(&data); i += n) { data[i] = 1u; }",
    ] {
        assert_eq!(
            detail(statements, Pass::LoopGuards),
            "dropped from 1 loop",
            "{statements}"
        );
    }
}

#[test]
fn a_loop_that_may_not_end_keeps_its_guard() {
    for statements in [
        "loop { if data[k] == 0u { break; } k = data[k]; }",
        "for (var i = 0u; i < n; i += 0u) { k++; }",
        "for (var i = 0u; i <= data[0]; i++) { k++; }",
        "for (var i = 0u; i <= k; i++) { k++; }",
        "for (var i = 0u; i < data_len(); i += 2u) { k++; }",
        "for (var i = 0u; i != 7u; i += 2u) { k++; }",
        "for (var i = 0u; i < n; i++) { i -= k; }",
        "for (var i = 0u; i < n; i++) { bump(&i); }",
        "for (var i = 0u; i < n; i *= 2u) { k++; }",
        "for (var i = m; i != 0; i >>= 1u) { k++; }",
        "for (var i = k; i >= 0u; i /= 2u) { k++; }",
        "for (var t = 0.0; t < f32(n); t += 0.1) { k++; }",
        "for (var i = 0u; i < n || k > 0u; i++) { k = data[i]; }",
        "for (var i = 0u; i < n; k++) { if k > 3u { i++; } }",
        "var i = 0u; while i < n { if k > 3u { continue; } i++; }",
        "var i = 0u; loop { if k > 3u { continue; } if i >= n { break; } continuing { i++; } }",
        "var i = 0u; let first = i; while first < n { i++; }",
        "var i = 0u; let next = i + 1u; while i < n { i = next; }",
        "var i = 10u; loop { i /= 2u; continuing { break if i >= 10u; } }",
        "for (var i = 0u; i <= n; i++) { workgroupBarrier(); }",
    ] {
        let kept = detail(statements, Pass::LoopGuards);
        assert!(
            kept.starts_with("kept at shader.wgsl:4, "),
            "{statements}: {kept}"
        );
    }
}

#[test]
fn one_doubtful_loop_does_not_slow_the_others() {
    let statements = "for (var i = 0u; i < n; i++) {\nwhile data[k] != 0u { k = data[k]; }\n}";
    let found = detail(statements, Pass::LoopGuards);
    assert!(
        found.starts_with("dropped from 1 loop; kept at shader.wgsl:5, "),
        "{found}"
    );
}

/// The guard is naga's, written out: a count in two words, and a `break` when the upper is full.
#[test]
fn a_kept_guard_is_in_the_module() {
    let guards = |statements: &str| {
        let wgsl =
            format!("@compute @workgroup_size(1) fn main() {{ var k = fixed[0]; {statements} }}");
        let compiled = Shader::from_text(BINDINGS, &wgsl)
            .unwrap()
            .compile(&Profile::portable())
            .unwrap();
        let module = compiled
            .tuner
            .tune(Tuning::LOOPS, LaunchSize::LARGEST)
            .unwrap()
            .module;
        let variables = module.entry_points[0].function.local_variables.iter();
        variables.filter(|it| it.1.name.is_none()).count() / 2
    };
    assert_eq!(guards("while k > 0u { k--; }"), 0);
    assert_eq!(guards("while k > 0u { k = fixed[k]; }"), 1);
    assert_eq!(guards("while k <= 0xffffffffu { k++; }"), 1);
}

#[test]
fn small_loops_with_a_constant_number_of_rounds_are_unrolled() {
    for (statements, expected) in [
        (
            "for (var i = 0u; i < FOUR; i++) { k += data[i]; }",
            "1 loop",
        ),
        (
            "let r = 2; for (var y = -r; y <= r; y++) { for (var x = -r; x <= r; x++) { k++; } }",
            "2 loops",
        ),
        (
            "for (var i = 0; i < 3; i++) { if i == 1 { continue; } if k == 0u { return; } k--; }",
            "1 loop",
        ),
        (
            "for (var s = 32u; s > 0u; s >>= 1u) { workgroupBarrier(); }",
            "1 loop",
        ),
        (
            "var i: i32; if k > 0u { while i < 2 { bump(&k); i++; } }",
            "1 loop",
        ),
    ] {
        assert_eq!(
            detail(statements, Pass::Unrolling),
            expected,
            "{statements}"
        );
    }
    for statements in [
        "for (var i = 0u; i < n; i++) { k++; }",
        "for (var i = 0; i < 33; i++) { k++; }",
        "for (var i = 0; i < 3; i++) { if k == 0u { break; } }",
        "var i = 0; if k > 0u { i = 1; } while i < 3 { i++; }",
        "var i = 0; while k > 0u { while i < 3 { i++; } k--; }",
    ] {
        assert!(!survey(statements).applies(Pass::Unrolling), "{statements}");
    }
}
