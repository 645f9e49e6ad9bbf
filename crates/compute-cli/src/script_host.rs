//! The headless runtime that `run` and `test` give a script.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use compute::luau::Runner;
use compute::luau::sandbox::{FileModules, Interrupter, Options};
use compute::runtime::OutputFolder;
use compute::{Builder, FileStore, Runtime};

use crate::adapter::{self, AdapterArgs};
use crate::failure::{FAILED, Failure};
use crate::progress::Progress;
use crate::rasterizer::Rasterizer;
use crate::{signals, terminal};

pub(crate) fn open(
    store: Arc<FileStore>,
    modules: FileModules,
    adapter: &AdapterArgs,
    checked: bool,
    memory_budget: Option<u64>,
) -> Result<Runner, Failure> {
    let mut limits = compute::gpu::Limits::default();
    limits.memory_budget = memory_budget;
    let host = Builder::new()
        .store(store)
        .gpu_limits(limits)
        .checked(checked)
        .headless(adapter.options())
        .map_err(adapter::unusable)?;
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
    let options = (Options::default().print(print))
        .progress(move |share, label| progress.borrow_mut().show(share, label));
    let runner =
        Runner::new(host, modules, options).map_err(|error| Failure::new(FAILED, error))?;
    interrupter.get_or_init(|| runner.sandbox().interrupter());
    signals::stop_on_signal(runner.sandbox().interrupter())
        .map_err(|error| Failure::new(FAILED, format_args!("cannot listen for Ctrl-C: {error}")))?;
    Ok(runner)
}

/// A line for each target whose latest dispatch failed.
pub(crate) fn still_failing(runtime: &Runtime) -> Vec<String> {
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
