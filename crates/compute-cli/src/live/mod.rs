//! A script that starts again when it is saved, as under `--watch` and `play`.

mod sources;

use std::time::{Duration, Instant};

use compute::gpu::{LaunchError, StatusRecord, TRACE_TARGET};
use compute::luau::Runner;
use compute::luau::sandbox::{ScriptError, ScriptErrorKind};

use crate::error::{Result, failed};
use crate::terminal;
pub(crate) use sources::{Restart, Sources};

/// Holds a loop to 60 frames a second.
pub(crate) struct Pace(Instant);

impl Pace {
    pub(crate) const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

    pub(crate) fn new() -> Self {
        Self(Instant::now())
    }

    /// Sleeps until the next frame is due. A late frame is not made up for with a burst of quick ones.
    pub(crate) fn wait(&mut self) {
        let now = Instant::now();
        std::thread::sleep(self.0.saturating_duration_since(now));
        self.0 = self.0.max(now) + Self::FRAME;
    }
}

pub(crate) struct Live<'a> {
    pub(crate) runner: &'a mut Runner,
    pub(crate) sources: Sources,
    path: &'a str,
    arguments: &'a [String],
    /// The error for which the script waits for a save.
    pub(crate) failure: Option<String>,
    /// The runtime's reloads when the script failed or began badly. The mistake may be in a shader.
    reloads: u64,
    /// The targets that were failing when the script started, which it may never use again.
    inherited: Vec<StatusRecord>,
    /// The number of values that earlier starts have persisted.
    persisted: usize,
    opening: Opening,
}

/// What became of the launches with which the script began, which often fill its state.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Opening {
    Compiling,
    Ran,
    /// A shader had no program. What the script has persisted is not what it meant.
    Lost,
}

impl<'a> Live<'a> {
    /// The script starts in the first frame. `sources` must be the runner's modules.
    pub(crate) fn new(
        runner: &'a mut Runner,
        sources: Sources,
        path: &'a str,
        arguments: &'a [String],
    ) -> Result<Self> {
        let watched = sources.watch(runner.sandbox().interrupter());
        watched.map_err(|error| failed(format_args!("cannot watch the script: {error}")))?;
        sources.request(Restart::Keeping);
        Ok(Self {
            runner,
            sources,
            path,
            arguments,
            failure: None,
            reloads: 0,
            inherited: Vec::new(),
            persisted: 0,
            opening: Opening::Ran,
        })
    }

    /// Runs a frame. An error is one that no save can mend: an interrupt, or a lost device.
    pub(crate) fn frame(&mut self) -> Result<(), ScriptError> {
        self.run(Runner::frame, || ())
    }

    /// Runs a restart if one is due, and otherwise `frame`, unless the script has failed.
    pub(crate) fn run(
        &mut self,
        frame: fn(&mut Runner) -> Result<(), ScriptError>,
        before_start: impl FnOnce(),
    ) -> Result<(), ScriptError> {
        let awaits_edit = self.failure.is_some() || self.opening == Opening::Lost;
        if awaits_edit && self.reloads != self.runner.host().runtime().shader_reloads() {
            self.sources.request(Restart::Keeping);
        }
        let mut outcome = match self.sources.take_request() {
            Some(restart) => self.restart(restart, before_start),
            None if self.failure.is_some() => self.runner.paused_frame(),
            None => frame(self.runner),
        };
        while let Err(error) = outcome {
            if let ScriptErrorKind::Interrupted | ScriptErrorKind::DeviceLost = error.kind {
                return Err(error);
            }
            self.fail(error.to_string());
            outcome = self.runner.stop();
        }
        if self.opening == Opening::Compiling {
            self.judge_opening();
        }
        Ok(())
    }

    /// The targets whose latest dispatch has failed since the script started.
    pub(crate) fn failing(&self) -> Vec<StatusRecord> {
        let place = |it: &StatusRecord| (it.shader.clone(), it.target.clone(), it.dispatches);
        let mut failing = self.runner.host().runtime().client().failing();
        failing.retain(|record| self.inherited.iter().all(|it| place(it) != place(record)));
        failing
    }

    fn judge_opening(&mut self) {
        let lacked_a_program = |it: &StatusRecord| {
            let error = it.last_error.as_ref().map(|it| it.error());
            matches!(error, Some(LaunchError::CompileFailed(_)))
        };
        let runtime = self.runner.host().runtime();
        if self.failing().iter().any(lacked_a_program) {
            self.opening = Opening::Lost;
            self.reloads = runtime.shader_reloads();
        } else if runtime.client().queued_calls() == 0 {
            self.opening = Opening::Ran;
        }
    }

    fn restart(
        &mut self,
        restart: Restart,
        before_start: impl FnOnce(),
    ) -> Result<(), ScriptError> {
        let _span = tracing::trace_span!(target: TRACE_TARGET, "start").entered();
        self.failure = None;
        if restart == Restart::Afresh {
            self.runner.forget_persisted();
        } else if self.opening == Opening::Lost {
            self.runner.sandbox().forget_persisted(self.persisted);
        }
        self.opening = Opening::Compiling;
        self.persisted = self.runner.sandbox().persisted();
        self.inherited = self.runner.host().runtime().client().failing();
        let source = self.sources.read_script(self.path);
        self.runner.reset()?;
        // So that a save of a shader together with the script is one edit.
        self.runner.host().runtime().finish_reloads();
        before_start();
        match source {
            Ok(source) => self.runner.start(self.path, &source, self.arguments)?,
            Err(error) => self.fail(error.to_string()),
        }
        Ok(())
    }

    /// Keeps the first error. A later one can only be a stop of the script that has ended already.
    fn fail(&mut self, error: String) {
        if self.failure.is_none() {
            terminal::tell(format_args!("error: {error}"));
            self.failure = Some(error);
            self.reloads = self.runner.host().runtime().shader_reloads();
        }
    }
}
