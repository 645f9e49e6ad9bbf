//! The functions of `asset` and `vfs`, and texture assets.

use compute_runtime::{AssetType, TextureRef};
use mlua::{MetaMethod, Result, UserData, UserDataFields, UserDataMethods, Value};

use super::args::{self, refuse, to_luau, within};
use super::arity::CheckedMethods;
use super::module::Module;
use super::{handles, mesh, shader, texture, values};

fn asset_type(value: &Value) -> Result<AssetType> {
    if value.is_nil() {
        return Ok(AssetType::ComputeShader);
    }
    args::choice(
        "asset type",
        value,
        &[
            ("computeShader", AssetType::ComputeShader),
            ("texture", AssetType::Texture),
            ("mesh", AssetType::Mesh),
        ],
    )
}

pub(super) fn asset(module: &Module<'_>) -> Result<()> {
    module.add("resolve", |lua, runtime, (name, kind): (Value, Value)| {
        let (kind, name) = (asset_type(&kind)?, args::text("the name", &name)?);
        if kind == AssetType::Mesh {
            return mesh::value_of(lua, runtime.resolve_mesh(&name).map_err(refuse)?);
        }
        if kind != AssetType::Texture {
            return shader::value_of(lua, runtime.resolve(&name).map_err(refuse)?);
        }
        let asset = runtime.resolve_texture(&name).map_err(refuse)?;
        handles::value_of(
            lua,
            &asset.guid().clone(),
            TextureAsset(asset),
            mlua::Lua::create_userdata,
        )
    })?;
    module.add("list", |lua, runtime, kind: Value| {
        to_luau(lua, &runtime.list(asset_type(&kind)?))
    })?;
    module.add("inspect", |lua, runtime, shader: Value| {
        to_luau(
            lua,
            &runtime
                .inspect(&shader::name_of(&shader)?)
                .map_err(refuse)?,
        )
    })?;
    module.add("dependencies", |lua, runtime, ()| {
        to_luau(lua, &runtime.dependencies())
    })
}

pub(super) fn vfs(module: &Module<'_>) -> Result<()> {
    module.add("read", |lua, runtime, path: Value| {
        lua.create_string(
            runtime
                .read_file(&args::text("the path", &path)?)
                .map_err(refuse)?,
        )
    })?;
    module.add("readText", |_, runtime, path: Value| {
        runtime
            .read_text(&args::text("the path", &path)?)
            .map_err(refuse)
    })?;
    module.add("write", |_, runtime, (path, text): (Value, Value)| {
        runtime
            .write_file(&args::text("the path", &path)?, &values::bytes(&text)?)
            .map_err(refuse)?;
        Ok(true)
    })?;
    module.add("contentVersion", |_, runtime, path: Value| {
        runtime
            .content_version(&args::text("the path", &path)?)
            .map_err(refuse)
    })
}

pub(super) struct TextureAsset(pub(super) TextureRef);

impl PartialEq for TextureAsset {
    fn eq(&self, other: &Self) -> bool {
        self.0.guid() == other.0.guid()
    }
}

impl UserData for TextureAsset {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("guid", |_, this| Ok(this.0.guid().to_string()));
        fields.add_field_method_get("identity", |_, this| Ok(this.0.identity().to_string()));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| {
            Ok(format!("TextureAsset({})", this.0.identity()))
        });
        methods.add_call("handle", |lua, this, ()| {
            within("handle", || {
                texture::value_of_asset(lua, this.0.handle().map_err(refuse)?)
            })
        });
    }
}
