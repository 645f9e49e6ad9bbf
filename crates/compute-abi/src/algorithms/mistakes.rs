//! Words the mistakes in an expression for its author, who never sees the text around it.

use compute_schema::text::truncate;
use compute_schema::{Position, nearest};
use compute_wgsl::{Diagnostic, SourceFile};

use super::element::STRUCT_PREFIX;

/// The source parameter that stands for an expression while the expression is checked.
pub(super) const PLACEHOLDER: &str = "THE_AUTHORS_EXPRESSION";

/// A note with one of these is about the shader around the expression.
const OUR_NAMES: [&str; 7] = [
    "shader.wgsl",
    "bindings.yaml",
    "authors_expression",
    "authors_value",
    "`main`",
    "`Element`",
    "`Given`",
];

/// An error of the shader around an expression, at its place in `file`, which is the expression.
pub(super) fn in_authors_text(file: &SourceFile, original: &Diagnostic) -> Diagnostic {
    if let Some(expected) = original.message.strip_suffix("found `;`") {
        let end = position_of(file, file.text.trim_end().len());
        return Diagnostic::new(file, end, format!("{expected}but the text ends here"));
    }
    let mut error = original.clone();
    if !original.file.contains(PLACEHOLDER) {
        error = Diagnostic::new(file, Position::START, "");
        error.length = file.text.chars().take_while(|&c| c != '\n').count().max(1) as u32;
    }
    let restyle = |text: &String| {
        text.replace(&format!("<{PLACEHOLDER}>"), &file.path)
            .replace(STRUCT_PREFIX, "")
            .replace("expected `;`", "expected an operator or the end")
    };
    let is_authors = |note: &&String| !OUR_NAMES.iter().any(|name| note.contains(name));
    error.file = file.path.clone();
    error.message = restyle(&original.message);
    error.notes = original
        .notes
        .iter()
        .filter(is_authors)
        .map(restyle)
        .collect();
    error
}

/// Tells what an unknown name may have meant. `params` and `fields` are paths, such as `v.life`.
pub(super) fn with_nearest_name(
    file: &SourceFile,
    mut error: Diagnostic,
    params: &[String],
    fields: &[String],
) -> Diagnostic {
    let line = file.text.lines().nth(error.line.saturating_sub(1) as usize);
    let mut chars = line.unwrap_or_default().chars();
    let before = String::from_iter(chars.by_ref().take(error.column.saturating_sub(1) as usize));
    let name = String::from_iter(chars.take(error.length as usize));
    let shown = truncate(&name, 80);
    if error.message.starts_with("invalid field accessor") {
        let owner = before.trim_end().trim_end_matches('.').trim_end();
        if owner.rsplit(|c| !is_in_word(c)).next() == Some("params") {
            error.message = format!("unknown param `{shown}`");
            error.notes = vec![suggest(&name, params)];
        } else if !fields.is_empty() {
            error.message = format!("unknown field `{shown}`");
            error.notes = vec![suggest(&name, fields)];
        }
    } else if error.message == "unknown identifier `params`" {
        error.notes = vec!["the call was given no `params`".to_owned()];
    } else if error.message.starts_with("unknown identifier")
        && let Some(path) = params.iter().chain(fields).find(|it| last_name(it) == name)
    {
        error.notes = vec![format!("did you mean `{path}`?")];
    }
    error
}

/// Refuses what would end the expression's statement, and the functions that only a shader has.
pub(super) fn check_words(file: &SourceFile) -> Result<(), Diagnostic> {
    let error = |at, message: &str| Err(Diagnostic::new(file, position_of(file, at), message));
    if let Some(at) = file.text.find(';') {
        return error(at, "an expression cannot hold a `;`");
    }
    for (at, _) in file.text.match_indices("zero_") {
        let before = &file.text[..at];
        if !before.ends_with(is_in_word) && !before.trim_end().ends_with('.') {
            return error(at, "the `zero_` functions are only for shaders");
        }
    }
    Ok(())
}

pub(super) fn is_in_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

fn position_of(file: &SourceFile, offset: usize) -> Position {
    let lines = Vec::from_iter(file.text[..offset].split('\n'));
    Position {
        line: lines.len() as u32,
        column: lines.last().map_or(0, |it| it.chars().count()) as u32 + 1,
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// The path whose last name is nearest to `name`, or else all the paths.
fn suggest(name: &str, paths: &[String]) -> String {
    let near = nearest(name, paths.iter().map(|path| last_name(path)));
    match paths.iter().find(|path| Some(last_name(path)) == near) {
        Some(path) => format!("did you mean `{path}`?"),
        None => format!("known: {}", truncate(&paths.join(", "), 400)),
    }
}
