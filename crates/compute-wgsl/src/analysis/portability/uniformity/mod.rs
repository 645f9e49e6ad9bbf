//! WGSL's uniformity analysis.
//!
//! Each function becomes a graph, in which an edge says "is uniform only if that is". A path from
//! what must be uniform to what varies is an error, and its nodes are the explanation. A call
//! takes from its callee only which of the inputs each output reaches.

mod explain;
mod filters;
mod graph;
mod statements;
mod summary;
mod values;
mod variables;

use crate::ir;
use crate::parse::Parsed;
use crate::text::{Diagnostic, MAX_REPORTED};
use filters::Filters;
use graph::Node;
use statements::Walk;
use summary::{Scope, Summary};

/// For each scope, an error for each function that makes some operation's control flow vary.
pub(super) fn check(parsed: &Parsed<'_>) -> Vec<Diagnostic> {
    let text = parsed.syntax.source.text();
    let mut errors = Vec::new();
    for scope in [Scope::Workgroup, Scope::Subgroup] {
        if !scope.words().iter().any(|word| text.contains(word)) {
            continue;
        }
        let filters = Filters::new(parsed);
        let mut summaries = Vec::new();
        // A function comes after all that it calls.
        for function in ir::functions(parsed.module) {
            let graph = Walk::graph_of(parsed, scope, &filters, &summaries, function);
            let summary = Summary::new(parsed, function, graph);
            if summary.required.contains(&Node::VARYING) && errors.len() < MAX_REPORTED {
                errors.push(explain::error(parsed, scope, &summaries, &summary.graph));
            }
            summaries.push(summary);
        }
    }
    errors
}
