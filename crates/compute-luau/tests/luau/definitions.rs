//! The type definitions against what scripts really get.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use compute_luau::mlua::{Function, Lua, MultiValue, Table, Value};
use compute_luau::{Surface, TaskWait};

use crate::surface::{host_in, in_repository};

fn definitions() -> &'static str {
    include_str!("../../types/compute.d.luau")
}

#[test]
fn an_editor_is_told_every_texture_format() {
    let [(_, text), _] = compute_luau::definitions();
    let mut lines = text.lines();
    let union = lines.find_map(|line| line.strip_prefix("export type TextureFormat = "));
    let listed = Vec::from_iter(union.unwrap().split(" | ").map(|it| it.trim_matches('"')));
    for format in compute_schema::TextureFormat::ALL {
        assert!(
            listed.contains(&format.tag()) && listed.contains(&format.wgsl()),
            "{format}"
        );
    }
    assert!(text.contains("--- A storage texture is `r32f`, `rgba8`"));
}

/// The members of the block that `opening` begins, which are indented by `depth` tabs, and whether
/// each may be nil.
fn declared(opening: &str, depth: usize) -> BTreeMap<&'static str, bool> {
    let (_, block) = definitions().split_once(opening).expect(opening);
    let indent = "\t".repeat(depth);
    let lines = block.lines().filter(|line| !line.is_empty());
    let members = (lines.map_while(|line| line.strip_prefix(&indent)))
        .filter(|line| line.starts_with(char::is_alphabetic));
    let member = |line: &'static str| match line.strip_prefix("function ") {
        Some(method) => (method.split('(').next().unwrap(), false),
        None => (line.split(':').next().unwrap(), line.ends_with('?')),
    };
    members.map(member).collect()
}

fn check_table(table: &Table, opening: &str, depth: usize) {
    let members = BTreeMap::<String, Value>::from_iter(table.pairs().map(Result::unwrap));
    let declared = declared(opening, depth);
    assert_eq!(
        Vec::from_iter(declared.keys()),
        Vec::from_iter(members.keys()),
        "{opening}"
    );
    for (name, member) in members {
        if let Value::Table(inner) = member {
            check_table(&inner, &format!("\n\t{name}: {{\n"), depth + 1);
        }
    }
}

/// A handle cannot list its members, so it is asked for every word that the surface's code quotes.
fn quoted_words() -> BTreeSet<String> {
    let files = fs::read_dir(in_repository("crates/compute-luau/src/surface")).unwrap();
    let code =
        String::from_iter(files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()));
    let is_word = |piece: &&str| !piece.is_empty() && piece.chars().all(char::is_alphanumeric);
    code.split('"').filter(is_word).map(str::to_owned).collect()
}

#[test]
fn the_definitions_declare_just_what_modules_and_handles_have() {
    let (folder, lua) = (tempfile::tempdir().unwrap(), Lua::new());
    let host = host_in(folder.path());
    lua.load("task = { wait = print }").exec().unwrap();
    let surface = Surface::new(&lua, host.runtime(), &TaskWait).unwrap();
    surface.install(&lua.globals()).unwrap();
    for (name, module) in surface.modules() {
        check_table(module, &format!("declare {name}: {{\n"), 1);
    }
    let required = BTreeMap::from_iter(surface.builtin_modules());
    for (name, declared_as) in [
        ("compute_abi", "ComputeAbi"),
        ("compute_algorithms", "ComputeAlgorithms"),
        ("expect", "Expect"),
        ("matrix", "MatrixModule"),
    ] {
        check_table(required[name], &format!("type {declared_as} = {{\n"), 1);
    }

    let samples = lua.load(include_str!("scripts/surface/one_of_each.luau"));
    let samples: BTreeMap<String, Value> = samples.call(required["compute_abi"]).unwrap();
    let types = definitions().lines();
    let types = types.filter_map(|line| {
        line.strip_prefix("declare extern type ")?
            .strip_suffix(" with")
    });
    assert_eq!(
        BTreeSet::from_iter(types),
        samples.keys().map(String::as_str).collect()
    );
    let has: Function = (lua
        .load("function(handle, name) return handle[name] ~= nil end")
        .eval())
    .unwrap();
    let words = quoted_words();
    for (name, sample) in &samples {
        let has = |member: &str| has.call((sample, member)).unwrap_or(false);
        let declared = declared(&format!("declare extern type {name} with\n"), 1);
        for (member, may_be_nil) in &declared {
            assert!(*may_be_nil || has(member), "a {name} has no `{member}`");
        }
        for word in words.iter().filter(|word| has(word)) {
            assert!(
                declared.contains_key(word.as_str()),
                "{name}.{word} is not declared"
            );
        }
    }
}

