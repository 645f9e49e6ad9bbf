//! Runs a script to its end, headless.

use std::time::{Duration, Instant};

use compute_gpu::TRACE_TARGET;
use compute_runtime::HeadlessRuntime;

use crate::sandbox::{ModuleSource, Options, Sandbox, ScriptError, ScriptErrorKind, Wake};
use crate::{Surface, TaskWait};

/// The longest frame while every task sleeps and the GPU has nothing to do.
const IDLE_FRAME: Duration = Duration::from_millis(16);

/// A frame at 60 a second.
const LIVE_FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// A sandbox with the compute surface installed, and the frames that drive both.
#[derive(Debug)]
pub struct Runner {
    sandbox: Sandbox,
    host: HeadlessRuntime,
    frames: u64,
}

impl Runner {
    /// Scripts will use `host`'s runtime, and can require what `modules` serves.
    ///
    /// # Errors
    /// If the state cannot be set up.
    pub fn new(
        host: HeadlessRuntime,
        modules: impl ModuleSource + 'static,
        options: Options,
    ) -> Result<Self, ScriptError> {
        let sandbox = Sandbox::new(modules, options)?;
        let install = || {
            let surface = Surface::new(sandbox.lua(), host.runtime(), &TaskWait)?;
            surface.install(&sandbox.lua().globals())?;
            surface
                .builtin_modules()
                .try_for_each(|(name, module)| sandbox.register_builtin(name, module))
        };
        install().map_err(|error| sandbox.explain(error))?;
        Ok(Self {
            sandbox,
            host,
            frames: 0,
        })
    }

    /// The sandbox, for adding globals before the script starts or interrupting it later.
    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// The runtime and its device.
    pub fn host(&self) -> &HeadlessRuntime {
        &self.host
    }

    /// The runtime and its device, for running frames in which no script does.
    pub fn host_mut(&mut self) -> &mut HeadlessRuntime {
        &mut self.host
    }

    /// Runs the script up to its first yield, and then the rest of the first frame.
    ///
    /// # Errors
    /// With the error that has ended the run.
    pub fn start(&mut self, path: &str, source: &str, args: &[String]) -> Result<(), ScriptError> {
        script_span().in_scope(|| self.sandbox.start(path, source, args))?;
        self.end_frame();
        Ok(())
    }

    /// Runs one more frame: the tasks that are due, then the GPU's work.
    ///
    /// # Errors
    /// With the error that has ended the run, or if the device is lost.
    pub fn frame(&mut self) -> Result<(), ScriptError> {
        script_span().in_scope(|| self.sandbox.step())?;
        // After the tasks, so that those which waited on the GPU have heard why it did not answer.
        self.check_device()?;
        self.end_frame();
        Ok(())
    }

    /// Runs frames until every task has ended, queued work has drained, and there have been at least
    /// `min_frames` in all.
    ///
    /// # Errors
    /// As for [`frame`](Self::frame).
    pub fn finish(&mut self, min_frames: u64) -> Result<(), ScriptError> {
        loop {
            if self.frames >= min_frames {
                match self.sandbox.wake() {
                    Wake::Never => {
                        // Jobs stop here, or there would always be more work to drain.
                        if !self.host.gpu().is_drained() {
                            self.host.drain();
                        }
                        return self.check_device();
                    }
                    Wake::At(time) if self.host.gpu().is_drained() => {
                        let idle = time.saturating_duration_since(Instant::now());
                        std::thread::sleep(idle.min(IDLE_FRAME));
                    }
                    _ => {}
                }
            }
            self.frame()?;
        }
    }

    /// In checked mode, finishes the work that a failed script had queued, whose messages may say
    /// what went wrong. A script that was interrupted gets no more time.
    pub fn collect_messages_after(&mut self, error: &ScriptError) {
        if self.host.runtime().client().is_checked() && error.kind != ScriptErrorKind::Interrupted {
            self.host.drain();
        }
    }

    /// Runs 60 frames a second, even after every task has ended, until a task fails or the sandbox
    /// is interrupted. Returns that reason.
    pub fn run_until_stopped(&mut self) -> ScriptError {
        let mut due = Instant::now();
        loop {
            // A late frame is not made up for with a burst of quick ones.
            due = (due + LIVE_FRAME).max(Instant::now());
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            if let Err(error) = self.frame() {
                return error;
            }
        }
    }

    fn check_device(&self) -> Result<(), ScriptError> {
        let lost = |reason| ScriptError::new(ScriptErrorKind::DeviceLost, reason, Vec::new());
        let loss = self.host.runtime().client().device_loss();
        loss.map_or(Ok(()), |reason| Err(lost(reason.to_string())))
    }

    fn end_frame(&mut self) {
        self.host.frame();
        self.frames += 1;
    }
}

fn script_span() -> tracing::Span {
    tracing::trace_span!(target: TRACE_TARGET, "script")
}
