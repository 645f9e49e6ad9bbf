//! Data on its way back from the GPU.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use super::large::Download;
use super::pool::Chunk;
use super::read_data::{Contents, ReadData};
use super::readback_error::ReadbackError;
use crate::model::{Damage, LaunchError, Mark, Rows};

/// A read from the GPU, whose data arrives a frame or two after the earlier work has run.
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
    /// The read of the live count that cuts the data short, and the bytes of each element.
    count: OnceLock<(Readback, u32)>,
    /// The runtime's total, which includes `size` until this is drained or dropped.
    undrained: Arc<AtomicU64>,
}

impl Drop for Inner {
    fn drop(&mut self) {
        if !matches!(self.progress.get_mut(), Progress::Drained) {
            let size = self.size as u64;
            self.undrained.fetch_sub(size, Ordering::Relaxed);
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
    /// The data has not arrived.
    Pending,
    /// The data has arrived, and can be taken.
    Ready,
    /// The data will never arrive.
    Failed(ReadbackError),
    /// The data has been taken.
    Drained,
}

/// Which [failures](crate::Failure) keep [`Readback::take_with`] from giving data that they reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RefuseOn {
    /// Each unseen failure, as for [`Readback::take`].
    Unseen,
    /// Each unseen failure, for the counter of a buffer of this capacity. A count past the capacity
    /// tells of the overflow by itself, so that failure is seen and refuses nothing.
    UnseenExceptOverflow(u64),
    /// Each failure, seen or not, whose damage lasts. This suits data that is to be stored.
    Damage,
    /// No failure, and none is seen.
    Nothing,
}

impl RefuseOn {
    /// `arrived` holds the bytes of a small read.
    fn refuses(self, mark: &Mark, arrived: &[u8]) -> bool {
        let failure = &mark.failure;
        if let LaunchError::Overflow { capacity, .. } = *failure.reason.error()
            && self == Self::UnseenExceptOverflow(capacity)
            && let Some(&count) = arrived.first_chunk()
            && u64::from(u32::from_le_bytes(count)) > capacity
        {
            failure.see();
        }
        match self {
            Self::Unseen | Self::UnseenExceptOverflow(_) => !failure.is_seen(),
            Self::Damage => mark.damage > Damage::Overwritten,
            Self::Nothing => false,
        }
    }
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
            count: OnceLock::new(),
            undrained,
        });
        let sender = ReadbackSender(Arc::new(Promise(Arc::downgrade(&inner))));
        (Self(inner), sender)
    }

    /// Has the read give only as many elements of `stride` bytes as `count` brings.
    pub(crate) fn cut_short(&self, count: Readback, stride: u32) {
        self.0.count.get_or_init(|| (count, stride));
    }

    /// How many bytes the read gives. Until a live count has arrived, that is all the buffer's.
    pub fn size(&self) -> u64 {
        let live = self.0.count.get().and_then(|(count, stride)| {
            let Progress::Ready(arrived) = &*count.0.progress.lock() else {
                return None;
            };
            let count = u32::from_le_bytes(*arrived.copied.first_chunk()?);
            Some(u64::from(count) * u64::from(*stride))
        });
        live.unwrap_or(u64::MAX).min(self.0.size as u64)
    }

    /// Whether the read gives only as many elements as a live count says.
    pub fn follows_count(&self) -> bool {
        self.count().is_some()
    }

    fn count(&self) -> Option<&Readback> {
        self.0.count.get().map(|(count, _)| count)
    }

    /// Where the read stands. The failure that left an output unfilled is then
    /// [seen](crate::Failure).
    pub fn state(&self) -> ReadbackState {
        let state = self.peek_state();
        if let ReadbackState::Failed(error) = &state {
            self.see_refusal(error);
        }
        state
    }

    /// The read's [`state`](Self::state), for a caller that passes no reason on: no failure is
    /// seen.
    pub fn peek_state(&self) -> ReadbackState {
        match &*self.0.progress.lock() {
            Progress::Arriving { .. } => ReadbackState::Pending,
            Progress::Ready(_) => self.count().map_or(ReadbackState::Ready, Self::peek_state),
            Progress::Failed(error) => ReadbackState::Failed(error.clone()),
            Progress::Drained => ReadbackState::Drained,
        }
    }

    /// Whether there is data to take.
    pub fn is_ready(&self) -> bool {
        self.peek_state() == ReadbackState::Ready
    }

    /// Takes the data, once. `None` means that the data has not arrived yet.
    ///
    /// # Errors
    ///
    /// The read failed, or was drained before. Or an unseen [`Failure`](crate::Failure) had reached
    /// the resource: that failure is now seen, and the data stays for the next call.
    pub fn take(&self) -> Result<Option<ReadData>, ReadbackError> {
        self.take_with(RefuseOn::Unseen)
    }

    /// Takes the data as [`take`](Self::take) does, with a choice of the failures that refuse it.
    ///
    /// # Errors
    ///
    /// The read failed or was drained before, or such a failure had reached the resource.
    pub fn take_with(&self, refuse_on: RefuseOn) -> Result<Option<ReadData>, ReadbackError> {
        let Some(Arrived { mut copied, staged }) = self.drain(refuse_on)? else {
            return Ok(None);
        };
        if !staged.is_empty() {
            copied = vec![0; self.size() as usize];
            self.unstage(staged, &mut copied)?;
        }
        copied.truncate(self.size() as usize);
        Ok(Some(ReadData {
            contents: self.0.contents.clone(),
            bytes: copied,
            written_as_integers: self.0.written_as_integers.get().cloned(),
        }))
    }

    /// Takes the data, once, into the start of `into`, and gives its size. `None` means that the
    /// data has not arrived yet. For a large read this is the only copy that the CPU makes, and
    /// much faster than [`take`](Self::take), which needs fresh memory.
    ///
    /// # Errors
    ///
    /// As for [`take`](Self::take). Or `into` is too short, and the data stays.
    pub fn copy_to(&self, into: &mut [u8]) -> Result<Option<u64>, ReadbackError> {
        // The state comes first, so that the size of a read that is ready is its last.
        let is_pending = self.peek_state() == ReadbackState::Pending;
        if is_pending && self.follows_count() {
            return Ok(None);
        }
        let (size, room) = (self.size(), into.len() as u64);
        let no_room = ReadbackError::NoRoom { size, room };
        let into = into.get_mut(..size as usize).ok_or(no_room)?;
        let Some(Arrived { copied, staged }) = self.drain(RefuseOn::Unseen)? else {
            return Ok(None);
        };
        if staged.is_empty() {
            into.copy_from_slice(&copied[..into.len()]);
        } else {
            self.unstage(staged, into)?;
        }
        Ok(Some(size))
    }

    /// Copies a large read out. If the device was lost since the data arrived, the read has failed
    /// after all.
    fn unstage(&self, staged: Download, into: &mut [u8]) -> Result<(), ReadbackError> {
        let copied = staged.copy_to(into).map_err(ReadbackError::device);
        copied.inspect_err(|error| {
            self.0
                .undrained
                .fetch_add(self.0.size as u64, Ordering::Relaxed);
            *self.0.progress.lock() = Progress::Failed(error.clone());
        })
    }

    fn drain(&self, refuse_on: RefuseOn) -> Result<Option<Arrived>, ReadbackError> {
        let mut progress = self.0.progress.lock();
        let arrived = match &mut *progress {
            Progress::Arriving { .. } => return Ok(None),
            Progress::Failed(error) => {
                self.see_refusal(error);
                return Err(error.clone());
            }
            Progress::Drained => return Err(ReadbackError::Drained),
            Progress::Ready(arrived) => {
                // The elements go first, so that a failure is told under their key.
                self.check_marks(|mark| refuse_on.refuses(mark, &arrived.copied))?;
                if let Some(count) = self.count() {
                    match count.state() {
                        ReadbackState::Pending => return Ok(None),
                        ReadbackState::Failed(error) => return Err(error),
                        _ => count.check_marks(|mark| refuse_on.refuses(mark, &[]))?,
                    }
                }
                std::mem::take(arrived)
            }
        };
        *progress = Progress::Drained;
        self.0
            .undrained
            .fetch_sub(self.0.size as u64, Ordering::Relaxed);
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
            let alike = all.filter(|other| other.is_like(origin, &failure.reason));
            alike.for_each(|other| other.see());
        }
        Err(ReadbackError::Marked {
            key: key.clone(),
            failure: failure.to_string().into(),
        })
    }

    /// Notes that the caller is about to have `error`.
    fn see_refusal(&self, error: &ReadbackError) {
        if let (ReadbackError::Unfilled(_), [(_, mark), ..]) = (error, &self.0.marks.lock()[..]) {
            mark.failure.see();
        }
        self.count().inspect(|count| count.see_refusal(error));
    }
}

/// The render side's end of a read. When the last clone goes before the data has, the read fails
/// instead of staying pending for ever.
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

    /// Leaves the reader a mapped chunk that begins with the `rows` at `offset`.
    pub(crate) fn hand_over(&self, chunk: Chunk, offset: usize, rows: Rows) {
        self.receive(rows.bytes() as usize, |arrived, _| {
            arrived.staged.add(chunk, offset, rows)
        });
    }

    /// Lets `store` add `size` bytes, if anyone still waits. `store` is told the size of the whole
    /// read.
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
