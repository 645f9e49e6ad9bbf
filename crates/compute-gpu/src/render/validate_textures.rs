//! Whether textures and samplers fit their slots.

use compute_observe::Usage;
use compute_schema::{SampleClass, Slot, SlotKind, TextureFormat};

use super::compiler::Built;
use super::filtering::{is_never_filtered, unfilterable_pairs};
use super::resources::Resources;
use super::validate::describe_slot;
use crate::command::ResourceId;
use crate::spec::{Form, ImportedTexture, Spec};
use crate::{DispatchFailure, Filter};

/// What a slot takes, for a message.
pub(super) fn wanted(slot: &Slot) -> String {
    match &slot.kind {
        SlotKind::Storage(_) | SlotKind::Uniform(_) => "a buffer".into(),
        SlotKind::Texture2d(_) => "a texture2d, a storage2d or a side of a history".into(),
        SlotKind::Texture3d => "a texture3d".into(),
        SlotKind::Storage2d(texture) => format!("a storage2d or history of {}", texture.format),
        SlotKind::Storage3d(texture) => format!("a texture3d of {}", texture.format),
        SlotKind::Sampler => "a sampler".into(),
        SlotKind::TextureDepth => "the scene's depth".into(),
        SlotKind::TextureCubeArray => "an array of cubes, such as the scene's environment".into(),
        SlotKind::AccelerationStructure => "an acceleration structure".into(),
        _ => "another kind of resource".into(),
    }
}

/// Says whether `spec` is the kind of thing that the slot takes, and fails if it is and still does not fit.
pub(super) fn fits(slot: &Slot, spec: &Spec) -> Result<bool, DispatchFailure> {
    let shape = match &spec.form {
        Form::Texture(shape) => shape,
        Form::Imported(texture) => return imported_fits(slot, texture, spec),
        Form::Sampler(_) => return Ok(slot.kind == SlotKind::Sampler),
        Form::AccelerationStructure => return Ok(slot.kind == SlotKind::AccelerationStructure),
        Form::Buffer(_) => return Ok(false),
    };
    let (name, key) = (slot.name.clone(), spec.key.clone());
    let is_storage = spec.usage.contains(Usage::STORAGE);
    let has_format = |format: TextureFormat| format == shape.format;
    match (&slot.kind, shape.is_volume) {
        (SlotKind::Texture3d, true) | (SlotKind::Texture2d(SampleClass::Float), false) => Ok(true),
        (SlotKind::Texture2d(class), false) => {
            Err(DispatchFailure::sample_class(&name, class.tag(), spec))
        }
        (SlotKind::TextureDepth, false) => Err(DispatchFailure::sample_class(&name, "depth", spec)),
        (SlotKind::Storage3d(texture), true) if has_format(texture.format) && !is_storage => {
            Err(DispatchFailure::NotStorage { slot: name, key })
        }
        (SlotKind::Storage3d(texture), true) | (SlotKind::Storage2d(texture), false) => {
            Ok(has_format(texture.format) && is_storage)
        }
        _ => Ok(false),
    }
}

fn imported_fits(
    slot: &Slot,
    texture: &ImportedTexture,
    spec: &Spec,
) -> Result<bool, DispatchFailure> {
    let wanted = match (&slot.kind, texture.is_cube_array) {
        (SlotKind::Texture2d(SampleClass::Float), false) if texture.class() == "depth" => {
            return Ok(true);
        }
        (SlotKind::Texture2d(class), false) => class.tag(),
        (SlotKind::TextureDepth, false) => "depth",
        (SlotKind::TextureCubeArray, true) => "float",
        _ => return Ok(false),
    };
    (texture.class() == wanted)
        .then_some(true)
        .ok_or_else(|| DispatchFailure::sample_class(&slot.name, wanted, spec))
}

/// Two imports of one texture may only both be sampled: no copy is made between different keys.
pub(super) fn imports(
    first: (&Slot, &Spec),
    second: (&Slot, &Spec),
) -> Result<(), DispatchFailure> {
    let is_storage =
        |slot: &Slot| matches!(slot.kind, SlotKind::Storage2d(_) | SlotKind::Storage3d(_));
    if first.1.host_allocation() == second.1.host_allocation()
        && !std::ptr::eq(first.1, second.1)
        && (is_storage(first.0) || is_storage(second.0))
    {
        let [first, second] = [first, second]
            .map(|(slot, spec)| format!("'{}' in {}", spec.key, describe_slot(slot)));
        return Err(DispatchFailure::SharedTexture { first, second });
    }
    Ok(())
}

/// Refuses a linear sampler on a texture that cannot be filtered.
pub(super) fn filtering(
    built: &Built,
    bound: &[ResourceId],
    resources: &Resources,
) -> Result<(), DispatchFailure> {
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
            [texture, sampler].map(|slot| &resources.get(bound[slot]).spec);
        if matches!(sampler_spec.form, Form::Sampler(desc) if desc.filter == Filter::Linear) {
            return Err(DispatchFailure::CannotFilter {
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
