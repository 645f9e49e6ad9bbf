//! Parses a compute shader's `bindings.yaml` and lowers it to binding slots.

mod model;
mod slot;

pub use model::*;
pub use slot::*;
