//! Says which product of `a * b + c * d` is fused with the sum.
//!
//! A GPU's driver fuses one of the two, and rounds only the other. Which one it takes can change with
//! any edit of the module, so a tuned or a checked program could differ from the plain one in the
//! last bit. Here every program gets `fma(a, b, c * d)`, and `fma(-c, d, a * b)` for a difference,
//! which is what NVIDIA's driver usually chooses.

use std::collections::HashMap;

use naga::front::Typifier;
use naga::proc::ResolveContext;
use naga::{
    BinaryOperator as Op, Expression, Function, MathFunction, Module, Scalar, UnaryOperator,
    VectorSize,
};

use crate::ir::{self, Builder, Edit, Value};
use crate::profile::Profile;

pub(crate) fn settle_fusion(module: &mut Module, profile: &Profile) {
    if !profile.fuses_products {
        return;
    }
    let all = Vec::from_iter(ir::functions(module).map(|it| Sums::find(module, it)));
    for (function, mut sums) in ir::functions_mut(module).zip(all) {
        if !sums.0.is_empty() {
            ir::rebuild(function, &mut sums);
        }
    }
}

/// The sums and differences of two products, by their handles.
struct Sums(HashMap<Value, Sum>);

struct Sum {
    /// The fused product's factors, each with the lanes that it must be widened to.
    factors: [(Value, Option<VectorSize>); 2],
    other: Value,
    /// Whether the product is subtracted, and whether the other term is.
    is_negative: [bool; 2],
}

impl Sums {
    fn find(module: &Module, function: &Function) -> Self {
        let expressions = &function.expressions;
        let context =
            ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
        let mut types = Typifier::new();
        let mut lanes_of = |value| {
            types.grow(value, expressions, &context).ok()?;
            let (lanes, scalar) = types.get(value, &module.types).vector_size_and_scalar()?;
            (scalar == Scalar::F32).then_some(lanes)
        };
        // A GPU divides by multiplying with a reciprocal.
        let is_product = |value| {
            matches!(
                expressions[value],
                Expression::Binary {
                    op: Op::Multiply | Op::Divide,
                    ..
                }
            )
        };
        let factors_of = |value| match expressions[value] {
            Expression::Binary {
                op: Op::Multiply,
                left,
                right,
            } => Some([left, right]),
            _ => None,
        };
        let sums = expressions.iter().filter_map(|(handle, expression)| {
            let &Expression::Binary {
                op: op @ (Op::Add | Op::Subtract),
                left,
                right,
            } = expression
            else {
                return None;
            };
            let subtracts = op == Op::Subtract;
            let ([first, second], other, is_negative) = match (factors_of(left), factors_of(right))
            {
                (Some(_), Some(factors)) if subtracts => (factors, left, [true, false]),
                (Some(factors), _) if is_product(right) => (factors, right, [false, subtracts]),
                (_, Some(factors)) if is_product(left) => (factors, left, [subtracts, false]),
                _ => return None,
            };
            let lanes = lanes_of(handle).filter(|&it| lanes_of(other) == Some(it))?;
            let mut widened = |factor| Some((factor, lanes_of(factor)?.xor(lanes)));
            let factors = [widened(first)?, widened(second)?];
            Some((
                handle,
                Sum {
                    factors,
                    other,
                    is_negative,
                },
            ))
        });
        Self(sums.collect())
    }
}

impl Edit for Sums {
    fn expression(&mut self, builder: &mut Builder<'_>, old: Value) -> Value {
        let Some(sum) = self.0.get(&old) else {
            return builder.copy(old);
        };
        let [first, second] = sum.factors.map(|(factor, lanes)| {
            let value = builder.new_handle(factor);
            lanes.map_or(value, |size| builder.add(Expression::Splat { size, value }))
        });
        let mut terms = [first, builder.new_handle(sum.other)];
        for (term, _) in terms.iter_mut().zip(sum.is_negative).filter(|it| it.1) {
            let (op, expr) = (UnaryOperator::Negate, *term);
            *term = builder.add(Expression::Unary { op, expr });
        }
        builder.add(Expression::Math {
            fun: MathFunction::Fma,
            arg: terms[0],
            arg1: Some(second),
            arg2: Some(terms[1]),
            arg3: None,
        })
    }
}
