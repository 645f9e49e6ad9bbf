//! A Luau state for running scripts that the host did not write: `task`, `require`, a frame
//! scheduler, a memory limit, and errors that point at the author's line.
//!
//! Scripts get no file, process or network access beyond the modules that a [`ModuleSource`] serves.
//!
//! ```
//! use compute_luau::sandbox::{FileModules, Options, Sandbox, Wake};
//!
//! let mut sandbox = Sandbox::new(FileModules::new(Vec::new()), Options::default())?;
//! sandbox.start("count.luau", "for i = 1, 3 do task.wait() print(i) end", &[])?;
//!
//! let mut frames = 0;
//! while sandbox.wake() != Wake::Never {
//!     sandbox.step()?;
//!     frames += 1;
//! }
//! assert_eq!(frames, 3);
//! # Ok::<(), compute_luau::sandbox::ScriptError>(())
//! ```

mod compile;
mod describe;
mod error;
mod frames;
mod install;
mod interrupt;
mod loader;
mod modules;
mod options;
mod report;

use std::fmt;
use std::rc::Rc;
use std::time::{Duration, Instant};

use mlua::{Function, IntoLua, Lua, Value, Variadic};

pub use error::{Frame, Location, ScriptError, ScriptErrorKind};
pub use interrupt::Interrupter;
pub use modules::{FileModules, ModuleError, ModuleSource};
pub use options::Options;

use install::Scheduler;
use interrupt::InterruptHook;
use loader::Loader;
use report::Reporter;

/// Luau lets native calls nest 200 deep, which takes up to half this much stack. On a thread with
/// less left, scripts run on a temporary stack.
const STACK_BYTES: usize = if cfg!(debug_assertions) {
    4 << 20
} else {
    1 << 20
};

/// When a sandbox next has something to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wake {
    /// On the next [`Sandbox::step`].
    NextFrame,
    /// On the first step at or after this time, by the sandbox's clock.
    At(Instant),
    /// No task is left that anything could resume.
    Never,
}

/// A Luau state and its tasks.
///
/// The first error that no script catches ends the run: no task is resumed after it, and every
/// later [`start`](Self::start) and [`step`](Self::step) returns it again, until a
/// [`reset`](Self::reset).
pub struct Sandbox {
    scheduler: Scheduler,
    loader: Rc<Loader>,
    reporter: Rc<Reporter>,
    interrupt_hook: InterruptHook,
    sealed: bool,
    /// The ending, once the host has been given it.
    reported: Option<ScriptError>,
    lua: Lua,
}

impl Sandbox {
    /// A sandbox whose scripts can require what `modules` serves.
    ///
    /// # Errors
    /// If the state cannot be set up.
    pub fn new(
        modules: impl ModuleSource + 'static,
        options: Options,
    ) -> Result<Self, ScriptError> {
        let reporter = Rc::new(Reporter::new(options.memory_limit));
        let build = || {
            let lua = Lua::new();
            let loader = Rc::new(Loader::new(&lua, Box::new(modules), Rc::clone(&reporter))?);
            Ok(Self {
                scheduler: install::install(&lua, options, &reporter, &loader)?,
                loader,
                reporter: Rc::clone(&reporter),
                interrupt_hook: InterruptHook::new(&lua, Rc::clone(&reporter)),
                sealed: false,
                reported: None,
                lua,
            })
        };
        build().map_err(|error| explain(&reporter, error))
    }

    /// The state, for installing globals before the first script starts.
    ///
    /// From then on the globals and the tables in them are read-only, and a script reads a path
    /// such as `a.b.c` once, when it loads: expose whatever changes through a function.
    ///
    /// Name the host's own Luau chunks `=compute...` or `=sandbox...`, without a colon, and their
    /// errors are put on the author's calling line. They yield by calling the global `task.wait`.
    /// The state's interrupt hook belongs to the [`Interrupter`].
    pub fn lua(&self) -> &Lua {
        &self.lua
    }

    /// Makes `require("@builtin::modules.NAME")` return `value`.
    ///
    /// # Errors
    /// If `value` cannot be made a Luau value.
    pub fn register_builtin(&self, name: &str, value: impl IntoLua) -> mlua::Result<()> {
        self.loader
            .register_builtin(name, value.into_lua(&self.lua)?)
    }

    /// Runs the script `source` up to its first yield, with `args` in `...`, and then whatever it
    /// deferred. `path` is its name in errors, and what its `require`s are relative to.
    ///
    /// # Errors
    /// With the error that has ended the run.
    pub fn start(&mut self, path: &str, source: &str, args: &[String]) -> Result<(), ScriptError> {
        self.enter(|sandbox| {
            sandbox.seal()?;
            let (scheduler, loader) = (&sandbox.scheduler, &sandbox.loader);
            let require: Function = scheduler.require_from.call(path)?;
            let script = loader.load(&sandbox.lua, path, source, require)?;
            let args: Variadic<&str> = args.iter().map(String::as_str).collect();
            let identity = loader.identity(path);
            scheduler
                .start
                .call((&scheduler.run_file, identity, script, args))
        })
    }

    /// Runs one frame: the tasks that are due, in the order they were added, then deferred ones.
    ///
    /// # Errors
    /// With the error that has ended the run.
    pub fn step(&mut self) -> Result<(), ScriptError> {
        self.enter(|sandbox| sandbox.scheduler.step.call(()))
    }

