//! Params: their types, their values, and their places in the uniform.

mod error;
mod fitted;
mod ty;
mod value;

pub use error::ParamError;
pub use fitted::ParamValue;
pub use ty::ParamType;
pub use value::{NumberList, Value};

use std::ops::Range;

use crate::{Position, Schema};

/// One entry of `params:`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Param {
    /// The name, which the shader reads as `params.<name>`.
    pub name: String,
    /// The param's type, and its value until one is set.
    pub default: ParamValue,
    /// The ends of a slider for the param. Values outside them are taken too.
    pub range: Option<[f64; 2]>,
    /// Where the name stands.
    pub position: Position,
    /// Whether the engine added the param, and `bindings.yaml` does not declare it.
    pub is_hidden: bool,
    first_word: usize,
}

impl Param {
    /// A param that comes after `earlier` in the uniform.
    pub(crate) fn after(earlier: &[Self], name: String, default: ParamValue) -> Self {
        let end = earlier.last().map_or(0, |last| last.words().end);
        Self {
            name,
            default,
            range: None,
            position: Position::START,
            is_hidden: false,
            first_word: end.next_multiple_of(default.ty().alignment_words()),
        }
    }

    /// The param's type.
    #[inline]
    pub fn ty(&self) -> ParamType {
        self.default.ty()
    }

    /// The param's place among the 32-bit words of the uniform.
    #[inline]
    pub fn words(&self) -> Range<usize> {
        self.first_word..self.first_word + self.ty().size_words()
    }

    /// Converts a value to the param's type.
    ///
    /// # Errors
    ///
    /// The value has another shape than the type, or a number does not fit.
    pub fn fit(&self, value: &Value) -> Result<ParamValue, ParamError> {
        self.ty().fit(&self.name, value)
    }

    /// Converts a value to the param's type, and stores it in its place among a uniform's words.
    ///
    /// # Errors
    ///
    /// As for [`fit`](Self::fit). The words are then unchanged.
    ///
    /// # Panics
    ///
    /// `uniform` ends before the param's [`words`](Self::words) do.
    #[inline]
    pub fn store(&self, value: &Value, uniform: &mut [u32]) -> Result<(), ParamError> {
        match self.ty().scalar_word(value) {
            Some(word) => uniform[self.first_word] = word,
            None => uniform[self.words()].copy_from_slice(self.fit(value)?.words()),
        }
        Ok(())
    }

    /// The param's value among a uniform's words.
    ///
    /// # Panics
    ///
    /// `uniform` ends before the param's [`words`](Self::words) do.
    pub fn load(&self, uniform: &[u32]) -> ParamValue {
        ParamValue::from_words(self.ty(), &uniform[self.words()])
    }
}

impl Schema {
    /// The words of the params uniform, up to the end of the last param.
    pub fn params_words(&self) -> usize {
        self.params.last().map_or(0, |last| last.words().end)
    }

    /// The bytes of the params uniform, rounded up to 16. 0 without params.
    pub fn params_size(&self) -> u32 {
        u32::try_from(self.params_words().div_ceil(4) * 16).unwrap_or(u32::MAX)
    }

    /// The place of a param in the list. [`Param::words`] gives its place in the uniform.
    pub fn param_index(&self, name: &str) -> Option<usize> {
        self.params.iter().position(|param| param.name == name)
    }

    /// The param of this name.
    #[inline]
    pub fn param(&self, name: &str) -> Option<&Param> {
        self.params.iter().find(|param| param.name == name)
    }

    /// The params that `bindings.yaml` declares. The hidden ones follow them in the list.
    #[inline]
    pub fn declared_params(&self) -> &[Param] {
        &self.params[..self.params.partition_point(|param| !param.is_hidden)]
    }

    /// Adds a param of the engine's own to the end of the uniform, with its type's default.
    pub fn push_hidden_param(&mut self, name: &str, ty: ParamType) {
        let mut param = Param::after(&self.params, name.into(), ty.default_value());
        param.is_hidden = true;
        self.params.push(param);
    }
}
