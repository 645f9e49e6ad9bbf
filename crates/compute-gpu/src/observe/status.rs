//! What became of each shader's dispatches, target by target.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::failure_history::FailureHistory;
use crate::model::FailureReason;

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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<Arc<FailureReason>>,
    /// Whether the most recent dispatch ran on a program that a failed edit left in place.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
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

/// One shader's status records in sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StatusSummary {
    /// Every attempt.
    pub dispatches: u64,
    /// The attempts that did not run.
    pub failures: u64,
    /// The targets whose most recent dispatch failed.
    pub failing_targets: u64,
}

/// One target's dispatches since the last publication.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) dispatches: u64,
    failures: u64,
    latest: Outcome,
    stale: bool,
    last_error: Option<Arc<FailureReason>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Outcome {
    #[default]
    Failed,
    Ran,
    /// It runs, and its log will [settle](ShaderStatus::settle) the rest.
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

    pub(crate) fn failed(&mut self, failure: Arc<FailureReason>) {
        self.dispatches += 1;
        self.failures += 1;
        (self.latest, self.stale, self.last_error) = (Outcome::Failed, false, Some(failure));
    }

    /// Whether this very failure was the latest, so that its notice is already out.
    pub(crate) fn repeats(&self, failure: &Arc<FailureReason>) -> bool {
        self.last_error
            .as_ref()
            .is_some_and(|last| Arc::ptr_eq(last, failure))
    }

    /// Counts every attempt as failed, for work that was recorded and then could not be submitted.
    pub(crate) fn revoke(&mut self, failure: &Arc<FailureReason>) {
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
pub(crate) struct ShaderStatus {
    entries: FxHashMap<Arc<str>, Entry>,
    updates: u64,
    totals: StatusTotals,
    pub(crate) history: FailureHistory,
}

impl ShaderStatus {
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
    pub(crate) fn settle(&mut self, target: &str, failure: Option<Arc<FailureReason>>, round: u64) {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::LaunchError;

    fn reason() -> Arc<FailureReason> {
        FailureReason::new(LaunchError::NeverCompiled, None)
    }

    /// Reports one round of a target: `r` ran, `f` failed, `c` ran and awaits its checks.
    fn report(status: &mut ShaderStatus, target: &str, outcomes: &str, round: u64) {
        let mut tally = Tally::default();
        for outcome in outcomes.chars() {
            match outcome {
                'f' => tally.failed(reason()),
                _ => tally.ran(false),
            }
            if outcome == 'c' {
                tally.await_checks();
            }
        }
        status.update(&"s".into(), &target.into(), tally, false, (round, round));
    }

    fn rows(status: &ShaderStatus) -> Vec<String> {
        let row =
            |it: StatusRecord| format!("{} {} {}/{}", it.target, it.ok, it.failures, it.dispatches);
        status.records(|_| true).into_iter().map(row).collect()
    }

    #[test]
    fn the_latest_launch_decides_ok_and_a_recovery_keeps_the_error() {
        let mut status = ShaderStatus::default();
        report(&mut status, "a", "rf", 1);
        report(&mut status, "b", "fr", 1);
        assert_eq!(rows(&status), ["a false 1/2", "b true 1/2"]);
        report(&mut status, "a", "r", 2);
        assert_eq!(rows(&status), ["a true 1/3", "b true 1/2"]);
        assert!(status.records(|_| true)[0].last_error.is_some());
    }

    #[test]
    fn a_late_failure_decides_ok_only_if_no_later_launch_has() {
        let mut status = ShaderStatus::default();
        report(&mut status, "alone", "c", 1);
        report(&mut status, "overtaken", "c", 1);
        report(&mut status, "overtaken", "r", 2);
        status.settle("alone", Some(reason()), 1);
        status.settle("overtaken", Some(reason()), 1);
        assert_eq!(rows(&status), ["alone false 1/1", "overtaken true 1/2"]);
    }

    #[test]
    fn trimming_evicts_the_oldest_healthy_records_and_keeps_the_totals() {
        let mut status = ShaderStatus::default();
        for (target, outcome) in [("a", "f"), ("b", "r"), ("c", "r"), ("d", "r")] {
            report(&mut status, target, outcome, 1);
        }
        status.trim(2);
        assert_eq!(rows(&status), ["a false 1/1", "d true 0/1"]);
        assert_eq!(
            (status.totals().failures, status.totals().dispatches),
            (1, 4)
        );
    }

    #[test]
    fn a_record_retires_only_if_its_resources_are_gone_and_it_has_been_idle() {
        let mut status = ShaderStatus::default();
        report(&mut status, "a", "r", 5);
        status.retire("a", 9);
        assert!(status.contains("a"));
        let idle_since = status.update(&"s".into(), &"a".into(), Tally::default(), true, (6, 6));
        assert_eq!(idle_since, Some(5));
        status.retire("a", 4);
        assert!(status.contains("a"));
        status.retire("a", 5);
        assert!(!status.contains("a"));
    }
}
