//! Puts each error on the author's line, and keeps the one that ends the run.

use std::cell::RefCell;
use std::rc::Rc;

use mlua::{Lua, MetaMethod, Thread, UserData, UserDataMethods, Value};

use super::error::{Frame, Location, ScriptError, ScriptErrorKind};
use super::{describe, frames};

/// How the names of the host's own chunks begin, after their `=`.
const INTERNAL_CHUNKS: [&str; 2] = ["compute", "sandbox"];
/// Luau's message for a failed allocation, which carries no position.
const OUT_OF_MEMORY: &str = "not enough memory";
/// Luau's message when an error handler fails, as ours do only with no stack left to run on.
const HANDLER_FAILED: &str = "error in error handling";
/// How far past the memory limit the sandbox may go to report an error.
const HEADROOM_BYTES: usize = 4 << 20;
/// In its messages, Luau cuts a longer path to `...` and its last bytes.
const LONGEST_UNCUT_PATH: usize = 255;

pub(super) struct Reporter {
    memory_limit: usize,
    files: RefCell<Vec<String>>,
    ending: RefCell<Option<ScriptError>>,
}

/// An error on its way out of a module or a wrapped coroutine, with the frames that it has left.
/// Scripts never see one: every function that catches errors unwraps it.
struct Traced {
    value: Value,
    traceback: Vec<Frame>,
    reporter: Rc<Reporter>,
}

impl UserData for Traced {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        // For a Rust callback that calls back into the script, and gets its errors as text.
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| {
            let error = this.reporter.explain(&this.value, this.traceback.clone());
            Ok(error.headline())
        });
    }
}

impl Reporter {
    pub(super) fn new(memory_limit: usize) -> Self {
        Self {
            memory_limit,
            files: RefCell::default(),
            ending: RefCell::default(),
        }
    }

    pub(super) fn memory_limit(&self) -> usize {
        self.memory_limit
    }

    /// Notes one of the author's files, to know it when a message starts with its name.
    pub(super) fn add_file(&self, path: &str) {
        let mut files = self.files.borrow_mut();
        if !files.iter().any(|file| file == path) {
            files.push(path.to_owned());
        }
    }

    /// The error that ended the run.
    pub(super) fn ending(&self) -> Option<ScriptError> {
        self.ending.borrow().clone()
    }

    /// Lets another run begin.
    pub(super) fn forget_ending(&self) {
        self.ending.take();
    }

    /// Ends the run, unless an earlier error has.
    pub(super) fn end(&self, error: ScriptError) {
        self.ending.borrow_mut().get_or_insert(error);
    }

    /// Ends the run with the error that killed `task`, which was scheduled at `origin`.
    pub(super) fn fail(&self, lua: &Lua, task: &Thread, raised: Value, origin: Option<Location>) {
        let (value, mut traceback) = untrace(lua, raised, Some(task));
        let origin = origin.map(|location| Frame {
            location,
            function: None,
        });
        if traceback.is_empty() {
            traceback.extend(origin);
        }
        self.end(self.with_headroom(lua, || self.explain(&value, traceback)));
    }

    /// Wraps an error that is about to be raised again, so that it keeps its frames.
    pub(super) fn trace(
        self: &Rc<Self>,
        lua: &Lua,
        raised: Value,
        thread: Option<&Thread>,
    ) -> Value {
        let (value, traceback) = untrace(lua, raised, thread);
        let traced = Traced {
            value: value.clone(),
            traceback,
            reporter: Rc::clone(self),
        };
        self.with_headroom(lua, || lua.create_userdata(traced))
            .map_or(value, Value::UserData)
    }

    /// What a script gets when it catches `raised`: its own values untouched, and the host's
    /// errors as strings that begin with the author's line.
    pub(super) fn reveal(&self, lua: &Lua, raised: Value, thread: Option<&Thread>) -> Value {
        if !matches!(raised, Value::UserData(_)) && !self.is_from_host(&raised) {
            return raised;
        }
        let (value, traceback) = untrace(lua, raised, thread);
        if !self.is_from_host(&value) {
            return value;
        }
        let headline = self.explain(&value, traceback).headline();
        self.with_headroom(lua, || lua.create_string(headline))
            .map_or(value, Value::String)
    }

