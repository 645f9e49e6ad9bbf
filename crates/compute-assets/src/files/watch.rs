//! Turns the system's file events into changes at store paths.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{
    Config, Event, EventKind, EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode,
    Watcher,
};

use super::roots::{Roots, spell};
use crate::store::changes::Sinks;
use crate::store::pack::PACK_MANIFEST;
use crate::{Change, StoreError};

/// How often a root that has gone is looked for. Nothing is watching the folder above it.
const RETRY: Duration = Duration::from_millis(50);

/// How long the scanner rests between two scans of the roots that are polled.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A running watcher, which stops when dropped.
#[derive(Debug)]
pub(super) struct Watch(Sender<Message>);

enum Message {
    Event(notify::Result<Event>),
    Stop,
}

impl Watch {
    /// Every change after this returns will be reported. The roots that `polls` picks are scanned too.
    pub(super) fn start(
        roots: Roots,
        sinks: Arc<Sinks>,
        polls: fn(&Path) -> bool,
    ) -> Result<Self, StoreError> {
        let everywhere = roots.names().join(", ");
        let (sender, messages) = mpsc::channel();
        let events = sender.clone();
        let config = Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE);
        let forward = move |event| drop(events.send(Message::Event(event)));
        let mut watcher = RecommendedWatcher::new(forward, config.clone())
            .map_err(|error| refused(&everywhere, error))?;
        for root in roots.real_paths() {
            watcher
                .watch(root, RecursiveMode::Recursive)
                .map_err(|error| refused(&spell(root), error))?;
        }
        let polled = roots.real_paths().filter(|root| polls(root));
        let scanners = polled.map(|root| scan(root, config.clone(), sender.clone()));
        let relay = Relay {
            watcher,
            _scanners: scanners.collect::<Result<_, _>>()?,
            roots,
            sinks,
            lost_roots: Vec::new(),
        };
        std::thread::Builder::new()
            .name("compute-watch".into())
            .spawn(move || relay.run(&messages))
            .map_err(|error| StoreError::new(everywhere, error))?;
        Ok(Self(sender))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // An error means that the thread has ended already.
        let _ = self.0.send(Message::Stop);
    }
}

/// Compares the sizes and times of the files under `root` now and then, until the scanner is dropped.
fn scan(root: &Path, config: Config, events: Sender<Message>) -> Result<PollWatcher, StoreError> {
    // An error would come again with every scan. Reading the asset reports it once.
    let forward = move |event: notify::Result<Event>| {
        if event.is_ok() {
            drop(events.send(Message::Event(event)));
        }
    };
    let start = || {
        let mut scanner = PollWatcher::new(forward, config.with_poll_interval(POLL_INTERVAL))?;
        scanner.watch(root, RecursiveMode::Recursive)?;
        Ok(scanner)
    };
    start().map_err(|error| refused(&spell(root), error))
}

fn refused(path: &str, error: notify::Error) -> StoreError {
    let advice = match error.kind {
        notify::ErrorKind::MaxFilesWatch => {
            "; choose a smaller asset root, or raise fs.inotify.max_user_watches"
        }
        _ => "",
    };
    StoreError::new(
        path,
        io::Error::other(format!("cannot watch it: {error}{advice}")),
    )
}

/// Has a thread of its own, because the watcher cannot be called from its event handler.
struct Relay {
    watcher: RecommendedWatcher,
    _scanners: Vec<PollWatcher>,
    roots: Roots,
    sinks: Arc<Sinks>,
    lost_roots: Vec<PathBuf>,
}

impl Relay {
    fn run(mut self, messages: &Receiver<Message>) {
        let mut next_try = Instant::now();
        loop {
            let message = if self.lost_roots.is_empty() {
                messages.recv().map_err(RecvTimeoutError::from)
            } else {
                messages.recv_timeout(next_try.saturating_duration_since(Instant::now()))
            };
            match message {
                Ok(Message::Event(Ok(event))) => self.relay(&event),
                Ok(Message::Event(Err(error))) => tracing::warn!("edits may go unseen: {error}"),
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if !self.lost_roots.is_empty() && Instant::now() >= next_try {
                self.watch_lost_roots();
                next_try = Instant::now() + RETRY;
            }
        }
    }

    fn relay(&mut self, event: &Event) {
        if event.need_rescan() {
            // The folders made in the meantime have no watch.
            self.lost_roots = self.roots.real_paths().map(Path::to_owned).collect();
            return self.sinks.report(&Change::Unknown);
        }
        let moves = match event.kind {
            EventKind::Access(_) => return,
            EventKind::Modify(kind) => matches!(kind, ModifyKind::Name(_)),
            _ => true,
        };
        for path in &event.paths {
            if moves && self.roots.real_paths().any(|root| root == path) {
                if !self.lost_roots.contains(path) {
                    self.lost_roots.push(path.clone());
                }
                self.sinks.report(&Change::Unknown);
            } else if let Some(change) = self.change_at(path, event.kind, moves) {
                self.sinks.report(&change);
            }
        }
    }

    fn change_at(&mut self, path: &Path, kind: EventKind, moves: bool) -> Option<Change> {
        if moves && path.ends_with(PACK_MANIFEST) {
            // Its whole folder has just joined or left the search.
            return Some(Change::Unknown);
        }
        if path.is_dir() {
            // Some systems report a folder whenever a file in it changes.
            if !moves {
                return None;
            }
            // The watcher answers only once it watches the new folder, so nothing that is written
            // there after the runtime has looked can go unseen.
            let _ = self.watcher.configure(Config::default());
        }
        let path = self.roots.store_path(path).ok()?;
        Some(match kind {
            EventKind::Modify(ModifyKind::Metadata(_)) => Change::Touched(path),
            _ => Change::Saving(path),
        })
    }

    fn watch_lost_roots(&mut self) {
        self.lost_roots.retain(|root| {
            // It fails when the watch went with the folder.
            let _ = self.watcher.unwatch(root);
            if !root.is_dir() {
                return true;
            }
            if let Err(error) = self.watcher.watch(root, RecursiveMode::Recursive) {
                tracing::warn!("{}", refused(&spell(root), error));
            }
            self.sinks.report(&Change::Unknown);
            !root.is_dir()
        });
    }
}
