//! Our rules for how a body meets its bindings and its device, which naga does not know.

use compute_schema::{Slot, SlotKind};
use naga::{AddressSpace, GlobalVariable, StorageAccess, TypeInner};

use crate::ir::type_contains;
use crate::layout::BufferLayout;
use crate::parse::{Context, Parsed};
use crate::source::Shader;
use crate::syntax::{Syntax, Token};
use crate::text::{Diagnostic, Diagnostics, MAX_REPORTED, quote, quote_all};

/// The note for a shader that has no compute entry point.
const HOW_TO_START: &str =
    "a compute shader starts at `@compute @workgroup_size(64) fn main() { ... }`";

/// The counts of textures, samplers, uniforms and slots, each refused at the first binding too
/// many.
pub(crate) fn check_slots(context: &Context<'_>) -> Vec<Diagnostic> {
    use SlotKind::*;
    let profile = context.profile;
    let check = |what: &str, limit: u32, counts: fn(&SlotKind) -> bool| {
        let slots = context.generated.slots().iter();
        let slots: Vec<_> = slots.filter(|slot| counts(&slot.kind)).collect();
        let first_over = slots.get(limit as usize)?;
        let (count, allows) = (slots.len(), profile.allows(limit));
        let message = format!("the shader has {count} {what}, {allows}");
        Some(slot_error(context, first_over, message))
    };
    let errors = [
        check("sampled textures", profile.max_sampled_textures, |kind| {
            matches!(kind, Texture(_))
        }),
        check("storage textures", profile.max_storage_textures, |kind| {
            matches!(kind, StorageTexture(_))
        }),
        check("samplers", profile.max_samplers, |kind| {
            matches!(kind, Sampler | ComparisonSampler)
        }),
        check("uniform buffers", profile.max_uniform_buffers, |kind| {
            matches!(kind, Uniform(_))
        }),
        check(
            "bindings, its own uniforms and tables counted",
            profile.max_bindings,
            |_| true,
        ),
    ];
    errors.into_iter().flatten().collect()
}

/// Each uniform must fit in one binding.
pub(crate) fn check_uniform_sizes(
    context: &Context<'_>,
    buffers: &[Option<BufferLayout>],
) -> Result<(), Diagnostics> {
    let limit = context.profile.max_uniform_bytes;
    let errors = std::iter::zip(context.generated.slots(), buffers).filter_map(|(slot, layout)| {
        let size = layout.as_ref()?.min_size;
        (matches!(slot.kind, SlotKind::Uniform(_)) && size > limit).then(|| {
            let (name, allows) = (quote(&slot.name), context.profile.allows(limit));
            let message = format!("the uniform {name} takes {size} bytes, {allows}");
            slot_error(context, slot, message)
                .with_note("keep data of this size in a storage buffer")
        })
    });
    Diagnostics::check(errors.collect())
}

fn slot_error(context: &Context<'_>, slot: &Slot, message: String) -> Diagnostic {
    let shader = context.shader();
    match slot.declared_by {
        Some(index) => context.error_at_binding(&shader.schema().bindings[index], message),
        None => Diagnostic::whole_file(shader.schema_file(), message),
    }
}

/// Says why a text has no entry point to run.
pub(crate) fn no_entry_point(shader: &Shader, syntax: &Syntax<'_>) -> Diagnostic {
    let (name, known) = (shader.entry_point(), shader.entry_points());
    let is_authors = |token: &Token<'_>| syntax.source.is_copied(token.start);
    let message = if syntax.declaration(name).is_some() {
        format!("{} is not a `@compute` function", quote(name))
    } else if shader.chosen_entry().is_some() {
        format!("the shader has no entry point {}", quote(name))
    } else if syntax.tokens.iter().any(is_authors) {
        "the shader has no entry point".to_owned()
    } else {
        "the shader is empty".to_owned()
    };
    syntax.error_at_name(name, message).with_note(match known {
        [] => HOW_TO_START.to_owned(),
        _ => format!("its compute entry points: {}", quote_all(known)),
    })
}

/// A variable that the pipeline would have to supply must be one of the slots.
pub(crate) fn check_globals(parsed: &Parsed<'_>) -> Result<(), Diagnostics> {
    let (globals, slots) = (
        &parsed.module.global_variables,
        &parsed.generated.declared_slots,
    );
    let errors = globals.iter().filter_map(|(handle, global)| {
        let name = global.name.as_deref().unwrap_or_default();
        if !is_resource(global) || slots.iter().any(|slot| slot.name == name) {
            return None;
        }
        let message = format!(
            "{} must be a `var<private>` or a `var<workgroup>`: no other module-scope \
             variable can be declared by hand",
            quote(name)
        );
        let error = parsed.error(globals.get_span(handle), message);
        Some(error.with_note(
            "list buffers, textures and samplers under `bindings:` in bindings.yaml, \
             and uniform numbers under `params:`",
        ))
    });
    Diagnostics::check(errors.take(MAX_REPORTED).collect())
}

/// Whether a variable is filled from outside the shader.
pub(crate) fn is_resource(global: &GlobalVariable) -> bool {
    !matches!(
        global.space,
        AddressSpace::Private | AddressSpace::WorkGroup
    )
}

/// WGSL allows no atomics in a read-only buffer. naga lets them through, and back ends differ.
pub(crate) fn check_atomics(parsed: &Parsed<'_>) -> Result<(), Diagnostics> {
    let (module, globals) = (parsed.module, &parsed.module.global_variables);
    let is_atomic = |ty| matches!(module.types[ty].inner, TypeInner::Atomic(_));
    let mut errors = Vec::new();
    for (handle, global) in globals.iter() {
        if matches!(global.space, AddressSpace::Storage { access } if access == StorageAccess::LOAD)
            && type_contains(module, global.ty, &is_atomic)
        {
            let name = global.name.as_deref().unwrap_or_default();
            let message = format!("`{name}` holds atomics, which cannot be in a read-only buffer");
            let error = parsed.error(globals.get_span(handle), message);
            errors.push(error.with_note(
                "change its `access` to `read_write`, or read the same bytes as plain integers",
            ));
        }
    }
    Diagnostics::check(errors)
}
