//! The files of one shader: which they are, and what they parse to.

pub(crate) mod builtin;
pub(crate) mod folder;
pub(crate) mod inputs;
pub(crate) mod load;
pub(crate) mod sidecar;
