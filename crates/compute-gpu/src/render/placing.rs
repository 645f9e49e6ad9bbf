//! Finds the slots for a call whose resources are named, or come from a mesh or a scene.

use std::sync::atomic::Ordering;

use compute_schema::text::truncate;
use compute_schema::{BindingKind, FilledBy, Schema, Slot, Supplied, nearest};
use smallvec::SmallVec;

use super::compiler::Built;
use super::validate::is_writable;
use crate::DispatchFailure;
use crate::command::{DispatchCommand, Placing, ResourceIds, SlotName, View};

/// Why a call cannot fill this shader's bindings, if it is of the wrong sort for one of them.
pub(super) fn wrong_call(
    schema: &Schema,
    has_mesh: bool,
    is_pass: bool,
) -> Option<DispatchFailure> {
    schema.bindings.iter().find_map(|binding| {
        let filled_by = match binding.kind {
            BindingKind::Vertices(_) if !has_mesh => {
                "dispatchOnVertices, or a mesh in a pass's `bind`,"
            }
            BindingKind::TextureDepth
            | BindingKind::TextureCubeArray
            | BindingKind::AccelerationStructure
                if !is_pass =>
            {
                "a render pass"
            }
            _ => return None,
        };
        Some(DispatchFailure::WrongCall {
            slot: binding.name.clone(),
            kind: binding.kind.tag(),
            filled_by,
        })
    })
}

impl Built {
    /// The resources of a call and its views of them, in the order of the slots.
    #[cold]
    pub(super) fn arrange(
        &self,
        placing: &Placing,
        command: &DispatchCommand,
    ) -> Result<(ResourceIds, SmallVec<[View; 2]>), DispatchFailure> {
        let order = self.order(placing, command.resources.len())?;
        let view = |(position, &given)| {
            let view = View::at(command.views(), given)?.clone();
            Some(View { position, ..view })
        };
        Ok((
            order.iter().map(|&at| command.resources[at]).collect(),
            order.iter().enumerate().filter_map(view).collect(),
        ))
    }

    /// Whether a binding that a plain list first filled is now in another place.
    fn has_moved(&self, list: &Placing) -> bool {
        let is_elsewhere = |(at, slot): (usize, &Slot)| {
            let name = Some(SlotName::Authors(slot.name.as_str().into()));
            (list.slots.iter().position(|first| *first == name)).is_some_and(|first| first != at)
        };
        self.slots.iter().enumerate().any(is_elsewhere)
    }

    /// For each slot, the place of its resource among the `given` ones.
    fn order(
        &self,
        placing: &Placing,
        given: usize,
    ) -> Result<SmallVec<[usize; 6]>, DispatchFailure> {
        let (schema, slots) = (self.shader.schema(), &self.slots);
        let is_named = !placing.is_list || self.has_moved(placing);
        let entries = || (0..given).map(|at| (placing.slot_at(at).filter(|_| is_named), at));
        let find = |name: SlotName| {
            entries()
                .find(|(slot, _)| *slot == Some(&name))
                .map(|(_, at)| at)
        };
        let has_mesh = find(SlotName::Supplied(Supplied::Vertices)).is_some();
        if let Some(failure) = wrong_call(schema, has_mesh, placing.is_pass) {
            return Err(failure);
        }
        if has_mesh && !slots.iter().any(|slot| slot.filled_by == FilledBy::Mesh) {
            return Err(DispatchFailure::NoVerticesBinding);
        }
        let callers = || {
            slots
                .iter()
                .filter(|slot| slot.filled_by == FilledBy::Caller)
        };
        for (slot, _) in entries() {
            if let Some(SlotName::Authors(name)) = slot
                && !callers().any(|slot| slot.name == *name)
            {
                return Err(unknown_binding(name, callers()));
            }
        }
        if !placing.is_pass {
            let given = entries().filter(|(slot, _)| !matches!(slot, Some(SlotName::Supplied(_))));
            check_count(callers(), given.count())?;
        }

        let mut in_order = entries()
            .filter(|(slot, _)| slot.is_none())
            .map(|(_, at)| at);
        let fill = |slot: &Slot| {
            let name = || {
                slot.declared_by
                    .filter(|_| !slot.is_counter)
                    .map_or(&slot.name, |at| &schema.bindings[at].name)
                    .clone()
            };
            let found = match slot.supplied {
                Some(supplied) => find(SlotName::Supplied(supplied)),
                None => {
                    find(SlotName::Authors(slot.name.as_str().into())).or_else(|| in_order.next())
                }
            };
            found.ok_or_else(|| match slot.filled_by {
                FilledBy::Scene => DispatchFailure::RaysOff { slot: name() },
                _ => DispatchFailure::Unbound { slot: name() },
            })
        };
        (slots
            .iter()
            .filter(|slot| slot.filled_by != FilledBy::Params))
        .map(fill)
        .collect()
    }
}

/// Tells whoever watches the mesh of a dispatch that has run.
pub(super) fn note_writes(placing: &Placing, slots: &[Slot]) {
    let writes = |slot: &Slot| slot.supplied == Some(Supplied::Vertices) && is_writable(slot);
    if let Some(flag) = placing
        .wrote_vertices
        .as_ref()
        .filter(|_| slots.iter().any(writes))
    {
        flag.store(true, Ordering::Release);
    }
}

pub(super) fn check_count<'a>(
    slots: impl Iterator<Item = &'a Slot> + Clone,
    given: usize,
) -> Result<(), DispatchFailure> {
    let expected = slots.clone().count();
    if given == expected {
        return Ok(());
    }
    Err(DispatchFailure::WrongCount {
        expected,
        slots: list(slots),
        given,
    })
}

fn unknown_binding<'a>(
    name: &str,
    slots: impl Iterator<Item = &'a Slot> + Clone,
) -> DispatchFailure {
    let known = match nearest(name, slots.clone().map(|slot| slot.name.as_str())) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("it takes {}", list(slots)),
    };
    DispatchFailure::UnknownBinding {
        name: truncate(name, 80),
        known,
    }
}

fn list<'a>(slots: impl Iterator<Item = &'a Slot>) -> String {
    let names: Vec<_> = slots.map(|slot| format!("`{}`", slot.name)).collect();
    if names.is_empty() {
        "none".into()
    } else {
        names.join(", ")
    }
}
