//! Tells a compare-exchange retry from a spin lock.
//!
//! A retry expects the value that it has just found there. It goes round again only when another
//! invocation has made progress, so it ends in any order of invocations. A lock expects a value
//! that another invocation has yet to write.

use std::collections::HashSet;

use naga::{AtomicFunction, Block, Expression, Handle, Statement, UnaryOperator};

use super::scope::{Node, Scope};
use crate::ir::{result_of, statements};

/// The members of what `atomicCompareExchangeWeak` gives.
const OLD_VALUE: u32 = 0;
const EXCHANGED: u32 = 1;

/// How many operators deep two addresses are compared.
const MOST_DEPTH: u32 = 8;

/// One round of a loop that has no `continue`.
pub(super) struct Round<'a> {
    scope: &'a Scope<'a>,
    /// The statements that run in every round that another follows.
    certain: Vec<&'a Statement>,
    break_if: Option<Handle<Expression>>,
    /// The expressions that are evaluated anew in each round.
    evaluated: HashSet<Handle<Expression>>,
    /// The memory that each store and each call may change.
    changes: Vec<Node>,
}

impl<'a> Round<'a> {
    pub(super) fn of(scope: &'a Scope<'a>, repeat: &'a Statement) -> Option<Self> {
        let Statement::Loop {
            body,
            continuing,
            break_if,
        } = repeat
        else {
            return None;
        };
        let (mut evaluated, mut changes) = (HashSet::new(), Vec::new());
        for (statement, _) in statements(body).chain(statements(continuing)) {
            evaluated.extend(result_of(statement));
            match statement {
                Statement::Continue => return None,
                Statement::Emit(range) => evaluated.extend(range.clone()),
                Statement::Store { pointer, .. } => changes.extend(scope.memory(*pointer)),
                Statement::Call { arguments, .. } => {
                    changes.extend(arguments.iter().filter_map(|&one| scope.lent(one)));
                }
                _ => {}
            }
        }
        Some(Self {
            scope,
            certain: [body, continuing].into_iter().flat_map(certain).collect(),
            break_if: *break_if,
            evaluated,
            changes,
        })
    }

    /// Whether the loop ends once its first compare-exchange succeeds, and that expects what the
    /// place last held.
    pub(super) fn is_retry(&self) -> bool {
        let exchange = self.certain.iter().find_map(|statement| match **statement {
            Statement::Atomic {
                pointer,
                fun: AtomicFunction::Exchange { compare },
                result,
                ..
            } => Some((pointer, compare?, result?)),
            _ => None,
        });
        exchange.is_some_and(|(place, expected, result)| {
            self.ends_on_success(result) && self.expects_latest(place, expected, result)
        })
    }

    fn expression(&self, handle: Handle<Expression>) -> &Expression {
        &self.scope.function.expressions[handle]
    }

    fn is_member(&self, value: Handle<Expression>, base: Handle<Expression>, index: u32) -> bool {
        *self.expression(value) == Expression::AccessIndex { base, index }
    }

    fn ends_on_success(&self, result: Handle<Expression>) -> bool {
        let is_success = |value| self.is_member(value, result, EXCHANGED);
        let leaves = |block| {
            certain(block)
                .iter()
                .any(|it| matches!(it, Statement::Break | Statement::Return { .. }))
        };
        let tests_it = |statement: &&'a Statement| match **statement {
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => match *self.expression(condition) {
                Expression::Unary {
                    op: UnaryOperator::LogicalNot,
                    expr,
                } => is_success(expr) && leaves(reject),
                _ => is_success(condition) && leaves(accept),
            },
            _ => false,
        };
        self.break_if.is_some_and(is_success) || self.certain.iter().any(tests_it)
    }

    /// Whether `expected` is read from `place` in each round, or from a variable that each round
    /// sets to what `place` holds, and to nothing else.
    fn expects_latest(
        &self,
        place: Handle<Expression>,
        expected: Handle<Expression>,
        result: Handle<Expression>,
    ) -> bool {
        let source = |value| match *self.expression(value) {
            Expression::Load { pointer } if self.evaluated.contains(&value) => Some(pointer),
            _ => None,
        };
        let is_place = |pointer| self.always_equal(pointer, place, MOST_DEPTH);
        let Some(from) = source(expected) else {
            return false;
        };
        let Expression::LocalVariable(variable) = *self.expression(from) else {
            return is_place(from);
        };
        let is_latest = |value| {
            (self.is_member(value, result, OLD_VALUE) && is_place(place))
                || source(value).is_some_and(is_place)
        };
        let refreshes = self.certain.iter().filter(|statement| {
            matches!(***statement, Statement::Store { pointer, value }
                if self.expression(pointer) == self.expression(from) && is_latest(value))
        });
        let changes = self
            .changes
            .iter()
            .filter(|&&changed| changed == Node::Local(variable));
        let refreshes = refreshes.count();
        refreshes > 0 && refreshes == changes.count()
    }

    /// Whether two expressions have one and the same value in all rounds.
    fn always_equal(&self, a: Handle<Expression>, b: Handle<Expression>, depth: u32) -> bool {
        use Expression::{Access, AccessIndex, As, Binary, Load};
        if a == b && !self.evaluated.contains(&a) {
            return true;
        }
        let equal = |&a, &b| depth > 0 && self.always_equal(a, b, depth - 1);
        match (self.expression(a), self.expression(b)) {
            (AccessIndex { base: a, index: i }, AccessIndex { base: b, index: j }) => {
                i == j && equal(a, b)
            }
            (Access { base: a, index: i }, Access { base: b, index: j }) => {
                equal(a, b) && equal(i, j)
            }
            (As { expr: a, target: s }, As { expr: b, target: t }) => s == t && equal(a, b),
            (
                Binary { op, left, right },
                Binary {
                    op: other,
                    left: a,
                    right: b,
                },
            ) => op == other && equal(left, a) && equal(right, b),
            (Load { pointer: from }, Load { pointer: other }) => {
                let is_steady = match self.scope.memory(*from) {
                    None => true,
                    // A variable may have changed between an earlier load and the loop.
                    Some(local @ Node::Local(_)) => {
                        !self.changes.contains(&local)
                            && [a, b].iter().all(|it| self.evaluated.contains(it))
                    }
                    Some(_) => false,
                };
                is_steady && equal(from, other)
            }
            (a, b) => a.needs_pre_emit() && a == b,
        }
    }
}

/// A block's statements, with those of its plain blocks in their places.
fn certain(block: &Block) -> Vec<&Statement> {
    block
        .iter()
        .flat_map(|statement| match statement {
            Statement::Block(inner) => certain(inner),
            other => vec![other],
        })
        .collect()
}
