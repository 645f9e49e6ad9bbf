//! Which binding each of a call's resources is for.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use compute_schema::{Binding, BindingKind, BufferAccess, Schema, Supplied, TextureAccess};
use smol_str::SmolStr;

use crate::DispatchFailure;

/// How a call's resources find their slots, when they are not simply in order. Only the render side
/// knows which program will run, so it places them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placing {
    /// The target's name in status records.
    pub(crate) target: Option<Arc<str>>,
    /// By place in the call's list, as far as any has a slot of its own.
    pub(crate) slots: Vec<Option<SlotName>>,
    /// Whether the call gave a plain list, and `slots` are the bindings that this list first filled.
    /// They count only once one of them has moved.
    pub(crate) is_list: bool,
    pub(crate) is_pass: bool,
    /// Whether it waits for a recompile although it is a job's.
    pub(crate) waits_for_edits: bool,
    /// Set when a dispatch that can write its `vertices` binding has run.
    pub(crate) wrote_vertices: Option<Arc<AtomicBool>>,
    /// Why it must fail, whatever the program.
    pub(crate) refusal: Option<DispatchFailure>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SlotName {
    Authors(SmolStr),
    Supplied(Supplied),
}

impl Placing {
    /// For a plain list of `count` resources that was made for `schema`.
    pub(crate) fn of_list(schema: &Schema, count: usize) -> Self {
        let declared = schema.bindings.iter().map(|binding| binding.name.clone());
        let names = declared.chain(schema.bindings.iter().filter_map(Binding::counter_name));
        Self {
            slots: (names.take(count))
                .map(|name| Some(SlotName::Authors(name.into())))
                .collect(),
            is_list: true,
            ..Self::default()
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let name = |slot: &Option<SlotName>| match slot {
            Some(SlotName::Authors(name)) => name.len(),
            _ => 0,
        };
        size_of_val(&*self.slots)
            + self.slots.iter().map(name).sum::<usize>()
            + self.target.as_deref().map_or(0, str::len)
    }

    pub(crate) fn slot_at(&self, position: usize) -> Option<&SlotName> {
        self.slots.get(position)?.as_ref()
    }

    /// The binding that the call's resource at `position` is for, if `schema` has it.
    pub(crate) fn binding_at(&self, position: usize, schema: &Schema) -> Option<usize> {
        let mut bindings = schema.bindings.iter();
        let is_mesh = |binding: &Binding| matches!(binding.kind, BindingKind::Vertices(_));
        match self.slot_at(position) {
            Some(SlotName::Authors(name)) => bindings.position(|binding| binding.name == *name),
            Some(SlotName::Supplied(Supplied::Vertices | Supplied::VertexLayout)) => {
                bindings.position(is_mesh)
            }
            Some(_) => bindings.position(|it| it.kind == BindingKind::AccelerationStructure),
            None => {
                let before = (0..position).filter(|&at| self.slot_at(at).is_none());
                let mut others = bindings.enumerate().filter(|(_, it)| !is_mesh(it));
                others.nth(before.count()).map(|(index, _)| index)
            }
        }
    }
}

/// Whether a call that gives `count` resources may mean the one at `position` to be written, for
/// all that `schema` can tell.
pub(crate) fn may_write(
    schema: &Schema,
    placing: Option<&Placing>,
    (position, count): (usize, usize),
) -> bool {
    let binding = match placing.map(|it| (it, it.slot_at(position))) {
        Some((_, Some(SlotName::Supplied(slot)))) if *slot != Supplied::Vertices => return false,
        Some((placing, _)) => placing.binding_at(position, schema),
        // With one missing, any of them may be out of its place.
        None => (count >= schema.bindings.len()).then_some(position),
    };
    match binding.and_then(|index| schema.bindings.get(index)) {
        Some(binding) => match &binding.kind {
            BindingKind::Buffer(buffer) => buffer.access == BufferAccess::ReadWrite,
            BindingKind::Columns(access) | BindingKind::Vertices(access) => {
                *access == BufferAccess::ReadWrite
            }
            BindingKind::Storage2d(texture) | BindingKind::Storage3d(texture) => {
                texture.access != TextureAccess::Read
            }
            _ => false,
        },
        None => true,
    }
}
