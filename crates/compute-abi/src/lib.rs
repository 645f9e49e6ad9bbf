//! Specialized compute kernels that size their own outputs and chain on the GPU.
//!
//! A [`Launcher`] runs any shader with arguments by name. A [`Kernel`] gives [`Variant`]s, and
//! [`Variant::run`] gives a [`Run`] of outputs. [`Algorithms`] reduces, scans, compacts, sorts and
//! counts them.
//!
//! ```
//! use compute_abi::{Kernel, LiveRead, RunArgs};
//! use compute_gpu::{DeviceOptions, Headless};
//! use compute_wgsl::Shader;
//!
//! let mut gpu = Headless::open(DeviceOptions::default())?;
//! let shader = Shader::from_text(
//!     "bindings: [{ name: squares, element: u32, count: n }]",
//!     "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
//!          if id.x < zero_n() { squares_set(id.x, id.x * id.x); }
//!      }",
//! )?;
//! let kernel = Kernel::new(gpu.client().create_program("squares", "example"), shader);
//!
//! let run = kernel.variant([])?.run(&RunArgs::new(4))?;
//! let mut read = LiveRead::start(run.output("squares").unwrap())?;
//! gpu.drain();
//! assert_eq!(read.poll()?, Some(vec![0.0, 1.0, 4.0, 9.0]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod algorithms;
mod args;
mod error;
mod interface;
mod kernel;
mod launch;
mod read;
mod run;
mod table;
mod variant;

pub use algorithms::{
    AlgorithmPath, Algorithms, Expression, Histogram, Keep, Op, Param, Reduce, Scan, Sort,
};
pub use args::RunArgs;
pub use compute_schema::Overflow;
pub use error::AbiError;
pub use kernel::Kernel;
pub use launch::{Arg, ArgumentError, Caller, LaunchArgs, Launcher, Supplier, Vertices};
pub use read::{CountRead, LiveRead};
pub use run::Run;
pub use table::{Column, Table};
pub use variant::Variant;
