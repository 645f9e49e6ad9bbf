//! Finds the statement behind an error that naga reports with no place, or a poor one.
//!
//! naga stops at its first error, so trying it on ever shorter parts of the
//! shader narrows that error down by bisection.

use std::ops::Range;

use naga::front::wgsl::ParseError;

use crate::parse::context::Context;
use crate::parse::front_end::parse_unguarded;
use crate::syntax::{Declaration, DeclarationKind, DependencyOrder, Syntax};

/// Stops naga with another error when it gets this far. naga notices that a type is too
/// large only when it meets the next array, so the array here brings that error forward.
const TRIPWIRE: &str = " const_assert array<bool, 1>()[0]; ";

/// The tokens of the statement or declaration at which `error` arises.
pub(super) fn failing_statement(context: &Context<'_>, error: &ParseError) -> Option<Range<usize>> {
    let syntax = context.syntax;
    let text = syntax.source.text();
    let fails_alike = |trial: &str| {
        parse_unguarded(trial, context.profile.capabilities).is_err_and(|other| {
            // The numbers in a message are handles, which depend on what else was parsed.
            let words =
                |error: &ParseError| error.message().replace(|c: char| c.is_ascii_digit(), "");
            words(&other) == words(error)
        })
    };

    // In naga's own order, each declaration needs only those before it.
    let sorted = DependencyOrder::new(syntax).sorted;
    let mut reordered = String::new();
    let mut ends = Vec::new();
    for &index in &sorted {
        reordered.push_str(&text[syntax.span(syntax.declarations[index].tokens.clone())]);
        reordered.push('\n');
        ends.push(reordered.len());
    }
    let culprit =
        ends.partition_point(|&end| !fails_alike(&[&reordered[..end], TRIPWIRE].concat()));
    let declaration = &syntax.declarations[*sorted.get(culprit)?];

    let before = &reordered[..culprit.checked_sub(1).map_or(0, |previous| ends[previous])];
    let span = syntax.span(declaration.tokens.clone());
    let starts = statement_starts(syntax, declaration);
    let reached = starts.partition_point(|&token| {
        let at = syntax.tokens[token].start;
        !fails_alike(&[before, &text[span.start..at], TRIPWIRE, &text[at..span.end]].concat())
    });
    let start = reached
        .checked_sub(1)
        .map_or(declaration.tokens.start, |last| starts[last]);
    let end = starts.get(reached).unwrap_or(&declaration.tokens.end);
    Some(start..*end)
}

/// The tokens before which a statement could be inserted.
fn statement_starts(syntax: &Syntax<'_>, declaration: &Declaration) -> Vec<usize> {
    if declaration.kind != DeclarationKind::Function {
        return Vec::new();
    }
    let mut parentheses = 0usize;
    let starts = declaration.tokens.clone().skip(1).filter(|&token| {
        let previous = syntax.text_at(token - 1);
        match previous {
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.saturating_sub(1),
            _ => {}
        }
        parentheses == 0
            && matches!(previous, "{" | ";" | "}")
            && !matches!(syntax.text_at(token), "}" | "else" | "case" | "default")
    });
    starts.collect()
}
