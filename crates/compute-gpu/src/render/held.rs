//! Call order across a compile: what waits for one, and what must wait with it.

use std::sync::Arc;

use compute_schema::Schema;
use rustc_hash::FxHashSet;

use super::programs::Programs;
use crate::command::{Command, ProgramId, ResourceId};

/// A command, and for a dispatch the schema it was called under.
type Entry = (Command, Option<Arc<Schema>>);

#[derive(Default)]
pub(super) struct Held {
    entries: Vec<Entry>,
    /// Everything the entries touch. A later command on any of these queues up behind them.
    resources: FxHashSet<ResourceId>,
    /// The programs of the dispatches among them.
    programs: FxHashSet<ProgramId>,
}

impl Held {
    #[inline]
    pub(super) fn must_wait(&self, command: &Command, programs: &Programs) -> bool {
        let mut waits = false;
        if let Command::Dispatch(dispatch) = command {
            // One that names something absent has no resource to queue behind, and its failure must
            // still come after the earlier outcomes of its target.
            waits = programs.is_pending(dispatch.program)
                || dispatch.irregular.is_some() && self.programs.contains(&dispatch.program);
        }
        if !self.resources.is_empty() {
            command.for_each_resource(|id| waits |= self.resources.contains(&id));
        }
        waits
    }

    pub(super) fn push(&mut self, command: Command, schema: Option<Arc<Schema>>) {
        command.for_each_resource(|id| {
            self.resources.insert(id);
        });
        if let Command::Dispatch(dispatch) = &command {
            self.programs.insert(dispatch.program);
        }
        self.entries.push((command, schema));
    }

    /// Empties the queue, for its entries to be judged again in order.
    pub(super) fn take(&mut self) -> Vec<Entry> {
        std::mem::take(self).entries
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}
