//! What `bindings.yaml` alone says of a call's bindings, for when there is no program to ask.

use compute_schema::{Binding as Declaration, BindingKind, Schema, Supplied};
use smallvec::SmallVec;

use super::launch::{LaunchOptions, SlotName};

/// The slot that each entry of a call's list names, if any.
pub(crate) struct SlotNames<'a> {
    names: SmallVec<[Option<&'a SlotName>; 8]>,
    /// Whether the list simply follows the declared bindings.
    is_plain: bool,
    /// Whether the launch covers an extent. Past its declared bindings it then has only counts.
    has_extent: bool,
}

impl<'a> SlotNames<'a> {
    pub(crate) fn new(
        names: impl Iterator<Item = Option<&'a SlotName>>,
        options: &LaunchOptions,
        has_extent: bool,
    ) -> Self {
        let names = SmallVec::from_iter(names);
        let is_plain = options.target.is_none() && names.iter().all(Option::is_none);
        Self {
            names,
            is_plain,
            has_extent,
        }
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// The index of the declared binding that the entry at `position` is for.
    pub(crate) fn declared_index(&self, schema: &Schema, position: usize) -> Option<usize> {
        let mut declared = schema.bindings.iter();
        let is_mesh = |binding: &Declaration| matches!(binding.kind, BindingKind::Vertices(_));
        let is_scene = |it: &Declaration| it.kind == BindingKind::AccelerationStructure;
        match self.names[position] {
            Some(SlotName::Declared(name)) => declared.position(|binding| binding.name == *name),
            Some(SlotName::Supplied(Supplied::Vertices | Supplied::VertexLayout)) => {
                declared.position(is_mesh)
            }
            Some(_) => declared.position(is_scene),
            None if self.is_plain => Some(position),
            None => {
                let before = self.names[..position].iter().filter(|slot| slot.is_none());
                let mut others = declared
                    .enumerate()
                    .filter(|(_, it)| !is_mesh(it) && !is_scene(it));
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
        declared.map_or(!self.has_extent, |binding| binding.kind.is_writable())
    }
}
