//! What to say about a name that nothing declares.

use compute_schema::{BindingKind, BufferAccess, nearest};

use crate::parse::context::Context;
use crate::source::LibraryModule;
use crate::syntax::{DeclarationKind, Meaning};
use crate::text::{Diagnostic, Origin, quote, quote_all};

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
        let message = format!("{key} names {quoted}, which is not declared");
        return syntax.error_at(token, message).with_note(note);
    }
    if let Some((message, fix)) = missing_generated_name(context, name) {
        return syntax.error_at(token, message).with_note(fix);
    }
    let mut error = syntax.error_at(token, format!("unknown identifier {quoted}"));
    error.notes.extend(suggest(context, token));
    error
}

/// `params.NAME`, where there is no such param.
pub(super) fn unknown_param(context: &Context<'_>, token: usize) -> Option<Diagnostic> {
    let syntax = context.syntax;
    let variable = token.checked_sub(2)?;
    let params = context.shader().authors_params();
    if params.is_empty()
        || syntax.text_at(variable) != "params"
        || !matches!(syntax.meanings[variable], Meaning::Global(_))
    {
        return None;
    }
    let names: Vec<&str> = params.iter().map(|param| param.name.as_str()).collect();
    let note = did_you_mean(nearest(syntax.text_at(token), names.iter().copied()))
        .unwrap_or_else(|| format!("bindings.yaml declares {}", quote_all(&names)));
    let message = format!("unknown param {}", syntax.quote(token));
    Some(syntax.error_at(token, message).with_note(note))
}

/// Why something is missing, and what to do about it.
type Advice = (String, String);

/// The message for a name that other bindings would have brought along, and its fix.
fn missing_generated_name(context: &Context<'_>, name: &str) -> Option<Advice> {
    if context.is_complete() {
        return None;
    }
    let missing =
        missing_kernel_function(context, name).or_else(|| missing_accessor(context, name));
    let kind = context.generated.binding(name).map(|binding| &binding.kind);
    if missing.is_none() && kind == Some(&BindingKind::AccelerationStructure) {
        return Some((
            format!("`{name}` cannot be named, because software rays have no such variable"),
            "call `zeroTraceClosest` or `zeroTraceAny`, which need no handle".to_owned(),
        ));
    }
    let (reason, fix) = missing.or_else(|| missing_scene_name(context, name))?;
    Some((
        format!("there is no {}, because {reason}", quote(name)),
        fix,
    ))
}

/// A function of append outputs or of writable columns, on a binding that has not got it.
fn missing_kernel_function(context: &Context<'_>, called: &str) -> Option<Advice> {
    context
        .shader()
        .schema()
        .bindings
        .iter()
        .find_map(|binding| {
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
        })
}

/// What comes with a `vertices` or an `acceleration_structure` binding, in a shader that has not
/// got it.
fn missing_scene_name(context: &Context<'_>, name: &str) -> Option<Advice> {
    let rest = name.strip_prefix("zero").or(name.strip_prefix("Zero"))?;
    let starts = |words: &[&str]| words.iter().any(|word| rest.starts_with(word));
    let tag = match name.starts_with('z') {
        true if starts(&["Vertex", "SetVertex"]) => "vertices",
        true if starts(&["Trace", "Hit", "Material"]) => "acceleration_structure",
        false if starts(&["Hit", "Surface", "Material"]) => "acceleration_structure",
        _ => return None,
    };
    let bindings = &context.shader().schema().bindings;
    let Some(binding) = bindings.iter().find(|binding| binding.kind.tag() == tag) else {
        let fix = format!("add `{{ name: NAME, kind: {tag} }}` to bindings.yaml");
        return Some((format!("no binding is of kind `{tag}`"), fix));
    };
    let is_denied =
        starts(&["SetVertex"]) && binding.kind == BindingKind::Vertices(BufferAccess::Read);
    let fix = change_access(context, &binding.name, "read_write");
    is_denied.then(|| (format!("`{}` is read-only", binding.name), fix))
}

fn missing_accessor(context: &Context<'_>, called: &str) -> Option<Advice> {
    let (name, "get" | "set" | "len") = called.rsplit_once('_')? else {
        return None;
    };
    let binding = context.generated.binding(name)?;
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
            format!("write `{name}[i]`"),
        ),
        _ => ("is not an array buffer", format!("use `{name}` itself")),
    };
    Some((format!("`{name}` {reason}"), fix))
}

/// The fix for using a binding in a way that its `access` rules out.
pub(crate) fn change_access(context: &Context<'_>, name: &str, access: &str) -> String {
    let binding = context.generated.binding(name);
    let place = binding.map_or("bindings.yaml".into(), |it| context.place_of(it));
    format!("change its `access` to `{access}` at {place}")
}

fn suggest(context: &Context<'_>, token: usize) -> Option<String> {
    let syntax = context.syntax;
    let name = syntax.text_at(token);
    let declared = context.shader().authors_params();
    let params = || declared.iter().map(|param| param.name.as_str());
    if name == "params" && !context.is_complete() {
        return Some("bindings.yaml declares no `params:`".to_owned());
    }
    let imports = context.shader().body().imports();
    let (included, absent): (Vec<_>, Vec<_>) =
        LibraryModule::all().iter().partition(|it| imports.has(it));
    if let Some(module) = absent
        .iter()
        .find(|module| module.public_names().any(|it| it == name))
    {
        return Some(format!("add `#include <{}>`", module.name));
    }
    let library = included.iter().flat_map(|module| module.public_names());
    let locals = (syntax.declaration_around(token)?.tokens.start..token)
        .rev()
        .filter(|&earlier| syntax.meanings[earlier] == Meaning::Local(earlier))
        .map(|local| syntax.text_at(local));
    let globals = syntax
        .declarations
        .iter()
        .filter_map(|declaration| Some(syntax.text_at(declaration.name?)));
    let built_in = naga::keywords::wgsl::BUILTIN_IDENTIFIERS.iter().copied();
    let built_in = Vec::from_iter(library.chain(built_in));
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
