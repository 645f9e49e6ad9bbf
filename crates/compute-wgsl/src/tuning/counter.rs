//! Finds a loop's counter, and from it whether the loop ends and after how many rounds.
//!
//! A counter is an `i32` or `u32` variable that every round steps exactly once, and that every round
//! compares with a bound in order to go on. Every doubt is settled towards "there is none".

use std::collections::{HashMap, HashSet};

use naga::{
    AddressSpace, BinaryOperator as Op, Block, Expression, Function, Handle, Literal,
    LocalVariable, Module, Scalar, Statement, StorageAccess, TypeInner, UnaryOperator,
};

use crate::ir::{self, Value};

/// The most rounds that are counted one by one.
const MOST_COUNTED: u32 = 64;

type Variable = Handle<LocalVariable>;

/// A loop, in a function whose plain blocks have been spliced into their parents.
pub(super) struct Loop<'a> {
    module: &'a Module,
    function: &'a Function,
    body: &'a Block,
    continuing: &'a Block,
    break_if: Option<Value>,
    /// The expressions that each round evaluates anew.
    inside: HashSet<Value>,
    writes: HashMap<Variable, usize>,
}

/// The loop goes on while `variable test bound`, and each round sets `variable = variable op step`.
pub(super) struct Counter {
    pub(super) variable: Variable,
    scalar: Scalar,
    /// The comparison itself, and its value in a round that goes on.
    pub(super) condition: (Value, bool),
    test: Op,
    bound: Value,
    op: Op,
    step: Value,
}

/// A loop ends if `step > 0` and `bound` is at least `step` away from the end of its type.
pub(super) struct Proviso {
    /// The expressions of the loop that give the two, in the order of evaluation. No round can
    /// change their values.
    pub(super) invariants: Vec<Value>,
    pub(super) scalar: Scalar,
    pub(super) counts_up: bool,
    pub(super) bound: Value,
    pub(super) step: Value,
}

/// The local variables that a statement may write, at any depth, once for each write.
pub(super) fn written(function: &Function, statement: &Statement) -> Vec<Variable> {
    let nested = ir::blocks(statement).into_iter().flat_map(ir::statements);
    let all = nested.map(|(inner, _)| inner).chain([statement]);
    let pointers = all.flat_map(|statement| match statement {
        Statement::Store { pointer, .. } => std::slice::from_ref(pointer),
        Statement::Call { arguments, .. } => arguments,
        _ => &[],
    });
    // An argument that is a value starts at a load, and not at the variable.
    let variable = |&pointer: &Value| match *ir::root(&function.expressions, pointer) {
        Expression::LocalVariable(variable) => Some(variable),
        _ => None,
    };
    pointers.filter_map(variable).collect()
}

/// Whether a statement of a loop's body holds a `continue` of that loop.
pub(super) fn continues(statement: &Statement) -> bool {
    match statement {
        Statement::Continue => true,
        Statement::Loop { .. } => false,
        _ => ir::blocks(statement).into_iter().flatten().any(continues),
    }
}

/// The value of an `i32` or `u32` that the code alone gives.
pub(super) fn integer(module: &Module, function: &Function, value: Value) -> Option<i64> {
    let literal = |expression: &Expression| match *expression {
        Expression::Literal(Literal::I32(number)) => Some(i64::from(number)),
        Expression::Literal(Literal::U32(number)) => Some(i64::from(number)),
        Expression::ZeroValue(ty) => {
            let inner = &module.types[ty].inner;
            matches!(inner, TypeInner::Scalar(Scalar::I32 | Scalar::U32)).then_some(0)
        }
        _ => None,
    };
    match function.expressions[value] {
        Expression::Constant(constant) => {
            literal(&module.global_expressions[module.constants[constant].init])
        }
        Expression::Unary {
            op: UnaryOperator::Negate,
            expr,
        } => Some(
            (integer(module, function, expr)? as i32)
                .wrapping_neg()
                .into(),
        ),
        ref other => literal(other),
    }
}

impl<'a> Loop<'a> {
    pub(super) fn new(
        module: &'a Module,
        function: &'a Function,
        statement: &'a Statement,
    ) -> Option<Self> {
        let Statement::Loop {
            body,
            continuing,
            break_if,
        } = statement
        else {
            return None;
        };
        let mut inside = HashSet::new();
        for (statement, _) in [body, continuing].into_iter().flat_map(ir::statements) {
            match statement {
                Statement::Emit(range) => inside.extend(range.clone()),
                other => inside.extend(ir::result_of(other)),
            }
        }
        let mut writes = HashMap::new();
        for variable in written(function, statement) {
            *writes.entry(variable).or_default() += 1;
        }
        Some(Self {
            module,
            function,
            body,
            continuing,
            break_if: *break_if,
            inside,
            writes,
        })
    }

    pub(super) fn counters(&self) -> Vec<Counter> {
        let conditions = self.conditions().into_iter();
        let comparisons = conditions.filter_map(|(condition, holds)| {
            let Expression::Binary { op, left, right } = self.function.expressions[condition]
            else {
                return None;
            };
            let test = if holds { op } else { negated(op)? };
            Some([
                self.counter((condition, holds), left, test, right),
                self.counter((condition, holds), right, mirrored(test)?, left),
            ])
        });
        comparisons.flatten().flatten().collect()
    }

