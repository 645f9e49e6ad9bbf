//! One shader's last failures. They outlast its status records, which retire with their resources.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::Serialize;

use crate::model::{FailureReason, LaunchError};

const KEPT_FAILURES: usize = 32;

/// More frames than are ever in flight.
const KEPT_FRAMES: usize = 16;

/// The dispatches of one target that failed for one reason.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PastFailure {
    /// The target, as its status record names it.
    pub target: Arc<str>,
    /// Why the latest of these dispatches failed.
    pub reason: Arc<FailureReason>,
    /// How many dispatches failed.
    pub count: u64,
    /// The frame that recorded the first of them.
    pub first_frame: u64,
    /// The frame that recorded the latest.
    pub last_frame: u64,
    /// Whether the reason points into a text that an edit has since replaced.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub old: bool,
}

#[derive(Default)]
pub(crate) struct FailureHistory {
    /// By their latest frames.
    failures: VecDeque<PastFailure>,
    /// The latest frames with a dispatch, each with the first round in which it had one. A failure
    /// that the GPU reports later knows only its round.
    frames: VecDeque<(u64, u64)>,
}

impl FailureHistory {
    /// Takes a target's dispatches of one round, of which `count` failed.
    #[inline]
    pub(crate) fn note_dispatches(
        &mut self,
        target: &str,
        (count, reason): (u64, Option<&Arc<FailureReason>>),
        (frame, round): (u64, u64),
    ) {
        if self.frames.back().is_none_or(|&(last, _)| last != frame) {
            if self.frames.len() == KEPT_FRAMES {
                self.frames.pop_front();
            }
            self.frames.push_back((frame, round));
        }
        if let Some(reason) = reason {
            self.add(target, reason, count, frame);
        }
    }

    /// Takes the outcome of one dispatch of an earlier round.
    pub(crate) fn note_late(
        &mut self,
        target: &str,
        reason: Option<&Arc<FailureReason>>,
        round: u64,
    ) {
        let begun = self.frames.iter().rfind(|&&(_, first)| first <= round);
        if let (Some(reason), Some(&(frame, _))) = (reason, begun.or(self.frames.front())) {
            self.add(target, reason, 1, frame);
        }
    }

    /// A repeat joins its entry, so that a job that fails in every frame pushes nothing out.
    #[cold]
    fn add(&mut self, target: &str, reason: &Arc<FailureReason>, count: u64, frame: u64) {
        let is_repeat = |it: &PastFailure| *it.target == *target && same_cause(&it.reason, reason);
        let place = self.failures.iter().rposition(is_repeat);
        let failure = match place.and_then(|place| self.failures.remove(place)) {
            Some(earlier) => PastFailure {
                reason: reason.clone(),
                count: earlier.count + count,
                last_frame: earlier.last_frame.max(frame),
                ..earlier
            },
            None => PastFailure {
                target: target.into(),
                reason: reason.clone(),
                count,
                first_frame: frame,
                last_frame: frame,
                old: false,
            },
        };
        let is_before = |it: &PastFailure| it.last_frame <= failure.last_frame;
        let place = self.failures.partition_point(is_before);
        self.failures.insert(place, failure);
        if self.failures.len() > KEPT_FAILURES {
            self.failures.pop_front();
        }
    }

    /// The oldest first.
    pub(crate) fn list(&self) -> Vec<PastFailure> {
        self.failures.iter().cloned().collect()
    }
}

/// A check that fails on one line has one cause, whatever the invocation and the values.
fn same_cause(one: &Arc<FailureReason>, other: &Arc<FailureReason>) -> bool {
    match (one.error(), other.error()) {
        (LaunchError::Check(a), LaunchError::Check(b)) => {
            (a.kind, &a.file, a.line, a.source) == (b.kind, &b.file, b.line, b.source)
        }
        _ => Arc::ptr_eq(one, other) || one.to_string() == other.to_string(),
    }
}
