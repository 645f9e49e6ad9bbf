//! A program's standing params, kept by name so that they outlive an edit.

use std::sync::Arc;

use compute_schema::{ParamValue, Schema, nearest};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::CallError;
use crate::command::ParamWords;

#[derive(Default)]
pub(super) struct StandingParams {
    /// The latest schema that parsed. Empty until one has.
    pub(super) schema: Arc<Schema>,
    has_schema: bool,
    /// Every name some schema declared, with the value it was set to. Unset ones follow their default.
    chosen: FxHashMap<SmolStr, Option<f64>>,
    pub(super) words: ParamWords,
}

/// A broken `bindings.yaml` cannot say which names are real, so this many are taken on trust.
const NAMES_ON_TRUST: usize = 256;

impl StandingParams {
    pub(super) fn adopt(&mut self, schema: Arc<Schema>) {
        self.words.clear();
        for param in &schema.params {
            let chosen = *self.chosen.entry(param.name.as_str().into()).or_default();
            let bits = chosen.and_then(|value| param_bits(param.default, value));
            self.words.push(bits.unwrap_or(param.default.to_bits()));
        }
        (self.schema, self.has_schema) = (schema, true);
    }

    /// A name that an edit removed is still taken, so that the edit does not stop a running script.
    pub(super) fn set(&mut self, name: &str, value: f64) -> Result<(), CallError> {
        if let Some(index) = self.schema.param_index(name) {
            self.words[index] =
                param_bits(self.schema.params[index].default, value).ok_or_else(|| {
                    CallError::ParamNotInt {
                        name: name.into(),
                        value,
                    }
                })?;
        }
        if let Some(chosen) = self.chosen.get_mut(name) {
            *chosen = Some(value);
        } else if !self.has_schema && self.chosen.len() < NAMES_ON_TRUST {
            self.chosen.insert(name.into(), Some(value));
        } else {
            let declared = declared_params(&self.schema, name);
            return Err(CallError::UnknownParam {
                name: name.into(),
                declared,
            });
        }
        Ok(())
    }
}

/// `value` as a param of the same type as `like`, if it is one.
#[inline]
pub(crate) fn param_bits(like: ParamValue, value: f64) -> Option<u32> {
    match like {
        ParamValue::Int(_) => (f64::from(value as i32) == value).then_some(value as i32 as u32),
        _ => Some((value as f32).to_bits()),
    }
}

/// The inverse of [`param_bits`].
pub(crate) fn param_number(like: ParamValue, bits: u32) -> f64 {
    match like {
        ParamValue::Int(_) => f64::from(bits as i32),
        _ => f64::from(f32::from_bits(bits)),
    }
}

/// What to tell someone who asked for a param that `schema` lacks.
pub(crate) fn declared_params(schema: &Schema, asked: &str) -> String {
    let names = || schema.params.iter().map(|param| param.name.as_str());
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
