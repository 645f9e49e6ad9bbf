//! `compute check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use compute::runtime::assets::{
    AssetStore, FileStore, Library, Limits, Report, ResolveError, check, write_missing_sidecars,
};
use compute::wgsl::{Diagnostic, SourceFile};
use serde_json::{Value, json};

use crate::asset_paths::{RootArgs, Target};
use crate::failure::{FAILED, Failure, WRONG_CALL};
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders to search, .computeShader folders, files in them, or .shader files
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
        let problem = why_no_shader(&store, target)?;
        errors.extend(problem.map(|problem| error_about(path, &problem)));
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

fn why_no_shader(store: &FileStore, target: &Target) -> Result<Option<String>, Failure> {
    if target.identity.is_some() && !target.folder.is_file() {
        return Ok(None);
    }
    let narrowed = (store.clone().only_under([&target.folder]))
        .map_err(|error| Failure::new(WRONG_CALL, error))?;
    if narrowed.shader_folders().iter().any(Result::is_ok) {
        return Ok(None);
    }
    let library = Library::new(Arc::new(narrowed), Limits::default());
    let is_builtin = |identity: &Arc<str>| identity.starts_with("@builtin::");
    Ok(
        match target
            .identity
            .as_ref()
            .map(|identity| library.find(identity))
        {
            Some(Err(ResolveError::NotCompute { reason, .. })) => {
                Some(format!("this is not a compute shader: {reason}"))
            }
            _ => (library.identities().iter().all(is_builtin)).then(|| {
                "no .computeShader folder, and no .shader file for compute, is under this path"
                    .into()
            }),
        },
    )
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
