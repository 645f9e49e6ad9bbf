//! Shaders: the catalog that turns names into references, and the references themselves.

mod buffer_options;
mod catalog;
mod launch;
mod moves;
mod reference;
mod registered;
mod reread;
mod text;

pub(crate) use buffer_options::element_named;
pub use buffer_options::{BufferError, BufferOptions};
pub(crate) use catalog::Catalog;
pub use catalog::OwnerError;
pub use reference::ShaderRef;
pub use registered::RegisterError;
pub use text::SourceError;
