//! Our rules for how a body meets its bindings and its device, which naga does not know.

use std::collections::HashSet;

use compute_schema::text::truncate;
use compute_schema::{BindingKind, Element, Slot, SlotKind, Supplied, Vec3Stride};
use naga::valid::ModuleInfo;
use naga::{AddressSpace, StorageAccess, TypeInner};

use crate::diagnostic::MAX_REPORTED;
use crate::explain::{Context, Subject};
use crate::reflect::contains;
use crate::syntax::{DeclarationKind, Kind, Meaning, Syntax};
use crate::{BufferLayout, Diagnostic};

pub(crate) const ENTRY_POINT: &str = "main";

/// The counts of textures, samplers, uniforms and slots, each refused at the first binding too many.
pub(crate) fn check_slots(context: &Context<'_>) -> Vec<Diagnostic> {
    use SlotKind::*;
    let profile = context.profile;
    let check = |what: &str, limit: u32, counts: fn(&SlotKind) -> bool| {
        let slots: Vec<_> = context
            .generated
            .slots()
            .iter()
            .filter(|slot| counts(&slot.kind))
            .collect();
        let first_over = slots.get(limit as usize)?;
        let message = format!(
            "the shader has {} {what}, but {} allows {limit}",
            slots.len(),
            profile.name()
        );
        Some(slot_error(context, first_over, message))
    };
    let errors = [
        check("sampled textures", profile.max_sampled_textures, |kind| {
            matches!(
                kind,
                Texture2d(_) | Texture3d | TextureDepth | TextureCubeArray
            )
        }),
        check("storage textures", profile.max_storage_textures, |kind| {
            matches!(kind, Storage2d(_) | Storage3d(_))
        }),
        check("samplers", profile.max_samplers, |kind| {
            matches!(kind, Sampler)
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
) -> Vec<Diagnostic> {
    let profile = context.profile;
    let errors = std::iter::zip(context.generated.slots(), buffers).filter_map(|(slot, layout)| {
        let size = layout.as_ref()?.min_size;
        (matches!(slot.kind, SlotKind::Uniform(_)) && size > profile.max_uniform_bytes).then(|| {
            let message = format!(
                "the uniform `{}` takes {size} bytes, but {} allows {}",
                truncate(&slot.name, 80),
                profile.name(),
                profile.max_uniform_bytes
            );
            slot_error(context, slot, message)
                .with_note("keep data of this size in a storage buffer")
        })
    });
    errors.collect()
}

fn slot_error(context: &Context<'_>, slot: &Slot, message: String) -> Diagnostic {
    let shader = &context.generated.shader;
    match slot.declared_by {
        Some(index) => context.error_at_binding(&shader.schema().bindings[index], message),
        None => Diagnostic::whole_file(shader.schema_file(), message),
    }
}

/// The body may not redeclare a generated name, hide a built-in from generated
/// code, or take a flat array of scalars for one of vec3.
pub(crate) fn check_names(context: &Context<'_>) -> Vec<Diagnostic> {
    let syntax = context.syntax;
    let redeclared = syntax
        .declarations
        .iter()
        .filter_map(|declaration| redeclaration(syntax, declaration.name?));
    let mut reported = HashSet::new();
    let misused = syntax
        .meanings
        .iter()
        .enumerate()
        .filter_map(|(token, meaning)| {
            let &Meaning::Global(used) = meaning else {
                return None;
            };
            if reported.contains(&used) {
                return None;
            }
            let name = syntax.declarations[used].anchor();
            let is_generated =
                |token: usize| syntax.source.is_generated(syntax.tokens[token].start);
            let error = match (is_generated(token), is_generated(name)) {
                (true, false) => Some(hidden_built_in(syntax, name, token)),
                (true, true) if is_built_in_call(syntax, token) => {
                    Some(hidden_built_in(syntax, name, token))
                }
                (false, true) => direct_use_of_flat(context, token),
                _ => None,
            };
            error.filter(|_| reported.insert(used))
        });
    let mut errors: Vec<_> = redeclared.chain(misused).take(MAX_REPORTED).collect();
    errors.extend(hidden_on_hardware(context));
    errors
}

/// What hardware rays would refuse is refused with software rays too, so that one source serves both.
fn hidden_on_hardware(context: &Context<'_>) -> Option<Diagnostic> {
    let (syntax, slots) = (context.syntax, context.generated.slots());
    slots
        .iter()
        .find(|slot| slot.supplied == Some(Supplied::RayTriangles))?;
    let needed = [
        "RayDesc",
        "ray_query",
        "rayQueryInitialize",
        "rayQueryProceed",
        "rayQueryGetCommittedIntersection",
    ];
    let name = needed
        .into_iter()
        .find_map(|name| syntax.declaration(name)?.name)?;
    let message = format!(
        "this declaration hides WGSL's own {}, which hardware rays need",
        syntax.quote(name)
    );
    Some(
        syntax
            .error_at(name, message)
            .with_note("choose another name"),
    )
}

fn redeclaration(syntax: &Syntax<'_>, name: usize) -> Option<Diagnostic> {
    let first = syntax.declaration(syntax.text_at(name))?.anchor();
    (first != name && syntax.source.is_generated(syntax.tokens[first].start)).then(|| {
        let message = format!(
            "{} is already declared by the code generated for the bindings",
            syntax.quote(name)
        );
        let note = format!(
            "it comes from {}; rename or remove one of the two",
            syntax.error_at(first, "").place()
        );
        syntax.error_at(name, message).with_note(note)
    })
}

/// Generated code calls and instantiates only its own functions and WGSL's.
fn is_built_in_call(syntax: &Syntax<'_>, token: usize) -> bool {
    let next = syntax.tokens.get(token + 1).map(|next| next.kind);
    matches!(next, Some(Kind::Open(b'(' | b'<')))
        && naga::keywords::wgsl::BUILTIN_IDENTIFIERS.contains(&syntax.text_at(token))
}

fn hidden_built_in(syntax: &Syntax<'_>, name: usize, used_at: usize) -> Diagnostic {
    let message = format!(
        "this declaration hides WGSL's own {}, which generated code needs",
        syntax.quote(name)
    );
    let note = format!(
        "it is needed for {}; choose another name",
        syntax.error_at(used_at, "").place()
    );
    syntax.error_at(name, message).with_note(note)
}

fn direct_use_of_flat(context: &Context<'_>, token: usize) -> Option<Diagnostic> {
    let binding = context.generated.binding(context.syntax.text_at(token))?;
    let BindingKind::Buffer(buffer) = &binding.kind else {
        return None;
    };
    let is_vec3_array = buffer.array && matches!(buffer.element, Element::Vector(3, _));
    let (cause, fix) = match buffer.stride {
        Some(Vec3Stride::Flat) => ("has `stride: 12`", "change the stride to 16"),
        None if buffer.is_specialized => (
            "holds flat vec3 from a type parameter",
            "write the vec3 itself as its `element`",
        ),
        // Any other direct use would have made it padded.
        None if is_flat(context, &binding.name) => (
            "is flat, whatever `zero_assert` and `zero_print` do with it",
            "give it `stride: 16`",
        ),
        _ => return None,
    };
    is_vec3_array.then(|| {
        let message = format!(
            "`{}` {cause}, so it can only be reached through its accessors: WGSL's own \
             vec3 arrays are padded",
            binding.name
        );
        let note = format!(
            "use `{}`, or {fix} ({})",
            binding.accessor_names().join("`, `"),
            context.place_of(binding)
        );
        context.syntax.error_at(token, message).with_note(note)
    })
}

fn is_flat(context: &Context<'_>, name: &str) -> bool {
    let generated = context.generated;
    (generated.slots().iter())
        .any(|slot| slot.name == name && crate::generate::is_flat(&generated.shader, slot))
}

/// The module, from which other entry points have been dropped, must have one left.
pub(crate) fn check_entry_point(subject: &Subject<'_>) -> Result<(), Diagnostic> {
    if !subject.module.entry_points.is_empty() {
        return Ok(());
    }
    let syntax = subject.syntax;
    let attribute = |name: &str| {
        syntax
            .tokens
            .windows(2)
            .position(|pair| pair[0].text == "@" && pair[1].text == name)
    };
    let error = if let Some(main) = syntax.declaration(ENTRY_POINT) {
        syntax.error_at(main.anchor(), "`main` is not a `@compute` function")
    } else if let Some(other) =
        attribute("compute").and_then(|token| syntax.declaration_around(token))
    {
        let message = format!(
            "the entry point must be called `main`, not {}",
            syntax.quote(other.anchor())
        );
        return Err(syntax.error_at(other.anchor(), message));
    } else if syntax
        .tokens
        .iter()
        .any(|token| syntax.source.is_copied(token.start))
    {
        Diagnostic::whole_file(syntax.source.main(), "the shader has no entry point")
    } else {
        Diagnostic::whole_file(syntax.source.main(), "the shader is empty")
    };
    Err(error
        .with_note("a compute shader starts at `@compute @workgroup_size(64) fn main() { ... }`"))
}

/// A variable that the pipeline would have to supply must be one of the slots.
pub(crate) fn check_globals(subject: &Subject<'_>) -> Vec<Diagnostic> {
    let globals = &subject.module.global_variables;
    let errors = globals.iter().filter_map(|(handle, global)| {
        let name = global.name.as_deref().unwrap_or_default();
        let is_own = matches!(
            global.space,
            AddressSpace::Private | AddressSpace::WorkGroup
        );
        if is_own
            || subject
                .generated
                .slots()
                .iter()
                .any(|slot| slot.name == name)
        {
            return None;
        }
        let message = format!(
            "`{}` must be a `var<private>` or a `var<workgroup>`: no other module-scope \
             variable can be declared by hand",
            truncate(name, 80)
        );
        let error = subject.error(globals.get_span(handle), message);
        Some(error.with_note(
            "list buffers, textures and samplers under `bindings:` in bindings.yaml, \
             and uniform numbers under `params:`",
        ))
    });
    errors.take(MAX_REPORTED).collect()
}

/// WGSL allows no atomics in a read-only buffer. naga lets them through, and back ends differ.
pub(crate) fn check_atomics(subject: &Subject<'_>) -> Vec<Diagnostic> {
    let module = subject.module;
    let read_only = AddressSpace::Storage {
        access: StorageAccess::LOAD,
    };
    let is_atomic = |ty| matches!(module.types[ty].inner, TypeInner::Atomic(_));
    let errors = (module.global_variables.iter())
        .filter(|(_, global)| global.space == read_only && contains(module, global.ty, &is_atomic))
        .map(|(handle, global)| {
            let name = global.name.as_deref().unwrap_or_default();
            let message = format!("`{name}` holds atomics, which cannot be in a read-only buffer");
            let fix =
                "change its `access` to `read_write`, or read the same bytes as plain integers";
            subject
                .error(module.global_variables.get_span(handle), message)
                .with_note(fix)
        });
    errors.collect()
}

/// The workgroup's size and memory, in a module whose overrides are resolved.
pub(crate) fn check_workgroup(subject: &Subject<'_>, info: &ModuleInfo) -> Vec<Diagnostic> {
    let (module, profile) = (subject.module, subject.profile);
    let size = module.entry_points[0].workgroup_size;
    let mut errors = Vec::from_iter(check_workgroup_size(subject, size));
    if subject.generated.tuning.is_none() {
        errors.extend(check_stated_workgroup(subject, size));
    }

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
        let message = format!(
            "the shader uses {used} bytes of workgroup memory, but {} allows {}",
            profile.name(),
            profile.max_workgroup_bytes
        );
        subject.error(module.global_variables.get_span(handle), message)
    }));
    errors
}

