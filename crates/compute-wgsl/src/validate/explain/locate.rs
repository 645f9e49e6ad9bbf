//! Finds the statement behind an error of the validator, whose own spans are those of the
//! operands. For a `let` or a parameter that is where it was declared.

use naga::valid::{ValidationError, ValidationFlags, Validator};
use naga::{Block, Function, Span};

use crate::ir;
use crate::parse::Parsed;

/// Bisects on how many of the function's statements it takes to get the same error.
pub(super) fn invalid_statement(
    parsed: &Parsed<'_>,
    function: &Function,
    error: &ValidationError,
) -> Option<Span> {
    let spans: Vec<Span> = ir::statements(&function.body)
        .map(|(_, span)| span)
        .collect();
    let mut module = parsed.module.clone();
    let expected = format!("{error:?}");
    let counts: Vec<usize> = (1..=spans.len()).collect();
    let culprit = counts.partition_point(|&(mut count)| {
        let body = match *error {
            ValidationError::Function { handle, .. } => &mut module.functions[handle].body,
            _ => &mut module.entry_points[0].function.body,
        };
        *body = function.body.clone();
        keep_first(body, &mut count);
        let outcome =
            Validator::new(ValidationFlags::all(), parsed.profile.capabilities).validate(&module);
        !outcome.is_err_and(|other| format!("{:?}", other.as_inner()) == expected)
    });
    spans.get(culprit).copied().filter(Span::is_defined)
}

/// Drops all but the first `count` statements, at any depth and in the order of the text.
fn keep_first(block: &mut Block, count: &mut usize) {
    let mut kept = 0;
    while kept < block.len() && *count > 0 {
        *count -= 1;
        ir::blocks_mut(&mut block[kept], |inner| keep_first(inner, count));
        kept += 1;
    }
    block.cull(kept..);
}
