//! The names and the chains of causes in these errors.

use naga::{Function, Span};

use crate::parse::Parsed;
use crate::text::{Diagnostic, quote};

/// The most notes of one error. A longer chain loses its middle.
const MOST_NOTES: usize = 16;

/// Adds a chain of causes to an error. Each is a sentence, and the place that it is about.
pub(super) fn with_chain(
    parsed: &Parsed<'_>,
    mut error: Diagnostic,
    chain: &[(String, Span)],
) -> Diagnostic {
    let skipped = MOST_NOTES / 2..chain.len().saturating_sub(MOST_NOTES / 2);
    for (index, (sentence, span)) in chain.iter().enumerate() {
        if !skipped.contains(&index) {
            let place = parsed.error(*span, "").place();
            error.notes.push(format!("{place}: {sentence}"));
        } else if index == skipped.start {
            error.notes.push(format!("… and {} more", skipped.len()));
        }
    }
    error
}

/// Whether a span is part of what the author wrote.
pub(super) fn is_authors(parsed: &Parsed<'_>, span: Span) -> bool {
    let source = parsed.syntax.source;
    span.to_range()
        .is_some_and(|range| !source.is_generated(range.start))
}

pub(super) fn quoted(name: Option<&String>) -> String {
    quote(name.map_or("", String::as_str))
}

pub(super) fn name_of(function: &Function) -> String {
    quoted(function.name.as_ref())
}
