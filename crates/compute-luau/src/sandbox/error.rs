//! What a failed script reports.

use std::fmt;

use compute_schema::text::{Escape, escape};

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScriptErrorKind {
    /// The script, or a module it required, does not compile.
    Syntax,
    /// A task raised an error that nothing caught.
    Runtime,
    /// The script reached its memory limit.
    Memory,
    /// An [`Interrupter`](super::Interrupter) stopped the run.
    Interrupted,
    /// [`Interrupter::stop`](super::Interrupter::stop) ended the run, and another may follow.
    Stopped,
    /// The GPU device was lost. The run can go on once another is attached.
    DeviceLost,
}

/// A line of one of the author's files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The whole path, as given to `start` or by the module source.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

/// One call in progress in the author's code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The line that the call had reached.
    pub location: Location,
    /// The function's name, if it has one.
    pub function: Option<String>,
}

/// The error that ended a run.
///
/// It displays as `file:line: message`, then the traceback, with control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct ScriptError {
    /// Why the run ended.
    pub kind: ScriptErrorKind,
    /// The author's line, when any of their code was involved.
    pub location: Option<Location>,
    /// What went wrong, without the location.
    pub message: String,
    /// The author's innermost few calls, innermost first. Direct recursion appears once.
    pub traceback: Vec<Frame>,
}

impl ScriptError {
    /// An error at the innermost frame of `traceback`.
    pub(crate) fn new(kind: ScriptErrorKind, message: String, traceback: Vec<Frame>) -> Self {
        Self {
            kind,
            location: traceback.first().map(|frame| frame.location.clone()),
            message,
            traceback,
        }
    }

    /// The error as a script sees it after catching it.
    pub(super) fn headline(&self) -> String {
        match &self.location {
            Some(Location { file, line }) => format!("{file}:{line}: {}", self.message),
            None => self.message.clone(),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", escape(&self.file, Escape::Lines), self.line)
    }
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escape(&self.headline(), Escape::Lines))?;
        if let [only] = self.traceback.as_slice()
            && self.location.as_ref() == Some(&only.location)
        {
            return Ok(());
        }
        for frame in &self.traceback {
            write!(f, "\n  at {}", frame.location)?;
            if let Some(function) = &frame.function {
                write!(f, " in {function}")?;
            }
        }
        Ok(())
    }
}
