//! `ref:launch`, and the arguments that jobs and passes share with it.

use std::fmt::Display;

use compute_abi::{AbiError, Arg, ArgumentError, LaunchArgs};
use compute_gpu::CallError;
use compute_runtime::ShaderRef;
use mlua::{Error, Lua, Result, Value};

use super::args::{self, refuse};
use super::assets::TextureAsset;
use super::collector::Collector;
use super::columns::ColumnTable;
use super::launch_argument::LaunchArguments;
use super::launch_outputs::Outputs;
use super::mesh::MeshRef;
use super::{dispatch, handles, output, param_value, wording};

/// How deep the tables of one argument may nest, and how many values they may hold in all.
const MOST_LEVELS: usize = 32;
const MOST_VALUES: usize = 1 << 16;

const OPTIONS: [&str; 6] = ["over", "workgroups", "entry", "params", "keep", "label"];

pub(super) fn launch(
    lua: &Lua,
    shader: &ShaderRef,
    collector: &Collector,
    given: LaunchArguments,
) -> Result<Outputs> {
    let mut launch = given.launch;
    if let Some([table, options]) = given.unread {
        *launch = LaunchArgs::new();
        read_options(&mut launch, args::optional_options(&options, OPTIONS)?)?;
        read_args(&mut launch, shader, &table, false)?;
    }
    let run = collector.creating(lua, || {
        shader
            .launch(&launch)
            .map_err(|error| refusal(error, &launch))
    })?;
    collector.note_outputs(lua, run.allocations())?;
    Ok(Outputs::new(lua, run, given.table_index))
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

/// Takes the values of the [`OPTIONS`].
fn read_options(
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
    let arg = read_arg("over", over)?;
    if !matches!(arg, Arg::Fields(_)) {
        return Ok(arg);
    }
    // `{ x = 4, y = 3 }` has the same meaning as `{ 4, 3 }`.
    let [x, y, z] = args::options("`over`", over, ["x", "y", "z"])?;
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
/// Functions are called in the order of the bindings. One for a binding that the entry point does not
/// use is skipped, unless the launch `is_repeated`, and so may come to need it.
pub(super) fn read_args(
    launch: &mut LaunchArgs,
    shader: &ShaderRef,
    table: &Value,
    is_repeated: bool,
) -> Result<()> {
    let mut functions = Vec::new();
    args::named("args", "values", table, |name, value| {
        match value {
            Value::Function(make) => {
                functions.push((name.to_owned(), make.clone()));
                // This holds the name's place, to have the name checked.
                launch.arg(name, Arg::List(Vec::new()))
            }
            _ => launch.arg(name, read_arg(name, value)?),
        };
        Ok(())
    })?;
    if functions.is_empty() {
        return Ok(());
    }
    let needs = shader.needs(launch);
    for (name, is_needed) in needs.map_err(|error| refusal(error, launch))? {
        let Some((_, make)) = functions.extract_if(.., |(given, _)| *given == name).next() else {
            continue;
        };
        launch.remove(&name);
        if is_needed || is_repeated {
            let made: Value = make.call(())?;
            if made.is_nil() || made.is_function() {
                let what = format_args!("what the function for `{name}` returns");
                return Err(args::wrong(what, "a resource", &made));
            }
            launch.arg(&name, read_arg(&name, &made)?);
        }
    }
    match functions.first() {
        Some((name, _)) => Err(refuse(format_args!(
            "`{name}` was given a function, which only a binding takes"
        ))),
        None => Ok(()),
    }
}

/// The argument that a value is.
fn read_arg(name: &str, value: &Value) -> Result<Arg> {
    let what = format_args!("`{name}`");
    let handle = match value {
        Value::String(_) => Some((&*args::text(what, value)?).into()),
        Value::Table(table) if table.raw_get::<Value>("kind")?.is_string() => {
            Some(dispatch::entry(name, value)?.into())
        }
        Value::Table(_) => output::find(what, value)?.map(Arg::from),
        _ => resource(value)?,
    };
    let mut room = MOST_VALUES;
    handle.map_or_else(|| contents(&name, value, MOST_LEVELS, &mut room), Ok)
}

/// The value of a param, or the contents of a uniform.
fn contents(path: &dyn Display, value: &Value, levels: usize, room: &mut usize) -> Result<Arg> {
    let what = format_args!("`{path}`");
    let too_large = || {
        refuse(format_args!(
            "{what} is in a table that is too large, or holds itself"
        ))
    };
    *room = room.checked_sub(1).ok_or_else(too_large)?;
    let levels = levels.checked_sub(1).ok_or_else(too_large)?;
    Ok(match value {
        Value::Boolean(flag) => (*flag).into(),
        Value::Vector(it) => Arg::Vector([it.x(), it.y(), it.z()]),
        Value::Table(table) if table.raw_len() == 0 && !table.is_empty() => {
            let mut fields = Vec::new();
            args::named(&path.to_string(), "values", value, |name, value| {
                let value = contents(&format_args!("{path}.{name}"), value, levels, room)?;
                fields.push((name.into(), value));
                Ok(())
            })?;
            Arg::Fields(fields)
        }
        Value::Table(list) => {
            let mut items = Vec::new();
            args::items(what, list, |place, item| {
                items.push(contents(
                    &format_args!("{path}[{place}]"),
                    &item,
                    levels,
                    room,
                )?);
                Ok(())
            })?;
            let number = |item: &Arg| match item {
                Arg::Number(number) => Some(*number),
                _ => None,
            };
            let numbers: Option<_> = items.iter().map(number).collect();
            numbers.map_or(Arg::List(items), Arg::Numbers)
        }
        _ => {
            let wanted = match levels + 1 {
                MOST_LEVELS => "a resource, a number, a boolean, a vector, a table or text",
                _ => "a number, a boolean, a vector or a table",
            };
            args::as_number(value)
                .ok_or_else(|| args::wrong(what, wanted, value))?
                .into()
        }
    })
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
