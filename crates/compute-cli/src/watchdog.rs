//! Ends a run that has outlasted `--timeout`.

use std::time::Duration;

use compute::luau::sandbox::Interrupter;

use crate::failure::{FAILED, Failure};
use crate::terminal;

/// How long an interrupted run has to end by itself.
const GRACE: Duration = Duration::from_secs(2);

/// Starts a thread that lives as long as the process, so that it also covers shutting down.
pub(crate) fn start(timeout: Duration, script: Interrupter) -> Result<(), Failure> {
    let reason = format!("timed out after {} s", timeout.as_secs_f64());
    let watch = move || {
        std::thread::sleep(timeout);
        script.interrupt(&reason);
        std::thread::sleep(GRACE);
        terminal::tell(format_args!(
            "error: {reason}, and a shader or a compile is still running"
        ));
        // SAFETY: `_exit` has no preconditions. Unlike `exit` it skips the driver's exit handlers,
        // which would wait for the very work that is stuck.
        unsafe { libc::_exit(FAILED.into()) }
    };
    match std::thread::Builder::new()
        .name("watchdog".into())
        .spawn(watch)
    {
        Ok(_) => Ok(()),
        Err(error) => Err(Failure::new(
            FAILED,
            format_args!("cannot keep the time limit: {error}"),
        )),
    }
}
