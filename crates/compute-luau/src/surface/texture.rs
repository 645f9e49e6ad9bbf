//! Texture and sampler handles.

use compute_gpu::{Bind, CallError, ElementType, Sampler, Texture};
use compute_runtime::Runtime;
use compute_runtime::assets::images::SaveOptions;
use mlua::{
    AnyUserData, Function, Lua, Result, UserData, UserDataFields, UserDataMethods,
    UserDataRegistry, Value,
};

use super::args::{self, refuse, within};
use super::arity::CheckedMethods;
use super::assets::TextureAsset;
use super::texture_options::region;
use super::{handles, output, readback, values, wording, yielding};

#[derive(PartialEq)]
pub(super) struct ComputeTexture {
    pub(super) texture: Texture,
    /// An asset's texture is filed under the asset's guid.
    is_asset: bool,
}

type Side = fn(&Texture) -> std::result::Result<Bind, CallError>;

/// Gives a view of a texture.
type View = fn(&Texture, u32) -> std::result::Result<Texture, CallError>;

const VIEWS: [(&str, View); 2] = [("mip", Texture::mip), ("layer", Texture::layer)];

/// One side of a history pair, which can only be bound.
pub(super) struct HistorySide {
    pub(super) bind: Bind,
    pub(super) pair: Texture,
    side: Side,
}

#[derive(PartialEq)]
pub(super) struct ComputeSampler(pub(super) Sampler);

pub(super) fn value_of(lua: &Lua, texture: Texture, is_asset: bool) -> Result<AnyUserData> {
    let label = texture.view_label();
    let handle = ComputeTexture { texture, is_asset };
    handles::value_of(lua, &label, handle, Lua::create_any_userdata)
}

/// A method that changes a texture, given its arguments.
type Change = fn(&Lua, &Texture, &Value, &Value) -> Result<()>;

const CHANGES: [(&str, usize, Change); 7] = [
    ("write", 2, |_, texture, list, at| {
        let name = ["f32", "vec2", "vec3", "vec4"][texture.format().channels() - 1];
        let texel = ElementType::named(name).unwrap_or_else(ElementType::f32);
        let texels = texture.extent().map(u64::from).iter().product();
        let numbers = values::flatten(&texel, list, texels)?;
        texture
            .write_region(&numbers, region(at)?)
            .map_err(wording::refuse_call)
    }),
    ("writeBytes", 2, |lua, texture, data, at| {
        let region = region(at)?;
        values::with_bytes(lua, data, |bytes| texture.write_region_bytes(bytes, region))?
            .map_err(refuse)
    }),
    ("copyFrom", 1, |_, texture, source, _| {
        copy_from(texture, source)
    }),
    ("generateMips", 0, |_, texture, _, _| {
        texture.generate_mips().map_err(refuse)
    }),
    ("clear", 0, |_, texture, _, _| {
        texture.clear().map_err(refuse)
    }),
    ("swap", 0, |_, texture, _, _| texture.swap().map_err(refuse)),
    ("destroy", 0, |_, texture, _, _| {
        texture.destroy();
        Ok(())
    }),
];

fn copy_from(texture: &Texture, source: &Value) -> Result<()> {
    let copied = if let Some(source) = handles::borrow::<ComputeTexture>(source) {
        texture.copy_from(&source.texture)
    } else if let Some(asset) = handles::borrow::<TextureAsset>(source) {
        texture.copy_from(&asset.0.handle().map_err(refuse)?)
    } else {
        let wrong = || args::wrong("the source", "a texture or a buffer", source);
        texture.copy_from_buffer(&output::find("the source", source)?.ok_or_else(wrong)?)
    };
    copied.map_err(wording::refuse_call)
}

/// A caller who gives an argument too many, such as a level, must not get the whole instead.
fn check_arity(arguments: &mlua::MultiValue, most: usize) -> Result<()> {
    if arguments.iter().skip(most).all(Value::is_nil) {
        return Ok(());
    }
    Err(refuse(
        "has an argument too many; for a level or a layer, call it on `mip(i)` or `layer(i)`",
    ))
}

