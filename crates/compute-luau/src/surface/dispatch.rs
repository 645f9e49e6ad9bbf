//! The options of a dispatch.

use std::fmt::Display;

use compute_gpu::{Bind, Dispatch, Role, Workgroups};
use mlua::{Result, Table, Value};

use super::buffer::ComputeBuffer;
use super::texture::HistorySide;
use super::{args, handles, mesh, param_value};

/// The kinds of a `resources` entry, the engine's own spellings last. `scene_depth` names no resource of ours.
const KINDS: [(&str, Option<Role>); 15] = [
    ("buffer", Some(Role::Buffer)),
    ("texture3d", Some(Role::Texture3d)),
    ("storage3d", Some(Role::Texture3d)),
    ("texture2d", Some(Role::Texture2d)),
    ("storage2d", Some(Role::Storage2d)),
    ("texture2dArray", Some(Role::Texture2d)),
    ("storage2dArray", Some(Role::Storage2d)),
    ("textureCube", Some(Role::Texture2d)),
    ("history_curr", Some(Role::HistoryCurrent)),
    ("history_prev", Some(Role::HistoryPrevious)),
    ("scene_depth", None),
    ("sampler", Some(Role::Sampler)),
    ("texture_3d", Some(Role::Texture3d)),
    ("texture_2d", Some(Role::Texture2d)),
    ("storage_2d", Some(Role::Storage2d)),
];

pub(super) fn read(options: &Value) -> Result<Dispatch> {
    let keys = ["buffers", "workgroups", "params", "entry", "label"];
    let [buffers, common @ ..] = args::options("the argument", options, keys)?;
    let mut call = start(&common)?;
    add_buffers(&mut call, &buffers).map(|()| call)
}

pub(super) fn read_ex(options: &Value) -> Result<Dispatch> {
    let keys = ["resources", "workgroups", "params", "entry", "label"];
    let [resources, common @ ..] = args::options("the argument", options, keys)?;
    let mut call = start(&common)?;
    add_resources(&mut call, &resources).map(|()| call)
}

/// Gives the mesh's guid too.
pub(super) fn read_on_vertices(options: &Value) -> Result<(String, Dispatch)> {
    let keys = [
        "model",
        "buffers",
        "resources",
        "workgroups",
        "params",
        "entry",
        "label",
    ];
    let [model, buffers, resources, common @ ..] = args::options("the argument", options, keys)?;
    let model = mesh::guid_of("`model`", &model)?;
    let mut call = start(&common)?;
    add_either(&mut call, &buffers, &resources).map(|()| (model, call))
}

pub(super) fn add_either(call: &mut Dispatch, buffers: &Value, resources: &Value) -> Result<()> {
    if !buffers.is_nil() && !resources.is_nil() {
        return Err(args::refuse("give `buffers` or `resources`, not both"));
    }
    add_buffers(call, buffers)?;
    add_resources(call, resources)
}

/// A dispatch with nothing bound yet.
pub(super) fn start([counts, params, entry, label]: &[Value; 4]) -> Result<Dispatch> {
    let mut call = Dispatch::new(workgroups(counts)?);
    if !entry.is_nil() {
        call.set_entry(&args::name("`entry`", entry)?);
    }
    if !label.is_nil() {
        call.set_label((&*args::name("`label`", label)?).into());
    }
    args::named("params", "values", params, |name, value| {
        call.push_param(
            name,
            param_value::read(format_args!("`params.{name}`"), value)?,
        );
        Ok(())
    })?;
    Ok(call)
}

fn add_buffers(call: &mut Dispatch, buffers: &Value) -> Result<()> {
    if buffers.is_nil() {
        return Ok(());
    }
    args::items(
        "`buffers`",
        args::table("`buffers`", "a list of buffers", buffers)?,
        |index, buffer| {
            args::check_entries("buffers", index)?;
            call.push_bind(bind(format_args!("`buffers[{index}]`"), &buffer)?);
            Ok(())
        },
    )
}

fn add_resources(call: &mut Dispatch, resources: &Value) -> Result<()> {
    if resources.is_nil() {
        return Ok(());
    }
    args::items(
        "`resources`",
        args::table("`resources`", "a list of { kind, name }", resources)?,
        |index, given| {
            args::check_entries("resources", index)?;
            call.push_bind(entry(format_args!("resources[{index}]"), &given)?);
            Ok(())
        },
    )
}

/// A `{ kind, name }`.
pub(super) fn entry(what: impl Display, given: &Value) -> Result<Bind> {
    let [kind, name] = args::options(format_args!("`{what}`"), given, ["kind", "name"])?;
    let Some(role) = args::choice(format_args!("kind of {what}"), &kind, &KINDS)? else {
        return Ok(Bind::from(compute_scene::Channel::Depth.key()).role(Role::Texture2d));
    };
    let what = format_args!("`{what}.name`");
    if handles::borrow::<HistorySide>(&name).is_some() {
        return Err(args::wrong(
            what,
            "the pair itself, since `kind` chooses the side",
            &name,
        ));
    }
    let bind = match handles::resource(&name) {
        Some((bind, _)) => bind,
        None if name.is_string() => (&*args::name(what, &name)?).into(),
        None => return Err(args::wrong(what, "a resource's handle, key or name", &name)),
    };
    Ok(bind.role(role))
}

fn bind(what: impl Display, value: &Value) -> Result<Bind> {
    match handles::borrow::<ComputeBuffer>(value) {
        Some(buffer) => Ok((&buffer.0).into()),
        None if value.is_string() => Ok((&*args::name(what, value)?).into()),
        None if handles::resource(value).is_some() => Err(args::wrong(
            what,
            "a buffer (dispatchEx takes the rest)",
            value,
        )),
        None => Err(args::wrong(what, "a buffer, or its key or name", value)),
    }
}

pub(super) fn workgroups(value: &Value) -> Result<Workgroups> {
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
