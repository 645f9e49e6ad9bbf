//! Buffer handles, and the options that make one.

use compute_gpu::{Buffer, CopyRange, Usage};
use compute_runtime::{BufferOptions, Runtime};
use compute_schema::Vec3Stride;
use mlua::{AnyUserData, Lua, Result, UserDataFields, UserDataMethods, Value};

use super::args::{self, refuse};
use super::arity::CheckedMethods;
use super::wording;
use super::{handles, readback, values};

#[derive(PartialEq)]
pub(super) struct ComputeBuffer(pub(super) Buffer);

const USAGES: [(&str, Usage); 5] = [
    ("readback", Usage::READBACK),
    ("vertex", Usage::VERTEX),
    ("index", Usage::INDEX),
    ("indirect", Usage::INDIRECT),
    ("storage", Usage::STORAGE),
];

pub(super) fn value_of(lua: &Lua, buffer: Buffer) -> Result<AnyUserData> {
    if buffer.is_view() {
        return lua.create_any_userdata(ComputeBuffer(buffer));
    }
    let label = buffer.label().clone();
    handles::value_of(lua, &label, ComputeBuffer(buffer), Lua::create_any_userdata)
}

/// A method that changes a buffer, given its two arguments.
pub(super) type Change = fn(&ComputeBuffer, &Lua, &Value, &Value) -> Result<()>;

/// The options of `ref:createBuffer`.
pub(super) fn read_options(options: &Value) -> Result<BufferOptions> {
    let keys = ["type", "len", "size", "usage", "readback", "stride"];
    describe(args::options("the options", options, keys)?)
}

/// The options of `substrate.createBuffer`, and the name among them.
pub(super) fn read_named_options(options: &Value) -> Result<(String, BufferOptions)> {
    let keys = [
        "name", "kind", "type", "len", "size", "usage", "readback", "stride",
    ];
    let [name, kind, rest @ ..] = args::options("the argument", options, keys)?;
    if !kind.is_nil() {
        args::choice("kind", &kind, &[("gpu", ())])?;
    }
    Ok((args::text("`name`", &name)?.to_owned(), describe(rest)?))
}

fn describe([element, len, size, usage, readback, stride]: [Value; 6]) -> Result<BufferOptions> {
    let mut options = match (element.is_nil() && len.is_nil(), size.is_nil()) {
        (false, true) => BufferOptions::new(
            &*args::text("`type`", &element)?,
            args::whole("`len`", &len)?,
        ),
        (true, false) => BufferOptions::bytes(args::whole("`size`", &size)?),
        _ => return Err(refuse("give either `type` and `len`, or `size` in bytes")),
    };
    let mut usages = Usage::empty();
    if !usage.is_nil() {
        let list = args::table("`usage`", "a list such as { \"readback\" }", &usage)?;
        args::items("`usage`", list, |_, name| {
            usages |= args::choice("usage", &name, &USAGES)?;
            Ok(())
        })?;
    }
    if args::optional_flag("`readback`", &readback)? {
        usages |= Usage::READBACK;
    }
    if let Some(stride) = read_stride(&stride)? {
        options = options.stride(stride);
    }
    Ok(options.usage(usages))
}

fn read_stride(stride: &Value) -> Result<Option<Vec3Stride>> {
    args::optional(stride, |stride| match args::as_number(stride) {
        Some(12.0) => Ok(Vec3Stride::Flat),
        Some(16.0) => Ok(Vec3Stride::Padded),
        _ => Err(args::wrong("`stride`", "12 or 16", stride)),
    })
}

fn offset(value: &Value) -> Result<u64> {
    Ok(args::optional_whole("the offset", value)?.unwrap_or(0))
}

impl ComputeBuffer {
    pub(super) fn write(&self, _: &Lua, values: &Value, at: &Value) -> Result<()> {
        let numbers = values::flatten(self.0.element(), values, self.0.len())?;
        self.0.write(&numbers, offset(at)?).map_err(refuse)
    }

