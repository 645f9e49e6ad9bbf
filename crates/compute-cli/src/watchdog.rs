//! Ends a run that has outlasted `--timeout`.

use std::sync::mpsc;
use std::time::Duration;

use compute::luau::sandbox::Interrupter;

use crate::failure::{FAILED, Failure};
use crate::terminal;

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

/// Returns even if stderr is a pipe that nobody reads, which may be the very thing that is stuck.
pub(crate) fn tell_stuck(reason: &str) {
    const PATIENCE: Duration = Duration::from_secs(1);
    let line = format!("error: {reason}, and a shader or a compile is still running");
    let (writing, written) = mpsc::channel::<()>();
    // Either way `writing` is dropped, which ends the wait.
    let _ = std::thread::Builder::new().spawn(move || {
        terminal::tell(line);
        drop(writing);
    });
    let _ = written.recv_timeout(PATIENCE);
}

/// Dropping it changes nothing, so that it also covers shutting down.
pub(crate) struct Watchdog(mpsc::Sender<()>);

impl Watchdog {
    pub(crate) fn start(timeout: Duration, script: Interrupter) -> Result<Self, Failure> {
        let reason = format!("timed out after {} s", timeout.as_secs_f64());
        let (call_off, called_off) = mpsc::channel();
        let keep_open = call_off.clone();
        let watch = move || {
            let _keep_open = keep_open;
            if called_off.recv_timeout(timeout).is_ok() {
                return;
            }
            script.interrupt(&reason);
            if called_off.recv_timeout(GRACE).is_ok() {
                return;
            }
            tell_stuck(&reason);
            // SAFETY: `_exit` has no preconditions. Unlike `exit` it skips the driver's exit handlers,
            // which would wait for the very work that is stuck.
            unsafe { libc::_exit(FAILED.into()) }
        };
        match std::thread::Builder::new()
            .name("watchdog".into())
            .spawn(watch)
        {
            Ok(_) => Ok(Self(call_off)),
            Err(error) => Err(Failure::new(
                FAILED,
                format_args!("cannot keep the time limit: {error}"),
            )),
        }
    }

    pub(crate) fn call_off(&self) {
        // Its thread ends only with the process, or on this.
        let _ = self.0.send(());
    }
}
