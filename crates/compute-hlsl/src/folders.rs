//! Compiles a folder's texts on all cores, and reports on them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use crate::compilers::{Compiler, Source};

/// One compile of one file.
struct Outcome<'a> {
    path: &'a Path,
    compiler: Compiler,
    time: Duration,
    error: Option<String>,
}

/// Compiles each distinct text in `folder`, prints the errors and a summary, and counts the errors.
pub(crate) fn compile(folder: &Path) -> io::Result<usize> {
    let mut texts = BTreeMap::<String, PathBuf>::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        texts.insert(fs::read_to_string(&path)?, path);
    }
    let mut jobs = Vec::new();
    for (text, path) in &texts {
        let source = Source::parse(text)
            .ok_or_else(|| io::Error::other(format!("{} has no header line", path.display())))?;
        jobs.extend(source.compilers().iter().map(|&it| (it, source, path)));
    }

    let (jobs, outcomes) = (Mutex::new(jobs), Mutex::new(Vec::new()));
    let next = || jobs.lock().unwrap().pop();
    let work = || {
        while let Some((compiler, source, path)) = next() {
            let start = Instant::now();
            let error = compiler.compile(source).err();
            let outcome = Outcome {
                path,
                compiler,
                time: start.elapsed(),
                error,
            };
            outcomes.lock().unwrap().push(outcome);
        }
    };
    let cores = thread::available_parallelism()?.get();
    thread::scope(|scope| {
        for _ in 0..cores {
            scope.spawn(work);
        }
    });
    Ok(report(folder, &outcomes.into_inner().unwrap()))
}

fn report(folder: &Path, outcomes: &[Outcome<'_>]) -> usize {
    let mut failures = 0;
    for outcome in outcomes {
        if let Some(error) = &outcome.error {
            let (compiler, path) = (outcome.compiler, outcome.path.display());
            eprintln!("error: {compiler} refuses {path}:\n{error}");
            failures += 1;
        }
    }
    for compiler in [Compiler::Fxc, Compiler::Dxc] {
        let own = || outcomes.iter().filter(|it| it.compiler == compiler);
        if let Some(slowest) = own().max_by_key(|it| it.time) {
            println!(
                "{}: {compiler} took {:.1?} for {} texts, and at most {:.1?}, for {}",
                folder.file_name().unwrap_or_default().display(),
                own().map(|it| it.time).sum::<Duration>(),
                own().count(),
                slowest.time,
                slowest.path.file_name().unwrap_or_default().display(),
            );
        }
    }
    failures
}
