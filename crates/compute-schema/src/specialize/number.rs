//! The value of a numeric option.

use std::fmt;
use std::hash::{Hash, Hasher};

/// A numeric option. It displays as a WGSL literal without a suffix: `4`, or `4.0`.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// A whole number that fits an `i32` or a `u32`.
    Int(i64),
    /// A number that is finite as an `f32`.
    Float(f64),
}

impl Number {
    pub(crate) fn value(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    fn identity(self) -> (bool, u64) {
        match self {
            Self::Int(value) => (false, value.cast_unsigned()),
            Self::Float(value) => (true, value.to_bits()),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            // `Debug` keeps the `.0` that makes it a float.
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// A caller's number as the text of a choice. One that fits an `i32` or a `u32` is spelled as an
/// integer if it is whole, since a script has one kind of number.
pub fn spell_number(number: f64) -> String {
    if (f64::from(i32::MIN)..=f64::from(u32::MAX)).contains(&number) {
        number.to_string()
    } else {
        format!("{number:?}")
    }
}
