//! The size of a workgroup and its memory, against the profile and `bindings.yaml`.

use naga::AddressSpace;
use naga::valid::ModuleInfo;

use crate::parse::{Context, Parsed};
use crate::syntax::DeclarationKind;
use crate::text::{Diagnostic, Diagnostics};

/// The workgroup's size and memory, in a module whose overrides are resolved.
pub(super) fn check_workgroup(parsed: &Parsed<'_>, info: &ModuleInfo) -> Result<(), Diagnostics> {
    let (module, profile) = (parsed.module, parsed.profile);
    let size = module.entry_points[0].workgroup_size;
    let mut errors = Vec::from_iter(check_workgroup_size(parsed, size));
    errors.extend(check_stated_workgroup(parsed, size));

    let mut used = 0;
    let mut first_over = None;
    for (handle, global) in module.global_variables.iter() {
        if global.space == AddressSpace::WorkGroup && !info.get_entry_point(0)[handle].is_empty() {
            let size = module.types[global.ty].inner.try_size(module.to_ctx());
            used += u64::from(size.unwrap_or(u32::MAX)).next_multiple_of(16);
            if used > profile.max_workgroup_bytes.into() {
                first_over.get_or_insert(handle);
            }
        }
    }
    errors.extend(first_over.map(|handle| {
        let allows = profile.allows(profile.max_workgroup_bytes);
        let message = format!("the shader uses {used} bytes of workgroup memory, {allows}");
        parsed.error(module.global_variables.get_span(handle), message)
    }));
    Diagnostics::check(errors)
}

/// The `workgroup` of `bindings.yaml` must be the body's.
fn check_stated_workgroup(context: &Context<'_>, size: [u32; 3]) -> Option<Diagnostic> {
    let (shader, stated) = (context.shader(), context.shader().schema().workgroup);
    let stated = stated.filter(|stated| stated.size != size)?;
    let show = |size: [u32; 3]| match size {
        [x, 1, 1] => x.to_string(),
        [x, y, z] => format!("{x} x {y} x {z}"),
    };
    let (ours, theirs) = (show(stated.size), show(size));
    let message = format!("`workgroup` is {ours}, but the shader's `@workgroup_size` is {theirs}");
    let place = workgroup_size_error(context, "").place();
    let note = format!("make it equal to the size at {place}, or leave it out");
    Some(Diagnostic::new(shader.schema_file(), stated.position, message).with_note(note))
}

pub(super) fn check_workgroup_size(context: &Context<'_>, size: [u32; 3]) -> Option<Diagnostic> {
    let profile = context.profile;
    let [x, y, z] = size;
    let invocations: u128 = size.into_iter().map(u128::from).product();
    let too_wide = (0..3).find(|&axis| size[axis] > profile.max_workgroup_size[axis]);
    let message = if invocations == 0 {
        format!("the workgroup size is {x} x {y} x {z}, but each must be at least 1")
    } else if invocations > profile.max_workgroup_invocations.into() {
        let allows = profile.allows(profile.max_workgroup_invocations);
        format!("a workgroup of {x} x {y} x {z} has {invocations} invocations, {allows}")
    } else {
        let axis = too_wide?;
        let allows = profile.allows(profile.max_workgroup_size[axis]);
        let (name, width) = (["x", "y", "z"][axis], size[axis]);
        format!("the workgroup size along {name} is {width}, {allows}")
    };
    Some(workgroup_size_error(context, message))
}

/// An error at the `@workgroup_size` of the entry point.
pub(super) fn workgroup_size_error(
    context: &Context<'_>,
    message: impl Into<String>,
) -> Diagnostic {
    let syntax = context.syntax;
    let main = syntax
        .declaration(context.entry_point())
        .filter(|main| main.kind == DeclarationKind::Function);
    let mut tokens = main.map_or(0..0, |main| main.tokens.clone());
    match tokens.find(|&token| syntax.text_at(token) == "workgroup_size") {
        Some(name) => syntax.error_over(name - 1..name + 1, message),
        None => syntax.source.file_error(message),
    }
}
