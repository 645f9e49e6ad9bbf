//! The JSON Schema of `bindings.yaml`.

use crate::{TextureAccess, TextureFormat};

/// A JSON Schema for editors. It knows every key and choice, and not the rules between entries.
pub fn json_schema() -> String {
    let tags =
        Vec::from_iter(TextureFormat::allowing(TextureAccess::Write).map(TextureFormat::tag));
    let in_any_case = |character: char| match character {
        'a'..='z' => format!("[{character}{}]", character.to_ascii_uppercase()),
        other => other.into(),
    };
    let pattern = String::from_iter(tags.join("|").chars().map(in_any_case));
    include_str!("../bindings.schema.json")
        .replace("[\"FORMATS\"]", &format!("{tags:?}"))
        .replace("FORMATS", &pattern)
}
