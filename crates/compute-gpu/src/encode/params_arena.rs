//! Where a dispatch's params go: the program's own uniform, or a copy in the shared arena.

use crate::device::catch_errors;
use crate::model::{GpuError, ParamWords};

/// Bind groups name a block of the arena, so blocks have one size and are never moved.
const BLOCK_BYTES: usize = 1 << 20;

pub(crate) fn create_uniform(device: &wgpu::Device, label: &str, size: u64) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size,
        usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

/// What a program's `__params` uniform holds.
#[derive(Default)]
pub(crate) struct OwnUniform {
    /// Empty until the first upload.
    pub(crate) words: ParamWords,
    /// The stage whose pass last bound it. Its contents are fixed for that pass.
    pub(crate) bound_in: u64,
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

    pub(crate) fn block(&self, index: usize) -> &wgpu::Buffer {
        &self.blocks[index]
    }

    /// Each block in use, with the bytes that it must be given.
    pub(crate) fn filled(&self) -> impl Iterator<Item = (&wgpu::Buffer, &[u8])> {
        self.blocks.iter().zip(self.bytes.chunks(BLOCK_BYTES))
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
    }

    pub(crate) fn block_count(&self) -> u64 {
        self.blocks.len() as u64
    }

    pub(crate) fn gpu_bytes(&self) -> u64 {
        self.block_count() * BLOCK_BYTES as u64
    }
}
