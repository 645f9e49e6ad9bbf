//! Lays a frame's checked work out in as few compute passes as call order allows.
//!
//! A copy cannot be recorded inside a pass, and a pass costs as much as dozens of dispatches. So
//! work is gathered in stages: early transfers, one pass, late transfers. A transfer is early unless
//! the stage has already used one of its resources, and the stage ends only when a dispatch needs a
//! resource of a late one.

use super::belt::{Rows, StagingBelt};
use super::ends::{BufferEnd, StageUse};
use super::params_arena::{OwnUniform, ParamsArena, ParamsPlace};
use super::pass::{BoundPipeline, Counts, Pass};
use super::profiler::Profiler;
use super::transfer::{BufferPlace, Transfer};
use crate::command::Payload;
use crate::device::catch_errors;
use crate::model::{GpuError, Limits, ParamWords};
use crate::observe::Profiling;
use crate::staging::{LARGE_BYTES, MAX_PIECE_BYTES, ReadbackError, ReadbackSender};

/// The size of the buffer that textures are cleared from, since `clear_texture` is not portable.
pub(super) const ZERO_BYTES: u64 = 1 << 20;

pub(crate) struct FrameEncoder {
    pub(crate) device: wgpu::Device,
    encoder: Option<wgpu::CommandEncoder>,
    /// Made while the GPU is busy with one frame, so that the next starts sooner.
    spare_encoder: Option<wgpu::CommandEncoder>,
    /// Counts up for ever, so that old uses never need clearing.
    stage: u64,
    early: Vec<Transfer>,
    late: Vec<Transfer>,
    pass: Pass,
    pub(crate) arena: ParamsArena,
    pub(crate) uploads: StagingBelt,
    pub(crate) downloads: StagingBelt,
    pub(crate) zeros: Option<wgpu::Buffer>,
    pub(crate) profiler: Profiler,
    /// Set when a dispatch could not get its params or its log, without which the frame must not run.
    pub(crate) fatal_error: Option<GpuError>,
    pub(crate) passes: u64,
}

