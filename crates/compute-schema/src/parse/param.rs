//! One entry of `params:`.

use super::fields::{Field, Fields};
use super::{Errors, names};
use crate::error::excerpt;
use crate::yaml::Node;
use crate::{DefaultProblem, Param, ParamValue, SchemaErrorKind};

const KEYS: &[&str] = &["name", "type", "default"];

/// The zero of each type. The first is the type of a param that names none, whatever its default
/// looks like: changing `2.5` to `2` must not change the type that the shader sees.
const ZEROS: &[ParamValue] = &[ParamValue::Float(0.0), ParamValue::Int(0)];

pub(super) fn read(node: &Node, errors: &mut Errors) -> Option<Param> {
    let expected = "a mapping such as `{ name: scale, type: float, default: 1.0 }`";
    let fields = Fields::read(node, "a param", expected, KEYS, errors)?;
    fields.refuse_unknown(KEYS, errors);
    let (name, position) = names::read(&fields, "param", names::check_param, errors);
    let zero = fields
        .get("type")
        .and_then(|field| field.choice(ZEROS, ParamValue::type_tag, errors))
        .unwrap_or(ZEROS[0]);
    let default = fields
        .get("default")
        .and_then(|field| default(field, zero, errors))
        .unwrap_or(zero);
    Some(Param {
        name,
        default,
        position,
    })
}

fn default(field: Field<'_>, zero: ParamValue, errors: &mut Errors) -> Option<ParamValue> {
    let text = field.value.plain().unwrap_or_default();
    let Some(number) = parse_number(text) else {
        errors.push(field.wrong_type("a number"));
        return None;
    };
    let value = match zero {
        ParamValue::Float(_) => float(number),
        ParamValue::Int(_) => int(number),
    };
    value
        .map_err(|problem| {
            let value = excerpt(text);
            errors.push(SchemaErrorKind::BadDefault { value, problem }.at(field.position()));
        })
        .ok()
}

/// A number in any of YAML 1.2's spellings.
pub(crate) fn parse_number(text: &str) -> Option<f64> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|rest| !rest.is_empty()) {
            return digits.chars().try_fold(0.0, |sum, digit| {
                Some(sum * f64::from(radix) + f64::from(digit.to_digit(radix)?))
            });
        }
    }
    match text.to_ascii_lowercase().as_str() {
        ".inf" | "+.inf" => Some(f64::INFINITY),
        "-.inf" => Some(f64::NEG_INFINITY),
        ".nan" => Some(f64::NAN),
        decimal => decimal.parse().ok(),
    }
}

fn float(number: f64) -> Result<ParamValue, DefaultProblem> {
    let rounded = number as f32;
    if rounded.is_finite() {
        Ok(ParamValue::Float(rounded))
    } else {
        Err(DefaultProblem::NotFinite)
    }
}

fn int(number: f64) -> Result<ParamValue, DefaultProblem> {
    if !(f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&number) {
        Err(DefaultProblem::OutOfRange)
    } else if number.fract() != 0.0 {
        Err(DefaultProblem::NotWhole)
    } else {
        Ok(ParamValue::Int(number as i32))
    }
}
