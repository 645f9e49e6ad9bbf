//! `ref:launch`, and the arguments that jobs and passes share with it.

use compute_abi::{AbiError, Arg, ArgumentError, LaunchArgs, Need, Run};
use compute_gpu::CallError;
use compute_runtime::ShaderRef;
use mlua::{Error, Lua, Result, Table, Value};

use super::args::{self, refuse};
use super::assets::TextureAsset;
use super::buffer::{self, ComputeBuffer};
use super::collector::Collector;
use super::columns::ColumnTable;
use super::launch_argument::LaunchArguments;
use super::mesh::MeshRef;
use super::{dispatch, handles, output, param_value, values, wording};

pub(super) const OPTIONS: [&str; 6] = ["over", "workgroups", "entry", "params", "keep", "label"];

pub(super) fn launch(
    lua: &Lua,
    shader: &ShaderRef,
    collector: &Collector,
    given: LaunchArguments,
) -> Result<Table> {
    let LaunchArguments {
        table,
        mut launch,
        options,
    } = given;
    if let Some(options) = options {
        launch = LaunchArgs::new();
        read_options(&mut launch, args::optional_options(&options, OPTIONS)?)?;
        read_args(&mut launch, shader, &table)?;
    }
    let run = collector.creating(lua, || {
        shader
            .launch(&launch)
            .map_err(|error| refusal(error, &launch))
    })?;
    let outputs = outputs(lua, &run, table.as_table())?;
    collector.note_outputs(lua, run.allocations())?;
    Ok(outputs)
}

/// A launch's error, which says so if an option was taken for an argument.
#[cold]
fn refusal(error: AbiError, launch: &LaunchArgs) -> Error {
    let misplaced = match &error {
        AbiError::Call(CallError::Entry(_)) => "entry",
        AbiError::Launch(error) => match &**error {
            ArgumentError::Unknown { name, .. } => name,
            _ => "",
        },
        _ => "",
    };
    if OPTIONS.contains(&misplaced) && launch.get(misplaced).is_some() {
        return refuse(format_args!(
            "`{misplaced}` is an option, and is among the arguments; give it in a second table"
        ));
    }
    wording::refuse_launch(error)
}

/// The outputs of a job's or a pass's latest launch, which a script now holds too.
pub(super) fn held_outputs(lua: &Lua, run: &Run) -> Result<Table> {
    let outputs = outputs(lua, run, None)?;
    Collector::of(lua).note_outputs(lua, run.allocations())?;
    Ok(outputs)
}

/// The outputs by name. One that is among the `given` arguments keeps its handle.
#[inline]
fn outputs(lua: &Lua, run: &Run, given: Option<&Table>) -> Result<Table> {
    let outputs = lua.create_table_with_capacity(0, run.outputs().len())?;
    for (name, output) in run.outputs() {
        let given = given.map_or(Ok(Value::Nil), |given| given.raw_get(name))?;
        let is_it =
            handles::borrow::<ComputeBuffer>(&given).is_some_and(|it| it.0.is_same_handle(output));
        match is_it {
            true => outputs.raw_set(name, given)?,
            false => outputs.raw_set(name, buffer::value_of(lua, output.clone())?)?,
        }
    }
    Ok(outputs)
}

/// Takes the values of the [`OPTIONS`].
pub(super) fn read_options(
    launch: &mut LaunchArgs,
    [over, workgroups, entry, params, keep, label]: [Value; 6],
) -> Result<()> {
    if !over.is_nil() {
        launch.over(read_over(&over)?);
    }
    if !workgroups.is_nil() {
        launch.workgroups(dispatch::workgroups(&workgroups)?);
    }
    if !entry.is_nil() {
        launch.entry(&args::name("`entry`", &entry)?);
    }
    if !label.is_nil() {
        launch.label(&args::name("`label`", &label)?);
    }
    args::named("params", "values", &params, |name, value| {
        launch.param(
            name,
            param_value::read(format_args!("`params.{name}`"), value)?,
        );
        Ok(())
    })?;
    args::named("keep", "booleans", &keep, |name, value| {
        if args::flag(format_args!("`keep.{name}`"), value)? {
            launch.keep(name);
        }
        Ok(())
    })
}

