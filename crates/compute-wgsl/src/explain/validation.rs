//! Errors of naga's validator: where each belongs, and what the fix is.

use std::error::Error;

use compute_schema::BindingKind;
use compute_schema::text::truncate;
use naga::back::pipeline_constants::PipelineConstantError;
use naga::valid::{EntryPointError, FunctionError, GlobalUse, ValidationError};
use naga::{Expression, Function, GlobalVariable, Handle, Module, Span, Type, TypeInner, WithSpan};

use super::handles::Wording;
use super::locate::invalid_statement;
use super::names::change_access;
use super::{Subject, restyle};
use crate::Diagnostic;
use crate::interface::{check_workgroup_size, workgroup_size_error};
use crate::reflect::contains;
use crate::syntax::{DeclarationKind, Meaning};

pub(crate) fn validation_error(
    subject: &Subject<'_>,
    error: &WithSpan<ValidationError>,
) -> Diagnostic {
    let module = subject.module;
    let function = match error.as_inner() {
        ValidationError::Function { handle, .. } => Some(&module.functions[*handle]),
        ValidationError::EntryPoint { .. } => {
            module.entry_points.first().map(|entry| &entry.function)
        }
        _ => None,
    };
    if let Some(diagnostic) = about_interface(subject, error.as_inner(), function) {
        return diagnostic;
    }
    let wording = Wording { subject, function };
    let chain = std::iter::successors(error.as_inner().source(), |&cause| cause.source());
    let mut causes: Vec<String> = heading(&wording, error.as_inner()).into_iter().collect();
    causes.extend(chain.filter_map(|cause| wording.cause(cause)));
    // The root cause is the message, and what led to it follows.
    let message = causes
        .pop()
        .unwrap_or_else(|| "this is not valid WGSL".to_owned());
    let mut diagnostic = subject.error(place(subject, error, function), message);
    diagnostic.notes.extend(causes.into_iter().rev());
    diagnostic
}

