//! The headless runtime that `run`, `play` and `test` give a script.

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use compute::assets::images::ExpectedPictures;
use compute::gpu::Headless;
use compute::luau::Runner;
use compute::luau::sandbox::{Interrupter, ModuleSource, Options};
use compute::runtime::assets::OutputFolder;
use compute::{FileStore, HeadlessRuntime, Runtime};

use crate::asset_paths::{folder_of, home_of};
use crate::error::{Result, failed};
use crate::progress::Progress;
use crate::rasterizer::Rasterizer;
use crate::{signals, terminal};

/// Makes a runtime on `gpu`, and a sandbox that Ctrl-C interrupts.
pub(crate) fn open(
    gpu: Headless,
    store: Arc<FileStore>,
    modules: impl ModuleSource + 'static,
) -> Result<Runner> {
    let host = HeadlessRuntime::new(gpu, store, Default::default());
    host.runtime().set_output(Arc::new(OutputFolder::new(".")));
    host.runtime().scene().set_painter(Rasterizer::default());
    let interrupter = Rc::new(OnceCell::<Interrupter>::new());
    let script_to_stop = interrupter.clone();
    let print = move |line: &str| {
        // Otherwise a script that prints for ever would outlive a reader like `head`.
        if let (Err(error), Some(script)) =
            (terminal::print_script_line(line), script_to_stop.get())
        {
            script.interrupt(format!("cannot write to stdout: {error}"));
        }
    };
    let progress = RefCell::new(Progress::default());
    let options = Options::default()
        .print(print)
        .progress(move |share, label| progress.borrow_mut().show(share, label));
    let runner = Runner::new(host, modules, options).map_err(failed)?;
    interrupter.get_or_init(|| runner.sandbox().interrupter());
    signals::stop_on_signal(runner.sandbox().interrupter())
        .map_err(|error| failed(format_args!("cannot listen for Ctrl-C: {error}")))?;
    Ok(runner)
}

/// The pictures that a script expects. Their paths start at its folder, and stay in its home.
pub(crate) fn pictures(script: &Path) -> ExpectedPictures {
    let home = home_of(script);
    let folder = if home == folder_of(script) {
        ""
    } else {
        "tests"
    };
    ExpectedPictures::new(Arc::new(OutputFolder::new(home)), folder)
}

/// How many unseen failures are spelt out.
const SHOWN_FAILURES: usize = 8;

/// Why a script that has run to its end has failed all the same. With `is_strict`, a dispatch that
/// is still failing counts although the script has seen that.
pub(crate) fn failures(runtime: &Runtime, is_strict: bool) -> Vec<String> {
    let unseen = runtime.client().unseen_failures();
    let shown = unseen.iter().take(SHOWN_FAILURES);
    let mut lines = Vec::from_iter(shown.map(|it| format!("the script never saw that {it}")));
    if let Some(more @ 1..) = unseen.len().checked_sub(SHOWN_FAILURES) {
        lines.push(format!("and {more} more failures that it never saw"));
    }
    if is_strict {
        lines.extend(still_failing(runtime));
    }
    lines
}

/// A line for each shader whose assertions and bounds checks could not run.
pub(crate) fn unchecked(runtime: &Runtime) -> impl Iterator<Item = String> {
    let shaders = runtime.client().unchecked_shaders().into_iter();
    shaders.map(|(shader, reason)| {
        format!("the assertions and bounds checks of '{shader}' could not run: {reason}")
    })
}

/// A line for each target whose latest dispatch failed.
fn still_failing(runtime: &Runtime) -> Vec<String> {
    let failing = runtime.client().failing();
    let lines = failing.iter().map(|record| {
        let reason = record.last_error.as_ref().map(ToString::to_string);
        format!(
            "'{}' over [{}] is still failing: {}",
            record.shader,
            record.target,
            reason.unwrap_or_default()
        )
    });
    lines.collect()
}
