//! The JSON Schema of `bindings.yaml`.

use crate::{TextureAccess, TextureFormat};

/// A JSON Schema for editors. It knows every key and choice, and not the rules between entries.
pub fn json_schema() -> String {
    let formats =
        TextureFormat::allowing(TextureAccess::Write).flat_map(|it| [it.tag(), it.wgsl()]);
    let mut formats = Vec::from_iter(formats);
    formats.dedup();
    let template =
        include_str!("../bindings.schema.json").replace("[\"FORMATS\"]", &format!("{formats:?}"));
    // The template's `anyCase` lists words to suggest, which are accepted in any letter case.
    let mut parts = template.split("\"anyCase\": [");
    let mut schema = parts.next().unwrap_or_default().to_owned();
    for (words, rest) in parts.filter_map(|part| part.split_once(']')) {
        let pattern = String::from_iter(words.chars().map(|character| match character {
            '"' | ' ' => String::new(),
            ',' => "|".into(),
            letter if letter.is_ascii_alphabetic() => {
                format!(
                    "[{}{}]",
                    letter.to_ascii_lowercase(),
                    letter.to_ascii_uppercase()
                )
            }
            other => other.into(),
        }));
        schema += &format!(
            r#""anyOf": [{{"enum": [{words}]}}, {{"type": "string", "pattern": "^({pattern})$"}}]{rest}"#
        );
    }
    schema
}
