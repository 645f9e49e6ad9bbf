//! Ctrl-C and SIGTERM: the script is stopped, the run tidies up, and the process dies of the signal.

use std::io;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, PoisonError};

use compute::luau::sandbox::Interrupter;

/// The signal that has asked the process to end, or 0.
static RECEIVED: AtomicI32 = AtomicI32::new(0);

static SCRIPT: Mutex<Option<Interrupter>> = Mutex::new(None);

/// Makes a signal stop `script` from now on, instead of ending the process at once.
pub(crate) fn stop_on_signal(script: Interrupter) -> io::Result<()> {
    let mut current = SCRIPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(reason) = received() {
        script.interrupt(reason);
    }
    match current.replace(script) {
        None => system::listen(),
        Some(_) => Ok(()),
    }
}

/// The reason to give the user, if a signal has come.
pub(crate) fn received() -> Option<&'static str> {
    match RECEIVED.load(Ordering::SeqCst) {
        0 => None,
        libc::SIGINT => Some("interrupted"),
        _ => Some("terminated"),
    }
}

/// Ends the process by the signal that has come, if any. Only then does a shell stop its loop.
pub(crate) fn die_if_received() {
    match RECEIVED.load(Ordering::SeqCst) {
        0 => {}
        signal => system::die_of(signal),
    }
}

#[cfg(unix)]
mod system {
    use std::sync::atomic::Ordering;
    use std::sync::{Arc, PoisonError};
    use std::{io, mem, ptr, thread};

    use libc::{SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::{flag, low_level};

    use super::{RECEIVED, SCRIPT, received};
    use crate::watchdog;

    pub(super) fn listen() -> io::Result<()> {
        let wanted = Vec::from_iter([SIGINT, SIGTERM].into_iter().filter(|&it| !is_ignored(it)));
        if wanted.contains(&SIGINT) {
            // In the handler itself, so that a second Ctrl-C works whatever is stuck.
            let was_pressed = Arc::default();
            flag::register_conditional_default(SIGINT, Arc::clone(&was_pressed))?;
            flag::register(SIGINT, was_pressed)?;
        }
        let mut signals = Signals::new(wanted)?;
        let wait = move || {
            let Some(signal) = signals.forever().next() else {
                return;
            };
            RECEIVED.store(signal, Ordering::SeqCst);
            let reason = received().unwrap_or_default();
            if let Some(script) = &*SCRIPT.lock().unwrap_or_else(PoisonError::into_inner) {
                script.interrupt(reason);
            }
            thread::sleep(watchdog::GRACE);
            watchdog::tell_stuck(reason);
            die_of(signal);
        };
        let thread = thread::Builder::new().name("signals".into());
        thread.spawn(wait).map(drop)
    }

    pub(super) fn die_of(signal: i32) {
        // It knows both signals, and does not return from either.
        let _ = low_level::emulate_default_handler(signal);
    }

    /// Whether `signal` is ignored, as SIGINT is for a shell script's background command.
    fn is_ignored(signal: i32) -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }
}

/// Elsewhere Ctrl-C ends the process at once.
#[cfg(not(unix))]
mod system {
    pub(super) fn listen() -> std::io::Result<()> {
        Ok(())
    }

    pub(super) fn die_of(_: i32) {}
}
