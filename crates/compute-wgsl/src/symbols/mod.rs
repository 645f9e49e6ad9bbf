//! The names that a shader can use, for editors. Nothing here runs naga, so the text need not parse.

mod descriptions;
mod index;
mod members;
mod names;
mod symbol;

pub use index::{SymbolIndex, library_modules};
pub use symbol::{Symbol, SymbolKind};