/// The number of parameters in the first brackets of a declaration.
fn parameters(declaration: &str) -> usize {
    let (_, list) = declaration.split_once('(').expect(declaration);
    // An overloaded function has one more pair of brackets around each form.
    let list = list.trim_start_matches('(');
    let (mut depth, mut count) = (0, 0);
    for (at, c) in list.replace("->", "").trim_start().char_indices() {
        match c {
            ')' if depth == 0 => return count,
            '(' | '{' | '<' => depth += 1,
            ')' | '}' | '>' => depth -= 1,
            ',' if depth == 0 => count += 1,
            _ if at == 0 => count = 1,
            _ => {}
        }
    }
    panic!("{declaration}")
}

#[test]
fn every_call_refuses_options_after_its_last_declared_argument() {
    let (folder, lua) = (tempfile::tempdir().unwrap(), Lua::new());
    let host = host_in(folder.path());
    lua.load("task = { wait = error }").exec().unwrap();
    let surface = Surface::new(&lua, host.runtime(), &TaskWait).unwrap();
    surface.install(&lua.globals()).unwrap();
    let required = BTreeMap::from_iter(surface.builtin_modules());
    let samples = lua.load(include_str!("scripts/surface/one_of_each.luau"));
    let samples: BTreeMap<String, Value> = samples.call(required["compute_abi"]).unwrap();

    // The opening of each block of the definitions, its depth, and what it declares.
    let mut owners = Vec::new();
    for (name, module) in surface.modules() {
        owners.push((
            format!("declare {name}: {{\n"),
            1,
            Value::Table(module.clone()),
        ));
        for (name, inner) in module.pairs::<String, Table>().flatten() {
            owners.push((format!("\n\t{name}: {{\n"), 2, Value::Table(inner)));
        }
    }
    for (name, declared_as) in [
        ("compute_abi", "ComputeAbi"),
        ("compute_algorithms", "ComputeAlgorithms"),
        ("expect", "Expect"),
    ] {
        let module = Value::Table(required[name].clone());
        owners.push((format!("type {declared_as} = {{\n"), 1, module));
    }
    for (name, sample) in samples {
        owners.push((format!("declare extern type {name} with\n"), 1, sample));
    }

    let member: Function = lua
        .load("function(owner, name) return owner[name] end")
        .eval()
        .unwrap();
    let options = lua.create_table_from([("surplus", true)]).unwrap();
    let mut calls = 0;
    for (opening, depth, owner) in owners {
        let (_, block) = definitions().split_once(&opening).unwrap();
        let (block, indent) = (format!("\n{block}"), "\t".repeat(depth));
        for name in declared(&opening, depth).into_keys() {
            let Value::Function(call) = member.call((&owner, name)).unwrap() else {
                continue;
            };
            let start = [
                format!("\n{indent}function {name}("),
                format!("\n{indent}{name}:"),
            ];
            let start = start.iter().filter_map(|it| block.find(it)).min().unwrap();
            let mut arguments = vec![Value::Nil; parameters(&block[start..])];
            if owner.is_userdata() {
                arguments[0] = owner.clone();
            }
            arguments.push(Value::Table(options.clone()));
            let outcome = call.call::<()>(MultiValue::from_vec(arguments));
            let refusal = outcome.map_or_else(|error| error.to_string(), |()| String::new());
            assert!(
                refusal.contains("an argument too many") || refusal.contains("takes no arguments"),
                "{name} of {opening}: {refusal}"
            );
            calls += 1;
        }
    }
    assert!(calls > 100, "only {calls} calls were found");
}
