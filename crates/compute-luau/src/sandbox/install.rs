//! Joins the sandbox's Luau half to its Rust half, and sets up the globals.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Instant;

use compute_schema::text::{Escape, escape};
use mlua::{
    BorrowedBytes, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, Table, Thread, Value,
};

use super::error::Location;
use super::loader::Loader;
use super::options::Options;
use super::report::Reporter;
use super::{describe, frames};

/// Globals that load code, or reach into another function's. Each file gets a `require` of its own,
/// which Luau would pass over for a shared one.
const REMOVED_GLOBALS: [&str; 4] = ["loadstring", "require", "getfenv", "setfenv"];

/// The entry points of the Luau half.
pub(super) struct Scheduler {
    pub(super) start: Function,
    pub(super) step: Function,
    pub(super) wake: Function,
    pub(super) run_file: Function,
    pub(super) require_from: Function,
    /// Each forgets the tasks or the modules.
    pub(super) resets: [Function; 2],
    /// The values of `persist` by name, and their names in order.
    pub(super) persisted: Table,
    pub(super) persisted_names: Table,
    /// The zero of the scheduler's times.
    pub(super) epoch: Instant,
    parked: Table,
    scheduled: Table,
    scripts: Table,
}

pub(super) fn install(
    lua: &Lua,
    options: Options,
    reporter: &Rc<Reporter>,
    loader: &Rc<Loader>,
) -> Result<Scheduler> {
    let epoch = (options.clock)();
    let host = Host {
        lua,
        table: lua.create_table()?,
    };
    host.add_options(options, epoch)?;
    host.add_reporter(reporter)?;
    host.add_loader(loader)?;

    let timers = host.run("timers", include_str!("luau/timers.luau"), None)?;
    let scheduler = host.run("task", include_str!("luau/scheduler.luau"), Some(&timers))?;
    let run = |name, source| host.run(name, source, Some(&scheduler));
    let modules = run("require", include_str!("luau/require.luau"))?;
    let library = run("library", include_str!("luau/library.luau"))?;

    let globals = lua.globals();
    for name in REMOVED_GLOBALS {
        globals.raw_remove(name)?;
    }
    globals.set("task", scheduler.get::<Table>("task")?)?;
    overlay(&globals, &library.get("globals")?)?;
    overlay(&globals.get("coroutine")?, &library.get("coroutine")?)?;

    Ok(Scheduler {
        start: scheduler.get("start")?,
        step: scheduler.get("step")?,
        wake: scheduler.get("wake")?,
        run_file: modules.get("run")?,
        require_from: modules.get("requireFrom")?,
        resets: [scheduler.get("reset")?, modules.get("reset")?],
        persisted: library.get("persisted")?,
        persisted_names: library.get("persistedNames")?,
        epoch,
        parked: scheduler.get("parked")?,
        scheduled: scheduler.get("scheduled")?,
        scripts: scheduler.get("scripts")?,
    })
}

fn overlay(target: &Table, fields: &Table) -> Result<()> {
    fields.for_each(|name: Value, value: Value| target.raw_set(name, value))
}

impl Scheduler {
    /// Where each script that has not reached its end is suspended.
    pub(super) fn unfinished_at(&self) -> Result<Vec<Location>> {
        let mut found = Vec::new();
        for thread in self.scripts.sequence_values::<Thread>() {
            let thread = thread?;
            if thread.is_resumable() {
                found.extend(frames::author_frames(&thread).next().map(|it| it.location));
            }
        }
        Ok(found)
    }

