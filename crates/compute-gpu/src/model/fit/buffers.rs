//! Whether a buffer's elements fit a slot.

use compute_schema::Slot;
use compute_wgsl::{BufferLayout, Field, Shape, TypeLayout};

use crate::model::bind_error::BindError;
use crate::model::element::ElementType;
use crate::model::resource::ResourceDesc;

/// `holds` is the type that the buffer is seen as.
#[inline]
pub(super) fn fits(
    slot: &Slot,
    layout: &BufferLayout,
    desc: &ResourceDesc,
    holds: &ElementType,
) -> Result<(), BindError> {
    let names = || (slot.name.clone(), desc.key.clone());
    if desc.bytes == 0 {
        let (slot, key) = names();
        return Err(BindError::Empty { slot, key });
    }
    if !matches!(layout.element.shape, Shape::Scalar(_)) {
        element(&slot.name, layout, desc, holds)?;
    }
    if desc.bytes < layout.min_size {
        let (slot, key) = names();
        return Err(BindError::TooSmall {
            slot,
            key,
            element: layout.element.name.clone(),
            needed: layout.min_size,
            bytes: desc.bytes,
        });
    }
    Ok(())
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
