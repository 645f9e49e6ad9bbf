//! Runs of real shaders on a real adapter, against results worked out on the CPU.

mod chains;
mod failures;
mod random;
mod rig;
mod runs;
mod tables;
