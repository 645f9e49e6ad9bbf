//! The JSON Schema, held to the parser over every word that the parser's source quotes.

use std::collections::BTreeSet;

use compute_schema::{ParamType, Schema, json_schema};
use serde_json::{Value, json};

const SOURCES: [&str; 9] = [
    include_str!("../../src/param/ty.rs"),
    include_str!("../../src/format.rs"),
    include_str!("../../src/kernel.rs"),
    include_str!("../../src/model.rs"),
    include_str!("../../src/spelling.rs"),
    include_str!("../../src/parse/mod.rs"),
    include_str!("../../src/parse/binding.rs"),
    include_str!("../../src/parse/param.rs"),
    include_str!("../../src/parse/specializer.rs"),
];

/// Keys whose values are a fixed list, so that the two must refuse the same ones.
const CHOICES: [&str; 6] = ["kind", "access", "sample", "format", "type", "determinism"];

fn words() -> BTreeSet<&'static str> {
    let is_word = |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || c == '_');
    let pieces = SOURCES.iter().flat_map(|source| source.split('"'));
    pieces.filter(is_word).collect()
}

/// Valid files, each with the place of the mapping to vary: one for each kind that the parser has.
fn starting_points() -> Vec<(Value, &'static str)> {
    let mut files = vec![
        (json!({ "bindings": [] }), ""),
        (
            json!({ "bindings": [{ "name": "a", "element": "vec3f", "capacity": "n", "append": true }] }),
            "/bindings/0",
        ),
        (
            json!({ "bindings": [], "params": [{ "name": "a" }] }),
            "/params/0",
        ),
        (
            json!({ "bindings": [], "specialize": [{ "name": "A", "options": [12] }] }),
            "/specialize/0",
        ),
        (
            json!({ "bindings": [], "specialize": [{ "name": "A", "kind": "source", "default": "1" }] }),
            "/specialize/0",
        ),
    ];
    for kind in words() {
        let entries = [
            json!({ "name": "a", "kind": kind, "element": "vec3f" }),
            json!({ "name": "a", "kind": kind, "format": "r32f" }),
            json!({ "name": "a", "kind": kind }),
        ];
        let mut tried = entries
            .into_iter()
            .map(|entry| json!({ "bindings": [entry] }));
        let valid = tried.find(|file| Schema::parse(&file.to_string()).is_ok());
        files.extend(valid.map(|file| (file, "/bindings/0")));
    }
    assert!(files.len() >= 15, "some kinds were not found");
    files
}

#[test]
fn it_takes_what_the_parser_takes_and_offers_no_other_key_or_choice() {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    let schema = serde_json::from_str(&json_schema()).unwrap();
    compiler.add_resource("urn:bindings", schema).unwrap();
    let root = compiler.compile("urn:bindings", &mut schemas).unwrap();
    for ty in ParamType::all() {
        for name in [ty.to_string(), ty.stored_wgsl()] {
            let param = json!({ "name": "a", "type": name, "default": ty.default_value() });
            let file = json!({ "bindings": [], "params": [param] });
            assert!(schemas.validate(&file, root).is_ok(), "{file}");
        }
    }
    let words = words();
    let others = [
        json!(true),
        json!(false),
        json!(12),
        json!(16),
        json!("n"),
        json!([]),
        json!([1, 2]),
    ];

    for (start, place) in starting_points() {
        for &key in &words {
            let verdicts = |value: &Value| {
                let mut file = start.clone();
                file.pointer_mut(place).unwrap()[key] = value.clone();
                let parsed = Schema::parse(&file.to_string()).map_err(|errors| errors.to_string());
                (parsed, schemas.validate(&file, root).is_ok(), file)
            };
            let is_unknown = verdicts(&others[0])
                .0
                .is_err_and(|it| it.contains("unknown key"));
            let choices = words.iter().filter(|_| !is_unknown).map(|word| json!(word));
            let capitals = words
                .iter()
                .filter(|_| !is_unknown && CHOICES.contains(&key));
            let choices = choices.chain(capitals.map(|word| json!(word.to_uppercase())));
            let mut is_ever = (false, false);
            for value in others.iter().cloned().chain(choices) {
                let (parsed, is_valid, file) = verdicts(&value);
                assert!(
                    is_valid || parsed.is_err(),
                    "the JSON Schema refuses {file}"
                );
                assert!(
                    !(CHOICES.contains(&key) && is_valid) || parsed.is_ok(),
                    "the JSON Schema takes {file}"
                );
                is_ever = (is_ever.0 || parsed.is_ok(), is_ever.1 || is_valid);
            }
            assert_eq!(is_ever.0, is_ever.1, "`{key}` in {start}");
        }
    }
}
