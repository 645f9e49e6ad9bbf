//! Usage analysis, rule by rule. Every case is also held against naga's own, coarser answer.

use compute_wgsl::naga::valid::{Capabilities, GlobalUse, ValidationFlags, Validator};
use compute_wgsl::{BindingUsage, Compiled, Profile, Shader, ShaderUsage};

use crate::support::Folder;

const SCHEMA: &str = "
bindings: [{ name: b, element: u32 }, { name: a, element: u32 }, { name: c, element: u32 }]
params: [{ name: y, type: int, default: 0 }, { name: x, type: int, default: 0 }]";

const CONSTANTS: &str = "const ON = true; const OFF = false; const TWO = 2u; var<private> v: u32;";

fn compile(schema: &str, declarations: &str, statements: &str) -> Compiled {
    let wgsl = format!(
        "{CONSTANTS}\n{declarations}\n@compute @workgroup_size(1)
         fn main(@builtin(local_invocation_index) i: u32) {{\n{statements}\n}}"
    );
    let compiled = Shader::from_text(schema, &wgsl)
        .and_then(|shader| shader.compile(&Profile::portable()))
        .unwrap_or_else(|errors| panic!("{errors}"));
    assert_within_nagas(&compiled);
    compiled
}

fn assert_within_nagas(compiled: &Compiled) {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&compiled.module).unwrap();
    let mut nagas = vec![GlobalUse::empty(); compiled.usage.bindings.len()];
    for (handle, global) in compiled.module.global_variables.iter() {
        let slot = (global.binding.as_ref()).map(|at| &compiled.slots[at.binding as usize]);
        if let Some(index) = slot.and_then(|slot| slot.declared_by) {
            nagas[index] |= info.get_entry_point(0)[handle];
        }
    }
    for ((name, ours), nagas) in compiled.usage.bindings().zip(nagas) {
        assert!(!ours.used || !nagas.is_empty(), "{name}");
        assert!(!ours.read || nagas.contains(GlobalUse::READ), "{name}");
        assert!(!ours.written || nagas.contains(GlobalUse::WRITE), "{name}");
    }
}

/// What is used, sorted: `a:r` is read, `a:w` written, `a:` only measured, and `x` a param.
fn brief(usage: &ShaderUsage) -> String {
    let binding = |(name, how): (&str, BindingUsage)| {
        assert!(how.used || !(how.read || how.written));
        let read = if how.read { "r" } else { "" };
        let written = if how.written { "w" } else { "" };
        how.used.then(|| format!("{name}:{read}{written}"))
    };
    let params = usage.params().filter(|(_, used)| *used);
    let mut words: Vec<_> = (usage.bindings().filter_map(binding))
        .chain(params.map(|(name, _)| name.to_owned()))
        .collect();
    words.sort();
    words.join(" ")
}

#[track_caller]
fn check_in(schema: &str, declarations: &str, cases: &[(&str, &str)]) {
    for (statements, expected) in cases {
        let usage = compile(schema, declarations, statements).usage;
        assert_eq!(brief(&usage), *expected, "{statements}");
    }
}

#[track_caller]
fn check(declarations: &str, cases: &[(&str, &str)]) {
    check_in(SCHEMA, declarations, cases);
}

/// Each condition is known to be true, known to be false, or left open.
#[track_caller]
fn check_conditions(declarations: &str, lets: &str, cases: &[(&str, Option<bool>)]) {
    for (condition, known) in cases {
        let statements = format!("{lets} if {condition} {{ v = a[0]; }} else {{ v = b[0]; }}");
        let expected = known.map_or("a:r b:r", |known| if known { "a:r" } else { "b:r" });
        check(declarations, &[(&statements, expected)]);
    }
}

#[test]
fn it_serializes_by_name_in_declaration_order() {
    let usage = compile(SCHEMA, "", "b[0] = a_len() + u32(params.x);").usage;
    assert_eq!(
        serde_json::to_string(&usage).unwrap(),
        concat!(
            r#"{"bindings":{"b":{"used":true,"read":false,"written":true},"#,
            r#""a":{"used":true,"read":false,"written":false},"#,
            r#""c":{"used":false,"read":false,"written":false}},"#,
            r#""params":{"y":false,"x":true},"functions":["main"],"structs":[]}"#
        )
    );
}

