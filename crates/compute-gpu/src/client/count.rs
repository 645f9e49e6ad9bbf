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

/// What stands for a count that only the GPU knows is a number of its own, from here on.
const FIRST_ORIGIN: u64 = 1 << 63;

static NEXT_ORIGIN: AtomicU64 = AtomicU64::new(FIRST_ORIGIN);

/// How many of a buffer's elements are live. Two that are equal are equal on the GPU too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiveLen {
    /// This many.
    Known(u64),
    /// As many as a count on the GPU says.
    Counted {
        /// The most that it can be.
        capacity: u64,
        /// A number that the count shares with its copies, until one of them is written.
        origin: u64,
    },
}

impl Buffer {
    /// The one-word buffer that says how many elements were wanted, if this is an append output or
    /// is counted by one. No more than [`len`](Self::len) of them are live.
    ///
    /// Writing or clearing the whole buffer ends its count.
    #[inline]
    pub fn live_count(&self) -> Option<Buffer> {
        (!self.0.is_whole).then(|| self.counter())?
    }

    /// A view of the buffer without its live count.
    #[must_use]
    pub fn whole(&self) -> Buffer {
        Self(self.0.view(self.0.element.clone(), true))
    }

    /// The buffer's [`live_count`](Self::live_count), which a [`whole`](Self::whole) view does not
    /// hide here.
    #[inline]
    pub fn counter(&self) -> Option<Buffer> {
        let (word, _) = self.0.live_count()?;
        Some(Self(Handle::new(self.0.runtime.clone(), &word)))
    }

    /// Checks that a launch can read the buffer's live elements.
    ///
    /// # Errors
    ///
    /// The buffer or its counter is gone, or the count is of elements of another size.
    #[inline]
    pub fn check_counted(&self) -> Result<(), CallError> {
        self.0.check_alive()?;
        if !self.0.is_whole {
            self.0.counter_for(self.element().stride())?;
        }
        Ok(())
    }

    /// Gives the buffer a live count, and returns the counter: the one that the buffer had before,
    /// or else a new one from `make`. The buffer owns its counter.
    ///
    /// # Errors
    ///
    /// `make` fails, or gives a buffer of another runtime.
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

    /// Makes exactly the first `len` elements live. Repeating the call queues nothing.
    ///
    /// # Errors
    ///
    /// As for [`start_count`](Self::start_count), or the queue is full.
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
        let known = self.known_count(&word);
        if known.as_ref().map(|it| it.load(Ordering::Relaxed)) != Some(len) {
            word.write_u32(&[u32::try_from(len).unwrap_or(u32::MAX)], 0)?;
            known.inspect(|known| known.store(len, Ordering::Relaxed));
        }
        Ok(())
    }

    /// How many of the buffer's elements are live, as far as the calls so far can tell.
    #[inline]
    pub fn live_len(&self) -> LiveLen {
        let capacity = self.len();
        match self.count_or_origin() {
            None => LiveLen::Known(capacity),
            Some(origin @ FIRST_ORIGIN..) => LiveLen::Counted { capacity, origin },
            Some(count) => LiveLen::Known(count.min(capacity)),
        }
    }

    /// Notes that the buffer's counter has just been given the count of `source`.
    pub fn note_count_of(&self, source: &Buffer) {
        let known = self.counter().and_then(|word| self.known_count(&word));
        if let (Some(known), Some(count)) = (known, source.count_or_origin()) {
            known.store(count, Ordering::Relaxed);
        }
    }

    #[inline]
    fn count_or_origin(&self) -> Option<u64> {
        let known = self.known_count(&self.live_count()?)?;
        if known.load(Ordering::Relaxed) == UNKNOWN {
            known.store(
                NEXT_ORIGIN.fetch_add(1, Ordering::Relaxed),
                Ordering::Relaxed,
            );
        }
        Some(known.load(Ordering::Relaxed))
    }

    /// What the buffer's counter, `word`, is known to hold.
    fn known_count(&self, word: &Buffer) -> Option<Arc<AtomicU64>> {
        let mut counter = self.0.counter.lock();
        let (count, _) = counter
            .as_mut()?
            .known
            .get_or_insert_with(|| watch_count(word));
        Some(count.clone())
    }

    /// Ends the buffer's live count, so that every element is live.
    #[inline]
    pub fn end_count(&self) {
        self.0.is_counted.store(false, Ordering::Release);
    }

    /// Stores the number of the buffer's live elements in a word of `to`, such as a draw's instance
    /// count.
    ///
    /// # Errors
    ///
    /// The buffer has no [usable](Self::check_counted) live count, or `to` cannot take the word.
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

/// Makes a cached count that is [`UNKNOWN`] at first, and again after each write to `word`.
fn watch_count(word: &Buffer) -> (Arc<AtomicU64>, Arc<WriteWatcher>) {
    let count = Arc::new(AtomicU64::new(UNKNOWN));
    let forgotten = count.clone();
    let watcher: Arc<WriteWatcher> = Arc::new(move || forgotten.store(UNKNOWN, Ordering::Relaxed));
    word.watch_writes(&watcher);
    (count, watcher)
}
