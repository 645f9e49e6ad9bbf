//! Writes the work of several ids as straight-line code, with every store after all of the loads.
//!
//! A GPU waits at the first use of a load, so an invocation is fast only if it has issued all its
//! loads by then. A driver moves no load across a branch, or across a store that it cannot tell
//! apart. So calls are inlined here, and both sides of each `if` are evaluated. Only effects stay
//! conditional, each under a *predicate* that says whether the plain code would have reached it.
//!
//! That is exact for these reasons:
//!
//! - An expression has no effect and cannot fault, so it may be evaluated for nothing.
//! - Nothing orders one id's stores against another id's loads, unless the shader may wait.
//! - A binding that is written shares memory with no other, which every launch checks.
//! - An id's own stores keep their order, and are made before it reads anything that they may touch.
//! - Floats flow as they did, since [`Inlining`] keeps the branches and calls that they leave.

use std::collections::{HashMap, HashSet};

use naga::{
    AddressSpace, ArraySize, BinaryOperator as Op, Block, Expression, Function, GlobalVariable,
    Handle, Literal, Module, Scalar, Statement, Type, TypeInner,
};

use super::counter::written;
use super::inlining::{Inlining, Reads, only_returns, reads, returns};
use crate::ir::{self, Builder, Place, Value, Verbatim};

/// Writes one straight line. All that it adds must lie in one block.
pub(super) struct Interleaver<'m> {
    module: &'m Module,
    inlining: &'m Inlining,
    /// The functions whose calls can wait as stores do: the appends that nothing can observe.
    blind: &'m [Handle<Function>],
    /// The effects that wait for the end: those of earlier ids, and then those of the current one.
    deferred: Vec<Deferred>,
    first_of_id: usize,
    /// Equal expressions share a handle, so that equal pointers can be told.
    numbered: HashMap<Key, Value>,
    /// For a predicate that narrows another, that other.
    wider: HashMap<Value, Value>,
    /// The predicates that fail only for an id that does nothing more.
    certain: HashSet<Value>,
    /// How many calls are being inlined.
    depth: usize,
}

struct Deferred {
    predicate: Value,
    statement: Statement,
    place: Option<Place>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Global(Handle<GlobalVariable>),
    Unsigned(u32),
    Signed(i32),
    Part(Value, u32),
    Element(Value, Value),
    Binary(Op, Value, Value),
    Converted(Value, Scalar),
    Uniform(Value),
}

/// A call that is being inlined.
struct Frame<'m> {
    handle: Handle<Function>,
    function: &'m Function,
    used: HashSet<Value>,
    reads: Reads,
    /// The pointer to each of the function's variables.
    variables: Vec<Value>,
    /// Each value that the function may return, with its predicate.
    results: Vec<(Value, Value)>,
}

impl<'m> Interleaver<'m> {
    pub(super) fn new(
        module: &'m Module,
        inlining: &'m Inlining,
        blind: &'m [Handle<Function>],
    ) -> Self {
        Self {
            module,
            inlining,
            blind,
            deferred: Vec::new(),
            first_of_id: 0,
            numbered: HashMap::new(),
            wider: HashMap::new(),
            certain: HashSet::new(),
            depth: 0,
        }
    }

    /// Adds one id's call of the author's function, if `runs`.
    pub(super) fn add_id(
        &mut self,
        builder: &mut Builder<'_>,
        main: Handle<Function>,
        arguments: &[Value],
        runs: Value,
    ) {
        self.first_of_id = self.deferred.len();
        self.certain.insert(runs);
        self.inline(builder, main, arguments, runs);
    }

    /// Adds the effects that still wait.
    pub(super) fn finish(mut self, builder: &mut Builder<'_>) {
        self.first_of_id = 0;
        self.catch_up(builder);
    }

    /// Adds the effects of the current id that have waited so far.
    fn catch_up(&mut self, builder: &mut Builder<'_>) {
        let due = self.deferred.split_off(self.first_of_id);
        for row in due.chunk_by(|this, next| this.predicate == next.predicate) {
            builder.when(row[0].predicate, |builder| {
                row.iter().for_each(|it| builder.push(it.statement.clone()));
            });
        }
    }

