//! Which resources owe their contents to a failure.
//!
//! A failure marks what its launch should have written, and each later command passes the marks
//! of what it reads on to what it writes. Some failures are known only when the GPU has run the
//! launch, by which time more commands have been encoded. So while a late check is awaited the
//! commands are also kept in a log, and a failure that it finds is passed through that log.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::mark_table::Table;
use crate::binding::{Coverage, Flow};
use crate::model::{Damage, Failure, FailureOrigin, FailureReason, ResourceId};
use crate::observe::NewFailures;
use crate::resources::Resources;
use crate::staging::ReadbackSender;

/// The shader and target that a frame which the device refused is filed under.
const NO_SHADER: &str = "";

#[derive(Default)]
pub(crate) struct FailureMarks {
    table: Table,
    /// The commands since the oldest launch whose late check is awaited.
    log: VecDeque<Logged>,
    /// The place of the log's first entry among all that were ever logged.
    log_start: u64,
    /// By shader, the latest failure that had nothing to mark.
    unmarked: FxHashMap<Arc<str>, Arc<Failure>>,
}

enum Logged {
    Flow(Arc<Flow>),
    /// A launch with a late check.
    Checked(Arc<Flow>),
    /// A read of the resource with this key. The read is not ready until it leaves the log.
    Read(ResourceId, Arc<str>, ReadbackSender),
}

/// A launch that has failed, and why.
pub(crate) struct FailedLaunch {
    pub(crate) origin: FailureOrigin,
    pub(crate) frame: u64,
    pub(crate) reason: Arc<FailureReason>,
}

impl FailureMarks {
    /// Whether a late check is awaited.
    #[inline]
    pub(crate) fn is_logging(&self) -> bool {
        !self.log.is_empty()
    }

    #[inline]
    pub(crate) fn has_marks(&self) -> bool {
        !self.table.is_empty()
    }

    #[inline]
    pub(crate) fn is_marked(&self, id: ResourceId) -> bool {
        !self.table.get(id.whole()).is_empty()
    }

    /// Follows a command that has run. `flow` is called only if there is anything to follow.
    #[inline]
    pub(crate) fn pass(&mut self, flow: impl FnOnce() -> Arc<Flow>) {
        if !self.has_marks() && !self.is_logging() {
            return;
        }
        let flow = flow();
        self.table.pass(&flow);
        match self.log.back() {
            None => {}
            Some(Logged::Flow(last)) if Arc::ptr_eq(last, &flow) => {}
            Some(_) => self.log.push_back(Logged::Flow(flow)),
        }
    }

    /// Follows a launch that has a late check, and gives the launch's place in the log.
    pub(crate) fn pass_checked(&mut self, flow: Arc<Flow>) -> u64 {
        self.table.pass(&flow);
        self.log.push_back(Logged::Checked(flow));
        self.log_start + self.log.len() as u64 - 1
    }

    /// Gives a read the marks of its resource. The read comes back unless the resource is unfilled.
    #[inline]
    pub(crate) fn read(
        &mut self,
        id: ResourceId,
        key: &Arc<str>,
        reply: ReadbackSender,
    ) -> Option<ReadbackSender> {
        let id = id.whole();
        if let Some(mark) = self.table.unfilled(id) {
            reply.refuse(key, mark);
            return None;
        }
        self.table.tell(id, key, &reply);
        if self.is_logging() {
            reply.defer();
            let read = Logged::Read(id, key.clone(), reply.clone());
            self.log.push_back(read);
        }
        Some(reply)
    }

    /// The first input that a run never filled, with that run's failure.
    pub(crate) fn unfilled_input(&self, flow: &Flow) -> Option<(ResourceId, Arc<Failure>)> {
        let unfilled = |&id| Some((id, self.table.unfilled(id)?.failure.clone()));
        flow.inputs().find_map(unfilled)
    }

