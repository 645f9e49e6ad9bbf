//! What became of each shader's dispatches, target by target.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use crate::DispatchFailure;
use crate::failure_history::FailureHistory;
use crate::probe::StatusSummary;

/// The dispatches of one shader over one set of resources.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StatusRecord {
    /// The shader's identity.
    pub shader: Arc<str>,
    /// The keys of the resources, joined by commas.
    pub target: Arc<str>,
    /// Whether the most recent dispatch ran. In checked mode: the most recent whose outcome is
    /// known, and whether it passed its checks too.
    pub ok: bool,
    /// Every attempt, failed ones included.
    pub dispatches: u64,
    /// The attempts that did not run, or failed a check.
    pub failures: u64,
    /// The most recent failure, kept after a recovery.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_text")]
    pub last_error: Option<Arc<DispatchFailure>>,
    /// Whether the most recent dispatch ran on a program that a failed edit left in place.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
}

fn as_text<S: Serializer>(error: &Option<Arc<DispatchFailure>>, to: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(ToString::to_string).serialize(to)
}

/// All dispatches of a shader, those of retired and evicted records included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StatusTotals {
    /// Every attempt.
    pub dispatches: u64,
    /// The attempts that did not run, or failed a check.
    pub failures: u64,
}

/// One target's dispatches since the last publication.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) dispatches: u64,
    failures: u64,
    latest: Outcome,
    stale: bool,
    last_error: Option<Arc<DispatchFailure>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Outcome {
    #[default]
    Failed,
    Ran,
    /// It runs, and its log will [settle](StatusBoard::settle) the rest.
    Awaited,
}

impl Tally {
    #[inline]
    pub(crate) fn ran(&mut self, stale: bool) {
        self.dispatches += 1;
        (self.latest, self.stale) = (Outcome::Ran, stale);
    }

    /// The dispatch that just [`ran`](Self::ran) has yet to pass its checks.
    pub(crate) fn await_checks(&mut self) {
        self.latest = Outcome::Awaited;
    }

    pub(crate) fn failed(&mut self, failure: Arc<DispatchFailure>) {
        self.dispatches += 1;
        self.failures += 1;
        (self.latest, self.stale, self.last_error) = (Outcome::Failed, false, Some(failure));
    }

    /// Whether this very failure was the latest, so that its notice is already out.
    pub(crate) fn repeats(&self, failure: &Arc<DispatchFailure>) -> bool {
        self.last_error
            .as_ref()
            .is_some_and(|last| Arc::ptr_eq(last, failure))
    }

    /// Counts every attempt as failed, for work that was recorded and then could not be submitted.
    pub(crate) fn revoke(&mut self, failure: &Arc<DispatchFailure>) {
        if self.failures < self.dispatches {
            self.failures = self.dispatches;
            (self.latest, self.stale, self.last_error) =
                (Outcome::Failed, false, Some(failure.clone()));
        }
    }
}

struct Entry {
    record: StatusRecord,
    /// Places in the sequence of this shader's updates.
    first_update: u64,
    last_update: u64,
    last_frame: u64,
    /// The logs of this round and earlier ones are older than the dispatch that decided `ok`.
    decided_in: u64,
    gone: bool,
}

/// One shader's records.
#[derive(Default)]
pub(crate) struct StatusBoard {
    entries: FxHashMap<Arc<str>, Entry>,
    updates: u64,
    totals: StatusTotals,
    pub(crate) history: FailureHistory,
}

impl StatusBoard {
    /// Adds `tally` to the target's record. If its resources are `gone`, gives the frame of its
    /// last dispatch, from which its retirement counts.
    pub(crate) fn update(
        &mut self,
        shader: &Arc<str>,
        target: &Arc<str>,
        tally: Tally,
        gone: bool,
        (frame, round): (u64, u64),
    ) -> Option<u64> {
        if tally.dispatches > 0 {
            self.add(shader, target, tally, (frame, round));
        }
        let entry = self.entries.get_mut(target)?;
        entry.gone = gone;
        gone.then_some(entry.last_frame)
    }