impl FrameEncoder {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue, limits: &Limits) -> Self {
        Self {
            device: device.clone(),
            encoder: None,
            spare_encoder: None,
            stage: 1,
            early: Vec::new(),
            late: Vec::new(),
            pass: Pass::default(),
            zeros: None,
            profiler: Profiler::new(device, queue),
            arena: ParamsArena::new(device),
            uploads: StagingBelt::new(device, wgpu::MapMode::Write, limits.staging_pool_bytes),
            downloads: StagingBelt::new(device, wgpu::MapMode::Read, limits.staging_pool_bytes),
            fatal_error: None,
            passes: 0,
        }
    }

    pub(crate) fn write(&mut self, mut to: BufferEnd<'_>, bytes: Payload) -> Result<(), GpuError> {
        match bytes {
            Payload::Owned(bytes) => {
                for piece in bytes.chunks(MAX_PIECE_BYTES as usize) {
                    let from = self.uploads.upload(piece)?;
                    self.write_piece(from, &mut to, piece.len() as u64);
                }
            }
            Payload::Staged(upload) => {
                for (chunk, size) in upload.into_pieces() {
                    let from = self.uploads.adopt(chunk);
                    self.write_piece(from, &mut to, size);
                }
            }
        }
        Ok(())
    }

    /// Moves `end` past the piece.
    fn write_piece(&mut self, from: BufferPlace, end: &mut BufferEnd<'_>, size: u64) {
        let to = (end.buffer.clone(), end.offset);
        self.transfer(&[end.stage_use], Transfer::Copy { from, to, size });
        end.offset += size;
    }

    pub(crate) fn read(&mut self, from: BufferEnd<'_>, size: u64, reply: &ReadbackSender) {
        if size == 0 {
            reply.deliver(0, &[]);
        }
        let is_large = size >= LARGE_BYTES;
        for offset in (0..size).step_by(MAX_PIECE_BYTES as usize) {
            let size = (size - offset).min(MAX_PIECE_BYTES);
            let place = if is_large {
                self.downloads.download_large(size, reply, offset)
            } else {
                self.downloads.download(Rows::one(size), reply, offset)
            };
            let to = match place {
                Ok(to) => to,
                Err(reason) => return reply.fail(ReadbackError::Device(reason)),
            };
            let source = (from.buffer.clone(), from.offset + offset);
            self.transfer(
                &[from.stage_use],
                Transfer::Copy {
                    from: source,
                    to,
                    size,
                },
            );
        }
    }

    pub(crate) fn copy(&mut self, from: BufferEnd<'_>, to: BufferEnd<'_>, size: u64) {
        let place = |end: BufferEnd<'_>| (end.buffer.clone(), end.offset);
        self.transfer(
            &[from.stage_use, to.stage_use],
            Transfer::Copy {
                from: place(from),
                to: place(to),
                size,
            },
        );
    }

    pub(crate) fn clear(&mut self, start: BufferEnd<'_>, size: u64) {
        let place = (start.buffer.clone(), start.offset);
        self.transfer(&[start.stage_use], Transfer::Clear(place, size));
    }

    pub(crate) fn transfer(&mut self, touches: &[&StageUse], transfer: Transfer) {
        let used = |stage_use: &&StageUse| {
            stage_use
                .in_pass
                .get()
                .max(stage_use.in_late_transfer.get())
                == self.stage
        };
        if touches.iter().any(used) {
            touches
                .iter()
                .for_each(|stage_use| stage_use.in_late_transfer.set(self.stage));
            self.late.push(transfer);
        } else {
            self.early.push(transfer);
        }
    }

    /// Starts a new stage if a dispatch over these resources would overtake a transfer.
    #[inline]
    pub(crate) fn prepare_for<'a>(&mut self, mut touches: impl Iterator<Item = &'a StageUse>) {
        if !self.late.is_empty()
            && touches.any(|stage_use| stage_use.in_late_transfer.get() == self.stage)
        {
            self.end_stage();
        }
    }

    /// Starts a new stage if a dispatch that writes these resources would overtake a sample.
    #[inline]
    pub(crate) fn prepare_to_write<'a>(&mut self, mut written: impl Iterator<Item = &'a StageUse>) {
        if !self.late.is_empty() && written.any(|stage_use| stage_use.in_sample.get() == self.stage)
        {
            self.end_stage();
        }
    }

    /// Copies words of a buffer that the latest dispatch has used. Unlike another transfer, it lets
    /// the pass go on with dispatches that only read that buffer.
    pub(crate) fn sample(&mut self, from: BufferEnd<'_>, to: BufferPlace, size: u64) {
        from.stage_use.in_sample.set(self.stage);
        let from = (from.buffer.clone(), from.offset);
        self.late.push(Transfer::Copy { from, to, size });
    }

    /// Nothing changes a sampled buffer until this has moved on.
    pub(crate) fn stage(&self) -> u64 {
        self.stage
    }

    /// Finds a dispatch's params a uniform. Standing values go in the program's own, unless this
    /// pass already reads other values from it.
    #[inline]
    pub(crate) fn place_params(
        &mut self,
        words: &ParamWords,
        standing: bool,
        own: &mut OwnUniform,
        own_buffer: &wgpu::Buffer,
    ) -> Result<ParamsPlace, GpuError> {
        if own.words != *words {
            if !standing || own.bound_in == self.stage {
                return self
                    .arena
                    .push(&self.device, words, own_buffer.size() as usize);
            }
            let bytes: &[u8] = bytemuck::cast_slice(words);
            let from = self.uploads.upload(bytes)?;
            self.early.push(Transfer::Copy {
                from,
                to: (own_buffer.clone(), 0),
                size: bytes.len() as u64,
            });
            own.words.clone_from(words);
        }
        own.bound_in = self.stage;
        Ok(ParamsPlace::default())
    }

    /// Adds a dispatch to the pass. `bound` are the resources of the bind group.
    #[inline]
    pub(crate) fn dispatch<'a>(
        &mut self,
        setup: &mut BoundPipeline,
        bound: impl Iterator<Item = &'a StageUse>,
        params_offset: Option<u32>,
        counts: Counts,
    ) {
        if self.pass.push(self.stage, setup, params_offset, counts) {
            bound.for_each(|stage_use| stage_use.in_pass.set(self.stage));
        }
    }

    /// Gives the latest [`dispatch`](Self::dispatch) the log of a checked dispatch.
    pub(crate) fn log_last_dispatch(&mut self, log: wgpu::BindGroup, offset: u32) {
        self.pass.log_last(log, offset);
    }

    /// A transfer that follows everything so far. Only [`finish`](Self::finish) may come after it.
    pub(crate) fn transfer_last(&mut self, transfer: Transfer) {
        self.late.push(transfer);
    }

    /// Counts that the pass reads from a buffer.
    pub(crate) fn indirect(&self, from: BufferEnd<'_>) -> Counts {
        from.stage_use.in_pass.set(self.stage);
        Counts::Indirect(Box::new((from.buffer.clone(), from.offset)))
    }

    fn end_stage(&mut self) {
        for (block, bytes) in self.arena.filled() {
            match self.uploads.upload(bytes) {
                Ok(from) => self.early.push(Transfer::Copy {
                    from,
                    to: (block.clone(), 0),
                    size: bytes.len() as u64,
                }),
                Err(reason) => self.fatal_error = Some(reason),
            }
        }
        self.arena.clear();
        if !self.early.is_empty() || !self.pass.is_empty() {
            let open = || {
                self.spare_encoder
                    .take()
                    .unwrap_or_else(|| new_encoder(&self.device))
            };
            let encoder = self.encoder.get_or_insert_with(open);
            self.early
                .drain(..)
                .for_each(|transfer| transfer.encode(encoder));
            if !self.pass.is_empty() {
                self.passes += self.pass.encode(encoder, &mut self.profiler);
            }
        }
        std::mem::swap(&mut self.early, &mut self.late);
        self.stage += 1;
    }

    /// The frame's command buffer, if it has any work. `checks` are mapped before any readback is.
    pub(crate) fn finish(
        &mut self,
        checks: &mut StagingBelt,
    ) -> Result<Option<wgpu::CommandBuffer>, GpuError> {
        // The second stage holds only the late transfers of the first.
        self.end_stage();
        self.end_stage();
        let commands = self.encoder.take().map(|mut encoder| {
            self.profiler.finish(&mut encoder, &mut self.downloads);
            encoder.finish()
        });
        if let Some(commands) = &commands {
            checks.close(commands);
            self.uploads.close(commands);
            self.downloads.close(commands);
        }
        self.fatal_error.take().map_or(Ok(commands), Err)
    }

    /// Says how many frames ago the dispatches that follow were called.
    pub(crate) fn set_frames_blocked(&mut self, frames: u64) {
        self.pass.frames_blocked = frames;
    }

    pub(crate) fn set_profiling(&mut self, profiling: Profiling) {
        self.profiler.profiling = profiling;
    }

    pub(crate) fn prepare_encoder(&mut self) {
        if self.spare_encoder.is_none() {
            self.spare_encoder = catch_errors(&self.device, || new_encoder(&self.device)).ok();
        }
    }

    pub(crate) fn begin_frame(&mut self, frame: u64) {
        self.profiler.frame = frame;
        self.uploads.pool.begin_frame(frame);
        self.downloads.pool.begin_frame(frame);
    }

    /// Completes only the reads that had arrived before `first` ran.
    pub(crate) fn collect(&mut self, first: impl FnOnce()) {
        self.uploads.collect();
        let arrived = self.downloads.arrived();
        first();
        self.downloads.collect_first(arrived);
    }

    pub(crate) fn has_reads_in_flight(&self) -> bool {
        self.downloads.has_any_in_flight()
    }

    pub(crate) fn staging_bytes(&self) -> u64 {
        self.uploads.pool.bytes() + self.downloads.pool.bytes()
    }

    pub(crate) fn buffers_created(&self) -> u64 {
        self.uploads.pool.created()
            + self.downloads.pool.created()
            + self.arena.block_count()
            + self.profiler.set_count()
            + u64::from(self.zeros.is_some())
    }

    pub(crate) fn pool_bytes(&self) -> u64 {
        self.arena.gpu_bytes()
            + self.profiler.gpu_bytes()
            + u64::from(self.zeros.is_some()) * ZERO_BYTES
    }
}

fn new_encoder(device: &wgpu::Device) -> wgpu::CommandEncoder {
    device.create_command_encoder(&wgpu::CommandEncoderDescriptor {
        label: Some("compute"),
    })
}
