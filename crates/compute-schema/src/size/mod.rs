//! The arithmetic that `count` and `capacity` are written in.

mod evaluate;
mod parse;
mod wgsl;

use std::fmt;

pub use evaluate::{SizeError, SizeFault, SizeInputs};

/// A size in elements, such as `ceil_div(len(src), 4) + 1`. It displays as it was written.
///
/// Bindings and params are named by their place in the lists of the schema it belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SizeExpr {
    text: String,
    /// The steps in postfix order, so that neither evaluating nor dropping them recurses.
    steps: Vec<Step>,
    /// Each input once, in order of first use, with the spelling that messages give it.
    inputs: Vec<(Input, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Number(u64),
    Input(Input),
    Apply(Operator),
}

/// What a size depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The number of ids.
    N,
    /// The length of the binding with this index.
    Len(usize),
    /// The param with this index.
    Param(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    CeilDiv,
    Min,
    Max,
}

impl SizeExpr {
    /// Each input once, in order of first use.
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.inputs.iter().map(|(input, _)| *input)
    }

    /// Whether the size mentions `n`.
    pub fn uses_n(&self) -> bool {
        self.inputs.iter().any(|(input, _)| *input == Input::N)
    }

    /// The index of each binding whose `len` the size takes, once each.
    pub fn bindings(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().filter_map(|(input, _)| match input {
            Input::Len(index) => Some(*index),
            _ => None,
        })
    }

    /// The index of each param that the size mentions, once each.
    pub fn params(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().filter_map(|(input, _)| match input {
            Input::Param(index) => Some(*index),
            _ => None,
        })
    }

    /// Whether the whole expression is `n`.
    pub fn is_n(&self) -> bool {
        matches!(self.steps[..], [Step::Input(Input::N)])
    }

    /// The index of the binding, if the whole expression is `len(NAME)`.
    pub fn as_len(&self) -> Option<usize> {
        match self.steps[..] {
            [Step::Input(Input::Len(index))] => Some(index),
            _ => None,
        }
    }
}

impl fmt::Display for SizeExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
