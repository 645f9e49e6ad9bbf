//! The shader reference.

use compute_gpu::{ProgramState, TextureDesc};
use compute_runtime::{Runtime, ShaderRef};
use mlua::{AnyUserData, Function, Lua, Result, UserDataFields, Value};

use super::args::{self, done, refuse};
use super::arity::{CheckedMethods, check_surplus};
use super::collector::Collector;
use super::dispatch_argument::DispatchArgument;
use super::{
    buffer, dispatch as options, handles, launch, param_value, program, texture_options, yielding,
};

#[derive(PartialEq)]
pub(super) struct ComputeShader(pub(super) ShaderRef);

/// A method, given its first three arguments.
pub(super) type Method = fn(&Lua, &ShaderRef, &[Value; 3]) -> Result<Value>;

const DONE: Value = Value::Boolean(true);

/// All but `launch` and `dispatch`, which have quicker ways in, each with its number of arguments.
const METHODS: [(&str, usize, Method); 17] = [
    ("dispatchEx", 1, dispatch_ex),
    ("dispatchOnVertices", 1, dispatch_on_vertices),
    ("setParam", 2, set_param),
    ("compile", 0, compile),
    ("program", 0, |lua, shader, _| {
        program::value_of(lua, shader).map(Value::UserData)
    }),
    ("release", 0, |_, shader, _| {
        shader.release();
        Ok(DONE)
    }),
    ("status", 0, |lua, shader, _| {
        args::to_luau(lua, &shader.status())
    }),
    ("getBindings", 0, |lua, shader, _| {
        args::to_luau(lua, &shader.bindings().map_err(refuse)?)
    }),
    ("getSource", 0, |lua, shader, _| {
        lua.pack(&*shader.source().map_err(refuse)?)
    }),
    ("setSource", 1, |_, shader, [wgsl, ..]| {
        done(shader.set_source(&args::text("the WGSL", wgsl)?))
    }),
    ("createBuffer", 2, |lua, shader, [name, options, _]| {
        let name = args::text("the name", name)?;
        let made = shader.create_buffer(&name, buffer::read_options(options)?);
        buffer::value_of(lua, made.map_err(refuse)?).map(Value::UserData)
    }),
    ("buffer", 1, |lua, shader, [name, ..]| {
        let found = shader.buffer(&args::text("the name", name)?);
        lua.pack(found.map(|it| buffer::value_of(lua, it)).transpose()?)
    }),
    ("createTexture3D", 2, texture_options::create_volume),
    ("createStorageTexture2D", 2, |lua, shader, arguments| {
        texture_options::create_flat(lua, shader, arguments, TextureDesc::storage)
    }),
    ("createTextureHistory", 2, |lua, shader, arguments| {
        texture_options::create_flat(lua, shader, arguments, TextureDesc::history)
    }),
    ("createSampler", 2, texture_options::create_sampler),
    ("copyBufferToTexture", 3, texture_options::copy_from_buffer),
];

pub(super) fn dispatch(_: &Lua, shader: &ShaderRef, [call, ..]: &[Value; 3]) -> Result<Value> {
    done(shader.dispatch(&options::read(call)?))
}

pub(super) fn dispatch_ex(_: &Lua, shader: &ShaderRef, [call, ..]: &[Value; 3]) -> Result<Value> {
    done(shader.dispatch(&options::read_ex(call)?))
}

pub(super) fn dispatch_on_vertices(
    _: &Lua,
    shader: &ShaderRef,
    [call, ..]: &[Value; 3],
) -> Result<Value> {
    let (model, call) = options::read_on_vertices(call)?;
    done(shader.dispatch_on_vertices(&model, call))
}

pub(super) fn set_param(
    _: &Lua,
    shader: &ShaderRef,
    [name, value, _]: &[Value; 3],
) -> Result<Value> {
    let name = args::text("the name", name)?;
    let value = param_value::read(format_args!("the value of `{name}`"), value)?;
    done(shader.set_param(&name, value))
}

pub(super) fn compile(_: &Lua, shader: &ShaderRef, _: &[Value; 3]) -> Result<Value> {
    shader.check_room().map_err(refuse)?;
    shader.compile();
    Ok(DONE)
}

pub(super) fn value_of(lua: &Lua, shader: ShaderRef) -> Result<AnyUserData> {
    let key = format!("{} {}", shader.guid(), shader.identity());
    handles::value_of(lua, &key, ComputeShader(shader), Lua::create_any_userdata)
}

/// What the runtime knows a shader by, given its reference, guid or identity.
pub(super) fn name_of(value: &Value) -> Result<String> {
    match handles::borrow::<ComputeShader>(value) {
        Some(shader) => Ok(shader.0.guid().to_string()),
        None if value.is_string() => Ok(args::text("the shader", value)?.to_owned()),
        None => Err(args::wrong(
            "the shader",
            "a reference, a guid or an identity",
            value,
        )),
    }
}

/// The shader that a reference, guid or identity stands for. A name records no dependency
/// by itself.
pub(super) fn find(runtime: &Runtime, value: &Value) -> Result<ShaderRef> {
    match handles::borrow::<ComputeShader>(value) {
        Some(shader) => Ok(shader.0.clone()),
        None => runtime.shader(&name_of(value)?).map_err(refuse),
    }
}

pub(super) fn register(lua: &Lua, next_frame: Function) -> Result<()> {
    let usage = yielding::function(
        lua,
        "usage",
        next_frame,
        |(this, options): (Value, Value)| {
            let handle = handles::expect::<ComputeShader>("`self`", "a shader", &this)?;
            let shader = handle.0.clone();
            let [entry] = args::optional_options(&options, ["entry"])?;
            let entry = args::optional(&entry, |it| args::name("`entry`", it))?;
            let is_of_entry = entry.is_some() || shader.needs_entry();
            let known = is_of_entry.then(|| shader.entry_usage(entry.as_deref()));
            let known = known.transpose().map_err(refuse)?;
            Ok(move |lua: &Lua| {
                if let Some(usage) = &known {
                    return args::to_luau(lua, usage).map(Some);
                }
                // It would wait for ever for a compile that there is no room to start.
                if matches!(shader.peek_state(), ProgramState::Absent) {
                    shader.check_room().map_err(refuse)?;
                }
                let usage = shader.usage().map_err(refuse)?;
                usage.map(|usage| args::to_luau(lua, &usage)).transpose()
            })
        },
    )?;
    lua.register_userdata_type::<ComputeShader>(|registry| {
        registry.add_field("usage", usage);
        registry.add_field_method_get("guid", |lua, this| {
            lua.create_string(this.0.guid().as_bytes())
        });
        registry.add_field_method_get("identity", |lua, this| {
            lua.create_string(this.0.identity().as_bytes())
        });
        registry.add_label("ComputeShader", |this| this.0.identity().to_owned());
        let collector = Collector::of(lua);
        registry.add_call("launch", move |lua, this, given| {
            launch::launch(lua, &this.0, &collector, given)
        });
        registry.add_call("dispatch", |_, this, DispatchArgument(call)| {
            this.0.dispatch(&call?).map_err(refuse)?;
            Ok(true)
        });
        for (name, arity, method) in METHODS {
            let collector = Collector::of(lua);
            registry.add_call(name, move |lua, this, arguments: (Value, Value, Value)| {
                let arguments: [Value; 3] = arguments.into();
                check_surplus(&arguments[arity..])?;
                collector.creating(lua, || method(lua, &this.0, &arguments))
            });
        }
    })
}
