//! Texture and sampler handles, and the options that make them.

use compute_gpu::{Bind, CallError, Filter, Sampler, SamplerDesc, Texture, TextureDesc, Wrap};
use compute_runtime::assets::images::SaveOptions;
use compute_runtime::{Runtime, ShaderRef};
use compute_schema::TextureFormat;
use mlua::{
    AnyUserData, Function, Lua, Result, UserData, UserDataFields, UserDataMethods,
    UserDataRegistry, Value,
};

use super::args::{self, refuse, within};
use super::arity::CheckedMethods;
use super::buffer::ComputeBuffer;
use super::wording;
use super::{handles, readback, values, yielding};

const FILTERS: [(&str, Filter); 2] = [("linear", Filter::Linear), ("nearest", Filter::Nearest)];

const WRAPS: [(&str, Wrap); 3] = [
    ("clamp", Wrap::Clamp),
    ("repeat", Wrap::Repeat),
    ("mirror", Wrap::Mirror),
];

#[derive(PartialEq)]
pub(super) struct ComputeTexture {
    pub(super) texture: Texture,
    /// An asset's texture is filed under the asset's guid.
    is_asset: bool,
}

/// One side of a history pair, which can only be bound.
pub(super) struct HistorySide {
    pub(super) bind: Bind,
    pub(super) pair: Texture,
}

#[derive(PartialEq)]
pub(super) struct ComputeSampler(pub(super) Sampler);

pub(super) fn value_of(lua: &Lua, texture: Texture, is_asset: bool) -> Result<AnyUserData> {
    let label = texture.label().clone();
    let handle = ComputeTexture { texture, is_asset };
    handles::value_of(lua, &label, handle, Lua::create_any_userdata)
}

fn format(value: &Value) -> Result<TextureFormat> {
    let known = TextureFormat::ALL.iter().map(|&it| (it.tag(), it));
    args::choice("format", value, &Vec::from_iter(known))
}

fn flat(options: &Value) -> Result<([u32; 2], TextureFormat)> {
    let [width, height, tag] =
        args::options("the options", options, ["width", "height", "format"])?;
    let width = args::word("`width`", &width)?;
    let height = args::word("`height`", &height)?;
    Ok(([width, height], format(&tag)?))
}

fn create(lua: &Lua, shader: &ShaderRef, name: &str, desc: TextureDesc) -> Result<Value> {
    let texture = shader.create_texture(name, desc).map_err(refuse)?;
    value_of(lua, texture, false).map(Value::UserData)
}

pub(super) fn create_volume(
    lua: &Lua,
    shader: &ShaderRef,
    [name, options, _]: &[Value; 3],
) -> Result<Value> {
    let name = args::text("the name", name)?;
    let [width, height, depth, tag, storage] = args::options(
        "the options",
        options,
        ["width", "height", "depth", "format", "storage"],
    )?;
    let extent = [
        args::word("`width`", &width)?,
        args::word("`height`", &height)?,
        args::word("`depth`", &depth)?,
    ];
    let storage = !storage.is_nil() && args::flag("`storage`", &storage)?;
    let desc = TextureDesc::volume(extent, format(&tag)?, storage);
    create(lua, shader, &name, desc)
}

/// Makes a 2D texture of the kind that `describe` gives.
pub(super) fn create_flat(
    lua: &Lua,
    shader: &ShaderRef,
    [name, options, _]: &[Value; 3],
    describe: fn(u32, u32, TextureFormat) -> TextureDesc,
) -> Result<Value> {
    let (name, ([width, height], format)) = (args::text("the name", name)?, flat(options)?);
    create(lua, shader, &name, describe(width, height, format))
}

pub(super) fn copy_from_buffer(
    lua: &Lua,
    shader: &ShaderRef,
    [name, source, options]: &[Value; 3],
) -> Result<Value> {
    let name = args::text("the name", name)?;
    let buffer = handles::expect::<ComputeBuffer>("the source", "a buffer", source)?;
    let (size, format) = flat(options)?;
    let texture = shader.copy_buffer_to_texture(&name, &buffer.0, size, format);
    value_of(lua, texture.map_err(wording::refuse_call)?, false).map(Value::UserData)
}

pub(super) fn create_sampler(
    lua: &Lua,
    shader: &ShaderRef,
    [name, options, _]: &[Value; 3],
) -> Result<Value> {
    let name = args::text("the name", name)?;
    let mut desc = SamplerDesc::default();
    let [filter, wrap] = args::optional_options(options, ["filter", "wrap"])?;
    if !filter.is_nil() {
        desc.filter = args::choice("filter", &filter, &FILTERS)?;
    }
    if !wrap.is_nil() {
        desc.wrap = args::choice("wrap", &wrap, &WRAPS)?;
    }
    let sampler = shader.create_sampler(&name, desc).map_err(refuse)?;
    lua.pack(ComputeSampler(sampler))
}

/// A method that changes a texture, given its argument.
type Change = fn(&Texture, &Value) -> Result<()>;

const CHANGES: [(&str, usize, Change); 5] = [
    ("write", 1, |texture, list| {
        let name = ["f32", "vec2", "vec3", "vec4"][texture.format().channels() - 1];
        let texel =
            compute_gpu::ElementType::named(name).unwrap_or_else(compute_gpu::ElementType::f32);
        let texels = texture.extent().map(u64::from).iter().product();
        texture
            .write(&values::flatten(&texel, list, texels)?)
            .map_err(wording::refuse_call)
    }),
    ("writeBytes", 1, |texture, data| {
        texture.write_bytes(values::bytes(data)?).map_err(refuse)
    }),
    ("clear", 0, |texture, _| texture.clear().map_err(refuse)),
    ("swap", 0, |texture, _| texture.swap().map_err(refuse)),
    ("destroy", 0, |texture, _| {
        texture.destroy();
        Ok(())
    }),
];

/// Nothing takes an offset or a region, and a caller who gives one must not get the whole instead.
fn check_arity(arguments: &mlua::MultiValue, most: usize) -> Result<()> {
    if arguments.iter().skip(most).all(Value::is_nil) {
        return Ok(());
    }
    Err(refuse(
        "has an argument too many; it always takes the whole texture",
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
        registry.add_label("ComputeTexture", |this| this.texture.label().to_owned());
        registry.add_call("alive", |_, this, ()| Ok(this.texture.is_alive()));
        registry.add_method("read", |lua, this, arguments| {
            within("read", || {
                check_arity(&arguments, 0)
                    .and_then(|()| readback::start(lua, || this.texture.read()))
            })
        });
        for (name, arity, change) in CHANGES {
            registry.add_method(name, move |_, this, arguments: mlua::MultiValue| {
                within(name, || {
                    check_arity(&arguments, arity)?;
                    change(&this.texture, arguments.front().unwrap_or(&Value::Nil)).map(|()| true)
                })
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
    type Side = fn(&Texture) -> std::result::Result<Bind, CallError>;
    let sides: [(&str, Side); 2] = [
        ("previous", Texture::previous),
        ("current", Texture::current),
    ];
    for (name, side) in sides {
        registry.add_field_method_get(name, move |_, this| {
            let bind = within(name, || side(&this.texture).map_err(refuse))?;
            let pair = this.texture.clone();
            Ok(HistorySide { bind, pair })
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
        methods.add_label("HistorySide", |this| this.pair.label().to_owned());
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
