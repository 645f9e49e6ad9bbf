//! Methods that wait for frames.

use mlua::{Function, IntoLuaMulti, Lua, MultiValue, Result};

use super::args::within;
use super::arity::{Arguments, Given};

/// A function that calls `start`, and then polls what that gave once a frame until it answers.
pub(super) fn function<A, P, R>(
    lua: &Lua,
    name: &'static str,
    next_frame: Function,
    start: impl Fn(A) -> Result<P> + 'static,
) -> Result<Function>
where
    A: Arguments,
    P: FnMut(&Lua) -> Result<Option<R>> + 'static,
    R: IntoLuaMulti,
{
    let start = lua.create_function(move |lua, given: Given<A>| {
        let mut poll = within(name, || start(given.checked()?))?;
        lua.create_function_mut(move |lua, ()| match within(name, || poll(lua))? {
            Some(answer) => answer.into_lua_multi(lua),
            None => Ok(MultiValue::new()),
        })
    })?;
    lua.load(include_str!("poll.luau"))
        .set_name(format!("=compute.{name}"))
        .call((next_frame, start))
}
