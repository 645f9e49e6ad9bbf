//! The functions of `asset` and `vfs`, and texture assets.

use compute_runtime::{AssetType, TextureForm, TextureRef};
use mlua::{Lua, Result, UserData, UserDataFields, UserDataMethods, Value};

use super::args::{self, done, refuse, to_luau};
use super::arity::CheckedMethods;
use super::module::Module;
use super::{handles, mesh, shader, texture, values};

const TYPES: [(&str, AssetType); 3] = [
    ("computeShader", AssetType::ComputeShader),
    ("texture", AssetType::Texture),
    ("mesh", AssetType::Mesh),
];

fn asset_type(value: &Value) -> Result<AssetType> {
    let given = args::optional(value, |value| args::choice("asset type", value, &TYPES))?;
    Ok(given.unwrap_or(AssetType::ComputeShader))
}

pub(super) fn asset(module: &Module<'_>) -> Result<()> {
    module.add("resolve", |lua, runtime, (name, kind): (Value, Value)| {
        let (kind, name) = (asset_type(&kind)?, args::text("the name", &name)?);
        if kind == AssetType::Mesh {
            return mesh::value_of(lua, runtime.models().resolve_mesh(&name).map_err(refuse)?);
        }
        if kind != AssetType::Texture {
            return shader::value_of(lua, runtime.resolve(&name).map_err(refuse)?);
        }
        let asset = runtime.textures().resolve(&name).map_err(refuse)?;
        let guid = asset.guid().clone();
        handles::value_of(lua, &guid, TextureAsset(asset), Lua::create_userdata)
    })?;
    module.add("list", |lua, runtime, kind: Value| {
        to_luau(lua, &runtime.list(asset_type(&kind)?))
    })?;
    module.add("inspect", |lua, runtime, shader: Value| {
        let name = shader::name_of(&shader)?;
        to_luau(lua, &runtime.inspect(&name).map_err(refuse)?)
    })?;
    module.add("dependencies", |lua, runtime, ()| {
        to_luau(lua, &runtime.dependencies())
    })
}

pub(super) fn vfs(module: &Module<'_>) -> Result<()> {
    let text = |path: Value| args::text("the path", &path);
    module.add("read", move |lua, runtime, path| {
        lua.create_string(runtime.vfs().read(&text(path)?).map_err(refuse)?)
    })?;
    module.add("readText", move |_, runtime, path| {
        runtime.vfs().read_text(&text(path)?).map_err(refuse)
    })?;
    module.add("write", move |_, runtime, (path, data)| {
        done(runtime.vfs().write(&text(path)?, &values::bytes(&data)?))
    })?;
    module.add("contentVersion", move |_, runtime, path| {
        runtime.vfs().content_version(&text(path)?).map_err(refuse)
    })
}

#[derive(PartialEq)]
pub(super) struct TextureAsset(pub(super) TextureRef);

impl UserData for TextureAsset {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("guid", |_, this| Ok(this.0.guid().to_string()));
        fields.add_field_method_get("identity", |_, this| Ok(this.0.identity().to_string()));
        for (axis, name) in ["width", "height"].into_iter().enumerate() {
            fields.add_field_method_get(name, move |_, this| {
                Ok(this.0.handle().map_err(refuse)?.extent()[axis])
            });
        }
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_label("TextureAsset", |this| this.0.identity().to_owned());
        methods.add_call("handle", |lua, this, options: Value| {
            let [srgb, mips] = args::optional_options(&options, ["srgb", "mips"])?;
            let mut form = TextureForm::default();
            form.srgb = args::optional(&srgb, |it| args::flag("`srgb`", it))?.unwrap_or(false);
            form.mips = match mips {
                Value::String(text) if text.as_bytes().eq_ignore_ascii_case(b"all") => true,
                mips => args::optional(&mips, |it| args::flag("`mips`", it))?.unwrap_or(false),
            };
            let texture = this.0.handle_as(form).map_err(refuse)?;
            texture::value_of(lua, texture, form == TextureForm::default())
        });
    }
}
