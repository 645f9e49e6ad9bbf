//! What a host can choose about a sandbox.

use std::fmt;
use std::io::{self, Write as _};
use std::time::Instant;

type ProgressSink = dyn Fn(f64, &str);

/// Settings for a [`Sandbox`](super::Sandbox), built from [`Options::default`].
#[must_use]
pub struct Options {
    pub(super) print: Box<dyn Fn(&str)>,
    pub(super) warn: Box<dyn Fn(&str)>,
    pub(super) progress: Box<ProgressSink>,
    pub(super) clock: Box<dyn Fn() -> Instant>,
    pub(super) memory_limit: usize,
}

impl Options {
    /// Receives each line of `print`, as written and without its newline. The default is stdout.
    pub fn print(mut self, sink: impl Fn(&str) + 'static) -> Self {
        self.print = Box::new(sink);
        self
    }

    /// Receives each `warn` as `file:line: text`, with control characters escaped. The default is
    /// a `tracing` warning.
    pub fn warn(mut self, sink: impl Fn(&str) + 'static) -> Self {
        self.warn = Box::new(sink);
        self
    }

    /// Receives each `progress` as the share that is done, from 0 to 1, and its label, with control
    /// characters escaped. By default nothing does.
    pub fn progress(mut self, sink: impl Fn(f64, &str) + 'static) -> Self {
        self.progress = Box::new(sink);
        self
    }

    /// The time by which `task.wait` and `task.delay` count. The default is [`Instant::now`].
    pub fn clock(mut self, now: impl Fn() -> Instant + 'static) -> Self {
        self.clock = Box::new(now);
        self
    }

    /// The most bytes that the Luau heap may hold, garbage not yet collected included. The default
    /// is 1 GiB.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        // To mlua, zero means no limit.
        self.memory_limit = bytes.max(1);
        self
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            print: Box::new(|line| {
                // A reader that has gone away, as `head` does, is no fault of the script's.
                let _ = writeln!(io::stdout().lock(), "{line}");
            }),
            warn: Box::new(|line| tracing::warn!("{line}")),
            progress: Box::new(|_, _| {}),
            clock: Box::new(Instant::now),
            memory_limit: 1 << 30,
        }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("memory_limit", &self.memory_limit)
            .finish_non_exhaustive()
    }
}
