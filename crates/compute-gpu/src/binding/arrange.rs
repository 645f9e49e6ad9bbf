//! Puts a launch's bindings in the order of a program's slots.
//!
//! Only the render side knows whether the latest program or the last good one will run, so it is
//! here that names find their slots.

use std::sync::Arc;

use compute_schema::text::truncate;
use compute_schema::{
    BindingKind, Dimension, FilledBy, SampleClass, Schema, Slot, Supplied, nearest,
};

use crate::command::{Binding, Bindings, Launch, SlotName, View};
use crate::model::BindError;
use crate::programs::BuiltProgram;

/// The launch's bindings in the order of the slots. `None` means that they are a plain list.
#[inline]
pub(crate) fn arrange_bindings(
    launch: &Launch,
    built: &BuiltProgram,
) -> Result<Option<Bindings>, BindError> {
    let job = launch.options.job.as_ref().filter(|_| !launch.is_named());
    let first_schema = job.and_then(|job| job.first_schema.get());
    let edited = first_schema.filter(|first| !Arc::ptr_eq(first, built.shader.schema()));
    let named = edited.and_then(|first| name_if_moved(&launch.bindings, first, built));
    match named {
        Some(named) => by_name(&named, launch, built).map(Some),
        None if launch.is_named() || built.listed_slots.is_some() => {
            by_name(&launch.bindings, launch, built).map(Some)
        }
        None => Ok(None),
    }
}

/// Names a list's bindings as they were under `first`, if any has moved to another slot since.
#[cold]
fn name_if_moved(list: &Bindings, first: &Schema, built: &BuiltProgram) -> Option<Bindings> {
    let declared = first.bindings.iter().map(|binding| binding.name.clone());
    let counters = first.bindings.iter().filter_map(|it| it.counter_name());
    let names = Vec::from_iter(declared.chain(counters).take(list.len()));
    let has_moved = |(now, slot): (usize, &Slot)| {
        let before = names.iter().position(|name| *name == slot.name);
        before.is_some_and(|before| before != now)
    };
    built.listed_slots().enumerate().any(has_moved).then(|| {
        let mut named = list.clone();
        for (binding, name) in named.iter_mut().zip(names) {
            View::edit(&mut binding.view).slot = Some(SlotName::Declared(name.into()));
        }
        named
    })
}

fn by_name(given: &Bindings, launch: &Launch, built: &BuiltProgram) -> Result<Bindings, BindError> {
    check_kind_of_call(launch, built, true)?;
    let is_callers = |slot: &&Slot| slot.filled_by == FilledBy::Caller;
    let callers = built.listed_slots().filter(is_callers);
    let mut count = 0;
    for binding in given {
        match binding.slot() {
            Some(SlotName::Supplied(_)) => {}
            Some(SlotName::Declared(name)) if !callers.clone().any(|slot| slot.name == *name) => {
                return Err(unknown_binding(name, callers));
            }
            _ => count += 1,
        }
    }
    if !launch.options.binds_by_name {
        check_count(callers, count)?;
    }
    let mut in_order = given.iter().filter(|binding| binding.slot().is_none());
    let is_bound = |slot: &Slot| built.listed_slots.is_none() || built.slots.contains(slot);
    let fill = |slot: &Slot| {
        let named = given.iter().find(|binding| match binding.slot() {
            Some(SlotName::Supplied(supplied)) => slot.supplied == Some(*supplied),
            Some(SlotName::Declared(name)) => slot.supplied.is_none() && slot.name == *name,
            None => false,
        });
        let found = named.or_else(|| slot.supplied.is_none().then(|| in_order.next())?);
        let unbound = || {
            let declared = slot.declared_by.filter(|_| !slot.is_counter);
            let name = declared.map_or(&slot.name, |at| &built.shader.schema().bindings[at].name);
            BindError::Unbound {
                slot: name.clone(),
                filled_by: slot.filled_by,
            }
        };
        is_bound(slot).then(|| found.cloned().ok_or_else(unbound))
    };
    built.listed_slots().filter_map(fill).collect()
}

/// Refuses a launch of the wrong sort for one of the shader's bindings.
pub(super) fn check_kind_of_call(
    launch: &Launch,
    built: &BuiltProgram,
    has_depth_or_cube: bool,
) -> Result<(), BindError> {
    let vertices = Some(&SlotName::Supplied(Supplied::Vertices));
    let mut slots = launch.bindings.iter().map(Binding::slot);
    let has_vertices = slots.any(|slot| slot == vertices);
    let declared = built.slots.iter().filter_map(|slot| slot.declared_by);
    for binding in declared.map(|index| &built.shader.schema().bindings[index]) {
        let can_fill = match binding.kind {
            BindingKind::Vertices(_) => has_vertices,
            BindingKind::AccelerationStructure => launch.options.binds_by_name,
            // A plain list with no such texture was most likely meant to get a scene's channel.
            BindingKind::Texture(it)
                if it.class == SampleClass::Depth || it.dimension == Dimension::CubeArray =>
            {
                launch.options.binds_by_name || has_depth_or_cube
            }
            _ => true,
        };
        if !can_fill {
            let (slot, kind) = (binding.name.clone(), binding.kind.clone());
            return Err(BindError::WrongCall { slot, kind });
        }
    }
    let takes_mesh = |slot: &Slot| slot.filled_by == FilledBy::Mesh;
    if has_vertices && !built.listed_slots().any(takes_mesh) {
        return Err(BindError::NoVerticesBinding);
    }
    Ok(())
}

pub(super) fn check_count<'a>(
    slots: impl Iterator<Item = &'a Slot> + Clone,
    given: usize,
) -> Result<(), BindError> {
    let expected = slots.clone().count();
    if given == expected {
        return Ok(());
    }
    Err(BindError::WrongCount {
        expected,
        slots: list(slots),
        given,
    })
}

fn unknown_binding<'a>(name: &str, slots: impl Iterator<Item = &'a Slot> + Clone) -> BindError {
    let known = match nearest(name, slots.clone().map(|slot| slot.name.as_str())) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("it takes {}", list(slots)),
    };
    BindError::UnknownBinding {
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
