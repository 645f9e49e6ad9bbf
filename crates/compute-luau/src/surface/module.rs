//! A global table under construction.

use compute_runtime::Runtime;
use mlua::{IntoLuaMulti, Lua, Result, Table};

use super::args::within;
use super::arity::{Arguments, Given};
use super::collector::Collector;

/// A table being filled with functions that have the runtime at hand.
pub(super) struct Module<'a> {
    pub(super) lua: &'a Lua,
    pub(super) runtime: &'a Runtime,
    pub(super) name: &'a str,
    pub(super) table: Table,
}

impl Module<'_> {
    /// Adds a table of functions.
    pub(super) fn nest(
        &self,
        name: &str,
        fill: impl FnOnce(&Module<'_>) -> Result<()>,
    ) -> Result<()> {
        let inner = Module {
            name: &format!("{}.{name}", self.name),
            table: self.lua.create_table()?,
            ..*self
        };
        fill(&inner)?;
        self.table.set(name, inner.table)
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
