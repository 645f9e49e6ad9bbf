//! The manual's Rust blocks, as doc tests. A published crate cannot hold them, since its package
//! has no file from outside its folder.

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/embedding.md")]
mod embedding {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/inspector.md")]
mod inspector {}
