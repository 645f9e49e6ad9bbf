//! Our rules for the names that a body declares and uses.

use std::collections::HashSet;

use compute_schema::{BindingKind, Element, Slot, Supplied, Vec3Stride};

use crate::parse::Context;
use crate::syntax::{Kind, Meaning, Syntax};
use crate::text::{Diagnostic, MAX_REPORTED};

/// The body may not redeclare a generated name, hide a built-in from generated
/// code, or take a flat array of scalars for one of vec3.
pub(crate) fn check_names(context: &Context<'_>) -> Vec<Diagnostic> {
    let syntax = context.syntax;
    let declared = syntax.declarations.iter().filter_map(|it| it.name);
    let redeclared = declared.filter_map(|name| redeclaration(syntax, name));
    let mut reported = HashSet::new();
    let misused = (0..syntax.tokens.len()).filter_map(|token| {
        let name = match syntax.meanings[token] {
            Meaning::Global(used) => syntax.declarations[used].anchor(),
            _ => return None,
        };
        if reported.contains(&name) {
            return None;
        }
        let error = match (syntax.is_generated(token), syntax.is_generated(name)) {
            (true, true) if !is_built_in_call(syntax, token) => None,
            (true, _) => Some(hidden_built_in(syntax, name, token)),
            (false, true) => direct_use_of_flat(context, token),
            (false, false) => None,
        };
        error.filter(|_| reported.insert(name))
    });
    let mut errors: Vec<_> = redeclared.chain(misused).take(MAX_REPORTED).collect();
    errors.extend(hidden_on_hardware(context));
    errors
}

/// What hardware rays would refuse is refused with software rays too, so that one source serves
/// both.
fn hidden_on_hardware(context: &Context<'_>) -> Option<Diagnostic> {
    let (syntax, slots) = (context.syntax, context.generated.slots());
    slots
        .iter()
        .find(|slot| slot.supplied == Some(Supplied::RayTriangles))?;
    let needed =
        "RayDesc ray_query rayQueryInitialize rayQueryProceed rayQueryGetCommittedIntersection";
    let name = needed
        .split(' ')
        .find_map(|it| syntax.declaration(it)?.name)?;
    let hidden = syntax.quote(name);
    let message = format!("this declaration hides WGSL's own {hidden}, which hardware rays need");
    let error = syntax.error_at(name, message);
    Some(error.with_note("choose another name"))
}

fn redeclaration(syntax: &Syntax<'_>, name: usize) -> Option<Diagnostic> {
    let first = syntax.declaration(syntax.text_at(name))?.anchor();
    (first != name && syntax.is_generated(first)).then(|| {
        let (word, place) = (syntax.quote(name), syntax.place(first));
        let message = format!("{word} is already declared by the code generated for the bindings");
        let note = format!("it comes from {place}; rename or remove one of the two");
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
    let (hidden, place) = (syntax.quote(name), syntax.place(used_at));
    let message = format!("this declaration hides WGSL's own {hidden}, which generated code needs");
    let note = format!("it is needed for {place}; choose another name");
    syntax.error_at(name, message).with_note(note)
}

fn direct_use_of_flat(context: &Context<'_>, token: usize) -> Option<Diagnostic> {
    let binding = context.generated.binding(context.syntax.text_at(token))?;
    let BindingKind::Buffer(buffer) = &binding.kind else {
        return None;
    };
    let is_vec3_array = buffer.array && matches!(buffer.element, Element::Vector(3, _));
    let is_flat = |slot: &Slot| slot.name == binding.name && context.shader().is_flat(slot);
    let (cause, fix) = match buffer.stride {
        Some(Vec3Stride::Flat) => ("has `stride: 12`", "change the stride to 16"),
        None if buffer.is_specialized => (
            "holds flat vec3 from a type parameter",
            "write the vec3 itself as its `element`",
        ),
        // Any other direct use would have made it padded.
        None if context.generated.slots().iter().any(is_flat) => (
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
