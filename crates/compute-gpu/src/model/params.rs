//! The values of params, by name and as the words of a uniform.

use compute_schema::{ParamError, Schema, Value};
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

/// The words of a params uniform, in the layout of a schema.
pub(crate) type ParamWords = SmallVec<[u32; 8]>;

/// A param's name, and a value for the param.
pub(crate) type NamedValue = (SmolStr, Value);

/// The params that a call gives. A [`Value`] has room for a matrix, so scalars are kept apart.
#[derive(Clone, Debug, Default)]
pub(crate) struct GivenParams {
    scalars: SmallVec<[(SmolStr, Scalar); 2]>,
    others: Vec<NamedValue>,
}

#[derive(Clone, Copy, Debug)]
enum Scalar {
    Number(f64),
    Bool(bool),
}

impl GivenParams {
    /// One allocation holds this many vectors, colours and matrices.
    const USUAL_OTHERS: usize = 6;

    #[inline]
    pub(crate) fn push(&mut self, name: &str, value: Value) {
        match value {
            Value::Number(number) => self.scalars.push((name.into(), Scalar::Number(number))),
            Value::Bool(flag) => self.scalars.push((name.into(), Scalar::Bool(flag))),
            _ => {
                if self.others.is_empty() {
                    self.others.reserve(Self::USUAL_OTHERS);
                }
                self.others.push((name.into(), value));
            }
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.scalars.is_empty() && self.others.is_empty()
    }

    /// Stores each value among the `words` of `schema`, or else adds it to `unplaced`.
    #[inline]
    pub(crate) fn place(&self, schema: &Schema, words: &mut [u32], unplaced: &mut Vec<NamedValue>) {
        let mut place = |name: &SmolStr, value: &Value| {
            let stored = schema.param(name).map(|param| param.store(value, words));
            if !matches!(stored, Some(Ok(()))) {
                unplaced.push((name.clone(), *value));
            }
        };
        for (name, scalar) in &self.scalars {
            let value = match *scalar {
                Scalar::Number(number) => Value::Number(number),
                Scalar::Bool(flag) => Value::Bool(flag),
            };
            place(name, &value);
        }
        for (name, value) in &self.others {
            place(name, value);
        }
    }

    /// The bytes that the names and values take in memory.
    pub(crate) fn bytes(&self) -> usize {
        let names = self.scalars.iter().map(|(name, _)| name.len());
        let names = names.chain(self.others.iter().map(|(name, _)| name.len()));
        size_of_val(&*self.scalars) + size_of_val(&*self.others) + names.sum::<usize>()
    }
}

/// The words of `schema` with each param at its default.
pub(crate) fn default_params(schema: &Schema) -> ParamWords {
    let mut words = smallvec![0; schema.params_words()];
    for param in &schema.params {
        words[param.words()].copy_from_slice(param.default.words());
    }
    words
}

/// Stores named values among the `words` of `schema`.
pub(crate) fn set_params(
    words: &mut [u32],
    schema: &Schema,
    values: &[NamedValue],
) -> Result<(), ParamError> {
    for (name, value) in values {
        let unknown = || ParamError::unknown(schema, name);
        let param = schema.param(name).ok_or_else(unknown)?;
        param.store(value, words)?;
    }
    Ok(())
}

/// Carries params from one schema over to another, by name. A param that `from` lacks, or has with
/// another type, takes its value from `leftovers` if it can. What does not fit leaves the default.
pub(crate) fn carry_params_over(
    words: &[u32],
    from: &Schema,
    to: &Schema,
    leftovers: &[NamedValue],
) -> ParamWords {
    let mut carried = default_params(to);
    for param in &to.params {
        let old = from.param(&param.name).map(|old| old.load(words));
        let converted = || {
            let leftover = leftovers.iter().find(|(name, _)| *name == param.name);
            let value = leftover.map(|&(_, value)| value).or(old.map(Value::from))?;
            param.fit(&value).ok()
        };
        if let Some(value) = old.filter(|old| old.ty() == param.ty()).or_else(converted) {
            carried[param.words()].copy_from_slice(value.words());
        }
    }
    carried
}
