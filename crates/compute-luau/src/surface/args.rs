//! Reading arguments strictly: nothing is coerced or ignored, and each refusal says what was wanted.

use std::fmt::Display;

use compute_schema::nearest;
use compute_schema::text::truncate;
use mlua::{BorrowedStr, Error, Lua, LuaSerdeExt, Result, Table, Value};

/// Room for a resource's longest name, with its owner and serial.
pub(super) const MAX_NAME_BYTES: usize = 2048;

/// The resources, or the params, of one call.
pub(super) const MAX_ENTRIES: usize = 1024;

/// The largest whole number that a Luau number holds exactly.
const MAX_WHOLE: u64 = 1 << 53;

pub(super) fn refuse(message: impl Display) -> Error {
    Error::runtime(message)
}

/// The result of a call that has nothing to give: `true`, or its refusal.
#[inline]
pub(super) fn done(outcome: std::result::Result<(), impl Display>) -> Result<Value> {
    outcome.map(|()| Value::Boolean(true)).map_err(refuse)
}

/// Begins each error of `work` with the name of the call that it came from.
#[inline]
pub(super) fn within<T>(call: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|error| match error {
        Error::RuntimeError(message) => refuse(format_args!("{call}: {message}")),
        other => other,
    })
}

#[cold]
pub(super) fn wrong(what: impl Display, wanted: impl Display, got: &Value) -> Error {
    let got = describe(got);
    refuse(format_args!("{what} must be {wanted}, not {got}"))
}

pub(super) fn describe(value: &Value) -> String {
    match value {
        Value::Nil => "nil".into(),
        Value::Boolean(flag) => flag.to_string(),
        Value::Integer(number) => number.to_string(),
        Value::Number(number) => format!("{number:?}"),
        Value::String(text) => format!("the string {:?}", clipped(&text.as_bytes())),
        Value::UserData(data) => match data.type_name() {
            Ok(name) => format!("a {}", name.display()),
            Err(_) => "a userdata".into(),
        },
        other => format!("a {}", other.type_name()),
    }
}

pub(super) fn clipped(bytes: &[u8]) -> String {
    const SHOWN: usize = 80;
    // A character has at most four bytes.
    let start = &bytes[..bytes.len().min(4 * (SHOWN + 1))];
    truncate(&String::from_utf8_lossy(start), SHOWN)
}

#[inline]
pub(super) fn as_number(value: &Value) -> Option<f64> {
    match *value {
        Value::Integer(number) => Some(number as f64),
        Value::Number(number) => Some(number),
        _ => None,
    }
}

#[inline]
pub(super) fn number(what: impl Display, value: &Value) -> Result<f64> {
    as_number(value).ok_or_else(|| wrong(what, "a number", value))
}

#[inline]
pub(super) fn as_word(number: f64) -> Option<u32> {
    (f64::from(number as u32) == number).then_some(number as u32)
}

#[inline]
pub(super) fn word(what: impl Display, value: &Value) -> Result<u32> {
    as_number(value)
        .and_then(as_word)
        .ok_or_else(|| wrong(what, "a whole number from 0 to 4294967295", value))
}

#[inline]
pub(super) fn as_whole(number: f64) -> Option<u64> {
    Some(number as u64).filter(|&whole| whole as f64 == number && whole <= MAX_WHOLE)
}

/// A length or an offset.
pub(super) fn whole(what: impl Display, value: &Value) -> Result<u64> {
    as_number(value)
        .and_then(as_whole)
        .ok_or_else(|| wrong(what, "a whole number from 0 to 2^53", value))
}

/// What `read` makes of a value that may be left out.
pub(super) fn optional<T>(
    value: &Value,
    read: impl FnOnce(&Value) -> Result<T>,
) -> Result<Option<T>> {
    (!value.is_nil()).then(|| read(value)).transpose()
}

pub(super) fn optional_whole(what: impl Display, value: &Value) -> Result<Option<u64>> {
    optional(value, |value| whole(what, value))
}

pub(super) fn flag(what: impl Display, value: &Value) -> Result<bool> {
    value
        .as_boolean()
        .ok_or_else(|| wrong(what, "true or false", value))
}

/// A flag that is false if it is left out.
pub(super) fn optional_flag(what: impl Display, value: &Value) -> Result<bool> {
    Ok(!value.is_nil() && flag(what, value)?)
}

#[inline]
pub(super) fn text(what: impl Display, value: &Value) -> Result<BorrowedStr> {
    match value {
        Value::String(text) => text.to_str().map_err(|_| wrong(what, "UTF-8 text", value)),
        _ => Err(wrong(what, "a string", value)),
    }
}

/// Text that stands for something, and may be kept.
pub(super) fn name(what: impl Display, value: &Value) -> Result<BorrowedStr> {
    let name = text(&what, value)?;
    if name.len() > MAX_NAME_BYTES {
        return Err(refuse(format_args!(
            "{what} has {} bytes, and a name or a key has at most {MAX_NAME_BYTES}",
            name.len()
        )));
    }
    Ok(name)
}

