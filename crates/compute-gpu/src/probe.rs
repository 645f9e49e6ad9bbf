//! Looking at a runtime from the side. Nothing here is a call: it joins no queue, counts against no
//! limit and uses no resource.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use compute_schema::TextureFormat;
use compute_wgsl::{Shader, ShaderUsage};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::Serialize;

pub use crate::client::Probe;
use crate::command::ResourceId;
pub use crate::failure_history::PastFailure;
use crate::{GpuTiming, ProgramState};

/// The timed frames kept for each shader.
const TIMED_FRAMES: usize = 240;

/// The peeks that may wait for one frame.
const WAITING_PEEKS: usize = 16;

/// A program that is compiled, compiling or failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(hidden)]
pub struct ProgramReport {
    /// The name in its status records.
    pub identity: Arc<str>,
    /// The first part of its resources' keys.
    pub owner: Arc<str>,
    /// Its name, if it is a variant.
    pub variant: Option<Arc<str>>,
    /// Differs from one compile to the next, and from one program to another.
    pub serial: (u64, u64),
    /// Where its latest compile stands.
    pub state: ProgramState,
    /// What that compile was given, if it got that far.
    pub shader: Option<Shader>,
    /// What the program that dispatches run on really uses.
    pub usage: Option<Arc<ShaderUsage>>,
}

/// Tells one edit of a shader's files from another. A shader and its variants have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct SourceHash(u64);

impl SourceHash {
    /// Reads all of the shader's text.
    pub fn of(shader: &Shader) -> Self {
        let mut hasher = DefaultHasher::new();
        for file in shader.body().files().iter().chain([shader.schema_file()]) {
            (&file.path, &file.text).hash(&mut hasher);
        }
        Self(hasher.finish())
    }
}

/// One shader's status records in sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StatusSummary {
    /// Every attempt.
    pub dispatches: u64,
    /// The attempts that did not run.
    pub failures: u64,
    /// The targets whose most recent dispatch failed.
    pub failing_targets: u64,
}

/// What one shader took on the GPU in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TimedFrame {
    /// The frame's number.
    pub frame: u64,
    /// Milliseconds.
    pub ms: f64,
    /// How many dispatches ran.
    pub dispatches: u64,
}

/// The latest timed frames, by [`GpuTiming::name`].
#[derive(Default)]
pub(crate) struct TimingHistory(FxHashMap<Arc<str>, VecDeque<TimedFrame>>);

impl TimingHistory {
    pub(crate) fn add(&mut self, frame: u64, timings: &[GpuTiming]) {
        for timing in timings {
            let frames = self.0.entry(timing.name.clone()).or_default();
            // A frame that waits for a compile is submitted in parts.
            let earlier = frames.pop_back_if(|last| last.frame == frame);
            if frames.len() == TIMED_FRAMES {
                frames.pop_front();
            }
            frames.push_back(TimedFrame {
                frame,
                ms: timing.ms + earlier.map_or(0.0, |part| part.ms),
                dispatches: timing.dispatches + earlier.map_or(0, |part| part.dispatches),
            });
        }
    }

    pub(crate) fn latest(&self, name: &str, count: usize) -> Vec<TimedFrame> {
        let Some(frames) = self.0.get(name) else {
            return Vec::new();
        };
        let first = frames.len().saturating_sub(count);
        frames.range(first..).copied().collect()
    }
}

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
    Device(Arc<str>),
    #[error("the read was never submitted to the GPU")]
    Abandoned,
}

/// A copy of part of a resource, as the next frame leaves it. Dropping it calls the copy off.
#[derive(Debug)]
#[doc(hidden)]
pub struct Peek {
    /// Several, for more rows than one buffer should hold.
    pub(crate) staging: Arc<Vec<wgpu::Buffer>>,
    /// The frame that made the copy.
    pub(crate) arrival: Receiver<Result<u64, PeekError>>,
}

/// A [`Peek`] at a rectangle of a texture.
#[derive(Debug)]
#[doc(hidden)]
pub struct TexturePeek {
    pub(crate) peek: Peek,
    pub(crate) format: TextureFormat,
    pub(crate) row_bytes: usize,
    pub(crate) padded_row_bytes: usize,
}

impl Peek {
    /// Waits up to `timeout`, which may be zero, for the copy. Then it shows `read` the bytes, in
    /// one piece for a buffer, and gives the frame. That happens once, on the caller's thread.
    pub fn take(
        &self,
        timeout: Duration,
        mut read: impl FnMut(&[u8]),
    ) -> Result<Option<u64>, PeekError> {
        let frame = match self.arrival.recv_timeout(timeout) {
            Ok(outcome) => outcome?,
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(RecvTimeoutError::Disconnected) => return Err(PeekError::Abandoned),
        };
        for buffer in self.staging.iter() {
            let staged = buffer.get_mapped_range(..);
            read(&staged.map_err(|error| PeekError::Device(error.to_string().into()))?);
        }
        Ok(Some(frame))
    }
}

impl TexturePeek {
    /// Like [`Peek::take`], but shows `read` the channels of each row, from the top.
    pub fn take(
        &self,
        timeout: Duration,
        mut read: impl FnMut(&[f64]),
    ) -> Result<Option<u64>, PeekError> {
        self.peek.take(timeout, |staged| {
            for row in staged.chunks(self.padded_row_bytes) {
                read(&crate::texel::decode(self.format, &row[..self.row_bytes]));
            }
        })
    }
}

/// The render side's end of a [`Peek`].
pub(crate) struct PeekRequest {
    pub(crate) key: Arc<str>,
    pub(crate) id: ResourceId,
    pub(crate) part: Part,
    pub(crate) staging: std::sync::Weak<Vec<wgpu::Buffer>>,
    pub(crate) reply: Sender<Result<u64, PeekError>>,
}

pub(crate) enum Part {
    Bytes {
        offset: u64,
        size: u64,
    },
    /// As many rows as the staging holds.
    Rows {
        origin: wgpu::Origin3d,
        width: u32,
        /// Of a history pair, the side that was not written last.
        is_previous: bool,
        padded_row_bytes: u32,
    },
}

/// The peeks that wait for the next frame.
#[derive(Default)]
pub(crate) struct PeekQueue {
    waiting: Mutex<Vec<PeekRequest>>,
    /// Spares a frame the lock.
    has_any: AtomicBool,
}

impl PeekQueue {
    pub(crate) fn push(&self, request: PeekRequest) -> Result<(), PeekError> {
        let mut waiting = self.waiting.lock();
        waiting.retain(|request| request.staging.strong_count() > 0);
        if waiting.len() >= WAITING_PEEKS {
            return Err(PeekError::Busy);
        }
        waiting.push(request);
        self.has_any.store(true, Ordering::Release);
        Ok(())
    }

    #[inline]
    pub(crate) fn take(&self) -> Vec<PeekRequest> {
        if !self.has_any.load(Ordering::Acquire) {
            return Vec::new();
        }
        let mut waiting = self.waiting.lock();
        self.has_any.store(false, Ordering::Release);
        std::mem::take(&mut *waiting)
    }
}
