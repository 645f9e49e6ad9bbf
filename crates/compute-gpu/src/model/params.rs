//! The values of params, as numbers and as the words of a uniform.

use compute_schema::{ParamValue, Schema, nearest};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::element::overflows;

/// The bits of each param, in the order of a schema.
pub(crate) type ParamWords = SmallVec<[u32; 4]>;

/// Why a param cannot take a value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ParamError {
    #[error("the shader has no param `{name}`; {declared}")]
    #[non_exhaustive]
    Unknown { name: String, declared: String },
    #[error("param `{name}` cannot hold {value:e}, which is too large for 32 bits")]
    #[non_exhaustive]
    TooLarge { name: String, value: f64 },
    #[error("param `{name}` is an int, and {value} is not a whole number that fits one")]
    #[non_exhaustive]
    NotInt { name: String, value: f64 },
}

impl ParamError {
    pub(crate) fn unknown(schema: &Schema, asked: &str) -> Self {
        let names = schema.params.iter().map(|param| param.name.as_str());
        let names = names.filter(|&name| name != compute_wgsl::RUN_COUNT_PARAM);
        let list = Vec::from_iter(names.clone().map(|name| format!("`{name}`"))).join(", ");
        let declared = match nearest(asked, names) {
            _ if list.is_empty() => "it declares none".into(),
            Some(near) => format!("did you mean `{near}`? It declares {list}"),
            None => format!("it declares {list}"),
        };
        let name = asked.into();
        Self::Unknown { name, declared }
    }

    pub(crate) fn misfit(name: &str, value: f64) -> Self {
        let name = name.into();
        if overflows(value, 4) {
            Self::TooLarge { name, value }
        } else {
            Self::NotInt { name, value }
        }
    }
}

/// The index and the bits of a param's value, if `schema` has that param and the value fits it.
#[inline]
pub(crate) fn place_param(schema: &Schema, name: &str, value: f64) -> Option<(usize, u32)> {
    let index = schema.param_index(name)?;
    Some((index, param_bits(schema.params[index].default, value)?))
}

/// The bits of `value` as a param of the same type as `like`, if it fits that type.
#[inline]
pub(crate) fn param_bits(like: ParamValue, value: f64) -> Option<u32> {
    like.with_number(value).map(ParamValue::to_bits)
}

/// Stores named values among the `words` of `schema`.
pub(crate) fn set_params(
    words: &mut [u32],
    schema: &Schema,
    values: &[(SmolStr, f64)],
) -> Result<(), ParamError> {
    for (name, value) in values {
        match place_param(schema, name, *value) {
            Some((index, bits)) => words[index] = bits,
            None if schema.param_index(name).is_some() => {
                return Err(ParamError::misfit(name, *value));
            }
            None => return Err(ParamError::unknown(schema, name)),
        }
    }
    Ok(())
}

/// Carries params from one schema over to another, by name. A param that `from` lacks takes its
/// value from `leftovers`, or else its default.
pub(crate) fn carry_params_over(
    words: &[u32],
    from: &Schema,
    to: &Schema,
    leftovers: &[(SmolStr, f64)],
) -> ParamWords {
    let carried = |param: &compute_schema::Param| {
        let old = from.param_index(&param.name);
        let leftover = leftovers.iter().find(|(name, _)| *name == param.name);
        let old_value = match old.map(|old| (from.params[old].default, words[old])) {
            Some((like, bits)) if like.scalar() == param.default.scalar() => return bits,
            Some((ParamValue::Int(_), bits)) => Some(f64::from(bits as i32)),
            Some((_, bits)) => Some(f64::from(f32::from_bits(bits))),
            None => None,
        };
        let value = leftover.map(|&(_, value)| value).or(old_value);
        let bits = value.and_then(|value| param_bits(param.default, value));
        bits.unwrap_or(param.default.to_bits())
    };
    to.params.iter().map(carried).collect()
}

/// The bytes of a list of named values.
pub(crate) fn params_bytes(params: &[(SmolStr, f64)]) -> usize {
    size_of_val(params) + params.iter().map(|(name, _)| name.len()).sum::<usize>()
}