    fn add(
        &mut self,
        shader: &Arc<str>,
        target: &Arc<str>,
        tally: Tally,
        (frame, round): (u64, u64),
    ) {
        let failed = (tally.failures, tally.last_error.as_ref());
        self.history.note_dispatches(target, failed, (frame, round));
        self.updates += 1;
        self.totals.dispatches += tally.dispatches;
        self.totals.failures += tally.failures;
        let entry = self.entries.entry(target.clone()).or_insert_with(|| Entry {
            record: StatusRecord {
                shader: shader.clone(),
                target: target.clone(),
                ok: true,
                dispatches: 0,
                failures: 0,
                last_error: None,
                stale: false,
            },
            first_update: self.updates,
            last_update: 0,
            last_frame: 0,
            decided_in: 0,
            gone: false,
        });
        (entry.last_update, entry.last_frame) = (self.updates, frame);
        let record = &mut entry.record;
        record.dispatches += tally.dispatches;
        record.failures += tally.failures;
        record.stale = tally.stale;
        (record.ok, entry.decided_in) = match tally.latest {
            Outcome::Awaited if tally.failures > 0 => (false, round - 1),
            Outcome::Awaited => (record.ok, entry.decided_in.min(round - 1)),
            known => (known == Outcome::Ran, round),
        };
        record.last_error = tally.last_error.or(record.last_error.take());
    }

    /// Takes the outcome of a checked dispatch that was counted in `round`. They come in order.
    pub(crate) fn settle(
        &mut self,
        target: &str,
        failure: Option<Arc<DispatchFailure>>,
        round: u64,
    ) {
        self.history.note_late(target, failure.as_ref(), round);
        let failures = u64::from(failure.is_some());
        self.totals.failures += failures;
        let Some(Entry {
            record, decided_in, ..
        }) = self.entries.get_mut(target)
        else {
            return;
        };
        record.failures += failures;
        if round > *decided_in {
            record.ok = failure.is_none();
            record.last_error = failure.or(record.last_error.take());
        } else {
            record.last_error = record.last_error.take().or(failure);
        }
    }

    /// Drops the record if its resources are still gone and nothing was dispatched after `frame`.
    pub(crate) fn retire(&mut self, target: &str, frame: u64) {
        if self
            .entries
            .get(target)
            .is_some_and(|entry| entry.gone && entry.last_frame <= frame)
        {
            self.entries.remove(target);
        }
    }

    /// Evicts down to `limit` records: the oldest first, healthy before failing.
    pub(crate) fn trim(&mut self, limit: usize) {
        let Some(last_evicted) = self.entries.len().checked_sub(limit + 1) else {
            return;
        };
        let rank = |entry: &Entry| (!entry.record.ok, entry.last_update);
        let mut ranks: Vec<_> = self.entries.values().map(rank).collect();
        let (_, &mut threshold, _) = ranks.select_nth_unstable(last_evicted);
        self.entries.retain(|_, entry| rank(entry) > threshold);
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn contains(&self, target: &str) -> bool {
        self.entries.contains_key(target)
    }

    /// The records that pass `keep`, in the order of their first dispatch.
    pub(crate) fn records(&self, keep: impl Fn(&StatusRecord) -> bool) -> Vec<StatusRecord> {
        let mut entries: Vec<_> = self
            .entries
            .values()
            .filter(|entry| keep(&entry.record))
            .collect();
        entries.sort_unstable_by_key(|entry| entry.first_update);
        entries
            .into_iter()
            .map(|entry| entry.record.clone())
            .collect()
    }

    pub(crate) fn summary(&self) -> StatusSummary {
        StatusSummary {
            dispatches: self.totals.dispatches,
            failures: self.totals.failures,
            failing_targets: self.entries.values().filter(|it| !it.record.ok).count() as u64,
        }
    }

    pub(crate) fn totals(&self) -> StatusTotals {
        self.totals
    }
}
