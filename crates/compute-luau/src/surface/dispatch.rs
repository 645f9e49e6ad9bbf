//! The options of a dispatch.

use std::fmt::Display;

use compute_gpu::{Bind, Dispatch, Role, Workgroups};
use mlua::{Result, Table, Value};

use super::buffer::ComputeBuffer;
use super::{args, handles};

/// The kinds of a `resources` entry, the engine's own spellings last. `scene_depth` names no resource of ours.
const KINDS: [(&str, Option<Role>); 12] = [
    ("buffer", Some(Role::Buffer)),
    ("texture3d", Some(Role::Texture3d)),
    ("storage3d", Some(Role::Texture3d)),
    ("texture2d", Some(Role::Texture2d)),
    ("storage2d", Some(Role::Storage2d)),
    ("history_curr", Some(Role::HistoryCurrent)),
    ("history_prev", Some(Role::HistoryPrevious)),
    ("scene_depth", None),
    ("sampler", Some(Role::Sampler)),
    ("texture_3d", Some(Role::Texture3d)),
    ("texture_2d", Some(Role::Texture2d)),
    ("storage_2d", Some(Role::Storage2d)),
];

pub(super) fn read(options: &Value) -> Result<Dispatch> {
    let [buffers, counts, params] =
        args::options("the argument", options, ["buffers", "workgroups", "params"])?;
    let mut call = start(&counts, &params)?;
    add_buffers(&mut call, &buffers).map(|()| call)
}

pub(super) fn read_ex(options: &Value) -> Result<Dispatch> {
    let [resources, counts, params] = args::options(
        "the argument",
        options,
        ["resources", "workgroups", "params"],
    )?;
    let mut call = start(&counts, &params)?;
    add_resources(&mut call, &resources).map(|()| call)
}

/// A dispatch with nothing bound yet.
pub(super) fn start(counts: &Value, params: &Value) -> Result<Dispatch> {
    let mut call = Dispatch::new(workgroups(counts)?);
    args::named("params", "numbers", params, |name, value| {
        call.push_param(name, args::number(format_args!("`params.{name}`"), value)?);
        Ok(())
    })?;
    Ok(call)
}

pub(super) fn add_buffers(call: &mut Dispatch, buffers: &Value) -> Result<()> {
    if buffers.is_nil() {
        return Ok(());
    }
    args::items(
        "`buffers`",
        args::table("`buffers`", "a list of buffers", buffers)?,
        |index, buffer| {
            call.push_bind(bind(format_args!("`buffers[{index}]`"), &buffer)?);
            Ok(())
        },
    )
}

pub(super) fn add_resources(call: &mut Dispatch, resources: &Value) -> Result<()> {
    if resources.is_nil() {
        return Ok(());
    }
    args::items(
        "`resources`",
        args::table("`resources`", "a list of { kind, name }", resources)?,
        |index, entry| {
            let [kind, name] = args::options(
                format_args!("`resources[{index}]`"),
                &entry,
                ["kind", "name"],
            )?;
            let Some(role) =
                args::choice(format_args!("kind of resources[{index}]"), &kind, &KINDS)?
            else {
                call.push_bind(Bind::SCENE_DEPTH);
                return Ok(());
            };
            let what = format_args!("`resources[{index}].name`");
            let bind = match handles::resource(&name) {
                Some((bind, _)) => bind,
                None if name.is_string() => (&*args::text(what, &name)?).into(),
                None => return Err(args::wrong(what, "a resource's handle, key or name", &name)),
            };
            call.push_bind(bind.role(role));
            Ok(())
        },
    )
}

fn bind(what: impl Display, value: &Value) -> Result<Bind> {
    match handles::borrow::<ComputeBuffer>(value) {
        Some(buffer) => Ok((&buffer.0).into()),
        None if value.is_string() => Ok((&*args::text(what, value)?).into()),
        None if handles::resource(value).is_some() => Err(args::wrong(
            what,
            "a buffer (dispatchEx takes the rest)",
            value,
        )),
        None => Err(args::wrong(what, "a buffer, or its key or name", value)),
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