    fn inline(
        &mut self,
        builder: &mut Builder<'_>,
        handle: Handle<Function>,
        arguments: &[Value],
        active: Value,
    ) -> Option<Value> {
        let function = &self.module.functions[handle];
        let mut frame = Frame {
            handle,
            function,
            used: ir::used_values(function),
            reads: reads(function, &function.body),
            variables: Vec::new(),
            results: Vec::new(),
        };
        for (_, variable) in function.local_variables.iter() {
            let pointer = builder.variable(variable.ty);
            let first = builder.initial_value(&function.expressions, variable.init, variable.ty);
            builder.store(pointer, first);
            frame.variables.push(pointer);
        }
        let arguments = std::iter::zip(arguments, &function.arguments);
        let arguments = Vec::from_iter(arguments.map(|(&it, of)| at_run_time(builder, it, of.ty)));
        builder.copying_from(function, |builder| {
            for (old, expression) in function.expressions.iter() {
                let new = match *expression {
                    Expression::LocalVariable(variable) => frame.variables[variable.index()],
                    Expression::FunctionArgument(position) => arguments[position as usize],
                    _ if expression.needs_pre_emit() => self.number(builder, expression.clone()),
                    _ => continue,
                };
                builder.substitute(old, new);
            }
            self.depth += 1;
            self.block(builder, &mut frame, &function.body, active);
            self.depth -= 1;
        });

        let ty = function.result.as_ref()?.ty;
        if let [(_, only)] = frame.results[..] {
            return Some(at_run_time(builder, only, ty));
        }
        let result = builder.variable(ty);
        for (predicate, value) in frame.results {
            builder.when(predicate, |builder| builder.store(result, value));
        }
        Some(builder.load(result))
    }

    /// Gives the predicate of the block's end, unless nothing gets there.
    fn block(
        &mut self,
        builder: &mut Builder<'_>,
        frame: &mut Frame<'m>,
        block: &Block,
        mut active: Value,
    ) -> Option<Value> {
        for (statement, &span) in block.span_iter() {
            builder.set_span(span);
            match statement {
                Statement::Emit(range) => {
                    for old in range.clone() {
                        let copy = builder.translated(old);
                        let new = self.evaluate(builder, copy, active);
                        builder.substitute(old, new);
                    }
                }
                Statement::Block(inner) => active = self.block(builder, frame, inner, active)?,
                Statement::If {
                    condition,
                    accept,
                    reject,
                } if !self.inlining.stays(frame.handle, *condition) => {
                    let holds = builder.new_handle(*condition);
                    let fails = builder.not(holds);
                    let ends = [
                        self.branch(builder, frame, [accept, reject], active, [holds, fails]),
                        self.branch(builder, frame, [reject, accept], active, [fails, holds]),
                    ];
                    let before = active;
                    match ends {
                        _ if !returns(statement) => {}
                        [Some(this), Some(that)] => {
                            let either = builder.binary(this, Op::LogicalOr, that);
                            self.wider.insert(either, active);
                            active = either;
                        }
                        [this, that] => active = this.or(that)?,
                    }
                    if self.depth == 1 && self.certain.contains(&before) {
                        self.certain.insert(active);
                    }
                }
                Statement::Return { value } => {
                    let result = value.map(|value| (active, builder.new_handle(value)));
                    frame.results.extend(result);
                    return None;
                }
                Statement::If { .. } | Statement::Loop { .. } | Statement::Switch { .. } => {
                    self.catch_up(builder);
                    let mut whole = Block::new();
                    whole.push(statement.clone(), span);
                    builder.when(active, |builder| builder.append(whole, &mut Verbatim));
                }
                effect => self.effect(builder, frame, effect.clone(), active),
            }
        }
        Some(active)
    }