#[test]
fn buffers_are_read_written_or_measured() {
    check(
        "fn bump(p: ptr<function, u32>) { *p += c[0]; }",
        &[
            ("", ""),
            ("a[0] = b[c[0]];", "a:w b:r c:r"),
            ("a[0] += 1u;", "a:rw"),
            ("a_set(0u, b_get(c_len()));", "a:w b:r c:"),
            ("v = arrayLength(&a);", "a:"),
            ("let p = &a; let q = &(*p)[i]; *q = 1u;", "a:w"),
            ("let p = &a; v = (*p)[0];", "a:r"),
            ("let p = &a; if OFF { (*p)[0] = 1u; }", ""),
            ("let early = a[0]; if OFF { v = early; }", "a:r"),
            ("var t = 0u; bump(&t);", "c:r"),
        ],
    );
}

#[test]
fn atomics_read_and_write_as_their_operation_does() {
    check_in(
        "bindings: [{ name: n, element: 'atomic<u32>' }]",
        "",
        &[
            ("v = atomicLoad(&n[0]);", "n:r"),
            ("atomicStore(&n[0], 1u);", "n:w"),
            ("atomicAdd(&n[0], 1u);", "n:rw"),
            ("v = atomicExchange(&n[0], 1u);", "n:rw"),
            ("_ = atomicCompareExchangeWeak(&n[0], 1u, 2u);", "n:rw"),
        ],
    );
}

#[test]
fn textures_and_samplers_are_followed_into_functions() {
    check_in(
        "bindings: [{ name: t, kind: texture2d }, { name: u, kind: texture2d },
            { name: s, kind: sampler }, { name: o, kind: storage2d, format: r32f }]",
        "fn look(image: texture_2d<f32>, how: sampler, really: bool) -> f32 {
             if really { return textureSampleLevel(image, how, vec2f(), 0.0).x; }
             return f32(textureDimensions(image).x);
         }
         fn second(one: texture_2d<f32>, two: texture_2d<f32>) -> f32 { return look(two, s, true); }",
        &[
            ("_ = textureLoad(t, vec2u(), 0);", "t:r"),
            ("_ = textureDimensions(o);", "o:"),
            ("textureStore(o, vec2u(), vec4f());", "o:w"),
            ("_ = look(t, s, true);", "s:r t:r"),
            ("_ = look(t, s, false);", "t:"),
            ("_ = look(t, s, false) + look(u, s, i > 0u);", "s:r t: u:r"),
            ("_ = second(t, u);", "s:r u:r"),
        ],
    );
}

#[test]
fn a_slot_that_a_binding_brings_along_counts_towards_it() {
    let schema = "bindings: [{ name: a }, { name: mesh, kind: vertices }]";
    check_in(schema, "", &[("let all = zeroVertexLayout;", "mesh:r")]);
}

#[test]
fn params_are_used_member_by_member_until_the_whole_struct_goes_somewhere() {
    check(
        "fn take(all: ZeroComputeParams) -> i32 { return all.x; }
         fn give() -> ZeroComputeParams { return params; }",
        &[
            ("v = u32(params.y);", "y"),
            ("let p = &params; v = u32((*p).x);", "x"),
            ("let all = params; v = u32(all.x);", "x"),
            ("let all = params; if OFF { v = u32(all.x); }", ""),
            ("var all = params; v = u32(all.x);", "x y"),
            ("v = u32(take(params));", "x y"),
            ("v = u32(give().x);", "x y"),
            ("let both = array(params, params); _ = both[i].x;", "x y"),
        ],
    );
}

#[test]
fn conditions_on_constants_lets_and_overrides_are_decided() {
    check_conditions(
        "override FAST = true; override LEVEL = 3u; override NEXT = LEVEL + 1u;
         struct Setup { size: u32, on: bool } const SETUP = Setup(4u, false);",
        "let two = TWO; let on = ON; let half = 0.5; let setup = SETUP; let pair = vec2(two, i);",
        &[
            ("ON", Some(true)),
            ("TWO > 2u", Some(false)),
            ("!on", Some(false)),
            ("two <= 2u && two >= 2u", Some(true)),
            ("two < 2u || two > 2u", Some(false)),
            ("two * 3u - 1u == 5u", Some(true)),
            ("((two << 2u) | 1u) % 4u != 1u", Some(false)),
            ("-i32(two) < 0", Some(true)),
            ("select(1u, two, on) == 2u", Some(true)),
            ("half < f32(two)", Some(true)),
            ("setup.on", Some(false)),
            ("pair.x == 2u", Some(true)),
            ("pair.y == 2u", None),
            ("FAST", Some(true)),
            ("NEXT == 3u", Some(false)),
            ("i > two", None),
            ("v == 0u", None),
        ],
    );
}

