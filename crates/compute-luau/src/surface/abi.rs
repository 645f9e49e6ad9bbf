//! `@builtin::modules.compute_abi`.

use compute_abi::{CountRead, LiveRead};
use compute_runtime::Runtime;
use mlua::{Function, Lua, Result, Table, Value};

use super::args::{self, refuse};
use super::module::Module;
use super::{columns, output, values, yielding};

pub(super) const NAME: &str = "compute_abi";

pub(super) fn module(lua: &Lua, runtime: &Runtime, next_frame: Function) -> Result<Table> {
    let module = Module {
        lua,
        runtime,
        name: NAME,
        table: lua.create_table()?,
    };
    let read = yielding::function(
        lua,
        "compute_abi.read",
        next_frame.clone(),
        |source: Value| {
            let mut read =
                LiveRead::start(&output::buffer("the argument", &source)?).map_err(refuse)?;
            Ok(move |lua: &Lua| {
                let numbers = read.poll().map_err(refuse)?;
                numbers
                    .map(|numbers| values::to_numbers(lua, &numbers))
                    .transpose()
            })
        },
    )?;
    module.table.set("read", read)?;
    let count = yielding::function(lua, "compute_abi.count", next_frame, |source: Value| {
        let mut read =
            CountRead::start(&output::buffer("the argument", &source)?).map_err(refuse)?;
        Ok(move |_: &Lua| read.poll().map_err(refuse))
    })?;
    module.table.set("count", count)?;
    module.add(
        "writeCount",
        |_, _, (source, target, word): (Value, Value, Value)| {
            let source = output::buffer("the output", &source)?;
            let target = output::buffer("the target", &target)?;
            source
                .write_live_count(&target, args::whole("the word", &word)?)
                .map(|()| true)
                .map_err(refuse)
        },
    )?;
    module.add("table", |_, runtime, list: Value| {
        columns::create(runtime.client(), &list)
    })?;
    Ok(module.table)
}
