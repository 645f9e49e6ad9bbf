//! The part of a buffer's fit that changes with the buffer's contents.

use std::sync::Arc;

use compute_schema::Scalar;
use compute_wgsl::BufferLayout;

use crate::model::{ElementType, FailureReason, NumberRule, ResourceId, all_scalars, is_float};
use crate::resources::Resources;

/// Whether a shader that writes through this layout leaves integers in a buffer of floats.
pub(super) fn stores_integers(layout: &BufferLayout, own: &ElementType) -> bool {
    !own.is_untyped()
        && all_scalars(own.layout(), &|scalar, _| scalar == Scalar::F32)
        && all_scalars(&layout.element, &|scalar, _| !is_float(scalar))
}

/// A check at each launch, for a buffer that fits its slot or not by what was last written to it.
pub(crate) struct NumberCheck {
    pub(super) buffer: ResourceId,
    pub(super) rule: NumberRule,
    pub(super) failure: Arc<FailureReason>,
}

impl NumberCheck {
    pub(crate) fn judge(&self, resources: &Resources) -> Result<(), Arc<FailureReason>> {
        let is_kept = self.rule.allows(resources.get(self.buffer).numbers);
        is_kept.then_some(()).ok_or_else(|| self.failure.clone())
    }
}
