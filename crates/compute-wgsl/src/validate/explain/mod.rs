//! Errors of naga's validator: where each belongs, and what the fix is.

mod causes;
mod handles;
mod locate;
mod uniforms;

use std::error::Error;

use compute_schema::{BindingKind, TextureAccess, TextureFormat};
use naga::back::pipeline_constants::PipelineConstantError;
use naga::valid::{EntryPointError, FunctionError, GlobalUse, ValidationError};
use naga::{Expression, Function, GlobalVariable, Handle, Module, Span, Type, TypeInner, WithSpan};

use super::workgroup::{check_workgroup_size, workgroup_size_error};
use crate::ir::{self, type_contains};
use crate::parse::{Parsed, change_access, replace_handles, restyle};
use crate::syntax::{DeclarationKind, Meaning};
use crate::text::{Diagnostic, quote};
use handles::Wording;
use locate::invalid_statement;

pub(crate) fn validation_error(
    parsed: &Parsed<'_>,
    error: &WithSpan<ValidationError>,
) -> Diagnostic {
    let module = parsed.module;
    let function = match error.as_inner() {
        ValidationError::Function { handle, .. } => Some(&module.functions[*handle]),
        ValidationError::EntryPoint { .. } => {
            module.entry_points.first().map(|entry| &entry.function)
        }
        _ => None,
    };
    if let Some(diagnostic) = about_interface(parsed, error.as_inner(), function) {
        return diagnostic;
    }
    if let Some(diagnostic) = uniforms::layout_error(parsed, error.as_inner()) {
        return diagnostic;
    }
    let wording = Wording { parsed, function };
    let chain = std::iter::successors(error.as_inner().source(), |&cause| cause.source());
    let mut causes: Vec<String> = heading(&wording, error.as_inner()).into_iter().collect();
    causes.extend(chain.filter_map(|cause| wording.cause(cause)));
    // The root cause is the message, and what led to it follows.
    let message = causes
        .pop()
        .unwrap_or_else(|| "this is not valid WGSL".to_owned());
    let mut diagnostic = parsed.error(place(parsed, error, function), message);
    diagnostic.notes.extend(causes.into_iter().rev());
    diagnostic
}

/// An error from giving each `override` its default.
pub(crate) fn override_error(parsed: &Parsed<'_>, error: &PipelineConstantError) -> Diagnostic {
    let syntax = parsed.syntax;
    match error {
        PipelineConstantError::MissingValue(key) => {
            let mut overrides = ir::spanned(&parsed.module.overrides);
            let has_key = |id: Option<u16>, name: Option<&String>| {
                id.map(|id| id.to_string()).as_ref().or(name) == Some(key)
            };
            let missing = overrides.find(|(_, it, _)| has_key(it.id, it.name.as_ref()));
            let message = "this `override` has no default, and was given no value";
            let error = parsed.error(missing.map_or(Span::UNDEFINED, |(.., span)| span), message);
            error.with_note(if parsed.is_complete() {
                "give it one, or read the value from a uniform buffer"
            } else {
                "give it one, pass it to `launch`, or declare it under `params:` in bindings.yaml \
                 to set it from a script"
            })
        }
        PipelineConstantError::NegativeWorkgroupSize => {
            workgroup_size_error(parsed, "an `override` makes the workgroup size less than 1")
        }
        PipelineConstantError::ValidationError(error) if is_workgroup_size(error.as_inner()) => {
            let limit = parsed.profile.max_workgroup_invocations;
            let message = format!(
                "an `override` makes the workgroup larger than the {limit} invocations that {} allows",
                parsed.profile.name()
            );
            workgroup_size_error(parsed, message)
        }
        _ => {
            // The handles in this error belong to a module that naga has not given back.
            let spans = match error {
                PipelineConstantError::ValidationError(error) => error.spans().last(),
                _ => None,
            };
            let first = syntax.of_kind(DeclarationKind::Override).next();
            let first = first.map(|it| Span::from(syntax.tokens[it.anchor()].span()));
            let root =
                std::iter::successors(Some(error as &dyn Error), |&cause| cause.source()).last();
            let reason = replace_handles(&root.unwrap_or(error).to_string(), |_| None);
            let span = spans.map(|(span, _)| *span).or(first).unwrap_or_default();
            let message = format!("with each `override` at its default: {}", restyle(&reason));
            parsed.error(span, message)
        }
    }
}

