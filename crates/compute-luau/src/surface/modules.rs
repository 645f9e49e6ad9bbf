//! The global tables.

use compute_gpu::ProgramState;
use compute_observe::AbsentReason;
use compute_runtime::Runtime;
use mlua::{FromLuaMulti, IntoLuaMulti, Lua, Result, Table, Value};

use super::args::{self, refuse, to_luau, within};
use super::buffer::{self, ComputeBuffer};
use super::readback;
use super::shader::{self, Shaders};

/// A table being filled with functions that have the runtime at hand.
struct Module<'a> {
    lua: &'a Lua,
    runtime: &'a Runtime,
    name: &'static str,
    table: Table,
}

impl<'a> Module<'a> {
    fn new(lua: &'a Lua, runtime: &'a Runtime, name: &'static str) -> Result<Self> {
        Ok(Self {
            lua,
            runtime,
            name,
            table: lua.create_table()?,
        })
    }

    fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        function: impl Fn(&Lua, &Runtime, A) -> Result<R> + 'static,
    ) -> Result<()> {
        let (runtime, call) = (self.runtime.clone(), format!("{}.{name}", self.name));
        let function =
            move |lua: &Lua, arguments| within(&call, || function(lua, &runtime, arguments));
        self.table.set(name, self.lua.create_function(function)?)
    }
}

pub(super) fn compute(lua: &Lua, runtime: &Runtime) -> Result<Table> {
    let module = Module::new(lua, runtime, "compute")?;
    module.add("programState", |lua, runtime, shader: Value| {
        let state = runtime.program_state(&shader::name_of(&shader)?);
        let reason = if let ProgramState::Failed(reason) = &state {
            Some(reason.to_string())
        } else {
            None
        };
        args::with_reason(lua, (state.as_str(), reason))
    })?;
    module.add("failing", |lua, runtime, ()| {
        to_luau(lua, &runtime.client().failing())
    })?;

    module.add("observe", |lua, runtime, ()| {
        to_luau(lua, &runtime.client().inventory())
    })?;
    module.add("resources", |lua, runtime, shader: Value| {
        to_luau(
            lua,
            &runtime
                .resources_of(&shader::name_of(&shader)?)
                .map_err(refuse)?,
        )
    })?;
    module.add("diagnose", |lua, runtime, key: Value| {
        let inventory = runtime.client().inventory();
        let diagnosis = match key
            .as_userdata()
            .and_then(|data| data.borrow::<ComputeBuffer>().ok())
        {
            Some(buffer) => inventory.diagnose(buffer.0.key()),
            None => inventory.diagnose(&args::text("the key", &key)?),
        };
        to_luau(lua, &diagnosis)
    })?;
    module.add("absentReasons", |_, _, ()| {
        Ok(AbsentReason::ALL.map(AbsentReason::as_str))
    })?;

    module.add("isReadbackReady", |_, _, read: Value| {
        Ok(readback::from_value(&read)?.is_ready())
    })?;
    module.add("readbackState", |lua, _, read: Value| {
        args::with_reason(lua, readback::from_value(&read)?.state())
    })?;
    for (_, name, convert) in readback::DRAINS {
        module.add(name, move |lua, _, read: Value| {
            readback::from_value(&read)?.drain(lua, convert)
        })?;
    }
    Ok(module.table)
}

pub(super) fn asset(lua: &Lua, runtime: &Runtime, shaders: &Shaders) -> Result<Table> {
    let module = Module::new(lua, runtime, "asset")?;
    let shaders = shaders.clone();
    module.add(
        "resolve",
        move |lua, runtime, (name, kind): (Value, Value)| {
            if !kind.is_nil() {
                args::choice("asset type", &kind, &[("computeShader", ())])?;
            }
            shaders.value_of(
                lua,
                runtime
                    .resolve(&args::text("the name", &name)?)
                    .map_err(refuse)?,
            )
        },
    )?;
    Ok(module.table)
}

pub(super) fn substrate(lua: &Lua, runtime: &Runtime) -> Result<Table> {
    let module = Module::new(lua, runtime, "substrate")?;
    module.add("createBuffer", |lua, runtime, options: Value| {
        let (name, options) = buffer::read_named_options(&options)?;
        buffer::value_of(lua, runtime.create_buffer(&name, options).map_err(refuse)?)
    })?;
    Ok(module.table)
}

pub(super) fn renderer(lua: &Lua, runtime: &Runtime) -> Result<Table> {
    let module = Module::new(lua, runtime, "renderer")?;
    module.add("gpuMemory", |lua, runtime, ()| {
        to_luau(lua, &runtime.client().gpu_memory())
    })?;
    Ok(module.table)
}

pub(super) fn vfs(lua: &Lua, runtime: &Runtime) -> Result<Table> {
    let module = Module::new(lua, runtime, "vfs")?;
    module.add("read", |_, runtime, path: Value| {
        let path = args::text("the path", &path)?;
        let missing = || {
            refuse(format_args!(
                "there is no document at {:?}; try /zero/runtime/compute",
                &*path
            ))
        };
        runtime
            .client()
            .inventory()
            .document(&path)
            .ok_or_else(missing)
    })?;
    Ok(module.table)
}
