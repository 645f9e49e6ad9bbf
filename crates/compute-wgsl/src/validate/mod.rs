//! Refuses a module that naga, the profile or our own rules do not allow.

mod explain;
mod interface;
mod memory;
mod names;
mod workgroup;

use std::borrow::Cow;
use std::collections::HashMap;

use compute_schema::Slot;
use naga::back::pipeline_constants::process_overrides;
use naga::valid::{ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ResourceBinding, ShaderStage};

pub(crate) use interface::{
    check_atomics, check_globals, check_slots, check_uniform_sizes, is_resource, no_entry_point,
};
pub(crate) use memory::{check_invocation, check_variables};
pub(crate) use names::check_names;

use crate::parse::{self, Context, Parsed};
use crate::text::{Diagnostic, Diagnostics};
use crate::workarounds::specialize_callees;
use explain::{override_error, validation_error};
use workgroup::check_workgroup;

/// [`parse_as_written`], without the pointer parameters that naga refuses.
pub(crate) fn parse_entry_point(context: Context<'_>) -> Result<Module, Diagnostic> {
    let mut module = parse_as_written(context)?;
    specialize_callees(context, &mut module)?;
    Ok(module)
}

/// Parses the context's text to a module whose only entry point is the shader's.
pub(crate) fn parse_as_written(context: Context<'_>) -> Result<Module, Diagnostic> {
    let mut module = parse::parse(&context)?;
    let name = context.entry_point();
    module
        .entry_points
        .retain(|entry| entry.stage == ShaderStage::Compute && entry.name == name);
    if module.entry_points.is_empty() {
        return Err(no_entry_point(context.shader(), context.syntax));
    }
    if context.is_complete() {
        renumber(&mut module, context.generated.slots());
    }
    Ok(module)
}

/// Moves each resource to group 0, with its slot's index for a binding number.
fn renumber(module: &mut Module, slots: &[Slot]) {
    let numbers: HashMap<&str, u32> = slots.iter().map(|slot| &*slot.name).zip(0..).collect();
    for (_, global) in module.global_variables.iter_mut() {
        if let Some(&binding) = global.name.as_deref().and_then(|name| numbers.get(name)) {
            global.binding = Some(ResourceBinding { group: 0, binding });
        }
    }
}

/// Runs naga's validator.
pub(crate) fn check_module(parsed: &Parsed<'_>) -> Result<ModuleInfo, Diagnostic> {
    Validator::new(ValidationFlags::all(), parsed.profile.capabilities)
        .validate(parsed.module)
        .map_err(|error| validation_error(parsed, &error))
}

/// Gives each `override` of a valid module its default, and checks the limits that depend on them.
/// Globals that the entry point does not use may be dropped.
pub(crate) fn resolve_overrides(
    context: Context<'_>,
    module: Module,
    info: ModuleInfo,
) -> Result<(Module, ModuleInfo), Diagnostics> {
    let resolved = process_overrides(&module, &info, None, &Default::default())
        .map_err(|error| override_error(&context.parsed(&module), &error))?;
    let (module, info) = match resolved {
        (Cow::Owned(module), info) => (module, info.into_owned()),
        (Cow::Borrowed(_), _) => (module, info),
    };
    let parsed = context.parsed(&module);
    check_workgroup(&parsed, &info)?;
    check_invocation(&parsed, &info)?;
    Ok((module, info))
}
