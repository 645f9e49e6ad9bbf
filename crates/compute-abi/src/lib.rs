//! Specialized compute kernels that size their own outputs and chain on the GPU.
//!
//! A [`Kernel`] gives [`Variant`]s, and [`Variant::run`] gives a [`Run`] of outputs. [`Algorithms`]
//! reduces, scans, compacts and sorts them.

mod algorithms;
mod args;
mod error;
mod kernel;
mod read;
mod run;
mod table;
mod variant;

pub use algorithms::{AlgorithmPath, Algorithms, Keep, Op, Scan, Sort};
pub use args::RunArgs;
pub use error::AbiError;
pub use kernel::Kernel;
pub use read::{CountRead, LiveRead};
pub use run::Run;
pub use table::{Column, Table};
pub use variant::Variant;
