//! How a store tells a runtime that its files have changed.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::Thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A save is a burst of events, and it is taken to be over after this much silence.
const QUIET: Duration = Duration::from_millis(8);
/// The longest that a burst can put a reload off.
const CEILING: Duration = Duration::from_millis(45);
/// With more paths waiting than this, everything is looked at instead.
const MAX_PATHS: usize = 4096;

/// What happened at a store path. A folder's path stands for everything in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It was written, created or removed, and is whole. It is read at once.
    Saved(String),
    /// The same, but more may follow, as with the events of a file watcher. It is taken up after
    /// 8 ms with no other change, or 45 ms at most.
    Saving(String),
    /// Only its times or permissions changed.
    Touched(String),
    /// Changes were missed, so anything may be different.
    Unknown,
}

/// Where a store reports its changes to one runtime, from any thread. Reporting too much is
/// harmless, because contents are compared before anything is compiled.
#[derive(Clone, Debug)]
pub struct ChangeSink(Weak<Inbox>);

impl ChangeSink {
    /// Reports a change. Returns `false` once the runtime is gone and the sink can be dropped.
    pub fn report(&self, change: Change) -> bool {
        let inbox = self.0.upgrade();
        inbox
            .map(|inbox| inbox.add(change, Instant::now()))
            .is_some()
    }
}

/// The sinks of one store.
#[derive(Debug, Default)]
pub(super) struct Sinks(Mutex<Vec<ChangeSink>>);

impl Sinks {
    pub(super) fn add(&self, sink: ChangeSink) {
        self.0.lock().push(sink);
    }

    pub(super) fn report(&self, change: &Change) {
        self.0.lock().retain(|sink| sink.report(change.clone()));
    }
}

/// Changes that are taken up together.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub(crate) written: HashSet<String>,
    pub(crate) touched: HashSet<String>,
    pub(crate) everything: bool,
}

impl Batch {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.written.union(&self.touched).map(String::as_str)
    }

    /// Whether the path, or a folder above it, may have changed.
    pub(crate) fn covers(&self, path: &str) -> bool {
        self.everything
            || super::folder::lineage(path)
                .any(|part| self.written.contains(part) || self.touched.contains(part))
    }
}

/// The runtime's end of a [`ChangeSink`].
#[derive(Debug, Default)]
pub(crate) struct Inbox {
    /// Spares an idle frame the lock and the clock.
    has_changes: AtomicBool,
    waiting: Mutex<Waiting>,
    /// The thread to wake for each change, if one takes them as they come.
    pub(crate) listener: OnceLock<Thread>,
}

#[derive(Debug, Default)]
struct Waiting {
    batch: Batch,
    /// The first and the latest event of a save that may not be over.
    burst: Option<(Instant, Instant)>,
}

impl Waiting {
    fn end_of_burst(&self) -> Option<Instant> {
        (self.burst).map(|(first, latest)| (latest + QUIET).min(first + CEILING))
    }
}

impl Inbox {
    pub(crate) fn sink(self: &Arc<Self>) -> ChangeSink {
        ChangeSink(Arc::downgrade(self))
    }

    #[inline]
    pub(crate) fn has_changes(&self) -> bool {
        self.has_changes.load(Ordering::Relaxed)
    }

    /// When [`take`](Self::take) will give something, if anything is waiting.
    pub(crate) fn due(&self) -> Option<Instant> {
        let waiting = self.waiting.lock();
        (self.has_changes()).then(|| waiting.end_of_burst().unwrap_or_else(Instant::now))
    }

    /// What is waiting, unless a save is still going on.
    pub(crate) fn take(&self, now: Instant) -> Option<Batch> {
        let mut waiting = self.waiting.lock();
        let is_over = waiting.end_of_burst().is_none_or(|end| now >= end);
        (is_over && self.has_changes.swap(false, Ordering::Relaxed))
            .then(|| std::mem::take(&mut *waiting).batch)
    }

    fn add(&self, change: Change, now: Instant) {
        let mut waiting = self.waiting.lock();
        let Waiting { batch, burst } = &mut *waiting;
        if !matches!(change, Change::Saved(_)) {
            *burst = Some((burst.map_or(now, |(first, _)| first), now));
        }
        let has_room = batch.written.len() + batch.touched.len() < MAX_PATHS;
        match change {
            Change::Saved(path) | Change::Saving(path) if has_room => {
                batch.written.insert(path);
            }
            Change::Touched(path) if has_room => {
                batch.touched.insert(path);
            }
            _ => batch.everything = true,
        }
        self.has_changes.store(true, Ordering::Relaxed);
        self.listener.get().inspect(|thread| thread.unpark());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_waits_for_quiet_but_not_for_ever() {
        let (inbox, start) = (Inbox::default(), Instant::now());
        let at = |ms| start + Duration::from_millis(ms);
        inbox.add(Change::Saving("a".into()), at(0));
        inbox.add(Change::Saving("b".into()), at(5));
        assert!(inbox.take(at(12)).is_none());
        assert_eq!(inbox.take(at(13)).unwrap().written.len(), 2);
        assert!(!inbox.has_changes() && inbox.take(at(99)).is_none());

        let taken_at = (100..200).find(|&ms| {
            inbox.add(Change::Saving("log".into()), at(ms));
            inbox.take(at(ms)).is_some()
        });
        assert_eq!(taken_at, Some(145));
    }

    #[test]
    fn a_flood_is_kept_as_a_rescan() {
        let (inbox, now) = (Inbox::default(), Instant::now());
        (0..=MAX_PATHS).for_each(|name| inbox.add(Change::Saved(name.to_string()), now));
        let batch = inbox.take(now).unwrap();
        assert!(batch.everything && batch.written.len() == MAX_PATHS);
    }
}
