//! One entry of `params:`.

use super::fields::{Field, Fields, parse_boolean};
use super::{Errors, names};
use crate::error::excerpt;
use crate::yaml::{self, Node};
use crate::{DefaultProblem, Param, ParamType, ParamValue, Scalar, SchemaErrorKind, Value};

const KEYS: &[&str] = &["name", "type", "default", "range"];

/// Reads the param that follows `earlier`.
pub(super) fn read(node: &Node, earlier: &[Param], errors: &mut Errors) -> Option<Param> {
    let expected = "a mapping such as `{ name: scale, type: float, default: 1.0 }`";
    let fields = Fields::read(node, "a param", expected, KEYS, errors)?;
    fields.refuse_unknown(KEYS, errors);
    let (name, position) = names::read(&fields, "param", names::check_param, errors);
    let ty = match fields.get("type") {
        Some(field) => read_type(field, errors),
        // Whatever the default looks like: changing `2.5` to `2` must not change the type.
        None => Some(ParamType::FLOAT),
    };
    let default = ty.and_then(|ty| default(fields.get("default")?, ty, errors));
    let default = default.unwrap_or(ty.unwrap_or(ParamType::FLOAT).default_value());
    let mut param = Param::after(earlier, name, default);
    param.position = position;
    param.range = ty.and_then(|ty| range(fields.get("range")?, ty, errors));
    Some(param)
}

fn read_type(field: Field<'_>, errors: &mut Errors) -> Option<ParamType> {
    let ty = field.value.text().and_then(ParamType::from_name);
    ty.or_else(|| ParamType::from_name(field.choice(ParamType::NAMES, |name| name, errors)?))
}

fn default(field: Field<'_>, ty: ParamType, errors: &mut Errors) -> Option<ParamValue> {
    let value = match &field.value.value {
        yaml::Value::List(items) if ty.lanes() > 1 => {
            let lane = |item| {
                lane(
                    Field {
                        value: item,
                        ..field
                    },
                    ty,
                    errors,
                )
            };
            Some(items.iter().map(lane).collect::<Option<Value>>()?)
        }
        yaml::Value::Quoted(text) => Some(Value::from(&**text)),
        yaml::Value::Plain(text) if ty == ParamType::BOOL => parse_boolean(text).map(Value::Bool),
        yaml::Value::Plain(_) if ty.lanes() == 1 => Some(lane(field, ty, errors)?.into()),
        _ => None,
    };
    let fitted = value.and_then(|value| ty.fit("", &value).ok());
    if fitted.is_none() {
        let expected = match (ty, ty.lanes()) {
            (ParamType::BOOL, _) => "`true` or `false`".into(),
            (ParamType::COLOR, _) => "a list of 3 or 4 numbers, or `\"#rrggbb\"` in quotes".into(),
            (_, 1) => "a number".into(),
            (_, lanes) => format!("a list of {lanes} numbers"),
        };
        let found = match value {
            Some(list @ Value::List(_)) => list.to_string(),
            _ => field.value.describe(),
        };
        let kind = SchemaErrorKind::WrongType {
            subject: "`default`".into(),
            expected,
            found,
        };
        errors.push(kind.at(field.position()));
    }
    fitted
}

/// A default, or one number of its list.
fn lane(field: Field<'_>, ty: ParamType, errors: &mut Errors) -> Option<f64> {
    let text = field.value.plain().unwrap_or_default();
    let Some(number) = parse_number(text) else {
        errors.push(field.wrong_type(match ty.lanes() {
            1 => "a number",
            _ => "a flat list of numbers",
        }));
        return None;
    };
    let is_within = |low: f64, high: f64| (low..=high).contains(&number);
    let problem = match ty.scalar() {
        Scalar::F32 if (number as f32).is_finite() => return Some(number),
        Scalar::F32 => DefaultProblem::NotFinite,
        Scalar::I32 if !is_within(i32::MIN.into(), i32::MAX.into()) => DefaultProblem::OutOfRange,
        Scalar::U32 if !is_within(0.0, u32::MAX.into()) => DefaultProblem::OutOfUnsignedRange,
        _ if number.fract() != 0.0 => DefaultProblem::NotWhole,
        _ => return Some(number),
    };
    let value = excerpt(text);
    errors.push(SchemaErrorKind::BadDefault { value, problem }.at(field.position()));
    None
}

fn range(field: Field<'_>, ty: ParamType, errors: &mut Errors) -> Option<[f64; 2]> {
    if matches!(ty, ParamType::BOOL | ParamType::COLOR) || ty.columns() > 1 {
        errors.push(SchemaErrorKind::MisplacedRange(ty).at(field.key_position));
        return None;
    }
    let end = |node: &Node| parse_number(node.plain()?).filter(|end| end.is_finite());
    if let yaml::Value::List(ends) = &field.value.value
        && let [low, high] = &**ends
        && let (Some(low), Some(high)) = (end(low), end(high))
        && low < high
    {
        return Some([low, high]);
    }
    errors.push(SchemaErrorKind::BadRange.at(field.position()));
    None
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