    /// Where tasks are parked, longest first. It runs no Luau, which an interrupt would stop.
    pub(super) fn waiting_at(&self) -> Result<Vec<Location>> {
        let mut found: Vec<(u64, Location)> = Vec::new();
        let mut note = |thread: &Thread, wakeup: Table| {
            let stopped_at = frames::author_frames(thread).next();
            let scheduled_at = location(wakeup.raw_get("file")?, wakeup.raw_get("line")?);
            if let Some(location) = stopped_at.map(|frame| frame.location).or(scheduled_at)
                && thread.is_resumable()
            {
                found.push((wakeup.raw_get("order")?, location));
            }
            Ok(())
        };
        self.parked
            .for_each(|thread: Thread, wakeup| note(&thread, wakeup))?;
        self.scheduled.for_each(|thread: Thread, wakeups: Table| {
            wakeups.for_each(|wakeup, _: bool| note(&thread, wakeup))
        })?;
        found.sort_by_key(|(order, _)| *order);
        let mut seen = HashSet::new();
        let locations = found.into_iter().map(|(_, location)| location);
        Ok(locations.filter(|at| seen.insert(at.clone())).collect())
    }
}

fn location(file: Option<String>, line: Option<u32>) -> Option<Location> {
    let (file, line) = file.zip(line)?;
    Some(Location { file, line })
}

/// The table of Rust functions that each Luau file of the sandbox gets as its first argument.
struct Host<'a> {
    lua: &'a Lua,
    table: Table,
}

impl Host<'_> {
    fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        function: impl Fn(&Lua, A) -> Result<R> + 'static,
    ) -> Result<()> {
        self.table.set(name, self.lua.create_function(function)?)
    }

    fn run(&self, name: &str, source: &str, dependency: Option<&Table>) -> Result<Table> {
        let chunk = self.lua.load(source).set_name(format!("=sandbox.{name}"));
        chunk.call((&self.table, dependency))
    }

    fn add_options(&self, options: Options, epoch: Instant) -> Result<()> {
        let Options {
            print,
            warn,
            progress,
            clock,
            ..
        } = options;
        self.add("now", move |_, ()| {
            Ok(clock().saturating_duration_since(epoch).as_nanos() as u64 as f64)
        })?;
        self.add("print", move |_, line: BorrowedBytes| {
            print(&String::from_utf8_lossy(&line));
            Ok(())
        })?;
        self.add(
            "progress",
            move |_, (share, label): (f64, BorrowedBytes)| {
                progress(share, &escape(&describe::clipped(&label), Escape::Lines));
                Ok(())
            },
        )?;
        self.add("warn", move |lua, line: BorrowedBytes| {
            let at = frames::caller(lua).map(|at| format!("{at}: "));
            let text = describe::clipped(&line);
            warn(&format!(
                "{}{}",
                at.unwrap_or_default(),
                escape(&text, Escape::Lines)
            ));
            Ok(())
        })
    }

    fn add_reporter(&self, shared: &Rc<Reporter>) -> Result<()> {
        type Raised = (Value, Option<Thread>);
        self.add("caller", |lua, ()| {
            Ok(frames::caller(lua).map(|at| (at.file, at.line)).unzip())
        })?;
        let reporter = Rc::clone(shared);
        self.add("fail", move |lua, (task, raised, file, line)| {
            reporter.fail(lua, &task, raised, location(file, line));
            Ok(())
        })?;
        let reporter = Rc::clone(shared);
        self.add("trace", move |lua, (raised, thread): Raised| {
            Ok(reporter.trace(lua, raised, thread.as_ref()))
        })?;
        let reporter = Rc::clone(shared);
        self.add("reveal", move |lua, (raised, thread): Raised| {
            Ok(reporter.reveal(lua, raised, thread.as_ref()))
        })
    }

    fn add_loader(&self, shared: &Rc<Loader>) -> Result<()> {
        let loader = Rc::clone(shared);
        self.add("builtin", move |_, request: BorrowedBytes| {
            loader.builtin(&request)
        })?;
        let loader = Rc::clone(shared);
        self.add(
            "resolve",
            move |_, (from, request): (String, BorrowedBytes)| loader.resolve(&from, &request),
        )?;
        let loader = Rc::clone(shared);
        self.add("load", move |lua, (path, require): (String, Function)| {
            loader.load_module(lua, &path, require)
        })
    }
}
