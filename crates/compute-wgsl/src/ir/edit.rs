//! Edits of a function in naga's IR.
//!
//! An expression may use only those before it in its arena, so to put anything between a value
//! and its uses, the whole function is built again.

use std::mem::{replace, take};

use naga::{
    Arena, Block, Expression, Function, Handle, Literal, LocalVariable, Range, Scalar, Span,
    Statement, Type,
};

use super::operands::{visit_operands, visit_statement_operands};
use super::walk::{blocks, blocks_mut, result_of};

/// What [`rebuild`] changes. Each method is given a part of the old function, with the old handles.
pub(crate) trait Edit {
    /// Adds what runs before the function's first statement.
    fn begin(&mut self, _builder: &mut Builder<'_>) {}

    /// Adds what stands for an emitted expression, and returns its value.
    fn expression(
        &mut self,
        builder: &mut Builder<'_>,
        old: Handle<Expression>,
    ) -> Handle<Expression> {
        builder.copy(old)
    }

    /// Adds what stands for a statement that neither emits nor holds a block.
    fn statement(&mut self, builder: &mut Builder<'_>, mut statement: Statement) {
        builder.translate(&mut statement);
        builder.push(statement);
    }

    /// Adds what the edit has held back, at the end of a row of such statements.
    fn end_of_row(&mut self, _builder: &mut Builder<'_>) {}
}

/// The edit that changes nothing.
pub(crate) struct Verbatim;

impl Edit for Verbatim {}

/// Gives the statements that `fill` adds, whose expressions and variables join the function's own.
pub(crate) fn extend(function: &mut Function, fill: impl FnOnce(&mut Builder<'_>)) -> Block {
    let mut builder = Builder {
        new_handles: Vec::new(),
        old: &Arena::new(),
        function,
        block: Block::new(),
        span: Span::UNDEFINED,
    };
    builder.block(fill)
}

/// Builds a function again, in the order that it runs.
///
/// The function need not be quite valid: where statements were duplicated, each copy gets
/// expressions of its own.
pub(crate) fn rebuild(function: &mut Function, edit: &mut impl Edit) {
    let (old, body) = (function.expressions.take(), take(&mut function.body));
    let mut builder = Builder {
        new_handles: vec![None; old.len()],
        old: &old,
        function,
        block: Block::new(),
        span: Span::UNDEFINED,
    };
    let mut new = builder.block(|builder| edit.begin(builder));
    new.extend_block(builder.rebuilt(body, edit));
    builder.function.body = new;

    let mut variables = builder.function.local_variables.take();
    for (_, variable) in variables.iter_mut() {
        variable.init = variable.init.map(|init| builder.new_handle(init));
    }
    builder.function.local_variables = variables;
    let names = take(&mut builder.function.named_expressions).into_iter();
    builder.function.named_expressions = names
        .filter_map(|(old, name)| Some((builder.new_handles[old.index()]?, name)))
        .collect();
}

/// The function that [`rebuild`] is making.
pub(crate) struct Builder<'a> {
    old: &'a Arena<Expression>,
    /// For each old expression, what stands for it.
    new_handles: Vec<Option<Handle<Expression>>>,
    function: &'a mut Function,
    block: Block,
    /// The span of what is being replaced, which all that is added for it takes.
    span: Span,
}

impl<'a> Builder<'a> {
    /// The expressions of the function as it was.
    pub(crate) fn old(&self) -> &'a Arena<Expression> {
        self.old
    }

    /// The expressions of the new function.
    pub(crate) fn expressions(&self) -> &Arena<Expression> {
        &self.function.expressions
    }

    /// Has `fill` add parts of another function, whose expressions are the old ones meanwhile.
    pub(crate) fn copying_from<T>(
        &mut self,
        source: &Function,
        fill: impl FnOnce(&mut Builder<'_>) -> T,
    ) -> T {
        let mut inner = Builder {
            old: &source.expressions,
            new_handles: vec![None; source.expressions.len()],
            function: self.function,
            block: take(&mut self.block),
            span: self.span,
        };
        let result = fill(&mut inner);
        self.block = inner.block;
        result
    }

    /// An expression of the new function.
    pub(crate) fn expression(&self, handle: Handle<Expression>) -> &Expression {
        &self.function.expressions[handle]
    }

    pub(crate) fn span(&self) -> Span {
        self.span
    }

    /// Sets the span of what is added next.
    pub(crate) fn set_span(&mut self, span: Span) {
        self.span = span;
    }

    /// What stands for an old expression. One that is never emitted is copied at its first use.
    pub(crate) fn new_handle(&mut self, old: Handle<Expression>) -> Handle<Expression> {
        if let Some(new) = self.new_handles[old.index()] {
            return new;
        }
        let (copy, span) = (self.translated(old), self.old.get_span(old));
        let new = self.function.expressions.append(copy, span);
        self.substitute(old, new);
        new
    }

    /// Has later uses of an old expression take `new`.
    pub(crate) fn substitute(&mut self, old: Handle<Expression>, new: Handle<Expression>) {
        self.new_handles[old.index()] = Some(new);
    }

    /// An old expression with new operands.
    pub(crate) fn translated(&mut self, old: Handle<Expression>) -> Expression {
        let mut copy = self.old[old].clone();
        visit_operands(&mut copy, |operand| *operand = self.new_handle(*operand));
        copy
    }

    /// Adds an old expression as it is.
    pub(crate) fn copy(&mut self, old: Handle<Expression>) -> Handle<Expression> {
        let copy = self.translated(old);
        self.add(copy)
    }

    /// Gives an old statement new operands.
    pub(crate) fn translate(&mut self, statement: &mut Statement) {
        visit_statement_operands(statement, |operand| *operand = self.new_handle(*operand));
    }

    /// Adds an expression, and evaluates it here.
    pub(crate) fn add(&mut self, expression: Expression) -> Handle<Expression> {
        let needs_emit = !expression.needs_pre_emit();
        let handle = self.function.expressions.append(expression, self.span);
        if needs_emit {
            self.emit(handle);
        }
        handle
    }

    /// Adds an expression that a statement will give its value.
    pub(crate) fn result(&mut self, expression: Expression) -> Handle<Expression> {
        self.function.expressions.append(expression, self.span)
    }

    /// Adds a `u32`.
    pub(crate) fn literal(&mut self, value: u32) -> Handle<Expression> {
        self.add(Expression::Literal(Literal::U32(value)))
    }

    /// Adds a value converted to another scalar type.
    pub(crate) fn convert(
        &mut self,
        expr: Handle<Expression>,
        target: Scalar,
    ) -> Handle<Expression> {
        self.add(Expression::As { expr, target })
    }

    pub(crate) fn push(&mut self, statement: Statement) {
        self.block.push(statement, self.span);
    }

    /// Declares a variable, and returns the pointer to it.
    pub(crate) fn variable(&mut self, ty: Handle<Type>) -> Handle<Expression> {
        let variable = LocalVariable {
            name: None,
            ty,
            init: None,
        };
        let variable = self.function.local_variables.append(variable, self.span);
        self.add(Expression::LocalVariable(variable))
    }

    /// What `fill` adds, as a block of its own.
    pub(crate) fn block(&mut self, fill: impl FnOnce(&mut Self)) -> Block {
        let outer = take(&mut self.block);
        fill(self);
        replace(&mut self.block, outer)
    }

    fn emit(&mut self, handle: Handle<Expression>) {
        // Neighbours share one statement, as they do when naga has parsed them.
        if let Some(Statement::Emit(range)) = self.block.last_mut()
            && let Some((first, last)) = range.first_and_last()
            && last.index() + 1 == handle.index()
        {
            *range = Range::new_from_bounds(first, handle);
        } else {
            self.push(Statement::Emit(Range::new_from_bounds(handle, handle)));
        }
    }

    fn rebuilt(&mut self, block: Block, edit: &mut impl Edit) -> Block {
        self.block(|builder| builder.append(block, edit))
    }

    /// Adds old statements, as `edit` has them.
    pub(crate) fn append(&mut self, block: Block, edit: &mut impl Edit) {
        for (mut statement, span) in block.span_into_iter() {
            if matches!(statement, Statement::Emit(_)) || !blocks(&statement).is_empty() {
                edit.end_of_row(self);
            }
            if let Statement::Emit(range) = statement {
                for old in range {
                    self.span = self.old.get_span(old);
                    let new = edit.expression(self, old);
                    self.substitute(old, new);
                }
                continue;
            }
            let mut holds_blocks = false;
            blocks_mut(&mut statement, |inner| {
                holds_blocks = true;
                *inner = self.rebuilt(take(inner), edit);
            });
            self.span = span;
            if holds_blocks {
                self.translate(&mut statement);
                self.push(statement);
            } else {
                if let Some(result) = result_of(&statement) {
                    self.new_handles[result.index()] = None;
                }
                edit.statement(self, statement);
            }
        }
        edit.end_of_row(self);
    }
}
