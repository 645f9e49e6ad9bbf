//! Stopping a script from another thread, at no cost until then.
//!
//! Luau calls its interrupt hook at every call and loop iteration, if one is set. So none is set
//! while a script runs: the interrupting thread sets it, which Luau allows from any thread.

use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use mlua::{Lua, ffi};

use super::error::{ScriptError, ScriptErrorKind};
use super::frames;
use super::report::Reporter;

/// Ends a sandbox's run from any thread. It may outlive the sandbox.
#[derive(Clone, Debug)]
pub struct Interrupter(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    reason: OnceLock<String>,
    /// `None` once the state may have closed.
    trigger: Mutex<Option<Trigger>>,
}

impl Shared {
    fn trigger(&self) -> MutexGuard<'_, Option<Trigger>> {
        self.trigger.lock().unwrap_or_else(PoisonError::into_inner)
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
        self.0.reason.get_or_init(|| reason.into());
        let trigger = self.0.trigger();
        if let Some(Trigger { slot, hook }) = *trigger {
            // SAFETY: the state is open, because `InterruptHook` clears the trigger under the lock held
            // here before letting go of it. The slot is an aligned, nullable function pointer.
            unsafe { AtomicPtr::from_ptr(slot) }.store(hook, Ordering::Release);
        }
    }
}

/// The sandbox's end of an [`Interrupter`]. It keeps the state open while that can reach it.
pub(super) struct InterruptHook {
    interrupter: Interrupter,
    _state: Lua,
}

impl InterruptHook {
    pub(super) fn new(lua: &Lua, reporter: Rc<Reporter>) -> Self {
        let shared = Arc::new(Shared {
            reason: OnceLock::new(),
            trigger: Mutex::new(None),
        });
        let seen = Arc::clone(&shared);
        // The hook stays set, so code that catches the error is stopped again at its next step.
        lua.set_interrupt(move |lua| {
            let reason = seen.reason.wait();
            if reporter.ending().is_none() {
                let traceback = frames::traceback(lua, None);
                let kind = ScriptErrorKind::Interrupted;
                reporter.end(ScriptError::new(kind, reason.clone(), traceback));
            }
            Err(mlua::Error::runtime(reason))
        });
        // SAFETY: the state is open and idle, and its callbacks stay at one address until it
        // closes. This takes out the hook that mlua has just set, leaving null for "none".
        let trigger = unsafe {
            let slot =
                (&raw mut (*ffi::lua_callbacks(lua.state())).interrupt).cast::<*mut c_void>();
            let hook = slot.replace(ptr::null_mut());
            Trigger { slot, hook }
        };
        *shared.trigger() = Some(trigger);
        Self {
            interrupter: Interrupter(shared),
            _state: lua.clone(),
        }
    }

    pub(super) fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    /// Why the run was interrupted, if it was.
    pub(super) fn reason(&self) -> Option<&String> {
        self.interrupter.0.reason.get()
    }
}

impl Drop for InterruptHook {
    fn drop(&mut self) {
        *self.interrupter.0.trigger() = None;
    }
}
