//! The manual's Rust blocks, as doc tests. A published crate cannot hold them, since its package
//! has no file from outside its folder.

mod canvas;
#[cfg(doctest)]
mod examples;

pub use canvas::Canvas;

/// What an example ends with.
pub type Outcome = Result<(), Box<dyn std::error::Error>>;
