//! Tests that run the `compute` binary as a user does.

mod check;
mod nbody;
mod new;
mod run;
mod support;
mod terminal;
mod wgsl;
