//! Whether a texture or a sampler fits a slot.

use compute_schema::{SampleClass, Slot, SlotKind};

use crate::model::bind_error::BindError;
use crate::model::resource::{Form, ResourceDesc};
use crate::model::texture::wgpu_format;

/// What a slot takes, for a message.
pub(super) fn wanted(slot: &Slot) -> String {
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
pub(super) fn fits(slot: &Slot, desc: &ResourceDesc) -> Result<bool, BindError> {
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
