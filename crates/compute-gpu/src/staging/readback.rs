//! Data on its way back from the GPU.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use super::large::Download;
use super::pool::Chunk;
use super::read_data::{Contents, ReadData};
use super::readback_error::ReadbackError;
use crate::model::{Damage, LaunchError, Mark};

/// A read that was asked for. It arrives a frame or two after the work before it has run.
#[derive(Clone)]
pub struct Readback(Arc<Inner>);

impl std::fmt::Debug for Readback {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Readback").finish_non_exhaustive()
    }
}

struct Inner {
    contents: Contents,
    size: usize,
    progress: Mutex<Progress>,
    /// The failures that had reached the resource, each with its key. Complete once the data is there.
    marks: Mutex<Vec<(Arc<str>, Mark)>>,
    /// The key of a buffer of floats that a shader may have filled with integers.
    written_as_integers: OnceLock<Arc<str>>,
    /// The runtime's total, which includes `size` until this is drained or dropped.
    undrained: Arc<AtomicU64>,
}

impl Drop for Inner {
    fn drop(&mut self) {
        if !matches!(self.progress.get_mut(), Progress::Drained) {
            self.undrained
                .fetch_sub(self.size as u64, Ordering::Relaxed);
        }
    }
}

enum Progress {
    /// Large reads arrive in pieces.
    Arriving {
        arrived: Arrived,
        missing: usize,
    },
    Ready(Arrived),
    Failed(ReadbackError),
    Drained,
}

/// All of a read comes one way: copied out of a shared chunk, or left in chunks of its own.
#[derive(Default)]
struct Arrived {
    copied: Vec<u8>,
    staged: Download,
}

/// Where a [`Readback`] stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadbackState {
    /// It has not arrived.
    Pending,
    /// It has arrived, and can be taken.
    Ready,
    /// It will never arrive.
    Failed(ReadbackError),
    /// It has been taken.
    Drained,
}

impl Readback {
    pub(crate) fn new(
        contents: Contents,
        size: u64,
        undrained: Arc<AtomicU64>,
    ) -> (Self, ReadbackSender) {
        undrained.fetch_add(size, Ordering::Relaxed);
        let size = size as usize;
        let progress = Mutex::new(Progress::Arriving {
            arrived: Arrived::default(),
            missing: size,
        });
        let inner = Arc::new(Inner {
            contents,
            size,
            progress,
            marks: Mutex::default(),
            written_as_integers: OnceLock::new(),
            undrained,
        });
        let sender = ReadbackSender(Arc::new(Promise(Arc::downgrade(&inner))));
        (Self(inner), sender)
    }

    /// How many bytes were asked for.
    pub fn size(&self) -> u64 {
        self.0.size as u64
    }

    /// Where it stands.
    pub fn state(&self) -> ReadbackState {
        let state = self.peek_state();
        if let ReadbackState::Failed(error) = &state {
            self.see_refusal(error);
        }
        state
    }

    /// The [`state`](Self::state), for a caller that shows content no reason.
    pub fn peek_state(&self) -> ReadbackState {
        match &*self.0.progress.lock() {
            Progress::Arriving { .. } => ReadbackState::Pending,
            Progress::Ready(_) => ReadbackState::Ready,
            Progress::Failed(error) => ReadbackState::Failed(error.clone()),
            Progress::Drained => ReadbackState::Drained,
        }
    }

    /// Whether there is data to take.
    pub fn is_ready(&self) -> bool {
        self.peek_state() == ReadbackState::Ready
    }

    /// Takes the data, once. `None` means that it has not arrived yet.
    ///
    /// # Errors
    ///
    /// The read failed, or was drained before. Or an unseen [`Failure`](crate::Failure) had reached
    /// the resource: that failure is now seen, and the data stays for the next call.
    pub fn take(&self) -> Result<Option<ReadData>, ReadbackError> {
        self.take_unless(is_unseen)
    }

    /// Takes data that is to be stored, and so must owe nothing to a failure, seen or not.
    pub fn take_unmarked(&self) -> Result<Option<ReadData>, ReadbackError> {
        self.take_unless(|mark, _| mark.damage > Damage::Overwritten)
    }

