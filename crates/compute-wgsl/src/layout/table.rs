//! How a table of columns lies in one `array<u32>`.

use std::ops::Range;

/// Words before the first column's header. The only one holds the number of columns.
const PREAMBLE_WORDS: u32 = 1;

/// The words of a column's header, in order, as the accessors' templates name them.
const HEADER_FIELDS: [&str; 3] = ["$OFFSET", "$LEN", "$LANES"];

/// Where each column of a `kind: columns` binding stands. The accessors are generated to match.
///
/// ```
/// use compute_wgsl::TableLayout;
///
/// // Two vec3, then five scalars.
/// let layout = TableLayout::new([(2, 3), (5, 1)])?;
/// assert_eq!(layout.header(), [2, 7, 2, 3, 13, 5, 1]);
/// assert_eq!(layout.columns()[1].words(), 13..18);
/// assert_eq!(layout.words(), 18);
/// # Ok::<(), compute_wgsl::TableError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableLayout {
    columns: Vec<ColumnLayout>,
    words: u32,
}

/// One column of a [`TableLayout`]. Its elements follow each other without padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnLayout {
    /// The column's first word, counted from the start of the table.
    pub offset: u32,
    /// The number of elements.
    pub len: u32,
    /// The words of one element.
    pub lanes: u32,
}

/// Why columns make no table.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// A column's elements are neither scalars nor vectors.
    #[error("column {column} has {lanes} lanes, but an element has 1 to 4")]
    Lanes {
        /// The column, from 0.
        column: usize,
        /// The column's lanes.
        lanes: u32,
    },
    /// A `u32` cannot address all of the table.
    #[error("the table takes more than {} words; split it", u32::MAX)]
    TooLarge,
}

impl TableLayout {
    /// Lays out columns, each given as its length in elements and its lanes.
    ///
    /// # Errors
    ///
    /// A column has no lanes or more than four, or the table is too large.
    pub fn new(shapes: impl IntoIterator<Item = (u32, u32)>) -> Result<Self, TableError> {
        let shapes = Vec::from_iter(shapes);
        let fit = |words: u64| u32::try_from(words).map_err(|_| TableError::TooLarge);
        let headers = shapes.len() as u64 * HEADER_FIELDS.len() as u64;
        let mut words = fit(u64::from(PREAMBLE_WORDS) + headers)?;
        let mut columns = Vec::with_capacity(shapes.len());
        for (column, (len, lanes)) in shapes.into_iter().enumerate() {
            if !(1..=4).contains(&lanes) {
                return Err(TableError::Lanes { column, lanes });
            }
            let offset = words;
            words = fit(u64::from(offset) + u64::from(len) * u64::from(lanes))?;
            columns.push(ColumnLayout { offset, len, lanes });
        }
        Ok(Self { columns, words })
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[ColumnLayout] {
        &self.columns
    }

    /// The words of the whole table, its header counted.
    pub fn words(&self) -> u32 {
        self.words
    }

    /// The word of the header that holds a column's length.
    pub fn len_word(column: usize) -> u64 {
        u64::from(PREAMBLE_WORDS) + (column * HEADER_FIELDS.len()) as u64 + 1
    }

    /// The words that the table starts with. The first column's data follows them.
    pub fn header(&self) -> Vec<u32> {
        let fields = |column: &ColumnLayout| [column.offset, column.len, column.lanes];
        std::iter::once(self.columns.len() as u32)
            .chain(self.columns.iter().flat_map(fields))
            .collect()
    }
}

impl ColumnLayout {
    /// The words of the table that hold the column's data.
    pub fn words(&self) -> Range<u32> {
        self.offset..self.offset + self.len * self.lanes
    }
}

/// Replaces each header field in a template with the expression that reads it for column `$c`.
pub(crate) fn with_header_reads(template: &str) -> String {
    let fields = std::iter::zip(HEADER_FIELDS, PREAMBLE_WORDS..);
    fields.fold(template.to_owned(), |text, (field, word)| {
        let read = format!("$name[$c * {}u + {word}u]", HEADER_FIELDS.len());
        text.replace(field, &read)
    })
}
