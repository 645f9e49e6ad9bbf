//! Gives `override` declarations the values that a caller chose.

use compute_schema::Value;
use naga::{Module, Scalar, TypeInner};

use super::structs::with_types;
use crate::source::Shader;
use crate::text::Diagnostics;

/// Why an `override` cannot be given a value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OverrideError {
    /// The value does not fit the override's type, or the shader has no such override.
    #[error("the override `{name}` takes {takes}, not {given}")]
    #[non_exhaustive]
    Misfit {
        /// The override.
        name: String,
        /// The values of its type.
        takes: &'static str,
        /// The value.
        given: String,
    },
    /// The shader's types do not parse.
    #[error(transparent)]
    Parse(#[from] Diagnostics),
}

impl Shader {
    /// The same shader with these values as the defaults of its [`overrides`](Self::overrides).
    /// Its types and constants are parsed here.
    ///
    /// # Errors
    ///
    /// A value does not fit its override, or the types do not parse.
    pub fn with_overrides(&self, values: &[(&str, Value)]) -> Result<Self, OverrideError> {
        if values.is_empty() {
            return Ok(self.clone());
        }
        let overrides = with_types(self, |_, module| {
            let tail = |&(name, value): &(&str, Value)| {
                let tail = typed_value(scalar_of(module, name), value);
                let misfit = |takes| OverrideError::Misfit {
                    name: name.into(),
                    takes,
                    given: value.to_string(),
                };
                Ok((name.to_owned(), tail.map_err(misfit)?))
            };
            values
                .iter()
                .map(tail)
                .collect::<Result<_, OverrideError>>()
        })??;
        Ok(self.with(|inputs| inputs.overrides = overrides))
    }

    /// The same shader with 1, or `true`, for each of its [`unset_overrides`](Self::unset_overrides).
    /// That is enough to check the text, and not to run it.
    #[must_use]
    pub fn with_trial_overrides(&self) -> Self {
        let unset = self.unset_overrides();
        let trial = |module: &Module, name: &str| {
            let typed = |value| typed_value(scalar_of(module, name), value).ok();
            let tail = typed(Value::Number(1.0)).or_else(|| typed(Value::Bool(true)))?;
            Some((name.to_owned(), tail))
        };
        let find = || {
            with_types(self, |_, module| {
                Vec::from_iter(unset.iter().filter_map(|it| trial(module, it)))
            })
        };
        match (!unset.is_empty()).then(find) {
            Some(Ok(trials)) => self.with(|inputs| inputs.overrides.extend(trials)),
            // The compile will have the parse's error.
            _ => self.clone(),
        }
    }
}

/// An override with a default has become a constant by now.
fn scalar_of(module: &Module, name: &str) -> Option<Scalar> {
    let overrides = module.overrides.iter().map(|(_, it)| (&it.name, it.ty));
    let constants = module.constants.iter().map(|(_, it)| (&it.name, it.ty));
    let (_, ty) = overrides
        .chain(constants)
        .find(|(known, _)| known.as_deref() == Some(name))?;
    match module.types[ty].inner {
        TypeInner::Scalar(scalar) => Some(scalar),
        _ => None,
    }
}

/// The text from an override's colon to its semicolon, or else what the override takes.
fn typed_value(scalar: Option<Scalar>, value: Value) -> Result<String, &'static str> {
    let within = |low: f64, high: f64| value.as_number().filter(|it| (low..=high).contains(it));
    let whole = |low, high| within(low, high).filter(|it| it.fract() == 0.0);
    let float = |most: f64| within(-most, most).map(|it| format!("{it:?}"));
    let (ty, literal, takes) = match scalar {
        Some(Scalar::BOOL) => {
            let flag = matches!(value, Value::Bool(_)).then(|| value.to_string());
            ("bool", flag, "true or false")
        }
        Some(Scalar::I32) => {
            let number = whole(i32::MIN.into(), i32::MAX.into());
            let takes = "a whole number that fits an `i32`";
            ("i32", number.map(|it| it.to_string()), takes)
        }
        Some(Scalar::U32) => {
            let number = whole(0.0, u32::MAX.into());
            let takes = "a whole number that fits a `u32`";
            ("u32", number.map(|it| it.abs().to_string()), takes)
        }
        Some(Scalar::F32) => ("f32", float(f32::MAX.into()), "a number that fits an `f32`"),
        Some(Scalar::F16) => ("f16", float(65504.0), "a number that fits an `f16`"),
        _ => ("", None, "no value"),
    };
    literal.map(|it| format!(": {ty} = {it};")).ok_or(takes)
}
