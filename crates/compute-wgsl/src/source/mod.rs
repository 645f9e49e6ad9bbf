//! From the author's files to a [`Shader`]: includes are expanded, source parameters are put in
//! place, the library is linked, and `zero_assert` and `zero_print` are cut out. Nothing here runs
//! naga.

mod body;
mod calls;
mod checks;
mod choices;
mod entry;
mod format;
mod in_mode;
mod include;
mod library;
mod mode;
mod shader;
mod slots;
mod substitute;

pub(crate) use body::Bindings;
pub use body::Body;
pub(crate) use calls::{Call, CallKind, MARKER, value_name};
pub use entry::EntryError;
pub use include::{IncludeError, IncludeResolver, NoIncludes};
pub(crate) use library::Module as LibraryModule;
pub use mode::Ids;
pub use shader::{Shader, parse_schema};
pub(crate) use slots::live_uniform;
