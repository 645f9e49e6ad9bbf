//! Where a dispatch's params go: the program's own uniform, or a copy in the shared arena.

use super::transfer::new_buffer;
use crate::device::catch_errors;
use crate::model::{GpuError, ParamWords};

/// The size of a block of the arena. Bind groups name a block, so blocks never grow or move.
const BLOCK_BYTES: usize = 1 << 20;

pub(crate) fn create_uniform(device: &wgpu::Device, label: &str, size: u64) -> wgpu::Buffer {
    let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
    new_buffer(device, label, size, usage)
}

/// What a program's `__params` uniform holds.
#[derive(Default)]
pub(crate) struct OwnUniform {
    /// The values, which are empty until the first upload.
    pub(super) words: ParamWords,
    /// The stage whose pass last bound the uniform, and for which the contents are fixed.
    pub(super) bound_in: u64,
}

/// The uniform that a dispatch binds for its params.
#[derive(Clone, Copy, Default)]
pub(crate) struct ParamsPlace {
    /// 0 for the program's own uniform, or 1 plus a block of the arena.
    pub(crate) source: usize,
    pub(crate) offset: u32,
}

/// The per-dispatch copies of one stage, uploaded together before its pass. Each stage starts again
/// from the first block, which the GPU's own ordering makes safe.
pub(crate) struct ParamsArena {
    alignment: usize,
    blocks: Vec<wgpu::Buffer>,
    bytes: Vec<u8>,
}

impl ParamsArena {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        let alignment = device.limits().min_uniform_buffer_offset_alignment as usize;
        Self {
            alignment,
            blocks: Vec::new(),
            bytes: Vec::new(),
        }
    }

    /// Appends a copy of `words` for a uniform of `size` bytes.
    #[inline]
    pub(crate) fn push(
        &mut self,
        device: &wgpu::Device,
        words: &[u32],
        size: usize,
    ) -> Result<ParamsPlace, GpuError> {
        let mut start = self.bytes.len().next_multiple_of(self.alignment);
        if start % BLOCK_BYTES + size > BLOCK_BYTES {
            start = start.next_multiple_of(BLOCK_BYTES);
        }
        let block = start / BLOCK_BYTES;
        if block == self.blocks.len() {
            let create = || create_uniform(device, "compute params arena", BLOCK_BYTES as u64);
            self.blocks.push(catch_errors(device, create)?);
        }
        self.bytes.resize(start, 0);
        self.bytes.extend_from_slice(bytemuck::cast_slice(words));
        Ok(ParamsPlace {
            source: block + 1,
            offset: (start % BLOCK_BYTES) as u32,
        })
    }

    /// The block that a [`ParamsPlace::source`] stands for, unless that is the program's own uniform.
    pub(crate) fn block(&self, source: usize) -> Option<&wgpu::Buffer> {
        Some(&self.blocks[source.checked_sub(1)?])
    }

    /// Each block in use, with the bytes to upload to the block.
    pub(super) fn filled(&self) -> impl Iterator<Item = (&wgpu::Buffer, &[u8])> {
        self.blocks.iter().zip(self.bytes.chunks(BLOCK_BYTES))
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
    }

    pub(super) fn block_count(&self) -> u64 {
        self.blocks.len() as u64
    }

    pub(crate) fn gpu_bytes(&self) -> u64 {
        self.block_count() * BLOCK_BYTES as u64
    }
}
