//! Keeps a shader from taking a buffer's numbers for those of another type, unless that was asked for.

use std::sync::Arc;

use compute_schema::Scalar;
use compute_wgsl::{BufferLayout, Shape};

use super::resources::Resources;
use crate::command::ResourceId;
use crate::element::{all_scalars, is_float};
use crate::numbers::Numbers;
use crate::{DispatchFailure, ElementType};

/// A buffer that fits its slot or not by what was last put in it, and so is judged at each dispatch.
pub(super) struct NumberCheck {
    buffer: ResourceId,
    /// Whether it must be [`Numbers::Raw`], or only not [`Numbers::Floats`].
    needs_raw: bool,
    failure: Arc<DispatchFailure>,
}

impl NumberCheck {
    /// The check that a buffer needs in a slot, if any. `view` is the type that it is seen as.
    pub(super) fn of(
        (slot, layout): (&str, &BufferLayout),
        (buffer, key): (ResourceId, &Arc<str>),
        (own, view): (&ElementType, Option<&ElementType>),
    ) -> Result<Option<Self>, DispatchFailure> {
        let (wanted, held) = (&*layout.element, view.unwrap_or(own));
        if held.is_untyped() || matches!(wanted.shape, Shape::Struct(_)) {
            return Ok(None);
        }
        let is_padded = matches!(wanted.shape, Shape::Vector(3, _)) && layout.stride == 16;
        let is_all = |test: fn(Scalar, bool) -> bool| all_scalars(wanted, &test);
        let holds = format!("holds `{}`", held.name());
        let (needs_raw, holds) = if held.is_integer() && is_all(|scalar, _| is_float(scalar)) {
            (true, holds)
        } else if is_padded && matches!(held.layout().shape, Shape::Scalar(_)) {
            (true, holds + ", without the padding after each vec3")
        } else if !held.is_integer() && is_all(|it, is_atomic| it != Scalar::F32 && !is_atomic) {
            (false, holds + " numbers that `write` gave it")
        } else {
            return Ok(None);
        };
        let name = &wanted.name;
        let failure = DispatchFailure::Reinterpreted {
            slot: slot.into(),
            key: key.clone(),
            element: name.clone(),
            holds,
            cast: match ElementType::named(name) {
                Some(_) if is_padded => format!("\"{name}\", {{ stride = 16 }}"),
                Some(_) => format!("\"{name}\""),
                None if is_all(|scalar, _| is_float(scalar)) => "\"f32\"".into(),
                None => "\"u32\"".into(),
            },
        };
        match view {
            // A view says what its buffer holds, whatever was written.
            Some(_) if needs_raw => Err(failure),
            Some(_) => Ok(None),
            None => Ok(Some(Self {
                buffer,
                needs_raw,
                failure: failure.into(),
            })),
        }
    }

    pub(super) fn judge(&self, resources: &Resources) -> Result<(), Arc<DispatchFailure>> {
        match resources.get(self.buffer).numbers {
            Numbers::Raw => Ok(()),
            Numbers::Plain if !self.needs_raw => Ok(()),
            _ => Err(self.failure.clone()),
        }
    }
}
