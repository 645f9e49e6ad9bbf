//! Bounds zero values such as `array<f32, N>()`, which naga spells out element by
//! element as soon as an operator touches one, before it checks any size.
//!
//! Only naga can evaluate `N`. So it first gets a trial text in which `T()` reads
//! `array<array<T, K>, 1>()[0][0]`. That is the same value and spells out nothing, and
//! `K` is chosen so that naga finds the type too large when `T` is past our limit. The few
//! bytes that rounding lets through are refused later, with all other values.

use std::ops::Range;

use crate::limits::Limits;
use crate::syntax::{DeclarationKind, Kind, Meaning, Syntax};
use crate::text::{Diagnostic, MappedText};

const OPEN: &str = "array<array<";

/// The note for a value that is too large for an invocation.
pub(crate) const USE_A_BUFFER: &str = "keep data of this size in a buffer";

/// The trial text, unless the shader has no zero value of an array or a struct.
pub(crate) fn zero_value_trial(syntax: &Syntax<'_>, limits: &Limits) -> Option<MappedText> {
    let copies = (naga::valid::MAX_TYPE_SIZE / limits.max_invocation_bytes.max(1)).max(1);
    let close = format!(", {copies}>, 1>()[0][0]");
    // The edits of nested zero values do not overlap.
    let mut edits = Vec::new();
    for tokens in find(syntax) {
        let start = syntax.tokens[tokens.start].start;
        edits.push((start..start, OPEN.to_owned()));
        edits.push((syntax.span(tokens.end - 2..tokens.end), close.clone()));
    }
    syntax.source.replaced(edits)
}

/// Words naga's "type is too large" for a statement of the trial text, if it holds a zero value.
pub(crate) fn zero_value_error(
    trial: &Syntax<'_>,
    statement: Range<usize>,
    limits: &Limits,
) -> Option<Diagnostic> {
    let zero_value = find(trial)
        .into_iter()
        .find(|tokens| statement.contains(&tokens.start))?;
    let message = format!(
        "this zero value is larger than the limit of {} bytes (`max_invocation_bytes`)",
        limits.max_invocation_bytes
    );
    let at = trial.tokens[zero_value.start].start + OPEN.len();
    let error = trial.error_at(trial.token_from(at), message);
    Some(error.with_note(USE_A_BUFFER))
}

/// The tokens of each `T()` where `T` is an array, a struct or an alias.
fn find(syntax: &Syntax<'_>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut open_lists = Vec::new();
    for (index, token) in syntax.tokens.iter().enumerate() {
        let name = match token.kind {
            Kind::Open(b'<') => {
                open_lists.push(index - 1);
                continue;
            }
            Kind::Close(b'>') => open_lists.pop().unwrap_or(index),
            _ => index,
        };
        let is_composite = match syntax.meanings[name] {
            Meaning::Free => name != index && syntax.text_at(name) == "array",
            _ => syntax.kind_used(name).is_some_and(DeclarationKind::is_type),
        };
        if is_composite && syntax.text_at(index + 1) == "(" && syntax.text_at(index + 2) == ")" {
            found.push(name..index + 3);
        }
    }
    found
}