pub(super) fn read_over(over: &Value) -> Result<Arg> {
    let wanted = "a number, a list of up to three, a buffer, a texture or a mesh";
    if let Some(arg) = plain("over", over)? {
        return Ok(arg);
    }
    // `{ x = 4, y = 3 }` has the same meaning as `{ 4, 3 }`.
    let has_axes = over.as_table().is_some_and(|it| it.raw_len() == 0);
    let axes = has_axes.then(|| args::options("`over`", over, ["x", "y", "z"]));
    let [x, y, z] = axes.ok_or_else(|| args::wrong("`over`", wanted, over))??;
    let size =
        |what, value| args::optional(value, |it| args::word(what, it)).map(|it| it.unwrap_or(1));
    Ok([
        args::word("`over.x`", &x)?,
        size("`over.y`", &y)?,
        size("`over.z`", &z)?,
    ]
    .into())
}

/// Adds a table of arguments to `launch`, which has its entry point.
///
/// A function is called only if the entry point uses its binding, and in the order of the bindings.
pub(super) fn read_args(launch: &mut LaunchArgs, shader: &ShaderRef, table: &Value) -> Result<()> {
    let mut later = Vec::new();
    args::named("args", "values", table, |name, value| {
        let arg = plain(name, value)?;
        if arg.is_none() {
            later.push((name.to_owned(), value.clone()));
        }
        launch.arg(name, arg.unwrap_or(Arg::Numbers(Vec::new())));
        Ok(())
    })?;
    if later.is_empty() {
        return Ok(());
    }
    let needs = shader
        .needs(launch)
        .map_err(|error| refusal(error, launch))?;
    for (name, value) in &later {
        launch.remove(name);
        if !needs.is_empty() && needs.iter().all(|(binding, _)| binding != name) {
            // Only a binding takes such a value, so this says what a param takes.
            param_value::read(format_args!("`{name}`"), value)?;
        }
    }
    for (name, need) in needs {
        let given = later.iter().find(|(given, _)| *given == name);
        if let Some((_, value)) = given.filter(|_| !matches!(need, Need::Nothing)) {
            launch.arg(&name, for_binding(&name, &need, value)?);
        }
    }
    Ok(())
}

/// The argument for a binding that was given a function, or a table that is no list of numbers.
fn for_binding(name: &str, need: &Need, given: &Value) -> Result<Arg> {
    let (value, what) = match given {
        Value::Function(make) => (
            make.call(())?,
            format!("what the function for `{name}` returns"),
        ),
        other => (other.clone(), format!("`{name}`")),
    };
    match (plain(name, &value), need) {
        (Ok(Some(arg)), _) => Ok(arg),
        (_, Need::Uniform(element)) if value.is_table() => {
            values::flatten_one(element, name, &value).map(Arg::Numbers)
        }
        (Err(error), _) if !value.is_nil() => Err(error),
        _ => Err(args::wrong(what, "a resource", &value)),
    }
}

/// The argument that a value is by itself. `None` is for a function, and for a table that only the
/// shader can make sense of.
fn plain(name: &str, value: &Value) -> Result<Option<Arg>> {
    let what = format_args!("`{name}`");
    if let Some(number) = args::as_number(value) {
        return Ok(Some(number.into()));
    }
    Ok(Some(match value {
        Value::Boolean(flag) => (*flag).into(),
        Value::Vector(it) => Arg::Vector([it.x(), it.y(), it.z()]),
        Value::String(_) => (&*args::text(what, value)?).into(),
        Value::Function(_) => return Ok(None),
        Value::Table(table) if table.raw_get::<Value>("kind")?.is_string() => {
            dispatch::entry(name, value)?.into()
        }
        Value::Table(table) => match output::find(what, value)? {
            Some(buffer) => buffer.into(),
            None => return Ok(flat_numbers(table).map(Arg::Numbers)),
        },
        _ => match resource(value)? {
            Some(resource) => resource,
            None => {
                let wanted =
                    "a resource, a number, a boolean, a vector, a table, text or a function";
                return Err(args::wrong(what, wanted, value));
            }
        },
    }))
}

fn flat_numbers(list: &Table) -> Option<Vec<f64>> {
    let mut numbers = Vec::new();
    let read = args::items("", list, |_, item| {
        args::number("", &item).map(|it| numbers.push(it))
    });
    read.ok().map(|()| numbers)
}

fn resource(value: &Value) -> Result<Option<Arg>> {
    if let Some(asset) = handles::borrow::<TextureAsset>(value) {
        asset.0.handle().map_err(refuse)?;
        // An edit may put another texture under the key.
        return Ok(Some((&**asset.0.guid()).into()));
    }
    let table = || handles::borrow::<ColumnTable>(value).map(|it| (&it.0).into());
    let mesh = || handles::borrow::<MeshRef>(value).map(|it| (&it.0).into());
    let handle = handles::resource(value).map(|(bind, _)| bind.into());
    Ok(handle.or_else(table).or_else(mesh))
}
