//! A snapshot of what each file in `fixtures/schemas` gives.

use std::fmt::Write;
use std::path::PathBuf;

use compute_schema::{RayBackend, Schema, SchemaErrors, TextureAccess, TextureFormat};

fn repository() -> PathBuf {
    let here = std::env::current_dir().unwrap();
    let root = here.ancestors().find(|dir| dir.join("fixtures").is_dir());
    root.expect("tests run inside the repository").to_owned()
}

/// The name and text of every fixture.
pub(crate) fn all() -> Vec<(String, String)> {
    let mut fixtures: Vec<_> = std::fs::read_dir(repository().join("fixtures/schemas"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "yaml"))
        .map(|path| {
            let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
            let text = std::fs::read_to_string(&path).unwrap();
            (name, text.replace("\r\n", "\n"))
        })
        .collect();
    assert!(!fixtures.is_empty());
    fixtures.sort();
    fixtures
}

/// Software rays need the most buffers, so what passes here passes everywhere.
fn compile(text: &str) -> Result<Schema, SchemaErrors> {
    let schema = Schema::parse(text)?;
    schema.lower(RayBackend::Hardware)?;
    schema.lower(RayBackend::Software)?;
    Ok(schema)
}

/// Each error above the line it points at, so that a snapshot's positions can be checked by eye.
fn show_errors(text: &str, errors: &SchemaErrors) -> String {
    let mut shown = String::new();
    for (error, message) in errors.iter().zip(errors.to_string().lines()) {
        let line = text.lines().nth(error.position.line as usize - 1).unwrap();
        let line = line.replace('\t', "→");
        let column = error.position.column as usize;
        writeln!(shown, "{message}\n  | {line}\n  | {:>column$}", "^").unwrap();
    }
    shown
}

fn show_schema(schema: &Schema) -> String {
    let json = serde_json::to_value(schema).unwrap();
    let mut shown = String::new();
    for (key, entries) in json.as_object().unwrap() {
        let Some(entries) = entries.as_array() else {
            writeln!(shown, "{key}: {entries}").unwrap();
            continue;
        };
        writeln!(shown, "{key}:").unwrap();
        for entry in entries {
            writeln!(shown, "  {entry}").unwrap();
        }
    }
    shown
}

fn check(name: &str, text: &str) {
    let result = compile(text);
    assert_eq!(
        result.is_ok(),
        name.starts_with("ok_"),
        "{name}: {result:?}"
    );
    let shown = match result {
        Ok(schema) => show_schema(&schema),
        Err(errors) => show_errors(text, &errors),
    };
    let formats = TextureFormat::list(TextureAccess::Write, TextureFormat::tag);
    let shown = shown.replace(&formats, "[storage formats]");
    insta::with_settings!({
        snapshot_path => repository().join("crates/compute-schema/tests/schema/snapshots"),
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!(name, shown);
    });
}

#[test]
fn fixtures_match_their_snapshots() {
    for (name, text) in all() {
        check(&name, &text);
    }
}

#[test]
fn a_bom_and_crlf_change_neither_results_nor_positions() {
    for (name, text) in all() {
        let crlf = text.replace('\n', "\r\n");
        for saved in [format!("\u{feff}{text}"), format!("\u{feff}{crlf}"), crlf] {
            assert_eq!(compile(&saved), compile(&text), "{name}");
        }
    }
}

#[test]
fn a_serialized_schema_parses_back_to_itself() {
    for (name, text) in all().iter().filter(|(name, _)| name.starts_with("ok_")) {
        let schema = crate::parse(text);
        let json = serde_json::to_string(&schema).unwrap();
        let again = crate::parse(&json);
        assert!(again.same_bindings(&schema), "{name}");
        assert_eq!(serde_json::to_string(&again).unwrap(), json, "{name}");
    }
}
