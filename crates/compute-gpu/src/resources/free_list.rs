//! The memory of destroyed run outputs, kept for the next run that wants as much.

use std::sync::Arc;

use compute_observe::Usage;
use rustc_hash::FxHashMap;

use crate::encode::StageUse;

const MAX_BYTES: u64 = 256 << 20;
const IDLE_FRAMES: u64 = 120;

#[derive(Default)]
pub(super) struct FreeList {
    by_size: FxHashMap<(u64, Usage), Vec<FreeBuffer>>,
    pub(super) bytes: u64,
}

pub(super) struct FreeBuffer {
    pub(super) buffer: wgpu::Buffer,
    /// The key that the buffer was first made for.
    pub(super) label: Arc<str>,
    /// The buffer's uses, which stay with the memory since the frame may already have used it.
    pub(super) stage_use: StageUse,
    pub(super) frame: u64,
}

impl FreeList {
    pub(super) fn keep(&mut self, free: FreeBuffer, usage: Usage) {
        let bytes = free.buffer.size();
        if self.bytes + bytes <= MAX_BYTES {
            self.bytes += bytes;
            self.by_size.entry((bytes, usage)).or_default().push(free);
        }
    }

    pub(super) fn take(&mut self, bytes: u64, usage: Usage) -> Option<FreeBuffer> {
        let free = self.by_size.get_mut(&(bytes, usage))?.pop()?;
        self.bytes -= bytes;
        Some(free)
    }

    /// Now and then, frees what has not been wanted.
    pub(super) fn begin_frame(&mut self, frame: u64) {
        if frame.is_multiple_of(IDLE_FRAMES) {
            self.by_size.retain(|&(bytes, _), buffers| {
                let idle = buffers.partition_point(|free| free.frame + IDLE_FRAMES < frame);
                self.bytes -= bytes * buffers.drain(..idle).len() as u64;
                !buffers.is_empty()
            });
        }
    }
}
