//! Values that are known before the shader runs. Whatever a device could compute differently
//! (overflow, division by zero, rounding, subnormals) is unknown.

use std::cmp::Ordering;

use naga::{BinaryOperator, Expression, Handle, Literal, Module, Scalar, TypeInner, UnaryOperator};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Unknown,
    Bool(bool),
    I32(i32),
    U32(u32),
    /// The bits of zero or of a normal number.
    F32(u32),
    /// A constant struct, array or vector: one of the module's global expressions.
    Composite(Handle<Expression>),
    /// The whole struct of the module-scope variable that this expression names. It never leaves
    /// its function: `Walk::consume` stands at every way out.
    Loaded(Handle<Expression>),
}

impl Value {
    pub(super) fn of_literal(literal: Literal) -> Self {
        match literal {
            Literal::Bool(value) => Self::Bool(value),
            Literal::I32(value) => Self::I32(value),
            Literal::U32(value) => Self::U32(value),
            Literal::F32(value) if value == 0.0 || value.is_normal() => Self::F32(value.to_bits()),
            _ => Self::Unknown,
        }
    }

    pub(super) fn of_global(module: &Module, mut handle: Handle<Expression>) -> Self {
        loop {
            return match module.global_expressions[handle] {
                Expression::Constant(constant) => {
                    handle = module.constants[constant].init;
                    continue;
                }
                Expression::Literal(literal) => Self::of_literal(literal),
                Expression::ZeroValue(ty) => Self::zero(&module.types[ty].inner),
                Expression::Compose { .. } | Expression::Splat { .. } => Self::Composite(handle),
                _ => Self::Unknown,
            };
        }
    }

    pub(super) fn zero(ty: &TypeInner) -> Self {
        match *ty {
            TypeInner::Scalar(scalar) => Self::U32(0).convert(scalar),
            _ => Self::Unknown,
        }
    }

    /// What is known of a value that is this one or the other.
    pub(super) fn either(self, other: Self) -> Self {
        if self == other { self } else { Self::Unknown }
    }

    /// The value that this condition chooses.
    pub(super) fn select(self, accept: Self, reject: Self) -> Self {
        match self {
            Self::Bool(true) => accept,
            Self::Bool(false) => reject,
            _ => accept.either(reject),
        }
    }

    pub(super) fn index(self) -> Option<u32> {
        self.integer()?.try_into().ok()
    }

    pub(super) fn convert(self, target: Scalar) -> Self {
        let Some(value) = self.integer() else {
            return Self::Unknown;
        };
        match target {
            Scalar::BOOL => Self::Bool(value != 0),
            Scalar::I32 => value.try_into().map_or(Self::Unknown, Self::I32),
            Scalar::U32 => value.try_into().map_or(Self::Unknown, Self::U32),
            Scalar::F32 if value.abs() <= 1 << f32::MANTISSA_DIGITS => {
                Self::F32((value as f32).to_bits())
            }
            _ => Self::Unknown,
        }
    }

    pub(super) fn unary(self, op: UnaryOperator) -> Self {
        match (op, self) {
            (UnaryOperator::LogicalNot, Self::Bool(value)) => Self::Bool(!value),
            (UnaryOperator::BitwiseNot, Self::I32(value)) => Self::I32(!value),
            (UnaryOperator::BitwiseNot, Self::U32(value)) => Self::U32(!value),
            (UnaryOperator::Negate, Self::I32(value)) => self.with_integer(-i64::from(value)),
            (UnaryOperator::Negate, Self::F32(bits)) => {
                Self::F32((-f32::from_bits(bits)).to_bits())
            }
            _ => Self::Unknown,
        }
    }

    pub(super) fn binary(self, op: BinaryOperator, right: Self) -> Self {
        use BinaryOperator as Op;
        let compare = |holds: fn(Ordering) -> bool| self.order(right).map(holds).map(Self::Bool);
        let result = match (op, self, right) {
            // One side decides. An unknown `i < 0u` is the head of a loop that runs zero times.
            (Op::And | Op::LogicalAnd, Self::Bool(false), _)
            | (Op::And | Op::LogicalAnd, _, Self::Bool(false))
            | (Op::Less, _, Self::U32(0))
            | (Op::Greater, Self::U32(0), _) => Some(Self::Bool(false)),
            (Op::InclusiveOr | Op::LogicalOr, Self::Bool(true), _)
            | (Op::InclusiveOr | Op::LogicalOr, _, Self::Bool(true))
            | (Op::GreaterEqual, _, Self::U32(0))
            | (Op::LessEqual, Self::U32(0), _) => Some(Self::Bool(true)),
            (Op::Equal, ..) => compare(Ordering::is_eq),
            (Op::NotEqual, ..) => compare(Ordering::is_ne),
            (Op::Less, ..) => compare(Ordering::is_lt),
            (Op::LessEqual, ..) => compare(Ordering::is_le),
            (Op::Greater, ..) => compare(Ordering::is_gt),
            (Op::GreaterEqual, ..) => compare(Ordering::is_ge),
            _ => self
                .integer()
                .zip(right.integer())
                .and_then(|(left, right)| arithmetic(op, left, right))
                .map(|value| self.with_integer(value)),
        };
        result.unwrap_or(Self::Unknown)
    }

    fn order(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::F32(left), Self::F32(right)) => {
                f32::from_bits(left).partial_cmp(&f32::from_bits(right))
            }
            _ => Some(self.integer()?.cmp(&other.integer()?)),
        }
    }

    fn integer(self) -> Option<i64> {
        match self {
            Self::Bool(value) => Some(value.into()),
            Self::I32(value) => Some(value.into()),
            Self::U32(value) => Some(value.into()),
            _ => None,
        }
    }

    /// A value of this one's type, if the number fits it.
    fn with_integer(self, value: i64) -> Self {
        match self {
            Self::Bool(_) => Self::Bool(value != 0),
            Self::I32(_) => value.try_into().map_or(Self::Unknown, Self::I32),
            Self::U32(_) => value.try_into().map_or(Self::Unknown, Self::U32),
            _ => Self::Unknown,
        }
    }
}

fn arithmetic(op: BinaryOperator, left: i64, right: i64) -> Option<i64> {
    use BinaryOperator as Op;
    match op {
        Op::Add => Some(left + right),
        Op::Subtract => Some(left - right),
        Op::Multiply => left.checked_mul(right),
        // Drivers have disagreed about negative operands.
        Op::Divide if left >= 0 && right > 0 => Some(left / right),
        Op::Modulo if left >= 0 && right > 0 => Some(left % right),
        Op::And | Op::LogicalAnd => Some(left & right),
        Op::InclusiveOr | Op::LogicalOr => Some(left | right),
        Op::ExclusiveOr => Some(left ^ right),
        Op::ShiftLeft if (0..32).contains(&right) => left.checked_mul(1 << right),
        Op::ShiftRight if (0..32).contains(&right) => Some(left >> right),
        _ => None,
    }
}

/// The expression that gives one part of a composite, where the parts are listed one by one.
pub(super) fn component(
    module: &Module,
    whole: &Expression,
    index: u32,
) -> Option<Handle<Expression>> {
    match *whole {
        Expression::Splat { size, value } if index < size as u32 => Some(value),
        Expression::Compose { ty, ref components } => match module.types[ty].inner {
            TypeInner::Vector { size, .. } if size as usize != components.len() => None,
            TypeInner::Vector { .. } | TypeInner::Struct { .. } | TypeInner::Array { .. } => {
                components.get(index as usize).copied()
            }
            _ => None,
        },
        _ => None,
    }
}
