//! `compute check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use compute::runtime::assets::{
    AssetStore, FileStore, Library, Limits, Report, ResolveError, check, write_missing_sidecars,
};
use compute::wgsl::{Diagnostic, Profile, SourceFile, Verdict};
use serde::Serialize;
use serde_json::{Value, json};

use crate::asset_paths::{RootArgs, Target};
use crate::error::{CommandError, Result, wrong_call};
use crate::terminal::{self, counted};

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
    /// Say which tuning passes apply to each entry point, and why the others do not
    #[arg(long)]
    tuning: bool,
    #[command(flatten)]
    roots: RootArgs,
}

pub(crate) fn execute(args: &Args) -> Result<()> {
    let targets: Vec<Target> = Result::from_iter(args.paths.iter().map(|path| Target::of(path)))?;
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

    let library = Library::new(Arc::new(store), Limits::default());
    let mut report = check(&library);
    report.errors.extend(errors);
    let sound = report.shaders.iter().filter(|it| args.tuning && it.ok);
    let tuning = Vec::from_iter(sound.flat_map(|it| survey(&library, &it.identity)));
    if args.json {
        let mut json = as_json(&report, &written);
        if args.tuning {
            json["tuning"] = json!(tuning);
        }
        terminal::print(json)?;
    } else {
        tuning.iter().try_for_each(EntryTuning::print)?;
        print_for_people(&report, &written)?;
    }
    if !report.errors.is_empty() {
        return Err(CommandError::Reported);
    }
    Ok(())
}

/// What tuning makes of one entry point.
#[derive(Serialize)]
struct EntryTuning {
    identity: Arc<str>,
    entry: String,
    passes: Vec<Verdict>,
}

/// Surveys each entry point of a shader that compiles, under its default choices.
fn survey(library: &Library, identity: &Arc<str>) -> Vec<EntryTuning> {
    let Some(shader) = (library.find(identity).ok()).and_then(|it| library.load(&it).shader.ok())
    else {
        return Vec::new();
    };
    let of_entry = |entry: &String| {
        let shader = shader.with_entry(entry).ok()?.with_trial_overrides();
        let survey = shader
            .compile(&Profile::portable())
            .ok()?
            .tuner
            .survey()
            .ok()?;
        Some(EntryTuning {
            identity: identity.clone(),
            entry: entry.clone(),
            passes: survey.verdicts,
        })
    };
    shader.entry_points().iter().filter_map(of_entry).collect()
}

impl EntryTuning {
    fn print(&self) -> Result<()> {
        terminal::print(format_args!(
            "tuning of {} ({}):",
            self.identity, self.entry
        ))?;
        for Verdict {
            pass,
            applies,
            detail,
            ..
        } in &self.passes
        {
            let applies = if *applies { "yes" } else { "no" };
            terminal::print(format_args!("  {pass:<12} {applies:<4} {detail}"))?;
        }
        Ok(())
    }
}

fn why_no_shader(store: &FileStore, target: &Target) -> Result<Option<String>> {
    if target.identity.is_some() && !target.folder.is_file() {
        return Ok(None);
    }
    let narrowed = store.clone().only_under([&target.folder]);
    let narrowed = narrowed.map_err(wrong_call)?;
    if narrowed.shader_folders().iter().any(Result::is_ok) {
        return Ok(None);
    }
    let library = Library::new(Arc::new(narrowed), Limits::default());
    if let Some(identity) = &target.identity
        && let Err(ResolveError::NotCompute { reason, .. }) = library.find(identity)
    {
        return Ok(Some(format!("this is not a compute shader: {reason}")));
    }
    let is_builtin = |identity: &Arc<str>| identity.starts_with("@builtin::");
    let is_empty = library.identities().iter().all(is_builtin);
    let problem = "no .computeShader folder, and no .shader file for compute, is under this path";
    Ok(is_empty.then(|| problem.into()))
}

fn error_about(path: &Path, message: &str) -> Diagnostic {
    Diagnostic::whole_file(&SourceFile::new(path.to_string_lossy(), ""), message)
}

fn print_for_people(report: &Report, written: &[String]) -> Result<()> {
    for path in written {
        terminal::print(format_args!("wrote {path}"))?;
    }
    report.warnings.iter().for_each(terminal::tell);
    report.errors.iter().for_each(terminal::tell);

    terminal::print(format_args!(
        "checked {}: {}, {}",
        counted(report.shaders.len() as u64, "shader"),
        counted(report.errors.len() as u64, "error"),
        counted(report.warnings.len() as u64, "warning"),
    ))
}

/// The report for editors. Errors and warnings take one shape, so one reader serves both.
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
    let warnings = report.warnings.iter().map(|warning| {
        let diagnostic = error_about(Path::new(&*warning.path), &warning.message);
        row("warning", &diagnostic)
    });
    json!({
        "ok": report.errors.is_empty(),
        "shaders": report.shaders,
        "diagnostics": errors.chain(warnings).collect::<Vec<_>>(),
        "written": written,
    })
}
