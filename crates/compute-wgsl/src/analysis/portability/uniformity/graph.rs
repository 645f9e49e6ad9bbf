//! The graph of what depends on what in one function.

use naga::{Function, Handle, Span};

/// A value, or a point in the control flow.
///
/// The first nodes are the same in every graph, so that a caller can name its callee's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Node(u32);

/// What a caller gives to a function.
pub(super) enum Input {
    Varying,
    Control,
    Argument(usize),
    Pointee(usize),
}

impl Node {
    /// Depends on nothing.
    pub(super) const UNIFORM: Self = Self(0);
    /// Depends on all that must be uniform.
    pub(super) const REQUIRED: Self = Self(1);
    /// The function's return value.
    pub(super) const RESULT: Self = Self(2);
    /// What can differ between invocations depends on this.
    pub(super) const VARYING: Self = Self(3);
    /// The control flow where the function is called.
    pub(super) const START: Self = Self(4);
    const FIXED: usize = 5;

    pub(super) fn argument(position: usize) -> Self {
        Self((Self::FIXED + 3 * position) as u32)
    }

    /// What a parameter points at when the function is called.
    pub(super) fn pointee(position: usize) -> Self {
        Self(Self::argument(position).0 + 1)
    }

    /// What a parameter points at when the function returns.
    pub(super) fn written(position: usize) -> Self {
        Self(Self::argument(position).0 + 2)
    }

    /// The meaning of a node that [`Graph::inputs_of`] gave.
    pub(super) fn as_input(self) -> Input {
        match self.index().checked_sub(Self::FIXED) {
            None if self == Self::START => Input::Control,
            None => Input::Varying,
            Some(offset) if offset % 3 == 0 => Input::Argument(offset / 3),
            Some(offset) => Input::Pointee(offset / 3),
        }
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a node stands for, where that helps to explain an error.
#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    /// An operation that all invocations must reach together.
    Operation,
    /// An operation's argument that must be the same for all of them.
    Operand,
    /// A call of a function that needs one of its inputs to be uniform.
    Call(Handle<Function>, Node),
    /// One of a callee's outputs, which varies whatever the caller gives.
    Output(Handle<Function>, Node),
    /// One of a callee's outputs, as it follows the inputs.
    Through(Handle<Function>),
    Condition,
    Return,
    Break,
    Continue,
    /// The way from the end of a loop to its start.
    Repeat,
    Assignment(&'a String),
    /// A parameter of the author's entry point.
    BuiltIn(&'a String),
    /// Such a parameter that is a struct.
    BuiltIns(&'a String),
    /// A read of memory or a texture that invocations can write.
    Shared(Option<&'a String>),
    /// A read of a `var<private>`.
    Private(Option<&'a String>),
    /// The result of an atomic or a subgroup operation.
    OwnResult,
}

pub(super) struct Graph<'a> {
    parameters: usize,
    steps: Vec<Option<(Step<'a>, Span)>>,
    edges: Vec<Vec<Node>>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(parameters: usize) -> Self {
        let nodes = Node::argument(parameters).index();
        Self {
            parameters,
            steps: vec![None; nodes],
            edges: vec![Vec::new(); nodes],
        }
    }

    /// A new node that depends on these.
    pub(super) fn node(&mut self, sources: &[Node]) -> Node {
        self.steps.push(None);
        self.edges.push(sources.to_vec());
        Node(self.edges.len() as u32 - 1)
    }

    /// A new node that depends on these, and shows in explanations.
    pub(super) fn step(&mut self, step: Step<'a>, span: Span, sources: &[Node]) -> Node {
        let node = self.node(sources);
        self.steps[node.index()] = Some((step, span));
        node
    }

    /// A node that is uniform only if both of these are.
    pub(super) fn both(&mut self, this: Node, that: Node) -> Node {
        if this == Node::UNIFORM || this == that {
            that
        } else if that == Node::UNIFORM {
            this
        } else {
            self.node(&[this, that])
        }
    }

    pub(super) fn depend(&mut self, node: Node, source: Node) {
        self.edges[node.index()].push(source);
    }

    /// The function's inputs that a node depends on, however indirectly.
    pub(super) fn inputs_of(&self, node: Node) -> Vec<Node> {
        if self.edges[node.index()].is_empty() {
            return Vec::new();
        }
        let reached = self.search(node);
        let parameters =
            (0..self.parameters).flat_map(|it| [Node::argument(it), Node::pointee(it)]);
        let inputs = [Node::VARYING, Node::START].into_iter().chain(parameters);
        inputs.filter(|it| reached[it.index()].is_some()).collect()
    }

    /// The steps on a shortest path between two nodes.
    pub(super) fn path(&self, from: Node, mut to: Node) -> Vec<(Step<'a>, Span)> {
        let reached = self.search(from);
        let mut steps = Vec::new();
        while let Some(before) = reached[to.index()].filter(|_| to != from) {
            steps.extend(self.steps[to.index()]);
            to = before;
        }
        steps.reverse();
        steps
    }

    /// For each node that a search in breadth reaches, the node that led to it.
    fn search(&self, from: Node) -> Vec<Option<Node>> {
        let mut reached = vec![None; self.edges.len()];
        let (mut queue, mut next) = (vec![from], 0);
        while let Some(&node) = queue.get(next) {
            next += 1;
            for &source in &self.edges[node.index()] {
                if reached[source.index()].is_none() {
                    reached[source.index()] = Some(node);
                    queue.push(source);
                }
            }
        }
        reached
    }
}
