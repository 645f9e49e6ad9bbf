//! The calls that make textures and samplers, and their options.

use compute_gpu::{Compare, Filter, SamplerDesc, TextureDesc, TextureRegion, Wrap};
use compute_runtime::{Runtime, ShaderRef};
use compute_schema::TextureFormat;
use mlua::{AnyUserData, Lua, Result, Value};

use super::args::{self, refuse};
use super::buffer::ComputeBuffer;
use super::texture::{ComputeSampler, value_of};
use super::{handles, wording};

const FILTERS: [(&str, Filter); 2] = [("linear", Filter::Linear), ("nearest", Filter::Nearest)];

const WRAPS: [(&str, Wrap); 3] = [
    ("clamp", Wrap::Clamp),
    ("repeat", Wrap::Repeat),
    ("mirror", Wrap::Mirror),
];

const COMPARES: [(&str, Compare); 8] = [
    ("never", Compare::Never),
    ("less", Compare::Less),
    ("equal", Compare::Equal),
    ("less-equal", Compare::LessEqual),
    ("greater", Compare::Greater),
    ("not-equal", Compare::NotEqual),
    ("greater-equal", Compare::GreaterEqual),
    ("always", Compare::Always),
];

type Describe = fn(u32, u32, TextureFormat) -> TextureDesc;

fn format(value: &Value) -> Result<TextureFormat> {
    let name = args::text("format", value)?;
    let tags = TextureFormat::ALL.iter().map(|it| it.tag());
    TextureFormat::from_tag(&name).ok_or_else(|| args::unknown("format", name.as_bytes(), tags))
}

fn flat(describe: Describe, [width, height, tag]: [&Value; 3]) -> Result<TextureDesc> {
    let width = args::word("`width`", width)?;
    Ok(describe(
        width,
        args::word("`height`", height)?,
        format(tag)?,
    ))
}

fn with_layers(desc: TextureDesc, layers: &Value) -> Result<TextureDesc> {
    let layers = args::optional(layers, |it| args::word("`layers`", it))?;
    Ok(layers.map_or(desc, |layers| desc.layers(layers)))
}

fn with_mips(desc: TextureDesc, mips: &Value) -> Result<TextureDesc> {
    let count = args::as_number(mips).and_then(args::as_word);
    match (mips, count) {
        (Value::Nil, _) => Ok(desc),
        (Value::String(text), _) if text.as_bytes().eq_ignore_ascii_case(b"all") => {
            Ok(desc.all_mips())
        }
        (_, Some(count)) => Ok(desc.mips(count)),
        _ => Err(args::wrong("`mips`", "a count or \"all\"", mips)),
    }
}

/// The region of a write or a read. What is left out goes from the start to the edge.
pub(super) fn region(value: &Value) -> Result<TextureRegion> {
    const KEYS: [&str; 6] = ["x", "y", "z", "width", "height", "depth"];
    let mut region = TextureRegion::default();
    let Some(given) = args::optional(value, |it| args::options("the region", it, KEYS))? else {
        return Ok(region);
    };
    let word = |at: usize| {
        args::optional(&given[at], |it| {
            args::word(format_args!("`{}`", KEYS[at]), it)
        })
    };
    for axis in 0..3 {
        region.origin[axis] = word(axis)?.unwrap_or(0);
        region.size[axis] = word(3 + axis)?;
    }
    Ok(region)
}