/// An error from giving each `override` its default.
pub(crate) fn override_error(subject: &Subject<'_>, error: &PipelineConstantError) -> Diagnostic {
    let syntax = subject.syntax;
    match error {
        PipelineConstantError::MissingValue(key) => {
            let overrides = &subject.module.overrides;
            let has_key = |id: Option<u16>, name: Option<&String>| {
                id.map(|id| id.to_string()).as_ref().or(name) == Some(key)
            };
            let missing = overrides
                .iter()
                .find(|(_, declared)| has_key(declared.id, declared.name.as_ref()));
            let span = missing.map_or(Span::UNDEFINED, |(handle, _)| overrides.get_span(handle));
            let error = subject.error(
                span,
                "this `override` has no default, and nothing else can give it a value",
            );
            error.with_note(if subject.is_complete() {
                "give it one, or read the value from a uniform buffer"
            } else {
                "give it one, or declare it under `params:` in bindings.yaml \
                 to set it from a script"
            })
        }
        PipelineConstantError::NegativeWorkgroupSize => workgroup_size_error(
            subject,
            "an `override` makes the workgroup size less than 1",
        ),
        PipelineConstantError::ValidationError(error) if is_workgroup_size(error.as_inner()) => {
            let limit = subject.profile.max_workgroup_invocations;
            let message = format!(
                "an `override` makes the workgroup larger than the {limit} invocations that {} allows",
                subject.profile.name()
            );
            workgroup_size_error(subject, message)
        }
        _ => {
            // The handles in this error belong to a module that naga has not given back.
            let spans = match error {
                PipelineConstantError::ValidationError(error) => error.spans().last(),
                _ => None,
            };
            let first = syntax
                .declarations
                .iter()
                .find(|declaration| declaration.kind == DeclarationKind::Override);
            let first =
                first.map(|declaration| Span::from(syntax.tokens[declaration.anchor()].span()));
            let root =
                std::iter::successors(Some(error as &dyn Error), |&cause| cause.source()).last();
            let reason =
                super::replace_handles(&root.unwrap_or(error).to_string(), |_| "here".to_owned());
            let span = spans.map(|(span, _)| *span).or(first).unwrap_or_default();
            subject.error(
                span,
                format!("with each `override` at its default: {}", restyle(&reason)),
            )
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
    let named = |what: &str, name: &str| Some(format!("in the {what} `{}`", truncate(name, 80)));
    match error {
        ValidationError::Type { handle, .. } => {
            Some(format!("in the type {}", wording.type_name(*handle)))
        }
        ValidationError::Constant { name, .. } => named("constant", name),
        ValidationError::Override { name, .. } => named("override", name),
        ValidationError::GlobalVariable { name, .. }
            if wording.subject.generated.binding(name).is_some() =>
        {
            named("binding", name)
        }
        ValidationError::GlobalVariable { name, .. } => named("variable", name),
        ValidationError::Function { name, .. } => named("function", name),
        ValidationError::EntryPoint { .. } => {
            named("function", wording.subject.generated.shader.entry_point())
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
    subject: &Subject<'_>,
    error: &WithSpan<ValidationError>,
    function: Option<&Function>,
) -> Span {
    let spans = || {
        error
            .spans()
            .map(|(span, _)| *span)
            .filter(Span::is_defined)
    };
    let is_authors = |span: &Span| {
        span.to_range()
            .is_some_and(|range| subject.syntax.source.is_copied(range.start))
    };
    let innermost = spans().filter(is_authors).last().or_else(|| spans().last());
    if let Some(function) = function
        && is_about_a_statement(error.as_inner())
        && let Some(statement) = invalid_statement(subject, function, error.as_inner())
    {
        let start = |span: Span| span.to_range().map(|range| range.start);
        return innermost
            .filter(|&operand| start(operand) >= start(statement))
            .unwrap_or(statement);
    }
    let fallback = || match error.as_inner() {
        ValidationError::Type { handle, .. } => first_use(subject, *handle),
        ValidationError::Layouter(error) => first_use(subject, error.ty),
        ValidationError::EntryPoint {
            source: EntryPointError::ForbiddenStageOperations,
            ..
        } => fragment_operation(subject),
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
fn first_use(subject: &Subject<'_>, ty: Handle<Type>) -> Option<Span> {
    let module = subject.module;
    let holds = |outer: Handle<Type>| contains(module, outer, &|inner| inner == ty);
    let in_type = module
        .types
        .iter()
        .filter(|(outer, _)| holds(*outer))
        .map(|(outer, _)| module.types.get_span(outer));
    let in_global = (module.global_variables.iter())
        .filter(|(_, global)| holds(global.ty))
        .map(|(handle, _)| module.global_variables.get_span(handle));
    let in_constant = (module.constants.iter())
        .filter(|(_, constant)| holds(constant.ty))
        .map(|(handle, _)| module.constants.get_span(handle));
    let in_function = subject.functions().flat_map(|function| {
        let locals = (function.local_variables.iter())
            .filter(|(_, local)| holds(local.ty))
            .map(|(handle, _)| function.local_variables.get_span(handle));
        let values = function
            .expressions
            .iter()
            .filter_map(move |(handle, expression)| {
                let typed = match *expression {
                    Expression::Compose { ty, .. } | Expression::ZeroValue(ty) => ty,
                    Expression::FunctionArgument(index) => function.arguments[index as usize].ty,
                    _ => return None,
                };
                holds(typed).then(|| function.expressions.get_span(handle))
            });
        locals.chain(values)
    });
    in_type
        .chain(in_global)
        .chain(in_constant)
        .chain(in_function)
        .find(Span::is_defined)
}

fn fragment_operation(subject: &Subject<'_>) -> Option<Span> {
    let syntax = subject.syntax;
    let needs_fragments = |word: &str| {
        matches!(
            word,
            "discard" | "textureSample" | "textureSampleBias" | "textureSampleCompare"
        ) || ["dpdx", "dpdy", "fwidth"]
            .iter()
            .any(|prefix| word.starts_with(prefix))
    };
    let found = std::iter::zip(&syntax.tokens, &syntax.meanings)
        .find(|(token, meaning)| **meaning == Meaning::Free && needs_fragments(token.text));
    found.map(|(token, _)| token.span().into())
}

/// The errors whose fix lies in `bindings.yaml` or in the profile.
fn about_interface(
    subject: &Subject<'_>,
    error: &ValidationError,
    function: Option<&Function>,
) -> Option<Diagnostic> {
    use ValidationError as V;
    match error {
        _ if is_workgroup_size(error) => {
            check_workgroup_size(subject, subject.module.entry_points[0].workgroup_size)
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
            Some(forbidden_use(
                subject,
                global,
                true,
                function.expressions.get_span(pointer),
            ))
        }
        V::EntryPoint {
            source: EntryPointError::InvalidGlobalUsage(global, usage),
            ..
        } => {
            let writes = usage.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC)
                && !is_writable(subject.module, *global);
            Some(forbidden_use(
                subject,
                *global,
                writes,
                texture_use(subject, *global, writes),
            ))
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
fn texture_use(subject: &Subject<'_>, global: Handle<GlobalVariable>, writes: bool) -> Span {
    let (syntax, globals) = (subject.syntax, &subject.module.global_variables);
    let call = [
        if writes {
            "textureStore"
        } else {
            "textureLoad"
        },
        "(",
        globals[global].name.as_deref().unwrap_or_default(),
    ];
    let found = syntax
        .tokens
        .windows(3)
        .position(|tokens| tokens.iter().map(|token| token.text).eq(call));
    found.map_or(globals.get_span(global), |token| {
        syntax.span(token..token + 3).into()
    })
}

fn forbidden_use(
    subject: &Subject<'_>,
    global: Handle<GlobalVariable>,
    writes: bool,
    span: Span,
) -> Diagnostic {
    let name = subject.module.global_variables[global]
        .name
        .as_deref()
        .unwrap_or_default();
    let is_texture =
        |kind: &BindingKind| matches!(kind, BindingKind::Storage2d(_) | BindingKind::Storage3d(_));
    let fix = match subject.generated.binding(name).map(|binding| &binding.kind) {
        None | Some(BindingKind::Uniform(_)) => {
            "it is filled from outside the shader; copy it into a `var` to change it".to_owned()
        }
        Some(kind) if is_texture(kind) => format!(
            "{}; to do both, use `read_write` (r32f only) or a second binding",
            change_access(subject, name, if writes { "write" } else { "read" })
        ),
        Some(_) => change_access(subject, name, "read_write"),
    };
    let (verb, only) = if writes {
        ("write to", "read")
    } else {
        ("read", "write")
    };
    subject
        .error(
            span,
            format!("cannot {verb} `{name}`, which is {only}-only"),
        )
        .with_note(fix)
}