/// The `workgroup` of `bindings.yaml` must be the body's.
fn check_stated_workgroup(context: &Context<'_>, size: [u32; 3]) -> Option<Diagnostic> {
    let shader = &context.generated.shader;
    let stated = (shader.schema().workgroup).filter(|stated| stated.size != size)?;
    let show = |size: [u32; 3]| match size {
        [x, 1, 1] => x.to_string(),
        [x, y, z] => format!("{x} x {y} x {z}"),
    };
    let message = format!(
        "`workgroup` is {}, but the shader's `@workgroup_size` is {}",
        show(stated.size),
        show(size)
    );
    let note = format!(
        "make it equal to the size at {}, or leave it out",
        workgroup_size_error(context, "").place()
    );
    Some(Diagnostic::new(shader.schema_file(), stated.position, message).with_note(note))
}

pub(crate) fn check_workgroup_size(context: &Context<'_>, size: [u32; 3]) -> Option<Diagnostic> {
    let profile = context.profile;
    let [x, y, z] = size;
    let invocations: u128 = size.into_iter().map(u128::from).product();
    let too_wide = (0..3).find(|&axis| size[axis] > profile.max_workgroup_size[axis]);
    let message = if invocations == 0 {
        format!("the workgroup size is {x} x {y} x {z}, but each must be at least 1")
    } else if invocations > profile.max_workgroup_invocations.into() {
        format!(
            "a workgroup of {x} x {y} x {z} has {invocations} invocations, but {} allows {}",
            profile.name(),
            profile.max_workgroup_invocations
        )
    } else {
        let axis = too_wide?;
        format!(
            "the workgroup size along {} is {}, but {} allows {}",
            ["x", "y", "z"][axis],
            size[axis],
            profile.name(),
            profile.max_workgroup_size[axis]
        )
    };
    Some(workgroup_size_error(context, message))
}

/// An error at the `@workgroup_size` of the entry point.
pub(crate) fn workgroup_size_error(
    context: &Context<'_>,
    message: impl Into<String>,
) -> Diagnostic {
    let syntax = context.syntax;
    let main = syntax
        .declaration(context.entry_point())
        .filter(|main| main.kind == DeclarationKind::Function);
    match main.and_then(|main| {
        main.tokens
            .clone()
            .find(|&token| syntax.text_at(token) == "workgroup_size")
    }) {
        Some(name) => syntax
            .source
            .diagnostic(syntax.span(name - 1..name + 1), message),
        None => Diagnostic::whole_file(syntax.source.main(), message),
    }
}
