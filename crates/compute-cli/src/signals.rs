//! Ctrl-C and SIGTERM: the script is stopped, the run tidies up, and the process dies of the signal.
//!
//! On Windows, Ctrl-Break and closing the console count as SIGTERM.

use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{io, thread};

use compute::luau::sandbox::Interrupter;

use crate::watchdog;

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

/// Stops the script, and ends the process if the run has not done so in time.
fn handle(signal: i32) {
    RECEIVED.store(signal, Ordering::SeqCst);
    let reason = received().unwrap_or_default();
    if let Some(script) = &*SCRIPT.lock().unwrap_or_else(PoisonError::into_inner) {
        script.interrupt(reason);
    }
    thread::sleep(watchdog::GRACE);
    watchdog::tell_stuck(reason);
    system::die_of(signal);
}

#[cfg(unix)]
mod system {
    use std::sync::Arc;
    use std::{io, mem, ptr, thread};

    use libc::{SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::{flag, low_level};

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
            if let Some(signal) = signals.forever().next() {
                super::handle(signal);
            }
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

#[cfg(windows)]
mod system {
    use std::io;

    use libc::{SIGINT, SIGTERM};
    use windows_sys::Win32::Foundation::{FALSE, STATUS_CONTROL_C_EXIT, TRUE};
    use windows_sys::Win32::System::Console::{CTRL_C_EVENT, SetConsoleCtrlHandler};
    use windows_sys::core::BOOL;

    pub(super) fn listen() -> io::Result<()> {
        // SAFETY: the handler is a function, so it lives as long as the process.
        match unsafe { SetConsoleCtrlHandler(Some(on_event), TRUE) } {
            FALSE => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    /// Runs on a new thread for each event. A second one is left to Windows, which ends the process.
    extern "system" fn on_event(event: u32) -> BOOL {
        if super::received().is_none() {
            let is_ctrl_c = event == CTRL_C_EVENT;
            super::handle(if is_ctrl_c { SIGINT } else { SIGTERM });
        }
        FALSE
    }

    /// Exits with the code that Windows gives a process that any of the events has ended.
    pub(super) fn die_of(_: i32) {
        // SAFETY: `_exit` has no preconditions. It skips exit handlers, as a signal does.
        unsafe { libc::_exit(STATUS_CONTROL_C_EXIT) }
    }
}
