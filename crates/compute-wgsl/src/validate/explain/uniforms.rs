//! Errors about the stricter layout of uniforms, at the member that breaks it.

use naga::valid::{Disalignment, GlobalVariableError, ValidationError};
use naga::{AddressSpace, Handle, Span, Type, TypeInner};

use super::handles::Wording;
use crate::ir::type_contains;
use crate::parse::{Parsed, unsupported};
use crate::text::{Diagnostic, quote};

/// The error of a uniform whose array or struct is not aligned as WGSL asks.
pub(super) fn layout_error(parsed: &Parsed<'_>, error: &ValidationError) -> Option<Diagnostic> {
    let ValidationError::GlobalVariable {
        handle: global,
        name,
        source: GlobalVariableError::Alignment(AddressSpace::Uniform, ty, fault),
    } = error
    else {
        return None;
    };
    let module = parsed.module;
    let (member, message, fix) = match *fault {
        Disalignment::ArrayStride { stride, .. } => {
            let wording = Wording {
                parsed,
                function: None,
            };
            let message = format!(
                "the elements of {} are {stride} bytes apart, and a uniform needs a multiple of 16",
                wording.type_name(*ty)
            );
            let fix = "use elements such as `vec4f`, or keep the array in a storage buffer";
            let whole = module.global_variables[*global].ty;
            (member_of_type(parsed, whole, *ty), message, fix)
        }
        Disalignment::MemberOffset { index, offset, .. } => {
            let message = format!(
                "this member starts at byte {offset}, and in a uniform a struct or an array starts at a multiple of 16"
            );
            let member = member_span(parsed, *ty, index as usize);
            (member, message, "write `@align(16)` before it")
        }
        Disalignment::MemberOffsetAfterStruct {
            index,
            offset,
            expected,
        } => {
            let message = format!(
                "this member starts at byte {offset}, and in a uniform the struct before it takes the bytes up to {expected}"
            );
            let member = member_span(parsed, *ty, index as usize);
            (member, message, "write `@align(16)` before it")
        }
        _ => return None,
    };
    let span = member.unwrap_or(module.global_variables.get_span(*global));
    let error = parsed.error(span, message).with_note(fix);
    let error = error.with_note(unsupported("uniform_buffer_standard_layout"));
    Some(error.with_note(format!("in the binding {}", quote(name))))
}

/// The name of the first member of the type `wanted`, among the structs within `whole`.
fn member_of_type(parsed: &Parsed<'_>, whole: Handle<Type>, wanted: Handle<Type>) -> Option<Span> {
    parsed.module.types.iter().find_map(|(handle, ty)| {
        let TypeInner::Struct { members, .. } = &ty.inner else {
            return None;
        };
        let index = members.iter().position(|member| member.ty == wanted)?;
        let is_within = type_contains(parsed.module, whole, &|inner| inner == handle);
        member_span(parsed, handle, index).filter(|_| is_within)
    })
}

/// The name of a struct's member.
fn member_span(parsed: &Parsed<'_>, ty: Handle<Type>, index: usize) -> Option<Span> {
    let syntax = parsed.syntax;
    let declaration = syntax.declaration(parsed.module.types[ty].name.as_deref()?)?;
    let tokens = declaration.tokens.clone();
    let mut names = tokens.filter(|&token| syntax.text_at(token + 1) == ":");
    Some(syntax.tokens[names.nth(index)?].span().into())
}
