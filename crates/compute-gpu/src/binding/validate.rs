//! Whether a launch's resources fit a program. Everything wgpu would refuse is refused here
//! first, along with what it would accept and the shader would then misread.

use compute_observe::Usage;
use compute_schema::{BindingKind, Schema, Slot};

use super::arrange::{check_count, check_kind_of_call};
use super::number_check::{NumberCheck, stores_integers};
use super::{buffers, textures};
use crate::command::{Author, Binding, Launch};
use crate::encode::BufferEnd;
use crate::model::{
    BindError, ExtentError, Form, INDIRECT_COUNTS, LaunchError, NamedValue, Place,
    carry_params_over, check_fit, describe_slot, is_writable, set_params,
};
use crate::observe::Wording;
use crate::programs::{BuiltProgram, Version};
use crate::resources::Resources;

/// Validates bindings that are in the order of the slots. Gives the checks that are left for each launch.
pub(super) fn validate_bindings(
    launch: &Launch,
    built: &BuiltProgram,
    resources: &Resources,
    limits: &wgpu::Limits,
    wording: &Wording,
) -> Result<Vec<NumberCheck>, LaunchError> {
    let bound = &launch.bindings;
    let is_depth_or_cube = |binding: &Binding| {
        let form = &resources.get(binding.resource).desc.form;
        matches!(form, Form::Texture(it) if it.format.has_depth_aspect() || it.is_cube())
    };
    check_kind_of_call(launch, built, bound.iter().any(is_depth_or_cube))?;
    check_count(built.bound_slots(), bound.len())?;
    let mut checks = Vec::new();
    for (index, (slot, binding)) in built.slots.iter().zip(bound).enumerate() {
        let entry = resources.get(binding.resource);
        let desc = &entry.desc;
        if let Err(resource) = entry.object() {
            let place = format!("slot `{}`", slot.name);
            return Err(LaunchError::Unallocated { place, resource });
        }
        let (layout, view) = (built.buffers[index].as_ref(), binding.element());
        // A library's shaders move every type as words.
        let is_content = built.desc.author == Author::Content;
        let usage = slot.declared_by.map(|index| built.usage.bindings[index]);
        let uses_numbers = is_content && usage.is_some_and(|it| it.read || it.written);
        let rule = check_fit(
            slot,
            layout,
            desc,
            view,
            binding.texture_view(),
            uses_numbers,
        )?;
        checks.extend(rule.map(|(rule, error)| NumberCheck {
            buffer: binding.resource,
            rule,
            failure: wording.reason(error),
        }));
        if let (Some(layout), Form::Buffer(own)) = (layout, &desc.form) {
            buffers::bindable(slot, desc, limits)?;
            if is_content && built.writes(slot) && view.is_none() && stores_integers(layout, own) {
                entry.may_hold_integers.set(true);
            }
        }
        check_aliasing(&bound[..=index], built, resources)?;
    }
    textures::filtering(built, bound, resources)?;
    Ok(checks)
}

/// Refuses the last of `bound` if an earlier binding has memory that the two cannot share.
fn check_aliasing(
    bound: &[Binding],
    built: &BuiltProgram,
    resources: &Resources,
) -> Result<(), BindError> {
    let index = bound.len() - 1;
    let (slot, id) = (&built.slots[index], bound[index].resource);
    let desc = &resources.get(id).desc;
    let earlier = built.slots.iter().zip(&bound[..index]);
    // A slot that only reads a texture which another writes is given a copy.
    let most_writers = usize::from(built.buffers[index].is_none());
    let overlaps = |other: &Slot, binding: &Binding| match &desc.form {
        Form::Texture(texture) => {
            let seen = bound[index].texture_view().in_slot(texture, slot);
            seen.overlaps(&binding.texture_view().in_slot(texture, other))
        }
        _ => true,
    };
    for (other, binding) in earlier.clone().filter(|(_, it)| it.resource == id) {
        let writers = usize::from(is_writable(other)) + usize::from(is_writable(slot));
        if writers > most_writers && overlaps(other, binding) {
            return Err(BindError::Aliased {
                key: desc.key.clone(),
                first: describe_slot(other),
                second: describe_slot(slot),
            });
        }
    }
    for (other, binding) in earlier.filter(|_| desc.host_allocation().is_some()) {
        let other = (other, &*resources.get(binding.resource).desc);
        match desc.form {
            Form::Buffer(_) => buffers::ranges(other, (slot, desc))?,
            _ => textures::imports(other, (slot, desc))?,
        }
    }
    Ok(())
}

/// The buffer of a launch's indirect counts, if the buffer may serve for them.
pub(crate) fn indirect_source<'a>(
    place: Place,
    launch: &Launch,
    built: &BuiltProgram,
    resources: &'a Resources,
) -> Result<BufferEnd<'a>, LaunchError> {
    let desc = &resources.get(place.buffer).desc;
    let key = || desc.key.clone();
    if !desc.usage.contains(Usage::INDIRECT) {
        return Err(ExtentError::NotIndirect { key: key() }.into());
    }
    for (slot, binding) in built.slots.iter().zip(&launch.bindings) {
        let is_shared = || {
            desc.host_allocation().is_some()
                && desc.shares_buffer_with(&resources.get(binding.resource).desc)
        };
        if is_writable(slot) && (binding.resource == place.buffer || is_shared()) {
            return Err(LaunchError::Bind(BindError::Aliased {
                key: key(),
                first: describe_slot(slot),
                second: INDIRECT_COUNTS.into(),
            }));
        }
    }
    resources.end(place).map_err(|resource| {
        let place = INDIRECT_COUNTS.into();
        LaunchError::Unallocated { place, resource }
    })
}

/// Fits a launch to the resident program, if the call was made under another or left something open.
#[inline(never)]
pub(crate) fn reconcile_launch(
    launch: &mut Launch,
    call_schema: &Schema,
    resident: &Version,
    leftovers: &[NamedValue],
) -> Result<(), LaunchError> {
    let schema = resident.shader.schema();
    if resident.generation > launch.generation && !call_schema.same_bindings(schema) {
        let [before, after] = [call_schema, schema].map(describe_bindings);
        return Err(LaunchError::BindingsChanged { before, after });
    }
    if let Some(refusal) = &launch.refusal {
        return Err(refusal.error.clone());
    }
    let params = &mut launch.params;
    if launch.generation != resident.generation {
        params.words = carry_params_over(&params.words, call_schema, schema, leftovers);
    }
    Ok(set_params(&mut params.words, schema, &params.unplaced)?)
}

fn describe_bindings(schema: &Schema) -> String {
    let describe = |binding: &compute_schema::Binding| match &binding.kind {
        BindingKind::Buffer(buffer) => {
            let (access, element) = (buffer.access.tag(), &buffer.element);
            format!("{}: {access} {element}", binding.name)
        }
        BindingKind::Uniform(element) => format!("{}: uniform {element}", binding.name),
        kind => format!("{}: {}", binding.name, kind.tag()),
    };
    Vec::from_iter(schema.bindings.iter().map(describe)).join(", ")
}
