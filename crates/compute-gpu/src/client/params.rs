//! A program's standing params, kept by name so that they outlive an edit.

use std::sync::Arc;

use compute_schema::{ParamError, ParamType, Schema, Value};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::names::MAX_NAME_BYTES;
use crate::model::{NamedValue, ParamWords, default_params};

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

#[derive(Clone, Default)]
struct Known {
    /// `None` while the param follows its default.
    value: Option<Value>,
    /// Whether the latest schema has no place for the value.
    is_leftover: bool,
    /// Every type that some schema gave the param.
    types: Vec<ParamType>,
}

/// A broken `bindings.yaml` cannot say which names are real, so this many are taken on trust.
const NAMES_ON_TRUST: usize = 256;

impl StandingParams {
    /// The same values, for a program that has no schema yet.
    pub(super) fn inherited(&self) -> Self {
        Self {
            known: self.known.clone(),
            ..Self::default()
        }
    }

    pub(super) fn adopt(&mut self, schema: Arc<Schema>) {
        self.words = default_params(&schema);
        for known in self.known.values_mut() {
            known.is_leftover = known.value.is_some();
        }
        for param in &schema.params {
            let known = self.known.entry(param.name.as_str().into()).or_default();
            if !known.types.contains(&param.ty()) {
                known.types.push(param.ty());
            }
            if let Some(value) = &known.value {
                known.is_leftover = param.store(value, &mut self.words).is_err();
            }
        }
        self.leftovers_changed |= self.known.values().any(|known| known.value.is_some());
        self.schema = schema;
        self.has_schema = true;
    }

    /// Sets a param. What an earlier schema would have taken is still taken, so that an edit does
    /// not stop a running game, and the last good program goes on getting its values.
    pub(super) fn set(&mut self, name: &str, value: &Value) -> Result<(), ParamError> {
        if !self.has_schema && self.known.len() < NAMES_ON_TRUST && name.len() <= MAX_NAME_BYTES {
            self.known.entry(name.into()).or_default();
        }
        let Some(known) = self.known.get_mut(name) else {
            return Err(ParamError::unknown(&self.schema, name));
        };
        let stored = match self.schema.param(name) {
            Some(param) => param.store(value, &mut self.words).map(|()| false),
            None => check_alone(name, value).map(|()| true),
        };
        let is_leftover = match stored {
            Ok(is_leftover) => is_leftover,
            Err(_) if known.types.iter().any(|ty| ty.fit(name, value).is_ok()) => true,
            Err(error) => return Err(error),
        };
        self.leftovers_changed |= known.is_leftover || is_leftover;
        known.is_leftover = is_leftover;
        known.value = Some(*value);
        Ok(())
    }

    /// Forgets the values that were set.
    pub(super) fn reset(&mut self) {
        for known in self.known.values_mut() {
            known.value = None;
            self.leftovers_changed |= std::mem::take(&mut known.is_leftover);
        }
        self.words = default_params(&self.schema);
    }

    pub(super) fn for_each_set(&self, mut visit: impl FnMut(&str, &Value)) {
        for (name, known) in &self.known {
            if let Some(value) = &known.value {
                visit(name, value);
            }
        }
    }

    /// The set values that the schema has no place for, if they may differ from the last answer.
    pub(super) fn changed_leftovers(&mut self) -> Option<Vec<NamedValue>> {
        if !std::mem::take(&mut self.leftovers_changed) {
            return None;
        }
        let leftovers = self.known.iter().filter(|(_, known)| known.is_leftover);
        let named = leftovers.filter_map(|(name, known)| Some((name.clone(), known.value?)));
        Some(named.collect())
    }
}

/// Refuses a value whose numbers no param could hold, for when the param's type is not known.
fn check_alone(name: &str, value: &Value) -> Result<(), ParamError> {
    match value.natural_type() {
        Some(ty) => ty.fit(name, value).map(drop),
        None => Ok(()),
    }
}
