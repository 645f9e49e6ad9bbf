//! Words a path from an operation to what varies, through the calls at either end of it.

use naga::Span;

use super::graph::{Graph, Input, Node, Step};
use super::summary::{Scope, Summary};
use crate::analysis::portability::notes::{is_authors, name_of, quoted, with_chain};
use crate::parse::Parsed;
use crate::text::{Diagnostic, quote};

/// The error of a graph in which what must be uniform depends on what varies.
pub(super) fn error<'a>(
    parsed: &Parsed<'_>,
    scope: Scope,
    summaries: &[Summary<'a>],
    graph: &Graph<'a>,
) -> Diagnostic {
    let steps = whole_path(summaries, graph);
    let (operation, span) = steps[0];
    let name = quote(&head(parsed, span));
    let message = match (scope, operation) {
        (Scope::Workgroup, Step::Operand) => {
            format!(
                "{name} needs the same pointer in every invocation, and this one is not uniform"
            )
        }
        (Scope::Workgroup, _) => format!(
            "{name} is in control flow that is not uniform: some invocations of a workgroup may not reach it"
        ),
        (Scope::Subgroup, Step::Operand) => {
            "this shuffle's second argument is not uniform in its subgroup".to_owned()
        }
        (Scope::Subgroup, _) => {
            "this subgroup operation is in control flow that is not uniform in its subgroup"
                .to_owned()
        }
    };

    let mut chain = Vec::new();
    for &(step, span) in &steps[1..] {
        // Generated code shows only as the memory that it reads, at the binding that it serves.
        if is_authors(parsed, span) || matches!(step, Step::Shared(_)) {
            chain.extend(sentence(parsed, step, span).map(|it| (it, span)));
        }
        // What the wrapper makes a built-in of is not the author's concern.
        if matches!(step, Step::BuiltIn(_) | Step::BuiltIns(_)) {
            break;
        }
    }
    chain.dedup();
    let error = with_chain(parsed, parsed.error(span, message), &chain);
    match (scope, steps[steps.len() - 1].0) {
        (Scope::Subgroup, _) => {
            error.with_note("if that is meant, add `diagnostic(off, subgroup_uniformity);`")
        }
        (_, Step::Shared(_) | Step::OwnResult) => error.with_note(
            "if all invocations get the same value, pass it through a `var<workgroup>` and `workgroupUniformLoad`",
        ),
        _ => error,
    }
}

/// The steps from the operation to the source. The first is the operation.
fn whole_path<'a>(summaries: &[Summary<'a>], graph: &Graph<'a>) -> Vec<(Step<'a>, Span)> {
    let mut parts = vec![graph.path(Node::REQUIRED, Node::VARYING)];
    while let Some(&(Step::Call(callee, input), _)) = parts[parts.len() - 1].first() {
        parts.push(summaries[callee.index()].graph.path(Node::REQUIRED, input));
    }
    let mut steps = Vec::from_iter(parts.into_iter().rev().flatten());
    while let Some(&(Step::Output(callee, output), _)) = steps.last() {
        steps.extend(summaries[callee.index()].graph.path(output, Node::VARYING));
    }
    steps
}

fn sentence(parsed: &Parsed<'_>, step: Step<'_>, span: Span) -> Option<String> {
    let functions = &parsed.module.functions;
    Some(match step {
        Step::Operation | Step::Operand => return None,
        Step::Call(callee, input) => {
            let callee = &functions[callee];
            match input.as_input() {
                Input::Argument(position) | Input::Pointee(position) => {
                    let parameter = quoted(callee.arguments[position].name.as_ref());
                    format!("this call gives {} its {parameter}", name_of(callee))
                }
                _ => format!("{} is called here", name_of(callee)),
            }
        }
        Step::Output(callee, _) | Step::Through(callee) => {
            format!("the value comes from {}", name_of(&functions[callee]))
        }
        Step::Condition => {
            let condition = head(parsed, span);
            format!("invocations can go different ways at `{condition}`")
        }
        Step::Return => "some invocations may return here".to_owned(),
        Step::Break => "some invocations may leave the loop or the `switch` here".to_owned(),
        Step::Continue => "some invocations may skip the rest of the round here".to_owned(),
        Step::Repeat => "each round of this loop follows the one before".to_owned(),
        Step::Assignment(name) => format!("{} is set here", quote(name)),
        Step::BuiltIn(name) => {
            format!(
                "{} is a built-in that differs between invocations",
                quote(name)
            )
        }
        Step::BuiltIns(name) => format!(
            "{} holds a built-in that differs between invocations, so none of its members is uniform",
            quote(name)
        ),
        Step::Shared(name) => {
            format!(
                "{} is writable, so what is read from it is not uniform",
                quoted(name)
            )
        }
        Step::Private(name) => format!("{} is private to each invocation", quoted(name)),
        Step::OwnResult => "this operation can give each invocation another result".to_owned(),
    })
}

/// The text of a span, up to a block or the end of a statement.
fn head(parsed: &Parsed<'_>, span: Span) -> String {
    let range = span.to_range().unwrap_or_default();
    let text = parsed.syntax.source.text().get(range.clone());
    let length = text.and_then(|text| text.find(['{', ';']));
    parsed.snippet(range.start..length.map_or(range.end, |length| range.start + length))
}
