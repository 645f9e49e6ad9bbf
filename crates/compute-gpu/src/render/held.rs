//! Call order across a compile: what waits for one, and what must wait with it.

use std::sync::Arc;

use compute_schema::Schema;
use rustc_hash::FxHashSet;

use super::execute::Executor;
use super::resources::Resources;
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
    /// The programs with a release among them. All their later commands wait, compiles too.
    releasing: FxHashSet<ProgramId>,
    /// The jobs that have a dispatch among them.
    pub(super) jobs: FxHashSet<u32>,
}

impl Held {
    #[inline]
    pub(super) fn must_wait(&self, command: &Command, executor: &Executor) -> bool {
        let Executor {
            programs,
            resources,
            ..
        } = executor;
        let mut waits = match command {
            // One that names something absent has no resource to queue behind, and its failure must
            // still come after the earlier outcomes of its target.
            Command::Dispatch(dispatch) => {
                programs.holds(dispatch)
                    || (dispatch.irregular.as_ref()).is_some_and(|it| it.target.is_some())
                        && self.programs.contains(&dispatch.program)
            }
            Command::Release(program) | Command::Retire(program, _) => {
                self.programs.contains(program)
            }
            _ => false,
        };
        if !self.entries.is_empty() {
            waits |= self.is_behind_a_release(command);
            command.for_each_resource(|id| waits |= self.holds(id, resources));
        }
        waits
    }

    pub(super) fn holds(&self, id: ResourceId, resources: &Resources) -> bool {
        self.resources.contains(&resources.order_of(id))
    }

    pub(super) fn is_behind_a_release(&self, command: &Command) -> bool {
        command
            .program()
            .is_some_and(|program| self.releasing.contains(&program))
    }

    /// Says whether the command was kept: a job has at most one dispatch waiting.
    pub(super) fn push(
        &mut self,
        command: Command,
        schema: Option<Arc<Schema>>,
        resources: &Resources,
    ) -> bool {
        if let Command::Dispatch(dispatch) = &command {
            if dispatch.job.is_some_and(|job| !self.jobs.insert(job)) {
                return false;
            }
            self.programs.insert(dispatch.program);
        }
        if let Command::Release(program) = command {
            self.releasing.insert(program);
        }
        command.for_each_resource(|id| {
            self.resources.insert(resources.order_of(id));
        });
        self.entries.push((command, schema));
        true
    }

    pub(super) fn has_jobs(&self) -> bool {
        !self.jobs.is_empty()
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