/// A short table can name one long value many times over, and each would be copied.
#[inline]
pub(super) fn check_entries(what: &str, entries: usize) -> Result<()> {
    if entries > MAX_ENTRIES {
        return Err(refuse(format_args!(
            "`{what}` may have at most {MAX_ENTRIES} entries"
        )));
    }
    Ok(())
}

#[inline]
pub(super) fn table<'a>(what: impl Display, wanted: &str, value: &'a Value) -> Result<&'a Table> {
    value.as_table().ok_or_else(|| wrong(what, wanted, value))
}

/// The entry of `choices` that `value` names, in any letter case.
pub(super) fn choice<T: Copy>(
    what: impl Display,
    value: &Value,
    choices: &[(&str, T)],
) -> Result<T> {
    let name = text(&what, value)?;
    let known = choices.iter().map(|(known, _)| *known);
    let index = known.clone().position(|it| it.eq_ignore_ascii_case(&name));
    let index = index.ok_or_else(|| unknown(what, name.as_bytes(), known))?;
    Ok(choices[index].1)
}

#[cold]
pub(super) fn unknown<'a>(
    what: impl Display,
    name: &[u8],
    known: impl Iterator<Item = &'a str> + Clone,
) -> Error {
    let name = clipped(name);
    let list = known.clone().collect::<Vec<_>>().join(", ");
    let hint = nearest(&name, known).map_or(".".into(), |near| format!("; did you mean `{near}`?"));
    refuse(format_args!("unknown {what} `{name}`{hint} Known: {list}"))
}

/// The values of an option table, in the order of `keys`, with nil for those left out.
#[inline]
pub(super) fn options<const N: usize>(
    what: impl Display,
    value: &Value,
    keys: [&str; N],
) -> Result<[Value; N]> {
    let wanted = || format!("a table with the keys {}", keys.join(", "));
    let Value::Table(table) = value else {
        return Err(wrong(&what, wanted(), value));
    };
    let mut values = [const { Value::Nil }; N];
    table.for_each(|key: Value, value: Value| {
        let Value::String(key) = key else {
            return Err(refuse(format_args!(
                "{what} must be {}, and has the key {}",
                wanted(),
                describe(&key)
            )));
        };
        let key = key.as_bytes();
        let index = keys.iter().position(|known| known.as_bytes() == &*key);
        values[index.ok_or_else(|| unknown("option", &key, keys.into_iter()))?] = value;
        Ok(())
    })?;
    Ok(values)
}

/// Like [`options`], for a table that may itself be left out.
pub(super) fn optional_options<const N: usize>(
    value: &Value,
    keys: [&str; N],
) -> Result<[Value; N]> {
    let given = optional(value, |value| options("the options", value, keys))?;
    Ok(given.unwrap_or([const { Value::Nil }; N]))
}

/// Visits a table of names and `wanted`, which may be left out.
pub(super) fn named(
    what: &str,
    wanted: &str,
    value: &Value,
    mut visit: impl FnMut(&str, &Value) -> Result<()>,
) -> Result<()> {
    let mut entries = 0;
    match value {
        Value::Nil => Ok(()),
        Value::Table(table) => table.for_each(|key: Value, value: Value| {
            entries += 1;
            check_entries(what, entries)?;
            visit(&name(format_args!("a key of `{what}`"), &key)?, &value)
        }),
        _ => Err(wrong(
            format_args!("`{what}`"),
            format_args!("a table of names and {wanted}"),
            value,
        )),
    }
}

/// Visits a list's items with their indices, from 1. A gap or a named key is refused, since either
/// would silently drop something.
#[inline]
pub(super) fn items(
    what: impl Display,
    list: &Table,
    mut visit: impl FnMut(usize, Value) -> Result<()>,
) -> Result<()> {
    let (mut next, mut out_of_order) = (1, 0);
    list.for_each(|key: Value, item: Value| {
        if out_of_order == 0 && as_number(&key) == Some(next as f64) {
            next += 1;
            return visit(next - 1, item);
        }
        out_of_order += 1;
        Ok(())
    })?;
    for index in next..next + out_of_order {
        match list.raw_get(index)? {
            Value::Nil => {
                return Err(refuse(format_args!(
                    "{what} must be a list, but it has nothing at index {index} and has other keys"
                )));
            }
            item => visit(index, item)?,
        }
    }
    Ok(())
}

/// Plain data as plain tables, with nil for what is absent.
pub(super) fn to_luau(lua: &Lua, data: &impl serde::Serialize) -> Result<Value> {
    let options = mlua::serde::SerializeOptions::new()
        .set_array_metatable(false)
        .serialize_none_to_null(false);
    lua.to_value_with(data, options)
}

/// A state, followed by a second value only if there is a reason, so that `print` shows no stray nil.
pub(super) fn with_reason(
    lua: &Lua,
    (state, reason): (&str, Option<String>),
) -> Result<mlua::MultiValue> {
    match reason {
        Some(reason) => lua.pack_multi((state, reason)),
        None => lua.pack_multi(state),
    }
}
