//! Dispatches that repeat on every frame: the jobs, and then the passes.

mod jobs;
mod passes;
mod repeated;

pub(crate) use jobs::Jobs;
pub use jobs::{Job, Phase};
pub(crate) use passes::Passes;
pub use passes::{Pass, PassDesc, PassError};
pub use repeated::Call;
