//! Column tables.

use compute_abi::{Column, Table};
use compute_gpu::{Client, ElementType};
use mlua::{Result, UserData, UserDataMethods, Value};

use super::args::{self, refuse, within};
use super::arity::CheckedMethods;
use super::collector::Collector;
use super::{buffer, output, values};

/// The most that one Luau list holds. Many columns can be given one list, and each is a copy.
const MAX_NUMBERS: usize = 1 << 26;

pub(super) struct ColumnTable(pub(super) Table);

pub(super) fn create(client: &Client, columns: &Value) -> Result<ColumnTable> {
    let list = args::table("the argument", "a list of columns", columns)?;
    let (mut columns, mut numbers) = (Vec::new(), 0);
    args::items("the argument", list, |index, column| {
        let column = within(&format!("columns[{index}]"), || read_column(&column))?;
        if let Column::Values(_, values) = &column {
            numbers += values.len();
        }
        if numbers > MAX_NUMBERS {
            return Err(refuse(format_args!(
                "a table's `values` may have at most {MAX_NUMBERS} numbers in all; give large columns as buffers"
            )));
        }
        columns.push(column);
        Ok(())
    })?;
    Ok(ColumnTable(Table::new(client, &columns).map_err(refuse)?))
}

/// `{ type, values | buffer }`, with keys or by position. A buffer may also stand alone.
fn read_column(column: &Value) -> Result<Column> {
    let (element, data) = match column {
        Value::Table(pair) if pair.raw_len() > 0 => {
            if pair.raw_len() != 2 || pair.pairs::<Value, Value>().count() != 2 {
                return Err(refuse(
                    "write a column as { type = T, values = list }, { buffer = b } or { T, list or buffer }",
                ));
            }
            (pair.raw_get(1)?, pair.raw_get(2)?)
        }
        Value::Table(keyed) if !keyed.contains_key("counter")? => {
            match args::options("a column", column, ["type", "values", "buffer"])? {
                [element, list @ Value::Table(_), Value::Nil] => (element, list),
                [_, other, Value::Nil] if !other.is_nil() => {
                    return Err(args::wrong("`values`", "a list", &other));
                }
                [element, Value::Nil, source] if !source.is_nil() => {
                    output::buffer("`buffer`", &source)?;
                    (element, source)
                }
                _ => return Err(refuse("give either `values` or `buffer`")),
            }
        }
        _ if output::find("a column", column)?.is_some() => (Value::Nil, column.clone()),
        _ => {
            let wanted = "{ type, values } or a buffer";
            return Err(args::wrong("a column", wanted, column));
        }
    };
    let Some(source) = output::find("the buffer", &data)? else {
        return read_values(element_named(&element)?, &data);
    };
    if !element.is_nil() {
        let (wanted, held) = (element_named(&element)?, source.element());
        if wanted.layout().shape != held.layout().shape {
            return Err(refuse(format_args!(
                "the type is `{}`, and the buffer holds `{}`",
                wanted.name(),
                held.name()
            )));
        }
    }
    Ok(Column::Buffer(source))
}

fn element_named(name: &Value) -> Result<ElementType> {
    let name = args::text("`type`", name)?;
    ElementType::named(&name.to_ascii_lowercase())
        .ok_or_else(|| args::unknown("type", name.as_bytes(), ElementType::NAMES.into_iter()))
}

fn read_values(element: ElementType, list: &Value) -> Result<Column> {
    if !list.is_table() {
        return Err(args::wrong("the data", "a list or a buffer", list));
    }
    let numbers = values::flatten(&element, list, u64::MAX)?;
    Ok(Column::Values(element, numbers))
}

fn index(column: &Value) -> Result<usize> {
    args::word("the column", column).map(|index| index as usize)
}

impl ColumnTable {
    fn update(&self, column: &Value, data: &Value) -> Result<()> {
        let index = index(column)?;
        let column = match output::find("the buffer", data)? {
            Some(source) => Column::Buffer(source),
            None => read_values(self.0.element(index).map_err(refuse)?.clone(), data)?,
        };
        self.0.update(index, &column).map_err(refuse)
    }
}

impl UserData for ColumnTable {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_label("ColumnTable", |this| this.0.buffer().label().to_owned());
        methods.add_call("update", |_, this, (column, data)| {
            this.update(&column, &data).map(|()| true)
        });
        methods.add_call("column", |lua, this, column: Value| {
            let copy = || this.0.column(index(&column)?).map_err(refuse);
            buffer::value_of(lua, Collector::of(lua).creating(lua, copy)?)
        });
        methods.add_action("destroy", |this| this.0.destroy());
    }
}
