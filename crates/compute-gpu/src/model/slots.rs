//! What a slot does with its resource, and its name in messages.

use compute_schema::{BufferAccess, SampleClass, Slot, SlotKind, TextureAccess};

/// The name in messages of the buffer that holds indirect workgroup counts.
pub(crate) const INDIRECT_COUNTS: &str = "the indirect workgroup count";

pub(crate) fn is_writable(slot: &Slot) -> bool {
    access(slot) != TextureAccess::Read
}

fn access(slot: &Slot) -> TextureAccess {
    match &slot.kind {
        SlotKind::Storage(buffer) if buffer.access == BufferAccess::ReadWrite => {
            TextureAccess::ReadWrite
        }
        SlotKind::StorageTexture(texture) => texture.access,
        _ => TextureAccess::Read,
    }
}

pub(crate) fn describe_slot(slot: &Slot) -> String {
    format!("slot `{}` ({})", slot.name, access(slot).tag())
}

/// Integer and depth textures, which no device filters.
pub(crate) fn is_never_filtered(texture: &Slot) -> bool {
    matches!(texture.kind, SlotKind::Texture(it) if it.class != SampleClass::Float)
}
