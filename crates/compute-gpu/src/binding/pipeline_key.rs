//! Which of a program's pipelines a launch needs.
//!
//! A layout must say which samplers may filter, and on a device that cannot filter 32-bit floats the answer depends on the
//! textures that are bound. Such a program gets one more pipeline for each answer that comes up.

use smallvec::SmallVec;

use crate::command::Binding;
use crate::model::{Form, is_never_filtered};
use crate::programs::{BuiltProgram, PipelineKey};
use crate::resources::Resources;

/// The (texture, sampler) pairs of slots in which the bound texture is one this device cannot filter.
pub(crate) fn unfilterable_pairs<'a>(
    built: &'a BuiltProgram,
    bound: &'a [Binding],
    resources: &'a Resources,
) -> impl Iterator<Item = (usize, usize)> + 'a {
    let cannot_filter = |binding: &Binding| match &resources.get(binding.resource).desc.form {
        Form::Texture(texture) => !texture.is_filterable(built.filters_float32),
        _ => false,
    };
    built.sampling.iter().copied().filter(move |&(texture, _)| {
        !is_never_filtered(&built.slots[texture]) && bound.get(texture).is_some_and(cannot_filter)
    })
}

/// The pipeline that these bindings call for. They are in the order of the slots.
pub(crate) fn pipeline_key(
    built: &BuiltProgram,
    bound: &[Binding],
    resources: &Resources,
) -> PipelineKey {
    let pairs = unfilterable_pairs(built, bound, resources);
    let mut unfiltered = SmallVec::from_iter(pairs.map(|(_, sampler)| sampler));
    unfiltered.sort_unstable();
    unfiltered.dedup();
    let is_counted = |&slot: &usize| bound.get(slot).is_some_and(|it| it.counter().is_some());
    PipelineKey {
        unfiltered,
        adds_live_counts: built.pipeline.all_live.is_none()
            && built.live_slots.iter().any(is_counted),
    }
}
