//! Between Luau values and the flat numbers of a buffer's elements.

use std::ffi::c_int;
use std::fmt;

use compute_gpu::{ElementType, ReadData};
use compute_schema::Scalar;
use compute_wgsl::{Field, Shape, TypeLayout};
use mlua::{Lua, Result, Table, Value, Vector, ffi};

use super::args::{self, refuse};

/// Luau's own limit on the length of a list.
const MAX_LIST: usize = 1 << 26;

/// Where a value stands in the argument, for errors. Formatted only when there is one.
enum Path<'a> {
    Root,
    Item(&'a Path<'a>, usize),
    Field(&'a Path<'a>, &'a str),
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => f.write_str("values"),
            Self::Item(parent, index) => write!(f, "{parent}[{index}]"),
            Self::Field(parent, name) => write!(f, "{parent}.{name}"),
        }
    }
}

pub(super) fn bytes(data: &Value) -> Result<Vec<u8>> {
    match data {
        Value::String(text) => Ok(text.as_bytes().to_vec()),
        Value::Buffer(buffer) => Ok(buffer.to_vec()),
        _ => Err(args::wrong("the data", "a string or a buffer", data)),
    }
}

/// Lends `work` the bytes of a string or a buffer, uncopied. `work` must not run any Luau code.
pub(super) fn with_bytes<T>(lua: &Lua, data: &Value, work: impl FnOnce(&[u8]) -> T) -> Result<T> {
    match data {
        Value::String(text) => Ok(work(&text.as_bytes())),
        // SAFETY: `buffer` keeps the bytes alive, and no script runs that could change them.
        Value::Buffer(buffer) => Ok(work(unsafe { &*memory_of(lua, buffer)? })),
        _ => Err(args::wrong("the data", "a string or a buffer", data)),
    }
}

/// Where a buffer's bytes lie. Luau neither moves nor resizes them, and `buffer` keeps them alive.
pub(super) fn memory_of(lua: &Lua, buffer: &mlua::Buffer) -> Result<*mut [u8]> {
    let (mut start, mut len) = (std::ptr::null_mut(), 0);
    // SAFETY: the closure only looks at the top of the stack, where `exec_raw` has put the buffer.
    unsafe {
        lua.exec_raw::<()>(buffer, |state| {
            start = ffi::lua_tobuffer(state, -1, &mut len)
        })?;
    }
    Ok(std::ptr::slice_from_raw_parts_mut(start.cast(), len))
}

/// The numbers of a list of elements, or of one struct or vector by itself. `room` is the length of
/// the buffer, past which nothing more is expanded.
pub(super) fn flatten(element: &ElementType, values: &Value, room: u64) -> Result<Vec<f64>> {
    let layout = element.layout();
    let mut numbers = Numbers {
        list: Vec::new(),
        room: room.saturating_mul(element.numbers().into()),
    };
    match (values, &layout.shape) {
        (Value::Table(one), Shape::Struct(_)) if one.raw_len() == 0 && !one.is_empty() => {
            numbers.value(layout, values, &Path::Root)?;
        }
        (Value::Table(list), _) => {
            numbers.list.reserve(list.raw_len());
            numbers.elements(layout, list, &Path::Root)?;
        }
        (Value::Vector(_), _) => numbers.element(layout, values, 0, &Path::Root)?,
        (Value::String(_) | Value::Buffer(_), _) => {
            return Err(refuse("takes a list; for packed bytes use writeBytes"));
        }
        _ => return Err(args::wrong(Path::Root, "a list", values)),
    }
    Ok(numbers.list)
}

struct Numbers {
    list: Vec<f64>,
    room: u64,
}

impl Numbers {
    /// A list of whole elements and bare numbers, which may be mixed at the elements' boundaries.
    fn elements(&mut self, layout: &TypeLayout, list: &Table, path: &Path<'_>) -> Result<()> {
        let start = self.list.len();
        args::items(path, list, |index, item| match args::as_number(&item) {
            Some(number) => {
                self.list.push(number);
                Ok(())
            }
            None => self.element(layout, &item, start, &Path::Item(path, index)),
        })
    }

    fn element(
        &mut self,
        layout: &TypeLayout,
        item: &Value,
        start: usize,
        path: &Path<'_>,
    ) -> Result<()> {
        if self.list.len() as u64 > self.room {
            return Err(refuse(format_args!("out of range: {path} is past the end")));
        }
        if let (Shape::Scalar(_), Value::Vector(vector)) = (&layout.shape, item) {
            self.list.extend(lanes(vector));
            return Ok(());
        }
        if !item.is_table() && !item.is_vector() {
            return Err(args::wrong(path, "a number, a vector or a table", item));
        }
        if !(self.list.len() - start).is_multiple_of(count(layout)) {
            return Err(refuse(format_args!(
                "{path} begins in the middle of a `{}`",
                layout.name
            )));
        }
        self.value(layout, item, path)
    }

