//! Whether a dispatch's resources fit a program. Everything wgpu would refuse is refused here
//! first, along with what it would accept and the shader would then misread.

use compute_schema::{BindingKind, BufferAccess, FilledBy, Schema, Slot, SlotKind, TextureAccess};
use compute_wgsl::{BufferLayout, Shape, TypeLayout};

use super::compiler::Built;
use super::numbers::{NumberCheck, stores_integers};
use super::resources::Resources;
use super::validate_textures as textures;
use crate::command::{ResourceId, View};
use crate::spec::{Form, Spec};
use crate::{DispatchFailure, ElementType};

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

/// A run covers `n` with whole workgroups, and an id past 32 bits would wrap round to one that has run.
#[inline]
pub(super) fn run_ids(n: u32, width: u32) -> Result<(), DispatchFailure> {
    const IDS: u64 = 1 << 32;
    if u64::from(n).next_multiple_of(width.into()) <= IDS {
        return Ok(());
    }
    let most = IDS - IDS % u64::from(width);
    Err(DispatchFailure::IdsOverflow { n, width, most })
}

/// Gives the checks that are left for each dispatch.
pub(super) fn bindings(
    built: &Built,
    (bound, views): (&[ResourceId], &[View]),
    resources: &Resources,
    limits: &wgpu::Limits,
) -> Result<Vec<NumberCheck>, DispatchFailure> {
    let mut checks = Vec::new();
    let filled = (built.slots.iter()).filter(|slot| slot.filled_by != FilledBy::Params);
    super::placing::check_count(filled, bound.len())?;
    for (index, (slot, &id)) in built.slots.iter().zip(bound).enumerate() {
        let entry = resources.get(id);
        let (spec, place) = (&entry.spec, || format!("slot `{}`", slot.name));
        entry
            .object()
            .map_err(|(key, reason)| DispatchFailure::Unallocated {
                place: place(),
                key,
                reason,
            })?;
        match (&built.buffers[index], &spec.form) {
            (Some(layout), Form::Buffer(own)) => {
                let view = View::at(views, index).and_then(|view| view.element.as_ref());
                buffer(slot, layout, spec, view.unwrap_or(own), limits)?;
                let usage = slot.declared_by.map(|index| built.usage.bindings[index]);
                let is_written = is_writable(slot) && usage.is_none_or(|usage| usage.written);
                if built.is_authors && is_written && view.is_none() && stores_integers(layout, own)
                {
                    entry.may_hold_integers.set(true);
                }
                // The runtime's own shaders move every type as words.
                if built.is_authors && usage.is_some_and(|usage| usage.read || usage.written) {
                    let (slot, buffer) = ((&*slot.name, layout), (id, &spec.key));
                    checks.extend(NumberCheck::of(slot, buffer, (own, view))?);
                }
            }
            _ if textures::fits(slot, spec)? => {}
            _ => {
                let (wanted, given) = (textures::wanted(slot), spec.describe());
                return Err(DispatchFailure::WrongKind {
                    slot: slot.name.clone(),
                    wanted,
                    key: spec.key.clone(),
                    given,
                });
            }
        }
        // A slot that only reads a texture which another writes is given a copy.
        let most_writers = usize::from(built.buffers[index].is_none());
        let clashes = |&(earlier, &other): &_| {
            other == id
                && usize::from(is_writable(earlier)) + usize::from(is_writable(slot)) > most_writers
        };
        if let Some((earlier, _)) = built.slots[..index].iter().zip(bound).find(clashes) {
            let (first, second) = (describe_slot(earlier), describe_slot(slot));
            return Err(DispatchFailure::Aliased {
                key: entry.spec.key.clone(),
                first,
                second,
            });
        }
        if spec.host_allocation().is_some() {
            let earlier = built.slots[..index].iter().zip(bound);
            (earlier.map(|(slot, &id)| (slot, &*resources.get(id).spec))).try_for_each(
                |earlier| match spec.form {
                    Form::Buffer(_) => ranges(earlier, (slot, spec)),
                    _ => textures::imports(earlier, (slot, spec)),
                },
            )?;
        }
    }
    textures::filtering(built, bound, resources).map(|()| checks)
}

/// Two ranges of one buffer may both be read, or both be written if they lie apart.
fn ranges(first: (&Slot, &Spec), second: (&Slot, &Spec)) -> Result<(), DispatchFailure> {
    let clash = match (is_writable(first.0), is_writable(second.0)) {
        (false, false) => false,
        (true, true) => first.1.overlaps(second.1),
        _ => true,
    };
    if clash && first.1.shares_buffer_with(second.1) {
        let [first, second] = [first, second]
            .map(|(slot, spec)| format!("'{}' in {}", spec.key, describe_slot(slot)));
        return Err(DispatchFailure::SharedBuffer { first, second });
    }
    Ok(())
}

fn buffer(
    slot: &Slot,
    layout: &BufferLayout,
    spec: &Spec,
    holds: &ElementType,
    limits: &wgpu::Limits,
) -> Result<(), DispatchFailure> {
    let is_bound_whole = matches!(slot.kind, SlotKind::Storage(_));
    let (slot, key, bytes) = (slot.name.clone(), spec.key.clone(), spec.bytes);
    let limit = limits.max_storage_buffer_binding_size;
    if bytes == 0 {
        return Err(DispatchFailure::Empty { slot, key });
    }
    element(&slot, layout, spec, holds)?;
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
    if is_bound_whole && bytes > limit {
        return Err(DispatchFailure::TooLarge {
            slot,
            key,
            bytes,
            limit,
        });
    }
    Ok(())
}

/// Whether the elements lie alike. Scalars on either side have no layout to get wrong.
fn element(
    slot: &str,
    layout: &BufferLayout,
    spec: &Spec,
    holds: &ElementType,
) -> Result<(), DispatchFailure> {
    let (mut wanted, mut slot_stride) = (&*layout.element, layout.stride);
    let held = holds.declared_layout();
    while !wanted.same_memory(held)
        && let Some(inner) = wanted.wrapped_elements()
    {
        (wanted, slot_stride) = inner;
    }
    let was_struct = matches!(layout.element.shape, Shape::Struct(_));
    match (&wanted.shape, &held.shape) {
        (_, Shape::Struct(_)) if was_struct && !wanted.same_memory(held) => {
            Err(DispatchFailure::StructMismatch {
                slot: slot.into(),
                key: spec.key.clone(),
                expected: describe_struct(wanted),
                holds: describe_struct(held),
            })
        }
        (Shape::Scalar(_), _) | (_, Shape::Scalar(_)) => Ok(()),
        (Shape::Vector(3, _), _) | (_, Shape::Vector(3, _)) if slot_stride != holds.stride() => {
            let buffer_stride = holds.stride();
            let fix = match (&wanted.shape, holds.is_vec3()) {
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
    access(slot) != TextureAccess::Read
}

fn access(slot: &Slot) -> TextureAccess {
    match &slot.kind {
        SlotKind::Storage(buffer) if buffer.access == BufferAccess::ReadWrite => {
            TextureAccess::ReadWrite
        }
        SlotKind::Storage2d(texture) | SlotKind::Storage3d(texture) => texture.access,
        _ => TextureAccess::Read,
    }
}

pub(super) fn describe_slot(slot: &Slot) -> String {
    format!("slot `{}` ({})", slot.name, access(slot).tag())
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
        return format!("`{}`", layout.name);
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
