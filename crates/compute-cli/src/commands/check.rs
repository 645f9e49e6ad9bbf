//! `compute check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use compute::runtime::assets::{
    AssetStore, FileStore, Library, Limits, Report, check, write_missing_sidecars,
};
use compute::wgsl::{Diagnostic, SourceFile};
use serde_json::{Value, json};

use crate::asset_paths::{RootArgs, Target};
use crate::failure::{FAILED, Failure, WRONG_CALL};
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders to search, .computeShader folders, or files in them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one JSON object on stdout, for editors
    #[arg(long)]
    json: bool,
    /// Write missing .meta files first
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    roots: RootArgs,
}

pub(crate) fn execute(args: &Args) -> Result<(), Failure> {
    let targets: Vec<Target> = (args.paths.iter())
        .map(|path| Target::of(path))
        .collect::<Result<_, _>>()?;
    let store = args.roots.open(&targets)?;

    let mut errors = Vec::new();
    for (path, target) in args.paths.iter().zip(&targets) {
        if holds_no_shader(&store, target)? {
            errors.push(error_about(
                path,
                "no .computeShader folder is under this path",
            ));
        }
    }
    let mut written = Vec::new();
    if args.fix {
        for outcome in write_missing_sidecars(&store) {
            match outcome {
                Ok(path) => written.push(path),
                Err(error) => {
                    let message = format!("cannot write this sidecar: {}", error.problem);
                    errors.push(error_about(Path::new(&error.path), &message));
                }
            }
        }
    }

    let mut report = check(&Library::new(Arc::new(store), Limits::default()));
    report.errors.extend(errors);
    if args.json {
        terminal::print(as_json(&report, &written))?;
    } else {
        print_for_people(&report, &written)?;
    }
    if report.errors.is_empty() {
        Ok(())
    } else {
        Err(Failure::already_told(FAILED))
    }
}

fn holds_no_shader(store: &FileStore, target: &Target) -> Result<bool, Failure> {
    if target.identity.is_some() {
        return Ok(false);
    }
    let narrowed = (store.clone().only_under([&target.folder]))
        .map_err(|error| Failure::new(WRONG_CALL, error))?;
    Ok(!narrowed.shader_folders().iter().any(Result::is_ok))
}

fn error_about(path: &Path, message: &str) -> Diagnostic {
    Diagnostic::whole_file(&SourceFile::new(path.to_string_lossy(), ""), message)
}

fn print_for_people(report: &Report, written: &[String]) -> Result<(), Failure> {
    for path in written {
        terminal::print(format_args!("wrote {path}"))?;
    }
    report.warnings.iter().for_each(terminal::tell);
    report.errors.iter().for_each(terminal::tell);

    let count = |number: usize, noun: &str| {
        format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
    };
    terminal::print(format_args!(
        "checked {}: {}, {}",
        count(report.shaders.len(), "shader"),
        count(report.errors.len(), "error"),
        count(report.warnings.len(), "warning"),
    ))
}

/// Errors and warnings take one shape, so that an editor needs one reader for both.
fn as_json(report: &Report, written: &[String]) -> Value {
    let row = |severity: &str, diagnostic: &Diagnostic| {
        json!({
            "severity": severity,
            "file": diagnostic.file,
            "line": diagnostic.line,
            "column": diagnostic.column,
            "length": diagnostic.length,
            "message": diagnostic.message,
            "notes": diagnostic.notes,
        })
    };
    let errors = report.errors.iter().map(|error| row("error", error));
    let warnings = (report.warnings.iter()).map(|warning| {
        row(
            "warning",
            &error_about(Path::new(&*warning.path), &warning.message),
        )
    });
    json!({
        "ok": report.errors.is_empty(),
        "shaders": report.shaders,
        "diagnostics": errors.chain(warnings).collect::<Vec<_>>(),
        "written": written,
    })
}
