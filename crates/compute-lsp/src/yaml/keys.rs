//! The keys and values that may stand at a cursor, by the JSON Schema of `bindings.yaml`.

use std::sync::LazyLock;

use serde_json::Value;

use super::entries::{entry_around, top_level_key};
use crate::text::{Cursor, is_in_word};

static SCHEMA: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(&compute_schema::json_schema()).unwrap_or_default());

/// Where in the file a cursor is.
pub(crate) struct Place {
    /// The schema of the mapping around the cursor.
    mapping: &'static Value,
    /// The key whose value the cursor is in, or `None` where a key stands.
    pub(crate) key: Option<String>,
    /// The keys and values that the mapping has, apart from the one at the cursor.
    written: Vec<(String, String)>,
}

/// `None` in a comment.
pub(crate) fn place_of(text: &str, cursor: &Cursor<'_>) -> Option<Place> {
    let before = cursor.before;
    if before.starts_with('#') || before.contains(" #") {
        return None;
    }
    let mut lines = Vec::from_iter(text.split('\n'));
    let line = cursor.line as usize - 1;
    let start = &before[..before.len() - cursor.typed_word().len()];
    let without_word = format!("{start}{}", cursor.after.trim_start_matches(is_in_word));
    *lines.get_mut(line)? = &without_word;

    let first_key = top_level_key(start);
    let is_at_top = start.is_empty() || (first_key.is_some() && !start.contains('{'));
    let (mapping, written) = if is_at_top {
        let top = lines.iter().filter_map(|line| top_level_key(line));
        (
            &*SCHEMA,
            top.map(|key| (key.to_owned(), String::new())).collect(),
        )
    } else {
        let heading = (0..=line).rfind(|&at| top_level_key(lines[at]).is_some())?;
        let section = &SCHEMA["properties"][top_level_key(lines[heading])?];
        let reference = section["items"]["$ref"].as_str();
        let of_entries = reference.and_then(|it| SCHEMA.pointer(it.trim_start_matches('#')));
        let text = match (start.rfind('{'), of_entries) {
            // Entries in braces may share a line.
            (Some(open), _) => without_word[open..].split('}').next()?.to_owned(),
            (None, Some(_)) => lines[entry_around(&lines, line)].join("\n"),
            (None, None) => lines[heading..].join("\n"),
        };
        (of_entries.unwrap_or(section), pairs(&text))
    };
    let is_in_list = start.rfind('[') > start.rfind([']', '{']);
    let pair = match is_in_list {
        true => start,
        false => start.rsplit(['{', ',']).next()?,
    };
    let key = pairs(pair).pop().map(|(key, _)| key);
    Some(Place {
        mapping,
        key,
        written,
    })
}

fn pairs(text: &str) -> Vec<(String, String)> {
    let lines = text.lines().filter_map(|line| line.split(" #").next());
    let parts = lines.flat_map(|line| line.split(['{', ',']));
    let word = |text: &str| text.trim_matches(|it| !is_in_word(it)).to_owned();
    let split = parts.filter_map(|part| part.split_once(':'));
    split.map(|(key, value)| (word(key), word(value))).collect()
}

/// The keys that the mapping lacks, and that its `kind` allows.
pub(crate) fn keys(place: &Place) -> Vec<&'static str> {
    let properties = place.mapping["properties"]
        .as_object()
        .into_iter()
        .flatten();
    let mut keys = Vec::from_iter(properties.map(|(key, _)| key.as_str()));
    keys.retain(|key| place.written.iter().all(|(written, _)| written != key));
    if let Some(allowed) = rule_of_kind(place)["propertyNames"]["enum"].as_array() {
        keys.retain(|key| allowed.iter().any(|it| it == key));
    }
    keys
}

/// The values that the schema lists for a key.
pub(crate) fn values(place: &Place, key: &str) -> Vec<String> {
    let narrowed = choices(&rule_of_kind(place)["properties"][key]);
    match narrowed.is_empty() {
        true => choices(&place.mapping["properties"][key]),
        false => narrowed,
    }
}

pub(crate) fn description(place: &Place, key: &str) -> Option<String> {
    let property = &place.mapping["properties"][key];
    let default = property
        .get("default")
        .map(|it| format!("By default `{}`.", spelled(it)));
    let description = property["description"].as_str().map(str::to_owned);
    let sentences = Vec::from_iter(description.into_iter().chain(default));
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// What the schema asks of a binding of the entry's `kind`. Null if none is written yet.
fn rule_of_kind(place: &Place) -> &'static Value {
    let kind = place.written.iter().find(|(key, _)| key == "kind");
    let applies = |rule: &&Value| {
        let kinds = choices(&rule["if"]["properties"]["kind"]);
        kind.is_some_and(|(_, kind)| kinds.iter().any(|it| it.eq_ignore_ascii_case(kind)))
    };
    let mut rules = place.mapping["allOf"].as_array().into_iter().flatten();
    rules
        .find(applies)
        .map_or(&Value::Null, |rule| &rule["then"])
}

fn choices(property: &Value) -> Vec<String> {
    if property["type"] == "boolean" {
        return vec!["true".to_owned(), "false".to_owned()];
    }
    let listed = property["enum"]
        .as_array()
        .or(property["anyOf"][0]["enum"].as_array());
    listed.into_iter().flatten().map(spelled).collect()
}

fn spelled(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
