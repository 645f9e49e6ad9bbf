//! `compute.memoryReport`.

use compute_runtime::Runtime;
use mlua::{Function, Lua, Result, Table};

use super::args::{refuse, to_luau};
use super::yielding;

pub(super) fn add_to(
    compute: &Table,
    lua: &Lua,
    runtime: &Runtime,
    next_frame: Function,
) -> Result<()> {
    let runtime = runtime.clone();
    let report = yielding::function(lua, "memoryReport", next_frame, move |()| {
        let mut pending = runtime.memory_report().map_err(refuse)?;
        Ok(move |lua: &Lua| {
            let report = pending.take().map_err(refuse)?;
            report.map(|report| to_luau(lua, &report)).transpose()
        })
    })?;
    compute.set("memoryReport", report)
}