#[test]
fn what_a_device_might_compute_differently_stays_open() {
    check_conditions(
        "",
        "let most = 0xffffffffu; let low = -7; let tiny = 1e-40f; let tenth = 0.1; let odd = 16777217;
         let mixed = vec3(vec2(i, i), 1u); var changed = true; changed = i > 0u;",
        &[
            ("most + 1u > 5u", None),
            ("most * most > 5u", None),
            ("(most << 4u) > most", None),
            ("i32(most) > 0", None),
            ("low % 2 == -1", None),
            ("tiny > 0.0", None),
            ("tenth * 3.0 > 0.3", None),
            ("f32(odd) > 16777216.0", None),
            ("mixed.y == 1u", None),
            ("changed", None),
        ],
    );
}

#[test]
fn short_circuits_skip_their_right_side_and_decide_branches() {
    check_conditions(
        "",
        "let on = ON; let off = OFF;",
        &[
            ("OFF && c[0] > 0u", Some(false)),
            ("on || c[0] > 0u", Some(true)),
            ("i > 0u && off", Some(false)),
            ("i > 0u || on", Some(true)),
            ("(on && off) || (on && !off)", Some(true)),
            ("on && i > 0u", None),
            ("i > 0u && on", None),
            ("i > 0u || off", None),
            ("off || i > 0u", None),
        ],
    );
    check(
        "",
        &[
            ("_ = ON && c[0] > 0u;", "c:r"),
            ("_ = i > 0u || c[0] > 0u;", "c:r"),
            (
                "let p = &(ON && OFF); *p = i > 0u; if *p { v = a[0]; }",
                "a:r",
            ),
            // The same shape, on a variable that the branch may never reach.
            (
                "var t = true; if i > 0u { if ON { t = false; } else { t = false; } }
                 if t { v = a[0]; }",
                "a:r",
            ),
        ],
    );
}

#[test]
fn else_if_and_switch_take_only_the_chosen_branch() {
    let switch = |selector: &str| {
        format!(
            "switch {selector} {{ case 1u, 2u: {{ v = a[0]; }} case 3u, default, 4u: {{ v = b[0]; }}
                                  case 5u: {{ return; }} }} v = c[0];"
        )
    };
    check(
        "",
        &[
            (
                "if OFF { v = a[0]; } else if ON { v = b[0]; } else { v = c[0]; }",
                "b:r",
            ),
            (
                "if i > 0u { v = a[0]; } else if ON { v = b[0]; } else { v = c[0]; }",
                "a:r b:r",
            ),
            (&switch("1u"), "a:r c:r"),
            (&switch("TWO"), "a:r c:r"),
            (&switch("3u"), "b:r c:r"),
            (&switch("9u"), "b:r c:r"),
            (&switch("5u"), ""),
            (&switch("i"), "a:r b:r c:r"),
        ],
    );
}

#[test]
fn loops_and_jumps_leave_code_behind() {
    check(
        "const NONE = 0u;",
        &[
            ("while OFF { v = a[0]; } v = b[0];", "b:r"),
            ("for (var k = 0u; k < NONE; k += b[0]) { v = a[0]; }", ""),
            ("for (var k = 0u; k < TWO; k += b[0]) {}", "b:r"),
            ("return; v = a[0];", ""),
            ("if ON { return; } v = a[0];", ""),
            ("if OFF { return; } v = a[0];", "a:r"),
            ("if i > 0u { return; } v = a[0];", "a:r"),
            ("if i > 0u { return; } else { { return; } } v = a[0];", ""),
            ("loop { if ON { break; } v = a[0]; } v = b[0];", "b:r"),
            ("loop { if ON { return; } break; } v = b[0];", ""),
            (
                "for (; i > v; v += c[0]) { if ON { continue; } v = a[0]; } v = b[0];",
                "b:r c:r",
            ),
            (
                "for (; i > v; v += c[0]) { switch i { default: { continue; } } v = a[0]; }",
                "c:r",
            ),
            (
                "switch i { default: { if ON { break; } v = a[0]; } } v = b[0];",
                "b:r",
            ),
            (
                "loop { continuing { break if a[0] > 0u; } } v = b[0];",
                "a:r b:r",
            ),
            ("loop { v += 1u; } v = b[0];", "b:r"),
        ],
    );
}

