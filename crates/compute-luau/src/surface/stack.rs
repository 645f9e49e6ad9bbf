//! Reads an argument straight off the Luau stack.
//!
//! Taking a reference to each key and value of an option table costs more than a whole dispatch does.

use std::ffi::c_int;

use mlua::state::RawLua;
use mlua::{FromLua, UserDataRef, ffi};

use super::args::{MAX_ENTRIES, MAX_NAME_BYTES};

/// A key and a value for each of three levels of tables, and room for mlua to look at a metatable.
const SLOTS: c_int = 10;

/// What `reader` makes of the value at `index`, which it may follow three tables deep.
///
/// # Safety
/// `index` must be a valid index into the running thread's stack.
#[inline]
pub(super) unsafe fn read<T>(
    index: c_int,
    lua: &RawLua,
    reader: impl FnOnce(&Slot<'_>) -> Option<T>,
) -> Option<T> {
    let state = lua.state();
    // SAFETY: the index is valid, and the stack's height is restored before anything else sees it.
    unsafe {
        if ffi::lua_checkstack(state, SLOTS) == 0 {
            return None;
        }
        let (top, index) = (ffi::lua_gettop(state), ffi::lua_absindex(state, index));
        let read = reader(&Slot { lua, index });
        ffi::lua_settop(state, top);
        read
    }
}

/// A value at an absolute index of the stack, with [`SLOTS`] free above the outermost one.
///
/// Nothing here allocates or runs Luau code, so no call can raise, collect garbage or change a table.
pub(super) struct Slot<'a> {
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
    pub(super) fn number(&self) -> Option<f64> {
        self.is(ffi::LUA_TNUMBER)?;
        // SAFETY: the index is valid, and holds a number.
        Some(unsafe { ffi::lua_tonumber(self.lua.state(), self.index) })
    }

    #[inline]
    pub(super) fn word(&self) -> Option<u32> {
        self.number().and_then(super::args::as_word)
    }

    #[inline]
    pub(super) fn bytes(&self) -> Option<&[u8]> {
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
    pub(super) fn text(&self) -> Option<&str> {
        str::from_utf8(self.bytes().filter(|it| it.len() <= MAX_NAME_BYTES)?).ok()
    }

    #[inline]
    pub(super) fn flag(&self) -> Option<bool> {
        self.is(ffi::LUA_TBOOLEAN)?;
        // SAFETY: the index is valid.
        Some(unsafe { ffi::lua_toboolean(self.lua.state(), self.index) } != 0)
    }

    #[inline]
    pub(super) fn vector(&self) -> Option<[f32; 3]> {
        self.is(ffi::LUA_TVECTOR)?;
        // SAFETY: the index is valid and holds a vector, so the pointer is to at least three floats.
        Some(unsafe {
            ffi::lua_tovector(self.lua.state(), self.index)
                .cast::<[f32; 3]>()
                .read()
        })
    }

    #[inline]
    pub(super) fn is_frozen_table(&self) -> bool {
        // SAFETY: the index is valid, and is only asked about if it holds a table.
        self.is(ffi::LUA_TTABLE).is_some()
            && unsafe { ffi::lua_getreadonly(self.lua.state(), self.index) } != 0
    }

    #[inline]
    pub(super) fn borrow<T: 'static>(&self) -> Option<UserDataRef<T>> {
        self.is(ffi::LUA_TUSERDATA)?;
        // SAFETY: the index is valid, and mlua checks the type of the userdata.
        unsafe { UserDataRef::from_stack(self.index, self.lua).ok() }
    }

    /// Visits a table's keys and values. Giving up leaves them on the stack, for the caller to drop.
    #[inline]
    pub(super) fn entries(&self, mut visit: impl FnMut(&Self, &Self) -> Option<()>) -> Option<()> {
        self.is(ffi::LUA_TTABLE)?;
        let state = self.lua.state();
        // SAFETY: the value is a table, and there is room for the pair that each step pushes. The
        // pair's slots are only lent to `visit`, and are popped after it.
        unsafe {
            let top = ffi::lua_gettop(state);
            let [key, value] = [top + 1, top + 2].map(|index| Self { index, ..*self });
            let mut next = ffi::lua_rawiter(state, self.index, 0);
            let mut room = MAX_ENTRIES;
            while next >= 0 {
                room = room.checked_sub(1)?;
                visit(&key, &value)?;
                ffi::lua_settop(state, top);
                next = ffi::lua_rawiter(state, self.index, next);
            }
        }
        Some(())
    }

    /// A count of workgroups, or a list of one to three.
    #[inline]
    pub(super) fn workgroups(&self) -> Option<[u32; 3]> {
        if let Some(count) = self.word() {
            return Some([count, 1, 1]);
        }
        let mut counts = [1; 3];
        let given = self.items(|axis, count| {
            *counts.get_mut(axis)? = count.word()?;
            Some(())
        })?;
        (given > 0).then_some(counts)
    }

    /// Visits a list whose keys come in order, counting from 0, and gives its length.
    #[inline]
    pub(super) fn items(&self, mut visit: impl FnMut(usize, &Self) -> Option<()>) -> Option<usize> {
        let mut len = 0;
        self.entries(|key, item| {
            len += 1;
            (key.number()? == len as f64).then(|| visit(len - 1, item))?
        })?;
        Some(len)
    }
}
