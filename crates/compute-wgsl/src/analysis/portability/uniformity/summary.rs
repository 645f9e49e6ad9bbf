//! What a caller needs to know of a function, in one scope.

use naga::{AddressSpace, Function};

use super::graph::{Graph, Node};
use crate::analysis::portability::roots::pointer_space;
use crate::parse::Parsed;

/// The invocations that must agree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Workgroup,
    Subgroup,
}

impl Scope {
    /// Parts of the names of the built-in functions that need uniformity in this scope.
    pub(super) fn words(self) -> [&'static str; 2] {
        match self {
            Self::Workgroup => ["Barrier", "workgroupUniformLoad"],
            Self::Subgroup => ["subgroup", "quad"],
        }
    }
}

/// A function's graph, and the inputs that each of its outputs depends on.
pub(super) struct Summary<'a> {
    pub(super) graph: Graph<'a>,
    pub(super) required: Vec<Node>,
    pub(super) result: Vec<Node>,
    /// For each parameter that points into a function's memory: its place, and what it is left with.
    pub(super) written: Vec<(usize, Vec<Node>)>,
}

impl<'a> Summary<'a> {
    pub(super) fn new(parsed: &Parsed<'_>, function: &Function, graph: Graph<'a>) -> Self {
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
pub(super) fn local_pointers(
    parsed: &Parsed<'_>,
    function: &Function,
) -> impl Iterator<Item = usize> {
    (0..function.arguments.len()).filter(|&position| {
        pointer_space(parsed.module, function, position) == Some(AddressSpace::Function)
    })
}
