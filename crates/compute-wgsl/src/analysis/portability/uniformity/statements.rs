//! Builds a function's graph from its statements.
//!
//! The walk recurses once for each level of blocks, which the limits on nesting bound.

use std::collections::BTreeSet;

use naga::{
    Barrier, Block, CollectiveOperation, Expression, Function, GatherMode, Handle,
    RayQueryFunction, Span, Statement,
};

use super::filters::Filters;
use super::graph::{Graph, Input, Node, Step};
use super::summary::{Scope, Summary, local_pointers};
use super::variables::{Join, Variables};
use crate::analysis::portability::roots::Roots;
use crate::ir;
use crate::parse::Parsed;

/// The ways in which a statement can end, each jump with a place that makes it.
#[derive(Clone, Copy, Default)]
struct Behavior {
    goes_on: bool,
    returns: Option<Span>,
    breaks: Option<Span>,
    continues: Option<Span>,
}

impl Behavior {
    fn or(self, other: Self) -> Self {
        Self {
            goes_on: self.goes_on || other.goes_on,
            returns: self.returns.or(other.returns),
            breaks: self.breaks.or(other.breaks),
            continues: self.continues.or(other.continues),
        }
    }

    /// A jump that keeps invocations from meeting again after the statement.
    fn jump(self) -> Option<(Step<'static>, Span)> {
        let returns = self.returns.map(|span| (Step::Return, span));
        let continues = self.continues.map(|span| (Step::Continue, span));
        (returns.or(continues)).or(self.breaks.map(|span| (Step::Break, span)))
    }
}

pub(super) struct Walk<'a, 'w> {
    pub(super) parsed: &'a Parsed<'a>,
    pub(super) function: &'a Function,
    pub(super) scope: Scope,
    filters: &'w Filters,
    summaries: &'w [Summary<'a>],
    pub(super) roots: Roots,
    pub(super) graph: Graph<'a>,
    /// The node of each expression.
    pub(super) values: Vec<Node>,
    /// What each parameter points at, and then the local variables.
    pub(super) variables: Variables,
    /// The control flow at the statement that is next.
    pub(super) control: Node,
    /// Where a `break` and a `continue` lead, innermost last.
    break_targets: Vec<Join>,
    continue_targets: Vec<Join>,
}

