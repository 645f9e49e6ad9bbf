//! One shader's files in each [`Mode`](super::mode::Mode).

use std::sync::Arc;

use compute_schema::{ParamType, Schema};

use super::mode::Ids;
use super::shader::Shader;

/// The hidden params that hold a program's extent along x, y and z. They are the schema's last.
const EXTENT_PARAMS: [&str; 3] = ["zero_count", "zero_height", "zero_depth"];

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
