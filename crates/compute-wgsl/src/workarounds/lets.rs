//! A `let` is a runtime value, whatever it holds. So `let n = 0u; x / n` is valid and gives `x`,
//! but naga refuses it as it would a constant, and likewise a wide shift or a far index. And after
//! `let a = B;` it takes the function's constant `B` for a runtime value too.
//!
//! A `var` has neither fault. It hides its value from the usage analysis and counts against the
//! limits, so this edit is only for a text that naga has refused.

use std::collections::HashSet;

use super::constness::Constness;
use crate::syntax::{Kind, Meaning, Syntax};
use crate::text::MappedText;

/// The text with `var` for each `let` whose value naga knows, unless it has no such `let`.
pub(super) fn as_variables(syntax: &Syntax<'_>) -> Option<MappedText> {
    // To write to a `let` is a mistake that must stay one.
    let written: HashSet<usize> = syntax
        .meanings
        .iter()
        .enumerate()
        .filter_map(|(token, meaning)| match *meaning {
            Meaning::Local(name) if may_be_written(syntax, token) => Some(name),
            _ => None,
        })
        .collect();
    let edits = (Constness::of(syntax).known_lets.into_iter())
        .filter(|keyword| !written.contains(&(keyword + 1)))
        .map(|keyword| (syntax.tokens[keyword].span(), "var".to_owned()));
    syntax.source.replaced(edits.collect())
}

/// Whether a name starts a statement, or has its address taken.
fn may_be_written(syntax: &Syntax<'_>, name: usize) -> bool {
    let mut before = syntax.tokens[..name]
        .iter()
        .rev()
        .skip_while(|token| token.text == "(");
    match before.next().map(|token| token.text) {
        Some(";" | "{" | "}" | "for") => true,
        Some("&") => before.next().is_none_or(|left| {
            !matches!(
                left.kind,
                Kind::Word | Kind::Number | Kind::Close(b')' | b']')
            )
        }),
        _ => false,
    }
}
