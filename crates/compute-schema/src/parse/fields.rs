//! Reading the keys and values of a mapping, with a hint for each that is unknown.

use std::collections::HashMap;

use super::Errors;
use crate::error::{excerpt, list};
use crate::yaml::{Node, Value};
use crate::{Hint, Position, SchemaError, SchemaErrorKind, TextureFormat, nearest};

/// Words from WGSL and from other engines, each with one of ours that it may mean. These are no
/// misspellings, so edit distance finds nothing for them, or the wrong word.
const SYNONYMS: &[(&str, &str)] = &[
    ("boolean", "bool"),
    ("buffers", "bindings"),
    ("f32", "float"),
    ("i32", "sint"),
    ("int", "sint"),
    ("integer", "int"),
    ("parameters", "params"),
    ("read_only", "read"),
    ("readonly", "read"),
    ("storage", "buffer"),
    ("u32", "uint"),
    ("uniforms", "params"),
    ("value", "default"),
    ("write", "read_write"),
];

/// The entries of a mapping, without those whose key repeats or is not text.
pub(super) struct Fields<'a> {
    pub(super) position: Position,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    key: &'a str,
    key_position: Position,
    value: &'a Node,
    meaning: Meaning,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Exact(&'static str),
    Misspelt(&'static str),
    /// `key:value` without the space, which YAML reads as one key.
    RunTogether(&'static str),
    Unknown,
}

/// A known key and its value.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub(super) key: &'static str,
    pub(super) key_position: Position,
    pub(super) value: &'a Node,
}

impl<'a> Fields<'a> {
    /// `subject` and `expected` word the error for a node that is not a mapping.
    pub(super) fn read(
        node: &'a Node,
        subject: &str,
        expected: &str,
        known: &[&'static str],
        errors: &mut Errors,
    ) -> Option<Self> {
        let Value::Mapping(children) = &node.value else {
            errors.push(wrong_type(subject, expected, node).at(node.position));
            return None;
        };
        let mut entries: Vec<Entry<'_>> = Vec::new();
        let mut seen = HashMap::new();
        for [key_node, value] in children.as_chunks().0 {
            let key_position = key_node.position;
            let Some(key) = key_node.text() else {
                errors.push(wrong_type("a key", "a word", key_node).at(key_position));
                continue;
            };
            if value.is_empty() && entries.last().is_some_and(Entry::is_cut_at_a_comma) {
                continue;
            }
            if let Some(&first) = seen.get(key) {
                let key = excerpt(key);
                errors.push(SchemaErrorKind::DuplicateKey { key, first }.at(key_position));
                continue;
            }
            seen.insert(key, key_position);
            entries.push(Entry {
                key,
                key_position,
                value,
                meaning: Meaning::of(key, known),
            });
        }
        Some(Self {
            position: node.position,
            entries,
        })
    }

    /// A misspelt key answers for the right one, so that its value is checked in the same pass.
    pub(super) fn get(&self, key: &'static str) -> Option<Field<'a>> {
        let entry = self
            .find(Meaning::Exact(key))
            .or_else(|| self.find(Meaning::Misspelt(key)))?;
        Some(Field {
            key,
            key_position: entry.key_position,
            value: entry.value,
        })
    }

    /// Whether the author tried to give this key, so that calling it missing would mislead.
    pub(super) fn mentions(&self, key: &'static str) -> bool {
        self.get(key).is_some() || self.find(Meaning::RunTogether(key)).is_some()
    }

    /// The keys that are spelt right.
    pub(super) fn known_keys(&self) -> impl Iterator<Item = (&'static str, Position)> {
        self.entries.iter().filter_map(|entry| match entry.meaning {
            Meaning::Exact(key) => Some((key, entry.key_position)),
            _ => None,
        })
    }

    /// Records every key that is not spelt right. Hints keep to the `allowed` keys.
    pub(super) fn refuse_unknown(&self, allowed: &[&'static str], errors: &mut Errors) {
        for entry in &self.entries {
            let hint = match entry.meaning {
                Meaning::Exact(_) => continue,
                Meaning::Misspelt(key) if allowed.contains(&key) => Hint::Nearest(key),
                Meaning::RunTogether(key) => Hint::SpaceAfter(key),
                Meaning::Misspelt(_) | Meaning::Unknown => Hint::OneOf(allowed.to_vec()),
            };
            let key = excerpt(entry.key);
            errors.push(SchemaErrorKind::UnknownKey { key, hint }.at(entry.key_position));
        }
    }

    fn find(&self, meaning: Meaning) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.meaning == meaning)
    }
}

impl Entry<'_> {
    /// In `{ element: array<f32, 4> }` YAML reads `4>` as a key. The element's error explains that,
    /// as a size's does for `{ count: min(n, 4) }`.
    fn is_cut_at_a_comma(&self) -> bool {
        let text = self.value.plain().unwrap_or_default();
        match self.meaning {
            Meaning::Exact("element") => text.contains('<') && !text.ends_with('>'),
            Meaning::Exact("count" | "capacity") => {
                text.matches('(').count() > text.matches(')').count()
            }
            _ => false,
        }
    }
}

impl Meaning {
    fn of(key: &str, known: &[&'static str]) -> Self {
        let exact = |word: &str| known.iter().copied().find(|&known| known == word);
        let run_together = || exact(key.split_once(':')?.0);
        exact(key)
            .map(Self::Exact)
            .or_else(|| run_together().map(Self::RunTogether))
            .or_else(|| suggest(key, known).map(Self::Misspelt))
            .unwrap_or(Self::Unknown)
    }
}

impl<'a> Field<'a> {
    /// Where the value stands. An empty value stands nowhere, so then it is the key.
    pub(super) fn position(self) -> Position {
        if self.value.is_empty() {
            self.key_position
        } else {
            self.value.position
        }
    }

    pub(super) fn wrong_type(self, expected: &str) -> SchemaError {
        wrong_type(&format!("`{}`", self.key), expected, self.value).at(self.position())
    }

    pub(super) fn text(self, expected: &str, errors: &mut Errors) -> Option<&'a str> {
        let text = self.value.text();
        if text.is_none() {
            errors.push(self.wrong_type(expected));
        }
        text
    }

    /// The option whose tag the value is, in any letter case.
    pub(super) fn choice<T: Copy>(
        self,
        options: &[T],
        tag: impl Fn(T) -> &'static str,
        errors: &mut Errors,
    ) -> Option<T> {
        let tags: Vec<&'static str> = options.iter().map(|&option| tag(option)).collect();
        let Some(text) = self.value.text() else {
            errors.push(self.wrong_type(&list(&tags, "or")));
            return None;
        };
        if let Some(index) = tags.iter().position(|tag| tag.eq_ignore_ascii_case(text)) {
            return Some(options[index]);
        }
        let kind = SchemaErrorKind::UnknownValue {
            key: self.key,
            value: excerpt(text),
            hint: suggest(text, &tags).map_or(Hint::OneOf(tags), Hint::Nearest),
        };
        errors.push(kind.at(self.position()));
        None
    }

    pub(super) fn boolean(self, errors: &mut Errors) -> Option<bool> {
        let value = self.value.plain().and_then(parse_boolean);
        if value.is_none() {
            errors.push(self.wrong_type("`true` or `false`"));
        }
        value
    }
}

/// A boolean in any of YAML 1.2's spellings.
pub(crate) fn parse_boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "TRUE" => Some(true),
        "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

fn suggest(word: &str, known: &[&'static str]) -> Option<&'static str> {
    let formats = TextureFormat::ALL.iter().map(|it| (it.wgsl(), it.tag()));
    formats
        .chain(SYNONYMS.iter().copied())
        .find(|(theirs, ours)| word.eq_ignore_ascii_case(theirs) && known.contains(ours))
        .map(|(_, ours)| ours)
        .or_else(|| nearest(word, known.iter().copied()))
}

fn wrong_type(subject: &str, expected: &str, found: &Node) -> SchemaErrorKind {
    SchemaErrorKind::WrongType {
        subject: subject.into(),
        expected: expected.into(),
        found: found.describe(),
    }
}
