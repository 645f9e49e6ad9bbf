//! How a store tells a runtime that its files have changed.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::Thread;
use std::time::Duration;

use parking_lot::Mutex;
use web_time::Instant;

use crate::paths::{folded, last_part, lineage};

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
    /// The path was written, created or removed, and is whole. It is read at once.
    Saved(String),
    /// The path changed and more may follow, as with a file watcher's events. It is taken up after
    /// 8 ms with no other change, or 45 ms at most.
    Saving(String),
    /// Only the path's times or permissions changed.
    Touched(String),
    /// Changes were missed, so anything may be different.
    Unknown,
}

/// Where a store reports its changes to one runtime, from any thread. Reporting too much is
/// harmless, because contents are compared before anything is compiled.
#[derive(Clone, Debug)]
pub struct ChangeSink(Weak<ChangeQueue>);

impl ChangeSink {
    /// Reports a change. Returns `false` once the runtime is gone and the sink can be dropped.
    pub fn report(&self, change: Change) -> bool {
        let queue = self.0.upgrade();
        queue.map(|it| it.add(change, Instant::now())).is_some()
    }
}

/// The sinks of one store.
#[derive(Debug, Default)]
pub(crate) struct Sinks(Mutex<Vec<ChangeSink>>);

impl Sinks {
    pub(crate) fn add(&self, sink: ChangeSink) {
        self.0.lock().push(sink);
    }

    pub(crate) fn report(&self, change: &Change) {
        self.0.lock().retain(|sink| sink.report(change.clone()));
    }
}

/// Changes that are taken up together.
#[derive(Debug, Default)]
pub struct ChangeSet {
    pub(crate) written: HashSet<String>,
    touched: HashSet<String>,
    /// The [`folded`] last part of each path.
    pub(crate) names: HashSet<String>,
    pub(crate) everything: bool,
}

impl ChangeSet {
    /// Adds a change to the set.
    pub fn insert(&mut self, change: Change) {
        let has_room = self.written.len() + self.touched.len() < MAX_PATHS;
        let (paths, path) = match change {
            Change::Saved(path) | Change::Saving(path) if has_room => (&mut self.written, path),
            Change::Touched(path) if has_room => (&mut self.touched, path),
            _ => {
                self.everything = true;
                return;
            }
        };
        self.names.insert(folded(last_part(&path)));
        paths.insert(path);
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.written.union(&self.touched).map(String::as_str)
    }

    /// Whether the path, or a folder above it, may have changed.
    pub fn covers(&self, path: &str) -> bool {
        self.everything
            || lineage(path).any(|part| self.written.contains(part) || self.touched.contains(part))
    }
}

/// The receiving end of a [`ChangeSink`], which gathers each burst of changes into one set.
#[derive(Debug, Default)]
pub struct ChangeQueue {
    /// Spares an idle frame the lock and the clock.
    has_changes: AtomicBool,
    waiting: Mutex<Waiting>,
    listener: OnceLock<Thread>,
}

#[derive(Debug, Default)]
struct Waiting {
    changes: ChangeSet,
    /// The first and the latest event of a save that may not be over.
    burst: Option<(Instant, Instant)>,
}

impl Waiting {
    fn end_of_burst(&self) -> Option<Instant> {
        self.burst
            .map(|(first, latest)| (latest + QUIET).min(first + CEILING))
    }
}

impl ChangeQueue {
    /// A sink to give to [`AssetStore::subscribe`](crate::AssetStore::subscribe).
    pub fn sink(self: &Arc<Self>) -> ChangeSink {
        ChangeSink(Arc::downgrade(self))
    }

    /// Unparks `thread` at each later change. Only the first call counts.
    pub fn set_listener(&self, thread: Thread) {
        self.listener.get_or_init(|| thread);
    }

    /// Whether any change is waiting. It takes no lock.
    #[inline]
    pub fn has_changes(&self) -> bool {
        self.has_changes.load(Ordering::Relaxed)
    }

    /// When [`take`](Self::take) will give something, if anything is waiting.
    pub fn due(&self) -> Option<Instant> {
        let waiting = self.waiting.lock();
        self.has_changes()
            .then(|| waiting.end_of_burst().unwrap_or_else(Instant::now))
    }

    /// What is waiting, unless a save is still going on.
    pub fn take(&self, now: Instant) -> Option<ChangeSet> {
        let mut waiting = self.waiting.lock();
        let is_over = waiting.end_of_burst().is_none_or(|end| now >= end);
        (is_over && self.has_changes.swap(false, Ordering::Relaxed))
            .then(|| std::mem::take(&mut *waiting).changes)
    }

    fn add(&self, change: Change, now: Instant) {
        let mut waiting = self.waiting.lock();
        if !matches!(change, Change::Saved(_)) {
            let first = waiting.burst.map_or(now, |(first, _)| first);
            waiting.burst = Some((first, now));
        }
        waiting.changes.insert(change);
        self.has_changes.store(true, Ordering::Relaxed);
        self.listener.get().inspect(|thread| thread.unpark());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_waits_for_quiet_but_not_for_ever() {
        let (queue, start) = (ChangeQueue::default(), Instant::now());
        let at = |ms| start + Duration::from_millis(ms);
        queue.add(Change::Saving("a".into()), at(0));
        queue.add(Change::Saving("b".into()), at(5));
        assert!(queue.take(at(12)).is_none());
        assert_eq!(queue.take(at(13)).unwrap().written.len(), 2);
        assert!(!queue.has_changes() && queue.take(at(99)).is_none());

        let taken_at = (100..200).find(|&ms| {
            queue.add(Change::Saving("log".into()), at(ms));
            queue.take(at(ms)).is_some()
        });
        assert_eq!(taken_at, Some(145));
    }

    #[test]
    fn a_flood_is_kept_as_a_rescan() {
        let (queue, now) = (ChangeQueue::default(), Instant::now());
        (0..=MAX_PATHS).for_each(|name| queue.add(Change::Saved(name.to_string()), now));
        let changes = queue.take(now).unwrap();
        assert!(changes.everything && changes.written.len() == MAX_PATHS);
    }
}
