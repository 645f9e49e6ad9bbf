//! The functions of `compute`, `substrate`, `renderer` and `profiler`.

use compute_gpu::ProgramState;
use compute_observe::AbsentReason;
use mlua::{Lua, Result, Value};

use super::args::{self, refuse, to_luau};
use super::module::Module;
use super::{buffer, deprecated, handles, mesh, pass, readback, scene, shader, yielding};

pub(super) fn compute(module: &Module<'_>) -> Result<()> {
    module.add("programState", |lua, runtime, shader: Value| {
        let state = match handles::borrow::<shader::ComputeShader>(&shader) {
            Some(shader) => shader.0.state(),
            None => runtime.program_state(&shader::name_of(&shader)?),
        };
        let reason = match &state {
            ProgramState::Failed(reason) => Some(reason.to_string()),
            _ => None,
        };
        args::with_reason(lua, (state.as_str(), reason))
    })?;
    module.add("failing", |lua, runtime, ()| {
        to_luau(lua, &runtime.client().failing())
    })?;

    module.add("messages", |lua, runtime, ()| {
        let messages = runtime.client().take_messages();
        Ok((to_luau(lua, &messages.list)?, messages.dropped))
    })?;
    module.add("isChecked", |_, runtime, ()| {
        Ok(runtime.client().is_checked())
    })?;

    module.add("adapter", |lua, runtime, ()| {
        let (info, adapter) = (runtime.client().adapter(), lua.create_table()?);
        adapter.set("name", info.name)?;
        adapter.set("backend", info.backend)?;
        adapter.set("cpu", info.is_cpu)?;
        Ok(adapter)
    })?;
    module.add("observe", |lua, runtime, ()| {
        to_luau(lua, &runtime.client().inventory())
    })?;
    module.add("resources", |lua, runtime, shader: Value| {
        let name = shader::name_of(&shader)?;
        to_luau(lua, &runtime.resources_of(&name).map_err(refuse)?)
    })?;
    module.add("diagnose", |lua, runtime, key: Value| {
        let key = match handles::resource(&key) {
            Some((_, key)) => key,
            None => (&*args::text("the key", &key)?).into(),
        };
        to_luau(lua, &runtime.client().inventory().diagnose(&key))
    })?;
    module.add("absentReasons", |_, _, ()| {
        let reasons = AbsentReason::ALL.iter();
        Ok(Vec::from_iter(reasons.map(|reason| reason.as_str())))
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
    module.add("getReadbackResultBytes", |lua, _, (read, into, at)| {
        readback::from_value(&read)?.drain_bytes(lua, &into, &at)
    })?;

    let (runtime, next_frame) = (module.runtime.clone(), module.next_frame.clone());
    let report = yielding::function(module.lua, "memoryReport", next_frame, move |()| {
        let mut pending = runtime.memory_report().map_err(refuse)?;
        Ok(move |lua: &Lua| {
            let report = pending.take().map_err(refuse)?;
            report.map(|report| to_luau(lua, &report)).transpose()
        })
    })?;
    module.table.set("memoryReport", report)?;
    deprecated::add_to(module)
}

pub(super) fn substrate(module: &Module<'_>) -> Result<()> {
    module.add("createBuffer", |lua, runtime, options: Value| {
        let (name, options) = buffer::read_named_options(&options)?;
        buffer::value_of(lua, runtime.create_buffer(&name, options).map_err(refuse)?)
    })?;
    module.add("createTexture", super::texture_options::create_unowned)
}

pub(super) fn renderer(module: &Module<'_>) -> Result<()> {
    module.add("gpuMemory", |lua, runtime, ()| {
        to_luau(lua, &runtime.client().gpu_memory())
    })?;
    module.nest("mesh", mesh::module)?;
    module.nest("scene", scene::module)?;
    scene::add_view(module)?;
    pass::add_to(module)
}

pub(super) fn profiler(module: &Module<'_>) -> Result<()> {
    module.add("gpuFrame", |lua, runtime, ()| {
        to_luau(lua, &runtime.client().gpu_frame())
    })
}
