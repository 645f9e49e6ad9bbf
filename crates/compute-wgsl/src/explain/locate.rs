//! Finds the statement behind an error that naga reports with no place, or a poor one.
//!
//! naga stops at its first error, so trying it on ever shorter parts of the
//! shader narrows that error down by bisection.

use std::ops::Range;

use naga::front::wgsl::ParseError;
use naga::valid::{ValidationError, ValidationFlags, Validator};
use naga::{Block, Function, Module, Span, Statement};

use super::{Context, Subject};
use crate::parse::front_end;
use crate::syntax::{Declaration, DeclarationKind, DependencyOrder, Syntax};

/// Stops naga with another error when it gets this far. naga notices that a type is too
/// large only when it meets the next array, so the array here brings that error forward.
const TRIPWIRE: &str = " const_assert array<bool, 1>()[0]; ";

/// The tokens of the statement or declaration at which `error` arises.
pub(super) fn locate(context: &Context<'_>, error: &ParseError) -> Option<Range<usize>> {
    let syntax = context.syntax;
    let text = syntax.source.text();
    let fails_alike = |trial: &str| {
        front_end(trial, context.profile.capabilities).is_err_and(|other| {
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
    Some(
        start
            ..starts
                .get(reached)
                .copied()
                .unwrap_or(declaration.tokens.end),
    )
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

/// The statement that the validator refuses. Its own spans are those of the
/// operands, and for a `let` or a parameter that is where it was declared.
pub(super) fn invalid_statement(
    subject: &Subject<'_>,
    function: &Function,
    error: &ValidationError,
) -> Option<Span> {
    let mut spans = Vec::new();
    truncate(&function.body, usize::MAX, &mut spans);
    let mut module = subject.module.clone();
    let expected = format!("{error:?}");
    let counts: Vec<usize> = (1..=spans.len()).collect();
    let culprit = counts.partition_point(|&count| {
        *body_at_fault(&mut module, error) = truncate(&function.body, count, &mut Vec::new());
        let outcome =
            Validator::new(ValidationFlags::all(), subject.profile.capabilities).validate(&module);
        !outcome.is_err_and(|other| format!("{:?}", other.as_inner()) == expected)
    });
    spans.get(culprit).copied().filter(Span::is_defined)
}

fn body_at_fault<'m>(module: &'m mut Module, error: &ValidationError) -> &'m mut Block {
    match *error {
        ValidationError::Function { handle, .. } => &mut module.functions[handle].body,
        _ => &mut module.entry_points[0].function.body,
    }
}

/// Copies statements in the order of the text until `kept` holds the spans of `count` of them.
fn truncate(block: &Block, count: usize, kept: &mut Vec<Span>) -> Block {
    let mut copy = Block::new();
    for (statement, &span) in block.span_iter() {
        if kept.len() >= count {
            break;
        }
        kept.push(span);
        let mut inner = |block| truncate(block, count, kept);
        let statement = match statement {
            Statement::Block(block) => Statement::Block(inner(block)),
            Statement::If {
                condition,
                accept,
                reject,
            } => Statement::If {
                condition: *condition,
                accept: inner(accept),
                reject: inner(reject),
            },
            Statement::Loop {
                body,
                continuing,
                break_if,
            } => Statement::Loop {
                body: inner(body),
                continuing: inner(continuing),
                break_if: *break_if,
            },
            Statement::Switch { selector, cases } => {
                let cases = cases.iter().map(|case| naga::SwitchCase {
                    body: inner(&case.body),
                    ..*case
                });
                Statement::Switch {
                    selector: *selector,
                    cases: cases.collect(),
                }
            }
            other => other.clone(),
        };
        copy.push(statement, span);
    }
    copy
}
