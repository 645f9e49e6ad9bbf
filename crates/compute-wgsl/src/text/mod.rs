//! The author's files, errors that point into them, and text that remembers its origins.

mod diagnostic;
mod file;
mod map;

pub use diagnostic::{Diagnostic, Diagnostics, Excerpt};
pub(crate) use diagnostic::{MAX_REPORTED, one_line, quote, quote_all};
pub use file::{SourceFile, domain_of};
pub(crate) use map::{Anchor, MappedText, Origin};
