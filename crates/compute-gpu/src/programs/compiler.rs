//! Hands compiles to the workers, and takes their results back. A browser has no workers, and runs
//! each compile between frames.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use super::build::{BuildJob, Builder};
use super::built::{BuiltProgram, PipelineKey};
use super::state::Version;
use super::workers::Workers;
use crate::command::ProgramDesc;
use crate::device::{IS_BROWSER, catch_errors_later, run_future};
use crate::model::{CompileError, GpuError, Limits, ProgramId, TRACE_TARGET};
use crate::observe::SharedTuningReport;

pub(crate) struct CompileResult {
    pub(crate) program: ProgramId,
    pub(super) version: Version,
    pub(super) key: PipelineKey,
    pub(super) outcome: Result<BuiltProgram, CompileError>,
}

pub(crate) struct Compiler {
    builder: Arc<Builder>,
    workers: Workers,
    /// The threads that build tuned pipelines, so that no compile queues behind one.
    background: Workers,
    send_result: Sender<CompileResult>,
    results: Receiver<CompileResult>,
    unfinished: Arc<AtomicUsize>,
}

impl Compiler {
    pub(crate) fn new(device: &wgpu::Device, limits: &Limits) -> Self {
        let (send_result, results) = crossbeam_channel::unbounded();
        Self {
            builder: Arc::new(Builder::new(device, limits)),
            workers: Workers::new("compute-compiler"),
            background: Workers::new("compute-tuner"),
            send_result,
            results,
            unfinished: Arc::default(),
        }
    }

    /// Queues a compile, which a worker skips if `is_wanted` has turned false by then.
    pub(super) fn start(
        &mut self,
        desc: &Arc<ProgramDesc>,
        version: Version,
        key: PipelineKey,
        tuning: SharedTuningReport,
        is_wanted: impl FnOnce() -> bool + Send + 'static,
    ) {
        let stack_bytes = version.shader.body().limits().stack_bytes();
        let threads = self.unfinished.load(Ordering::Relaxed) + 1;
        let (program, results) = (desc.id, self.send_result.clone());
        let finish = move |version, key, outcome| {
            let _ = results.send(CompileResult {
                program,
                version,
                key,
                outcome,
            });
        };
        let refused = |reason: &str| Err(CompileError::Device(GpuError::refused(reason)));
        let stack_bytes = stack_bytes.max(compute_wgsl::COMPILE_STACK_BYTES);
        let queue = (!IS_BROWSER).then(|| self.workers.queue(stack_bytes, threads));
        let queue = match queue.transpose() {
            Ok(queue) => queue,
            Err(error) => {
                let reason = format!("no thread to compile on: {error}");
                return finish(version, key, refused(&reason));
            }
        };
        let background = || self.background.queue(stack_bytes, 1).ok();
        let job = BuildJob {
            desc: desc.clone(),
            version,
            key,
            background: self.builder.tunes().then(background).flatten(),
            tuning,
        };
        let builder = self.builder.clone();
        let unfinished = self.unfinished.clone();
        unfinished.fetch_add(1, Ordering::Relaxed);
        let compile = async move {
            let build = || {
                let (shader, entry) = (&*job.desc.identity, job.version.shader.entry_point());
                tracing::trace_span!(target: TRACE_TARGET, "compile", shader, entry)
                    .in_scope(|| catch_unwind(AssertUnwindSafe(|| builder.build(&job))))
            };
            let built = is_wanted().then(|| catch_errors_later(builder.device(), build));
            if let Some((outcome, refusal)) = built {
                let outcome = match refusal.await {
                    Some(error) => Err(CompileError::Device(error)),
                    None => outcome.unwrap_or_else(|_| refused("its compiler crashed")),
                };
                unfinished.fetch_sub(1, Ordering::Relaxed);
                finish(job.version, job.key, outcome);
            } else {
                unfinished.fetch_sub(1, Ordering::Relaxed);
            }
        };
        match queue {
            // Cannot fail: the workers keep a receiver.
            Some(queue) => drop(queue.send(Box::new(|| run_future(compile)))),
            None => run_future(compile),
        }
    }

    pub(crate) fn has_results(&self) -> bool {
        !self.results.is_empty()
    }

    pub(crate) fn take_result(&self) -> Option<CompileResult> {
        self.results.try_recv().ok()
    }

    /// Sleeps until there is a result, if one is to come.
    pub(crate) fn wait(&self, timeout: Duration) {
        if !IS_BROWSER && self.unfinished.load(Ordering::Relaxed) > 0 {
            let mut select = crossbeam_channel::Select::new();
            select.recv(&self.results);
            let _ = select.ready_timeout(timeout);
        }
    }
}
