//! Tests that run the `compute` binary as a user does.

mod check;
mod new;
mod support;
mod terminal;
mod wgsl;
