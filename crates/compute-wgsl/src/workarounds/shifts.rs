//! WGSL shifts by the amount modulo the width of the value. naga's SPIR-V shifts by the amount
//! itself, and the result of that is undefined from the width up. So the amount is masked.

use std::collections::HashMap;

use naga::front::Typifier;
use naga::proc::ResolveContext;
use naga::{BinaryOperator, Expression, Function, Handle, Module, VectorSize};

use crate::ir::{self, Builder, Edit};

pub(super) fn mask_amounts(module: &mut Module) {
    let all = Vec::from_iter(ir::functions(module).map(|it| Shifts::find(module, it)));
    for (function, mut shifts) in ir::functions_mut(module).zip(all) {
        if !shifts.0.is_empty() {
            ir::rebuild(function, &mut shifts);
        }
    }
}

/// Each shift whose amount is no literal, with its lanes and its width in bits.
struct Shifts(HashMap<Handle<Expression>, (Option<VectorSize>, u32)>);

impl Shifts {
    fn find(module: &Module, function: &Function) -> Self {
        let expressions = &function.expressions;
        let context =
            ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
        let mut types = Typifier::new();
        let shifts = expressions.iter().filter_map(|(handle, expression)| {
            let &Expression::Binary {
                op: BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight,
                left,
                right,
            } = expression
            else {
                return None;
            };
            // naga has compared a literal with the width.
            if matches!(expressions[right], Expression::Literal(_)) {
                return None;
            }
            types.grow(left, expressions, &context).ok()?;
            let (lanes, scalar) = types.get(left, &module.types).vector_size_and_scalar()?;
            Some((handle, (lanes, u32::from(scalar.width) * 8)))
        });
        Self(shifts.collect())
    }
}

impl Edit for Shifts {
    fn expression(
        &mut self,
        builder: &mut Builder<'_>,
        old: Handle<Expression>,
    ) -> Handle<Expression> {
        let mut copy = builder.translated(old);
        if let Some(&(lanes, bits)) = self.0.get(&old)
            && let Expression::Binary { right: amount, .. } = &mut copy
        {
            let value = builder.literal(bits - 1);
            let mask = lanes.map_or(value, |size| builder.add(Expression::Splat { size, value }));
            *amount = builder.add(Expression::Binary {
                op: BinaryOperator::And,
                left: *amount,
                right: mask,
            });
        }
        builder.add(copy)
    }
}