    pub(super) fn write_u32(&self, _: &Lua, values: &Value, at: &Value) -> Result<()> {
        let list = args::table("the words", "a list of whole numbers", values)?;
        let mut words = Vec::with_capacity(list.raw_len());
        args::items("the words", list, |index, word| {
            words.push(args::word(format_args!("`words[{index}]`"), &word)?);
            Ok(())
        })?;
        self.0.write_u32(&words, offset(at)?).map_err(refuse)
    }

    pub(super) fn write_bytes(&self, lua: &Lua, data: &Value, at: &Value) -> Result<()> {
        let at = offset(at)?;
        values::with_bytes(lua, data, |bytes| self.0.write_bytes(bytes, at))?.map_err(refuse)
    }

    pub(super) fn read(&self, lua: &Lua, at: &Value, len: &Value) -> Result<AnyUserData> {
        if at.is_nil() && len.is_nil() {
            return readback::start(lua, || self.0.read());
        }
        let (at, len) = (offset(at)?, args::optional_whole("the length", len)?);
        readback::start(lua, || self.0.read_range(at, len))
    }

    fn clear(&self, _: &Lua, first: &Value, second: &Value) -> Result<()> {
        if !first.is_nil() || !second.is_nil() {
            return Err(refuse(
                "takes no arguments, and zeroes the whole buffer; for a part, write zeros",
            ));
        }
        self.0.clear().map_err(refuse)
    }

    fn copy_from(&self, _: &Lua, source: &Value, options: &Value) -> Result<()> {
        let source = handles::expect::<Self>("the source", "a buffer", source)?;
        let [from, to, len] = args::optional_options(options, ["from", "to", "len"])?;
        let range = CopyRange {
            from: args::optional_whole("`from`", &from)?.unwrap_or(0),
            to: args::optional_whole("`to`", &to)?.unwrap_or(0),
            len: args::optional_whole("`len`", &len)?,
        };
        self.0
            .copy_from(&source.0, range)
            .map_err(wording::refuse_call)
    }
}

pub(super) fn register(lua: &Lua, runtime: &Runtime) -> Result<()> {
    let runtime = runtime.clone();
    let view_as = move |lua: &Lua, this: &ComputeBuffer, (element, options): (Value, Value)| {
        let element = args::text("the type", &element)?;
        let [stride] = args::optional_options(&options, ["stride"])?;
        let view = runtime.view_buffer(&this.0, &element, read_stride(&stride)?);
        value_of(lua, view.map_err(refuse)?)
    };
    lua.register_userdata_type::<ComputeBuffer>(|registry| {
        ComputeBuffer::add_fields(registry);
        ComputeBuffer::add_methods(registry);
        registry.add_call("as", view_as);
        // Method calls then skip the Luau function that looks fields up.
        registry.enable_namecall();
    })
}

impl ComputeBuffer {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("key", |lua, this| lua.create_string(&**this.0.key()));
        fields.add_field_method_get("type", |lua, this| {
            lua.create_string(this.0.element().name())
        });
        fields.add_field_method_get("len", |_, this| Ok(this.0.len()));
        fields.add_field_method_get("bytes", |_, this| Ok(this.0.bytes()));
        fields.add_field_method_get("stride", |_, this| Ok(this.0.element().stride()));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_label("ComputeBuffer", |this| this.0.label().to_owned());
        let changes: [(&str, Change); 5] = [
            ("write", Self::write),
            ("writeU32", Self::write_u32),
            ("writeBytes", Self::write_bytes),
            ("copyFrom", Self::copy_from),
            ("clear", Self::clear),
        ];
        for (name, change) in changes {
            methods.add_call(name, move |lua, this, (first, second)| {
                change(this, lua, &first, &second).map(|()| true)
            });
        }
        methods.add_call("read", |lua, this, (at, len)| this.read(lua, &at, &len));
        methods.add_call("whole", |lua, this, ()| value_of(lua, this.0.whole()));
        methods.add_call("alive", |_, this, ()| Ok(this.0.is_alive()));
        methods.add_call("destroy", |_, this, ()| destroy(&this.0));
    }
}

pub(super) fn destroy(buffer: &Buffer) -> Result<bool> {
    if buffer.is_pinned() {
        return Err(refuse(format_args!(
            "'{}' is part of a mesh; destroy the mesh",
            buffer.label()
        )));
    }
    buffer.destroy();
    Ok(true)
}
