//! `@builtin::modules.compute_algorithms`.

use compute_abi::{Keep, Op, Overflow, Scan, Sort};
use compute_gpu::Buffer;
use mlua::{Result, Value};

use super::args::{self, refuse};
use super::module::Module;
use super::{buffer, output};

pub(super) const NAME: &str = "compute_algorithms";

const OPS: [(&str, Op); 3] = [("add", Op::Add), ("min", Op::Min), ("max", Op::Max)];

const OVERFLOWS: [(&str, Overflow); 2] = [("fail", Overflow::Fail), ("drop", Overflow::Drop)];

pub(super) fn module(module: &Module<'_>) -> Result<()> {
    module.add("reduce", |lua, runtime, arguments| {
        let (input, [op, out]) = read(arguments, ["op", "out"])?;
        let (op, out) = (op_of(&op)?, buffer_of("`out`", &out)?);
        let result = runtime.algorithms().reduce(&input, op, out.as_ref());
        buffer::value_of(lua, result.map_err(refuse)?)
    })?;
    module.add("scan", |lua, runtime, arguments| {
        let (input, [op, exclusive, out]) = read(arguments, ["op", "exclusive", "out"])?;
        let out = buffer_of("`out`", &out)?;
        let options = Scan::new(op_of(&op)?)
            .exclusive(args::optional_flag("`exclusive`", &exclusive)?)
            .out(out.as_ref());
        let result = runtime.algorithms().scan(&input, options);
        buffer::value_of(lua, result.map_err(refuse)?)
    })?;
    module.add("compact", |lua, runtime, arguments| {
        let (input, [condition, flags, out, overflow]) =
            read(arguments, ["where", "flags", "out", "overflow"])?;
        let overflow = args::optional(&overflow, |it| args::choice("overflow", it, &OVERFLOWS))?;
        let condition = args::optional(&condition, |text| args::text("`where`", text))?;
        let flags = buffer_of("`flags`", &flags)?;
        let keep = match (&condition, &flags) {
            (Some(condition), None) => Keep::Where(condition),
            (None, Some(flags)) => Keep::Flags(flags),
            _ => {
                return Err(refuse(
                    "give either `where`, such as \"v > 0.5\", or `flags`",
                ));
            }
        };
        let (out, overflow) = (buffer_of("`out`", &out)?, overflow.unwrap_or_default());
        let algorithms = runtime.algorithms();
        let result = algorithms.compact_with(&input, keep, out.as_ref(), overflow);
        output::value_of(lua, &result.map_err(refuse)?)
    })?;
    module.add("sort", |_, runtime, arguments| {
        let (keys, [values, descending]) = read(arguments, ["values", "descending"])?;
        let values = buffer_of("`values`", &values)?;
        let options = Sort::default()
            .values(values.as_ref())
            .descending(args::optional_flag("`descending`", &descending)?);
        runtime.algorithms().sort(&keys, options).map_err(refuse)
    })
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
