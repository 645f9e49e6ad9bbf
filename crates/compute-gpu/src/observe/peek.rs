//! Copies of resources for a tool that only looks.

use std::sync::Arc;
use std::time::Duration;

use compute_schema::TextureFormat;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TryRecvError};
use parking_lot::Mutex;

use crate::device::IS_BROWSER;
use crate::model::{GpuError, ResourceId, TextureDesc};

/// The peeks that may wait for one frame.
const WAITING_PEEKS: usize = 16;

/// Why a resource cannot be looked at.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum PeekError {
    #[error("no live resource has the key '{0}'")]
    Absent(Arc<str>),
    #[error("'{key}' cannot be shown: {reason}")]
    Unreadable { key: Arc<str>, reason: String },
    #[error("'{key}' has {available} {unit}, so there is none at {asked}")]
    OutOfRange {
        key: Arc<str>,
        unit: &'static str,
        asked: u64,
        available: u64,
    },
    #[error("{WAITING_PEEKS} previews are already waiting for the next frame")]
    Busy,
    #[error("the device failed during the read: {0}")]
    Device(GpuError),
    #[error("the read was never submitted to the GPU")]
    Abandoned,
}

/// A copy of part of a resource, as the next frame leaves the resource. Dropping the peek cancels
/// the copy.
#[derive(Debug)]
pub struct Peek {
    /// Several buffers, for more rows than one should hold.
    pub(crate) staging: Arc<Vec<wgpu::Buffer>>,
    /// The frame that made the copy.
    pub(crate) arrival: Receiver<Result<u64, PeekError>>,
}

/// A [`Peek`] at a rectangle of a texture.
#[derive(Debug)]
pub struct TexturePeek {
    pub(crate) peek: Peek,
    /// The rectangle's size and format.
    pub(crate) desc: TextureDesc,
    pub(crate) extent: [u32; 3],
}

impl Peek {
    /// Waits up to `timeout`, which may be zero, for the copy. Then shows `read` the bytes, in one
    /// piece for a buffer, and gives the frame. That happens once, on the caller's thread. In a
    /// browser the call never waits.
    ///
    /// # Errors
    ///
    /// The resource went before the copy, the device failed, or the copy was taken before.
    pub fn take(
        &self,
        timeout: Duration,
        mut read: impl FnMut(&[u8]),
    ) -> Result<Option<u64>, PeekError> {
        let arrival = match self.arrival.try_recv() {
            Err(TryRecvError::Empty) if IS_BROWSER => return Ok(None),
            Err(TryRecvError::Empty) => self.arrival.recv_timeout(timeout),
            arrival => arrival.or(Err(RecvTimeoutError::Disconnected)),
        };
        let frame = match arrival {
            Ok(outcome) => outcome?,
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(RecvTimeoutError::Disconnected) => return Err(PeekError::Abandoned),
        };
        for buffer in self.staging.iter() {
            let staged = buffer.get_mapped_range(..);
            read(&staged.map_err(|error| PeekError::Device(GpuError::refused(error)))?);
        }
        Ok(Some(frame))
    }
}

impl TexturePeek {
    /// The width and height of the rectangle.
    pub fn size(&self) -> [u32; 2] {
        [self.desc.extent[0], self.desc.extent[1]]
    }

    /// The width, the height, and the depth or the layers of the whole mip level.
    pub fn extent(&self) -> [u32; 3] {
        self.extent
    }

    /// The format of the texture.
    pub fn format(&self) -> TextureFormat {
        self.desc.own_format()
    }

    /// Waits as [`Peek::take`] does, and shows `read` the channels of each row, from the top.
    ///
    /// # Errors
    ///
    /// As for [`Peek::take`].
    pub fn take(
        &self,
        timeout: Duration,
        mut read: impl FnMut(&[f64]),
    ) -> Result<Option<u64>, PeekError> {
        let (encoding, tight) = (self.format().encoding(), self.desc.row_bytes() as usize);
        self.peek.take(timeout, |staged| {
            for row in staged.chunks(self.desc.padded_row_bytes() as usize) {
                read(&encoding.decode(&row[..tight]));
            }
        })
    }
}

/// The render side's end of a [`Peek`].
pub(crate) struct PeekRequest {
    pub(crate) key: Arc<str>,
    pub(crate) id: ResourceId,
    pub(crate) part: PeekPart,
    pub(crate) staging: std::sync::Weak<Vec<wgpu::Buffer>>,
    pub(crate) reply: Sender<Result<u64, PeekError>>,
}

pub(crate) enum PeekPart {
    Bytes {
        offset: u64,
        size: u64,
    },
    /// As many rows as the staging holds.
    Rows {
        origin: wgpu::Origin3d,
        mip: u32,
        width: u32,
        /// Whether to take the side of a history pair that was not written last.
        is_previous: bool,
        padded_row_bytes: u32,
    },
}

/// The peeks that wait for the next frame.
#[derive(Default)]
pub(crate) struct PeekQueue(Mutex<Vec<PeekRequest>>);

impl PeekQueue {
    pub(crate) fn push(&self, request: PeekRequest) -> Result<(), PeekError> {
        let mut waiting = self.0.lock();
        waiting.retain(|request| request.staging.strong_count() > 0);
        if waiting.len() >= WAITING_PEEKS {
            return Err(PeekError::Busy);
        }
        waiting.push(request);
        Ok(())
    }

    #[inline]
    pub(crate) fn take(&self) -> Vec<PeekRequest> {
        std::mem::take(&mut self.0.lock())
    }
}
