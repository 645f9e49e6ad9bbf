//! The thread that reads what was edited, so that no frame has to.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use web_time::Instant;

use super::Reloader;

/// The reload thread. Dropping it ends the thread, once the read under way has.
pub(crate) struct ReloadThread {
    thread: Option<JoinHandle<()>>,
    is_closing: Arc<AtomicBool>,
}

impl ReloadThread {
    /// If there is no thread to be had, as in a browser, frames do the reading.
    pub(crate) fn start(reloader: &Arc<Reloader>) -> Self {
        let is_closing = Arc::new(AtomicBool::new(false));
        let run = {
            let (reloader, is_closing) = (reloader.clone(), is_closing.clone());
            move || serve(&reloader, &is_closing)
        };
        let thread = thread::Builder::new()
            .name("compute-reload".into())
            .spawn(run)
            .inspect_err(|error| {
                if error.kind() != io::ErrorKind::Unsupported {
                    tracing::warn!("[compute] no thread to reload on: {error}");
                }
            })
            .ok();
        if let Some(thread) = thread.as_ref().map(JoinHandle::thread) {
            reloader.reader.get_or_init(|| thread.clone());
            if reloader.searches_in_background() {
                reloader.changes.set_listener(thread.clone());
            }
            // For what was reported before it had a listener.
            thread.unpark();
        }
        Self { thread, is_closing }
    }
}

impl Drop for ReloadThread {
    fn drop(&mut self) {
        self.is_closing.store(true, Ordering::Release);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            // `serve` catches every panic.
            let _ = thread.join();
        }
    }
}

fn serve(reloader: &Arc<Reloader>, is_closing: &AtomicBool) {
    // Each turn looks for work before it sleeps, since reading may have used up a wake-up.
    while !is_closing.load(Ordering::Acquire) {
        let listens = reloader.searches_in_background();
        let due = reloader.changes.due().filter(|_| listens);
        let wait = due.map(|due| due.saturating_duration_since(Instant::now()));
        let is_due = wait.is_some_and(|wait| wait.is_zero());
        if !is_due && reloader.unread.lock().is_empty() {
            wait.map_or_else(thread::park, thread::park_timeout);
            continue;
        }
        let work = || {
            if is_due {
                reloader.search();
            }
            reloader.read_next();
        };
        if catch_unwind(AssertUnwindSafe(work)).is_err() {
            tracing::error!("[compute] an edit was not taken up, because reading it panicked");
        }
    }
}
