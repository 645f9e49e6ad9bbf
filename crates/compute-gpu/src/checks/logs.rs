//! The GPU memory of a frame's logs: blocks that are parcelled out, read back and zeroed again.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wgpu::BufferUsages;

use super::shadow::Stretch;
use crate::device::catch_errors;
use crate::encode::{FrameEncoder, StagingBelt, Transfer, new_buffer};
use crate::model::{GpuError, Rows};
use crate::programs::log_layout;
use crate::staging::{Contents, MAX_PIECE_BYTES, Readback};

const BLOCK_BYTES: u64 = 1 << 20;

/// A block forgets its bind groups when it has this many.
const MAX_BIND_GROUPS: usize = 256;

pub(super) struct Logs {
    device: wgpu::Device,
    alignment: u64,
    blocks: Vec<Block>,
    /// The block being filled. Later blocks are empty.
    current: usize,
    used: u64,
    /// The shadow buffer that the bind groups hold.
    shadow: Option<wgpu::Buffer>,
}

struct Block {
    buffer: wgpu::Buffer,
    used: u64,
    /// The bind groups, by the sizes of the log and of the shadow.
    bind_groups: FxHashMap<(u64, Option<u64>), wgpu::BindGroup>,
}

#[derive(Clone, Copy)]
pub(super) struct LogRegion {
    block: usize,
    pub(super) offset: u64,
    size: u64,
}

impl LogRegion {
    /// The region's part of the blocks that were read back.
    pub(super) fn of(self, blocks: &[Vec<u32>]) -> &[u32] {
        &blocks[self.block][self.offset as usize / 4..][..self.size as usize / 4]
    }
}

impl Logs {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self {
            device: device.clone(),
            alignment: device.limits().min_storage_buffer_offset_alignment.into(),
            blocks: Vec::new(),
            current: 0,
            used: 0,
            shadow: None,
        }
    }

    /// Zeros that are the caller's until the command buffer is finished. No block is larger than one
    /// piece of staging, so a larger log is cut short.
    pub(super) fn reserve(&mut self, size: u64) -> Result<LogRegion, GpuError> {
        let size = size.min(MAX_PIECE_BYTES);
        let is_full = |block: &Block| block.used + size > block.buffer.size();
        while self.blocks.get(self.current).is_some_and(is_full) {
            self.current += 1;
        }
        if self.current == self.blocks.len() {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            let bytes = size.next_power_of_two().max(BLOCK_BYTES);
            let create = || new_buffer(&self.device, "logs", bytes, usage);
            self.blocks.push(Block {
                buffer: catch_errors(&self.device, create)?,
                used: 0,
                bind_groups: FxHashMap::default(),
            });
        }
        let block = &mut self.blocks[self.current];
        let taken = size.next_multiple_of(self.alignment);
        let offset = block.used;
        block.used += taken;
        self.used += taken;
        Ok(LogRegion {
            block: self.current,
            offset,
            size,
        })
    }

    /// Puts words into a region, ahead of the latest dispatch.
    pub(super) fn write(
        &self,
        region: LogRegion,
        offset: u64,
        words: &[u32],
        encoder: &mut FrameEncoder,
    ) -> Result<(), GpuError> {
        let bytes = bytemuck::cast_slice(words);
        let from = encoder.uploads.upload(bytes)?;
        let to = (
            self.blocks[region.block].buffer.clone(),
            region.offset + offset,
        );
        encoder.transfer(&[], Transfer::copy(from, to, bytes.len() as u64));
        Ok(())
    }

    /// Drops the bind groups that hold any other shadow buffer.
    pub(super) fn keep_only(&mut self, shadow: Option<&wgpu::Buffer>) {
        if self.shadow.as_ref() != shadow {
            self.shadow = shadow.cloned();
            self.blocks
                .iter_mut()
                .for_each(|it| it.bind_groups.retain(|sizes, _| sizes.1.is_none()));
        }
    }

    /// The bind group of a log and a shadow, which takes their offsets as dynamic offsets.
    pub(super) fn bind_group(
        &mut self,
        region: LogRegion,
        shadow: Option<&Stretch>,
    ) -> Result<wgpu::BindGroup, GpuError> {
        if let Some(shadow) = shadow {
            self.keep_only(Some(&shadow.buffer));
        }
        let (block, sizes) = (
            &mut self.blocks[region.block],
            (region.size, shadow.map(|it| it.size)),
        );
        if let Some(bind_group) = block.bind_groups.get(&sizes) {
            return Ok(bind_group.clone());
        }
        let buffers = [(&block.buffer, region.size)]
            .into_iter()
            .chain(shadow.map(|it| (&it.buffer, it.size)));
        let entries = buffers
            .zip(0..)
            .map(|((buffer, size), binding)| wgpu::BindGroupEntry {
                binding,
                resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer,
                    offset: 0,
                    size: wgpu::BufferSize::new(size),
                }),
            });
        let descriptor = wgpu::BindGroupDescriptor {
            label: Some("log"),
            layout: &log_layout(&self.device, shadow.is_some()),
            entries: &Vec::from_iter(entries),
        };
        let bind_group = catch_errors(&self.device, || self.device.create_bind_group(&descriptor))?;
        if block.bind_groups.len() == MAX_BIND_GROUPS {
            block.bind_groups.clear();
        }
        block.bind_groups.insert(sizes, bind_group.clone());
        Ok(bind_group)
    }

    /// The bytes that the command buffer being encoded has reserved.
    pub(super) fn used(&self) -> u64 {
        self.used
    }

    /// Reads and zeroes the part of each block that is in use, after all else in the frame.
    pub(super) fn read_and_clear(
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
            let start = (block.buffer.clone(), 0);
            let to = downloads.download(Rows::one(size), &reply, 0);
            let copy = to.map(|to| encoder.transfer_last(Transfer::copy(start.clone(), to, size)));
            encoder.transfer_last(Transfer::Clear(start, block.buffer.size()));
            copy.map(|()| readback)
        }));
        self.current = 0;
        self.used = 0;
        reads.into_iter().collect()
    }

    pub(super) fn gpu_bytes(&self) -> u64 {
        self.blocks.iter().map(|block| block.buffer.size()).sum()
    }
}
