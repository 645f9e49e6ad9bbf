//! What to say about a name that nothing declares.

use compute_schema::text::truncate;
use compute_schema::{BindingKind, BufferAccess, nearest};

use super::Context;
use crate::Diagnostic;
use crate::map::Origin;
use crate::syntax::{DeclarationKind, Meaning};

pub(super) fn unknown_identifier(context: &Context<'_>, token: usize) -> Diagnostic {
    let syntax = context.syntax;
    let (name, quoted) = (syntax.text_at(token), syntax.quote(token));
    let start = syntax.tokens[token].start;
    if let Some(Origin::Quoted(_)) = syntax.source.origin(start)
        && !syntax.source.is_substituted(start)
    {
        let key = match syntax.declaration_around(token) {
            Some(around) if around.kind == DeclarationKind::Alias => "an option of this parameter",
            _ => "`element`",
        };
        let known = syntax
            .authors_structs()
            .chain(naga::keywords::wgsl::BUILTIN_IDENTIFIERS.iter().copied());
        let note = did_you_mean(nearest(name, known));
        let note = note.unwrap_or_else(|| {
            format!("declare it in {} or an include", syntax.source.main().path)
        });
        return syntax
            .error_at(
                token,
                format!("{key} names {quoted}, which is not declared"),
            )
            .with_note(note);
    }
    if let Some(error) = missing_kernel_function(context, token)
        .or_else(|| missing_accessor(context, token))
        .or_else(|| missing_scene_name(context, token))
    {
        return error;
    }
    let mut error = syntax.error_at(token, format!("unknown identifier {quoted}"));
    error.notes.extend(suggest(context, token));
    error
}

/// `params.NAME`, where there is no such param.
pub(super) fn unknown_param(context: &Context<'_>, token: usize) -> Option<Diagnostic> {
    let syntax = context.syntax;
    let variable = token.checked_sub(2)?;
    let params = context.generated.shader.authors_params();
    if params.is_empty()
        || syntax.text_at(variable) != "params"
        || !matches!(syntax.meanings[variable], Meaning::Global(_))
    {
        return None;
    }
    let names: Vec<&str> = params.iter().map(|param| param.name.as_str()).collect();
    let note =
        did_you_mean(nearest(syntax.text_at(token), names.iter().copied())).unwrap_or_else(|| {
            format!(
                "bindings.yaml declares `{}`",
                truncate(&names.join("`, `"), 400)
            )
        });
    Some(
        syntax
            .error_at(token, format!("unknown param {}", syntax.quote(token)))
            .with_note(note),
    )
}

/// A function of append outputs or of writable columns, on a binding that has not got it.
fn missing_kernel_function(context: &Context<'_>, token: usize) -> Option<Diagnostic> {
    let called = context.syntax.text_at(token);
    let schema = context.generated.shader.schema();
    let mut bindings = schema.bindings.iter().filter(|_| !context.is_complete());
    let (reason, fix) = bindings.find_map(|binding| {
        let name = &binding.name;
        let suffix = called.strip_prefix(name)?.strip_prefix('_')?;
        Some(match (&binding.kind, suffix) {
            (BindingKind::Buffer(_), "append") if binding.appends() => (
                "the order of appends differs from run to run, and `determinism` is `exact`"
                    .to_owned(),
                format!(
                    "compute each element's rank and call `{name}_store(rank, v)` and \
                     `{name}_set_count(n)`, or write `determinism: float_order` in bindings.yaml"
                ),
            ),
            (BindingKind::Buffer(_), "append" | "store" | "set_count") => (
                format!("`{name}` is not an append output"),
                format!(
                    "give it a `capacity` and `append: true` at {}",
                    context.place_of(binding)
                ),
            ),
            (BindingKind::Columns(BufferAccess::Read), _) if suffix.starts_with("set_") => (
                format!("`{name}` is read-only"),
                change_access(context, name, "read_write"),
            ),
            _ => return None,
        })
    })?;
    let message = format!(
        "there is no {}, because {reason}",
        context.syntax.quote(token)
    );
    Some(context.syntax.error_at(token, message).with_note(fix))
}

