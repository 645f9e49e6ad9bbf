//! Bounds the height of the trees that naga builds and then walks by recursion.

use crate::limits::Limits;
use crate::syntax::{Kind, Syntax};
use crate::text::Diagnostic;

/// What has been seen inside one pair of brackets.
#[derive(Default)]
struct Frame {
    expression: Expression,
    /// The height of the tallest expression that has ended here.
    tallest: usize,
    /// The `else if` branches so far in the current `if` statement.
    branches: usize,
    /// Prefix operators waiting for their operand.
    prefixes: usize,
}

/// Operators of one precedence stack up, while their operands stand side by side. So the
/// height is at most that of the sum, plus its longest product, plus its tallest operand.
#[derive(Default)]
struct Expression {
    sum: usize,
    product: usize,
    longest_product: usize,
    operand: usize,
    tallest_operand: usize,
}

impl Expression {
    fn height(&self) -> usize {
        self.sum + self.longest_product + self.tallest_operand
    }

    /// Applies a member, an index or a call whose brackets hold something of this height.
    fn extend_operand(&mut self, inner: usize) {
        self.operand = self.operand.max(inner) + 1;
        self.tallest_operand = self.tallest_operand.max(self.operand);
    }

    fn binary(&mut self, operator: &str) {
        self.operand = 0;
        if matches!(operator, "*" | "/" | "%") {
            self.product += 1;
            self.longest_product = self.longest_product.max(self.product);
        } else {
            self.product = 0;
            self.sum += 1;
        }
    }
}

impl Frame {
    fn end_expression(&mut self) {
        self.tallest = self
            .tallest
            .max(std::mem::take(&mut self.expression).height());
    }
}

pub(super) fn check(syntax: &Syntax<'_>, limits: &Limits) -> Result<(), Diagnostic> {
    let mut frame = Frame::default();
    let mut outer: Vec<Frame> = Vec::new();
    // Totals over `outer`.
    let (mut nesting, mut branches) = (0, 0);
    let mut after_operand = false;
    for (index, token) in syntax.tokens.iter().enumerate() {
        match (token.kind, token.text) {
            (Kind::Open(_), _) => {
                nesting += 1 + frame.prefixes;
                branches += frame.branches;
                outer.push(std::mem::take(&mut frame));
            }
            (Kind::Close(bracket), _) => {
                frame.end_expression();
                let inner = frame.tallest;
                frame = outer.pop().unwrap_or_default();
                nesting = nesting.saturating_sub(1 + frame.prefixes);
                branches -= frame.branches;
                match bracket {
                    b'}' => frame.end_expression(),
                    _ => frame.expression.extend_operand(inner + frame.prefixes),
                }
            }
            (Kind::Word, "if") if syntax.text_at(index.wrapping_sub(1)) == "else" => {
                frame.branches += 1
            }
            (Kind::Word, "if") => frame.branches = 0,
            (Kind::Symbol, ".") => frame.expression.extend_operand(0),
            (Kind::Symbol, "," | ";" | ":" | "=") => {
                frame.end_expression();
                frame.prefixes = 0;
            }
            (Kind::Symbol, operator) if after_operand => {
                frame.expression.binary(operator);
                frame.prefixes = 0;
            }
            // naga reads `--` and `&&` before an operand as two operators.
            (Kind::Symbol, "-" | "!" | "~" | "*" | "&" | "--" | "&&") => {
                frame.prefixes += token.text.len()
            }
            _ => {}
        }
        after_operand = !matches!(token.kind, Kind::Open(_) | Kind::Symbol);

        let (what, limit, name, fix) = if nesting + frame.prefixes > limits.max_nesting {
            (
                "brackets and prefix operators nest deeper",
                limits.max_nesting,
                "max_nesting",
                "move the inner part into a `let` or a function",
            )
        } else if frame.expression.height() > limits.max_expression_depth {
            (
                "this expression chains more operations",
                limits.max_expression_depth,
                "max_expression_depth",
                "split it into several `let` statements, or use a loop",
            )
        } else if branches + frame.branches > limits.max_else_if_chain {
            (
                "this `else if` chain is longer",
                limits.max_else_if_chain,
                "max_else_if_chain",
                "use a `switch`, or a table",
            )
        } else {
            continue;
        };
        let message = format!("{what} than the limit of {limit} (`{name}`)");
        return Err(syntax.error_at(index, message).with_note(fix));
    }
    Ok(())
}
