//! Whether a launch's textures and samplers can be bound together, and on this device.

use compute_schema::{Slot, SlotKind};

use super::pipeline_key::unfilterable_pairs;
use crate::command::Binding;
use crate::model::{BindError, Form, ResourceDesc, describe_slot, is_never_filtered};
use crate::programs::BuiltProgram;
use crate::resources::Resources;

/// Two imports of one texture may only both be sampled: no copy is made between different keys.
pub(crate) fn imports(
    first: (&Slot, &ResourceDesc),
    second: (&Slot, &ResourceDesc),
) -> Result<(), BindError> {
    let is_storage = |slot: &Slot| matches!(slot.kind, SlotKind::StorageTexture(_));
    if first.1.host_allocation() == second.1.host_allocation()
        && !std::ptr::eq(first.1, second.1)
        && (is_storage(first.0) || is_storage(second.0))
    {
        let [first, second] = [first, second]
            .map(|(slot, desc)| format!("'{}' in {}", desc.key, describe_slot(slot)));
        return Err(BindError::SharedTexture { first, second });
    }
    Ok(())
}

/// Refuses a linear sampler on a texture that cannot be filtered.
pub(crate) fn filtering(
    built: &BuiltProgram,
    bound: &[Binding],
    resources: &Resources,
) -> Result<(), BindError> {
    let never = built
        .sampling
        .iter()
        .copied()
        .filter(|&(texture, _)| is_never_filtered(&built.slots[texture]));
    let never = never.map(|pair| (pair, "no device can filter"));
    let here =
        unfilterable_pairs(built, bound, resources).map(|pair| (pair, "this device cannot filter"));
    for ((texture, sampler), why) in never.chain(here) {
        let [texture_spec, sampler_spec] =
            [texture, sampler].map(|slot| &resources.get(bound[slot].resource).desc);
        if matches!(sampler_spec.form, Form::Sampler(desc) if desc.is_linear() && desc.compare.is_none())
        {
            return Err(BindError::CannotFilter {
                slot: built.slots[sampler].name.clone(),
                key: sampler_spec.key.clone(),
                texture: format!(
                    "'{}' in slot `{}`, {}",
                    texture_spec.key,
                    built.slots[texture].name,
                    texture_spec.describe()
                ),
                why,
            });
        }
    }
    Ok(())
}
