//! Live counts: how much of a buffer holds elements, as a word on the GPU says.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::buffer::Buffer;
use super::error::CallError;
use super::handle::Handle;
use super::lowering;
use super::resource::{Counter, Reference, WriteWatcher};

/// What stands for the count of a counter that anything may have written.
const UNKNOWN: u64 = u64::MAX;

impl Buffer {
    /// The one-word buffer that says how many elements were wanted, if this is an append output or
    /// is counted by one. No more than [`len`](Self::len) of them are live.
    ///
    /// Writing or clearing the whole buffer ends its count.
    #[inline]
    pub fn live_count(&self) -> Option<Buffer> {
        (!self.0.is_whole).then(|| self.counter())?
    }

    /// The same storage, seen without a live count.
    #[must_use]
    pub fn whole(&self) -> Buffer {
        Self(self.0.view(self.0.element.clone(), true))
    }

    /// The storage's counter, also through a [`whole`](Self::whole) view.
    #[inline]
    pub fn counter(&self) -> Option<Buffer> {
        let (word, _) = self.0.live_count()?;
        Some(Self(Handle::new(self.0.runtime.clone(), &word)))
    }

    /// Fails if the buffer or its counter is gone, or the count is of elements of another size.
    #[inline]
    pub fn check_counted(&self) -> Result<(), CallError> {
        self.0.check_alive()?;
        if !self.0.is_whole {
            self.0.counter_for(self.element().stride())?;
        }
        Ok(())
    }

    /// Has a count apply, and gives its counter: the one that the buffer had before, or else the one
    /// from `make`. The buffer owns its counter.
    pub fn start_count(
        &self,
        make: impl FnOnce() -> Result<Buffer, CallError>,
    ) -> Result<Buffer, CallError> {
        let stride = self.element().stride();
        let mut counter = self.0.counter.lock();
        let word = match counter.as_mut().filter(|counter| counter.word.is_alive()) {
            Some(counter) => {
                counter.stride = stride;
                Self(Handle::new(self.0.runtime.clone(), &counter.word))
            }
            None => {
                // Making a buffer takes the queue's lock, under which launches take this one.
                drop(counter);
                let made = make()?;
                made.0.check_runtime(self.0.runtime.as_ptr())?;
                *self.0.counter.lock() = Some(Counter {
                    word: Reference::new(&made.0.resource),
                    stride,
                    known: None,
                });
                made
            }
        };
        self.0.is_counted.store(true, Ordering::Release);
        Ok(word)
    }

    /// Has exactly the first `len` elements be live. Doing so again queues nothing.
    pub fn fix_count(
        &self,
        len: u64,
        make: impl FnOnce() -> Result<Buffer, CallError>,
    ) -> Result<(), CallError> {
        if len >= self.len() {
            self.end_count();
            return Ok(());
        }
        let word = self.start_count(make)?;
        let known = self.0.counter.lock().as_mut().map(|counter| {
            let (count, _) = counter.known.get_or_insert_with(|| watch_count(&word));
            count.clone()
        });
        if known.as_ref().map(|it| it.load(Ordering::Relaxed)) != Some(len) {
            word.write_u32(&[u32::try_from(len).unwrap_or(u32::MAX)], 0)?;
            known.inspect(|known| known.store(len, Ordering::Relaxed));
        }
        Ok(())
    }

    /// Has all of the buffer be live.
    #[inline]
    pub fn end_count(&self) {
        self.0.is_counted.store(false, Ordering::Release);
    }

    /// Stores the number of its live elements in a word of `to`, such as a draw's instance count.
    pub fn write_live_count(&self, to: &Buffer, word: u64) -> Result<(), CallError> {
        self.check_counted()?;
        let counter = self.live_count().ok_or_else(|| CallError::NotCounted {
            key: self.label().clone(),
        })?;
        counter.0.check_runtime(to.0.runtime.as_ptr())?;
        to.check_range("words", 4, word, 1)?;
        to.0.record(0, |queue| {
            counter.0.check_alive()?;
            to.0.note_write();
            lowering::clamp_count(queue, &counter.0, self.len(), &to.0, word as u32);
            Ok(())
        })
    }
}

/// A count of which nothing is known, now and again after each write to `word`.
fn watch_count(word: &Buffer) -> (Arc<AtomicU64>, Arc<WriteWatcher>) {
    let count = Arc::new(AtomicU64::new(UNKNOWN));
    let forgotten = count.clone();
    let watcher: Arc<WriteWatcher> = Arc::new(move || forgotten.store(UNKNOWN, Ordering::Relaxed));
    word.watch_writes(&watcher);
    (count, watcher)
}
