//! WGSL's uniformity analysis.
//!
//! Each function becomes a graph, in which an edge says "is uniform only if that is". A path from
//! what must be uniform to what varies is an error, and its nodes are the explanation. A call
//! takes from its callee only which of the inputs each output reaches.

mod explain;
mod filters;
mod graph;
mod statements;
mod values;
mod variables;

use naga::{AddressSpace, Function};

use super::roots::pointer_space;
use crate::ir;
use crate::parse::Parsed;
use crate::text::{Diagnostic, MAX_REPORTED};
use filters::Filters;
use graph::{Graph, Node};
use statements::Walk;

/// The invocations that must agree.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Workgroup,
    Subgroup,
}

impl Scope {
    /// Parts of the names of the built-in functions that need uniformity in this scope.
    fn words(self) -> [&'static str; 2] {
        match self {
            Self::Workgroup => ["Barrier", "workgroupUniformLoad"],
            Self::Subgroup => ["subgroup", "quad"],
        }
    }
}

/// A function's graph, and the inputs that each of its outputs depends on.
struct Summary<'a> {
    graph: Graph<'a>,
    required: Vec<Node>,
    result: Vec<Node>,
    /// For each parameter that points into a function's memory: its place, and what it is left with.
    written: Vec<(usize, Vec<Node>)>,
}

impl<'a> Summary<'a> {
    fn new(parsed: &Parsed<'_>, function: &Function, graph: Graph<'a>) -> Self {
        let written = local_pointers(parsed, function)
            .map(|position| (position, graph.inputs_of(Node::written(position))));
        Self {
            required: graph.inputs_of(Node::REQUIRED),
            result: graph.inputs_of(Node::RESULT),
            written: written.collect(),
            graph,
        }
    }
}

/// The places of the parameters that point into a function's memory.
fn local_pointers(parsed: &Parsed<'_>, function: &Function) -> impl Iterator<Item = usize> {
    (0..function.arguments.len()).filter(|&position| {
        pointer_space(parsed.module, function, position) == Some(AddressSpace::Function)
    })
}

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