    /// Takes the data whatever has failed, for a caller that shows content no reason.
    pub fn take_as_is(&self) -> Result<Option<ReadData>, ReadbackError> {
        self.take_unless(|_, _| false)
    }

    /// Takes the word of a counter. One past `capacity` tells of the overflow, which is then seen.
    pub fn take_count(&self, capacity: u64) -> Result<Option<ReadData>, ReadbackError> {
        self.take_unless(|mark, arrived| {
            let wanted = arrived.first_chunk().copied().map(u32::from_le_bytes);
            if wanted.is_some_and(|wanted| u64::from(wanted) > capacity)
                && matches!(
                    *mark.failure.reason.error(),
                    LaunchError::Overflow { capacity: passed, .. } if passed == capacity
                )
            {
                mark.failure.see();
            }
            is_unseen(mark, arrived)
        })
    }

    fn take_unless(
        &self,
        refuses: impl Fn(&Mark, &[u8]) -> bool,
    ) -> Result<Option<ReadData>, ReadbackError> {
        let Some(Arrived { mut copied, staged }) = self.drain(refuses)? else {
            return Ok(None);
        };
        if !staged.is_empty() {
            copied = vec![0; self.0.size];
            self.unstage(staged, &mut copied)?;
        }
        Ok(Some(ReadData {
            contents: self.0.contents.clone(),
            bytes: copied,
            written_as_integers: self.0.written_as_integers.get().cloned(),
        }))
    }

    /// Takes the data, once, into the first [`size`](Self::size) bytes of `into`. False means that
    /// it has not arrived yet. For a large read this is the only copy that the CPU makes, and much
    /// faster than [`take`](Self::take), which needs fresh memory.
    ///
    /// It fails as [`take`](Self::take) does. It also fails if `into` is too short, and the data stays.
    pub fn copy_to(&self, into: &mut [u8]) -> Result<bool, ReadbackError> {
        let (size, room) = (self.size(), into.len() as u64);
        let into = (into.get_mut(..self.0.size)).ok_or(ReadbackError::NoRoom { size, room })?;
        let Some(Arrived { copied, staged }) = self.drain(is_unseen)? else {
            return Ok(false);
        };
        if staged.is_empty() {
            into.copy_from_slice(&copied);
        } else {
            self.unstage(staged, into)?;
        }
        Ok(true)
    }

    /// If the device has been lost since the data arrived, the read has failed after all.
    fn unstage(&self, staged: Download, into: &mut [u8]) -> Result<(), ReadbackError> {
        let copied = staged.copy_to(into).map_err(ReadbackError::device);
        copied.inspect_err(|error| {
            self.0.undrained.fetch_add(self.size(), Ordering::Relaxed);
            *self.0.progress.lock() = Progress::Failed(error.clone());
        })
    }

    /// `refuses` is given each mark, and the bytes of a small read.
    fn drain(
        &self,
        refuses: impl Fn(&Mark, &[u8]) -> bool,
    ) -> Result<Option<Arrived>, ReadbackError> {
        let mut progress = self.0.progress.lock();
        let arrived = match &mut *progress {
            Progress::Arriving { .. } => return Ok(None),
            Progress::Failed(error) => {
                self.see_refusal(error);
                return Err(error.clone());
            }
            Progress::Drained => return Err(ReadbackError::Drained),
            Progress::Ready(arrived) => {
                self.check_marks(|mark| refuses(mark, &arrived.copied))?;
                std::mem::take(arrived)
            }
        };
        *progress = Progress::Drained;
        self.0.undrained.fetch_sub(self.size(), Ordering::Relaxed);
        Ok(Some(arrived))
    }

    /// Fails with the oldest failure that `refuses`, an unseen one first, which is then seen.
    fn check_marks(&self, refuses: impl Fn(&Mark) -> bool) -> Result<(), ReadbackError> {
        let marks = self.0.marks.lock();
        let refusing = marks.iter().filter(|(_, mark)| refuses(mark));
        let first = refusing.min_by_key(|(_, it)| (it.failure.is_seen(), it.failure.frame()));
        let Some((key, Mark { failure, .. })) = first else {
            return Ok(());
        };
        failure.see();
        if let Some(origin) = &failure.origin {
            let all = marks.iter().map(|(_, mark)| &mark.failure);
            (all.filter(|other| other.is_like(origin, &failure.reason))).for_each(|it| it.see());
        }
        Err(ReadbackError::Marked {
            key: key.clone(),
            failure: failure.to_string().into(),
        })
    }

