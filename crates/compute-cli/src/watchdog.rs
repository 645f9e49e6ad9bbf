//! Ends a run that has outlasted `--timeout`.

use std::sync::mpsc;
use std::time::Duration;

use compute::luau::sandbox::Interrupter;

use crate::error::{CommandError, Result, failed};
use crate::{terminal, trace};

/// How long an interrupted run has to end by itself.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a number of seconds above 0")
}

/// Ends the trace, and says that the run is stuck. Returns even if the stuck thing is a stderr that
/// nobody reads.
pub(crate) fn tell_stuck(reason: &str) {
    const PATIENCE: Duration = Duration::from_secs(1);
    let line = format!("error: {reason}, and a shader or a compile is still running");
    let (writing, written) = mpsc::channel::<()>();
    // Either way `writing` is dropped, which ends the wait.
    let _ = std::thread::Builder::new().spawn(move || {
        let traced = trace::finish();
        terminal::tell(line);
        if let Err(error) = traced {
            terminal::tell(format_args!("error: {error}"));
        }
        drop(writing);
    });
    let _ = written.recv_timeout(PATIENCE);
}

/// A time limit on a run. Dropping a watchdog leaves it running, so it covers shutting down too.
pub(crate) struct Watchdog(mpsc::Sender<()>);

impl Watchdog {
    pub(crate) fn start(timeout: Duration, script: Interrupter) -> Result<Self> {
        let reason = format!("timed out after {} s", timeout.as_secs_f64());
        Self::with_reason(timeout, reason, script)
    }

    pub(crate) fn with_reason(
        timeout: Duration,
        reason: String,
        script: Interrupter,
    ) -> Result<Self> {
        let (cancel, cancelled) = mpsc::channel();
        let keep_open = cancel.clone();
        let watch = move || {
            let _keep_open = keep_open;
            if cancelled.recv_timeout(timeout).is_ok() {
                return;
            }
            script.interrupt(&reason);
            if cancelled.recv_timeout(GRACE).is_ok() {
                return;
            }
            tell_stuck(&reason);
            // SAFETY: `_exit` has no preconditions. Unlike `exit` it skips the driver's exit handlers,
            // which would wait for the very work that is stuck.
            unsafe { libc::_exit(CommandError::Reported.exit_code().into()) }
        };
        let thread = std::thread::Builder::new().name("watchdog".into());
        thread
            .spawn(watch)
            .map_err(|error| failed(format!("cannot keep the time limit: {error}")))?;
        Ok(Self(cancel))
    }

    pub(crate) fn cancel(&self) {
        // Its thread ends only with the process, or on this.
        let _ = self.0.send(());
    }
}