    /// Forgets every task, every module, and the error that has ended the run, so that a script can
    /// [`start`](Self::start) again. The values of `persist` stay, and all others are collected.
    ///
    /// # Errors
    /// If the sandbox was interrupted, which is final, or is stopped again meanwhile.
    pub fn reset(&mut self) -> Result<(), ScriptError> {
        self.stop_tasks()?;
        self.enter(|sandbox| {
            // A handle that only a userdata's user value holds goes one cycle after that userdata.
            sandbox.lua.gc_collect()?;
            sandbox.lua.gc_collect()
        })
    }

    /// A [`reset`](Self::reset) that collects nothing.
    pub(crate) fn stop_tasks(&mut self) -> Result<(), ScriptError> {
        self.interrupt_hook.forget_stop();
        self.reporter.forget_ending();
        self.reported = None;
        self.enter(|sandbox| {
            let forget = || {
                sandbox
                    .scheduler
                    .resets
                    .iter()
                    .try_for_each(|it| it.call(()))
            };
            sandbox.reporter.with_headroom(&sandbox.lua, forget)
        })
    }

    /// Gives the error that has ended the run, if there is one, and runs no task.
    pub(crate) fn check(&mut self) -> Result<(), ScriptError> {
        self.enter(|_| Ok(()))
    }

    /// How many values `persist` has made.
    pub fn persisted(&self) -> usize {
        self.scheduler.persisted_names.raw_len()
    }

    /// Has `persist` make each value anew, except for the oldest `kept`.
    pub fn forget_persisted(&self, kept: usize) {
        let (values, names) = (&self.scheduler.persisted, &self.scheduler.persisted_names);
        let forget = || values.raw_remove(names.raw_pop::<Value>()?);
        // That fails only for a read-only table, and no script can reach these.
        (kept..self.persisted()).for_each(|_| drop(forget()));
    }

    /// When to call [`step`](Self::step) next. An error that it has yet to return, such as an
    /// interrupt, counts as due.
    pub fn wake(&self) -> Wake {
        if self.reported.is_some() {
            return Wake::Never;
        }
        if self.has_ended() {
            return Wake::NextFrame;
        }
        match self.scheduler.wake.call::<Option<f64>>(()) {
            Ok(None) => Wake::Never,
            Ok(Some(nanos)) if nanos < 0.0 => Wake::NextFrame,
            Ok(Some(nanos)) => Wake::At(self.scheduler.epoch + Duration::from_nanos(nanos as u64)),
            Err(error) => {
                self.reporter.end(explain(&self.reporter, error));
                Wake::NextFrame
            }
        }
    }

    /// The paths of the modules that `require` has read, in that order.
    pub fn required(&self) -> Vec<String> {
        self.loader.required()
    }

    /// A handle that ends the run from another thread.
    pub fn interrupter(&self) -> Interrupter {
        self.interrupt_hook.interrupter()
    }

    /// Each `file:line` where a task is waiting to be resumed, the longest wait first. A delayed
    /// function that has not begun is at its `task.delay`. This still works after the run has ended.
    pub fn waiting_at(&self) -> Vec<String> {
        self.parked().iter().map(Location::to_string).collect()
    }

    /// Where each script that has not reached its end is suspended. Once [`wake`](Self::wake) says
    /// [`Wake::Never`], the rest of such a script will not run.
    pub fn unfinished_at(&self) -> Vec<Location> {
        self.reporter
            .with_headroom(&self.lua, || self.scheduler.unfinished_at())
            .unwrap_or_default()
    }

    /// The report for an error that the host met while setting the state up.
    pub(crate) fn explain(&self, error: mlua::Error) -> ScriptError {
        explain(&self.reporter, error)
    }

    fn parked(&self) -> Vec<Location> {
        self.reporter
            .with_headroom(&self.lua, || self.scheduler.waiting_at())
            .unwrap_or_default()
    }

    fn seal(&mut self) -> mlua::Result<()> {
        if !self.sealed {
            self.lua.sandbox(true)?;
            if let Some(metatable) = self.lua.type_metatable::<mlua::Vector>() {
                metatable.set_readonly(true);
            }
            self.lua.set_memory_limit(self.reporter.memory_limit())?;
            self.sealed = true;
        }
        Ok(())
    }

    fn has_ended(&self) -> bool {
        self.reporter.ending().is_some() || self.interrupt_hook.error().is_some()
    }

    /// Runs Luau unless the run has ended, and returns the ending if there is one by then.
    fn enter(
        &mut self,
        run: impl FnOnce(&mut Self) -> mlua::Result<()>,
    ) -> Result<(), ScriptError> {
        if !self.has_ended()
            && let Err(error) = stacker::maybe_grow(STACK_BYTES, 2 * STACK_BYTES, || run(self))
        {
            self.reporter.end(explain(&self.reporter, error));
        }
        if self.reported.is_none() && self.has_ended() {
            self.reported = self.ending();
        }
        self.reported.clone().map_or(Ok(()), Err)
    }

    fn ending(&self) -> Option<ScriptError> {
        let mut error = self
            .reporter
            .ending()
            .or_else(|| self.interrupt_hook.error())?;
        let is_from_outside =
            [ScriptErrorKind::Interrupted, ScriptErrorKind::Stopped].contains(&error.kind);
        if is_from_outside && error.location.is_none() {
            error.location = self.parked().into_iter().next();
        }
        Some(error)
    }
}

impl fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sandbox")
            .field("ending", &self.reporter.ending())
            .finish_non_exhaustive()
    }
}

/// The report for an error that arose outside every task.
fn explain(reporter: &Reporter, error: mlua::Error) -> ScriptError {
    reporter.explain(&Value::Error(Box::new(error)), Vec::new())
}
