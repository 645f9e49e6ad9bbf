//! Errors of naga's front end. It gives only their wording, so that is what is matched here.

mod locate;
mod names;
mod sentences;

use std::ops::Range;

use naga::front::wgsl::ParseError;

pub(crate) use names::change_access;
pub(crate) use sentences::{replace_handles, restyle};

use super::context::Context;
use super::guard::zero_value_error;
use crate::syntax::{DeclarationKind, Meaning, Syntax, Token};
use crate::text::Diagnostic;
use locate::failing_statement;
use names::{unknown_identifier, unknown_param};

/// A cycle gets a label for each of its steps, and there may be a thousand.
const MOST_NOTES: usize = 12;

pub(crate) fn parse_error(context: &Context<'_>, error: &ParseError) -> Diagnostic {
    let source = context.syntax.source;
    let mut labels: Vec<(Range<usize>, &str)> = error
        .labels()
        .filter_map(|(span, label)| Some((span.to_range()?, label)))
        .collect();
    if labels.is_empty() {
        return placeless(context, error);
    }
    let primary = labels
        .iter()
        .position(|(span, _)| !source.is_generated(span.start));
    let (span, label) = labels.remove(primary.unwrap_or(0));
    if let Some(diagnostic) = reworded(context, error.message(), span.clone()) {
        return diagnostic;
    }

    let mut diagnostic = source.diagnostic(span.clone(), restyle(error.message()));
    if let Some(token) = later_use(context, error, span.start) {
        let (name, place) = (context.syntax.quote(token), diagnostic.place());
        let at_use = context.syntax.error_at(token, diagnostic.message);
        return add_notes(
            at_use.with_note(format!("{name} gets its type at {place}")),
            error,
        );
    }
    // Alone, most labels only repeat the message.
    let gives_advice = ["needs to", "must be paired", "atomic variables"]
        .iter()
        .any(|start| label.starts_with(start));
    if (gives_advice || !labels.is_empty()) && !label.is_empty() && label != error.message() {
        diagnostic.notes.push(restyle(label));
    }
    labels.retain(|(_, label)| !label.is_empty());
    for (span, label) in labels.into_iter().take(MOST_NOTES) {
        let (label, place) = (restyle(label), source.diagnostic(span, "").place());
        diagnostic.notes.push(format!("{label} ({place})"));
    }
    add_notes(diagnostic, error)
}

/// naga blames a `let` or a parameter where it is declared. This finds the use that is at fault.
fn later_use(context: &Context<'_>, error: &ParseError, offset: usize) -> Option<usize> {
    let syntax = context.syntax;
    let blamed = syntax.token_from(offset);
    let local = (syntax.declaration_around(blamed)?.tokens.start..=blamed)
        .rev()
        .take_while(|&token| !matches!(syntax.text_at(token), ";" | "{" | "}"))
        .find(|&token| syntax.meanings[token] == Meaning::Local(token))?;
    let mut statement =
        failing_statement(context, error).filter(|statement| statement.start > blamed)?;
    statement.find(|&token| syntax.meanings[token] == Meaning::Local(local))
}

fn reworded(context: &Context<'_>, message: &str, span: Range<usize>) -> Option<Diagnostic> {
    let syntax = context.syntax;
    let token = syntax.token_from(span.start);
    let written = context.snippet(span.clone());
    let at_span = |message: String| syntax.source.diagnostic(span.clone(), message);
    if message.starts_with("no definition in scope for identifier") && is_buffer_view(syntax, token)
    {
        Some(at_span(unsupported("buffer_view")))
    } else if message.starts_with("no definition in scope for identifier") {
        Some(unknown_identifier(context, token))
    } else if message.starts_with("invalid field accessor") {
        unknown_param(context, token)
    } else if message.ends_with("extension is not supported in the current environment") {
        let extension = format!("the {} extension", syntax.quote(token));
        Some(at_span(context.lacks(&extension)))
    } else if message.starts_with("invalid type for constructor component") {
        Some(at_span(format!(
            "`{written}` has the wrong type for this constructor"
        )))
    } else if message.starts_with("array constructor exceeds") {
        let fix = "write a longer table as an array of shorter arrays, or keep it in a buffer";
        Some(at_span(restyle(message)).with_note(fix))
    } else if let Some((_, target)) = message
        .strip_prefix("Cannot cast scalar")
        .and_then(|rest| rest.rsplit_once(" to type "))
    {
        Some(at_span(format!("cannot convert `{written}` to {target}")))
    } else {
        let (expected, _) = message
            .strip_prefix("expected ")?
            .split_once(", found \"")?;
        Some(unexpected_token(context, expected, token))
    }
}

