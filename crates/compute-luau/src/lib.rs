//! The Luau surface of compute, and a sandbox to run it in.
