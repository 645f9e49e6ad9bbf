//! The Luau surface of compute, and a sandbox to run it in.

#[cfg(feature = "sandbox")]
mod runner;
#[cfg(feature = "sandbox")]
pub mod sandbox;
mod surface;

pub use mlua;
#[cfg(feature = "sandbox")]
pub use runner::Runner;
pub use surface::{Surface, TaskWait, Yielder};

/// The types of what scripts see, for editors: each file's name and text.
pub const DEFINITIONS: [(&str, &str); 2] = [
    ("compute.d.luau", include_str!("../types/compute.d.luau")),
    ("task.d.luau", include_str!("../types/task.d.luau")),
];
