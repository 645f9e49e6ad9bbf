//! A run: the inputs checked, the outputs sized and made, and one launch queued.

mod counts;
mod planner;
mod queue;

use compute_gpu::Buffer;
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::{AbiError, RunArgs, Variant};
pub(crate) use counts::{counter_desc, pass_count};
use planner::Planner;

/// The outputs of a run, which later runs can take at once.
#[derive(Clone, Debug, Default)]
pub struct Run {
    outputs: SmallVec<[(SmolStr, Buffer); 2]>,
    allocated: Vec<Buffer>,
}

impl Run {
    /// Each output's name and buffer, in the order of `bindings.yaml`.
    pub fn outputs(&self) -> impl ExactSizeIterator<Item = (&str, &Buffer)> {
        self.outputs.iter().map(|(name, buffer)| (&**name, buffer))
    }

    /// The output of this name.
    pub fn output(&self, name: &str) -> Option<&Buffer> {
        Some(&self.outputs.iter().find(|(output, _)| output == name)?.1)
    }

    /// Frees the outputs that the run made, without waiting for their last handles. Reused ones stay.
    pub fn destroy(&self) {
        self.allocated.iter().for_each(Buffer::destroy);
    }
}

impl Variant {
    /// Queues a run, and gives its outputs at once.
    ///
    /// If the run fails later, the shader's status says why, the outputs cannot be read, and
    /// dispatches that read them fail too.
    ///
    /// # Errors
    ///
    /// An argument is unknown, missing or of the wrong type, an output cannot be sized or made, or a
    /// limit has been reached.
    pub fn run(&self, args: &RunArgs) -> Result<Run, AbiError> {
        let mut planner = Planner::new(self, args)?;
        let mut run = Run::default();
        let queued = planner
            .make_outputs(&mut run)
            .and_then(|()| planner.start_counts(false))
            .and_then(|()| planner.queue())
            .and_then(|()| planner.start_counts(true));
        queued.inspect_err(|_| run.destroy())?;
        Ok(run)
    }
}
