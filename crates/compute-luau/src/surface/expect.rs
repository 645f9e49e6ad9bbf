//! `@builtin::modules.expect`: its Luau functions, and `picture`.

use compute_runtime::Runtime;
use compute_runtime::assets::images::CompareOptions;
use mlua::{Function, Lua, Result, Table, Value};

use super::args::{self, refuse};
use super::texture::ComputeTexture;
use super::{handles, yielding};

pub(super) fn module(lua: &Lua, runtime: &Runtime, next_frame: Function) -> Result<Table> {
    let runtime = runtime.clone();
    let start = move |(texture, path, tolerance): (Value, Value, Value)| {
        let handle = handles::expect::<ComputeTexture>("the picture", "a texture", &texture)?;
        let (path, options) = (args::text("the path", &path)?, options(&tolerance)?);
        let comparison = runtime.textures().compare(&handle.texture, &path, options);
        let mut comparison = comparison.map_err(refuse)?;
        Ok(move |_: &Lua| {
            Ok(comparison
                .poll()
                .map_err(refuse)?
                .is_ready()
                .then_some(true))
        })
    };
    let picture = yielding::function(lua, "expect.picture", next_frame, start)?;
    let chunk = lua.load(include_str!("expect.luau"));
    let module: Table = chunk.set_name("=compute.expect").call(())?;
    module.set("picture", picture)?;
    Ok(module)
}

/// Reads a tolerance, or a table of options.
fn options(value: &Value) -> Result<CompareOptions> {
    let [tolerance, outliers, srgb] = match value {
        Value::Table(_) => args::options("the options", value, ["tolerance", "outliers", "srgb"])?,
        _ => [value.clone(), Value::Nil, Value::Nil],
    };
    let number_below = |what, wanted, end, value: &Value| {
        let number = args::as_number(value).filter(|it| (0.0..end).contains(it));
        number.ok_or_else(|| args::wrong(what, wanted, value))
    };
    let mut options = CompareOptions::default();
    if !tolerance.is_nil() {
        options.tolerance = number_below(
            "the tolerance",
            "a number from 0 up",
            f64::INFINITY,
            &tolerance,
        )?;
    }
    if !outliers.is_nil() {
        options.outliers = number_below("`outliers`", "a share from 0 to below 1", 1.0, &outliers)?;
    }
    options.save.srgb = args::optional_flag("`srgb`", &srgb)?;
    Ok(options)
}
