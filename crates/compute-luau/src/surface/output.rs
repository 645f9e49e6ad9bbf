//! A run's outputs as scripts hold them, `{ buffer, counter? }`, which stand for their buffers.

use std::fmt::Display;

use compute_gpu::Buffer;
use mlua::{Lua, Result, Table, Value};

use super::args::{self, refuse};
use super::buffer::{self, ComputeBuffer};
use super::handles;

pub(super) fn value_of(lua: &Lua, output: &Buffer) -> Result<Table> {
    let table = lua.create_table_with_capacity(0, 2)?;
    table.raw_set("buffer", buffer::value_of(lua, output.clone())?)?;
    if let Some(counter) = output.live_count() {
        table.raw_set("counter", buffer::value_of(lua, counter)?)?;
    }
    table.set_readonly(true);
    Ok(table)
}

/// The buffer that a handle or an output stands for, or `None` if `value` looks like neither.
pub(super) fn find(what: impl Display, value: &Value) -> Result<Option<Buffer>> {
    let held = |value: &Value| handles::borrow::<ComputeBuffer>(value).map(|it| it.0.clone());
    let Value::Table(table) = value else {
        return Ok(held(value));
    };
    let Some(buffer) = held(&table.raw_get("buffer")?) else {
        return Ok(None);
    };
    let [_, counter] = args::options(&what, value, ["buffer", "counter"])?;
    // A run's own tables are frozen. One put together by hand may pair what does not belong together.
    let is_its_own = || held(&counter).is_some_and(|it| Some(it) == buffer.counter());
    if !table.is_readonly() && !counter.is_nil() && !is_its_own() {
        return Err(refuse(format_args!(
            "the `counter` of {what} is not its buffer's; a count travels with the buffer that was appended to"
        )));
    }
    Ok(Some(buffer))
}

/// The buffer that a handle or an output stands for. Any other value is an error.
pub(super) fn buffer(what: impl Display, value: &Value) -> Result<Buffer> {
    find(&what, value)?.ok_or_else(|| args::wrong(what, "a buffer or a run's output", value))
}