    /// Notes that the caller is about to have `error`.
    fn see_refusal(&self, error: &ReadbackError) {
        if matches!(error, ReadbackError::Unfilled(_)) {
            (self.0.marks.lock().first()).inspect(|(_, mark)| mark.failure.see());
        }
    }
}

fn is_unseen(mark: &Mark, _: &[u8]) -> bool {
    !mark.failure.is_seen()
}

/// The render side's end. When the last clone goes before the data has, the read fails instead of
/// staying pending for ever.
#[derive(Clone)]
pub(crate) struct ReadbackSender(Arc<Promise>);

struct Promise(Weak<Inner>);

impl ReadbackSender {
    pub(crate) fn deliver(&self, offset: usize, piece: &[u8]) {
        self.receive(piece.len(), |Arrived { copied, .. }, whole| {
            copied.reserve_exact(whole - copied.len());
            if offset < copied.len() {
                copied[offset..][..piece.len()].copy_from_slice(piece);
            } else {
                copied.resize(offset, 0);
                copied.extend_from_slice(piece);
            }
        });
    }

    /// Leaves the reader a mapped chunk that begins with the `size` bytes at `offset`.
    pub(crate) fn hand_over(&self, chunk: Chunk, offset: usize, size: usize) {
        self.receive(size, |arrived, _| arrived.staged.add(chunk, offset, size));
    }

    /// Lets `store` add `size` bytes, if anyone still waits. It is told the size of the whole read.
    fn receive(&self, size: usize, store: impl FnOnce(&mut Arrived, usize)) {
        let Some(inner) = self.0.0.upgrade() else {
            return;
        };
        let mut progress = inner.progress.lock();
        let Progress::Arriving { arrived, missing } = &mut *progress else {
            return;
        };
        store(arrived, inner.size);
        *missing -= size;
        if *missing == 0 {
            *progress = Progress::Ready(std::mem::take(arrived));
        }
    }

    /// Keeps the read from being ready until a [`resume`](Self::resume).
    pub(crate) fn defer(&self) {
        if let Some(inner) = self.0.0.upgrade()
            && let Progress::Arriving { missing, .. } = &mut *inner.progress.lock()
        {
            *missing += 1;
        }
    }

    pub(crate) fn resume(&self) {
        self.receive(1, |_, _| {});
    }

    /// Says which failures had reached the resource with this key.
    pub(crate) fn mark(&self, key: &Arc<str>, marks: &[Mark]) {
        if let Some(inner) = self.0.0.upgrade() {
            let keyed = marks.iter().map(|mark| (key.clone(), mark.clone()));
            inner.marks.lock().extend(keyed);
        }
    }

    /// Says that the buffer of floats with this key may hold integers.
    pub(crate) fn expect_integers(&self, key: &Arc<str>) {
        if let Some(inner) = self.0.0.upgrade() {
            inner.written_as_integers.get_or_init(|| key.clone());
        }
    }

    /// Fails the read of an output that was never filled.
    pub(crate) fn refuse(&self, key: &Arc<str>, mark: &Mark) {
        self.mark(key, std::slice::from_ref(mark));
        let reason = format!("'{key}' holds no result, because {}", mark.failure);
        self.fail(ReadbackError::Unfilled(reason.into()));
    }

    pub(crate) fn fail(&self, error: ReadbackError) {
        self.0.fail(error);
    }
}

impl Promise {
    fn fail(&self, error: ReadbackError) {
        let Some(inner) = self.0.upgrade() else {
            return;
        };
        let mut progress = inner.progress.lock();
        if matches!(*progress, Progress::Arriving { .. }) {
            *progress = Progress::Failed(error);
        }
    }
}

impl Drop for Promise {
    fn drop(&mut self) {
        self.fail(ReadbackError::Abandoned);
    }
}
