//! Which entry point of a complete shader runs.

use naga::ShaderStage;

use crate::parse::Parsed;
use crate::source::ENTRY_POINT;
use crate::text::{Diagnostic, quote, quote_all};
use crate::validate::HOW_TO_START;

/// The requested one, else `main`, else the only one.
pub(crate) fn choose_entry_point<'a>(
    parsed: &Parsed<'a>,
    requested: Option<&str>,
) -> Result<&'a str, Diagnostic> {
    let candidates: Vec<&str> = parsed
        .module
        .entry_points
        .iter()
        .filter(|entry| entry.stage == ShaderStage::Compute)
        .map(|entry| entry.name.as_str())
        .collect();
    let wanted = requested.unwrap_or(ENTRY_POINT);
    let found = candidates.iter().find(|&&name| name == wanted);
    if let (Some(&name), ..) | (None, None, &[name]) = (found, requested, &candidates[..]) {
        return Ok(name);
    }

    let syntax = parsed.syntax;
    let shown = quote(wanted);
    let (name, message) = match (requested, candidates.get(1)) {
        (None, Some(&second)) => (
            second,
            "the shader has several compute entry points and none is `main`, so one must be named"
                .to_owned(),
        ),
        _ if syntax.declaration(wanted).is_some() => {
            (wanted, format!("{shown} is not a `@compute` function"))
        }
        (Some(_), _) => (wanted, format!("the shader has no entry point {shown}")),
        (None, None) => (wanted, "the shader has no compute entry point".to_owned()),
    };
    let note = match candidates[..] {
        [] => HOW_TO_START.to_owned(),
        _ => format!("its compute entry points: {}", quote_all(&candidates)),
    };
    Err(syntax.error_at_name(name, message).with_note(note))
}
