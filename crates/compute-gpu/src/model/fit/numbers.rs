//! Keeps a shader from taking a buffer's numbers for those of another type, unless that was asked for.

use std::sync::Arc;

use compute_schema::Scalar;
use compute_wgsl::{BufferLayout, Shape, TypeLayout};

use crate::model::bind_error::BindError;
use crate::model::element::{ElementType, all_scalars, is_float};
use crate::model::numbers::Numbers;

/// What a buffer must hold to fit a slot of another type. That depends on what was last written.
#[derive(Clone, Copy)]
pub(crate) enum NumberRule {
    /// Bits that the writer laid out.
    Raw,
    /// Anything but floats.
    NoFloats,
}

impl NumberRule {
    /// The rule for a buffer of the type `own` in a slot, if there is one, and the error for breaking it.
    #[inline]
    pub(super) fn of(
        slot: &str,
        layout: &BufferLayout,
        key: &Arc<str>,
        own: &ElementType,
        view: Option<&ElementType>,
    ) -> Result<Option<(Self, BindError)>, BindError> {
        let (wanted, given) = (&*layout.element, view.unwrap_or(own));
        if matches!((&wanted.shape, &given.layout().shape), (Shape::Scalar(a), Shape::Scalar(b)) if a == b)
        {
            return Ok(None);
        }
        let is_struct = |layout: &TypeLayout| matches!(layout.shape, Shape::Struct(_));
        let is_scalar = matches!(given.layout().shape, Shape::Scalar(_));
        // A struct's fields are compared elsewhere, and scalars are how a struct is filled by hand.
        if given.is_untyped() || is_struct(wanted) && (is_scalar || is_struct(given.layout())) {
            return Ok(None);
        }
        let is_padded = matches!(wanted.shape, Shape::Vector(3, _)) && layout.stride == 16;
        let is_all = |test: fn(Scalar, bool) -> bool| all_scalars(wanted, &test);
        let (rule, how) = if given.is_integer() && is_all(|scalar, _| is_float(scalar)) {
            (Self::Raw, "")
        } else if is_padded && is_scalar {
            (Self::Raw, ", without the padding after each vec3")
        } else if !given.is_integer() && is_all(|it, is_atomic| it != Scalar::F32 && !is_atomic) {
            (Self::NoFloats, " numbers that `write` gave it")
        } else {
            return Ok(None);
        };
        let name = &wanted.name;
        let error = BindError::Reinterpreted {
            slot: slot.into(),
            key: key.clone(),
            element: name.clone(),
            holds: format!("holds `{}`{how}", given.name()),
            view: match ElementType::named(name) {
                Some(_) => name.clone(),
                None if is_all(|scalar, _| is_float(scalar)) => "f32".into(),
                None => "u32".into(),
            },
            is_padded,
        };
        // A view says what its buffer holds, whatever was written.
        match (view, rule) {
            (Some(_), Self::Raw) => Err(error),
            (Some(_), Self::NoFloats) => Ok(None),
            (None, _) => Ok(Some((rule, error))),
        }
    }

    pub(crate) fn allows(self, numbers: Numbers) -> bool {
        match self {
            Self::Raw => numbers == Numbers::Raw,
            Self::NoFloats => numbers != Numbers::Floats,
        }
    }
}
