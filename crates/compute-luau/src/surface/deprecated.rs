//! The name-keyed entry points of `compute`. Each finds a shader or a buffer by name, and then does
//! what the method of its handle does.

use std::cell::Cell;

use compute_gpu::BufferDesc;
use compute_runtime::Runtime;
use mlua::{IntoLuaMulti, Lua, Result, Value};

use super::args::{self, refuse};
use super::arity::{Arguments, check_surplus};
use super::buffer::{self, ComputeBuffer};
use super::module::Module;
use super::shader;

pub(super) fn add_to(module: &Module<'_>) -> Result<()> {
    let shader_methods: [(_, _, usize, shader::Method); 6] = [
        ("compile", "ref:compile", 0, shader::compile),
        ("compileByName", "ref:compile", 0, shader::compile),
        ("dispatch", "ref:dispatch", 1, shader::dispatch),
        ("dispatchEx", "ref:dispatchEx", 1, shader::dispatch_ex),
        (
            "dispatchOnVertices",
            "ref:dispatchOnVertices",
            1,
            shader::dispatch_on_vertices,
        ),
        ("setParam", "ref:setParam", 2, shader::set_param),
    ];
    for (name, instead, arity, method) in shader_methods {
        add(
            module,
            name,
            instead,
            move |lua, runtime, (which, first, second): (Value, Value, Value)| {
                let arguments = [first, second, Value::Nil];
                check_surplus(&arguments[arity..])?;
                method(lua, &shader::find(runtime, &which)?, &arguments)
            },
        )?;
    }
    for name in ["registerShader", "registerShaderEx"] {
        add(
            module,
            name,
            "a .computeShader asset",
            |_, runtime, (name, wgsl, entry_point): (Value, Value, Value)| {
                let entry_point = (!entry_point.is_nil())
                    .then(|| args::text("the entry point", &entry_point))
                    .transpose()?;
                let (name, wgsl) = (
                    args::text("the name", &name)?,
                    args::text("the WGSL", &wgsl)?,
                );
                runtime
                    .register_shader(&name, &wgsl, entry_point.as_deref())
                    .map(|_| true)
                    .map_err(refuse)
            },
        )?;
    }
    for name in ["destroyShader", "destroyShaderEx"] {
        add(module, name, "ref:release", |_, runtime, which: Value| {
            runtime.destroy_shader(&shader::name_of(&which)?);
            Ok(true)
        })?;
    }

    add(
        module,
        "createBuffer",
        "substrate.createBuffer",
        |lua, runtime, (name, options): (Value, Value)| {
            let (name, [size, readback]) = (
                args::text("the name", &name)?,
                args::options("the options", &options, ["size", "readback"])?,
            );
            let mut desc = BufferDesc::bytes(args::whole("`size`", &size)?);
            if !readback.is_nil() && args::flag("`readback`", &readback)? {
                desc = desc.readback();
            }
            // Such a caller has only the name, so it must come to mean the new buffer.
            buffer::value_of(
                lua,
                runtime
                    .client()
                    .replace_buffer(&name, desc)
                    .map_err(refuse)?,
            )
        },
    )?;
    add(
        module,
        "destroyBuffer",
        "buffer:destroy",
        |_, runtime, name: Value| {
            Ok(runtime
                .client()
                .buffer(&args::text("the name", &name)?)
                .as_ref()
                .map(buffer::destroy)
                .transpose()?
                .is_some())
        },
    )?;
    add(
        module,
        "readBuffer",
        "buffer:read",
        |lua, runtime, (name, at, len): (Value, Value, Value)| {
            find_buffer(runtime, &name)?.read(lua, &at, &len)
        },
    )?;
    let writes: [(_, _, buffer::Change); 3] = [
        ("writeBuffer", "buffer:write", ComputeBuffer::write),
        (
            "writeBufferU32",
            "buffer:writeU32",
            ComputeBuffer::write_u32,
        ),
        (
            "writeBufferBytes",
            "buffer:writeBytes",
            ComputeBuffer::write_bytes,
        ),
    ];
    for (name, instead, write) in writes {
        add(
            module,
            name,
            instead,
            move |lua, runtime, (name, data, at): (Value, Value, Value)| {
                write(&find_buffer(runtime, &name)?, lua, &data, &at).map(|()| true)
            },
        )?;
    }
    Ok(())
}

fn find_buffer(runtime: &Runtime, name: &Value) -> Result<ComputeBuffer> {
    let found = runtime.client().buffer(&args::text("the name", name)?);
    found
        .map(ComputeBuffer)
        .ok_or_else(|| args::wrong("the name", "the key of a live buffer", name))
}

/// Adds a function that warns on its first call.
fn add<A: Arguments + Clone, R: IntoLuaMulti>(
    module: &Module<'_>,
    name: &'static str,
    instead: &'static str,
    function: impl Fn(&Lua, &Runtime, A) -> Result<R> + 'static,
) -> Result<()> {
    let has_warned = Cell::new(false);
    module.add(name, move |lua, runtime, arguments| {
        if !has_warned.replace(true) {
            tracing::warn!("[compute] compute.{name} is deprecated; use {instead}");
        }
        function(lua, runtime, arguments)
    })
}
