//! The memory of destroyed run outputs, kept for the next run that wants as much.

use std::sync::Arc;

use compute_observe::Usage;
use rustc_hash::FxHashMap;

use super::recording::Marks;

const MAX_BYTES: u64 = 256 << 20;
const IDLE_FRAMES: u64 = 120;

#[derive(Default)]
pub(super) struct Spares {
    by_size: FxHashMap<(u64, Usage), Vec<Spare>>,
    pub(super) bytes: u64,
}

pub(super) struct Spare {
    pub(super) buffer: wgpu::Buffer,
    /// The key that it was first made for.
    pub(super) label: Arc<str>,
    /// They stay with the memory, which the frame may already have used.
    pub(super) marks: Marks,
    pub(super) frame: u64,
}

impl Spares {
    pub(super) fn keep(&mut self, spare: Spare, usage: Usage) {
        let bytes = spare.buffer.size();
        if self.bytes + bytes <= MAX_BYTES {
            self.bytes += bytes;
            self.by_size.entry((bytes, usage)).or_default().push(spare);
        }
    }

    pub(super) fn take(&mut self, bytes: u64, usage: Usage) -> Option<Spare> {
        let spare = self.by_size.get_mut(&(bytes, usage))?.pop()?;
        self.bytes -= bytes;
        Some(spare)
    }

    /// Now and then, frees what has not been wanted.
    pub(super) fn begin_frame(&mut self, frame: u64) {
        if frame.is_multiple_of(IDLE_FRAMES) {
            self.by_size.retain(|&(bytes, _), spares| {
                let idle = spares.partition_point(|spare| spare.frame + IDLE_FRAMES < frame);
                self.bytes -= bytes * spares.drain(..idle).len() as u64;
                !spares.is_empty()
            });
        }
    }
}
