//! Which names a binding or a param may have.

use unicode_ident::{is_xid_continue, is_xid_start};

use super::Errors;
use super::fields::Fields;
use crate::error::excerpt;
use crate::{NameProblem, Position, SchemaErrorKind, TextureAccess, TextureFormat};

/// Stands in for a name that is missing. It is no identifier, so no real name equals it.
pub(super) const UNNAMED: &str = "(unnamed)";

/// WGSL's keywords and reserved words.
const RESERVED: &str = include_str!("reserved.txt");

/// Predeclared names that declarations, accessors and bodies are written with, apart from vectors,
/// matrices and texel formats. Other built-in functions may be shadowed.
const PREDECLARED: &str = include_str!("predeclared.txt");

/// The `name` of a binding or a param, and where it stands.
pub(super) fn read(
    fields: &Fields<'_>,
    noun: &'static str,
    check: fn(&str) -> Result<(), NameProblem>,
    errors: &mut Errors,
) -> (String, Position) {
    if !fields.mentions("name") {
        errors.push(SchemaErrorKind::MissingName(noun).at(fields.position));
    }
    let Some(field) = fields.get("name") else {
        return (UNNAMED.into(), fields.position);
    };
    let name = field.text("a WGSL identifier", errors);
    if let Some(name) = name
        && let Err(problem) = check(name)
    {
        let name = excerpt(name);
        errors.push(SchemaErrorKind::BadName { name, problem }.at(field.position()));
    }
    (name.unwrap_or(UNNAMED).into(), field.position())
}

/// A binding is declared at module scope, where it hides whatever else has its name.
pub(super) fn check_binding(name: &str) -> Result<(), NameProblem> {
    check_param(name)?;
    match name {
        "main" => Err(NameProblem::EntryPoint),
        // Its accessors would be `zero_get` and so on.
        "zero" => Err(NameProblem::Engine),
        _ if is_listed(PREDECLARED, name) || is_vector_or_matrix(name) || is_texel_format(name) => {
            Err(NameProblem::Predeclared)
        }
        _ => Ok(()),
    }
}

/// A param is a struct member, which hides nothing.
pub(super) fn check_param(name: &str) -> Result<(), NameProblem> {
    check_identifier(name)?;
    let before_capital = |prefix| {
        name.strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    if name.starts_with("zero_") || before_capital("zero") || before_capital("Zero") {
        return Err(NameProblem::Engine);
    }
    Ok(())
}

pub(super) fn check_identifier(name: &str) -> Result<(), NameProblem> {
    if !name.starts_with(|c| c == '_' || is_xid_start(c)) {
        Err(NameProblem::Start)
    } else if let Some(c) = name.chars().find(|&c| !is_xid_continue(c)) {
        Err(NameProblem::Character(c))
    } else if name == "_" || name.starts_with("__") {
        Err(NameProblem::Underscores)
    } else if is_listed(RESERVED, name) {
        Err(NameProblem::Reserved)
    } else {
        Ok(())
    }
}

/// `vec3`, `mat4x4`, and their short forms such as `vec3f`.
pub(super) fn is_vector_or_matrix(name: &str) -> bool {
    match name.as_bytes() {
        [b'v', b'e', b'c', b'2'..=b'4', rest @ ..] => {
            matches!(rest, b"" | b"f" | b"h" | b"i" | b"u")
        }
        [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4', rest @ ..] => {
            matches!(rest, b"" | b"f" | b"h")
        }
        _ => false,
    }
}

fn is_listed(words: &str, name: &str) -> bool {
    words.split_ascii_whitespace().any(|word| word == name)
}

fn is_texel_format(name: &str) -> bool {
    TextureFormat::allowing(TextureAccess::Write).any(|format| format.wgsl() == name)
}
