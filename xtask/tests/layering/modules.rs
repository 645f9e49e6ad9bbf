//! Holds a crate's modules to an order of layers, with no import cycle in any folder.
//!
//! A path counts as a use of the file that defines the item, whatever re-exports lie between. Doc
//! links and `#[cfg(test)]` code do not count. A call of a method has no path, and is not seen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::graph::Graph;
use crate::imports::{Crate, Import};

/// Each crate's top-level modules. A module uses only those before it.
const LAYERS: &[(&str, &[&str])] = &[
    (
        "compute-gpu",
        &[
            "model",
            "device",
            "staging",
            "observe",
            "command",
            "client",
            "encode",
            "resources",
            "programs",
            "binding",
            "checks",
            "schedule",
        ],
    ),
    (
        "compute-wgsl",
        &[
            "limits",
            "profile",
            "layout",
            "text",
            "syntax",
            "ir",
            "source",
            "generate",
            "symbols",
            "parse",
            "workarounds",
            "validate",
            "analysis",
            "passes",
            "tuning",
            "compile",
        ],
    ),
];

/// One sentence for each broken rule.
fn violations(src: &Path, layers: &[&str]) -> Vec<String> {
    let modules = Crate::read(src);
    let (present, imports) = (modules.top_level(), modules.imports());
    let mut found = BTreeSet::new();
    for name in present.iter().filter(|name| !layers.contains(name)) {
        found.insert(format!("`{name}` is not in the list of layers"));
    }
    for name in layers.iter().filter(|name| !present.contains(name)) {
        found.insert(format!("the layer `{name}` is not a module"));
    }
    found.extend(imports.iter().filter_map(|it| against_order(it, layers)));
    found.extend(cycles(&imports));
    found.into_iter().collect()
}

fn against_order(import: &Import, layers: &[&str]) -> Option<String> {
    let Import { file, text, .. } = import;
    let own = import.from.first()?;
    if import.to.is_empty() {
        return Some(format!("{file} uses `{text}`, which is in the crate root"));
    }
    let rank = |name: &String| layers.iter().position(|layer| layer == name);
    let reached = import.through.iter().chain([&import.to]);
    let later = reached
        .filter_map(|module| module.first())
        .find(|name| rank(name) > rank(own))?;
    Some(format!(
        "{file} uses `{text}`, but `{later}` comes after `{own}`"
    ))
}

/// For each entry of a folder, the first import that leads to each other entry. An entry is a
/// file, a whole subfolder, or the folder's own `mod.rs`.
type Edges<'a> = BTreeMap<&'a [String], BTreeMap<&'a [String], &'a Import>>;

fn cycles(imports: &[Import]) -> Vec<String> {
    let mut folders = BTreeMap::<&[String], Edges<'_>>::new();
    for import in imports {
        let (from, to) = (&import.from, &import.to);
        let depth = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        // The order of the layers covers the top level.
        if depth > 0 && from != to {
            let [source, target] = [from, to].map(|path| &path[..path.len().min(depth + 1)]);
            let edges = folders.entry(&from[..depth]).or_default();
            edges
                .entry(source)
                .or_default()
                .entry(target)
                .or_insert(import);
        }
    }
    folders.into_values().filter_map(cycle).collect()
}

/// One cycle of a folder, if it has any.
fn cycle(mut edges: Edges<'_>) -> Option<String> {
    // Once the entries that lead nowhere are gone, every walk comes back on itself.
    while let Some((&end, _)) = edges
        .iter()
        .find(|(_, next)| !next.keys().any(|to| edges.contains_key(to)))
    {
        edges.remove(end);
    }
    let mut entry = *edges.keys().next()?;
    let mut walk = Vec::new();
    while walk.iter().all(|(visited, _)| *visited != entry) {
        let (next, import) = edges[entry]
            .iter()
            .find(|(to, _)| edges.contains_key(*to))?;
        walk.push((entry, format!("{} uses `{}`", import.file, import.text)));
        entry = next;
    }
    let steps = walk
        .into_iter()
        .skip_while(|(visited, _)| *visited != entry);
    let steps: Vec<_> = steps.map(|(_, step)| step).collect();
    Some(format!("an import cycle: {}", steps.join(", and ")))
}

#[test]
fn each_crate_keeps_its_modules_in_layers() {
    let members = Graph::of_workspace().members;
    let mut found = Vec::new();
    for (name, layers) in LAYERS {
        let member = members.iter().find(|it| it.name == *name).expect(name);
        for violation in violations(&member.folder.join("src"), layers) {
            found.push(format!("{name}: {violation}"));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

/// What is wrong with a crate of the layers `low` and `high`, once `file` has `text` at its end.
fn found_with(file: &str, text: &str) -> String {
    let src = tempfile::tempdir().unwrap();
    std::fs::create_dir(src.path().join("low")).unwrap();
    for (path, start) in [
        (
            "lib.rs",
            "mod low; mod high; pub use high::High; pub use low::*; pub use std::fmt;",
        ),
        (
            "high.rs",
            "pub use crate::low::A; pub struct High(crate::B);",
        ),
        ("low/mod.rs", "mod a; mod b; pub use a::A; pub use b::B;"),
        ("low/a.rs", "pub struct A;"),
        ("low/b.rs", "pub struct B(super::A);"),
    ] {
        let end = if path == file { text } else { "" };
        std::fs::write(src.path().join(path), format!("{start}\n{end}")).unwrap();
    }
    violations(src.path(), &["low", "high"]).join("\n")
}

#[test]
fn every_way_to_a_later_layer_is_found() {
    for (text, path) in [
        ("use crate::high::High;", "crate::high::High"),
        ("use crate::{fmt, high::{High as H}};", "crate::high::High"),
        ("use crate::high::{self};", "crate::high"),
        ("use crate::high::*;", "crate::high"),
        ("use super::super::high::High;", "super::super::high::High"),
        ("use crate::High;", "crate::High"),
        ("use crate::high::A as Same;", "crate::high::A"),
        ("fn f(_: Vec<crate::High>) {}", "crate::High"),
        (
            "fn f() { dbg!((1, crate::High::new())); }",
            "crate::High::new",
        ),
        (
            "mod inner { use super::super::super::High; }",
            "super::super::super::High",
        ),
    ] {
        let expected = format!("low/a.rs uses `{path}`, but `high` comes after `low`");
        assert_eq!(found_with("low/a.rs", text), expected, "{text}");
    }
}

#[test]
fn docs_tests_and_other_crates_do_not_count() {
    for text in [
        "",
        "/// See [`crate::High`].\npub(crate) fn f() -> &'static str { \"crate::High\" }",
        "#[cfg(test)] mod tests { use crate::High; }",
        "#[cfg(test)] use crate::High;",
        "impl A { #[cfg(test)] fn f(_: crate::High) {} }",
        "use crate::fmt::Debug;",
    ] {
        assert_eq!(found_with("low/a.rs", text), "", "{text}");
    }
}

#[test]
fn a_cycle_inside_a_folder_is_found() {
    for path in ["super::b::B", "super::B", "crate::B"] {
        assert_eq!(
            found_with("low/a.rs", &format!("use {path};")),
            format!("an import cycle: low/a.rs uses `{path}`, and low/b.rs uses `super::A`")
        );
    }
}

#[test]
fn a_module_needs_a_layer() {
    assert_eq!(
        found_with("lib.rs", "mod extra {}"),
        "`extra` is not in the list of layers"
    );
}
