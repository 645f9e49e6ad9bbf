//! The options of a run.

use std::ffi::c_int;

use compute_abi::RunArgs;
use compute_gpu::Buffer;
use mlua::state::RawLua;
use mlua::{FromLua, Lua, Result, Value};

use super::buffer::ComputeBuffer;
use super::columns::ColumnTable;
use super::stack::{self, Slot};
use super::{args, handles, output, param_value};

pub(super) struct RunOptions {
    pub(super) args: RunArgs,
    /// The inputs that are functions, and so not in `args`.
    pub(super) lazy: Vec<String>,
}

/// The error is kept for the method to raise under its own name.
pub(super) struct RunArgument(pub(super) Result<RunOptions>);

impl FromLua for RunArgument {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        Ok(Self(read(&value)))
    }

    #[inline]
    unsafe fn from_stack(index: c_int, lua: &RawLua) -> Result<Self> {
        let (mut args, lazy) = (RunArgs::default(), Vec::new());
        // SAFETY: mlua calls this with a valid index into the running thread's stack.
        Ok(Self(unsafe {
            match stack::read(index, lua, |options| read_quickly(options, &mut args)) {
                Some(()) => Ok(RunOptions { args, lazy }),
                None => read(&Value::from_stack(index, lua)?),
            }
        }))
    }
}

/// The buffer behind a handle, an output or a column table, or `None` if `value` is none of them.
pub(super) fn find_input(name: &str, value: &Value) -> Result<Option<Buffer>> {
    match handles::borrow::<ColumnTable>(value) {
        Some(table) => Ok(Some(table.0.buffer().clone())),
        None => output::find(format_args!("`inputs.{name}`"), value),
    }
}

/// Defines what is accepted.
fn read(options: &Value) -> Result<RunOptions> {
    let keys = ["n", "inputs", "params", "outputs", "keep"];
    let [n, inputs, params, outputs, keep] = args::options("the argument", options, keys)?;
    let mut run = match output::find("`n`", &n)? {
        Some(live) => RunArgs::over(&live),
        None if args::as_number(&n).is_some() => RunArgs::new(args::word("`n`", &n)?.into()),
        None => return Err(args::wrong("`n`", "a count or an append output", &n)),
    };
    let mut lazy = Vec::new();
    args::named("inputs", "buffers", &inputs, |name, value| {
        if let Some(buffer) = find_input(name, value)? {
            run.input(name, &buffer);
        } else if value.is_function() {
            lazy.push(name.to_owned());
        } else {
            let wanted = "a buffer, a run's output, a column table or a function";
            return Err(args::wrong(format_args!("`inputs.{name}`"), wanted, value));
        }
        Ok(())
    })?;
    args::named("params", "values", &params, |name, value| {
        run.param(
            name,
            param_value::read(format_args!("`params.{name}`"), value)?,
        );
        Ok(())
    })?;
    args::named("outputs", "buffers", &outputs, |name, value| {
        run.output(
            name,
            &output::buffer(format_args!("`outputs.{name}`"), value)?,
        );
        Ok(())
    })?;
    args::named("keep", "booleans", &keep, |name, value| {
        if args::flag(format_args!("`keep.{name}`"), value)? {
            run.keep(name);
        }
        Ok(())
    })?;
    Ok(RunOptions { args: run, lazy })
}

/// Reads the usual shapes, and leaves anything unusual or wrong to [`read`].
#[inline]
fn read_quickly(options: &Slot<'_>, run: &mut RunArgs) -> Option<()> {
    let mut has_n = false;
    options.entries(|key, value| match key.bytes()? {
        b"n" => {
            has_n = true;
            let count = value.word().map(|count| _ = run.set_n(count.into()));
            count.or_else(|| with_buffer(value, |live| _ = run.set_over(live)))
        }
        b"inputs" => value.entries(|name, input| {
            let name = name.text()?;
            let mut add = |buffer: &Buffer| _ = run.input(name, buffer);
            with_buffer(input, &mut add).or_else(|| {
                input
                    .borrow::<ColumnTable>()
                    .map(|table| add(table.0.buffer()))
            })
        }),
        b"outputs" => value.entries(|name, output| {
            let name = name.text()?;
            with_buffer(output, |buffer| _ = run.output(name, buffer))
        }),
        b"params" => value.entries(|name, value| {
            let name = name.text()?;
            param_value::read_slot(value, |value| _ = run.param(name, value))
        }),
        b"keep" => value.entries(|name, keep| {
            let name = name.text()?;
            if keep.flag()? {
                run.keep(name);
            }
            Some(())
        }),
        _ => None,
    })?;
    has_n.then_some(())
}

#[inline]
fn with_buffer<T>(value: &Slot<'_>, take: impl FnOnce(&Buffer) -> T) -> Option<T> {
    if !value.is_frozen_table() {
        return value
            .borrow::<ComputeBuffer>()
            .map(|buffer| take(&buffer.0));
    }
    let mut found = None;
    value.entries(|key, item| {
        match key.bytes()? {
            b"buffer" => found = item.borrow::<ComputeBuffer>(),
            b"counter" => {}
            _ => return None,
        }
        Some(())
    })?;
    found.map(|buffer| take(&buffer.0))
}
