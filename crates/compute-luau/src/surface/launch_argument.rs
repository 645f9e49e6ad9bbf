//! The quick way to read the usual shapes of a launch's arguments.
//!
//! Anything unusual or wrong is left to [`launch`](super::launch), which alone defines what is accepted.

use std::ffi::c_int;

use compute_abi::{Arg, LaunchArgs};
use mlua::state::RawLua;
use mlua::{FromLua, FromLuaMulti, Lua, MultiValue, Result, Value, ffi};

use super::arity::Arguments;
use super::buffer::ComputeBuffer;
use super::param_value;
use super::stack::{self, Slot};
use super::texture::{ComputeSampler, ComputeTexture, HistorySide};

pub(super) struct LaunchArguments {
    /// Everything, unless some is `unread`.
    pub(super) launch: Box<LaunchArgs>,
    /// The table of arguments and the options, if the quick way gave up on either.
    pub(super) unread: Option<[Value; 2]>,
    /// Where on the stack the table of arguments is.
    pub(super) table_index: Option<c_int>,
}

impl Arguments for LaunchArguments {
    const COUNT: usize = 2;
}

impl FromLuaMulti for LaunchArguments {
    fn from_lua_multi(values: MultiValue, lua: &Lua) -> Result<Self> {
        let (table, options) = FromLuaMulti::from_lua_multi(values, lua)?;
        Ok(Self {
            launch: Box::default(),
            unread: Some([table, options]),
            table_index: None,
        })
    }

    #[inline]
    unsafe fn from_stack_args(
        count: c_int,
        _: usize,
        _: Option<&str>,
        lua: &RawLua,
    ) -> Result<Self> {
        let mut launch = Box::<LaunchArgs>::default();
        // SAFETY: mlua calls this with `count` arguments on top of the running thread's stack, so
        // each index from `-count` to -1 is valid.
        unsafe {
            let value = |place| match place < count {
                true => Value::from_stack(place - count, lua),
                false => Ok(Value::Nil),
            };
            let is_read = count > 0
                && stack::read(-count, lua, |table| read_args(table, &mut launch)).is_some()
                && (count == 1
                    || stack::read(1 - count, lua, |options| read_options(options, &mut launch))
                        .is_some());
            Ok(Self {
                launch,
                unread: match is_read {
                    true => None,
                    false => Some([value(0)?, value(1)?]),
                },
                table_index: (count > 0).then(|| ffi::lua_absindex(lua.state(), -count)),
            })
        }
    }
}

#[inline]
fn read_args(table: &Slot<'_>, launch: &mut LaunchArgs) -> Option<()> {
    table.entries(|name, value| {
        launch.arg(name.text()?, read_arg(value)?);
        Some(())
    })
}

#[inline]
fn read_options(options: &Slot<'_>, launch: &mut LaunchArgs) -> Option<()> {
    options.entries(|key, value| {
        match key.bytes()? {
            b"over" => launch.over(read_arg(value)?),
            b"entry" => launch.entry(value.text()?),
            b"label" => launch.label(value.text()?),
            b"workgroups" => launch.workgroups(value.workgroups()?),
            b"params" => {
                return value.entries(|name, value| {
                    let name = name.text()?;
                    param_value::read_slot(value, |value| _ = launch.param(name, value))
                });
            }
            _ => return None,
        };
        Some(())
    })
}

#[inline]
fn read_arg(value: &Slot<'_>) -> Option<Arg> {
    let buffer = || value.borrow::<ComputeBuffer>().map(|it| (&it.0).into());
    let other = || {
        let texture = || {
            value
                .borrow::<ComputeTexture>()
                .map(|it| (&it.texture).into())
        };
        let side = || {
            value
                .borrow::<HistorySide>()
                .map(|it| Arg::Resource(it.bind.clone()))
        };
        let sampler = || value.borrow::<ComputeSampler>().map(|it| (&it.0).into());
        let list = || {
            let mut numbers = Vec::new();
            value.items(|_, item| item.number().map(|number| numbers.push(number)))?;
            Some(Arg::Numbers(numbers))
        };
        let plain = value
            .flag()
            .map(Arg::Bool)
            .or_else(|| value.vector().map(Arg::Vector));
        let plain = plain.or_else(|| value.text().map(Arg::from));
        plain
            .or_else(texture)
            .or_else(side)
            .or_else(sampler)
            .or_else(list)
    };
    value
        .number()
        .map(Arg::Number)
        .or_else(buffer)
        .or_else(other)
}