    /// Adds one side of an `if`. It writes its function's variables whether it is taken or not, and
    /// those that other code reads get their values back afterwards if it was not.
    fn branch(
        &mut self,
        builder: &mut Builder<'_>,
        frame: &mut Frame<'m>,
        [block, other]: [&Block; 2],
        active: Value,
        [is_taken, is_skipped]: [Value; 2],
    ) -> Option<Value> {
        let mut changed = Vec::from_iter(block.iter().flat_map(|it| written(frame.function, it)));
        changed.sort_unstable();
        changed.dedup();
        let own_reads = reads(frame.function, block);
        changed.retain(|it| own_reads.get(it) != frame.reads.get(it));
        let pointers = changed.iter().map(|it| frame.variables[it.index()]);
        let saved = Vec::from_iter(pointers.map(|pointer| (pointer, builder.load(pointer))));
        let inside = builder.binary(active, Op::LogicalAnd, is_taken);
        self.wider.insert(inside, active);
        let is_guarded = self.depth == 1 && only_returns(other) && self.certain.contains(&active);
        self.certain.extend(is_guarded.then_some(inside));
        let end = self.block(builder, frame, block, inside);
        let restore = |builder: &mut Builder<'_>| {
            saved
                .iter()
                .for_each(|&(pointer, value)| builder.store(pointer, value));
        };
        match end {
            _ if saved.is_empty() || only_returns(other) => {}
            // Whatever goes on has skipped this side.
            None => restore(builder),
            Some(_) => builder.when(is_skipped, restore),
        }
        end
    }

    /// Adds a statement that holds no others.
    fn effect(
        &mut self,
        builder: &mut Builder<'_>,
        frame: &Frame<'m>,
        mut statement: Statement,
        active: Value,
    ) {
        let result = ir::result_of(&statement).filter(|it| frame.used.contains(it));
        if let Statement::Call {
            function,
            ref arguments,
            result,
        } = statement
            && !self.blind.contains(&function)
            && self.inlining.can_inline(function)
        {
            let arguments = Vec::from_iter(arguments.iter().map(|&it| builder.new_handle(it)));
            let value = self.inline(builder, function, &arguments, active);
            if let Some((result, value)) = result.zip(value) {
                builder.substitute(result, value);
            }
            return;
        }
        let is_own = matches!(statement, Statement::Store { pointer, .. }
            if matches!(ir::root(builder.old(), pointer), Expression::LocalVariable(_)));
        builder.translate(&mut statement);
        let (place, can_wait) = match statement {
            Statement::Store { .. } if is_own => return builder.push(statement),
            Statement::Store { pointer, .. }
            | Statement::Atomic { pointer, .. }
            | Statement::ImageStore { image: pointer, .. }
            | Statement::ImageAtomic { image: pointer, .. } => match self.bound(builder, pointer) {
                Some(place) => (Some(place), result.is_none()),
                None if self.certain.contains(&active) => return builder.push(statement),
                None => return builder.when(active, |builder| builder.push(statement)),
            },
            Statement::Call { function, .. } => (None, self.blind.contains(&function)),
            _ => (None, false),
        };
        if can_wait {
            return self.deferred.push(Deferred {
                predicate: active,
                statement,
                place,
            });
        }
        self.catch_up(builder);
        let ty = result.and_then(|result| match builder.old()[result] {
            Expression::AtomicResult { ty, .. } => Some(ty),
            Expression::CallResult(callee) => {
                Some(self.module.functions[callee].result.as_ref()?.ty)
            }
            _ => None,
        });
        let Some((result, ty)) = result.zip(ty) else {
            return builder.when(active, |builder| builder.push(statement));
        };
        let (variable, value) = (builder.variable(ty), builder.new_handle(result));
        builder.when(active, |builder| {
            builder.push(statement);
            builder.store(variable, value);
        });
        let value = builder.load(variable);
        builder.substitute(result, value);
    }

    /// The place behind a pointer or a texture, if it is in a binding.
    fn bound(&self, builder: &Builder<'_>, pointer: Value) -> Option<Place> {
        let is_bound = |it: &Place| self.module.global_variables[it.global].binding.is_some();
        Place::of(builder.expressions(), pointer).filter(is_bound)
    }

    /// Adds an expression, after the id's own stores that it may read.
    fn evaluate(
        &mut self,
        builder: &mut Builder<'_>,
        expression: Expression,
        active: Value,
    ) -> Value {
        if let Expression::Load { pointer } | Expression::ImageLoad { image: pointer, .. } =
            expression
            && let Some(read) = self.bound(builder, pointer)
        {
            let may_touch =
                |it: &&Deferred| it.place.as_ref().is_some_and(|it| it.may_overlap(&read));
            if let Some(latest) = self.deferred[self.first_of_id..].iter().rfind(may_touch) {
                if let Some(value) = self.forward(builder, latest, pointer, active) {
                    return value;
                }
                self.catch_up(builder);
            }
        }
        self.number(builder, expression)
    }

    /// What a load would find, if the store is sure to come before it and to have the same pointer.
    fn forward(
        &self,
        builder: &mut Builder<'_>,
        store: &Deferred,
        loaded: Value,
        active: Value,
    ) -> Option<Value> {
        let (&Statement::Store { pointer, value }, Some(place)) = (&store.statement, &store.place)
        else {
            return None;
        };
        let mut implied = std::iter::successors(Some(active), |it| self.wider.get(it).copied());
        let depth = place.steps.iter().position(Option::is_none)?;
        let [list, ty] = [
            place.type_at(self.module, depth)?,
            place.type_at(self.module, place.steps.len())?,
        ];
        let is_list = matches!(
            self.module.types[list].inner,
            TypeInner::Array {
                size: ArraySize::Dynamic,
                ..
            }
        );
        let is_plain = !place.steps[depth + 1..].contains(&None)
            && !matches!(self.module.types[ty].inner, TypeInner::Atomic(_));
        if pointer != loaded || !is_list || !is_plain || !implied.any(|it| it == store.predicate) {
            return None;
        }
        // Past the end, the store is dropped and the load gives zero.
        let (array, index) = Place::computed_index(builder.expressions(), pointer)?;
        let index = builder.convert(index, Scalar::U32);
        let length = builder.add(Expression::ArrayLength(array));
        let is_stored = builder.binary(index, Op::Less, length);
        let (found, zero) = (builder.variable(ty), builder.add(Expression::ZeroValue(ty)));
        builder.either(
            is_stored,
            |it| it.store(found, value),
            |it| it.store(found, zero),
        );
        Some(builder.load(found))
    }

    /// Adds an expression, unless an equal one is there.
    fn number(&mut self, builder: &mut Builder<'_>, expression: Expression) -> Value {
        let is_uniform = |pointer| {
            let space = |it: Place| self.module.global_variables[it.global].space;
            self.bound(builder, pointer).map(space) == Some(AddressSpace::Uniform)
        };
        let key = match expression {
            Expression::GlobalVariable(global) => Key::Global(global),
            Expression::Literal(Literal::U32(number)) => Key::Unsigned(number),
            Expression::Literal(Literal::I32(number)) => Key::Signed(number),
            Expression::AccessIndex { base, index } => Key::Part(base, index),
            Expression::Access { base, index } => Key::Element(base, index),
            Expression::Binary { op, left, right } => Key::Binary(op, left, right),
            Expression::As { expr, target } => Key::Converted(expr, target),
            Expression::Load { pointer } if is_uniform(pointer) => Key::Uniform(pointer),
            _ => return builder.add(expression),
        };
        let known = self.numbered.entry(key);
        *known.or_insert_with(|| builder.add(expression))
    }
}

/// Hides a constant that crosses a call. naga refuses a constant index or divisor that is out of
/// range, even where the code never gets to it.
fn at_run_time(builder: &mut Builder<'_>, value: Value, ty: Handle<Type>) -> Value {
    use Expression as E;
    match builder.expression(value) {
        E::Literal(_) | E::Constant(_) | E::ZeroValue(_) | E::Splat { .. } | E::Compose { .. } => {
            let variable = builder.variable(ty);
            builder.store(variable, value);
            builder.load(variable)
        }
        _ => value,
    }
}
