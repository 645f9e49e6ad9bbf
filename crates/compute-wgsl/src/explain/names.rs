//! What to say about a name that nothing declares.

use compute_schema::{BindingKind, nearest};

use super::Context;
use crate::Diagnostic;
use crate::diagnostic::abridge;
use crate::map::Origin;
use crate::syntax::Meaning;

pub(super) fn unknown_identifier(context: &Context<'_>, token: usize) -> Diagnostic {
    let syntax = context.syntax;
    let (name, quoted) = (syntax.text_at(token), syntax.quote(token));
    if let Some(Origin::Quoted(_)) = syntax.source.origin(syntax.tokens[token].start) {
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
                format!("`element` names {quoted}, which is not declared"),
            )
            .with_note(note);
    }
    if let Some(error) = missing_accessor(context, token) {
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
    let params = &context.generated.shader.schema().params;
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
                abridge(&names.join("`, `"), 400)
            )
        });
    Some(
        syntax
            .error_at(token, format!("unknown param {}", syntax.quote(token)))
            .with_note(note),
    )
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
            .schema()
            .params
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