    /// The statements that every round runs, unless it leaves the loop.
    fn certain(&self) -> impl Iterator<Item = &'a Statement> {
        let body = self.body.iter().take_while(|it| !continues(it));
        body.chain(self.continuing)
    }

    /// Booleans, each with the value that it has in every round that is followed by another.
    fn conditions(&self) -> Vec<(Value, bool)> {
        let leaves =
            |it: &Block| matches!(it.last(), Some(Statement::Break | Statement::Return { .. }));
        let mut pending = Vec::from_iter(self.break_if.map(|it| (it, false)));
        let mut short_circuits = HashMap::new();
        for statement in self.certain() {
            if let Statement::If {
                condition,
                accept,
                reject,
            } = statement
            {
                pending.extend(leaves(accept).then_some((*condition, false)));
                pending.extend(leaves(reject).then_some((*condition, true)));
                short_circuits.extend(self.short_circuit(*condition, accept, reject));
            }
        }
        let mut found = Vec::new();
        while let Some((value, holds)) = pending.pop() {
            match self.function.expressions[value] {
                Expression::Unary {
                    op: UnaryOperator::LogicalNot,
                    expr,
                } => pending.push((expr, !holds)),
                Expression::Load { .. } => {
                    let circuit = self.loaded(value).and_then(|it| short_circuits.remove(&it));
                    if let Some((left, right, _)) = circuit.filter(|it| it.2 != holds) {
                        pending.extend([(left, true), (right, holds)]);
                    }
                }
                _ => found.push((value, holds)),
            }
        }
        found
    }

    /// naga writes `&&` and `||` as `if left { unnamed = right } else { unnamed = otherwise }`.
    fn short_circuit(
        &self,
        left: Value,
        accept: &Block,
        reject: &Block,
    ) -> Option<(Variable, (Value, Value, bool))> {
        let (variable, right) = self.stored(accept.last()?)?;
        let (same, otherwise) = self.stored(reject.last()?)?;
        let Expression::Literal(Literal::Bool(otherwise)) = self.function.expressions[otherwise]
        else {
            return None;
        };
        let is_temporary = self.function.local_variables[variable].name.is_none();
        (is_temporary && same == variable && self.writes[&variable] == 2)
            .then_some((variable, (left, right, otherwise)))
    }

    fn counter(
        &self,
        condition: (Value, bool),
        tested: Value,
        test: Op,
        bound: Value,
    ) -> Option<Counter> {
        let variable = self.loaded(tested)?;
        let ty = self.function.local_variables[variable].ty;
        let TypeInner::Scalar(scalar @ (Scalar::I32 | Scalar::U32)) = self.module.types[ty].inner
        else {
            return None;
        };
        let mut stores = self.certain().filter_map(|it| self.stored(it));
        let (_, next) = stores.find(|it| it.0 == variable && self.writes[&variable] == 1)?;
        let Expression::Binary { op, left, right } = self.function.expressions[next] else {
            return None;
        };
        (self.loaded(left) == Some(variable)).then_some(Counter {
            variable,
            scalar,
            condition,
            test,
            bound,
            op,
            step: right,
        })
    }

    /// The variable that an expression loads anew in each round.
    fn loaded(&self, value: Value) -> Option<Variable> {
        match self.function.expressions[value] {
            Expression::Load { pointer } if self.inside.contains(&value) => self.variable(pointer),
            _ => None,
        }
    }

    /// The variable that a statement sets whole, and the value.
    pub(super) fn stored(&self, statement: &Statement) -> Option<(Variable, Value)> {
        match *statement {
            Statement::Store { pointer, value } => Some((self.variable(pointer)?, value)),
            _ => None,
        }
    }

    fn variable(&self, pointer: Value) -> Option<Variable> {
        match self.function.expressions[pointer] {
            Expression::LocalVariable(variable) => Some(variable),
            _ => None,
        }
    }

    fn integer(&self, value: Value) -> Option<i64> {
        integer(self.module, self.function, value)
    }

    /// How many values from `start` on pass the counter's test, if they are few.
    pub(super) fn rounds(
        &self,
        counter: &Counter,
        start: impl FnOnce() -> Option<i64>,
    ) -> Option<u32> {
        let (bound, step) = (self.integer(counter.bound)?, self.integer(counter.step)?);
        let mut value = start()?;
        for round in 0..=MOST_COUNTED {
            let goes_on = match counter.test {
                Op::Less => value < bound,
                Op::LessEqual => value <= bound,
                Op::Greater => value > bound,
                Op::GreaterEqual => value >= bound,
                Op::NotEqual => value != bound,
                _ => return None,
            };
            if !goes_on {
                return Some(round);
            }
            value = match counter.op {
                Op::Add => value + step,
                Op::Subtract => value - step,
                Op::Multiply => value.checked_mul(step)?,
                Op::Divide => value.checked_div(step)?,
                Op::ShiftLeft if step < 32 => value << step,
                Op::ShiftRight if step < 32 => value >> step,
                _ => return None,
            };
            let (least, most) = range(counter.scalar);
            if !(least..=most).contains(&value) {
                return None;
            }
        }
        None
    }

    /// Whether the counter moves towards its bound and cannot wrap round, whatever it starts at.
    pub(super) fn always_ends(&self, counter: &Counter) -> bool {
        let Some(step) = self.integer(counter.step) else {
            return false;
        };
        let (least, most) = range(counter.scalar);
        let bound = self.integer(counter.bound);
        // The values that can pass the test, whatever a bound that is not constant does.
        let (lowest, highest) = match counter.test {
            Op::Less => (least, bound.unwrap_or(most) - 1),
            Op::LessEqual => (least, bound.unwrap_or(most)),
            Op::Greater => (bound.unwrap_or(least) + 1, most),
            Op::GreaterEqual => (bound.unwrap_or(least), most),
            Op::NotEqual if bound == Some(least) => (least + 1, most),
            _ => return false,
        };
        let stays_in_range =
            |by: i64| by != 0 && least <= lowest + by.min(0) && highest + by.max(0) <= most;
        match counter.op {
            Op::Add => stays_in_range(step),
            Op::Subtract => stays_in_range(-step),
            Op::Divide => step >= 2 && lowest >= 1,
            Op::ShiftRight => (1..32).contains(&step) && lowest >= 1,
            _ => false,
        }
    }

    /// What must hold before the loop for the counter to reach its bound, if that can be asked there.
    pub(super) fn proviso(&self, counter: &Counter) -> Option<Proviso> {
        let counts_up = match (counter.op, counter.test) {
            (Op::Add, Op::Less | Op::LessEqual) => true,
            (Op::Subtract, Op::Greater | Op::GreaterEqual) => false,
            _ => return None,
        };
        // Constants have had their answer.
        let [bound, step] = [counter.bound, counter.step].map(|it| self.integer(it));
        if step.is_some_and(|step| step <= 0 || bound.is_some()) {
            return None;
        }
        let mut invariants = Vec::new();
        self.gather_invariant(counter.bound, &mut invariants)?;
        self.gather_invariant(counter.step, &mut invariants)?;
        Some(Proviso {
            invariants,
            scalar: counter.scalar,
            counts_up,
            bound: counter.bound,
            step: counter.step,
        })
    }

    /// Lists the expressions inside the loop that give a value, unless a round could change it.
    fn gather_invariant(&self, value: Value, found: &mut Vec<Value>) -> Option<()> {
        const MOST_EXPRESSIONS: usize = 32;
        use Expression as E;
        if !self.inside.contains(&value) || found.contains(&value) {
            return Some(());
        }
        let expression = &self.function.expressions[value];
        let is_invariant = match *expression {
            E::Load { pointer } => self.is_constant_memory(pointer),
            E::Access { .. } | E::AccessIndex { .. } | E::Swizzle { .. } => true,
            E::Unary { .. } | E::Binary { .. } | E::As { .. } | E::Bitcast { .. } => true,
            E::Math { .. } | E::ArrayLength(_) | E::ImageQuery { .. } => true,
            _ => false,
        };
        let mut operands = Vec::new();
        ir::visit_operands(&mut expression.clone(), |it| operands.push(*it));
        for operand in operands {
            self.gather_invariant(operand, found)?;
        }
        found.push(value);
        (is_invariant && found.len() <= MOST_EXPRESSIONS).then_some(())
    }

    fn is_constant_memory(&self, pointer: Value) -> bool {
        match *ir::root(&self.function.expressions, pointer) {
            Expression::LocalVariable(variable) => !self.writes.contains_key(&variable),
            Expression::GlobalVariable(global) => {
                match self.module.global_variables[global].space {
                    AddressSpace::Uniform => true,
                    AddressSpace::Storage { access } => access == StorageAccess::LOAD,
                    _ => false,
                }
            }
            _ => false,
        }
    }
}

/// The least and the greatest value of `i32` or `u32`.
fn range(scalar: Scalar) -> (i64, i64) {
    match scalar {
        Scalar::I32 => (i32::MIN.into(), i32::MAX.into()),
        _ => (0, u32::MAX.into()),
    }
}

fn negated(test: Op) -> Option<Op> {
    Some(match test {
        Op::Less => Op::GreaterEqual,
        Op::LessEqual => Op::Greater,
        Op::Greater => Op::LessEqual,
        Op::GreaterEqual => Op::Less,
        Op::Equal => Op::NotEqual,
        _ => return None,
    })
}

/// The same test with its sides swapped.
fn mirrored(test: Op) -> Option<Op> {
    Some(match test {
        Op::Less => Op::Greater,
        Op::LessEqual => Op::GreaterEqual,
        Op::Greater => Op::Less,
        Op::GreaterEqual => Op::LessEqual,
        Op::NotEqual => Op::NotEqual,
        _ => return None,
    })
}
