//! A program's standing params, kept by name so that they outlive an edit.

use std::sync::Arc;

use compute_schema::{ParamValue, Schema};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::names::MAX_NAME_BYTES;
use crate::model::{ParamError, ParamWords, overflows, param_bits, place_param};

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
    /// `None` while the param follows its default.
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
            let bits = known.value.and_then(|it| param_bits(param.default, it));
            self.words.push(bits.unwrap_or(param.default.to_bits()));
        }
        self.leftovers_changed |= self.known.values().any(|known| known.value.is_some());
        self.schema = schema;
        self.has_schema = true;
    }

    /// Sets a param. What an earlier schema would have taken is still taken, so that an edit does
    /// not stop a running game, and the last good program goes on getting its values.
    pub(super) fn set(&mut self, name: &str, value: f64) -> Result<(), ParamError> {
        if !self.has_schema && self.known.len() < NAMES_ON_TRUST && name.len() <= MAX_NAME_BYTES {
            self.known.entry(name.into()).or_default();
        }
        let Some(known) = self.known.get_mut(name) else {
            return Err(ParamError::unknown(&self.schema, name));
        };
        let has_no_place = |value| place_param(&self.schema, name, value).is_none();
        let may_be_float = known.was_ever_float || self.schema.param_index(name).is_none();
        match place_param(&self.schema, name, value) {
            Some((index, bits)) => self.words[index] = bits,
            None if may_be_float && !overflows(value, 4) => self.leftovers_changed = true,
            None => return Err(ParamError::misfit(name, value)),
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
        if !std::mem::take(&mut self.leftovers_changed) {
            return None;
        }
        let mut leftovers = Vec::new();
        self.for_each_set(|name, value| {
            if place_param(&self.schema, name, value).is_none() {
                leftovers.push((name.into(), value));
            }
        });
        Some(leftovers)
    }
}
