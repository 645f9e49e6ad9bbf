//! `compute test`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use compute::assets::images::ExpectedPictures;
use compute::gpu::{KernelTuning, Limits, NoticeKind};
use compute::luau::sandbox::{FileModules, ModuleSource};
use compute::{FileStore, Runtime};

use crate::adapter::AdapterArgs;
use crate::asset_paths::{home_of, is_bulk, is_script};
use crate::error::{CommandError, Result, failed, wrong_call, wrong_path};
use crate::pack::Manifest;
use crate::watchdog::{self, Watchdog};
use crate::{script_host, signals, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Test files, or folders to search for *.test.luau and *.test.lua at any depth
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A folder to search for assets; may be repeated [default: each test's folder, or the one
    /// above if it is called `tests`]
    #[arg(long, value_name = "DIR")]
    assets: Vec<PathBuf>,
    #[command(flatten)]
    adapter: AdapterArgs,
    /// Fail a file that takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = watchdog::seconds)]
    timeout: Option<Duration>,
    /// Run each test that passes once more, unchecked, with every launch on a tuned program
    #[arg(long)]
    tuned: bool,
    /// Accept each picture that `expect.picture` finds missing or different
    #[arg(long)]
    update: bool,
}

pub(crate) fn execute(args: &Args) -> Result<()> {
    let files = find(&args.paths)?;
    let mut failures = 0;
    for file in &files {
        if let Some(reason) = signals::received() {
            return Err(failed(reason));
        }
        let start = Instant::now();
        let mut checked = Limits::default();
        checked.checked = true;
        let pictures = Arc::new(script_host::pictures(file).updating(args.update));
        let outcome = run(file, args, checked, pictures.clone());
        for path in pictures.updated() {
            terminal::print(format_args!("updated {}", path.replace('\n', "\\n")))?;
        }
        let mut problems = outcome?.problems;
        let mut tuned_dispatches = String::new();
        // Checked mode turns tuning off, and `zero_assert` needs it, so neither run can stand for both.
        if args.tuned && problems.is_empty() {
            let mut tuned = Limits::default();
            tuned.kernel_tuning = KernelTuning::Always;
            // Tuned programs are held to the pictures of the first run, and never replace them.
            let outcome = run(file, args, tuned, Arc::new(script_host::pictures(file)))?;
            tuned_dispatches = format!(", {} tuned", outcome.tuned_dispatches);
            let found = outcome.problems.into_iter();
            problems.extend(found.map(|problem| format!("with tuned programs: {problem}")));
        }
        let verdict = if problems.is_empty() { "ok  " } else { "FAIL" };
        let seconds = start.elapsed().as_secs_f64();
        // A name must not be able to pass for a result of its own.
        let name = file.to_string_lossy().replace('\n', "\\n");
        terminal::print(format_args!(
            "{verdict} {name} ({seconds:.2} s{tuned_dispatches})"
        ))?;
        for line in problems.iter().flat_map(|problem| problem.lines()) {
            terminal::print(format_args!("     {line}"))?;
        }
        failures += usize::from(!problems.is_empty());
    }
    let passes = files.len() - failures;
    terminal::print(format_args!("{passes} passed, {failures} failed"))?;
    if failures > 0 {
        return Err(CommandError::Reported);
    }
    Ok(())
}

/// How one run of a test went.
struct Outcome {
    problems: Vec<String>,
    tuned_dispatches: u64,
}

/// Runs one test. An error is one that no other test would escape.
fn run(
    file: &Path,
    args: &Args,
    limits: Limits,
    pictures: Arc<ExpectedPictures>,
) -> Result<Outcome> {
    let home = home_of(file);
    let roots = match &args.assets[..] {
        [] => std::slice::from_ref(&home),
        given => given,
    };
    let store = FileStore::open(roots).map_err(wrong_call)?;
    let modules = FileModules::new([roots, std::slice::from_ref(&home)].concat());
    let path = file.to_string_lossy();
    let source = match modules.read(&path) {
        Ok(source) => source,
        Err(error) => {
            return Ok(Outcome {
                problems: vec![error.to_string()],
                tuned_dispatches: 0,
            });
        }
    };
    let mut runner = script_host::open(args.adapter.open(limits)?, Arc::new(store), modules)?;
    runner.host().runtime().set_expected_pictures(pictures);
    let start_watchdog = |timeout| Watchdog::start(timeout, runner.sandbox().interrupter());
    let watchdog = args.timeout.map(start_watchdog).transpose()?;
    let started = runner.start(&path, &source, &[]);
    let problems = match started.and_then(|()| runner.finish(0)) {
        Ok(()) => {
            let stuck = runner.sandbox().unfinished_at().into_iter();
            stuck
                .map(|at| format!("{at}: nothing resumed the test here, so the rest never ran"))
                .chain(script_host::failures(runner.host().runtime(), true))
                .chain(script_host::unchecked(runner.host().runtime()))
                .chain(untuned(runner.host().runtime()))
                .collect()
        }
        Err(error) if signals::received().is_some() => {
            // Said before the runner is dropped, which waits for the GPU.
            terminal::tell(format_args!("error: {error}"));
            return Err(CommandError::Reported);
        }
        Err(error) => {
            runner.collect_messages_after(&error);
            vec![error.to_string()]
        }
    };
    let tuned_dispatches = runner.host().gpu().renderer().stats().tuned_dispatches;
    // This waits for the GPU, so it is under the time limit too.
    drop(runner);
    watchdog.inspect(Watchdog::cancel);
    Ok(Outcome {
        problems,
        tuned_dispatches,
    })
}

/// The tuned programs that could not be built, which the test has therefore not run.
fn untuned(runtime: &Runtime) -> impl Iterator<Item = String> {
    let notices = runtime.client().take_notices().into_iter();
    notices
        .filter(|it| it.kind == NoticeKind::Untuned)
        .map(|it| it.to_string())
}

/// Each test once, in the order of the paths and then of their names.
fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let known = files.len();
        let metadata = fs::metadata(path).map_err(|error| wrong_path(path, error))?;
        if metadata.is_dir() {
            search(path, &mut files).map_err(|error| wrong_path(path, error))?;
        } else if is_test(path) {
            files.push(path.clone());
        }
        if files.len() == known {
            let problem = "no test here; a test's name ends in `.test.luau`";
            return Err(wrong_path(path, problem));
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(fs::canonicalize(file).unwrap_or_else(|_| file.clone())));
    Ok(files)
}

/// Adds the tests under `folder`, skipping hidden names, build output, packs and linked folders.
fn search(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (name, path) = (entry.file_name(), entry.path());
        if is_bulk(&name) {
            continue;
        }
        if !entry.file_type()?.is_dir() {
            files.extend(Some(path).filter(|path| is_test(path)));
        } else if !matches!(Manifest::read(&path), Ok(Some(_))) {
            search(&path, files)?;
        }
    }
    Ok(())
}

fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_ascii_lowercase();
    is_script(path) && stem.as_encoded_bytes().ends_with(b".test")
}