    fn value(&mut self, layout: &TypeLayout, value: &Value, path: &Path<'_>) -> Result<()> {
        let start = self.list.len();
        match (&layout.shape, value) {
            (Shape::Scalar(_), _) => self.list.push(args::number(path, value)?),
            // Luau has no vector of two lanes: `vector.create(x, y)` has a z of 0.
            (Shape::Vector(2, _), Value::Vector(vector)) if vector.z() == 0.0 => {
                self.list.extend(&lanes(vector)[..2]);
            }
            (Shape::Vector(..), Value::Vector(vector)) => self.list.extend(lanes(vector)),
            (&Shape::Vector(size, _), Value::Table(named))
                if named.raw_len() == 0 && !named.is_empty() =>
            {
                let names = ["x", "y", "z", "w"];
                let given = args::options(path, value, names)?;
                let last = given.iter().rposition(|lane| !lane.is_nil());
                let size = last.map_or(0, |last| last + 1).max(size.into());
                for (name, lane) in names.into_iter().zip(&given).take(size) {
                    self.list.push(args::number(Path::Field(path, name), lane)?);
                }
            }
            (&Shape::Vector(_, scalar), Value::Table(list)) => {
                self.elements(&TypeLayout::lane(scalar), list, path)?;
            }
            (Shape::Array { element, .. }, Value::Table(list)) => {
                self.elements(element, list, path)?
            }
            (Shape::Struct(fields), Value::Table(record)) => {
                self.record(layout, fields, record, path)?
            }
            _ => {
                let wanted = format_args!("a table for a `{}`", layout.name);
                return Err(args::wrong(path, wanted, value));
            }
        }
        let (given, wanted) = (self.list.len() - start, count(layout));
        if given != wanted {
            return Err(refuse(format_args!(
                "{path} has {given} numbers, and a `{}` takes {wanted}",
                layout.name
            )));
        }
        Ok(())
    }

    /// A field left out is zero. One that the struct lacks is a mistake.
    fn record(
        &mut self,
        layout: &TypeLayout,
        fields: &[Field],
        record: &Table,
        path: &Path<'_>,
    ) -> Result<()> {
        let mut given = vec![Value::Nil; fields.len()];
        record.for_each(|name: Value, value: Value| {
            let Value::String(name) = name else {
                return Err(refuse(format_args!(
                    "{path} must name the fields of `{}`, not list them",
                    layout.name
                )));
            };
            let name = name.as_bytes();
            let names = || fields.iter().map(|field| field.name.as_str());
            let index = names().position(|known| known.as_bytes() == &*name);
            let what = format_args!("field of `{}` in {path}:", layout.name);
            given[index.ok_or_else(|| args::unknown(what, &name, names()))?] = value;
            Ok(())
        })?;
        for (field, value) in fields.iter().zip(&given) {
            match value {
                Value::Nil => self
                    .list
                    .resize(self.list.len() + count(&field.layout), 0.0),
                value => self.value(&field.layout, value, &Path::Field(path, &field.name))?,
            }
        }
        Ok(())
    }
}

fn lanes(vector: &Vector) -> [f64; 3] {
    [vector.x(), vector.y(), vector.z()].map(f64::from)
}

fn count(layout: &TypeLayout) -> usize {
    ElementType::numbers_in(layout) as usize
}

/// Flat numbers, or a table for each struct.
pub(super) fn to_list(lua: &Lua, data: &ReadData) -> Result<Table> {
    check_list(data.number_count())?;
    let numbers = data.numbers();
    match data.element() {
        Some(element) if matches!(element.layout().shape, Shape::Struct(_)) => {
            let len = numbers.len() / element.numbers() as usize;
            list_of(lua, element.layout(), len, &mut numbers.as_slice())
        }
        _ => number_list(lua, &numbers),
    }
}

pub(super) fn to_numbers(lua: &Lua, numbers: &[f64]) -> Result<Table> {
    check_list(numbers.len())?;
    number_list(lua, numbers)
}

pub(super) fn to_words(lua: &Lua, data: &ReadData) -> Result<Table> {
    check_list(data.bytes().len() / 4)?;
    number_list(lua, &data.to_vec::<u32>())
}

/// mlua's own way makes a protected call for each item, which costs more than a GPU round trip.
fn number_list<N: Copy + Into<f64>>(lua: &Lua, numbers: &[N]) -> Result<Table> {
    // SAFETY: `exec_raw` protects the closure and gives it three stack slots, of which it uses two.
    // It owns nothing that an error could leak, and `check_list` keeps the length within a `c_int`.
    unsafe {
        lua.exec_raw((), |state| {
            ffi::lua_createtable(state, numbers.len() as c_int, 0);
            for (index, &number) in (1..).zip(numbers) {
                ffi::lua_pushnumber(state, number.into());
                ffi::lua_rawseti(state, -2, index);
            }
        })
    }
}

fn check_list(numbers: usize) -> Result<()> {
    if numbers > MAX_LIST {
        let advice = "use resultBytes, or read a part";
        return Err(refuse(format_args!(
            "{numbers} numbers are more than the {MAX_LIST} that a list holds; {advice}"
        )));
    }
    Ok(())
}

fn list_of(lua: &Lua, layout: &TypeLayout, len: usize, numbers: &mut &[f64]) -> Result<Table> {
    let list = lua.create_table_with_capacity(len, 0)?;
    for _ in 0..len {
        list.raw_push(value_of(lua, layout, numbers)?)?;
    }
    Ok(list)
}

fn value_of(lua: &Lua, layout: &TypeLayout, numbers: &mut &[f64]) -> Result<Value> {
    let mut next = || numbers.split_off_first().copied().unwrap_or_default();
    Ok(match &layout.shape {
        Shape::Scalar(_) => Value::Number(next()),
        Shape::Vector(3, Scalar::F32) => {
            Value::Vector(Vector::new(next() as f32, next() as f32, next() as f32))
        }
        Shape::Array {
            element,
            count: Some(len),
            ..
        } if layout.name.starts_with("array") => {
            Value::Table(list_of(lua, element, *len as usize, numbers)?)
        }
        Shape::Struct(fields) => {
            let record = lua.create_table_with_capacity(0, fields.len())?;
            for field in fields {
                record.raw_set(&*field.name, value_of(lua, &field.layout, numbers)?)?;
            }
            Value::Table(record)
        }
        // Other vectors and matrices are flat lists, as whole buffers of them are.
        _ => Value::Table(number_list(
            lua,
            numbers.split_off(..count(layout)).unwrap_or_default(),
        )?),
    })
}
