//! Finds what WGSL forbids and naga lets through: a barrier in control flow that is not uniform,
//! and aliased pointer arguments.
//!
//! The module is the one that the author wrote, with its pointer parameters. It is not validated
//! yet, so nothing here relies on types or on the number of a call's arguments.

mod aliasing;
mod roots;
mod uniformity;

use std::collections::HashSet;

use naga::{Function, Span};

use crate::ir;
use crate::parse::Parsed;
use crate::text::{Diagnostic, MAX_REPORTED, quote};

/// WGSL's limit on a function's parameters, which also bounds the size of a function's summary.
const MOST_PARAMETERS: usize = 255;

/// The most notes of one error. A longer chain loses its middle.
const MOST_NOTES: usize = 16;

/// The errors that WebGPU would give for a module.
pub(crate) fn unportable(parsed: &Parsed<'_>) -> Vec<Diagnostic> {
    let mut functions = ir::functions(parsed.module);
    if let Some(wide) = functions.find(|it| it.arguments.len() > MOST_PARAMETERS) {
        let message = format!("a function may have at most {MOST_PARAMETERS} parameters");
        let name = wide.name.as_deref().unwrap_or_default();
        return vec![parsed.syntax.error_at_name(name, message)];
    }
    let mut errors = uniformity::check(parsed);
    errors.extend(aliasing::check(parsed));
    let mut places = HashSet::new();
    errors.retain(|error| places.insert(error.place()));
    errors.truncate(MAX_REPORTED);
    errors
}

/// Adds a chain of causes to an error. Each is a sentence, and the place that it is about.
fn with_chain(parsed: &Parsed<'_>, mut error: Diagnostic, chain: &[(String, Span)]) -> Diagnostic {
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
fn is_authors(parsed: &Parsed<'_>, span: Span) -> bool {
    let source = parsed.syntax.source;
    span.to_range()
        .is_some_and(|range| !source.is_generated(range.start))
}

fn quoted(name: Option<&String>) -> String {
    quote(name.map_or("", String::as_str))
}

fn name_of(function: &Function) -> String {
    quoted(function.name.as_ref())
}