fn is_workgroup_size(error: &ValidationError) -> bool {
    matches!(
        error,
        ValidationError::EntryPoint {
            source: EntryPointError::OutOfRangeWorkgroupSize,
            ..
        }
    )
}

/// The outermost link of the chain.
fn heading(wording: &Wording<'_>, error: &ValidationError) -> Option<String> {
    let named = |what: &str, name: &str| Some(format!("in the {what} {}", quote(name)));
    match error {
        ValidationError::Type { handle, .. } => {
            Some(format!("in the type {}", wording.type_name(*handle)))
        }
        ValidationError::Constant { name, .. } => named("constant", name),
        ValidationError::Override { name, .. } => named("override", name),
        ValidationError::GlobalVariable { name, .. }
            if wording.parsed.generated.binding(name).is_some() =>
        {
            named("binding", name)
        }
        ValidationError::GlobalVariable { name, .. } => named("variable", name),
        ValidationError::Function { name, .. } => named("function", name),
        ValidationError::EntryPoint { .. } => {
            named("function", wording.parsed.shader().entry_point())
        }
        ValidationError::ConstExpression { .. } => Some("in a constant expression".to_owned()),
        ValidationError::Layouter(error) => Some(format!(
            "the type {} is larger than 2 GiB",
            wording.type_name(error.ty)
        )),
        _ => wording.cause(error),
    }
}

/// The most exact of an error's spans that the author wrote.
fn place(
    parsed: &Parsed<'_>,
    error: &WithSpan<ValidationError>,
    function: Option<&Function>,
) -> Span {
    let all = || error.spans().map(|(span, _)| *span);
    let spans = || all().filter(Span::is_defined);
    let is_authors = |span: &Span| {
        span.to_range()
            .is_some_and(|range| parsed.syntax.source.is_copied(range.start))
    };
    let innermost = spans().filter(is_authors).last().or_else(|| spans().last());
    if let Some(function) = function
        && is_about_a_statement(error.as_inner())
        && let Some(statement) = invalid_statement(parsed, function, error.as_inner())
    {
        let start = |span: Span| span.to_range().map(|range| range.start);
        return innermost
            .filter(|&operand| start(operand) >= start(statement))
            .unwrap_or(statement);
    }
    let fallback = || match error.as_inner() {
        ValidationError::Type { handle, .. } => first_use(parsed, *handle),
        ValidationError::Layouter(error) => first_use(parsed, error.ty),
        ValidationError::EntryPoint {
            source: EntryPointError::ForbiddenStageOperations,
            ..
        } => fragment_operation(parsed),
        ValidationError::EntryPoint {
            source: EntryPointError::Argument(index, _),
            ..
        } => {
            let expressions = &function?.expressions;
            expressions
                .fetch_if(|expression| *expression == Expression::FunctionArgument(*index))
                .map(|handle| expressions.get_span(handle))
        }
        _ => None,
    };
    innermost.or_else(fallback).unwrap_or_default()
}

fn is_about_a_statement(error: &ValidationError) -> bool {
    use FunctionError::*;
    let (ValidationError::Function { source, .. }
    | ValidationError::EntryPoint {
        source: EntryPointError::Function(source),
        ..
    }) = error
    else {
        return false;
    };
    !matches!(
        source,
        Expression { .. }
            | LocalVariable { .. }
            | InvalidArgumentType { .. }
            | InvalidArgumentPointerSpace { .. }
            | NonConstructibleReturnType
            | PipelineInputRegularFunction { .. }
            | PipelineOutputRegularFunction
    )
}

/// Where a type without a name, and so without a span, was written.
fn first_use(parsed: &Parsed<'_>, ty: Handle<Type>) -> Option<Span> {
    let module = parsed.module;
    let holds = |outer: Handle<Type>| type_contains(module, outer, &|inner| inner == ty);
    let (types, globals) = (&module.types, &module.global_variables);
    let mut uses = Vec::from_iter(types.iter().map(|(ty, _)| (ty, types.get_span(ty))));
    uses.extend(ir::spanned(globals).map(|(_, global, span)| (global.ty, span)));
    uses.extend(ir::spanned(&module.constants).map(|(_, it, span)| (it.ty, span)));
    for function in ir::functions(module) {
        uses.extend(
            ir::spanned(&function.local_variables).map(|(_, local, span)| (local.ty, span)),
        );
        for (_, expression, span) in ir::spanned(&function.expressions) {
            match *expression {
                Expression::Compose { ty, .. } | Expression::ZeroValue(ty) => uses.push((ty, span)),
                Expression::FunctionArgument(index) => {
                    uses.push((function.arguments[index as usize].ty, span));
                }
                _ => {}
            }
        }
    }
    let (_, span) = uses
        .iter()
        .find(|(ty, span)| span.is_defined() && holds(*ty))?;
    Some(*span)
}

