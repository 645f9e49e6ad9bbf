//! The GPU memory of a frame's logs: blocks that are parcelled out, read back and zeroed again.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::device::catch_errors;
use crate::encode::{FrameEncoder, Rows, StagingBelt, Transfer};
use crate::model::GpuError;
use crate::programs::log_layout;
use crate::staging::{Contents, MAX_PIECE_BYTES, Readback};

const BLOCK_BYTES: u64 = 1 << 20;

pub(crate) struct Logs {
    device: wgpu::Device,
    layout: wgpu::BindGroupLayout,
    alignment: u64,
    blocks: Vec<Block>,
    /// The block being filled. Those after it are empty.
    current: usize,
    used: u64,
}

struct Block {
    buffer: wgpu::Buffer,
    used: u64,
    /// By the size of the log.
    bind_groups: FxHashMap<u64, wgpu::BindGroup>,
}

#[derive(Clone, Copy)]
pub(crate) struct LogRegion {
    block: usize,
    pub(crate) offset: u64,
    size: u64,
}

impl LogRegion {
    /// Its part of the blocks that were read back.
    pub(crate) fn of(self, blocks: &[Vec<u32>]) -> &[u32] {
        &blocks[self.block][self.offset as usize / 4..][..self.size as usize / 4]
    }
}

impl Logs {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        Self {
            device: device.clone(),
            layout: log_layout(device),
            alignment: device.limits().min_storage_buffer_offset_alignment.into(),
            blocks: Vec::new(),
            current: 0,
            used: 0,
        }
    }

    /// Zeros that are the caller's until the recording ends. No block is larger than one piece of
    /// staging, so a larger log is cut short.
    pub(crate) fn reserve(&mut self, size: u64) -> Result<LogRegion, GpuError> {
        let size = size.min(MAX_PIECE_BYTES);
        let is_full = |block: &Block| block.used + size > block.buffer.size();
        while self.blocks.get(self.current).is_some_and(is_full) {
            self.current += 1;
        }
        if self.current == self.blocks.len() {
            use wgpu::BufferUsages as Usages;
            let descriptor = wgpu::BufferDescriptor {
                label: Some("logs"),
                size: size.next_power_of_two().max(BLOCK_BYTES),
                usage: Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST,
                mapped_at_creation: false,
            };
            self.blocks.push(Block {
                buffer: catch_errors(&self.device, || self.device.create_buffer(&descriptor))?,
                used: 0,
                bind_groups: FxHashMap::default(),
            });
        }
        let (block, taken) = (
            &mut self.blocks[self.current],
            size.next_multiple_of(self.alignment),
        );
        let offset = block.used;
        block.used += taken;
        self.used += taken;
        Ok(LogRegion {
            block: self.current,
            offset,
            size,
        })
    }

    /// It takes the region's offset as a dynamic one.
    pub(crate) fn bind_group(&mut self, region: LogRegion) -> Result<wgpu::BindGroup, GpuError> {
        let block = &mut self.blocks[region.block];
        if let Some(bind_group) = block.bind_groups.get(&region.size) {
            return Ok(bind_group.clone());
        }
        let descriptor = wgpu::BindGroupDescriptor {
            label: Some("log"),
            layout: &self.layout,
            entries: &[wgpu::BindGroupEntry {
                binding: 0,
                resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: &block.buffer,
                    offset: 0,
                    size: wgpu::BufferSize::new(region.size),
                }),
            }],
        };
        let bind_group = catch_errors(&self.device, || self.device.create_bind_group(&descriptor))?;
        block.bind_groups.insert(region.size, bind_group.clone());
        Ok(bind_group)
    }

    /// The bytes that this recording has reserved.
    pub(crate) fn used(&self) -> u64 {
        self.used
    }

    /// After all else in the frame, reads each block as far as it is in use, and frees that.
    pub(crate) fn read_and_clear(
        &mut self,
        downloads: &mut StagingBelt,
        encoder: &mut FrameEncoder,
    ) -> Result<Vec<Readback>, GpuError> {
        let in_use = self.blocks.iter_mut().take(self.current + 1);
        let reads = Vec::from_iter(in_use.map(|block| {
            let size = std::mem::take(&mut block.used);
            let (readback, reply) = Readback::new(Contents::Words, size, Arc::default());
            if size == 0 {
                reply.deliver(0, &[]);
                return Ok(readback);
            }
            let (from, buffer) = ((block.buffer.clone(), 0), block.buffer.clone());
            let copy = (downloads.download(Rows::one(size), &reply, 0))
                .map(|to| encoder.transfer_last(Transfer::Copy { from, to, size }));
            encoder.transfer_last(Transfer::Clear((buffer, 0), block.buffer.size()));
            copy.map(|()| readback)
        }));
        (self.current, self.used) = (0, 0);
        reads.into_iter().collect()
    }

    pub(crate) fn gpu_bytes(&self) -> u64 {
        self.blocks.iter().map(|block| block.buffer.size()).sum()
    }
}