    /// Marks what a launch that did not run should have written. One that failed for an unfilled
    /// input has that input's failure as its `cause`, and is no failure of its own.
    pub(crate) fn fail(
        &mut self,
        flow: &Flow,
        failed: FailedLaunch,
        cause: Option<Arc<Failure>>,
        new: &mut NewFailures,
    ) {
        let failure = match cause {
            Some(cause) => {
                new.file(&failed.origin.shader, &failed.origin.target, &cause);
                cause
            }
            None => self.failure_for(flow, failed, &Table::default(), new),
        };
        for &(id, coverage) in &flow.writes {
            let damage = match coverage {
                Coverage::Whole | Coverage::Continued => Damage::Unfilled,
                Coverage::Part | Coverage::Unknown => Damage::Stale,
            };
            self.table.add(id, &failure, damage, flow);
        }
    }

    /// Marks what a frame that the device refused should have written.
    pub(crate) fn fail_frame(
        &mut self,
        written: impl Iterator<Item = ResourceId>,
        frame: u64,
        reason: Arc<FailureReason>,
        new: &mut NewFailures,
    ) -> Arc<Failure> {
        let failure = Arc::new(Failure::new(None, frame, reason));
        new.file(&NO_SHADER.into(), &NO_SHADER.into(), &failure);
        written.for_each(|id| {
            self.table
                .add(id, &failure, Damage::Stale, &Flow::default())
        });
        failure
    }

    /// Marks all that followed from the launches at these places in the log, which are in order.
    pub(super) fn fail_late(
        &mut self,
        failures: Vec<(u64, FailedLaunch)>,
        resources: &Resources,
        new: &mut NewFailures,
    ) {
        let mut failures = failures.into_iter().peekable();
        let Some(&(first, _)) = failures.peek() else {
            return;
        };
        let (mut reached, log) = (Table::default(), std::mem::take(&mut self.log));
        for (place, logged) in (first..).zip(log.range((first - self.log_start) as usize..)) {
            match logged {
                Logged::Flow(flow) | Logged::Checked(flow) => {
                    reached.pass(flow);
                    if let Some((_, failed)) = failures.next_if(|(at, _)| *at == place) {
                        let failure = self.failure_for(flow, failed, &reached, new);
                        for &(id, _) in &flow.writes {
                            reached.add(id, &failure, Damage::Stale, flow);
                        }
                    }
                }
                Logged::Read(id, key, reply) => reached.tell(*id, key, reply),
            }
        }
        self.log = log;
        self.table
            .absorb(reached, |id| resources.find(id).is_some());
    }

    /// Drops the log up to the oldest check that is still awaited, and lets the reads there be ready.
    pub(super) fn trim_log(&mut self, oldest_awaited: Option<u64>) {
        let settled = oldest_awaited.map_or(self.log.len(), |at| (at - self.log_start) as usize);
        for logged in self.log.drain(..settled) {
            if let Logged::Read(.., reply) = logged {
                reply.resume();
            }
        }
        self.log_start += settled as u64;
    }

    #[inline]
    pub(crate) fn forget(&mut self, id: ResourceId) {
        if self.has_marks() {
            self.table.remove(id);
        }
    }

    /// The failure that this launch only repeats, or else a new one. `reached` has the marks that
    /// are not in the table yet.
    fn failure_for(
        &mut self,
        flow: &Flow,
        failed: FailedLaunch,
        reached: &Table,
        new: &mut NewFailures,
    ) -> Arc<Failure> {
        let (origin, reason) = (failed.origin, failed.reason);
        let written = flow.writes.iter().map(|&(id, _)| id);
        let marks = written.flat_map(|id| reached.get(id).iter().chain(self.table.get(id)));
        let unmarked = self.unmarked.get(&origin.shader);
        let unmarked = unmarked.filter(|_| flow.writes.is_empty());
        let mut earlier = marks.map(|mark| &mark.failure).chain(unmarked);
        let is_open = |failure: &Failure| new.are_born_seen || !failure.is_seen();
        if let Some(same) = earlier.find(|it| is_open(it) && it.is_like(&origin, &reason)) {
            return same.clone();
        }
        let (shader, target) = (origin.shader.clone(), origin.target.clone());
        let failure = Arc::new(Failure::new(Some(origin), failed.frame, reason));
        new.file(&shader, &target, &failure);
        if flow.writes.is_empty() {
            self.unmarked.insert(shader, failure.clone());
        }
        failure
    }
}