fn fragment_operation(parsed: &Parsed<'_>) -> Option<Span> {
    let syntax = parsed.syntax;
    let needs_fragments = |word: &str| match word {
        "discard" | "textureSample" | "textureSampleBias" | "textureSampleCompare" => true,
        _ => word.starts_with("dpdx") || word.starts_with("dpdy") || word.starts_with("fwidth"),
    };
    let found = std::iter::zip(&syntax.tokens, &syntax.meanings)
        .find(|(token, meaning)| **meaning == Meaning::Free && needs_fragments(token.text));
    found.map(|(token, _)| token.span().into())
}

/// The errors whose fix lies in `bindings.yaml` or in the profile.
fn about_interface(
    parsed: &Parsed<'_>,
    error: &ValidationError,
    function: Option<&Function>,
) -> Option<Diagnostic> {
    use ValidationError as V;
    match error {
        _ if is_workgroup_size(error) => {
            check_workgroup_size(parsed, parsed.module.entry_points[0].workgroup_size)
        }
        V::Function { source, .. }
        | V::EntryPoint {
            source: EntryPointError::Function(source),
            ..
        } => {
            let FunctionError::InvalidStorePointer(pointer) = *source else {
                return None;
            };
            let function = function?;
            let global = function.originating_global(pointer)?;
            let span = function.expressions.get_span(pointer);
            Some(forbidden_use(parsed, global, true, span))
        }
        V::EntryPoint {
            source: EntryPointError::InvalidGlobalUsage(global, usage),
            ..
        } => {
            let writes = usage.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC)
                && !is_writable(parsed.module, *global);
            let span = texture_use(parsed, *global, writes);
            Some(forbidden_use(parsed, *global, writes, span))
        }
        _ => None,
    }
}

fn is_writable(module: &Module, global: Handle<GlobalVariable>) -> bool {
    matches!(
        module.types[module.global_variables[global].ty].inner,
        TypeInner::Image { class: naga::ImageClass::Storage { access, .. }, .. }
            if access.contains(naga::StorageAccess::STORE)
    )
}

/// The first `textureStore` or `textureLoad` of a texture, or else its binding.
fn texture_use(parsed: &Parsed<'_>, global: Handle<GlobalVariable>, writes: bool) -> Span {
    let (syntax, globals) = (parsed.syntax, &parsed.module.global_variables);
    let name = globals[global].name.as_deref().unwrap_or_default();
    let call = match writes {
        true => ["textureStore", "(", name],
        false => ["textureLoad", "(", name],
    };
    let mut triples = syntax.tokens.windows(3);
    let found = triples.position(|tokens| tokens.iter().map(|token| token.text).eq(call));
    found.map_or(globals.get_span(global), |token| {
        syntax.span(token..token + 3).into()
    })
}

fn forbidden_use(
    parsed: &Parsed<'_>,
    global: Handle<GlobalVariable>,
    writes: bool,
    span: Span,
) -> Diagnostic {
    let global = &parsed.module.global_variables[global];
    let name = global.name.as_deref().unwrap_or_default();
    let is_texture = |kind: &BindingKind| matches!(kind, BindingKind::StorageTexture(_));
    let fix = match parsed.generated.binding(name).map(|binding| &binding.kind) {
        None | Some(BindingKind::Uniform(_)) => {
            "it is filled from outside the shader; copy it into a `var` to change it".to_owned()
        }
        Some(kind) if is_texture(kind) => format!(
            "{}; to do both, use `read_write` ({} only) or a second binding",
            change_access(parsed, name, if writes { "write" } else { "read" }),
            TextureFormat::list(TextureAccess::ReadWrite, TextureFormat::tag)
        ),
        Some(_) => change_access(parsed, name, "read_write"),
    };
    let message = if writes {
        format!("cannot write to `{name}`, which is read-only")
    } else {
        format!("cannot read `{name}`, which is write-only")
    };
    parsed.error(span, message).with_note(fix)
}