pub(super) fn register(lua: &Lua, runtime: &Runtime, next_frame: Function) -> Result<()> {
    let runtime = runtime.clone();
    let save = yielding::function(lua, "save", next_frame, move |(this, path, options)| {
        let this = handles::expect::<ComputeTexture>("`self`", "a texture", &this)?;
        let path = args::text("the path", &path)?;
        let [srgb] = args::optional_options(&options, ["srgb"])?;
        let options = SaveOptions::default().srgb(args::optional_flag("`srgb`", &srgb)?);
        let save = runtime.textures().save_with(&this.texture, &path, options);
        let mut save = save.map_err(refuse)?;
        Ok(move |_: &Lua| Ok(save.poll().map_err(refuse)?.is_ready().then_some(true)))
    })?;
    lua.register_userdata_type::<ComputeTexture>(|registry| {
        registry.add_field("save", save);
        add_fields(registry);
        registry.add_label("ComputeTexture", |this| this.texture.view_label());
        registry.add_call("alive", |_, this, ()| Ok(this.texture.is_alive()));
        registry.add_method("read", |lua, this, arguments| {
            within("read", || {
                check_arity(&arguments, 1)?;
                let region = region(arguments.front().unwrap_or(&Value::Nil))?;
                readback::start(lua, || this.texture.read_region(region))
            })
        });
        for (name, arity, change) in CHANGES {
            registry.add_method(name, move |lua, this, arguments: mlua::MultiValue| {
                within(name, || {
                    check_arity(&arguments, arity)?;
                    let [first, second] = [0, 1].map(|at| arguments.get(at).unwrap_or(&Value::Nil));
                    change(lua, &this.texture, first, second).map(|()| true)
                })
            });
        }
        for (name, view) in VIEWS {
            registry.add_call(name, move |lua, this, index: Value| {
                let view = view(&this.texture, args::word("the index", &index)?);
                value_of(lua, view.map_err(refuse)?, false)
            });
        }
    })
}

fn add_fields(registry: &mut UserDataRegistry<ComputeTexture>) {
    registry.add_field_method_get("key", |_, this| Ok(this.texture.key().to_string()));
    registry.add_field_method_get("guid", |_, this| {
        Ok(this.is_asset.then(|| this.texture.key().to_string()))
    });
    registry.add_field_method_get("kind", |_, this| Ok(this.texture.kind().as_str()));
    registry.add_field_method_get("format", |_, this| Ok(this.texture.format().tag()));
    registry.add_field_method_get("bytes", |_, this| Ok(this.texture.bytes()));
    for (axis, name) in ["width", "height", "depth"].into_iter().enumerate() {
        registry.add_field_method_get(name, move |_, this| Ok(this.texture.extent()[axis]));
    }
    registry.add_field_method_get("mips", |_, this| Ok(this.texture.mips()));
    registry.add_field_method_get("layers", |_, this| Ok(this.texture.layers()));
    let sides: [(&str, Side); 2] = [
        ("previous", Texture::previous),
        ("current", Texture::current),
    ];
    for (name, side) in sides {
        registry.add_field_method_get(name, move |_, this| {
            let bind = within(name, || side(&this.texture).map_err(refuse))?;
            let pair = this.texture.clone();
            Ok(HistorySide { bind, pair, side })
        });
    }
}

impl UserData for HistorySide {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("format", |_, this| Ok(this.pair.format().tag()));
        for (axis, name) in ["width", "height"].into_iter().enumerate() {
            fields.add_field_method_get(name, move |_, this| Ok(this.pair.extent()[axis]));
        }
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_label("HistorySide", |this| this.pair.view_label());
        for (name, view) in VIEWS {
            methods.add_call(name, move |_, this, index: Value| {
                let pair = view(&this.pair, args::word("the index", &index)?).map_err(refuse)?;
                let (bind, side) = ((this.side)(&pair).map_err(refuse)?, this.side);
                Ok(Self { bind, pair, side })
            });
        }
    }
}

impl UserData for ComputeSampler {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("key", |_, this| Ok(this.0.key().to_string()));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_label("ComputeSampler", |this| this.0.label().to_owned());
        methods.add_call("alive", |_, this, ()| Ok(this.0.is_alive()));
        methods.add_action("destroy", |this| this.0.destroy());
    }
}
