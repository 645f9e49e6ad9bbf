//! The options of a dispatch.

use std::fmt::Display;

use compute_gpu::{Bind, Dispatch, Workgroups};
use mlua::{Result, Table, Value};

use super::args;
use super::buffer::ComputeBuffer;

pub(super) fn read(options: &Value) -> Result<Dispatch> {
    let [buffers, counts, params] =
        args::options("the argument", options, ["buffers", "workgroups", "params"])?;
    let mut call = Dispatch::new(workgroups(&counts)?);
    if !buffers.is_nil() {
        args::items(
            "`buffers`",
            args::table("`buffers`", "a list of buffers", &buffers)?,
            |index, buffer| {
                call.push_bind(bind(format_args!("`buffers[{index}]`"), &buffer)?);
                Ok(())
            },
        )?;
    }
    if !params.is_nil() {
        args::table("`params`", "a table of names and numbers", &params)?.for_each(
            |name: Value, value: Value| {
                let name = args::text("a key of `params`", &name)?;
                call.push_param(
                    &name,
                    args::number(format_args!("`params.{name}`"), &value)?,
                );
                Ok(())
            },
        )?;
    }
    Ok(call)
}

fn bind(what: impl Display, value: &Value) -> Result<Bind> {
    match value {
        Value::UserData(data) if let Ok(buffer) = data.borrow::<ComputeBuffer>() => {
            Ok((&buffer.0).into())
        }
        Value::String(_) => Ok((&*args::text(what, value)?).into()),
        _ => Err(args::wrong(what, "a buffer, or its key or name", value)),
    }
}

fn workgroups(value: &Value) -> Result<Workgroups> {
    match value {
        Value::Integer(_) | Value::Number(_) => Ok(args::word("`workgroups`", value)?.into()),
        Value::Table(list) if list.raw_len() > 0 => direct(list),
        Value::Table(options) if !options.is_empty() => indirect(value),
        _ => Err(args::wrong(
            "`workgroups`",
            "a count, a list of one to three counts, or { indirect = buffer }",
            value,
        )),
    }
}

fn direct(list: &Table) -> Result<Workgroups> {
    let mut counts = [1; 3];
    args::items("`workgroups`", list, |index, count| {
        let slot = counts
            .get_mut(index - 1)
            .ok_or_else(|| args::refuse("`workgroups` has more than three counts"))?;
        *slot = args::word(format_args!("`workgroups[{index}]`"), &count)?;
        Ok(())
    })?;
    Ok(counts.into())
}

fn indirect(options: &Value) -> Result<Workgroups> {
    let [buffer, offset] = args::options("`workgroups`", options, ["indirect", "offset"])?;
    Ok(Workgroups::Indirect {
        buffer: bind("`workgroups.indirect`", &buffer)?,
        offset: args::optional_whole("`workgroups.offset`", &offset)?.unwrap_or(0),
    })
}
