//! The shader reference.

use compute_runtime::ShaderRef;
use mlua::{
    AnyUserData, Lua, MetaMethod, Result, Table, UserData, UserDataFields, UserDataMethods,
    UserDataRegistry, Value,
};

use super::args::{self, refuse, within};
use super::buffer;
use super::dispatch_argument::DispatchArgument;

pub(super) struct ComputeShader(pub(super) ShaderRef);

/// One value for each shader, so that references compare equal and work as table keys.
#[derive(Clone, Debug)]
pub(super) struct Shaders(Table);

impl Shaders {
    pub(super) fn new(lua: &Lua) -> Result<Self> {
        lua.create_table().map(Self)
    }

    pub(super) fn value_of(&self, lua: &Lua, shader: ShaderRef) -> Result<AnyUserData> {
        let identity = shader.identity().clone();
        if let Some(known) = self.0.raw_get(&*identity)? {
            return Ok(known);
        }
        let value = lua.create_userdata(ComputeShader(shader))?;
        self.0.raw_set(&*identity, &value)?;
        Ok(value)
    }
}

/// What the runtime knows a shader by, given its reference, guid or identity.
pub(super) fn name_of(value: &Value) -> Result<String> {
    match value {
        Value::UserData(data) if let Ok(shader) = data.borrow::<ComputeShader>() => {
            Ok(shader.0.identity().to_string())
        }
        Value::String(_) => Ok(args::text("the shader", value)?.to_owned()),
        _ => Err(args::wrong(
            "the shader",
            "a reference, a guid or an identity",
            value,
        )),
    }
}

impl UserData for ComputeShader {
    fn register(registry: &mut UserDataRegistry<Self>) {
        super::register_handle(registry);
    }

    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("guid", |lua, this| lua.create_string(&**this.0.guid()));
        fields.add_field_method_get("identity", |lua, this| {
            lua.create_string(&**this.0.identity())
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| {
            Ok(format!("ComputeShader({})", this.0.identity()))
        });
        methods.add_method("dispatch", |_, this, DispatchArgument(call)| {
            within("dispatch", || this.0.dispatch(&call?).map_err(refuse))?;
            Ok(true)
        });
        methods.add_method("compile", |_, this, ()| {
            this.0.compile();
            Ok(true)
        });
        methods.add_method("setParam", |_, this, (name, value): (Value, Value)| {
            within("setParam", || {
                let name = args::text("the name", &name)?;
                this.0
                    .set_param(
                        &name,
                        args::number(format_args!("the value of `{name}`"), &value)?,
                    )
                    .map_err(refuse)
            })?;
            Ok(true)
        });
        methods.add_method(
            "createBuffer",
            |lua, this, (name, options): (Value, Value)| {
                within("createBuffer", || {
                    let name = args::text("the name", &name)?;
                    buffer::value_of(
                        lua,
                        this.0
                            .create_buffer(&name, buffer::read_options(&options)?)
                            .map_err(refuse)?,
                    )
                })
            },
        );
        methods.add_method("buffer", |lua, this, name: Value| {
            let found = within("buffer", || {
                Ok(this.0.buffer(&args::text("the name", &name)?))
            })?;
            found.map(|found| buffer::value_of(lua, found)).transpose()
        });
        methods.add_method("getBindings", |lua, this, ()| {
            within("getBindings", || {
                args::to_luau(lua, &this.0.bindings().map_err(refuse)?)
            })
        });
        methods.add_method("status", |lua, this, ()| {
            args::to_luau(lua, &this.0.status())
        });
    }
}
