//! A second thread for a compile worker, for work that it wants done side by side with its own.
//!
//! It lasts as long as the worker, because wgpu keeps a record, for good, of every thread that has
//! opened an error scope.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{Builder, JoinHandle};

use crossbeam_channel::{Receiver, Sender};

type Task = Box<dyn FnOnce() + Send>;

/// Its thread starts with its first task.
#[derive(Default)]
pub(super) struct Assistant(OnceCell<Option<(Sender<Task>, JoinHandle<()>)>>);

impl Assistant {
    /// The result never comes if `work` panics, or if there is no thread to be had.
    pub(super) fn start<T: Send + 'static>(
        &self,
        thread: Builder,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Receiver<T> {
        let spawn = || {
            let (tasks, inbox) = crossbeam_channel::unbounded::<Task>();
            let serve =
                move || (inbox.iter()).for_each(|task| _ = catch_unwind(AssertUnwindSafe(task)));
            Some((tasks, thread.spawn(serve).ok()?))
        };
        let (reply, result) = crossbeam_channel::bounded(1);
        if let Some((tasks, _)) = self.0.get_or_init(spawn) {
            let _ = tasks.send(Box::new(move || _ = reply.send(work())));
        }
        result
    }
}

impl Drop for Assistant {
    fn drop(&mut self) {
        if let Some((tasks, thread)) = self.0.take().flatten() {
            drop(tasks);
            let _ = thread.join();
        }
    }
}
