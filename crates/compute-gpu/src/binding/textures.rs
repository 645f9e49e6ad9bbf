//! Whether textures and samplers fit their slots.

use compute_schema::{SampleClass, Slot, SlotKind};

use super::pipeline_key::unfilterable_pairs;
use crate::command::Binding;
use crate::model::{
    BindError, Filter, Form, ResourceDesc, describe_slot, is_never_filtered, wgpu_format,
};
use crate::programs::BuiltProgram;
use crate::resources::Resources;

/// What a slot takes, for a message.
pub(crate) fn wanted(slot: &Slot) -> String {
    match &slot.kind {
        SlotKind::Storage(_) | SlotKind::Uniform(_) => "a buffer".into(),
        SlotKind::Texture2d(_) => "a texture2d, a storage2d or a side of a history".into(),
        SlotKind::Texture3d => "a texture3d".into(),
        SlotKind::Storage2d(texture) => format!("a storage2d or history of {}", texture.format),
        SlotKind::Storage3d(texture) => format!("a texture3d of {}", texture.format),
        SlotKind::Sampler => "a sampler".into(),
        SlotKind::TextureDepth => "a depth texture".into(),
        SlotKind::TextureCubeArray => "an array of cubes".into(),
        SlotKind::AccelerationStructure => "an acceleration structure".into(),
        _ => "another kind of resource".into(),
    }
}

/// Says whether `desc` is the kind of thing that the slot takes, and fails if it is and still does not fit.
pub(crate) fn fits(slot: &Slot, desc: &ResourceDesc) -> Result<bool, BindError> {
    use wgpu::TextureViewDimension::{CubeArray, D2, D3};
    let texture = match &desc.form {
        Form::Texture(texture) => texture,
        Form::Sampler(_) => return Ok(slot.kind == SlotKind::Sampler),
        Form::AccelerationStructure => return Ok(slot.kind == SlotKind::AccelerationStructure),
        Form::Buffer(_) => return Ok(false),
    };
    let wanted = match (&slot.kind, texture.dimension) {
        (SlotKind::Texture2d(SampleClass::Float), D2) if texture.format.has_depth_aspect() => {
            "depth"
        }
        (SlotKind::Texture2d(class), D2) => class.tag(),
        (SlotKind::TextureDepth, D2) => "depth",
        (SlotKind::Texture3d, D3) | (SlotKind::TextureCubeArray, CubeArray) => "float",
        (SlotKind::Storage2d(storage), D2) | (SlotKind::Storage3d(storage), D3)
            if wgpu_format(storage.format) == texture.format =>
        {
            if texture.is_volume() && !texture.is_storage() {
                let (slot, key) = (slot.name.clone(), desc.key.clone());
                return Err(BindError::NotStorage { slot, key });
            }
            return Ok(texture.is_storage());
        }
        _ => return Ok(false),
    };
    if texture.class() != Some(wanted) {
        return Err(BindError::sample_class(
            &slot.name, wanted, &desc.key, texture,
        ));
    }
    Ok(true)
}

/// Two imports of one texture may only both be sampled: no copy is made between different keys.
pub(crate) fn imports(
    first: (&Slot, &ResourceDesc),
    second: (&Slot, &ResourceDesc),
) -> Result<(), BindError> {
    let is_storage =
        |slot: &Slot| matches!(slot.kind, SlotKind::Storage2d(_) | SlotKind::Storage3d(_));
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
        if matches!(sampler_spec.form, Form::Sampler(desc) if desc.filter == Filter::Linear) {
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
