//! Refuses a table that comes after a call's last argument, since its options would be ignored.
//!
//! Other surplus values pass, as they do in Luau: `setSource(text:gsub(a, b))` hands over a count too.

use std::ffi::c_int;
use std::fmt::Display;

use mlua::state::RawLua;
use mlua::{
    Error, FromLua, FromLuaMulti, IntoLuaMulti, Lua, MetaMethod, MultiValue, Result, Table,
    UserDataMethods, Value, ffi,
};

use super::args::{self, refuse, within};

/// The arguments of a call, of which there are a fixed number.
pub(super) trait Arguments: FromLuaMulti {
    const COUNT: usize;
}

impl Arguments for () {
    const COUNT: usize = 0;
}

impl Arguments for Value {
    const COUNT: usize = 1;
}

impl<A: FromLua, B: FromLua> Arguments for (A, B) {
    const COUNT: usize = 2;
}

impl<A: FromLua, B: FromLua, C: FromLua> Arguments for (A, B, C) {
    const COUNT: usize = 3;
}

/// A call's arguments, and the first table after them.
pub(super) struct Given<A> {
    arguments: A,
    surplus: Option<Table>,
}

impl<A> Given<A> {
    #[inline]
    pub(super) fn checked(self) -> Result<A> {
        match &self.surplus {
            None => Ok(self.arguments),
            Some(table) => Err(surplus_error(table)),
        }
    }
}

impl<A: Arguments> FromLuaMulti for Given<A> {
    fn from_lua_multi(values: MultiValue, lua: &Lua) -> Result<Self> {
        let surplus = values.iter().skip(A::COUNT).find_map(Value::as_table);
        Ok(Self {
            surplus: surplus.cloned(),
            arguments: A::from_lua_multi(values, lua)?,
        })
    }

    #[inline]
    unsafe fn from_stack_args(
        count: c_int,
        first: usize,
        to: Option<&str>,
        lua: &RawLua,
    ) -> Result<Self> {
        // SAFETY: mlua calls this with `count` arguments on top of the running thread's stack, so
        // each index from `-count` to -1 is valid.
        unsafe {
            let surplus = (A::COUNT as c_int - count..0)
                .find(|&index| ffi::lua_type(lua.state(), index) == ffi::LUA_TTABLE)
                .map(|index| Table::from_stack(index, lua));
            Ok(Self {
                surplus: surplus.transpose()?,
                arguments: A::from_stack_args(count, first, to, lua)?,
            })
        }
    }
}

/// Refuses a surplus table, in a call whose number of arguments is not in its type.
pub(super) fn check_surplus(surplus: &[Value]) -> Result<()> {
    let table = surplus.iter().find_map(Value::as_table);
    table.map_or(Ok(()), |table| Err(surplus_error(table)))
}

#[cold]
fn surplus_error(table: &Table) -> Error {
    const ADVICE: &str = "the call has an argument too many, and takes no options there";
    match table.pairs::<Value, Value>().next() {
        Some(Ok((Value::String(key), _))) => refuse(format_args!(
            "unknown option `{}`; {ADVICE}",
            args::clipped(&key.as_bytes())
        )),
        _ => refuse(ADVICE),
    }
}

/// Methods that check their number of arguments.
pub(super) trait CheckedMethods<T>: UserDataMethods<T> {
    /// Adds a method whose errors begin with its name.
    fn add_call<A: Arguments, R: IntoLuaMulti>(
        &mut self,
        name: &'static str,
        method: impl Fn(&Lua, &T, A) -> Result<R> + 'static,
    ) {
        self.add_method(name, move |lua, this, given: Given<A>| {
            within(name, || method(lua, this, given.checked()?))
        });
    }

    /// Adds a method that cannot fail, takes no arguments and returns `true`.
    fn add_action(&mut self, name: &'static str, action: impl Fn(&T) + 'static) {
        self.add_call(name, move |_, this, ()| {
            action(this);
            Ok(true)
        });
    }

    /// Makes `tostring` give `kind(label)`.
    fn add_label<L: Display>(&mut self, kind: &'static str, label: impl Fn(&T) -> L + 'static) {
        self.add_meta_method(MetaMethod::ToString, move |_, this, ()| {
            Ok(format!("{kind}({})", label(this)))
        });
    }

    /// Adds a method that changes its object, and names itself in its own errors.
    fn add_call_mut<A: Arguments, R: IntoLuaMulti>(
        &mut self,
        name: &'static str,
        method: impl Fn(&Lua, &mut T, A) -> Result<R> + 'static,
    ) {
        self.add_method_mut(name, move |lua, this, given: Given<A>| {
            method(lua, this, within(name, || given.checked())?)
        });
    }
}

impl<T, M: UserDataMethods<T>> CheckedMethods<T> for M {}
