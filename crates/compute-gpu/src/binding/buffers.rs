//! Whether a launch's buffers can be bound together, and on this device.

use compute_schema::{Slot, SlotKind};
use compute_wgsl::BufferLayout;

use crate::model::{
    BindError, ElementType, Form, Listing, ResourceDesc, describe_slot, is_writable,
};

/// Two ranges of one buffer may both be read, or both be written if they lie apart.
pub(super) fn ranges(
    first: (&Slot, &ResourceDesc),
    second: (&Slot, &ResourceDesc),
) -> Result<(), BindError> {
    let clash = match (is_writable(first.0), is_writable(second.0)) {
        (false, false) => false,
        (true, true) => first.1.overlaps(second.1),
        _ => true,
    };
    if clash && first.1.shares_buffer_with(second.1) {
        let [first, second] = [first, second]
            .map(|(slot, desc)| format!("'{}' in {}", desc.key, describe_slot(slot)));
        return Err(BindError::SharedBuffer { first, second });
    }
    Ok(())
}

/// Checks that the device can bind all of a buffer that goes in a storage slot.
pub(super) fn bindable(
    slot: &Slot,
    desc: &ResourceDesc,
    limits: &wgpu::Limits,
) -> Result<(), BindError> {
    let limit = limits.max_storage_buffer_binding_size;
    if matches!(slot.kind, SlotKind::Storage(_)) && desc.bytes > limit {
        return Err(BindError::TooLarge {
            slot: slot.name.clone(),
            key: desc.key.clone(),
            bytes: desc.bytes,
            limit,
        });
    }
    Ok(())
}

/// Checks that the slot's elements are as far apart as the buffer's, which the live count counts.
pub(super) fn counted(
    slot: &Slot,
    layout: &BufferLayout,
    desc: &ResourceDesc,
    view: Option<&ElementType>,
) -> Result<(), BindError> {
    let Form::Buffer(own) = &desc.form else {
        return Ok(());
    };
    let buffer_stride = view.unwrap_or(own).stride();
    // A constant stands in for an empty buffer, and its count of zero suits any element.
    if buffer_stride == layout.stride || matches!(desc.listing, Listing::ConstantRow(_)) {
        return Ok(());
    }
    Err(BindError::CountStride {
        slot: slot.name.clone(),
        key: desc.key.clone(),
        slot_stride: layout.stride,
        buffer_stride,
    })
}
