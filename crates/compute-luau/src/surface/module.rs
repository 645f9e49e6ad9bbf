//! A global table under construction.

use compute_runtime::Runtime;
use mlua::{Function, IntoLuaMulti, Lua, Result, Table};

use super::args::within;
use super::arity::{Arguments, Given};
use super::collector::Collector;

/// A table being filled with functions that have the runtime at hand.
pub(super) struct Module<'a> {
    pub(super) lua: &'a Lua,
    pub(super) runtime: &'a Runtime,
    /// Suspends the calling thread until the next frame.
    pub(super) next_frame: &'a Function,
    pub(super) name: &'a str,
    pub(super) table: Table,
}

/// Adds a module's functions.
pub(super) type Fill = fn(&Module<'_>) -> Result<()>;

impl Module<'_> {
    /// Another module, which errors call `name`.
    pub(super) fn build(&self, name: &str, fill: Fill) -> Result<Table> {
        let table = self.lua.create_table()?;
        let module = Module {
            name,
            table,
            ..*self
        };
        fill(&module)?;
        Ok(module.table)
    }

    /// Adds a table of functions.
    pub(super) fn nest(&self, name: &str, fill: Fill) -> Result<()> {
        let inner = self.build(&format!("{}.{name}", self.name), fill)?;
        self.table.set(name, inner)
    }

    pub(super) fn add<A: Arguments + Clone, R: IntoLuaMulti>(
        &self,
        name: &str,
        function: impl Fn(&Lua, &Runtime, A) -> Result<R> + 'static,
    ) -> Result<()> {
        let (runtime, call) = (self.runtime.clone(), format!("{}.{name}", self.name));
        let collector = Collector::of(self.lua);
        let function = move |lua: &Lua, given: Given<A>| {
            within(&call, || {
                let arguments = given.checked()?;
                collector.creating(lua, || function(lua, &runtime, arguments.clone()))
            })
        };
        self.table.set(name, self.lua.create_function(function)?)
    }
}
