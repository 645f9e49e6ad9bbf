//! Whether a texture or a sampler fits a slot.

use compute_schema::{Dimension, SampleClass, Slot, SlotKind};
use wgpu::TextureViewDimension;

use crate::model::bind_error::BindError;
use crate::model::resource::{Form, ResourceDesc};
use crate::model::texture::{TextureDesc, wgpu_format};
use crate::model::texture_view::TextureView;

/// Checks a resource, or a view of it, in a slot that does not take it as a buffer.
pub(super) fn check(slot: &Slot, desc: &ResourceDesc, view: TextureView) -> Result<(), BindError> {
    let (fits, seen) = match desc.form {
        Form::Texture(texture) => {
            let seen = view.of(texture);
            (texture_fits(slot, desc, &seen)?, Some(seen))
        }
        Form::Sampler(it) if it.compare.is_some() => {
            (slot.kind == SlotKind::ComparisonSampler, None)
        }
        Form::Sampler(_) => (slot.kind == SlotKind::Sampler, None),
        Form::AccelerationStructure => (slot.kind == SlotKind::AccelerationStructure, None),
        Form::Buffer(_) => (false, None),
    };
    fits.then_some(()).ok_or_else(|| BindError::WrongKind {
        slot: slot.name.clone(),
        wanted: wanted(slot),
        key: desc.key.clone(),
        given: seen.map_or_else(|| desc.describe(), |it| it.describe()),
    })
}

/// What a slot takes, for a message.
fn wanted(slot: &Slot) -> String {
    let shape = |dimension| match dimension {
        Dimension::D1 => "a 1D texture",
        Dimension::D2 => "a texture2d, a storage2d, one layer or a side of a history",
        Dimension::D2Array => "a 2D texture with any number of layers",
        Dimension::Cube => "a cube",
        Dimension::CubeArray => "an array of cubes",
        Dimension::D3 => "a texture3d",
    };
    match &slot.kind {
        SlotKind::Storage(_) | SlotKind::Uniform(_) => "a buffer".into(),
        SlotKind::Texture(it)
            if (it.dimension, it.class) == (Dimension::D2, SampleClass::Depth) =>
        {
            "a depth texture".into()
        }
        SlotKind::Texture(it) => shape(it.dimension).into(),
        SlotKind::StorageTexture(it) if it.dimension == Dimension::D2 => {
            format!("a storage2d or history of {}", it.format)
        }
        SlotKind::StorageTexture(it) => format!("{} of {}", shape(it.dimension), it.format),
        SlotKind::Sampler => "a sampler".into(),
        SlotKind::ComparisonSampler => "a sampler that has a `compare`".into(),
        SlotKind::AccelerationStructure => "an acceleration structure".into(),
        _ => "another kind of resource".into(),
    }
}

/// Says whether `texture` is the kind of thing that the slot takes, and fails if it is and still does not fit.
fn texture_fits(
    slot: &Slot,
    desc: &ResourceDesc,
    texture: &TextureDesc,
) -> Result<bool, BindError> {
    match slot.kind {
        SlotKind::Texture(wanted) if can_be_seen_as(texture, wanted.dimension) => {
            match (wanted.class, texture.class()) {
                (SampleClass::Float, Some(SampleClass::Depth)) => Ok(true),
                (class, given) if given == Some(class) => Ok(true),
                _ => Err(BindError::sample_class(
                    &slot.name, wanted, &desc.key, texture,
                )),
            }
        }
        SlotKind::StorageTexture(wanted)
            if can_be_seen_as(texture, wanted.dimension)
                && wgpu_format(wanted.format) == texture.format =>
        {
            if texture.is_volume() && !texture.is_storage() {
                let (slot, key) = (slot.name.clone(), desc.key.clone());
                return Err(BindError::NotStorage { slot, key });
            }
            Ok(texture.is_storage())
        }
        _ => Ok(false),
    }
}

fn can_be_seen_as(texture: &TextureDesc, dimension: Dimension) -> bool {
    match dimension {
        Dimension::D1 => texture.dimension == TextureViewDimension::D1,
        Dimension::D2 => texture.is_flat() && texture.layer_count() == 1,
        Dimension::D2Array => texture.is_flat(),
        Dimension::Cube => texture.is_cube() && texture.layer_count() == 6,
        Dimension::CubeArray => texture.is_cube(),
        Dimension::D3 => texture.is_volume(),
    }
}
