//! Compute shader assets and the references that dispatch them.

pub mod assets;
