//! Keeps a shader from taking a buffer's numbers for those of another type, unless that was asked for.

use std::sync::Arc;

use compute_schema::Scalar;
use compute_wgsl::{BufferLayout, Shape, TypeLayout};

use crate::command::Binding;
use crate::model::{
    BindError, ElementType, FailureReason, Numbers, ResourceId, all_scalars, is_float,
};
use crate::observe::Wording;
use crate::resources::Resources;

/// Whether a shader that writes through this layout leaves integers in a buffer of floats.
pub(super) fn stores_integers(layout: &BufferLayout, own: &ElementType) -> bool {
    !own.is_untyped()
        && all_scalars(own.layout(), &|scalar, _| scalar == Scalar::F32)
        && all_scalars(&layout.element, &|scalar, _| !is_float(scalar))
}

/// A check at each launch, for a buffer that fits its slot or not by what was last written to it.
pub(crate) struct NumberCheck {
    buffer: ResourceId,
    /// Whether the buffer must be [`Numbers::Raw`], or only not [`Numbers::Floats`].
    needs_raw: bool,
    failure: Arc<FailureReason>,
}

impl NumberCheck {
    /// The check that a binding needs in a slot, if any. `own` is the buffer's own element type.
    pub(crate) fn of(
        slot: &str,
        layout: &BufferLayout,
        binding: &Binding,
        key: &Arc<str>,
        own: &ElementType,
        wording: &Wording,
    ) -> Result<Option<Self>, BindError> {
        let view = binding.element();
        let (wanted, given) = (&*layout.element, view.unwrap_or(own));
        let is_struct = |layout: &TypeLayout| matches!(layout.shape, Shape::Struct(_));
        let is_scalar = matches!(given.layout().shape, Shape::Scalar(_));
        // A struct's fields are compared elsewhere, and scalars are how a struct is filled by hand.
        if given.is_untyped() || is_struct(wanted) && (is_scalar || is_struct(given.layout())) {
            return Ok(None);
        }
        let is_padded = matches!(wanted.shape, Shape::Vector(3, _)) && layout.stride == 16;
        let is_all = |test: fn(Scalar, bool) -> bool| all_scalars(wanted, &test);
        let holds = format!("holds `{}`", given.name());
        let (needs_raw, holds) = if given.is_integer() && is_all(|scalar, _| is_float(scalar)) {
            (true, holds)
        } else if is_padded && is_scalar {
            (true, holds + ", without the padding after each vec3")
        } else if !given.is_integer() && is_all(|it, is_atomic| it != Scalar::F32 && !is_atomic) {
            (false, holds + " numbers that `write` gave it")
        } else {
            return Ok(None);
        };
        let name = &wanted.name;
        let failure = BindError::Reinterpreted {
            slot: slot.into(),
            key: key.clone(),
            element: name.clone(),
            holds,
            view: match ElementType::named(name) {
                Some(_) => name.clone(),
                None if is_all(|scalar, _| is_float(scalar)) => "f32".into(),
                None => "u32".into(),
            },
            is_padded,
        };
        match view {
            // A view says what its buffer holds, whatever was written.
            Some(_) if needs_raw => Err(failure),
            Some(_) => Ok(None),
            None => Ok(Some(Self {
                buffer: binding.resource,
                needs_raw,
                failure: wording.reason(failure),
            })),
        }
    }

    pub(crate) fn judge(&self, resources: &Resources) -> Result<(), Arc<FailureReason>> {
        match resources.get(self.buffer).numbers {
            Numbers::Raw => Ok(()),
            Numbers::Plain if !self.needs_raw => Ok(()),
            _ => Err(self.failure.clone()),
        }
    }
}
