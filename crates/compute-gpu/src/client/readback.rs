//! Data on its way back from the GPU.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use compute_schema::TextureFormat;
use parking_lot::Mutex;

use crate::ElementType;

/// A read that was asked for. It arrives a frame or two after the work before it has run.
#[derive(Clone)]
pub struct Readback(Arc<Inner>);

struct Inner {
    contents: Contents,
    size: usize,
    progress: Mutex<Progress>,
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

/// What the bytes of a read are.
#[derive(Clone, Debug)]
pub(crate) enum Contents {
    Elements(ElementType),
    Texels(TextureFormat),
}

enum Progress {
    /// Large reads arrive in pieces.
    Arriving {
        bytes: Vec<u8>,
        missing: usize,
    },
    Ready(Vec<u8>),
    Failed(ReadbackError),
    Drained,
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

/// Why a [`Readback`] has no data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ReadbackError {
    #[error("the device has no memory for '{key}': {reason}")]
    Unallocated { key: Arc<str>, reason: Arc<str> },
    #[error("the device failed during the read: {0}")]
    Device(Arc<str>),
    #[error("the run that was to fill it failed: {0}")]
    Spoiled(Arc<str>),
    #[error("the read was never submitted to the GPU")]
    Abandoned,
    #[error("the readback was already drained")]
    Drained,
}

/// What a [`Readback`] brought.
#[derive(Clone, Debug)]
pub struct ReadData {
    contents: Contents,
    bytes: Vec<u8>,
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
            bytes: Vec::new(),
            missing: size,
        });
        let inner = Arc::new(Inner {
            contents,
            size,
            progress,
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
        match &*self.0.progress.lock() {
            Progress::Arriving { .. } => ReadbackState::Pending,
            Progress::Ready(_) => ReadbackState::Ready,
            Progress::Failed(error) => ReadbackState::Failed(error.clone()),
            Progress::Drained => ReadbackState::Drained,
        }
    }

    /// Whether there is data to take.
    pub fn is_ready(&self) -> bool {
        self.state() == ReadbackState::Ready
    }

    /// Takes the data, once. `None` means that it has not arrived yet.
    pub fn take(&self) -> Result<Option<ReadData>, ReadbackError> {
        let mut progress = self.0.progress.lock();
        let bytes = match &mut *progress {
            Progress::Arriving { .. } => return Ok(None),
            Progress::Failed(error) => return Err(error.clone()),
            Progress::Drained => return Err(ReadbackError::Drained),
            Progress::Ready(bytes) => std::mem::take(bytes),
        };
        *progress = Progress::Drained;
        self.0
            .undrained
            .fetch_sub(self.0.size as u64, Ordering::Relaxed);
        Ok(Some(ReadData {
            contents: self.0.contents.clone(),
            bytes,
        }))
    }
}

impl ReadData {
    /// The type of the elements, if a buffer was read.
    pub fn element(&self) -> Option<&ElementType> {
        match &self.contents {
            Contents::Elements(element) => Some(element),
            Contents::Texels(_) => None,
        }
    }

    /// Takes the bytes.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The bytes as the GPU holds them, padding included.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The length of [`numbers`](Self::numbers).
    pub fn number_count(&self) -> usize {
        match &self.contents {
            Contents::Elements(element) => {
                self.bytes.len() / element.stride() as usize * element.numbers() as usize
            }
            Contents::Texels(format) => {
                self.bytes.len() / crate::texel::channel_bytes(*format) as usize
            }
        }
    }

    /// Every number of every element, without padding; or every channel of every texel, with 8-bit
    /// ones from 0 to 1.
    pub fn numbers(&self) -> Vec<f64> {
        match &self.contents {
            Contents::Elements(element) => element.decode(&self.bytes),
            Contents::Texels(format) => crate::texel::decode(*format, &self.bytes),
        }
    }

    /// The bytes seen as `T`s. A last, partial `T` is filled with zeros.
    pub fn to_vec<T: bytemuck::Pod>(&self) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.bytes)
    }
}

/// The render side's end. When the last clone goes before the data has, the read fails instead of
/// staying pending for ever.
#[derive(Clone)]
pub(crate) struct ReadbackSender(Arc<Promise>);

struct Promise(Weak<Inner>);

impl ReadbackSender {
    pub(crate) fn deliver(&self, offset: usize, piece: &[u8]) {
        let Some(inner) = self.0.0.upgrade() else {
            return;
        };
        let mut progress = inner.progress.lock();
        let Progress::Arriving { bytes, missing } = &mut *progress else {
            return;
        };
        bytes.reserve_exact(inner.size - bytes.len());
        if offset < bytes.len() {
            bytes[offset..][..piece.len()].copy_from_slice(piece);
        } else {
            bytes.resize(offset, 0);
            bytes.extend_from_slice(piece);
        }
        *missing -= piece.len();
        if *missing == 0 {
            *progress = Progress::Ready(std::mem::take(bytes));
        }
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