/// Names a language extension of WGSL that the shader uses, and that cannot be compiled.
pub(crate) fn unsupported(extension: &str) -> String {
    format!("WGSL's `{extension}` extension is not supported")
}

fn is_buffer_view(syntax: &Syntax<'_>, token: usize) -> bool {
    match syntax.text_at(token) {
        "bufferView" | "bufferArrayView" | "bufferLength" => true,
        "buffer" => syntax.text_at(token.wrapping_sub(1)) == ":",
        _ => false,
    }
}

fn unexpected_token(context: &Context<'_>, expected: &str, token: usize) -> Diagnostic {
    let syntax = context.syntax;
    let end = syntax.tokens[..token].last().map_or(0, Token::end);
    let after_previous = |message| syntax.source.diagnostic(end..end, message);
    let Some(found) = syntax.tokens.get(token) else {
        return after_previous(format!("expected {expected}, found the end of the file"));
    };
    let message = format!("expected {expected}, found {}", syntax.quote(token));
    // A forgotten `;` belongs to the line it is missing from, not to the next one.
    let between = &syntax.source.text()[end..found.start];
    if expected == "`;`" && between.contains('\n') {
        after_previous(message)
    } else {
        syntax.error_at(token, message)
    }
}

/// Errors of type resolution and of size come with no span.
fn placeless(context: &Context<'_>, error: &ParseError) -> Diagnostic {
    let syntax = context.syntax;
    if error
        .notes()
        .any(|note| note.contains("attribute but no var"))
    {
        return stray_binding(syntax);
    }
    let message = placeless_message(error.message());
    let Some(statement) = failing_statement(context, error) else {
        return add_notes(syntax.source.file_error(message), error);
    };
    if error.message() == "type is too large"
        && let Some(diagnostic) = zero_value_error(syntax, statement.clone(), context.limits())
    {
        return diagnostic;
    }
    add_notes(syntax.error_over(statement, message), error)
}

/// naga takes a `@group` and `@binding` before anything but a variable for a fault of its own.
fn stray_binding(syntax: &Syntax<'_>) -> Diagnostic {
    let message = "`@group` and `@binding` must be followed by a `var`";
    let group = syntax
        .declarations
        .iter()
        .filter(|declaration| declaration.kind != DeclarationKind::Var)
        .flat_map(|declaration| declaration.tokens.clone())
        .find(|&token| [token, token + 1].map(|at| syntax.text_at(at)) == ["@", "group"]);
    match group {
        Some(at) => syntax.error_over(at..at + 2, message),
        None => syntax.source.file_error(message),
    }
}

fn placeless_message(message: &str) -> String {
    if message.starts_with("Invalid access") || message.starts_with("Invalid sub-access") {
        "this indexes something that is not an array, a vector or a matrix".to_owned()
    } else if message.starts_with("Invalid image") {
        "a texture function here is given something that is not a texture".to_owned()
    } else if message.starts_with("Incompatible operands") {
        "an operator here is not defined for the types of its operands".to_owned()
    } else if let Some((index, _)) = message.split_once(" for expression ") {
        restyle(index)
    } else {
        restyle(&replace_handles(message, |_| None))
    }
}

fn add_notes<'a>(mut diagnostic: Diagnostic, error: &'a ParseError) -> Diagnostic {
    let is_everyday = |ty: &&str| !["{Abstract", "16", "64"].iter().any(|it| ty.contains(it));
    let as_allowed = |note: &'a str| note.strip_prefix("allowed type: ");
    let mut allowed: Vec<&str> = error.notes().filter_map(as_allowed).collect();
    if allowed.is_empty() {
        for note in error.notes().filter(|it| !it.contains("Naga maintainers")) {
            diagnostic.notes.push(match note {
                "WGSL does not support assignments to swizzles" => {
                    unsupported("swizzle_assignment")
                }
                _ => restyle(without_dump(note)),
            });
        }
        return diagnostic;
    }
    // naga spreads one sentence over a note for each type.
    if allowed.iter().any(is_everyday) {
        allowed.retain(is_everyday);
    }
    allowed.sort_unstable();
    allowed.dedup();
    diagnostic.with_note(format!("the argument may be {}", allowed.join(", ")))
}

/// The constant evaluator describes an operand by printing its IR.
fn without_dump(note: &str) -> &str {
    note.split_once(": Cannot cast scalar")
        .map_or(note, |(sentence, _)| sentence)
}
