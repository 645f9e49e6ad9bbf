//! Where numbers lie in a buffer, as plain data.

mod table;
mod types;

pub(crate) use table::with_header_reads;
pub use table::{ColumnLayout, TableError, TableLayout};
pub use types::{BufferLayout, Field, Shape, TypeLayout};
