//! Generates and validates the WGSL of a compute shader, with errors in the author's own files.

mod layout;

pub use layout::*;
