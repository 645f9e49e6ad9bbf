//! Whatever the text, parsing ends in a usable schema or in errors that point into it.

use compute_schema::{Position, RayBackend, Schema};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::fixtures;

const PIECES: &[&str] = &[
    "bindings",
    "params",
    "name",
    "kind",
    "element",
    "default",
    "vertices",
    "vec3",
    "1",
    "é",
    "位",
    ":",
    ": ",
    "- ",
    "? ",
    ",",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    "\"",
    "'",
    "\\",
    "#",
    " #",
    "&a ",
    "*a",
    "!",
    "|",
    "%",
    "---",
    "...",
    " ",
    "  ",
    "\t",
    "\n",
    "\r",
    "\r\n",
    "\u{1b}",
    "\u{85}",
    "\u{2028}",
    "\u{feff}",
    "specialize",
    "options",
    "count",
    "append",
    "source",
    "len(",
    "|\n",
    ")",
    "T",
];

pub(crate) fn config() -> Config {
    Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// On a character, or just past the end of a line.
fn lies_within(text: &str, position: Position) -> bool {
    let text = text.replace("\r\n", "\n");
    let line = text.split(['\n', '\r']).nth(position.line as usize - 1);
    line.is_some_and(|line| (1..=line.chars().count() + 1).contains(&(position.column as usize)))
}

pub(crate) fn check(text: &str) {
    match Schema::parse(text) {
        Ok(schema) => {
            let slots = schema.slots(RayBackend::Hardware);
            for (binding, slot) in schema.bindings.iter().zip(&slots) {
                assert_eq!(binding.name, slot.name);
                assert!(lies_within(text, binding.position));
            }
            let json = serde_json::to_string(&schema).unwrap();
            let again = crate::parse(&json);
            assert!(again.same_bindings(&schema));
            assert_eq!(
                again.default_specialization(),
                schema.default_specialization()
            );
            let outputs = schema.bindings.iter().filter(|b| b.output.is_some());
            assert_eq!(schema.output_order().len(), outputs.count());
            check_options(&schema);
        }
        Err(errors) => {
            assert!(!errors.is_empty());
            assert!(errors.is_sorted_by_key(|error| error.position));
            for error in errors {
                assert!(lies_within(text, error.position), "{error:?}");
                assert!(!error.to_string().contains(char::is_control), "{error:?}");
            }
        }
    }
}

/// Each option is chosen by the text it displays as, and still lowers.
fn check_options(schema: &Schema) {
    for parameter in &schema.specialize {
        assert!(!parameter.choices().is_empty());
        for choice in parameter.choices() {
            let (name, text) = (parameter.name.as_str(), choice.to_string());
            let chosen = schema.specialization([(name, text.as_str())]).unwrap();
            assert_eq!(chosen.get(name), Some(&choice));
            assert!(!chosen.to_string().contains(char::is_control));
            let lowers = |schema: &Schema| schema.lower(RayBackend::Hardware).is_ok();
            assert_eq!(lowers(&schema.specialized(&chosen)), lowers(schema));
        }
    }
}

const OPTIONS: &[&str] = &[
    "f32",
    "vec3f",
    "vec3<f32>",
    "vec3",
    "bool",
    "'array<f32, 2>'",
    "array<u32>",
    "T",
    "a",
    "len",
    "位",
    "0",
    "-0.0",
    "4",
    "0x1E",
    "1e30",
    "1e-320",
    ".nan",
    "inf",
    "true",
    "~",
    "''",
    "[]",
    "\"\\e\"",
];

/// A fixture in which a few runs of characters are replaced by pieces of YAML.
fn mutated_fixture() -> impl Strategy<Value = String> {
    let texts: Vec<String> = fixtures::all().into_iter().map(|(_, text)| text).collect();
    let edits = prop::collection::vec((any::<Index>(), 0..6usize, select(PIECES)), 1..4);
    (select(texts), edits).prop_map(|(text, edits)| {
        let mut characters: Vec<char> = text.chars().collect();
        for (start, removed, piece) in edits {
            let start = start.index(characters.len() + 1);
            let end = characters.len().min(start + removed);
            characters.splice(start..end, piece.chars());
        }
        characters.into_iter().collect()
    })
}

#[test]
fn a_directive_with_wide_characters_keeps_its_column_within_the_line() {
    check("%位置 \u{feff}\nbindings: []");
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_characters(characters in prop::collection::vec(any::<char>(), 0..40)) {
        check(&String::from_iter(characters));
    }

    #[test]
    fn any_pieces_of_yaml(pieces in prop::collection::vec(select(PIECES), 0..24)) {
        check(&pieces.concat());
    }

    #[test]
    fn any_options(
        element in select(&["f32", "T", "atomic<T>"][..]),
        options in prop::collection::vec(select(OPTIONS), 0..3),
    ) {
        let options = options.join(", ");
        check(&format!(
            "bindings: [{{ name: a, element: {element} }}]\n\
             specialize: [{{ name: T, options: [{options}] }}]"
        ));
    }

    #[test]
    fn any_edit_of_a_fixture(text in mutated_fixture()) {
        check(&text);
    }
}
