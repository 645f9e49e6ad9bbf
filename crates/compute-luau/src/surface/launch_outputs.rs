//! The table of a launch's outputs.

use std::ffi::c_int;

use compute_abi::Run;
use mlua::state::RawLua;
use mlua::{IntoLua, Lua, Result, Value, ffi};

use super::buffer::{self, ComputeBuffer};
use super::collector::Collector;
use super::stack;

/// The outputs by name. One that the script gave keeps its handle.
pub(super) struct Outputs {
    lua: Lua,
    run: Run,
    /// Where on the stack the call has its table of arguments.
    given: Option<c_int>,
}

impl Outputs {
    #[inline]
    pub(super) fn new(lua: &Lua, run: Run, given: Option<c_int>) -> Self {
        let lua = lua.clone();
        Self { lua, run, given }
    }

    /// The outputs of a job's or a pass's latest launch, which a script now holds too.
    pub(super) fn held(lua: &Lua, run: Run) -> Result<Self> {
        Collector::of(lua).note_outputs(lua, run.allocations())?;
        Ok(Self::new(lua, run, None))
    }

    /// # Safety
    /// The stack must have five free slots, and the heap no limit, so that nothing here can raise.
    #[inline]
    unsafe fn push(&self, lua: &RawLua) -> Result<()> {
        let state = lua.state();
        // SAFETY: the caller has seen to the room. `given` is used only if a table is there.
        unsafe {
            let is_table = |&index: &c_int| {
                index <= ffi::lua_gettop(state) && ffi::lua_type(state, index) == ffi::LUA_TTABLE
            };
            let given = self.given.filter(is_table);
            ffi::lua_createtable(state, 0, self.run.outputs().len() as c_int);
            for (name, output) in self.run.outputs() {
                ffi::lua_pushlstring(state, name.as_ptr().cast(), name.len());
                ffi::lua_pushvalue(state, -1);
                given.inspect(|&table| _ = ffi::lua_rawget(state, table));
                let is_it = stack::read(-1, lua, |value| {
                    Some(value.borrow::<ComputeBuffer>()?.0.is_same_handle(output))
                });
                if is_it != Some(true) {
                    ffi::lua_pop(state, 1);
                    buffer::value_of(&self.lua, output.clone())?.push_into_stack(lua)?;
                }
                ffi::lua_rawset(state, -3);
            }
        }
        Ok(())
    }
}

impl IntoLua for Outputs {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        let outputs = lua.create_table()?;
        for (name, output) in self.run.outputs() {
            outputs.raw_set(name, buffer::value_of(lua, output.clone())?)?;
        }
        Ok(Value::Table(outputs))
    }

    /// Under a memory limit, mlua makes a protected call for each step that allocates, and those
    /// would outweigh the launch. So the table may pass a limit that the heap is still within.
    #[inline]
    unsafe fn push_into_stack(self, raw: &RawLua) -> Result<()> {
        let lua = &self.lua;
        // SAFETY: `push` runs only with the limit lifted and with room on the stack, and mlua calls
        // this with room for one value.
        unsafe {
            if let Ok(limit) = lua.set_memory_limit(0) {
                let is_within = limit == 0 || lua.used_memory() < limit;
                if is_within && ffi::lua_checkstack(raw.state(), 5) != 0 {
                    let pushed = self.push(raw);
                    lua.set_memory_limit(limit)?;
                    return pushed;
                }
                lua.set_memory_limit(limit)?;
            }
            let lua = lua.clone();
            self.into_lua(&lua)?.push_into_stack(raw)
        }
    }
}
