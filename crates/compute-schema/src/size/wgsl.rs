//! A size expression as WGSL, for inputs that only the GPU knows.

use super::{Operator, SizeExpr, SizeInputs, Step};

impl SizeExpr {
    /// A function `size`, which takes an `i32` for each of the [`inputs`](Self::inputs) and returns
    /// one. Dividing by zero gives zero.
    pub fn to_wgsl(&self) -> String {
        let parameters = (0..self.inputs.len()).map(|place| format!("in{place}: i32"));
        let parameters = Vec::from_iter(parameters).join(", ");
        let (mut text, mut stack) = (format!("fn size({parameters}) -> i32 {{\n"), Vec::new());
        for (place, step) in self.steps.iter().enumerate() {
            let value = match *step {
                Step::Number(number) => format!("{}i", number.min(i32::MAX as u64)),
                Step::Input(input) => {
                    format!("in{}", self.inputs().take_while(|it| *it != input).count())
                }
                Step::Apply(operator) => {
                    let (right, left) = (stack.pop(), stack.pop());
                    let [left, right] = [left, right].map(|it| format!("s{}", it.unwrap_or(0)));
                    operator.to_wgsl(&left, &right)
                }
            };
            // A `var` keeps naga from folding constants, which it would refuse to divide by zero.
            text += &format!("    var s{place} = {value};\n");
            stack.push(place);
        }
        text + &format!("    return s{};\n}}\n", self.steps.len() - 1)
    }

    /// Whether no step of [`to_wgsl`](Self::to_wgsl) overflows, for inputs that are no further from
    /// zero than these.
    pub fn fits_i32(&self, inputs: &impl SizeInputs) -> bool {
        let mut bounds = Vec::<u128>::new();
        self.steps.iter().all(|step| {
            let bound = match *step {
                Step::Number(number) => number.into(),
                Step::Input(input) => input.value(inputs).unsigned_abs(),
                Step::Apply(operator) => {
                    let (right, left) = (bounds.pop().unwrap_or(0), bounds.pop().unwrap_or(0));
                    match operator {
                        Operator::Add | Operator::Subtract => left + right,
                        Operator::Multiply => left * right,
                        Operator::Divide | Operator::CeilDiv => left,
                        Operator::Min | Operator::Max => left.max(right),
                    }
                }
            };
            bounds.push(bound);
            bound <= i32::MAX as u128
        })
    }
}

impl Operator {
    fn to_wgsl(self, left: &str, right: &str) -> String {
        let quotient =
            |rounding: &str| format!("select({left} / {right}{rounding}, 0, {right} == 0)");
        match self {
            Self::Add => format!("{left} + {right}"),
            Self::Subtract => format!("{left} - {right}"),
            Self::Multiply => format!("{left} * {right}"),
            Self::Divide => quotient(""),
            Self::CeilDiv => quotient(&format!(
                " + i32({left} / {right} * {right} != {left} && ({left} < 0) == ({right} < 0))"
            )),
            Self::Min => format!("min({left}, {right})"),
            Self::Max => format!("max({left}, {right})"),
        }
    }
}
