//! From the author's files to a [`Shader`]: includes are expanded, source parameters are put in
//! place, the library is linked, and `zero_assert` and `zero_print` are cut out. Nothing here runs
//! naga.

mod body;
mod calls;
mod format;
mod include;
mod library;
mod shader;
mod slots;
mod substitute;

pub(crate) use body::Bindings;
pub use body::Body;
pub(crate) use calls::{Call, CallKind, MARKER, value_name};
pub use include::{IncludeError, IncludeResolver, NoIncludes};
pub(crate) use library::Module as LibraryModule;
pub(crate) use shader::{ENTRY_POINT, Selection};
pub use shader::{RUN_COUNT_PARAM, Shader, parse_schema};
pub(crate) use slots::live_uniform;