    /// The report for a value raised under the frames `traceback`.
    pub(super) fn explain(&self, raised: &Value, traceback: Vec<Frame>) -> ScriptError {
        if let Value::Error(error) = raised
            && let Some(in_module) = error.downcast_ref::<ScriptError>()
        {
            return ScriptError {
                traceback,
                ..in_module.clone()
            };
        }
        let text = describe::value(raised);
        if text == OUT_OF_MEMORY {
            let limit = self.memory_limit;
            let message = format!("out of memory: scripts may use at most {limit} bytes");
            return ScriptError::new(ScriptErrorKind::Memory, message, traceback);
        }
        if text == HANDLER_FAILED {
            let message = format!("{text}, most likely from a stack overflow");
            return ScriptError::new(ScriptErrorKind::Runtime, message, traceback);
        }
        // A position in the message wins over the stack: `error(message, 2)` blames the caller.
        let mut message = text.as_str();
        let location = loop {
            if let Some((location, rest)) = self.author_position(message) {
                message = rest;
                break Some(location);
            }
            match without_internal_position(message) {
                Some(rest) => message = rest,
                None => break None,
            }
        };
        let mut error = ScriptError::new(ScriptErrorKind::Runtime, message.to_owned(), traceback);
        error.location = location.or(error.location);
        error
    }

    /// Runs `work` with a little more memory than scripts get, as they may have used all of theirs.
    pub(super) fn with_headroom<T>(&self, lua: &Lua, work: impl FnOnce() -> T) -> T {
        let before = lua.set_memory_limit(self.memory_limit.saturating_add(HEADROOM_BYTES));
        let result = work();
        // Both calls fail only for a state whose allocator is not mlua's.
        let _ = before.and_then(|limit| lua.set_memory_limit(limit));
        result
    }

    fn is_from_host(&self, raised: &Value) -> bool {
        match raised {
            Value::Error(_) => true,
            Value::String(text) => {
                let text = describe::clipped(&text.as_bytes());
                without_internal_position(&text).is_some() && self.author_position(&text).is_none()
            }
            _ => false,
        }
    }

    /// Splits a leading `file:line: ` off `message`, if the file is one of the author's.
    fn author_position<'a>(&self, message: &'a str) -> Option<(Location, &'a str)> {
        self.files.borrow().iter().find_map(|file| {
            let rest = if file.len() <= LONGEST_UNCUT_PATH {
                message.strip_prefix(file.as_str())?
            } else {
                let tail = &file.as_bytes()[file.len() - (LONGEST_UNCUT_PATH - 3)..];
                let tail = String::from_utf8_lossy(tail);
                message.strip_prefix("...")?.strip_prefix(&*tail)?
            };
            let (line, rest) = split_line(rest)?;
            let file = file.clone();
            Some((Location { file, line }, rest))
        })
    }
}

/// The value that was first raised, and every frame it has passed through.
fn untrace(lua: &Lua, raised: Value, thread: Option<&Thread>) -> (Value, Vec<Frame>) {
    let here = frames::traceback(lua, thread);
    if let Value::UserData(data) = &raised
        && let Ok(traced) = data.borrow::<Traced>()
    {
        let mut traceback = traced.traceback.clone();
        frames::extend(&mut traceback, here);
        return (traced.value.clone(), traceback);
    }
    (raised, here)
}

fn without_internal_position(message: &str) -> Option<&str> {
    let (chunk, rest) = message.split_at(message.find(':')?);
    let internal = INTERNAL_CHUNKS.iter().any(|name| chunk.starts_with(name));
    internal.then_some(split_line(rest)?.1)
}

/// Splits `:12: rest`.
fn split_line(text: &str) -> Option<(u32, &str)> {
    let (line, rest) = text.strip_prefix(':')?.split_once(": ")?;
    Some((line.parse().ok()?, rest))
}
