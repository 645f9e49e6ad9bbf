//! Which of a program's pipelines a dispatch needs.
//!
//! Nearly all take the one that is built with the program. Another is built when a dispatch first
//! asks for it, and that dispatch waits.

use super::compiler::Built;
use super::filtering::{self, Unfiltered};
use super::resources::Resources;
use crate::command::{ResourceId, View};

/// The default is the pipeline that is built with the program.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct PipelineKey {
    pub(super) unfiltered: Unfiltered,
    /// Whether `NAME_len()` must follow live counts, where the first pipeline's does not.
    pub(super) adds_live_counts: bool,
}

impl PipelineKey {
    /// `bound` and `views` are in the order of the slots.
    pub(super) fn of(
        built: &Built,
        bound: &[ResourceId],
        views: &[View],
        resources: &Resources,
    ) -> Self {
        let is_heeded =
            |view: &View| view.counter.is_some() && built.live_bindings.contains(&view.position);
        Self {
            unfiltered: filtering::unfiltered(built, bound, resources),
            adds_live_counts: built.pipeline.all_live.is_none() && views.iter().any(is_heeded),
        }
    }

    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}
