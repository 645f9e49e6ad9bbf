//! The author's part of a Luau call stack.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::iter;

use mlua::{Lua, Thread, ffi};

use super::error::{Frame, Location};

/// The most frames that an error keeps.
const TRACEBACK_FRAMES: usize = 12;

/// The author's frames on `thread`, innermost first. An author's chunk is named `@path`.
///
/// mlua inspects only the running thread, and a failed or parked task is never that one. Nothing
/// here allocates in the Luau heap, so it also works at the memory limit.
pub(super) fn author_frames(thread: &Thread) -> impl Iterator<Item = Frame> {
    let mut level = 0;
    iter::from_fn(move || {
        loop {
            // SAFETY: all zeros is a valid `lua_Debug`, which holds only integers and pointers.
            let mut info: ffi::lua_Debug = unsafe { std::mem::zeroed() };
            // SAFETY: the handle keeps the thread alive, and is not `Send`, so the VM is not
            // running elsewhere. These options neither push values nor raise.
            if unsafe { ffi::lua_getinfo(thread.state(), level, c"sln".as_ptr(), &mut info) } == 0 {
                return None;
            }
            level += 1;
            // SAFETY: both are null or point into strings owned by a function on that stack, and
            // are copied before any more Luau runs.
            let (source, name) = unsafe { (text(info.source), text(info.name)) };
            if let Some(file) = source.as_deref().and_then(|name| name.strip_prefix('@')) {
                return Some(Frame {
                    location: Location {
                        file: file.to_owned(),
                        line: info.currentline.max(1).unsigned_abs(),
                    },
                    function: name.map(Cow::into_owned),
                });
            }
        }
    })
}

/// # Safety
/// `pointer` is null, or a NUL-terminated string that outlives `'a`.
unsafe fn text<'a>(pointer: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}

/// The author's line that led to the running Rust callback.
pub(super) fn caller(lua: &Lua) -> Option<Location> {
    let innermost = author_frames(&lua.current_thread()).next();
    innermost.map(|frame| frame.location)
}

/// The frames of `inner`, if given, then those of the running thread, which resumed it.
pub(super) fn traceback(lua: &Lua, inner: Option<&Thread>) -> Vec<Frame> {
    let running = lua.current_thread();
    let inner = inner.filter(|thread| **thread != running);
    let mut kept: Vec<Frame> = Vec::new();
    for frame in inner.into_iter().chain([&running]).flat_map(author_frames) {
        if kept.len() == TRACEBACK_FRAMES {
            break;
        }
        if kept.last() != Some(&frame) {
            kept.push(frame);
        }
    }
    kept
}

/// Continues a traceback taken inside a coroutine with the frames `outer` of a thread that its
/// error has now reached, which may be the same ones again.
pub(super) fn extend(traceback: &mut Vec<Frame>, outer: Vec<Frame>) {
    for frame in outer {
        if traceback.len() < TRACEBACK_FRAMES && !traceback.contains(&frame) {
            traceback.push(frame);
        }
    }
}
