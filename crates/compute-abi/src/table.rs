//! Columns of different types and lengths in one buffer.

use std::sync::Arc;

use compute_gpu::{Buffer, BufferDesc, Client, ElementType};
use compute_wgsl::{ColumnLayout, Shape, TableError, TableLayout};

use crate::AbiError;

/// What to put in a column.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Column {
    /// The flat numbers of elements of this type.
    Values(ElementType, Vec<f64>),
    /// A copy of a buffer. If the buffer has a live count, the column is as long as that count.
    Buffer(Buffer),
}

impl Column {
    fn element(&self) -> &ElementType {
        match self {
            Self::Values(element, _) => element,
            Self::Buffer(buffer) => buffer.element(),
        }
    }

    /// The column's length and lanes.
    fn shape(&self, column: usize) -> Result<(u32, u32), AbiError> {
        let element = self.element();
        let (lanes, stride) = (element.numbers(), element.stride());
        if !matches!(element.layout().shape, Shape::Scalar(_) | Shape::Vector(..))
            || stride != lanes * 4
        {
            return Err(AbiError::ColumnType {
                column,
                element: element.name().into(),
                stride,
            });
        }
        let len = match self {
            Self::Values(_, numbers) => numbers.len().div_ceil(lanes as usize) as u64,
            Self::Buffer(buffer) => buffer.len(),
        };
        Ok((u32::try_from(len).map_err(|_| TableError::TooLarge)?, lanes))
    }
}

/// A table for a `columns` binding. Columns count from 0.
#[derive(Clone, Debug)]
pub struct Table(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    client: Client,
    buffer: Buffer,
    layout: TableLayout,
    elements: Vec<ElementType>,
}

impl Table {
    /// Copies `columns` into a new table.
    ///
    /// # Errors
    ///
    /// A column holds neither scalars nor flat vectors, the table is too large, or a copy is refused.
    pub fn new(client: &Client, columns: &[Column]) -> Result<Self, AbiError> {
        let mut columns_in_order = columns.iter().enumerate();
        let shapes = columns_in_order.clone().map(|(at, it)| it.shape(at));
        let layout = TableLayout::new(shapes.collect::<Result<Vec<_>, _>>()?)?;
        let desc = BufferDesc::new(ElementType::u32(), layout.words().into());
        let table = Self(Arc::new(Inner {
            client: client.clone(),
            buffer: client.create_buffer("compute_abi.table", desc.readback().unnamed())?,
            layout,
            elements: columns.iter().map(Column::element).cloned().collect(),
        }));
        let mut fill = || {
            table.buffer().write_u32(&table.0.layout.header(), 0)?;
            columns_in_order.try_for_each(|(at, column)| table.update(at, column))
        };
        fill().inspect_err(|_| table.destroy())?;
        Ok(table)
    }

    /// The buffer to bind.
    pub fn buffer(&self) -> &Buffer {
        &self.0.buffer
    }

    /// The type of a column's elements.
    ///
    /// # Errors
    ///
    /// There is no such column.
    pub fn element(&self, column: usize) -> Result<&ElementType, AbiError> {
        self.find(column).map(|(element, _)| element)
    }

    /// Replaces a column with as many elements of the same type.
    ///
    /// # Errors
    ///
    /// There is no such column, `with` has another type or length, or the copy is refused.
    pub fn update(&self, column: usize, with: &Column) -> Result<(), AbiError> {
        let ((element, place), (given_len, _)) = (self.find(column)?, with.shape(column)?);
        if given_len != place.len || with.element().layout().shape != element.layout().shape {
            return Err(AbiError::ColumnShape {
                column,
                len: place.len.into(),
                element: element.name().into(),
                given_len: given_len.into(),
                given: with.element().name().into(),
            });
        }
        let (table, offset) = (self.buffer(), u64::from(place.offset));
        let len_word = TableLayout::len_word(column);
        match with {
            Column::Values(_, numbers) => {
                table.write_bytes(element.encode(numbers)?, offset * 4)?
            }
            Column::Buffer(source) => {
                table.copy_words(offset, source, 0, place.words().len() as u64)?
            }
        }
        match with {
            Column::Buffer(source) if source.live_count().is_some() => {
                Ok(source.write_live_count(table, len_word)?)
            }
            _ => Ok(table.write_u32(&[place.len], len_word)?),
        }
    }

    /// A readable copy of a column at full length.
    ///
    /// # Errors
    ///
    /// There is no such column, or the copy is refused.
    pub fn column(&self, column: usize) -> Result<Buffer, AbiError> {
        let (element, place) = self.find(column)?;
        let desc = BufferDesc::new(element.clone(), place.len.into());
        let desc = desc.readback().unnamed();
        let copy = self.0.client.create_buffer("compute_abi.column", desc)?;
        let words = place.words().len() as u64;
        let copied = copy.copy_words(0, self.buffer(), place.offset.into(), words);
        copied.inspect_err(|_| copy.destroy())?;
        Ok(copy)
    }

    /// Frees the table, once earlier calls are done with it.
    pub fn destroy(&self) {
        self.buffer().destroy();
    }

    fn find(&self, column: usize) -> Result<(&ElementType, &ColumnLayout), AbiError> {
        let count = self.0.elements.len();
        let layout = self.0.layout.columns().get(column);
        let found = self.0.elements.get(column).zip(layout);
        found.ok_or(AbiError::NoColumn { column, count })
    }
}
