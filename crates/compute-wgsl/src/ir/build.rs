//! Short ways to add the usual expressions and statements.

use naga::{
    Arena, AtomicFunction, Barrier, BinaryOperator, Block, Expression, Function, GlobalVariable,
    Handle, MathFunction, RelationalFunction, Span, Statement, Type, TypeInner, UnaryOperator,
    UniqueArena,
};

use super::edit::Builder;
use super::operands::visit_operands;

/// An expression of the function that is being built.
pub(crate) type Value = Handle<Expression>;

/// The handle of a type that has no name.
pub(crate) fn intern(types: &mut UniqueArena<Type>, inner: TypeInner) -> Handle<Type> {
    types.insert(Type { name: None, inner }, Span::UNDEFINED)
}

impl Builder<'_> {
    pub(crate) fn binary(&mut self, left: Value, op: BinaryOperator, right: Value) -> Value {
        self.add(Expression::Binary { op, left, right })
    }

    /// A binary operation whose right side is a `u32`.
    pub(crate) fn with_number(&mut self, left: Value, op: BinaryOperator, right: u32) -> Value {
        let right = self.literal(right);
        self.binary(left, op, right)
    }

    pub(crate) fn not(&mut self, expr: Value) -> Value {
        let op = UnaryOperator::LogicalNot;
        self.add(Expression::Unary { op, expr })
    }

    /// Whether a comparison holds in every lane of two vectors.
    pub(crate) fn all(&mut self, left: Value, op: BinaryOperator, right: Value) -> Value {
        let (fun, argument) = (RelationalFunction::All, self.binary(left, op, right));
        self.add(Expression::Relational { fun, argument })
    }

    pub(crate) fn min(&mut self, arg: Value, other: Value) -> Value {
        self.add(Expression::Math {
            fun: MathFunction::Min,
            arg,
            arg1: Some(other),
            arg2: None,
            arg3: None,
        })
    }

    pub(crate) fn select(&mut self, condition: Value, accept: Value, reject: Value) -> Value {
        self.add(Expression::Select {
            condition,
            accept,
            reject,
        })
    }

    pub(crate) fn compose(&mut self, ty: Handle<Type>, components: impl Into<Vec<Value>>) -> Value {
        let components = components.into();
        self.add(Expression::Compose { ty, components })
    }

    /// A member, a lane, or an element at a constant index.
    pub(crate) fn part(&mut self, base: Value, index: u32) -> Value {
        self.add(Expression::AccessIndex { base, index })
    }

    pub(crate) fn element(&mut self, base: Value, index: Value) -> Value {
        self.add(Expression::Access { base, index })
    }

    /// The value that a variable of this type starts with. `init` is a constant among `source`.
    pub(crate) fn initial_value(
        &mut self,
        source: &Arena<Expression>,
        init: Option<Value>,
        ty: Handle<Type>,
    ) -> Value {
        let mut copy = init.map_or(Expression::ZeroValue(ty), |init| source[init].clone());
        visit_operands(&mut copy, |it| {
            *it = self.initial_value(source, Some(*it), ty)
        });
        self.add(copy)
    }

    pub(crate) fn global(&mut self, variable: Handle<GlobalVariable>) -> Value {
        self.add(Expression::GlobalVariable(variable))
    }

    pub(crate) fn load(&mut self, pointer: Value) -> Value {
        self.add(Expression::Load { pointer })
    }

    pub(crate) fn store(&mut self, pointer: Value, value: Value) {
        self.push(Statement::Store { pointer, value });
    }

    /// Adds an atomic operation on a value of type `ty`, and gives the value from before.
    pub(crate) fn atomic(
        &mut self,
        pointer: Value,
        fun: AtomicFunction,
        value: Value,
        ty: Handle<Type>,
    ) -> Value {
        let comparison = false;
        let result = self.result(Expression::AtomicResult { ty, comparison });
        self.push(Statement::Atomic {
            pointer,
            fun,
            value,
            result: Some(result),
        });
        result
    }

    /// Calls a function that gives nothing.
    pub(crate) fn call(&mut self, function: Handle<Function>, arguments: impl Into<Vec<Value>>) {
        self.push(Statement::Call {
            function,
            arguments: arguments.into(),
            result: None,
        });
    }

    /// Calls a function that gives a value.
    pub(crate) fn evaluate(&mut self, function: Handle<Function>, arguments: Vec<Value>) -> Value {
        let result = self.result(Expression::CallResult(function));
        self.push(Statement::Call {
            function,
            arguments,
            result: Some(result),
        });
        result
    }

    pub(crate) fn workgroup_barrier(&mut self) {
        self.push(Statement::ControlBarrier(Barrier::WORK_GROUP));
    }

    /// Adds an `if` with no `else`.
    pub(crate) fn when(&mut self, condition: Value, accept: impl FnOnce(&mut Self)) {
        self.either(condition, accept, |_| {});
    }

    /// Adds an `if` with an `else`.
    pub(crate) fn either(
        &mut self,
        condition: Value,
        accept: impl FnOnce(&mut Self),
        reject: impl FnOnce(&mut Self),
    ) {
        let (accept, reject) = (self.block(accept), self.block(reject));
        self.push(Statement::If {
            condition,
            accept,
            reject,
        });
    }

    /// Adds a loop, whose body has to leave it with [`break_unless`](Self::break_unless).
    pub(crate) fn repeat(&mut self, body: impl FnOnce(&mut Self)) {
        let body = self.block(body);
        self.push(Statement::Loop {
            body,
            continuing: Block::new(),
            break_if: None,
        });
    }

    pub(crate) fn break_unless(&mut self, condition: Value) {
        self.either(condition, |_| {}, |builder| builder.push(Statement::Break));
    }
}
