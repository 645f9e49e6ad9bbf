//! Reads the usual shapes of a dispatch's options straight off the Luau stack.
//!
//! Taking a reference to each key and value costs more than the whole dispatch does. Anything
//! unusual or wrong is left to [`dispatch::read`], which alone defines what is accepted.

use std::ffi::c_int;

use compute_gpu::Dispatch;
use mlua::state::RawLua;
use mlua::{FromLua, Lua, Result, UserDataRef, Value, ffi};

use super::buffer::ComputeBuffer;
use super::dispatch;

/// The error is kept for the method to raise under its own name.
pub(super) struct DispatchArgument(pub(super) Result<Dispatch>);

impl FromLua for DispatchArgument {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        Ok(Self(dispatch::read(&value)))
    }

    #[inline]
    unsafe fn from_stack(index: c_int, lua: &RawLua) -> Result<Self> {
        let state = lua.state();
        let mut call = Dispatch::new(1);
        // SAFETY: mlua calls this with a valid index into the running thread's stack, whose height
        // is restored before anything else sees it.
        unsafe {
            let top = ffi::lua_gettop(state);
            let options = Slot {
                lua,
                index: ffi::lua_absindex(state, index),
            };
            let read = ffi::lua_checkstack(state, SLOTS) != 0 && read(options, &mut call).is_some();
            ffi::lua_settop(state, top);
            Ok(Self(if read {
                Ok(call)
            } else {
                dispatch::read(&Value::from_stack(index, lua)?)
            }))
        }
    }
}

/// A key and a value for each of two levels of tables, and room for mlua to look at a metatable.
const SLOTS: c_int = 8;

#[inline]
fn read(options: Slot<'_>, call: &mut Dispatch) -> Option<()> {
    let mut counts = None;
    options.entries(|key, value| match key.bytes()? {
        b"workgroups" => {
            let counts = counts.insert([1; 3]);
            if let Some(count) = value.word() {
                counts[0] = count;
                return Some(());
            }
            let given = value.items(|index, count| {
                count
                    .word()
                    .zip(counts.get_mut(index))
                    .map(|(from, to)| *to = from)
            })?;
            (given > 0).then_some(())
        }
        b"buffers" => value
            .items(|_, buffer| buffer.buffer().map(|buffer| call.push_bind(&buffer.0)))
            .map(drop),
        b"params" => value.entries(|name, value| {
            call.push_param(str::from_utf8(name.bytes()?).ok()?, value.number()?);
            Some(())
        }),
        _ => None,
    })?;
    call.set_workgroups(counts?);
    Some(())
}

/// A value at an absolute index of the stack, with [`SLOTS`] free above the outermost one.
///
/// Nothing here allocates or runs Luau code, so no call can raise, collect garbage or change a table.
struct Slot<'a> {
    lua: &'a RawLua,
    index: c_int,
}

impl Slot<'_> {
    #[inline]
    fn is(&self, kind: c_int) -> Option<()> {
        // SAFETY: the index is valid for as long as the slot is.
        (unsafe { ffi::lua_type(self.lua.state(), self.index) } == kind).then_some(())
    }

    #[inline]
    fn number(&self) -> Option<f64> {
        self.is(ffi::LUA_TNUMBER)?;
        // SAFETY: the index is valid, and holds a number.
        Some(unsafe { ffi::lua_tonumber(self.lua.state(), self.index) })
    }

    #[inline]
    fn word(&self) -> Option<u32> {
        self.number().and_then(super::args::as_word)
    }

    #[inline]
    fn bytes(&self) -> Option<&[u8]> {
        self.is(ffi::LUA_TSTRING)?;
        let mut len = 0;
        // SAFETY: the value is already a string, so nothing is converted. Its bytes stay put while it
        // is on the stack, which is as long as the slot that the result borrows.
        unsafe {
            let bytes = ffi::lua_tolstring(self.lua.state(), self.index, &mut len);
            Some(std::slice::from_raw_parts(bytes.cast(), len))
        }
    }

    #[inline]
    fn buffer(&self) -> Option<UserDataRef<ComputeBuffer>> {
        self.is(ffi::LUA_TUSERDATA)?;
        // SAFETY: the index is valid, and mlua checks the type of the userdata.
        unsafe { UserDataRef::from_stack(self.index, self.lua).ok() }
    }

    /// Visits a table's keys and values. Giving up leaves them on the stack, for the caller to drop.
    #[inline]
    fn entries(&self, mut visit: impl FnMut(&Self, &Self) -> Option<()>) -> Option<()> {
        self.is(ffi::LUA_TTABLE)?;
        let state = self.lua.state();
        // SAFETY: the value is a table, and there is room for the pair that each step pushes. The
        // pair's slots are only lent to `visit`, and are popped after it.
        unsafe {
            let top = ffi::lua_gettop(state);
            let [key, value] = [top + 1, top + 2].map(|index| Self { index, ..*self });
            let mut next = ffi::lua_rawiter(state, self.index, 0);
            while next >= 0 {
                visit(&key, &value)?;
                ffi::lua_settop(state, top);
                next = ffi::lua_rawiter(state, self.index, next);
            }
        }
        Some(())
    }

    /// Visits a list whose keys come in order, counting from 0, and gives its length.
    #[inline]
    fn items(&self, mut visit: impl FnMut(usize, &Self) -> Option<()>) -> Option<usize> {
        let mut len = 0;
        self.entries(|key, item| {
            len += 1;
            (key.number()? == len as f64).then(|| visit(len - 1, item))?
        })?;
        Some(len)
    }
}
