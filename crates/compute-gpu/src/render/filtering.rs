//! Which samplers of a program may filter.
//!
//! A layout must say so, and on a device that cannot filter 32-bit floats the answer depends on the
//! textures that are bound. Such a program gets one more pipeline for each answer that comes up.

use compute_schema::{SampleClass, Slot, SlotKind};
use smallvec::SmallVec;

use super::compiler::Built;
use super::resources::Resources;
use crate::command::ResourceId;
use crate::spec::Form;
use crate::texel;

/// The sampler slots that are kept from filtering by a bound texture's format, in order.
pub(super) type Unfiltered = SmallVec<[usize; 2]>;

/// Integer and depth textures, which no device filters.
pub(super) fn is_never_filtered(texture: &Slot) -> bool {
    matches!(
        texture.kind,
        SlotKind::TextureDepth | SlotKind::Texture2d(SampleClass::Uint | SampleClass::Sint)
    )
}

/// The (texture, sampler) pairs of slots in which the bound texture is one this device cannot filter.
pub(super) fn unfilterable_pairs<'a>(
    built: &'a Built,
    bound: &'a [ResourceId],
    resources: &'a Resources,
) -> impl Iterator<Item = (usize, usize)> + 'a {
    let cannot_filter = |&id| match &resources.get(id).spec.form {
        Form::Texture(shape) => !built.filters_float32 && texel::is_float32(shape.format),
        Form::Imported(texture) => !texture.is_filterable(),
        _ => false,
    };
    built.sampling.iter().copied().filter(move |&(texture, _)| {
        !is_never_filtered(&built.slots[texture]) && bound.get(texture).is_some_and(cannot_filter)
    })
}

pub(super) fn unfiltered(built: &Built, bound: &[ResourceId], resources: &Resources) -> Unfiltered {
    let mut samplers: Unfiltered = unfilterable_pairs(built, bound, resources)
        .map(|(_, sampler)| sampler)
        .collect();
    samplers.sort_unstable();
    samplers.dedup();
    samplers
}