/// `substrate.createTexture`.
pub(super) fn create_unowned(lua: &Lua, runtime: &Runtime, options: Value) -> Result<AnyUserData> {
    let keys = [
        "name",
        "width",
        "height",
        "depth",
        "layers",
        "cube",
        "dimension",
        "format",
        "mips",
    ];
    let [
        name,
        width,
        height,
        depth,
        layers,
        cube,
        dimension,
        tag,
        mips,
    ] = args::options("the argument", &options, keys)?;
    let cubes = match cube {
        Value::Nil | Value::Boolean(false) => None,
        Value::Boolean(true) => Some(1),
        _ => Some(args::word("`cube`, unless it is a boolean,", &cube)?),
    };
    let shapes = [
        !depth.is_nil(),
        !layers.is_nil(),
        cubes.is_some(),
        !dimension.is_nil(),
    ];
    if shapes.into_iter().filter(|&is_given| is_given).count() > 1 {
        return Err(refuse(
            "give only one of `depth`, `layers`, `cube` and `dimension`",
        ));
    }
    let desc = if dimension.is_nil() {
        let desc = with_layers(flat(TextureDesc::new, [&width, &height, &tag])?, &layers)?;
        let depth = args::optional(&depth, |it| args::word("`depth`", it))?;
        let desc = depth.map_or(desc, |slices| desc.depth(slices));
        cubes.map_or(desc, |cubes| desc.cubes(cubes))
    } else if height.is_nil() || args::as_number(&height) == Some(1.0) {
        args::choice("dimension", &dimension, &[("1d", ())])?;
        TextureDesc::row(args::word("`width`", &width)?, format(&tag)?)
    } else {
        return Err(refuse(
            "`dimension` is for a \"1d\" texture, which has a height of 1",
        ));
    };
    let (client, desc) = (runtime.client(), with_mips(desc, &mips)?);
    let texture = match args::optional(&name, |it| args::text("`name`", it))? {
        Some(name) => client.create_texture(&name, desc),
        None => client.create_unnamed_texture(desc),
    };
    value_of(lua, texture.map_err(refuse)?, false)
}

fn create(lua: &Lua, shader: &ShaderRef, name: &Value, desc: TextureDesc) -> Result<Value> {
    let texture = shader.create_texture(&args::text("the name", name)?, desc);
    value_of(lua, texture.map_err(refuse)?, false).map(Value::UserData)
}

pub(super) fn create_volume(
    lua: &Lua,
    shader: &ShaderRef,
    [name, options, _]: &[Value; 3],
) -> Result<Value> {
    args::text("the name", name)?;
    let keys = ["width", "height", "depth", "format", "storage", "mips"];
    let [width, height, depth, tag, storage, mips] = args::options("the options", options, keys)?;
    let extent = [
        args::word("`width`", &width)?,
        args::word("`height`", &height)?,
        args::word("`depth`", &depth)?,
    ];
    let storage = !storage.is_nil() && args::flag("`storage`", &storage)?;
    let desc = TextureDesc::volume(extent, format(&tag)?, storage);
    create(lua, shader, name, with_mips(desc, &mips)?)
}

/// Makes a 2D texture of the kind that `describe` gives.
pub(super) fn create_flat(
    lua: &Lua,
    shader: &ShaderRef,
    [name, options, _]: &[Value; 3],
    describe: Describe,
) -> Result<Value> {
    args::text("the name", name)?;
    let keys = ["width", "height", "format", "layers", "mips"];
    let [width, height, tag, layers, mips] = args::options("the options", options, keys)?;
    let desc = with_layers(flat(describe, [&width, &height, &tag])?, &layers)?;
    create(lua, shader, name, with_mips(desc, &mips)?)
}

pub(super) fn copy_from_buffer(
    lua: &Lua,
    shader: &ShaderRef,
    [name, source, options]: &[Value; 3],
) -> Result<Value> {
    let name = args::text("the name", name)?;
    let buffer = handles::expect::<ComputeBuffer>("the source", "a buffer", source)?;
    let [width, height, tag] =
        args::options("the options", options, ["width", "height", "format"])?;
    let size = [
        args::word("`width`", &width)?,
        args::word("`height`", &height)?,
    ];
    let texture = shader.copy_buffer_to_texture(&name, &buffer.0, size, format(&tag)?);
    value_of(lua, texture.map_err(wording::refuse_call)?, false).map(Value::UserData)
}

pub(super) fn create_sampler(
    lua: &Lua,
    shader: &ShaderRef,
    [name, options, _]: &[Value; 3],
) -> Result<Value> {
    let name = args::text("the name", name)?;
    let [filter, wrap, mip_filter, compare] =
        args::optional_options(options, ["filter", "wrap", "mipFilter", "compare"])?;
    let filter = args::optional(&filter, |it| args::choice("filter", it, &FILTERS))?;
    let wrap = args::optional(&wrap, |it| args::choice("wrap", it, &WRAPS))?;
    let mut desc = SamplerDesc::new(filter.unwrap_or_default(), wrap.unwrap_or_default());
    desc.mip_filter = args::optional(&mip_filter, |it| args::choice("mipFilter", it, &FILTERS))?;
    desc.compare = args::optional(&compare, |it| args::choice("compare", it, &COMPARES))?;
    let sampler = shader.create_sampler(&name, desc).map_err(refuse)?;
    lua.pack(ComputeSampler(sampler))
}
