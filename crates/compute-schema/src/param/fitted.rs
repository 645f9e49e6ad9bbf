//! A value of a param's type, and the way there from what a caller gives.

use super::value::MAX_LANES;
use super::{ParamError, ParamType, Value};
use crate::Scalar;

/// A value of one of the param types, as the uniform holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParamValue {
    ty: ParamType,
    words: [u32; MAX_LANES],
}

impl ParamValue {
    pub(super) fn from_words(ty: ParamType, given: &[u32]) -> Self {
        let mut words = [0; MAX_LANES];
        words[..given.len()].copy_from_slice(given);
        Self { ty, words }
    }

    /// The value's type.
    #[inline]
    pub fn ty(&self) -> ParamType {
        self.ty
    }

    /// The value's words in a uniform, with the padding of a matrix's columns.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words[..self.ty.size_words()]
    }

    /// The bits of each lane, by column.
    pub fn lane_bits(&self) -> impl Iterator<Item = u32> {
        self.ty.lane_words().map(|word| self.words[word])
    }

    /// The number in each lane, by column. A `bool` is 0 or 1.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.lane_bits().map(|bits| match self.ty.scalar() {
            Scalar::I32 => f64::from(bits.cast_signed()),
            Scalar::U32 => f64::from(bits),
            Scalar::F32 | Scalar::F16 => f64::from(f32::from_bits(bits)),
        })
    }
}

impl From<ParamValue> for Value {
    fn from(value: ParamValue) -> Self {
        match (value.ty, value.numbers().next()) {
            (ParamType::BOOL, first) => Self::Bool(first != Some(0.0)),
            (ty, Some(first)) if ty.lanes() == 1 => Self::Number(first),
            _ => value.numbers().collect(),
        }
    }
}

impl ParamType {
    /// The value of a param with no `default`: the identity for a matrix, and otherwise zero.
    pub fn default_value(self) -> ParamValue {
        let mut value = ParamValue::from_words(self, &[]);
        if self.columns() > 1 {
            for diagonal in 0..self.columns().min(self.rows()) {
                value.words[diagonal * self.alignment_words() + diagonal] = 1f32.to_bits();
            }
        }
        value
    }

    /// Converts a value to this type. `name` is the param's, for the error.
    ///
    /// # Errors
    ///
    /// The value has another shape than the type, or a number does not fit.
    pub fn fit(self, name: &str, value: &Value) -> Result<ParamValue, ParamError> {
        let lanes = self.lanes();
        match *value {
            Value::Bool(flag) if self == Self::BOOL => self.fit_lanes(name, &[flag.into()]),
            Value::Number(number) if lanes == 1 && self != Self::BOOL => {
                self.fit_lanes(name, &[number])
            }
            Value::Srgb([r, g, b, alpha]) if self == Self::COLOR => {
                let alpha = f64::from(alpha) / 255.0;
                self.fit_lanes(name, &[linear(r), linear(g), linear(b), alpha])
            }
            Value::Vector([x, y, z])
                if self == Self::COLOR || lanes == 3 || (lanes == 2 && z == 0.0) =>
            {
                self.fit_lanes(name, &[x, y, z, 1.0].map(f64::from))
            }
            Value::List(ref list) => match list.numbers() {
                Some(&[r, g, b]) if self == Self::COLOR => self.fit_lanes(name, &[r, g, b, 1.0]),
                Some(numbers) if lanes > 1 && numbers.len() == lanes => {
                    self.fit_lanes(name, numbers)
                }
                _ => Err(self.wrong_shape(name, value)),
            },
            _ => Err(self.wrong_shape(name, value)),
        }
    }

    /// The word of a value that fits a type of one lane.
    #[inline]
    pub(super) fn scalar_word(self, value: &Value) -> Option<u32> {
        match (value, self == Self::BOOL) {
            (&Value::Number(number), false) if self.rows() == 1 => self.lane_bits(number),
            (&Value::Bool(flag), true) => Some(flag.into()),
            _ => None,
        }
    }

    /// Fills the lanes from the start of `numbers`.
    fn fit_lanes(self, name: &str, numbers: &[f64]) -> Result<ParamValue, ParamError> {
        let mut value = ParamValue::from_words(self, &[]);
        for (word, &number) in self.lane_words().zip(numbers) {
            let bits = self.lane_bits(number);
            value.words[word] = bits.ok_or_else(|| self.wrong_number(name, number))?;
        }
        Ok(value)
    }

    #[inline]
    fn lane_bits(self, number: f64) -> Option<u32> {
        match self.scalar() {
            Scalar::I32 => (f64::from(number as i32) == number).then_some(number as i32 as u32),
            Scalar::U32 => (f64::from(number as u32) == number).then_some(number as u32),
            Scalar::F32 | Scalar::F16 => (!overflows(number)).then_some((number as f32).to_bits()),
        }
    }

    #[cold]
    fn wrong_number(self, name: &str, value: f64) -> ParamError {
        let (name, ty) = (name.into(), self);
        match overflows(value) {
            true => ParamError::TooLarge { name, value },
            false => ParamError::NotInt { name, ty, value },
        }
    }

    #[cold]
    fn wrong_shape(self, name: &str, value: &Value) -> ParamError {
        ParamError::WrongShape {
            name: name.into(),
            ty: self,
            given: value.to_string(),
        }
    }
}

/// Whether a finite number is infinite as an `f32`.
#[inline]
fn overflows(number: f64) -> bool {
    number.is_finite() && !(number as f32).is_finite()
}

/// The light that a channel of sRGB stands for.
fn linear(channel: u8) -> f64 {
    crate::srgb::to_linear(f64::from(channel) / 255.0)
}
