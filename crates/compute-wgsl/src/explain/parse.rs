//! Errors of naga's front end. It gives only their wording, so that is what is matched here.

use std::ops::Range;

use naga::front::wgsl::ParseError;

use super::locate::locate;
use super::{Context, names, replace_handles, restyle};
use crate::Diagnostic;
use crate::guard::zero_values;
use crate::syntax::{DeclarationKind, Meaning, Syntax};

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
        let note = format!(
            "{} gets its type at {}",
            context.syntax.quote(token),
            diagnostic.place()
        );
        return add_notes(
            context
                .syntax
                .error_at(token, diagnostic.message)
                .with_note(note),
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
    for (span, label) in labels
        .into_iter()
        .filter(|(_, label)| !label.is_empty())
        .take(MOST_NOTES)
    {
        let note = format!(
            "{} ({})",
            restyle(label),
            source.diagnostic(span, "").place()
        );
        diagnostic.notes.push(note);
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
    let mut statement = locate(context, error).filter(|statement| statement.start > blamed)?;
    statement.find(|&token| syntax.meanings[token] == Meaning::Local(local))
}

fn reworded(context: &Context<'_>, message: &str, span: Range<usize>) -> Option<Diagnostic> {
    let syntax = context.syntax;
    let token = syntax.token_from(span.start);
    let at_span = |message: String| syntax.source.diagnostic(span.clone(), message);
    if message.starts_with("no definition in scope for identifier") {
        Some(names::unknown_identifier(context, token))
    } else if message.starts_with("invalid field accessor") {
        names::unknown_param(context, token)
    } else if message.ends_with("extension is not supported in the current environment") {
        Some(at_span(
            context.lacks(&format!("the {} extension", syntax.quote(token))),
        ))
    } else if message.starts_with("invalid type for constructor component") {
        Some(at_span(format!(
            "`{}` has the wrong type for this constructor",
            context.snippet(span.clone())
        )))
    } else if message.starts_with("array constructor exceeds") {
        let fix = "write a longer table as an array of shorter arrays, or keep it in a buffer";
        Some(at_span(restyle(message)).with_note(fix))
    } else if let Some((_, target)) = message
        .strip_prefix("Cannot cast scalar")
        .and_then(|rest| rest.rsplit_once(" to type "))
    {
        Some(at_span(format!(
            "cannot convert `{}` to {target}",
            context.snippet(span.clone())
        )))
    } else {
        let (expected, _) = message
            .strip_prefix("expected ")?
            .split_once(", found \"")?;
        Some(unexpected_token(context, expected, token))
    }
}

fn unexpected_token(context: &Context<'_>, expected: &str, token: usize) -> Diagnostic {
    let syntax = context.syntax;
    let previous_end = syntax.tokens[..token]
        .last()
        .map_or(0, |previous| previous.end());
    let after_previous = |message| {
        syntax
            .source
            .diagnostic(previous_end..previous_end, message)
    };
    let Some(found) = syntax.tokens.get(token) else {
        return after_previous(format!("expected {expected}, found the end of the file"));
    };
    let message = format!("expected {expected}, found {}", syntax.quote(token));
    // A forgotten `;` belongs to the line it is missing from, not to the next one.
    let between = syntax
        .source
        .text()
        .get(previous_end..found.start)
        .unwrap_or_default();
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
    let Some(statement) = locate(context, error) else {
        return add_notes(Diagnostic::whole_file(syntax.source.main(), message), error);
    };
    if error.message() == "type is too large"
        && let Some(diagnostic) = zero_values::explain(syntax, statement.clone(), context.limits())
    {
        return diagnostic;
    }
    add_notes(
        syntax.source.diagnostic(syntax.span(statement), message),
        error,
    )
}

/// naga takes a `@group` and `@binding` before anything but a variable for a fault of its own.
fn stray_binding(syntax: &Syntax<'_>) -> Diagnostic {
    let message = "`@group` and `@binding` must be followed by a `var`";
    let group = (syntax.declarations.iter())
        .filter(|declaration| declaration.kind != DeclarationKind::Var)
        .flat_map(|declaration| declaration.tokens.clone())
        .find(|&token| [token, token + 1].map(|at| syntax.text_at(at)) == ["@", "group"]);
    match group {
        Some(at) => syntax.source.diagnostic(syntax.span(at..at + 2), message),
        None => Diagnostic::whole_file(syntax.source.main(), message),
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
        restyle(&replace_handles(message, |_| "here".to_owned()))
    }
}

fn add_notes(mut diagnostic: Diagnostic, error: &ParseError) -> Diagnostic {
    let is_everyday = |ty: &&str| {
        !["{Abstract", "16", "64"]
            .iter()
            .any(|rare| ty.contains(rare))
    };
    let allowed: Vec<&str> = error
        .notes()
        .filter_map(|note| note.strip_prefix("allowed type: "))
        .collect();
    if allowed.is_empty() {
        let notes = error
            .notes()
            .filter(|note| !note.contains("Naga maintainers"));
        diagnostic
            .notes
            .extend(notes.map(|note| restyle(without_dump(note))));
    } else {
        // naga spreads one sentence over a note for each type.
        let mut listed: Vec<&str> = allowed.iter().copied().filter(is_everyday).collect();
        if listed.is_empty() {
            listed = allowed;
        }
        listed.sort_unstable();
        listed.dedup();
        diagnostic
            .notes
            .push(format!("the argument may be {}", listed.join(", ")));
    }
    diagnostic
}

/// The constant evaluator describes an operand by printing its IR.
fn without_dump(note: &str) -> &str {
    note.split_once(": Cannot cast scalar")
        .map_or(note, |(sentence, _)| sentence)
}
