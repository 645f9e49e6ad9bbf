//! Parts of WGSL that naga does not parse, written as it does.

use std::ops::Range;

use crate::syntax::{DeclarationKind, Kind, Meaning, Syntax};
use crate::text::MappedText;

const ELECT: &str = "subgroupElect";
const PREFIX_SUM: &str = "subgroupExclusiveAdd";

/// The diagnostic rule for subgroup operations in control flow that is not uniform.
pub(crate) const SUBGROUP_RULE: &str = "subgroup_uniformity";

/// The comment that stands for a statement's filter, if that makes the rule less than an error.
pub(crate) const SUBGROUP_FILTER: &str = "/* zero: subgroup_uniformity is off */";

/// The code without `subgroupElect()` and without `@diagnostic` on statements, unless it has neither.
pub(super) fn for_naga(code: &MappedText) -> Option<MappedText> {
    if !code.text().contains(ELECT) && !code.text().contains("diagnostic") {
        return None;
    }
    let syntax = Syntax::new(code);
    let edits = syntax
        .of_kind(DeclarationKind::Function)
        .flat_map(|function| function.anchor()..function.tokens.end)
        .filter_map(|token| election(&syntax, token).or_else(|| diagnostic_filter(&syntax, token)));
    code.replaced(edits.collect())
}

/// The elected invocation is the active one that has no active one before it.
fn election(syntax: &Syntax<'_>, token: usize) -> Option<(Range<usize>, String)> {
    let is_call = [0, 1, 2].map(|ahead| syntax.text_at(token + ahead)) == [ELECT, "(", ")"]
        && syntax.meanings[token] == Meaning::Free
        && !syntax.globals.contains_key(PREFIX_SUM);
    is_call.then(|| {
        (
            syntax.span(token..token + 3),
            format!("({PREFIX_SUM}(1u) == 0u)"),
        )
    })
}

/// A filter only sets the severity of uniformity diagnostics, so the code means the same without it.
fn diagnostic_filter(syntax: &Syntax<'_>, token: usize) -> Option<(Range<usize>, String)> {
    if [0, 1, 2].map(|ahead| syntax.text_at(token + ahead)) != ["@", "diagnostic", "("] {
        return None;
    }
    let is_argument = |&at: &usize| {
        syntax.tokens[at].kind == Kind::Word || matches!(syntax.text_at(at), "," | ".")
    };
    let close = (token + 3..syntax.tokens.len()).find(|at| !is_argument(at))?;
    let is_off = syntax.text_at(token + 3) != "error" && syntax.text_at(token + 5) == SUBGROUP_RULE;
    let left = if is_off { SUBGROUP_FILTER } else { " " };
    (syntax.text_at(close) == ")").then(|| (syntax.span(token..close + 1), left.to_owned()))
}
