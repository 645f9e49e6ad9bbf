//! Whether a dispatch's resources fit a program. Everything wgpu would refuse is refused here
//! first, along with what it would accept and the shader would then misread.

use compute_schema::{BindingKind, BufferAccess, Schema, Slot, SlotKind};
use compute_wgsl::{BufferLayout, Shape, TypeLayout};

use super::compiler::Built;
use super::resources::{BufferEntry, Resources};
use crate::DispatchFailure;
use crate::command::{BufferSpec, ResourceId};

#[inline]
pub(super) fn counts(counts: [u32; 3], limits: &wgpu::Limits) -> Result<(), DispatchFailure> {
    let limit = limits.max_compute_workgroups_per_dimension;
    if counts.contains(&0) {
        Err(DispatchFailure::ZeroWorkgroups { counts })
    } else if counts.iter().any(|&count| count > limit) {
        Err(DispatchFailure::TooManyWorkgroups { counts, limit })
    } else {
        Ok(())
    }
}

pub(super) fn bindings(
    built: &Built,
    bound: &[ResourceId],
    resources: &Resources,
    limits: &wgpu::Limits,
) -> Result<(), DispatchFailure> {
    let declared = &built.schema.bindings;
    for binding in declared {
        let filled_by = match binding.kind {
            BindingKind::Buffer(_) => continue,
            BindingKind::Vertices(_) => "dispatchOnVertices",
            BindingKind::TextureDepth
            | BindingKind::TextureCubeArray
            | BindingKind::AccelerationStructure => "a render pass",
            _ => "dispatchEx",
        };
        return Err(DispatchFailure::WrongCall {
            slot: binding.name.clone(),
            kind: binding.kind.tag(),
            filled_by,
        });
    }
    if bound.len() != declared.len() {
        let names: Vec<_> = declared
            .iter()
            .map(|binding| format!("`{}`", binding.name))
            .collect();
        let slots = if names.is_empty() {
            "none".into()
        } else {
            names.join(", ")
        };
        return Err(DispatchFailure::WrongCount {
            expected: declared.len(),
            slots,
            given: bound.len(),
        });
    }
    for (index, (slot, &id)) in built.slots.iter().zip(bound).enumerate() {
        let entry = resources.get(id);
        if let Some(layout) = &built.buffers[index] {
            buffer(&slot.name, layout, entry, limits)?;
        }
        let clashes =
            |&(earlier, &other): &_| other == id && (is_writable(earlier) || is_writable(slot));
        if let Some((earlier, _)) = built.slots[..index].iter().zip(bound).find(clashes) {
            let (first, second) = (describe_slot(earlier), describe_slot(slot));
            return Err(DispatchFailure::Aliased {
                key: entry.spec.key.clone(),
                first,
                second,
            });
        }
    }
    Ok(())
}

fn buffer(
    slot: &str,
    layout: &BufferLayout,
    entry: &BufferEntry,
    limits: &wgpu::Limits,
) -> Result<(), DispatchFailure> {
    let spec = &entry.spec;
    let (slot, key, bytes) = (slot.to_owned(), spec.key.clone(), spec.bytes);
    let limit = limits.max_storage_buffer_binding_size;
    if let Err(reason) = &entry.gpu {
        return Err(DispatchFailure::Unallocated {
            place: format!("slot `{slot}`"),
            key,
            reason: reason.clone(),
        });
    }
    if bytes == 0 {
        return Err(DispatchFailure::Empty { slot, key });
    }
    element(&slot, layout, spec)?;
    if bytes < layout.min_size {
        let element = layout.element.name.clone();
        return Err(DispatchFailure::TooSmall {
            slot,
            key,
            element,
            needed: layout.min_size,
            bytes,
        });
    }
    if bytes > limit {
        return Err(DispatchFailure::TooLarge {
            slot,
            key,
            bytes,
            limit,
        });
    }
    Ok(())
}

/// Scalars on either side are a raw view of the words, which is always allowed.
fn element(slot: &str, layout: &BufferLayout, spec: &BufferSpec) -> Result<(), DispatchFailure> {
    let (wanted, held) = (&*layout.element, &**spec.element.layout());
    match (&wanted.shape, &held.shape) {
        (Shape::Struct(_), Shape::Struct(_)) if !wanted.same_memory(held) => {
            Err(DispatchFailure::StructMismatch {
                slot: slot.into(),
                key: spec.key.clone(),
                expected: describe_struct(wanted),
                holds: describe_struct(held),
            })
        }
        (Shape::Scalar(_), _) | (_, Shape::Scalar(_)) => Ok(()),
        (Shape::Vector(3, _), _) | (_, Shape::Vector(3, _))
            if layout.stride != spec.element.stride() =>
        {
            let (slot_stride, buffer_stride) = (layout.stride, spec.element.stride());
            let fix = match (&wanted.shape, spec.element.is_vec3()) {
                (Shape::Vector(3, _), true) => format!(
                    "make the buffer with `stride = {slot_stride}`, or declare `stride: {buffer_stride}` on the binding"
                ),
                (Shape::Vector(3, _), false) => {
                    format!("make the buffer with `type = \"vec3\", stride = {slot_stride}`")
                }
                _ => format!("make the buffer with `type = \"{}\"`", wanted.name),
            };
            Err(DispatchFailure::StrideMismatch {
                slot: slot.into(),
                key: spec.key.clone(),
                element: wanted.name.clone(),
                slot_stride,
                holds: held.name.clone(),
                buffer_stride,
                fix,
            })
        }
        _ => Ok(()),
    }
}

pub(super) fn is_writable(slot: &Slot) -> bool {
    matches!(&slot.kind, SlotKind::Storage(buffer) if buffer.access == BufferAccess::ReadWrite)
}

pub(super) fn describe_slot(slot: &Slot) -> String {
    format!(
        "slot `{}` ({})",
        slot.name,
        if is_writable(slot) {
            "read_write"
        } else {
            "read"
        }
    )
}

pub(super) fn describe_bindings(schema: &Schema) -> String {
    let describe = |binding: &compute_schema::Binding| match &binding.kind {
        BindingKind::Buffer(buffer) => format!(
            "{}: {} {}",
            binding.name,
            buffer.access.tag(),
            buffer.element
        ),
        kind => format!("{}: {}", binding.name, kind.tag()),
    };
    schema
        .bindings
        .iter()
        .map(describe)
        .collect::<Vec<_>>()
        .join(", ")
}

fn describe_struct(layout: &TypeLayout) -> String {
    let Shape::Struct(fields) = &layout.shape else {
        return layout.name.clone();
    };
    let fields: Vec<_> = fields
        .iter()
        .map(|field| format!("{}: {} at {}", field.name, field.layout.name, field.offset))
        .collect();
    format!(
        "`{}` {{ {} }} of {} bytes",
        layout.name,
        fields.join(", "),
        layout.size
    )
}
