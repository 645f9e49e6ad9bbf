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
