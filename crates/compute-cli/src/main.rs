//! The `compute` command.

fn main() {}
