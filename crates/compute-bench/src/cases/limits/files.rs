//! A shader's files, from the store to validated IR. The driver's compile is left out.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use compute::MemoryStore;
use compute::runtime::assets::{Library, Limits};
use compute::wgsl::Profile;

use super::Case;
use crate::bench::timed;
use crate::host::add_shader;

const DATA: &str = "bindings:\n  - { name: data }\n";

pub(super) const CASES: &[Case] = &[
    ("{} bindings, parsed", 25, |_, count| {
        let yaml = repeated(count, |index| {
            format!("  - {{ name: b{index}, kind: sampler }}\n")
        });
        // No device binds so many.
        timed(|| Ok(compute::schema::Schema::parse(&format!("bindings:\n{yaml}")).map(drop)?))
    }),
    ("{} params", 25, |_, count| {
        let yaml = repeated(count, |index| format!("  - {{ name: p{index} }}\n"));
        let uses = repeated(count, |index| format!("data[{index}] = params.p{index};\n"));
        compile(&format!("{DATA}params:\n{yaml}"), &main_of(&uses), [])
    }),
    ("{} KB of YAML", 100, |_, kilobytes| {
        let comments = "# Fifty bytes of comment, which say nothing much.\n".repeat(20 * kilobytes);
        compile(&(comments + DATA), &main_of(""), [])
    }),
    (
        "{} KB of WGSL, in functions of 100 lines",
        100,
        |_, kilobytes| compile(DATA, &in_functions(kilobytes / 4, &lines(100)), []),
    ),
    // naga's front end is quadratic in this and in the terms of an expression, so both have limits.
    ("{} lines in one function", 100, |_, count| {
        compile(DATA, &main_of(&lines(count)), [])
    }),
    ("{} functions", 200, |_, count| {
        compile(DATA, &(repeated(count, function) + &calls(count)), [])
    }),
    ("{} includes", 100, |_, count| {
        let includes = (0..count).map(function);
        compile(DATA, &(repeated(count, include) + &calls(count)), includes)
    }),
    ("includes {} deep", 3, |_, depth| {
        let nested = |index| match index + 1 {
            next if next < depth => include(next) + &function(index),
            _ => function(index),
        };
        compile(DATA, &(include(0) + &calls(depth)), (0..depth).map(nested))
    }),
    ("{} substitutions", 500, |_, count| {
        let yaml =
            format!("{DATA}specialize: [{{ name: TEXT, kind: source, default: 'data[1]' }}]");
        let wgsl = in_functions(count / 100, &"data[0] += TEXT;\n".repeat(100));
        compile(&yaml, &wgsl, [])
    }),
    ("an expression of {} terms", 200, |_, terms| {
        let sum = "x + ".repeat(terms - 1);
        let wgsl = main_of(&format!("let x = data[1]; data[0] = {sum}x;"));
        compile(DATA, &wgsl, [])
    }),
];

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn main_of(statements: &str) -> String {
    format!("@compute @workgroup_size(1) fn main() {{\n{statements}}}\n")
}

/// `count` statements of 40 bytes each.
fn lines(count: usize) -> String {
    repeated(count, |index| {
        format!("data[{index:5}] = data[{:5}] * 0.5 + 1.25;\n", index + 1)
    })
}

fn in_functions(count: usize, statements: &str) -> String {
    repeated(count, |index| format!("fn g{index}() {{\n{statements}}}\n"))
        + &main_of(&repeated(count, |index| format!("g{index}();\n")))
}

fn function(index: usize) -> String {
    format!("fn g{index}(x: f32) -> f32 {{ return x * {index}.0 + 1.0; }}\n")
}

/// Calls of `count` functions: a hundred to a caller, so that no function is long.
fn calls(count: usize) -> String {
    let caller = |group: usize| {
        let callees = 100 * group..count.min(100 * (group + 1));
        let calls = String::from_iter(callees.map(|it| format!("data[0] = g{it}(data[0]);\n")));
        format!("fn calls{group}() {{\n{calls}}}\n")
    };
    let groups = count.div_ceil(100);
    repeated(groups, caller) + &main_of(&repeated(groups, |group| format!("calls{group}();\n")))
}

fn include(index: usize) -> String {
    format!("#include \"{index}.wgsl\"\n")
}

fn compile(yaml: &str, wgsl: &str, includes: impl IntoIterator<Item = String>) -> Result<Duration> {
    let store = MemoryStore::new();
    add_shader(&store, "a", yaml, wgsl);
    for (index, text) in includes.into_iter().enumerate() {
        store.insert(&format!("a.computeShader/{index}.wgsl"), text);
    }
    let library = Library::new(Arc::new(store), Limits::default());
    timed(|| {
        let shader = library.load(&library.find("a")?).shader;
        let compiled = shader.and_then(|shader| shader.compile(&Profile::portable()));
        compiled.map(drop).map_err(|errors| anyhow!("{errors}"))
    })
}
