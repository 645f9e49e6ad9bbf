//! Stopping a script from another thread, at no cost until then.
//!
//! Luau calls its interrupt hook at every call and loop iteration, if one is set. So none is set
//! while a script runs: the interrupting thread sets it, which Luau allows from any thread.

use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mlua::{Lua, VmState, ffi};

use super::error::{ScriptError, ScriptErrorKind};
use super::frames;
use super::report::Reporter;

/// Ends a sandbox's run from any thread. It may outlive the sandbox.
#[derive(Clone, Debug)]
pub struct Interrupter(Arc<Mutex<Shared>>);

#[derive(Debug, Default)]
struct Shared {
    /// Why the run must end.
    request: Option<(ScriptErrorKind, String)>,
    /// `None` once the state may have closed.
    trigger: Option<Trigger>,
}

impl Shared {
    /// Has Luau call the hook if there is a request, and otherwise not.
    fn set_hook(&self) {
        if let Some(Trigger { slot, hook }) = self.trigger {
            let hook = self.request.as_ref().map_or(ptr::null_mut(), |_| hook);
            // SAFETY: the state is open, because `InterruptHook` clears the trigger under the lock held
            // here before letting go of it. The slot is an aligned, nullable function pointer.
            unsafe { AtomicPtr::from_ptr(slot) }.store(hook, Ordering::Release);
        }
    }
}

#[derive(Debug)]
struct Trigger {
    /// The state's `lua_Callbacks::interrupt`.
    slot: *mut *mut c_void,
    hook: *mut c_void,
}

// SAFETY: `hook` is a plain function, and `slot` is the one field of a state that Luau documents as
// safe to set from any thread.
unsafe impl Send for Trigger {}

impl Interrupter {
    /// Ends the run with an [`Interrupted`](ScriptErrorKind::Interrupted) error whose message is
    /// `reason`.
    ///
    /// Running Luau stops at its next call or loop iteration, and cannot catch the error; otherwise
    /// the next `start` or `step` returns it. Only the first reason counts. This takes a lock, so
    /// call it from a thread, not from inside a signal handler.
    pub fn interrupt(&self, reason: impl Into<String>) {
        self.request(ScriptErrorKind::Interrupted, reason.into());
    }

    /// Ends the run as [`interrupt`](Self::interrupt) does, but with a
    /// [`Stopped`](ScriptErrorKind::Stopped) error, after which the sandbox can be
    /// [reset](super::Sandbox::reset). An interrupt is final, and wins over a stop.
    pub fn stop(&self, reason: impl Into<String>) {
        self.request(ScriptErrorKind::Stopped, reason.into());
    }

    fn request(&self, kind: ScriptErrorKind, reason: String) {
        let mut shared = self.lock();
        if !matches!(shared.request, Some((ScriptErrorKind::Interrupted, _))) {
            shared.request = Some((kind, reason));
        }
        shared.set_hook();
    }

    /// The error that has been asked for, with no location yet.
    fn error(&self) -> Option<ScriptError> {
        let (kind, reason) = self.lock().request.clone()?;
        Some(ScriptError::new(kind, reason, Vec::new()))
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The sandbox's end of an [`Interrupter`]. It keeps the state open while that can reach it.
pub(super) struct InterruptHook {
    interrupter: Interrupter,
    _state: Lua,
}

impl InterruptHook {
    pub(super) fn new(lua: &Lua, reporter: Rc<Reporter>) -> Self {
        let interrupter = Interrupter(Arc::default());
        let seen = interrupter.clone();
        // The hook stays set, so code that catches the error is stopped again at its next step.
        lua.set_interrupt(move |lua| {
            let Some(ScriptError { kind, message, .. }) = seen.error() else {
                return Ok(VmState::Continue);
            };
            if reporter.ending().is_none() {
                let traceback = frames::traceback(lua, None);
                reporter.end(ScriptError::new(kind, message.clone(), traceback));
            }
            Err(mlua::Error::runtime(message))
        });
        // SAFETY: the state is open and idle, and its callbacks stay at one address until it
        // closes. This takes out the hook that mlua has just set, leaving null for "none".
        let trigger = unsafe {
            let slot =
                (&raw mut (*ffi::lua_callbacks(lua.state())).interrupt).cast::<*mut c_void>();
            let hook = slot.replace(ptr::null_mut());
            Trigger { slot, hook }
        };
        interrupter.lock().trigger = Some(trigger);
        Self {
            interrupter,
            _state: lua.clone(),
        }
    }

    pub(super) fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    /// The error of the interrupt or the stop, if there has been one.
    pub(super) fn error(&self) -> Option<ScriptError> {
        self.interrupter.error()
    }

    pub(super) fn forget_stop(&self) {
        let mut shared = self.interrupter.lock();
        shared
            .request
            .take_if(|it| it.0 == ScriptErrorKind::Stopped);
        shared.set_hook();
    }
}

impl Drop for InterruptHook {
    fn drop(&mut self) {
        self.interrupter.lock().trigger = None;
    }
}
