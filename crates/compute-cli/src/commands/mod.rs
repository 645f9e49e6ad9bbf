//! One module for each subcommand.

pub(crate) mod check;
pub(crate) mod info;
pub(crate) mod lsp;
pub(crate) mod new;
pub(crate) mod play;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod test;
pub(crate) mod wgsl;
