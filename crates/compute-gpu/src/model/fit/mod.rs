//! Whether one resource fits one slot. The render side asks for every launch, and the call side
//! for those that are to raise.

mod buffers;
mod numbers;
mod textures;

use compute_schema::Slot;
use compute_wgsl::BufferLayout;

pub(crate) use numbers::NumberRule;

use super::bind_error::BindError;
use super::element::ElementType;
use super::resource::{Form, ResourceDesc};
use super::texture_view::TextureView;

/// Checks a resource's kind and type. `view` is the type that a buffer is seen as, in place of its own.
///
/// If the shader `uses_numbers` of a buffer, this may give a rule that those must keep.
#[inline]
pub(crate) fn check_fit(
    slot: &Slot,
    layout: Option<&BufferLayout>,
    desc: &ResourceDesc,
    view: Option<&ElementType>,
    texture_view: TextureView,
    uses_numbers: bool,
) -> Result<Option<(NumberRule, BindError)>, BindError> {
    if let (Some(layout), Form::Buffer(own)) = (layout, &desc.form) {
        buffers::fits(slot, layout, desc, view.unwrap_or(own))?;
        if uses_numbers {
            return NumberRule::of(&slot.name, layout, &desc.key, own, view);
        }
    } else {
        textures::check(slot, desc, texture_view)?;
    }
    Ok(None)
}
