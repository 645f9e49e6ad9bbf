//! Turns what `compute check` says of one shader into the protocol's diagnostics.

use std::path::Path;

use compute_assets::{AssetStore, check};
use compute_schema::Position;
use compute_schema::text::{Escape, escape};
use gen_lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Uri};

use crate::document::{Documents, Role};
use crate::workspace::{RootsError, ShaderFiles};

/// A diagnostic, and the file that it is in.
pub(crate) type Finding = (Uri, Diagnostic);

/// Checks a shader. What is said of a folder or of a missing file goes on the shader's first line.
pub(crate) fn of_shader(files: &ShaderFiles) -> Vec<Finding> {
    let (report, store) = (check(&files.library), &files.store);
    let own = files
        .asset
        .iter()
        .flat_map(|it| files.library.own_files(it));
    let main = files
        .asset
        .iter()
        .flat_map(|it| files.library.main_file(it));
    let first_line = |path: String| store.location(&path, Position::START, usize::MAX / 2);
    let home = main.chain(own).find_map(first_line);
    let home = home.as_ref();

    let mut findings = Vec::new();
    let mut elsewhere = Vec::new();
    for error in &report.errors {
        let start = Position {
            line: error.line,
            column: error.column,
        };
        let location = store.location(&error.file, start, error.length as usize);
        let Some(location) = location.or_else(|| home.cloned()) else {
            continue;
        };
        let lines = std::iter::once(&error.message).chain(&error.notes);
        let message = Vec::from_iter(lines.map(|line| escape(line, Escape::Line))).join("\n");
        let (uri, mut diagnostic) = finding(&location, DiagnosticSeverity::Error, &message);
        if let Some(home) = home.filter(|home| home.uri != uri) {
            diagnostic.related_information = related(home, "checked with this shader");
            elsewhere.push((error, location));
        }
        findings.push((uri, diagnostic));
    }
    let Some(home) = home else {
        return findings;
    };
    // A file with no mark in it would pass for a shader that compiles.
    if let [(first, location), ..] = &elsewhere[..]
        && elsewhere.len() == findings.len()
    {
        let file = store.relative(&first.file);
        let message = format!("{file}:{} has an error: {}", first.line, first.message);
        let message = escape(&message, Escape::Line);
        let (uri, mut diagnostic) = finding(home, DiagnosticSeverity::Information, &message);
        diagnostic.related_information = related(location, "the error");
        findings.push((uri, diagnostic));
    }
    let warnings = report
        .warnings
        .iter()
        .map(|it| escape(&it.message, Escape::Line));
    findings.extend(warnings.map(|message| finding(home, DiagnosticSeverity::Warning, &message)));
    findings
}

/// Says in a shader's open files why it cannot be checked.
pub(crate) fn unchecked(documents: &Documents, shader: &Path, error: &RootsError) -> Vec<Finding> {
    let (severity, message) = match shader.exists() {
        true => (DiagnosticSeverity::Error, format!("not checked: {error}")),
        false => (
            DiagnosticSeverity::Information,
            "not checked until it is saved".to_owned(),
        ),
    };
    let own = documents
        .all()
        .filter(|it| it.shader.as_deref() == Some(shader) && it.role != Role::Other);
    let starts = own.map(|it| Location::new(it.uri.clone(), it.text.range(Position::START, 1)));
    starts
        .map(|start| finding(&start, severity, &escape(&message, Escape::Line)))
        .collect()
}

fn finding(location: &Location, severity: DiagnosticSeverity, message: &str) -> Finding {
    let diagnostic = Diagnostic {
        range: location.range,
        severity: Some(severity),
        source: Some("compute".to_owned()),
        message: message.to_owned().into(),
        ..Diagnostic::default()
    };
    (location.uri.clone(), diagnostic)
}

fn related(location: &Location, message: &str) -> Option<Vec<DiagnosticRelatedInformation>> {
    Some(vec![DiagnosticRelatedInformation {
        location: location.clone(),
        message: message.to_owned(),
    }])
}
