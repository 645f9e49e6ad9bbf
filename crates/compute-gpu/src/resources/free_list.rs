//! The memory of destroyed outputs, kept for the next launch that wants as much.

use std::collections::BTreeMap;
use std::sync::Arc;

use compute_observe::Usage;
use rustc_hash::FxHashMap;

use crate::encode::StageUse;
use crate::model::ResourceId;

const MAX_BYTES: u64 = 256 << 20;
const IDLE_FRAMES: u64 = 120;

/// The oldest memory of a size is taken first. So frames that make the same calls get the same
/// memory, and with it the same bind groups.
#[derive(Default)]
pub(super) struct FreeList {
    by_size: FxHashMap<(u64, Usage), BTreeMap<u64, FreeBuffer>>,
    pub(super) bytes: u64,
}

pub(super) struct FreeBuffer {
    pub(super) buffer: wgpu::Buffer,
    /// The resource that the buffer was first made for.
    pub(super) memory: ResourceId,
    /// That resource's key.
    pub(super) label: Arc<str>,
    /// The buffer's uses, which stay with the memory since the frame may already have used it.
    pub(super) stage_use: StageUse,
    pub(super) frame: u64,
}

impl FreeList {
    pub(super) fn has_room_for(&self, bytes: u64) -> bool {
        self.bytes + bytes <= MAX_BYTES
    }

    pub(super) fn keep(&mut self, free: FreeBuffer, usage: Usage) {
        let bytes = free.buffer.size();
        self.bytes += bytes;
        let of_size = self.by_size.entry((bytes, usage)).or_default();
        of_size.insert(free.memory.number(), free);
    }

    pub(super) fn take(&mut self, bytes: u64, usage: Usage) -> Option<FreeBuffer> {
        let (_, free) = self.by_size.get_mut(&(bytes, usage))?.pop_first()?;
        self.bytes -= bytes;
        Some(free)
    }

    /// Now and then, frees what has not been wanted, and tells `on_freed` of each memory.
    pub(super) fn begin_frame(&mut self, frame: u64, mut on_freed: impl FnMut(ResourceId)) {
        if frame.is_multiple_of(IDLE_FRAMES) {
            self.by_size.retain(|&(bytes, _), buffers| {
                for (_, idle) in buffers.extract_if(.., |_, it| it.frame + IDLE_FRAMES < frame) {
                    self.bytes -= bytes;
                    on_freed(idle.memory);
                }
                !buffers.is_empty()
            });
        }
    }
}
