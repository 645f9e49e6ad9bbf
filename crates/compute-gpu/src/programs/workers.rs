//! The threads that compiles run on, and those that submit the parts of a long frame.
//!
//! They last as long as the device, because wgpu keeps a record, for good, of every thread that has
//! opened an error scope.

use std::io;
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};

const MAX_THREADS: usize = 8;

pub(crate) type Task = Box<dyn FnOnce() + Send>;

pub(crate) struct Workers {
    name: &'static str,
    /// The queue, which is `None` before the first task.
    queue: Option<Sender<Task>>,
    tasks: Receiver<Task>,
    /// Never sent on. The threads end when the sender is dropped, whoever still holds a queue.
    open: (Option<Sender<()>>, Receiver<()>),
    stack_bytes: usize,
    threads: Vec<JoinHandle<()>>,
    /// Threads whose stacks were too small for a later task. Each ends once nobody can queue for it.
    outgrown: Vec<JoinHandle<()>>,
    max_threads: usize,
}

impl Workers {
    pub(crate) fn new(name: &'static str) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (open, closed) = crossbeam_channel::bounded(0);
        Self {
            name,
            queue: None,
            tasks: crossbeam_channel::never(),
            open: (Some(open), closed),
            stack_bytes: 0,
            threads: Vec::new(),
            outgrown: Vec::new(),
            // One core is left for frames. Two at least, so that one slow shader does not hold up all the others.
            max_threads: (cores - 1).clamp(2, MAX_THREADS),
        }
    }

    /// The queue of threads with at least this much stack, of which there are up to `wanted`.
    pub(crate) fn queue(&mut self, stack_bytes: usize, wanted: usize) -> io::Result<Sender<Task>> {
        let queue = match &self.queue {
            Some(queue) if stack_bytes <= self.stack_bytes => queue.clone(),
            _ => {
                let (queue, tasks) = crossbeam_channel::unbounded();
                let first = self.spawn(tasks.clone(), stack_bytes)?;
                self.outgrown.append(&mut self.threads);
                self.threads.push(first);
                self.tasks = tasks;
                self.stack_bytes = stack_bytes;
                self.queue.insert(queue).clone()
            }
        };
        while self.threads.len() < wanted.min(self.max_threads)
            && let Ok(thread) = self.spawn(self.tasks.clone(), self.stack_bytes)
        {
            self.threads.push(thread);
        }
        Ok(queue)
    }

    fn spawn(&self, tasks: Receiver<Task>, stack_bytes: usize) -> io::Result<JoinHandle<()>> {
        let closed = self.open.1.clone();
        let next = move || {
            crossbeam_channel::select_biased! {
                recv(closed) -> _ => None,
                recv(tasks) -> task => task.ok(),
            }
        };
        std::thread::Builder::new()
            .name(self.name.into())
            .stack_size(stack_bytes)
            .spawn(move || std::iter::from_fn(next).for_each(|task| task()))
    }
}

impl Drop for Workers {
    /// Waits for the tasks under way: a process that exits beneath a driver's compiler can crash.
    fn drop(&mut self) {
        self.open.0 = None;
        for thread in self.threads.drain(..).chain(self.outgrown.drain(..)) {
            let _ = thread.join();
        }
    }
}
