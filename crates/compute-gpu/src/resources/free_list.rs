//! The memory of destroyed run outputs, kept for the next run that wants as much.

use std::sync::Arc;

use compute_observe::Usage;
use rustc_hash::FxHashMap;

use crate::encode::StageUse;

const MAX_BYTES: u64 = 256 << 20;
const IDLE_FRAMES: u64 = 120;

#[derive(Default)]
pub(crate) struct FreeList {
    by_size: FxHashMap<(u64, Usage), Vec<FreeBuffer>>,
    pub(crate) bytes: u64,
}

pub(crate) struct FreeBuffer {
    pub(crate) buffer: wgpu::Buffer,
    /// The key that it was first made for.
    pub(crate) label: Arc<str>,
    /// They stay with the memory, which the frame may already have used.
    pub(crate) stage_use: StageUse,
    pub(crate) frame: u64,
}

impl FreeList {
    pub(crate) fn keep(&mut self, spare: FreeBuffer, usage: Usage) {
        let bytes = spare.buffer.size();
        if self.bytes + bytes <= MAX_BYTES {
            self.bytes += bytes;
            self.by_size.entry((bytes, usage)).or_default().push(spare);
        }
    }

    pub(crate) fn take(&mut self, bytes: u64, usage: Usage) -> Option<FreeBuffer> {
        let spare = self.by_size.get_mut(&(bytes, usage))?.pop()?;
        self.bytes -= bytes;
        Some(spare)
    }

    /// Now and then, frees what has not been wanted.
    pub(crate) fn begin_frame(&mut self, frame: u64) {
        if frame.is_multiple_of(IDLE_FRAMES) {
            self.by_size.retain(|&(bytes, _), free_list| {
                let idle = free_list.partition_point(|spare| spare.frame + IDLE_FRAMES < frame);
                self.bytes -= bytes * free_list.drain(..idle).len() as u64;
                !free_list.is_empty()
            });
        }
    }
}
