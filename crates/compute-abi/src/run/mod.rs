//! A run: the inputs checked, the outputs sized and made, and one launch queued. A launch by name
//! makes its outputs the same way.

mod count_formula;
mod counts;
mod planner;
mod queue;

use compute_gpu::Buffer;
use smallvec::SmallVec;
use smol_str::SmolStr;

pub(crate) use count_formula::CountProgram;
pub(crate) use counts::{counter_desc, pass_count};
pub(crate) use planner::Planner;

/// The outputs of a run or a launch, which later calls can take at once.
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

    /// How many of the outputs were made, and not given.
    pub fn allocations(&self) -> usize {
        self.allocated.len()
    }

    /// Frees the outputs that the call made, without waiting for their last handles. Reused ones stay.
    pub fn destroy(&self) {
        self.allocated.iter().for_each(Buffer::destroy);
    }
}

/// The output of this name. Panics if there is none.
impl std::ops::Index<&str> for Run {
    type Output = Buffer;

    fn index(&self, name: &str) -> &Buffer {
        let output = self.output(name);
        output.unwrap_or_else(|| panic!("the launch has no output `{name}`"))
    }
}
