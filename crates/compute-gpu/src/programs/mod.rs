//! Programs on the render side: their state, and the compiler that builds their pipelines.

mod build;
mod built;
mod compiler;
mod factory;
mod grid;
mod instrument;
mod layout;
mod state;
mod table;
mod tuning;
mod workers;

pub(crate) use built::{BuiltProgram, Pipeline, PipelineKey};
pub(crate) use compiler::Compiler;
pub(crate) use grid::{covering_grid, folded_grid, workgroup_counts};
pub(crate) use instrument::Instrumented;
pub(crate) use layout::log_layout;
pub(crate) use state::{CompileRequest, Event, Version};
pub(crate) use table::{ProgramEntry, Programs, Resident};
pub(crate) use tuning::{Autotuner, CountBindings, CountSource};
pub(crate) use workers::Workers;
