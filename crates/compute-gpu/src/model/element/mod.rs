//! The type of a buffer's elements.

mod element_type;
mod error;
mod scalars;
mod tail;

pub use element_type::ElementType;
pub use error::ElementError;
pub(crate) use scalars::{Scalars, all_scalars, is_float};
