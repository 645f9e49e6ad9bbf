//! From a size expression to a number.

use super::{Input, Operator, SizeExpr, Step};
use crate::error::{excerpt, list};

/// The values that a size depends on. Only those that it mentions are asked for.
pub trait SizeInputs {
    /// The `n` of the run.
    fn n(&self) -> u64;
    /// The elements in the buffer of the binding with this index.
    fn len_of(&self, binding: usize) -> u64;
    /// The value of the `int` or `uint` param with this index.
    fn param(&self, param: usize) -> i64;
}

/// A size that comes to no number of elements.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the size `{expression}` {fault}{}", with_values(.values))]
#[non_exhaustive]
pub struct SizeError {
    /// The expression.
    pub expression: String,
    /// Each input that the expression mentions, with the value that it had.
    pub values: Vec<(String, i128)>,
    /// What went wrong.
    pub fault: SizeFault,
}

/// What went wrong in working out a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SizeFault {
    /// The result is this number, below zero.
    #[error("is negative ({0})")]
    Negative(i128),
    /// A step is further from zero than `u64::MAX`.
    #[error("overflows 64 bits")]
    Overflow,
    /// `/` or `ceil_div` has a divisor of zero.
    #[error("divides by zero")]
    DivisionByZero,
}

fn with_values(values: &[(String, i128)]) -> String {
    if values.is_empty() {
        return String::new();
    }
    let equation = |(name, value): &(String, i128)| format!("{name} = {value}");
    let equations: Vec<String> = values.iter().map(equation).collect();
    format!(" when {}", list(&equations, "and"))
}

impl SizeExpr {
    /// The number of elements. Steps on the way may be negative, as in `max(n - 1, 0)`.
    /// `/` rounds toward zero, as in WGSL, and `ceil_div` rounds up.
    ///
    /// # Errors
    ///
    /// The result is negative, a step overflows, or a divisor is zero.
    pub fn evaluate(&self, inputs: &impl SizeInputs) -> Result<u64, SizeError> {
        self.compute(|input| input.value(inputs))
    }

    /// The error of an expression that has no inputs, and so would fail on every run.
    pub(super) fn constant_error(&self) -> Option<SizeError> {
        self.inputs.is_empty().then(|| self.compute(|_| 0))?.err()
    }

    fn compute(&self, value: impl Fn(Input) -> i128) -> Result<u64, SizeError> {
        self.run(&value).map_err(|fault| SizeError {
            expression: self.text.clone(),
            values: self
                .inputs
                .iter()
                .map(|(input, name)| (excerpt(name), value(*input)))
                .collect(),
            fault,
        })
    }

    fn run(&self, value: impl Fn(Input) -> i128) -> Result<u64, SizeFault> {
        // The top of the stack is kept apart, so that a lone operand allocates nothing.
        let mut top: Option<i128> = None;
        let mut below = Vec::new();
        for step in &self.steps {
            let next = match *step {
                Step::Number(number) => number.into(),
                Step::Input(input) => value(input),
                Step::Apply(operator) => {
                    let (left, right) = below
                        .pop()
                        .zip(top.take())
                        .expect("the parser puts two operands before each operator");
                    operator.apply(left, right)?
                }
            };
            below.extend(top.replace(next));
        }
        let result = top.expect("the parser refuses an empty expression");
        u64::try_from(result).or(Err(SizeFault::Negative(result)))
    }
}

impl Input {
    /// The input's value among `inputs`.
    pub fn value(self, inputs: &impl SizeInputs) -> i128 {
        match self {
            Self::N => inputs.n().into(),
            Self::Len(binding) => inputs.len_of(binding).into(),
            Self::Param(param) => inputs.param(param).into(),
        }
    }
}

impl Operator {
    /// Operands are within 65 bits, so only a product can overflow the type itself.
    fn apply(self, left: i128, right: i128) -> Result<i128, SizeFault> {
        let result = match self {
            Self::Divide | Self::CeilDiv if right == 0 => return Err(SizeFault::DivisionByZero),
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left.saturating_mul(right),
            Self::Divide => left / right,
            Self::CeilDiv => {
                left / right + i128::from(left % right != 0 && (left < 0) == (right < 0))
            }
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        };
        if result.unsigned_abs() > u64::MAX.into() {
            return Err(SizeFault::Overflow);
        }
        Ok(result)
    }
}
