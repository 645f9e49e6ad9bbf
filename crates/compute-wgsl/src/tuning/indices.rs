//! Turns the indices into buffers that unrolling has made constant into constants, so that the later
//! passes can tell `low[k]` from `high[k]`, and find `item.weights[k]` in a vector.

use std::collections::HashMap;

use naga::{
    AddressSpace, ArraySize, BinaryOperator as Op, Block, Expression, Function, Handle,
    LocalVariable, Module, Scalar, Statement, TypeInner,
};

use super::counter::{integer, written};
use crate::ir::{self, Place, Value};

/// The numbers that variables hold at some point of a function. Each fits both `i32` and `u32`.
type Held = HashMap<Handle<LocalVariable>, i32>;

pub(super) fn fold_indices(module: &mut Module) {
    let all = Vec::from_iter(ir::functions(module).map(|it| constant_accesses(module, it)));
    for (function, accesses) in ir::functions_mut(module).zip(all) {
        for (handle, access) in accesses {
            function.expressions[handle] = access;
        }
    }
}

/// Each access whose index is known and in range, with what can replace it.
fn constant_accesses(module: &Module, function: &Function) -> Vec<(Value, Expression)> {
    let mut folder = Folder {
        module,
        function,
        numbers: HashMap::new(),
    };
    let variables = function.local_variables.iter();
    let held = variables.filter_map(|(handle, it)| Some((handle, folder.number(it.init?)?)));
    folder.block(&function.body, held.collect());

    let constant = |(handle, expression): (Value, &Expression)| {
        let &Expression::Access { base, index } = expression else {
            return None;
        };
        let (index, place) = (
            folder.number(index)? as u32,
            Place::of(&function.expressions, base)?,
        );
        let length = match module.types[place.type_at(module, place.steps.len())?].inner {
            TypeInner::Array {
                size: ArraySize::Constant(length),
                ..
            } => length.get(),
            TypeInner::Vector { size, .. } | TypeInner::Matrix { columns: size, .. } => size.into(),
            _ => u32::MAX,
        };
        let is_storage = matches!(
            module.global_variables[place.global].space,
            AddressSpace::Storage { .. }
        );
        (is_storage && index < length).then_some((handle, Expression::AccessIndex { base, index }))
    };
    function.expressions.iter().filter_map(constant).collect()
}

struct Folder<'a> {
    module: &'a Module,
    function: &'a Function,
    /// The emitted expressions whose values are known.
    numbers: HashMap<Value, i32>,
}

impl Folder<'_> {
    fn number(&self, value: Value) -> Option<i32> {
        let literal = || i32::try_from(integer(self.module, self.function, value)?).ok();
        self.numbers
            .get(&value)
            .copied()
            .or_else(literal)
            .filter(|&it| it >= 0)
    }

    fn variable(&self, pointer: Value) -> Option<Handle<LocalVariable>> {
        match self.function.expressions[pointer] {
            Expression::LocalVariable(variable) => Some(variable),
            _ => None,
        }
    }

    fn block(&mut self, block: &Block, mut held: Held) {
        for statement in block {
            if let Statement::Emit(range) = statement {
                for value in range.clone() {
                    let number = self.evaluate(value, &held);
                    self.numbers.extend(number.map(|it| (value, it)));
                }
                continue;
            }
            // This comes first, since a loop's later rounds see what the earlier ones wrote.
            for variable in written(self.function, statement) {
                held.remove(&variable);
            }
            if let Statement::Store { pointer, value } = *statement {
                held.extend(self.variable(pointer).zip(self.number(value)));
            }
            for inner in ir::blocks(statement) {
                self.block(inner, held.clone());
            }
        }
    }

    fn evaluate(&self, value: Value, held: &Held) -> Option<i32> {
        match self.function.expressions[value] {
            Expression::Load { pointer } => held.get(&self.variable(pointer)?).copied(),
            Expression::As {
                expr,
                target: Scalar::I32 | Scalar::U32,
            } => self.number(expr),
            Expression::Binary { op, left, right } => {
                let (left, right) = (self.number(left)?, self.number(right)?);
                match op {
                    Op::Add => left.checked_add(right),
                    Op::Subtract => left.checked_sub(right),
                    Op::Multiply => left.checked_mul(right),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
