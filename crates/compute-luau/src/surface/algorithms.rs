//! `@builtin::modules.compute_algorithms`.

use compute_abi::{Expression, Histogram, Keep, Op, Overflow, Param, Reduce, Scan, Sort};
use compute_gpu::{Buffer, ParamType};
use mlua::{Result, Value};

use super::args::{self, refuse};
use super::module::Module;
use super::{buffer, output, param_value};

pub(super) const NAME: &str = "compute_algorithms";

const OPS: [(&str, Op); 3] = [("add", Op::Add), ("min", Op::Min), ("max", Op::Max)];

const OVERFLOWS: [(&str, Overflow); 2] = [("fail", Overflow::Fail), ("drop", Overflow::Drop)];

pub(super) fn module(module: &Module<'_>) -> Result<()> {
    module.add("reduce", |lua, runtime, arguments| {
        let (input, [op, of, params, out]) = read(arguments, ["op", "of", "params", "out"])?;
        let out = buffer_of("`out`", &out)?;
        let result = with_expression("`of`", &of, &params, |of| {
            let mut options = Reduce::new(op_of(&op)?);
            options.of = of;
            let algorithms = runtime.algorithms();
            algorithms
                .reduce(&input, options, out.as_ref())
                .map_err(refuse)
        })?;
        buffer::value_of(lua, result)
    })?;
    module.add("scan", |lua, runtime, arguments| {
        let (input, [op, of, params, exclusive, out]) =
            read(arguments, ["op", "of", "params", "exclusive", "out"])?;
        let out = buffer_of("`out`", &out)?;
        let result = with_expression("`of`", &of, &params, |of| {
            let mut options = Scan::new(op_of(&op)?)
                .exclusive(args::optional_flag("`exclusive`", &exclusive)?)
                .out(out.as_ref());
            options.of = of;
            runtime.algorithms().scan(&input, options).map_err(refuse)
        })?;
        buffer::value_of(lua, result)
    })?;
    module.add("compact", |lua, runtime, arguments| {
        let (input, [condition, params, flags, out, overflow]) =
            read(arguments, ["where", "params", "flags", "out", "overflow"])?;
        let overflow = args::optional(&overflow, |it| args::choice("overflow", it, &OVERFLOWS))?;
        let flags = buffer_of("`flags`", &flags)?;
        let (out, overflow) = (buffer_of("`out`", &out)?, overflow.unwrap_or_default());
        let result = with_expression("`where`", &condition, &params, |condition| {
            let keep = match (condition, &flags) {
                (Some(condition), None) => Keep::Matching(condition),
                (None, Some(flags)) => Keep::Flags(flags),
                _ => {
                    return Err(refuse(
                        "give either `where`, such as \"v > 0.5\", or `flags`",
                    ));
                }
            };
            let algorithms = runtime.algorithms();
            algorithms
                .compact_with(&input, keep, out.as_ref(), overflow)
                .map_err(refuse)
        })?;
        output::value_of(lua, &result)
    })?;
    module.add("sort", |_, runtime, arguments| {
        let (elements, [by, params, values, descending]) =
            read(arguments, ["by", "params", "values", "descending"])?;
        let values = buffer_of("`values`", &values)?;
        with_expression("`by`", &by, &params, |by| {
            let mut options = Sort::default()
                .values(values.as_ref())
                .descending(args::optional_flag("`descending`", &descending)?);
            options.by = by;
            runtime
                .algorithms()
                .sort(&elements, options)
                .map_err(refuse)
        })
    })?;
    module.add("histogram", |lua, runtime, arguments| {
        let (input, [bins, range, of, params, out]) =
            read(arguments, ["bins", "range", "of", "params", "out"])?;
        let bins = args::word("`bins`", &bins)?;
        let [low, high] = pair("`range`", &range, ["low", "high"])?;
        let low = args::number("the `low` of `range`", &low)?;
        let high = args::number("the `high` of `range`", &high)?;
        let out = buffer_of("`out`", &out)?;
        let result = with_expression("`of`", &of, &params, |of| {
            let mut options = Histogram::new(bins, [low, high]).out(out.as_ref());
            options.of = of;
            runtime
                .algorithms()
                .histogram(&input, options)
                .map_err(refuse)
        })?;
        buffer::value_of(lua, result)
    })
}

/// Lends `call` the expression that the option `what` and `params` make, if there is one.
fn with_expression<T>(
    what: &str,
    text: &Value,
    params: &Value,
    call: impl FnOnce(Option<Expression<'_>>) -> Result<T>,
) -> Result<T> {
    let mut given = Vec::new();
    args::named("params", "values", params, |name, value| {
        given.push((name.to_owned(), read_param(name, value)?));
        Ok(())
    })?;
    match args::optional(text, |text| args::text(what, text))? {
        Some(text) => {
            let params = Vec::from_iter(given.iter().map(|(name, (ty, value))| match *ty {
                Some(ty) => Param::typed(name, ty, *value),
                None => Param::new(name, *value),
            }));
            call(Some(Expression::new(&text).params(&params)))
        }
        None if given.is_empty() => call(None),
        None => Err(refuse(format_args!(
            "`params` is for {what}, which is missing"
        ))),
    }
}

/// A param's value, with its type if it is given as `{ type, value }`.
fn read_param(name: &str, given: &Value) -> Result<(Option<ParamType>, compute_gpu::Value)> {
    let what = format!("the param `{}`", args::clipped(name.as_bytes()));
    let is_typed = match given.as_table() {
        Some(table) => {
            !table.raw_get::<Value>("type")?.is_nil() || table.raw_get::<Value>(1)?.is_string()
        }
        None => false,
    };
    if !is_typed {
        return Ok((None, param_value::read(&what, given)?));
    }
    let [ty, value] = pair(&what, given, ["type", "value"])?;
    let ty = args::text(format_args!("the `type` of {what}"), &ty)?;
    let unknown = || args::unknown("type", ty.as_bytes(), ParamType::NAMES.iter().copied());
    let ty = ParamType::from_name(&ty).ok_or_else(unknown)?;
    Ok((Some(ty), param_value::read(&what, &value)?))
}

/// Two values, given as a list or under these keys.
fn pair(what: &str, value: &Value, keys: [&str; 2]) -> Result<[Value; 2]> {
    let wanted = format!("`{{ {} }}`", keys.join(", "));
    let table = args::table(what, &wanted, value)?;
    match table.raw_len() {
        0 => args::options(what, value, keys),
        2 => {
            let mut items = [Value::Nil, Value::Nil];
            args::items(what, table, |index, item| {
                let place = items.get_mut(index - 1);
                *place.ok_or_else(|| args::wrong(what, &wanted, value))? = item;
                Ok(())
            })?;
            Ok(items)
        }
        len => Err(refuse(format_args!(
            "{what} must be {wanted}, not a list of {len}"
        ))),
    }
}

/// The input, and the options, which may all be left out.
fn read<const N: usize>(
    (input, options): (Value, Value),
    keys: [&str; N],
) -> Result<(Buffer, [Value; N])> {
    let input = output::buffer("the first argument", &input)?;
    Ok((input, args::optional_options(&options, keys)?))
}

fn op_of(value: &Value) -> Result<Op> {
    args::optional(value, |op| args::choice("op", op, &OPS)).map(Option::unwrap_or_default)
}

fn buffer_of(what: &str, value: &Value) -> Result<Option<Buffer>> {
    args::optional(value, |buffer| output::buffer(what, buffer))
}