impl<'a, 'w> Walk<'a, 'w> {
    pub(super) fn graph_of(
        parsed: &'a Parsed<'a>,
        scope: Scope,
        filters: &'w Filters,
        summaries: &'w [Summary<'a>],
        function: &'a Function,
    ) -> Graph<'a> {
        let parameters = function.arguments.len();
        let mut walk = Self {
            parsed,
            function,
            scope,
            filters,
            summaries,
            roots: Roots::new(parsed.module, function),
            graph: Graph::new(parameters),
            values: vec![Node::UNIFORM; function.expressions.len()],
            variables: Variables::new(parameters + function.local_variables.len()),
            control: Node::START,
            break_targets: Vec::new(),
            continue_targets: Vec::new(),
        };
        walk.take_parameters();
        if walk.block(&function.body).goes_on {
            walk.leave_function();
        }
        walk.graph
    }

    /// Walks a block as far as it can be reached.
    fn block(&mut self, block: &Block) -> Behavior {
        let mut behavior = Behavior::default();
        for (statement, &span) in block.span_iter() {
            behavior = behavior.or(self.statement(statement, span));
            if !std::mem::take(&mut behavior.goes_on) {
                return behavior;
            }
        }
        behavior.goes_on = true;
        behavior
    }

    fn statement(&mut self, statement: &Statement, span: Span) -> Behavior {
        let mut behavior = Behavior::default();
        match statement {
            Statement::Block(block) => return self.block(block),
            Statement::If {
                condition,
                accept,
                reject,
            } => return self.branch(*condition, &[accept, reject], false, span),
            Statement::Switch { selector, cases } => {
                // Only the empty body of a case with several values falls through.
                let cases = cases.iter().filter(|case| !case.fall_through);
                let bodies = Vec::from_iter(cases.map(|case| &case.body));
                return self.branch(*selector, &bodies, true, span);
            }
            Statement::Loop {
                body,
                continuing,
                break_if,
            } => return self.repeat(body, continuing, *break_if, span),
            Statement::Break => {
                self.arrive_by_break();
                behavior.breaks = Some(span);
            }
            Statement::Continue => {
                self.arrive_by_continue();
                behavior.continues = Some(span);
            }
            Statement::Return { value } => {
                if let Some(value) = value {
                    let value = self.used_here(*value);
                    self.graph.depend(Node::RESULT, value);
                }
                self.leave_function();
                behavior.returns = Some(span);
            }
            _ => {
                self.operation(statement, span);
                behavior.goes_on = true;
            }
        }
        behavior
    }

    fn arrive_by_break(&mut self) {
        if let Some(target) = self.break_targets.last_mut() {
            self.variables.arrive(target, &mut self.graph);
        }
    }

    fn arrive_by_continue(&mut self) {
        if let Some(target) = self.continue_targets.last_mut() {
            self.variables.arrive(target, &mut self.graph);
        }
    }

    fn leave_function(&mut self) {
        for position in local_pointers(self.parsed, self.function) {
            let left = self.variables.get(position);
            self.graph.depend(Node::written(position), left);
        }
    }

    /// An `if`, or a `switch`, which is where the breaks inside it lead.
    fn branch(
        &mut self,
        condition: Handle<Expression>,
        arms: &[&Block],
        is_switch: bool,
        span: Span,
    ) -> Behavior {
        let before = self.control;
        let condition = self.values[condition.index()];
        let condition = self.graph.step(Step::Condition, span, &[condition]);
        let inside = self.graph.both(condition, before);
        let (mut behavior, mut ends) = (Behavior::default(), Vec::new());
        let mut after = self.variables.open();
        for arm in arms {
            let start = self.variables.now();
            self.control = inside;
            let ended;
            if is_switch {
                self.break_targets.push(after);
                ended = self.block(arm);
                after = self.break_targets.pop().expect("it was pushed above");
            } else {
                ended = self.block(arm);
            }
            if ended.goes_on {
                self.variables.arrive(&mut after, &mut self.graph);
            }
            self.variables.rewind(start);
            behavior = behavior.or(ended);
            ends.push(self.control);
        }
        self.variables.resume(&after);
        if is_switch {
            behavior.goes_on |= behavior.breaks.take().is_some();
        }
        self.control = match behavior.jump() {
            Some((jump, span)) => {
                // The direct edge keeps a jump that is not to blame off the shortest path.
                let jump = self.graph.step(jump, span, &ends);
                self.graph.both(before, jump)
            }
            None => before,
        };
        behavior
    }

    fn repeat(
        &mut self,
        body: &Block,
        continuing: &Block,
        break_if: Option<Handle<Expression>>,
        span: Span,
    ) -> Behavior {
        let before = self.control;
        let start = self.graph.node(&[before]);
        self.control = start;
        let mut carried = Vec::new();
        for variable in self.assigned_in([body, continuing]) {
            let value = self.graph.node(&[self.variables.get(variable)]);
            self.variables.set(variable, value);
            carried.push((variable, value));
        }
        self.break_targets.push(self.variables.open());
        self.continue_targets.push(self.variables.open());
        let mut behavior = self.block(body);
        if behavior.goes_on {
            self.arrive_by_continue();
        }
        let next_round = self.continue_targets.pop().expect("it was pushed above");
        if behavior.goes_on || behavior.continues.is_some() {
            self.variables.resume(&next_round);
            behavior = behavior.or(self.block(continuing));
            if let Some(condition) = break_if {
                let span = self.function.expressions.get_span(condition);
                let value = self.values[condition.index()];
                let value = self.graph.step(Step::Condition, span, &[value]);
                self.control = self.graph.both(value, self.control);
                self.arrive_by_break();
                behavior.breaks = Some(span);
            }
            let again = self.graph.step(Step::Repeat, span, &[self.control]);
            self.graph.depend(start, again);
            for (variable, value) in carried {
                self.graph.depend(value, self.variables.get(variable));
            }
        }
        let after = self.break_targets.pop().expect("it was pushed above");
        self.variables.resume(&after);
        if behavior.returns.is_none() {
            self.control = before;
        }
        Behavior {
            goes_on: behavior.breaks.is_some(),
            returns: behavior.returns,
            ..Behavior::default()
        }
    }

    /// The variables that some blocks may change.
    fn assigned_in(&self, blocks: [&Block; 2]) -> BTreeSet<usize> {
        let mut assigned = BTreeSet::new();
        for (statement, _) in blocks.into_iter().flat_map(ir::statements) {
            let pointers = match statement {
                Statement::Store { pointer, .. } => std::slice::from_ref(pointer),
                Statement::RayQuery { query, .. } => std::slice::from_ref(query),
                Statement::Call { arguments, .. } => arguments,
                _ => continue,
            };
            assigned.extend(pointers.iter().filter_map(|&it| self.variable_of(it)));
        }
        assigned
    }

    /// A statement that holds no block, and is no jump.
    fn operation(&mut self, statement: &Statement, span: Span) {
        // What the result depends on, if it is not an invocation's own.
        let mut shared = None;
        match *statement {
            Statement::Emit(ref range) => range.clone().for_each(|it| self.evaluate(it)),
            Statement::Store { pointer, value } => {
                self.assign(pointer, self.values[value.index()], span);
            }
            Statement::Call {
                function,
                ref arguments,
                result,
            } => return self.call(function, arguments, result, span),
            Statement::ControlBarrier(Barrier::SUB_GROUP) => {
                self.require(Scope::Subgroup, None, span);
            }
            Statement::ControlBarrier(_) | Statement::MemoryBarrier(_) => {
                self.require(Scope::Workgroup, None, span);
            }
            Statement::WorkGroupUniformLoad { pointer, .. } => {
                self.require(Scope::Workgroup, Some(pointer), span);
                shared = Some(Node::UNIFORM);
            }
            Statement::SubgroupBallot { predicate, .. } => {
                self.require(Scope::Subgroup, None, span);
                shared = self.subgroup_result(predicate);
            }
            Statement::SubgroupCollectiveOperation {
                collective_op,
                argument,
                ..
            } => {
                self.require(Scope::Subgroup, None, span);
                if collective_op == CollectiveOperation::Reduce {
                    shared = self.subgroup_result(Some(argument));
                }
            }
            Statement::SubgroupGather { mode, argument, .. } => {
                let operand = match mode {
                    GatherMode::ShuffleUp(by)
                    | GatherMode::ShuffleDown(by)
                    | GatherMode::ShuffleXor(by) => Some(by),
                    _ => None,
                };
                self.require(Scope::Subgroup, operand, span);
                if matches!(mode, GatherMode::BroadcastFirst | GatherMode::Broadcast(_)) {
                    shared = self.subgroup_result(Some(argument));
                }
            }
            // A ray query counts as a variable that holds its ray.
            Statement::RayQuery { query, ref fun } => match *fun {
                RayQueryFunction::Initialize { descriptor, .. } => {
                    self.assign(query, self.values[descriptor.index()], span);
                }
                _ => shared = Some(self.load(query, span)),
            },
            _ => {}
        }
        if let Some(result) = ir::result_of(statement) {
            self.values[result.index()] =
                shared.unwrap_or_else(|| self.graph.step(Step::OwnResult, span, &[Node::VARYING]));
        }
    }

    /// The node of a result that all of a subgroup get, unless the scope is wider.
    fn subgroup_result(&self, argument: Option<Handle<Expression>>) -> Option<Node> {
        let value = argument.map_or(Node::UNIFORM, |it| self.values[it.index()]);
        (self.scope == Scope::Subgroup).then_some(value)
    }

    /// Demands that the control flow here, and an operand, are uniform in a scope.
    fn require(&mut self, scope: Scope, operand: Option<Handle<Expression>>, span: Span) {
        let is_off = || {
            self.filters
                .turn_off(self.parsed.module, self.function, span)
        };
        if scope != self.scope || (scope == Scope::Subgroup && is_off()) {
            return;
        }
        let reached = self.graph.step(Step::Operation, span, &[self.control]);
        self.graph.depend(Node::REQUIRED, reached);
        if let Some(operand) = operand {
            let value = self.values[operand.index()];
            let value = self.graph.step(Step::Operand, span, &[value]);
            self.graph.depend(Node::REQUIRED, value);
        }
    }

    fn call(
        &mut self,
        callee: Handle<Function>,
        arguments: &[Handle<Expression>],
        result: Option<Handle<Expression>>,
        span: Span,
    ) {
        // The validator refuses a call with the wrong number of arguments.
        if arguments.len() != self.parsed.module.functions[callee].arguments.len() {
            return;
        }
        let summary = &self.summaries[callee.index()];
        let mut pointees = vec![Node::UNIFORM; arguments.len()];
        for &(position, _) in &summary.written {
            pointees[position] = self.load(arguments[position], span);
        }
        let given = |walk: &Self, input: Node| match input.as_input() {
            Input::Varying => None,
            Input::Control => Some(walk.control),
            Input::Argument(position) => Some(walk.values[arguments[position].index()]),
            Input::Pointee(position) => Some(pointees[position]),
        };
        for &input in &summary.required {
            // What varies within the callee is the callee's own error.
            if let Some(value) = given(self, input) {
                let needed = self.graph.step(Step::Call(callee, input), span, &[value]);
                self.graph.depend(Node::REQUIRED, needed);
            }
        }
        let output = |walk: &mut Self, output: Node, inputs: &[Node]| {
            if inputs.contains(&Node::VARYING) {
                let step = Step::Output(callee, output);
                return walk.graph.step(step, span, &[Node::VARYING]);
            }
            // Whatever takes the output depends on the control flow anyway.
            let inputs = inputs.iter().filter(|&&input| input != Node::START);
            let sources = Vec::from_iter(inputs.filter_map(|&input| given(walk, input)));
            walk.graph.step(Step::Through(callee), span, &sources)
        };
        if let Some(result) = result {
            self.values[result.index()] = output(self, Node::RESULT, &summary.result);
        }
        for (position, inputs) in &summary.written {
            let value = output(self, Node::written(*position), inputs);
            self.assign(arguments[*position], value, span);
        }
    }
}
