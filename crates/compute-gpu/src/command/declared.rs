//! What `bindings.yaml` alone says of a call's bindings, for when there is no program to ask.

use compute_schema::{
    Binding as Declaration, BindingKind, BufferAccess, Schema, Supplied, TextureAccess,
};
use smallvec::SmallVec;

use super::launch::{LaunchOptions, SlotName};

/// The slot that each entry of a call's list names, if any.
pub(crate) struct SlotNames<'a> {
    names: SmallVec<[Option<&'a SlotName>; 8]>,
    /// Whether the list simply follows the declared bindings.
    is_plain: bool,
}

impl<'a> SlotNames<'a> {
    pub(crate) fn new(
        names: impl Iterator<Item = Option<&'a SlotName>>,
        options: &LaunchOptions,
    ) -> Self {
        let names = SmallVec::from_iter(names);
        let is_plain = options.target.is_none() && names.iter().all(Option::is_none);
        Self { names, is_plain }
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// The index of the declared binding that the entry at `position` is for.
    pub(crate) fn declared_index(&self, schema: &Schema, position: usize) -> Option<usize> {
        let mut declared = schema.bindings.iter();
        let is_mesh = |binding: &Declaration| matches!(binding.kind, BindingKind::Vertices(_));
        match self.names[position] {
            Some(SlotName::Declared(name)) => declared.position(|binding| binding.name == *name),
            Some(SlotName::Supplied(Supplied::Vertices | Supplied::VertexLayout)) => {
                declared.position(is_mesh)
            }
            Some(_) => declared.position(|it| it.kind == BindingKind::AccelerationStructure),
            None if self.is_plain => Some(position),
            None => {
                let before = self.names[..position].iter().filter(|slot| slot.is_none());
                let mut others = declared.enumerate().filter(|(_, it)| !is_mesh(it));
                others.nth(before.count()).map(|(index, _)| index)
            }
        }
    }

    /// Whether a call may mean its entry at `position` to be written.
    pub(crate) fn may_write(&self, schema: &Schema, position: usize) -> bool {
        if let Some(SlotName::Supplied(slot)) = self.names[position]
            && *slot != Supplied::Vertices
        {
            return false;
        }
        // In a plain list with an entry missing, any of them may be out of its place.
        if self.names.len() < schema.bindings.len() && self.is_plain {
            return true;
        }
        let declared = self.declared_index(schema, position);
        let declared = declared.and_then(|at| schema.bindings.get(at));
        declared.is_none_or(|binding| match &binding.kind {
            BindingKind::Buffer(buffer) => buffer.access == BufferAccess::ReadWrite,
            BindingKind::Columns(access) | BindingKind::Vertices(access) => {
                *access == BufferAccess::ReadWrite
            }
            BindingKind::Storage2d(texture) | BindingKind::Storage3d(texture) => {
                texture.access != TextureAccess::Read
            }
            _ => false,
        })
    }
}
