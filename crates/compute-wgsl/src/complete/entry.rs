//! Which entry point of a complete shader runs.

use compute_schema::text::truncate;
use naga::ShaderStage;

use crate::Diagnostic;
use crate::explain::Subject;
use crate::interface::ENTRY_POINT;

/// The requested one, else `main`, else the only one.
pub(super) fn choose<'a>(
    subject: &Subject<'a>,
    requested: Option<&str>,
) -> Result<&'a str, Diagnostic> {
    let candidates: Vec<&str> = (subject.module.entry_points.iter())
        .filter(|entry| entry.stage == ShaderStage::Compute)
        .map(|entry| entry.name.as_str())
        .collect();
    let wanted = requested.unwrap_or(ENTRY_POINT);
    let found = candidates.iter().find(|&&name| name == wanted);
    if let (Some(&name), ..) | (None, None, &[name]) = (found, requested, &candidates[..]) {
        return Ok(name);
    }

    let syntax = subject.syntax;
    let at = |name: &str, message: String| match syntax.declaration(name) {
        Some(declaration) => syntax.error_at(declaration.anchor(), message),
        None => Diagnostic::whole_file(syntax.source.main(), message),
    };
    let shown = truncate(wanted, 80);
    let error = match (requested, candidates.get(1)) {
        (None, Some(second)) => at(
            second,
            "the shader has several compute entry points and none is `main`, so one must be named"
                .to_owned(),
        ),
        _ if syntax.declaration(wanted).is_some() => {
            at(wanted, format!("`{shown}` is not a `@compute` function"))
        }
        (Some(_), _) => at(wanted, format!("the shader has no entry point `{shown}`")),
        (None, None) => at(wanted, "the shader has no compute entry point".to_owned()),
    };
    Err(error.with_note(if candidates.is_empty() {
        "a compute shader starts at `@compute @workgroup_size(64) fn main() { ... }`".to_owned()
    } else {
        format!(
            "its compute entry points: `{}`",
            truncate(&candidates.join("`, `"), 400)
        )
    }))
}
