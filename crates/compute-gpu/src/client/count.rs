//! Live counts: how much of a buffer holds elements, as a word on the GPU says.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;

use super::handle::Handle;
use super::resource::WriteWatcher;
use super::{Buffer, CallError, unaligned};

/// A buffer's live count.
#[derive(Default)]
pub(super) struct LiveCount {
    /// Whether the count applies. Every dispatch asks, so this takes no lock.
    applies: AtomicBool,
    /// Stays when the count ends, so that a handle of the counter follows the buffer's next count.
    counter: Mutex<Option<Counter>>,
}

struct Counter {
    word: Arc<Handle>,
    /// The bytes of the elements that are counted.
    stride: u32,
    fixed: Option<Fixed>,
}

/// What a counter is known to hold.
struct Fixed {
    /// [`UNKNOWN`] once anything else may have written the counter.
    count: Arc<AtomicU64>,
    _watcher: Arc<WriteWatcher>,
}

const UNKNOWN: u64 = u64::MAX;

impl LiveCount {
    #[inline]
    pub(super) fn applies(&self) -> bool {
        self.applies.load(Ordering::Acquire)
    }

    /// The counter, if the count applies, and the stride of the elements that it counts.
    #[inline]
    pub(super) fn get(&self) -> Option<(Arc<Handle>, u32)> {
        let counter = self.applies().then(|| self.counter.lock())?;
        counter.as_ref().map(|it| (it.word.clone(), it.stride))
    }

    #[inline]
    pub(super) fn end(&self) {
        self.applies.store(false, Ordering::Release);
    }

    /// Ends the count, and gives up the counter.
    pub(super) fn take(&self) -> Option<Arc<Handle>> {
        self.end();
        self.counter.lock().take().map(|counter| counter.word)
    }

    /// The counter, for elements of this stride.
    pub(super) fn for_stride(
        &self,
        key: &Arc<str>,
        stride: u32,
    ) -> Result<Option<Arc<Handle>>, CallError> {
        match self.get() {
            Some((_, counted)) if counted != stride => Err(CallError::CountStride {
                key: key.clone(),
                counted,
                stride,
            }),
            counter => Ok(counter.map(|(word, _)| word)),
        }
    }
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

    /// The same storage, seen without a live count.
    #[must_use]
    pub fn whole(&self) -> Buffer {
        Self(Handle::view(&self.0.resource, self.0.element.clone(), true))
    }

    /// The storage's counter, also through a [`whole`](Self::whole) view.
    #[inline]
    #[doc(hidden)]
    pub fn counter(&self) -> Option<Buffer> {
        self.0.count.get().map(|(word, _)| Self(word))
    }

    /// Fails if the buffer or its counter is gone, or the count is of elements of another size.
    #[inline]
    #[doc(hidden)]
    pub fn check_counted(&self) -> Result<(), CallError> {
        self.0.check_alive()?;
        if self.0.is_whole || !self.0.count.applies() {
            return Ok(());
        }
        let counter = (self.0.count).for_stride(self.label(), self.element().stride())?;
        counter.map_or(Ok(()), |counter| counter.check_alive())
    }

    /// Has a count apply, and gives its counter: the one that the buffer had before, or else the one
    /// from `make`. The buffer owns its counter.
    #[doc(hidden)]
    pub fn start_count(
        &self,
        make: impl FnOnce() -> Result<Buffer, CallError>,
    ) -> Result<Buffer, CallError> {
        let (count, stride) = (&self.0.count, self.element().stride());
        let known = (count.counter.lock().as_mut())
            .filter(|counter| counter.word.is_alive())
            .map(|counter| {
                counter.stride = stride;
                counter.word.clone()
            });
        let word = match known {
            Some(word) => word,
            None => {
                let word = make()?.0;
                *count.counter.lock() = Some(Counter {
                    word: word.clone(),
                    stride,
                    fixed: None,
                });
                word
            }
        };
        count.applies.store(true, Ordering::Release);
        Ok(Self(word))
    }

    /// Has exactly the first `len` elements be live. Doing so again queues nothing.
    #[doc(hidden)]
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
        let known = self.0.count.counter.lock().as_mut().map(|counter| {
            let fixed = counter.fixed.get_or_insert_with(|| Fixed::watching(&word));
            fixed.count.clone()
        });
        if known.as_ref().map(|it| it.load(Ordering::Relaxed)) != Some(len) {
            word.write_u32(&[u32::try_from(len).unwrap_or(u32::MAX)], 0)?;
            known.inspect(|known| known.store(len, Ordering::Relaxed));
        }
        Ok(())
    }

    /// Has all of the buffer be live.
    #[inline]
    #[doc(hidden)]
    pub fn end_count(&self) {
        self.0.count.end();
    }

    /// Stores the number of its live elements in a word of `to`, such as a draw's instance count.
    #[doc(hidden)]
    pub fn write_live_count(&self, to: &Buffer, word: u64) -> Result<(), CallError> {
        self.check_counted()?;
        let counter = self.live_count().ok_or_else(|| CallError::NotCounted {
            key: self.label().clone(),
        })?;
        counter.0.check_runtime(to.0.runtime())?;
        to.check_range("words", 4, word, 1)?;
        to.0.record(0, |recorder| {
            counter.0.check_alive()?;
            to.0.note_write();
            unaligned::clamp_count(recorder, &counter.0, self.len(), &to.0, word as u32);
            Ok(())
        })
    }
}

impl Fixed {
    fn watching(word: &Buffer) -> Self {
        let count = Arc::new(AtomicU64::new(UNKNOWN));
        let forgotten = count.clone();
        let watcher: Arc<WriteWatcher> =
            Arc::new(move || forgotten.store(UNKNOWN, Ordering::Relaxed));
        word.watch_writes(&watcher);
        Self {
            count,
            _watcher: watcher,
        }
    }
}
