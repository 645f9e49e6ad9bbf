//! Finds the loops that may wait for another invocation's write. Tuning changes which invocations
//! run together, so it could make such a loop hang.
//!
//! A loop may wait if its end depends on shared memory that it reads, where "shared" is any memory
//! that the shader also writes and that other invocations see.

mod retry;
mod scope;

use std::collections::{HashMap, HashSet};

use naga::valid::{FunctionInfo, GlobalUse, ModuleInfo};
use naga::{AddressSpace, Block, Function, Module, Statement};

use crate::ir::{result_of, statements, summarize_calls};
use retry::Round;
use scope::{Node, Scope, Summary};

/// Whether the entry point reaches such a loop.
pub(crate) fn may_wait(module: &Module, info: &ModuleInfo) -> bool {
    let summarize = |function: &Function, own: &FunctionInfo, callees: &[Summary]| {
        let scope = Scope {
            module,
            entry: info.get_entry_point(0),
            function,
            info: own,
            callees,
        };
        scope.summary()
    };
    summarize_calls(module, info, summarize).may_wait
}

impl Scope<'_> {
    fn summary(&self) -> Summary {
        let may_wait = statements(&self.function.body).any(|(statement, _)| match statement {
            Statement::Call { function, .. } => self.callees[function.index()].may_wait,
            Statement::Loop { .. } => self.ends_on_shared(statement) && !self.retries(statement),
            _ => false,
        });
        let mut whole = DependenceGraph::new(self);
        whole.block(&self.function.body, START);
        let private = self
            .module
            .global_variables
            .iter()
            .filter(|(_, global)| global.space == AddressSpace::Private)
            .fold(GlobalUse::empty(), |all, (one, _)| all | self.info[one]);
        Summary {
            may_wait,
            reads_shared: whole.edges.values().flatten().any(|&on| on == Node::Shared),
            private,
        }
    }

    fn retries(&self, statement: &Statement) -> bool {
        Round::of(self, statement).is_some_and(|round| round.is_retry())
    }

    /// Only the loop's own statements count: what was read before it cannot change.
    fn ends_on_shared(&self, repeat: &Statement) -> bool {
        let mut graph = DependenceGraph::new(self);
        graph.statement(repeat, START);
        // The loop's own step is the first that was made.
        let mut pending = graph.returns;
        pending.push(Node::Step(1));
        let mut seen = HashSet::new();
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                pending.extend(graph.edges.get(&node).into_iter().flatten());
            }
        }
        seen.contains(&Node::Shared)
    }
}

/// The step that depends on nothing.
const START: Node = Node::Step(0);

/// What depends on what among some statements. A variable is one node, whenever it is written.
struct DependenceGraph<'a> {
    scope: &'a Scope<'a>,
    edges: HashMap<Node, Vec<Node>>,
    steps: usize,
    /// The steps that hold a `return`.
    returns: Vec<Node>,
}

/// The steps that hold a `break` or a `continue` whose target is further out.
#[derive(Default)]
struct Jumps {
    breaks: Vec<Node>,
    continues: Vec<Node>,
}

impl Jumps {
    fn add(&mut self, other: Self) {
        self.breaks.extend(other.breaks);
        self.continues.extend(other.continues);
    }
}

impl<'a> DependenceGraph<'a> {
    fn new(scope: &'a Scope<'a>) -> Self {
        Self {
            scope,
            edges: HashMap::new(),
            steps: 0,
            returns: Vec::new(),
        }
    }

    fn depend(&mut self, node: Node, on: impl IntoIterator<Item = Node>) {
        self.edges.entry(node).or_default().extend(on);
    }

    fn step(&mut self, on: impl IntoIterator<Item = Node>) -> Node {
        self.steps += 1;
        self.depend(Node::Step(self.steps), on);
        Node::Step(self.steps)
    }

    /// `step` decides whether the block runs.
    fn block(&mut self, block: &Block, mut step: Node) -> Jumps {
        let mut all = Jumps::default();
        for statement in block {
            let jumps = self.statement(statement, step);
            if !jumps.breaks.is_empty() || !jumps.continues.is_empty() {
                let taken = jumps.breaks.iter().chain(&jumps.continues).copied();
                step = self.step(taken.chain([step]));
            }
            all.add(jumps);
        }
        all
    }

    fn statement(&mut self, statement: &Statement, step: Node) -> Jumps {
        let (scope, mut jumps) = (self.scope, Jumps::default());
        match *statement {
            Statement::Emit(ref range) => {
                for value in range.clone() {
                    let inputs = scope.inputs(&scope.function.expressions[value]);
                    self.depend(Node::Value(value), inputs);
                }
            }
            Statement::Block(ref block) => jumps = self.block(block, step),
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => {
                let branch = self.step([step, Node::Value(condition)]);
                jumps = self.block(accept, branch);
                jumps.add(self.block(reject, branch));
            }
            Statement::Switch {
                selector,
                ref cases,
            } => {
                let branch = self.step([step, Node::Value(selector)]);
                for case in cases {
                    let inside = self.block(&case.body, branch);
                    jumps.continues.extend(inside.continues);
                }
            }
            Statement::Loop {
                ref body,
                ref continuing,
                break_if,
            } => {
                let repeats = self.step(break_if.map(Node::Value).into_iter().chain([step]));
                let breaks = self.block(body, repeats).breaks;
                self.depend(repeats, breaks);
                self.block(continuing, repeats);
            }
            Statement::Break => jumps.breaks.push(step),
            Statement::Continue => jumps.continues.push(step),
            Statement::Return { .. } => self.returns.push(step),
            Statement::Store { pointer, value } => {
                if let Some(memory) = scope.memory(pointer) {
                    self.depend(memory, [step, Node::Value(pointer), Node::Value(value)]);
                }
            }
            Statement::Call {
                function,
                ref arguments,
                result,
            } => {
                let callee = &scope.callees[function.index()];
                let lent = || arguments.iter().filter_map(|&one| scope.lent(one));
                let private = |how| callee.private.contains(how).then_some(Node::Outer);
                let given = arguments.iter().copied().map(Node::Value).chain(lent());
                let read = callee
                    .reads_shared
                    .then_some(Node::Shared)
                    .into_iter()
                    .chain(private(GlobalUse::READ));
                let call = self.step(given.chain(read).chain([step]));
                let changed = lent().chain(private(GlobalUse::WRITE));
                for node in changed.chain(result.map(Node::Value)) {
                    self.depend(node, [call]);
                }
            }
            _ => {
                if let Some(result) = result_of(statement) {
                    self.depend(Node::Value(result), [Node::Shared]);
                }
            }
        }
        jumps
    }
}