/// What comes with a `vertices` or an `acceleration_structure` binding, in a shader that has not got it.
fn missing_scene_name(context: &Context<'_>, token: usize) -> Option<Diagnostic> {
    let name = context.syntax.text_at(token);
    let bindings = &context.generated.shader.schema().bindings;
    let of_kind = |tag| bindings.iter().find(|binding| binding.kind.tag() == tag);
    let is_setter = name.starts_with("zeroSetVertex");
    let of_rays = [
        "zeroTrace",
        "zeroHit",
        "zeroMaterial",
        "ZeroHit",
        "ZeroSurface",
        "ZeroMaterial",
    ];
    let tag = match of_kind("acceleration_structure") {
        _ if context.is_complete() => return None,
        _ if is_setter || name.starts_with("zeroVertex") => "vertices",
        Some(scene) if scene.name == name => {
            let message =
                format!("`{name}` cannot be named, because software rays have no such variable");
            let error = context.syntax.error_at(token, message);
            return Some(
                error.with_note("call `zeroTraceClosest` or `zeroTraceAny`, which need no handle"),
            );
        }
        _ if of_rays.iter().any(|start| name.starts_with(start)) => "acceleration_structure",
        _ => return None,
    };
    let (reason, fix) = match of_kind(tag) {
        None => (
            format!("no binding is of kind `{tag}`"),
            format!("add `{{ name: NAME, kind: {tag} }}` to bindings.yaml"),
        ),
        Some(mesh) if is_setter && mesh.kind == BindingKind::Vertices(BufferAccess::Read) => (
            format!("`{}` is read-only", mesh.name),
            change_access(context, &mesh.name, "read_write"),
        ),
        Some(_) => return None,
    };
    let message = format!(
        "there is no {}, because {reason}",
        context.syntax.quote(token)
    );
    Some(context.syntax.error_at(token, message).with_note(fix))
}

fn missing_accessor(context: &Context<'_>, token: usize) -> Option<Diagnostic> {
    let (name, suffix) = context.syntax.text_at(token).rsplit_once('_')?;
    let binding = context
        .generated
        .binding(name)
        .filter(|_| !context.is_complete() && matches!(suffix, "get" | "set" | "len"))?;
    let (reason, fix) = match &binding.kind {
        BindingKind::Buffer(buffer) if buffer.has_accessors() => {
            ("is read-only", change_access(context, name, "read_write"))
        }
        BindingKind::Columns(_) => (
            "is a table of columns",
            format!("use `{}`", binding.accessor_names().join("`, `")),
        ),
        BindingKind::Buffer(buffer) if buffer.array => (
            "is not an array of scalars or vectors",
            format!("write `{name}[i]` and `arrayLength(&{name})`"),
        ),
        _ => ("is not an array buffer", format!("use `{name}` itself")),
    };
    let message = format!("there is no `{name}_{suffix}`, because `{name}` {reason}");
    Some(context.syntax.error_at(token, message).with_note(fix))
}

/// The fix for using a binding in a way that its `access` rules out.
pub(super) fn change_access(context: &Context<'_>, name: &str, access: &str) -> String {
    let place = context
        .generated
        .binding(name)
        .map(|binding| context.place_of(binding));
    format!(
        "change its `access` to `{access}` at {}",
        place.as_deref().unwrap_or("bindings.yaml")
    )
}

fn suggest(context: &Context<'_>, token: usize) -> Option<String> {
    let syntax = context.syntax;
    let name = syntax.text_at(token);
    let params = || {
        context
            .generated
            .shader
            .authors_params()
            .iter()
            .map(|param| param.name.as_str())
    };
    if name == "params" && !context.is_complete() {
        return Some("bindings.yaml declares no `params:`".to_owned());
    }
    let locals = (syntax.declaration_around(token)?.tokens.start..token)
        .rev()
        .filter(|&earlier| syntax.meanings[earlier] == Meaning::Local(earlier))
        .map(|local| syntax.text_at(local));
    let globals = syntax
        .declarations
        .iter()
        .filter_map(|declaration| Some(syntax.text_at(declaration.name?)));
    let built_in = naga::keywords::wgsl::BUILTIN_IDENTIFIERS.iter().copied();
    let found = nearest(name, locals.chain(globals).chain(params()).chain(built_in))?;
    if params().any(|param| param == found) {
        Some(format!("did you mean `params.{found}`?"))
    } else if found == name {
        Some(format!("`{name}` is not in scope here"))
    } else {
        did_you_mean(Some(found))
    }
}

fn did_you_mean(name: Option<&str>) -> Option<String> {
    name.map(|name| format!("did you mean `{name}`?"))
}
