//! The scalars in a type, and each one's conversion to and from a plain number.

use compute_schema::{ChannelEncoding, Scalar};
use compute_wgsl::{Shape, TypeLayout};

use super::error::ElementError;

/// Which kinds of scalar a type is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scalars {
    Floats,
    Integers,
    Mixed,
}

pub(crate) fn is_float(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::F32 | Scalar::F16)
}

/// Whether each scalar in a type passes `test`, which is also told whether it is an atomic.
pub(crate) fn all_scalars(layout: &TypeLayout, test: &impl Fn(Scalar, bool) -> bool) -> bool {
    match &layout.shape {
        Shape::Scalar(scalar) | Shape::Vector(_, scalar) => {
            test(*scalar, layout.name.starts_with("atomic<"))
        }
        Shape::Array { element, .. } => all_scalars(element, test),
        Shape::Struct(fields) => fields.iter().all(|field| all_scalars(&field.layout, test)),
        Shape::Opaque => false,
    }
}

/// The offset and type of each number of an element.
pub(super) type Lanes = smallvec::SmallVec<[(u32, Scalar); 16]>;

pub(super) fn push_lanes(layout: &TypeLayout, base: u32, lanes: &mut Lanes) {
    match &layout.shape {
        Shape::Scalar(scalar) => lanes.push((base, *scalar)),
        Shape::Vector(count, scalar) => {
            lanes.extend((0..u32::from(*count)).map(|lane| (base + lane * scalar.size(), *scalar)));
        }
        Shape::Array {
            element,
            count,
            stride,
        } => {
            for index in 0..count.unwrap_or(0) {
                push_lanes(element, base + index * stride, lanes);
            }
        }
        Shape::Struct(fields) => {
            for field in fields {
                push_lanes(&field.layout, base + field.offset, lanes);
            }
        }
        Shape::Opaque => {}
    }
}

/// Counts a type's numbers. No overflow is possible: each number takes at least two of the type's
/// bytes, which a `u32` counts.
pub(super) fn count_numbers(layout: &TypeLayout, outer: &str) -> Result<u32, ElementError> {
    match &layout.shape {
        Shape::Scalar(_) => Ok(1),
        Shape::Vector(lanes, _) => Ok(u32::from(*lanes)),
        Shape::Array {
            element,
            count: Some(count),
            ..
        } => Ok(count * count_numbers(element, outer)?),
        Shape::Array { .. } => Err(ElementError::Unsized { name: outer.into() }),
        Shape::Struct(fields) => fields
            .iter()
            .map(|field| count_numbers(&field.layout, outer))
            .sum(),
        Shape::Opaque => Err(ElementError::Opaque {
            name: outer.into(),
            member: layout.name.clone(),
        }),
    }
}

#[inline]
pub(super) fn store(
    to: &mut [u8],
    scalar: Scalar,
    value: f64,
    element: usize,
) -> Result<(), ElementError> {
    let whole = |min: i64, max: i64| {
        let truncated = value as i64;
        if truncated as f64 == value && (min..=max).contains(&truncated) {
            return Ok(truncated as u32);
        }
        Err(ElementError::OutOfRange {
            value,
            scalar,
            min,
            max,
            element,
        })
    };
    let word = match scalar {
        Scalar::U32 => whole(0, u32::MAX.into())?,
        Scalar::I32 => whole(i32::MIN.into(), i32::MAX.into())?,
        _ if overflows(value, scalar.size()) => {
            return Err(ElementError::Overflow {
                value,
                scalar,
                element,
            });
        }
        Scalar::F16 => {
            to[..2].copy_from_slice(&half::f16::from_f64(value).to_le_bytes());
            return Ok(());
        }
        _ => (value as f32).to_bits(),
    };
    to[..4].copy_from_slice(&word.to_le_bytes());
    Ok(())
}

/// Whether a finite number rounds to infinity in a float of 2 or 4 bytes.
#[inline]
fn overflows(value: f64, bytes: u32) -> bool {
    match bytes {
        2 => !ChannelEncoding::Float16.holds(value),
        _ => !ChannelEncoding::Float32.holds(value),
    }
}

#[inline]
pub(super) fn load(from: &[u8], scalar: Scalar) -> f64 {
    let word = || [from[0], from[1], from[2], from[3]];
    match scalar {
        Scalar::U32 => u32::from_le_bytes(word()).into(),
        Scalar::I32 => i32::from_le_bytes(word()).into(),
        Scalar::F16 => half::f16::from_le_bytes([from[0], from[1]]).into(),
        _ => f32::from_le_bytes(word()).into(),
    }
}
