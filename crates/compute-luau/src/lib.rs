//! The Luau surface of compute, and a sandbox to run it in.

#[cfg(feature = "sandbox")]
pub mod sandbox;
