//! Runs a script to its end, headless.

use std::time::{Duration, Instant};

use compute_gpu::TRACE_TARGET;
use compute_runtime::HeadlessRuntime;

use crate::sandbox::{ModuleSource, Options, Sandbox, ScriptError, ScriptErrorKind, Wake};
use crate::surface::view::View;
use crate::{Surface, TaskWait};

/// The longest frame while every task sleeps and the GPU has nothing to do.
const IDLE_FRAME: Duration = Duration::from_millis(16);

/// A frame that has failed with more launches than this is taken for a loop that never waited.
const RUNAWAY_LAUNCHES: usize = 1000;

/// A sandbox with the compute surface installed, and the frames that drive both.
#[derive(Debug)]
pub struct Runner {
    sandbox: Sandbox,
    view: View,
    host: HeadlessRuntime,
    frames: u64,
    /// The number of persisted values at the end of the latest frame.
    persisted: usize,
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
        let view = View::default();
        let install = || {
            view.install(sandbox.lua(), host.runtime())?;
            let surface = Surface::new(sandbox.lua(), host.runtime(), &TaskWait)?;
            surface.install(&sandbox.lua().globals())?;
            surface
                .builtin_modules()
                .try_for_each(|(name, module)| sandbox.register_builtin(name, module))
        };
        install().map_err(|error| sandbox.explain(error))?;
        Ok(Self {
            sandbox,
            view,
            host,
            frames: 0,
            persisted: 0,
        })
    }

    /// The sandbox, for adding globals before the script starts or interrupting it later.
    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// The host's end of `view` and `input`, which are at rest until it is given a window's state.
    pub fn view(&self) -> &View {
        &self.view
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
        self.view.next_frame();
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

    /// Runs a frame in which no task, job or pass does, and `view.time` stands still.
    ///
    /// # Errors
    /// As for [`frame`](Self::frame).
    pub fn paused_frame(&mut self) -> Result<(), ScriptError> {
        self.sandbox.check()?;
        self.check_device()?;
        self.host.paused_frame();
        Ok(())
    }

    /// Ends the tasks, and forgets the error that has ended the run. What the scripts have made stays
    /// to be looked at, through [paused frames](Self::paused_frame).
    ///
    /// If the unfinished frame has over a thousand launches, they are dropped with a warning, and so are
    /// the values that it has persisted.
    ///
    /// # Errors
    /// As for [`Sandbox::reset`].
    pub fn stop(&mut self) -> Result<(), ScriptError> {
        let client = self.host.runtime().client();
        if let dropped @ 1.. = client.drop_launches_past(RUNAWAY_LAUNCHES) {
            tracing::warn!(
                "[compute] the {dropped} launches of that frame do not run; is a task.wait() missing?"
            );
            self.sandbox.forget_persisted(self.persisted);
        }
        // What stays must not count toward the next frame.
        client.flush();
        self.sandbox.stop_tasks()
    }

    /// Undoes all that the scripts have made and set, so that one can [`start`](Self::start) again. The
    /// values of `persist` stay, with the resources, jobs, passes and objects whose handles they hold.
    ///
    /// # Errors
    /// As for [`Sandbox::reset`].
    pub fn reset(&mut self) -> Result<(), ScriptError> {
        self.view.show_nothing();
        self.persisted = self.sandbox.persisted();
        self.sandbox.reset()?;
        self.host.runtime().reset();
        Ok(())
    }

    /// Has the next [`reset`](Self::reset) keep nothing, and sets `view.time` back to 0.
    pub fn forget_persisted(&self) {
        self.sandbox.forget_persisted(0);
        self.view.rewind();
    }

    fn check_device(&self) -> Result<(), ScriptError> {
        let lost = |reason| ScriptError::new(ScriptErrorKind::DeviceLost, reason, Vec::new());
        let loss = self.host.runtime().client().device_loss();
        loss.map_or(Ok(()), |reason| Err(lost(reason.to_string())))
    }

    fn end_frame(&mut self) {
        self.host.frame();
        self.frames += 1;
        self.persisted = self.sandbox.persisted();
    }
}

fn script_span() -> tracing::Span {
    tracing::trace_span!(target: TRACE_TARGET, "script")
}