#[test]
fn constants_pass_into_and_out_of_functions() {
    check(
        "fn pick(first: bool) -> u32 { if first { return a[0]; } return b[0]; }
         fn relay(mode: u32) -> u32 { return pick(mode == 1u); }
         fn enabled() -> bool { if ON { return OFF; } return true; }
         fn either(n: u32) -> bool { if n > 0u { return false; } return true; }",
        &[
            ("v = pick(true);", "a:r"),
            ("v = relay(TWO);", "b:r"),
            ("v = relay(1u) + relay(TWO);", "a:r b:r"),
            ("v = relay(i);", "a:r b:r"),
            ("if enabled() { v = c[0]; }", ""),
            ("if either(1u) { v = c[0]; }", ""),
            ("if either(i) { v = a[0]; } else { v = b[0]; }", "a:r b:r"),
        ],
    );
}

#[test]
fn past_its_bounds_it_takes_arguments_for_unknown() {
    let leaf = "fn f0(n: u32) { if n == 0xffffffffu { v = a[0]; } }";
    let tower = |levels: usize, calls: &[&str]| {
        let level = |level: usize| {
            let call = |argument| format!("f{}({argument});", level - 1);
            let calls: String = calls.iter().map(call).collect();
            format!("fn f{level}(n: u32) {{ {calls} }}\n")
        };
        leaf.to_owned() + &(1..=levels).map(level).collect::<String>()
    };
    let doubling = ["n * 2u", "n * 2u + 1u"];
    check(&tower(3, &doubling), &[("f3(1u);", "")]);
    check(&tower(14, &doubling), &[("f14(1u);", "a:r")]);
    check(&tower(14, &["n", "n"]), &[("f14(1u);", "")]);
    check(&tower(500, &["n"]), &[("f500(1u);", "a:r")]);
}

#[test]
fn functions_and_structs_are_the_authors_own_that_live_code_reaches() {
    let compiled = Folder::new(
        "#include \"lib.wgsl\"
         struct Inner { x: f32 } struct Outer { inner: array<Inner, 2> } struct Dead { x: f32 }
         fn dead() -> f32 { return Dead(data[1]).x; }
         fn never() {}
         @compute @workgroup_size(1) fn main() {
             var outer: Outer;
             data_set(0u, outer.inner[0].x + included().x);
             if false { data[0] = dead(); }
         }",
    )
    .with(
        "lib.wgsl",
        "struct Hit { x: f32 } fn included() -> Hit { return Hit(f32(data_len())); }",
    )
    .compile()
    .unwrap();
    assert_eq!(compiled.usage.functions, ["included", "main"]);
    assert_eq!(compiled.usage.structs, ["Hit", "Inner", "Outer"]);
    assert_eq!(brief(&compiled.usage), "data:w");
}

#[test]
fn complete_wgsl_is_reported_under_its_own_names() {
    let shader = Folder::new(
        "struct Setup { x: u32 }
         @group(2) @binding(7) var<storage, read_write> out: array<u32>;
         @group(1) @binding(3) var<uniform> setup: Setup;
         @group(0) @binding(5) var<storage> spare: array<u32>;
         @compute @workgroup_size(1) fn run() {
             let all = setup;
             out[0] = all.x;
             if false { out[1] = spare[0]; }
         }",
    )
    .complete(None);
    let compiled = shader.unwrap().compile(&Profile::portable()).unwrap();
    assert_eq!(brief(&compiled.usage), "out:w setup:r");
    assert_eq!(compiled.usage.functions, ["run"]);
    assert_eq!(compiled.usage.structs, ["Setup"]);
}
