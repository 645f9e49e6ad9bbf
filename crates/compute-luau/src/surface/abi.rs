//! `@builtin::modules.compute_abi`.

use compute_abi::{CountRead, LiveRead};
use mlua::{Lua, Result, Value};

use super::args::{self, done, refuse};
use super::module::Module;
use super::{columns, output, values, yielding};

pub(super) const NAME: &str = "compute_abi";

pub(super) fn module(module: &Module<'_>) -> Result<()> {
    let (lua, next_frame) = (module.lua, || module.next_frame.clone());
    let read = yielding::function(lua, "compute_abi.read", next_frame(), |source: Value| {
        let source = output::buffer("the argument", &source)?;
        let mut read = LiveRead::start(&source).map_err(refuse)?;
        Ok(move |lua: &Lua| {
            let numbers = read.poll().map_err(refuse)?;
            numbers.map(|it| values::to_numbers(lua, &it)).transpose()
        })
    })?;
    module.table.set("read", read)?;
    let count = yielding::function(lua, "compute_abi.count", next_frame(), |source: Value| {
        let source = output::buffer("the argument", &source)?;
        let mut read = CountRead::start(&source).map_err(refuse)?;
        Ok(move |_: &Lua| read.poll().map_err(refuse))
    })?;
    module.table.set("count", count)?;
    module.add("writeCount", |_, _, (source, target, word)| {
        let source = output::buffer("the output", &source)?;
        let target = output::buffer("the target", &target)?;
        done(source.write_live_count(&target, args::whole("the word", &word)?))
    })?;
    module.add("table", |_, runtime, list: Value| {
        columns::create(runtime.client(), &list)
    })
}
