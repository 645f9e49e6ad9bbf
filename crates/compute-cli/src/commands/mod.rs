//! One module for each subcommand.

pub(crate) mod check;
pub(crate) mod new;
pub(crate) mod wgsl;
