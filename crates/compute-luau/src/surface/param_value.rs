//! Reads a param's value: a number, a boolean, a vector, a list of numbers or a colour's text.

use std::fmt::Display;

use compute_schema::{NumberList, Value as ParamInput};
use mlua::{Result, Value};

use super::args;
use super::stack::Slot;

const WANTED: &str =
    "a number, a boolean, a vector, a flat list of numbers or a color as \"#rrggbb\"";

/// Defines what is accepted. Whether the value suits its param is for the param to say.
pub(super) fn read(what: impl Display, value: &Value) -> Result<ParamInput> {
    if let Some(number) = args::as_number(value) {
        return Ok(number.into());
    }
    let read = match value {
        Value::Boolean(flag) => Some((*flag).into()),
        Value::Vector(it) => Some(ParamInput::Vector([it.x(), it.y(), it.z()])),
        Value::String(text) => text.to_str().ok().and_then(|text| color(&text)),
        Value::Table(table) => {
            let mut list = NumberList::default();
            args::items(&what, table, |index, item| {
                list.push(args::number(format_args!("item {index} of {what}"), &item)?);
                Ok(())
            })?;
            Some(ParamInput::List(list))
        }
        _ => None,
    };
    read.ok_or_else(|| args::wrong(what, WANTED, value))
}

/// The quick way to read a value, which goes to `take`. What it gives up on is left to [`read`].
#[inline]
pub(super) fn read_slot(slot: &Slot<'_>, take: impl FnOnce(ParamInput)) -> Option<()> {
    match slot.number() {
        Some(number) => take(number.into()),
        None => take(read_other_slot(slot)?),
    }
    Some(())
}

fn read_other_slot(slot: &Slot<'_>) -> Option<ParamInput> {
    if let Some(flag) = slot.flag() {
        return Some(flag.into());
    }
    if let Some(lanes) = slot.vector() {
        return Some(ParamInput::Vector(lanes));
    }
    if let Some(text) = slot.text() {
        return color(text);
    }
    let mut list = NumberList::default();
    slot.items(|_, item| item.number().map(|number| list.push(number)))?;
    Some(ParamInput::List(list))
}

fn color(text: &str) -> Option<ParamInput> {
    Some(text.into()).filter(|value| *value != ParamInput::OtherText)
}
