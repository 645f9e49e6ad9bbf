//! Whether buffers fit their slots.

use compute_schema::{Slot, SlotKind};
use compute_wgsl::{BufferLayout, Field, Shape, TypeLayout};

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

pub(super) fn fits(
    slot: &Slot,
    layout: &BufferLayout,
    desc: &ResourceDesc,
    holds: &ElementType,
    limits: &wgpu::Limits,
) -> Result<(), BindError> {
    let is_bound_whole = matches!(slot.kind, SlotKind::Storage(_));
    let (slot, key, bytes) = (slot.name.clone(), desc.key.clone(), desc.bytes);
    let limit = limits.max_storage_buffer_binding_size;
    if bytes == 0 {
        return Err(BindError::Empty { slot, key });
    }
    element(&slot, layout, desc, holds)?;
    if bytes < layout.min_size {
        let element = layout.element.name.clone();
        return Err(BindError::TooSmall {
            slot,
            key,
            element,
            needed: layout.min_size,
            bytes,
        });
    }
    if is_bound_whole && bytes > limit {
        return Err(BindError::TooLarge {
            slot,
            key,
            bytes,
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

/// Checks that the elements lie alike. Scalars on either side have no layout to get wrong.
fn element(
    slot: &str,
    layout: &BufferLayout,
    desc: &ResourceDesc,
    holds: &ElementType,
) -> Result<(), BindError> {
    let (mut wanted, mut slot_stride) = (&*layout.element, layout.stride);
    let given = holds.declared_layout();
    while !wanted.same_memory(given)
        && let Some(inner) = wanted.wrapped_elements()
    {
        (wanted, slot_stride) = inner;
    }
    let was_struct = matches!(layout.element.shape, Shape::Struct(_));
    match (&wanted.shape, &given.shape) {
        (_, Shape::Struct(_)) if was_struct && !wanted.same_memory(given) => {
            Err(BindError::StructMismatch {
                slot: slot.into(),
                key: desc.key.clone(),
                expected: describe_struct(wanted),
                holds: describe_struct(given),
            })
        }
        (Shape::Scalar(_), _) | (_, Shape::Scalar(_)) => Ok(()),
        (Shape::Vector(3, _), _) | (_, Shape::Vector(3, _)) if slot_stride != holds.stride() => {
            let buffer_stride = holds.stride();
            let fix = match (&wanted.shape, holds.is_vec3()) {
                (Shape::Vector(3, _), true) => format!(
                    "make the buffer with a stride of {slot_stride}, or declare `stride: {buffer_stride}` on the binding"
                ),
                (Shape::Vector(3, _), false) => {
                    format!("make the buffer of `vec3` with a stride of {slot_stride}")
                }
                _ => format!("make the buffer of `{}`", wanted.name),
            };
            Err(BindError::StrideMismatch {
                slot: slot.into(),
                key: desc.key.clone(),
                element: wanted.name.clone(),
                slot_stride,
                holds: given.name.clone(),
                buffer_stride,
                fix: fix.into(),
            })
        }
        _ => Ok(()),
    }
}

fn describe_struct(layout: &TypeLayout) -> String {
    let Shape::Struct(fields) = &layout.shape else {
        return format!("`{}`", layout.name);
    };
    let describe =
        |field: &Field| format!("{}: {} at {}", field.name, field.layout.name, field.offset);
    let fields = Vec::from_iter(fields.iter().map(describe)).join(", ");
    format!("`{}` {{ {fields} }} of {} bytes", layout.name, layout.size)
}
