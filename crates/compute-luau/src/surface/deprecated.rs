//! The name-keyed entry points of `compute`. Each finds a shader or a buffer by name, and then does
//! what the method of its handle does.

use std::cell::Cell;

use compute_gpu::BufferDesc;
use compute_runtime::Runtime;
use mlua::{AnyUserData, IntoLuaMulti, Lua, Result, Value};

use super::args::{self, refuse};
use super::arity::{Arguments, check_surplus};
use super::buffer::{self, ComputeBuffer};
use super::module::Module;
use super::shader;

pub(super) fn add_to(module: &Module<'_>) -> Result<()> {
    let shader_methods: [(_, _, usize, shader::Method); 6] = [
        ("compile", "compile", 0, shader::compile),
        ("compileByName", "compile", 0, shader::compile),
        ("dispatch", "dispatch", 1, shader::dispatch),
        ("dispatchEx", "dispatchEx", 1, shader::dispatch_ex),
        (
            "dispatchOnVertices",
            "dispatchOnVertices",
            1,
            shader::dispatch_on_vertices,
        ),
        ("setParam", "setParam", 2, shader::set_param),
    ];
    for (name, method_name, arity, method) in shader_methods {
        let call = move |lua: &Lua, runtime: &Runtime, (which, first, second)| {
            let arguments = [first, second, Value::Nil];
            check_surplus(&arguments[arity..])?;
            method(lua, &shader::find(runtime, &which)?, &arguments)
        };
        add(module, name, &format!("ref:{method_name}"), call)?;
    }
    for name in ["registerShader", "registerShaderEx"] {
        add(module, name, "a .computeShader asset", register_shader)?;
    }
    for name in ["destroyShader", "destroyShaderEx"] {
        add(module, name, "ref:release", |_, runtime, which: Value| {
            runtime.destroy_shader(&shader::name_of(&which)?);
            Ok(true)
        })?;
    }

    add(module, "createBuffer", "substrate.createBuffer", create)?;
    add(module, "destroyBuffer", "buffer:destroy", destroy)?;
    add(module, "readBuffer", "buffer:read", read)?;
    let writes: [(_, buffer::Change); 3] = [
        ("", ComputeBuffer::write),
        ("U32", ComputeBuffer::write_u32),
        ("Bytes", ComputeBuffer::write_bytes),
    ];
    for (suffix, write) in writes {
        let call = move |lua: &Lua, runtime: &Runtime, (name, data, at)| {
            write(&find_buffer(runtime, &name)?, lua, &data, &at).map(|()| true)
        };
        let instead = format!("buffer:write{suffix}");
        add(module, &format!("writeBuffer{suffix}"), &instead, call)?;
    }
    Ok(())
}

type Three = (Value, Value, Value);

fn register_shader(_: &Lua, runtime: &Runtime, (name, wgsl, entry_point): Three) -> Result<bool> {
    let entry_point = args::optional(&entry_point, |it| args::text("the entry point", it))?;
    let name = args::text("the name", &name)?;
    let wgsl = args::text("the WGSL", &wgsl)?;
    let shader = runtime.register_shader(&name, &wgsl, entry_point.as_deref());
    shader.map(|_| true).map_err(refuse)
}

fn create(lua: &Lua, runtime: &Runtime, (name, options): (Value, Value)) -> Result<AnyUserData> {
    let name = args::text("the name", &name)?;
    let [size, readback] = args::options("the options", &options, ["size", "readback"])?;
    let mut desc = BufferDesc::bytes(args::whole("`size`", &size)?);
    if args::optional_flag("`readback`", &readback)? {
        desc = desc.readback();
    }
    // Such a caller has only the name, so it must come to mean the new buffer.
    let made = runtime.client().replace_buffer(&name, desc);
    buffer::value_of(lua, made.map_err(refuse)?)
}

fn destroy(_: &Lua, runtime: &Runtime, name: Value) -> Result<bool> {
    let found = runtime.client().buffer(&args::text("the name", &name)?);
    found.as_ref().map_or(Ok(false), buffer::destroy)
}

fn read(lua: &Lua, runtime: &Runtime, (name, at, len): Three) -> Result<AnyUserData> {
    find_buffer(runtime, &name)?.read(lua, &at, &len)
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
    name: &str,
    instead: &str,
    function: impl Fn(&Lua, &Runtime, A) -> Result<R> + 'static,
) -> Result<()> {
    let warning = format!("[compute] compute.{name} is deprecated; use {instead}");
    let unsaid = Cell::new(Some(warning));
    module.add(name, move |lua, runtime, arguments| {
        if let Some(warning) = unsaid.take() {
            tracing::warn!("{warning}");
        }
        function(lua, runtime, arguments)
    })
}
