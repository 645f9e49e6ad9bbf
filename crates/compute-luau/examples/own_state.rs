//! Installs the surface in a Luau state that has a scheduler of its own: here, a bare coroutine.

use std::sync::Arc;

use compute_gpu::{DeviceOptions, Headless};
use compute_luau::mlua::{self, Function, Lua};
use compute_luau::{Surface, Yielder};
use compute_runtime::HeadlessRuntime;
use compute_runtime::assets::{Limits, MemoryStore};

struct PlainYield;

impl Yielder for PlainYield {
    fn next_frame(&self, lua: &Lua) -> mlua::Result<Function> {
        lua.globals().get::<mlua::Table>("coroutine")?.get("yield")
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Headless::open(DeviceOptions::default())?;
    let mut host = HeadlessRuntime::new(gpu, Arc::new(MemoryStore::new()), Limits::default());
    let lua = Lua::new();
    Surface::new(&lua, host.runtime(), &PlainYield)?.install(&lua.globals())?;

    let script = lua.create_thread(lua.load(include_str!("double.luau")).into_function()?)?;
    while script.is_resumable() {
        script.resume::<()>(())?;
        host.frame();
    }
    Ok(())
}
