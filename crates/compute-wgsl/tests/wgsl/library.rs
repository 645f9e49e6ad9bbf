//! How `#include <name>` links. The `gpu` binary tests what the functions compute.

use std::fs;

use compute_wgsl::{Limits, Profile, Shader};

use crate::support::{DATA, Folder, assert_error, compile, only_error, program};
use crate::support::{repository, translate};

const MODULES: [&str; 3] = [
    include_str!("../../src/source/library/random.wgsl"),
    include_str!("../../src/source/library/noise.wgsl"),
    include_str!("../../src/source/library/color.wgsl"),
];

fn functions(text: &str) -> Vec<&str> {
    let declared = text.lines().filter_map(|line| line.strip_prefix("fn "));
    Vec::from_iter(declared.filter_map(|rest| rest.split('(').next()))
}

/// The text of a shader that must be valid.
fn text(shader: &Shader) -> String {
    let generated = shader.generate(&Profile::portable()).unwrap();
    let compiled = generated.validate(&Profile::portable());
    translate(&compiled.unwrap_or_else(|errors| panic!("{errors}")));
    generated.text().to_owned()
}

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

#[test]
fn every_function_is_in_the_fixture_for_tint_and_in_the_manual() {
    let file = |name| {
        read(&format!(
            "fixtures/library/every_function.computeShader/{name}"
        ))
    };
    let shader = Shader::from_text(&file("bindings.yaml"), &file("shader.wgsl")).unwrap();
    let (text, manual) = (text(&shader), read("docs/library.md"));
    let all = Vec::from_iter(MODULES.into_iter().flat_map(functions));
    assert!(all.len() > 30, "{all:?}");
    for name in all {
        assert!(functions(&text).contains(&name), "nothing calls {name}");
        let is_documented = manual.contains(&format!("`{name}("));
        assert_eq!(is_documented, !name.starts_with("zero_"), "{name}");
    }
    let usage = shader.compile(&Profile::portable()).unwrap().usage;
    assert_eq!(usage.functions, ["main"]);
}

#[test]
fn a_shader_gets_each_function_that_it_reaches_once_and_no_other() {
    let top = "#include <noise>\n#include \"a.wgsl\"\n#include <random>\n#include <noise>";
    let folder = Folder::new(&program(
        top,
        "data[0] = f32(random_hash2(vec2u()) + own());",
    ))
    .with(
        "a.wgsl",
        "#include <color>\n#include <random> // again\nfn own() -> u32 { return random_hash(1u); }",
    );
    let shader = folder.shader(&Limits::default()).unwrap();
    assert_eq!(shader.body().files().len(), 2);
    let text = text(&shader);
    let mut linked = functions(&text);
    linked.retain(|name| !name.starts_with("data_"));
    assert_eq!(linked, ["random_hash", "random_hash2", "own"]);
}

#[test]
fn complete_wgsl_source_text_and_prints_reach_the_library() {
    let top = "#include <noise>\n@group(0) @binding(0) var<storage, read_write> step: f32;";
    let complete = Folder::new(&program(top, "step = noise_value(vec3f(step));"));
    text(&complete.complete(None).unwrap());

    // The library has locals called `cell`, which the parameter must not replace.
    let yaml = format!("{DATA}\nspecialize: [{{ name: cell, kind: source, default: '1.0' }}]");
    let shader = Shader::from_text(&yaml, &program("#include <noise>", "data[0] = cell;")).unwrap();
    assert!(!text(&shader).contains("fn noise_"));
    let chosen = shader
        .schema()
        .specialization([("cell", "noise_worley(vec3f())")]);
    assert!(text(&shader.specialize(&chosen.unwrap()).for_run()).contains("fn noise_worley"));

    let print = "zero_print(\"{}\", random_hash(1u));";
    compile(DATA, &program("#include <random>", print)).unwrap();
}

#[test]
fn a_malformed_or_unknown_include_is_an_error_at_its_line() {
    for (line, part) in [
        ("#include <nosie>", "did you mean <noise>?"),
        ("#include <colour>", "did you mean <color>?"),
        ("#include <random.wgsl>", "did you mean <random>?"),
        ("#include <>", "no such module"),
        ("#include <größe>", "no such module"),
        ("#include <random", "#include <random>"),
        ("#include\n<random>", "#include <random>"),
        ("#include <random>;", "a line of its own"),
    ] {
        assert_error(compile(DATA, &program(line, "")), "shader.wgsl", 1, &[part]);
    }
}

#[test]
fn an_unknown_name_is_pointed_to_the_library() {
    let note = |top, body| only_error(compile(DATA, &program(top, body))).notes;
    assert_eq!(
        note("", "_ = noise_fbm(vec3f());"),
        ["add `#include <noise>`"]
    );
    assert_eq!(
        note("#include <noise>", "_ = noise_worly(vec3f());"),
        ["did you mean `noise_worley`?"]
    );
}

#[test]
fn a_name_that_the_library_has_or_needs_is_an_error_where_the_author_declares_it() {
    let body = "_ = noise_value(vec3f());";
    for (declaration, part) in [
        ("fn noise_value() {}", "already a function of <noise>"),
        ("const noise_curl = 1;", "already a function of <noise>"),
        (
            "struct random_hash { a: u32 }",
            "already a function of <random>",
        ),
        ("fn zero_lattice_fade() {}", "already a function of <noise>"),
        (
            "fn floor(p: vec3f) -> vec3f { return p; }",
            "hides WGSL's own `floor`",
        ),
        ("alias vec3i = vec3u;", "hides WGSL's own `vec3i`"),
    ] {
        let folder = Folder::new(&program(&format!("#include <noise>\n{declaration}"), body));
        assert_error(folder.compile(), "shader.wgsl", 2, &[part]);
        assert_error(folder.complete(None), "shader.wgsl", 2, &[part]);
    }
    for (yaml, part) in [
        ("bindings:\n- { name: noise_value }", "already a function"),
        ("bindings:\n- { name: floor }", "hides WGSL's own `floor`"),
        (
            "bindings: []\nspecialize: [{ name: clamp, options: [1, 2] }]",
            "hides",
        ),
        (
            "bindings: []\nspecialize: [{ name: noise, options: [value, b] }]",
            "already",
        ),
    ] {
        let result = compile(yaml, &program("#include <noise>", body));
        assert_error(result, "bindings.yaml", 2, &[part]);
    }
}

#[test]
fn names_that_cannot_change_the_library_stay_free() {
    // `random_hash` needs no `floor`, its `bits` is a local, and <color> is not included.
    let top = "#include <noise>\nfn floor() {}\nconst bits = 1u;\nfn color_to_srgb() {}";
    let body = "let noise_value = random_hash(bits); data[0] = f32(noise_value);";
    compile(DATA, &program(top, body)).unwrap();
}

#[test]
fn a_wrong_call_or_an_open_brace_is_an_error_at_the_authors_line() {
    for call in [
        "_ = noise_value(vec2f());",
        "_ = noise_value();",
        "var state = 1u; _ = random_f32(state);",
        "var state = 1; _ = random_f32(&state);",
        "let a: u32 = noise_value(vec3f());",
        "_ = random_f32(&kept);",
    ] {
        let top = "#include <noise>\nvar<private> kept: u32;";
        let error = only_error(compile(DATA, &program(top, call)));
        assert_eq!((&*error.file, error.line), ("shader.wgsl", 4), "{error}");
    }
    let open = program("#include <noise>", "if noise_value(vec3f()) > 0.0 {");
    let error = only_error(compile(DATA, &open));
    assert!(error.line > 1, "{error}");
}
