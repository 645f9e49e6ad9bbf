//! The ways to make a program of one shader's files.

use std::sync::Arc;

use compute_schema::{ParamType, Schema};

use super::shader::Shader;

/// The hidden params that hold a program's extent along x, y and z. They are the schema's last.
const EXTENT_PARAMS: [&str; 3] = ["zero_count", "zero_height", "zero_depth"];

/// What tells a program which ids to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ids {
    /// The workgroup counts of the dispatch.
    #[default]
    Workgroups,
    /// An extent, whatever grid of workgroups covers it. The schema gains three hidden params,
    /// which hold the extent.
    Extent,
    /// A row, as long as one hidden param says or as a live count says, whichever is less. The
    /// count is a `u32` uniform, which the caller binds after the append counters.
    LiveRow,
}

/// How the same files are turned into a program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mode {
    pub(crate) ids: Ids,
    /// Whether the ids that round the extent up to whole workgroups are skipped.
    pub(crate) is_exact: bool,
    /// Whether calls list only the bindings that the entry point reaches.
    pub(crate) is_for_launch: bool,
    /// For a launch, whether the entry point leaves each binding unwritten.
    pub(crate) unwritten: Vec<bool>,
    pub(crate) follows_live_counts: bool,
    pub(crate) fills_workgroup_memory: bool,
}

impl Shader {
    /// The same shader for a run, whose `main` sees one row of whole workgroups that covers
    /// `zero_n()`. The ids are those of [`Ids::LiveRow`]. Nothing is compiled here.
    #[must_use]
    pub fn for_run(&self) -> Self {
        self.with_ids(Ids::LiveRow)
    }

    /// Leaves a shader that already has an extent as it is.
    pub(crate) fn with_ids(&self, ids: Ids) -> Self {
        let axes = match ids {
            _ if self.has_extent() => return self.clone(),
            Ids::Workgroups => return self.clone(),
            Ids::Extent => 3,
            Ids::LiveRow => 1,
        };
        self.with(|inputs| {
            for name in &EXTENT_PARAMS[..axes] {
                Arc::make_mut(&mut inputs.schema).push_hidden_param(name, ParamType::UINT);
            }
            inputs.mode.ids = ids;
            inputs.mode.follows_live_counts |= ids == Ids::LiveRow;
        })
    }

    /// Whether the program is given an extent, and not workgroup counts.
    pub(crate) fn has_extent(&self) -> bool {
        self.mode().ids != Ids::Workgroups
    }

    /// The same shader, which promises to write its workgroup memory before it reads it. That is
    /// then not zeroed first, so this is not for content that the host does not trust. It also
    /// promises to keep its indices into storage in range, so a robust device adds nothing to them.
    #[must_use]
    pub fn filling_workgroup_memory(&self) -> Self {
        self.with(|inputs| inputs.mode.fills_workgroup_memory = true)
    }

    /// The same shader with one more `u32` uniform for each of the
    /// [`live_bindings`](Self::live_bindings), which is an upper bound on its `NAME_len()`.
    #[must_use]
    pub fn following_live_counts(&self) -> Self {
        self.with(|inputs| inputs.mode.follows_live_counts = true)
    }

    /// The schema as the program's calls see it. That of a launch has only the bindings that the
    /// call lists, and those that the entry point does not write are read-only.
    pub fn call_schema(&self) -> Arc<Schema> {
        if !self.mode().is_for_launch {
            return self.schema().clone();
        }
        let mut schema = Schema::clone(self.schema());
        let mut index = 0;
        schema.bindings.retain_mut(|binding| {
            binding.output = None;
            if self.leaves_unwritten(index) {
                binding.kind.make_read_only();
            }
            index += 1;
            self.binds_declared(index - 1)
        });
        Arc::new(schema)
    }

    pub(super) fn leaves_unwritten(&self, binding_index: usize) -> bool {
        self.mode().unwritten.get(binding_index) == Some(&true)
    }
}
