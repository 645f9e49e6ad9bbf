//! A program's standing params, kept by name so that they outlive an edit.

use std::sync::Arc;

use compute_schema::{ParamValue, Schema, nearest};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::CallError;
use super::names::MAX_NAME_BYTES;
use crate::command::ParamWords;
use crate::element::overflows;

#[derive(Default)]
pub(super) struct StandingParams {
    /// The latest schema that parsed. Empty until one has.
    pub(super) schema: Arc<Schema>,
    has_schema: bool,
    /// Every name that some schema declared.
    known: FxHashMap<SmolStr, Known>,
    pub(super) words: ParamWords,
    /// Whether the set values that have no place in `words` may have changed.
    leftovers_changed: bool,
}

#[derive(Default)]
struct Known {
    /// Until it is set, a param follows its default.
    value: Option<f64>,
    was_ever_float: bool,
}

/// A broken `bindings.yaml` cannot say which names are real, so this many are taken on trust.
const NAMES_ON_TRUST: usize = 256;

impl StandingParams {
    pub(super) fn adopt(&mut self, schema: Arc<Schema>) {
        self.words.clear();
        for param in &schema.params {
            let known = self.known.entry(param.name.as_str().into()).or_default();
            known.was_ever_float |= matches!(param.default, ParamValue::Float(_));
            let bits = known
                .value
                .and_then(|value| param_bits(param.default, value));
            self.words.push(bits.unwrap_or(param.default.to_bits()));
        }
        self.leftovers_changed |= self.known.values().any(|known| known.value.is_some());
        (self.schema, self.has_schema) = (schema, true);
    }

    /// What an earlier schema would have taken is still taken, so that an edit does not stop a
    /// running script, and the last good program goes on getting its values.
    pub(super) fn set(&mut self, name: &str, value: f64) -> Result<(), CallError> {
        if !self.has_schema && self.known.len() < NAMES_ON_TRUST && name.len() <= MAX_NAME_BYTES {
            self.known.entry(name.into()).or_default();
        }
        let Some(known) = self.known.get_mut(name) else {
            let declared = declared_params(&self.schema, name);
            return Err(CallError::UnknownParam {
                name: name.into(),
                declared,
            });
        };
        let has_no_place = |value| place(&self.schema, name, value).is_none();
        let may_be_float = known.was_ever_float || self.schema.param_index(name).is_none();
        match place(&self.schema, name, value) {
            Some((index, bits)) => self.words[index] = bits,
            None if may_be_float && !overflows(value, 4) => self.leftovers_changed = true,
            None => {
                return Err(CallError::ParamNotInt {
                    name: name.into(),
                    value,
                });
            }
        }
        self.leftovers_changed |= known.value.replace(value).is_some_and(has_no_place);
        Ok(())
    }

    pub(super) fn for_each_set(&self, mut visit: impl FnMut(&str, f64)) {
        for (name, known) in &self.known {
            known.value.inspect(|&value| visit(name, value));
        }
    }

    /// The set values that the schema has no place for, if they may differ from the last answer.
    pub(super) fn changed_leftovers(&mut self) -> Option<Vec<(SmolStr, f64)>> {
        std::mem::take(&mut self.leftovers_changed).then(|| {
            let values = self
                .known
                .iter()
                .filter_map(|(name, known)| Some((name.clone(), known.value?)));
            values
                .filter(|(name, value)| place(&self.schema, name, *value).is_none())
                .collect()
        })
    }
}

/// The index and the bits of a param's value, if `schema` has that param and the value fits it.
#[inline]
pub(super) fn place(schema: &Schema, name: &str, value: f64) -> Option<(usize, u32)> {
    let index = schema.param_index(name)?;
    Some((index, param_bits(schema.params[index].default, value)?))
}

/// `value` as a param of the same type as `like`, if it is one.
#[inline]
pub(crate) fn param_bits(like: ParamValue, value: f64) -> Option<u32> {
    like.with_number(value).map(ParamValue::to_bits)
}

/// The inverse of [`param_bits`].
pub(crate) fn param_number(like: ParamValue, bits: u32) -> f64 {
    match like {
        ParamValue::Int(_) => f64::from(bits as i32),
        _ => f64::from(f32::from_bits(bits)),
    }
}

/// Why a param has no place for `value`.
pub(crate) fn param_misfit(value: f64) -> String {
    if overflows(value, 4) {
        format!("cannot hold {value:e}, which is too large for 32 bits")
    } else {
        format!("is an int, and {value} is not a whole number that fits one")
    }
}

/// What to tell someone who asked for a param that `schema` lacks.
pub(crate) fn declared_params(schema: &Schema, asked: &str) -> String {
    let names = || {
        schema
            .params
            .iter()
            .map(|param| param.name.as_str())
            .filter(|&name| name != compute_wgsl::RUN_COUNT_PARAM)
    };
    let list = names()
        .map(|name| format!("`{name}`"))
        .collect::<Vec<_>>()
        .join(", ");
    match nearest(asked, names()) {
        _ if list.is_empty() => "it declares none".into(),
        Some(near) => format!("did you mean `{near}`? It declares {list}"),
        None => format!("it declares {list}"),
    }
}
