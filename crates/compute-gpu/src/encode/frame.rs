//! Lays a frame's validated work out in as few compute passes as call order allows.
//!
//! A copy cannot be recorded inside a pass, and a pass costs as much as dozens of dispatches. So
//! work is gathered in stages: early transfers, one pass, late transfers. A transfer is early unless
//! the stage has already used one of its resources, and the stage ends only when a dispatch needs a
//! resource of a late one.

use std::sync::Arc;

use super::belt::StagingBelt;
use super::ends::{BufferEnd, StageUse};
use super::params_arena::{OwnUniform, ParamsArena, ParamsPlace};
use super::pass::{BoundPipeline, Counts, Extras, Pass};
use super::profiler::{Profiler, Resolving};
use super::transfer::{BufferPlace, Transfer};
use super::waves::Waves;
use crate::command::{Params, Payload};
use crate::device::catch_errors;
use crate::model::Rows;
use crate::model::{GpuError, Limits};
use crate::observe::Profiling;
use crate::staging::{LARGE_BYTES, MAX_PIECE_BYTES, ReadbackError, ReadbackSender};

/// The size of the buffer that textures are cleared from, since `clear_texture` is not portable.
pub(super) const ZERO_BYTES: u64 = 1 << 20;

/// The compute passes at which a submit is full on Metal, where 4,096 unsubmitted command buffers lose
/// the device. wgpu makes three for a pass, and timing may add 512 passes that take two each. That
/// leaves the host some 750.
const METAL_PASSES: u64 = 768;

pub(crate) struct FrameEncoder {
    pub(super) device: wgpu::Device,
    encoder: Option<wgpu::CommandEncoder>,
    /// The next frame's encoder, made while the GPU is busy so that the frame starts sooner.
    next_encoder: Option<wgpu::CommandEncoder>,
    /// The stage's number, which counts up for ever so that old uses never need clearing.
    stage: u64,
    early: Vec<Transfer>,
    late: Vec<Transfer>,
    pass: Pass,
    waves: Waves,
    /// The dispatches since the last [`cut`](Self::cut) or [`finish`](Self::finish).
    pub(crate) dispatches: usize,
    pub(crate) arena: ParamsArena,
    pub(crate) uploads: StagingBelt,
    pub(crate) downloads: StagingBelt,
    pub(super) zeros: Option<wgpu::Buffer>,
    pub(crate) profiler: Profiler,
    /// Why a dispatch could not get its params or its log, without which the frame must not run.
    pub(crate) fatal_error: Option<GpuError>,
    pub(crate) passes: u64,
    /// The passes that fill a submit.
    most_passes: u64,
    /// The passes since the last [`finish`](Self::finish), with one for each work of the host's.
    unsubmitted_passes: u64,
}

impl FrameEncoder {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue, limits: &Limits) -> Self {
        let is_metal =
            limits.metal_workarounds || device.adapter_info().backend == wgpu::Backend::Metal;
        let resolving = if is_metal {
            Resolving::AfterCompletion
        } else {
            Resolving::WithTheFrame
        };
        Self {
            device: device.clone(),
            encoder: None,
            next_encoder: None,
            stage: 1,
            early: Vec::new(),
            late: Vec::new(),
            pass: Pass::default(),
            waves: Waves::new(),
            dispatches: 0,
            zeros: None,
            profiler: Profiler::new(device, queue, resolving),
            arena: ParamsArena::new(device),
            uploads: StagingBelt::new(device, wgpu::MapMode::Write, limits.staging_pool_bytes),
            downloads: StagingBelt::new(device, wgpu::MapMode::Read, limits.staging_pool_bytes),
            fatal_error: None,
            passes: 0,
            most_passes: if is_metal { METAL_PASSES } else { u64::MAX },
            unsubmitted_passes: 0,
        }
    }

    /// Whether the work so far must be submitted before any more is added.
    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.unsubmitted_passes + self.pass.passes() >= self.most_passes
    }

    /// Adds a host's own work, which is taken to begin one pass.
    pub(crate) fn host_work(&mut self, touches: &[&StageUse], work: Transfer) {
        self.unsubmitted_passes += 1;
        self.transfer(touches, work);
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

    /// Copies one piece of a write, and moves `end` past the piece.
    fn write_piece(&mut self, from: BufferPlace, end: &mut BufferEnd<'_>, size: u64) {
        self.transfer(&[end.stage_use], Transfer::copy(from, end.place(0), size));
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
                self.downloads
                    .download_large(Rows::one(size), reply, offset)
            } else {
                self.downloads.download(Rows::one(size), reply, offset)
            };
            let to = match place {
                Ok(to) => to,
                Err(reason) => return reply.fail(ReadbackError::Device(reason)),
            };
            let copy = Transfer::copy(from.place(offset), to, size);
            self.transfer(&[from.stage_use], copy);
        }
    }

    pub(crate) fn copy(&mut self, from: BufferEnd<'_>, to: BufferEnd<'_>, size: u64) {
        let copy = Transfer::copy(from.place(0), to.place(0), size);
        self.transfer(&[from.stage_use, to.stage_use], copy);
    }

    pub(crate) fn clear(&mut self, start: BufferEnd<'_>, size: u64) {
        self.transfer(&[start.stage_use], Transfer::Clear(start.place(0), size));
    }

    /// Adds a transfer: before the pass, unless the stage has used one of the resources in `touches`.
    pub(crate) fn transfer(&mut self, touches: &[&StageUse], transfer: Transfer) {
        let is_used =
            |it: &&StageUse| it.in_pass.get().max(it.in_late_transfer.get()) == self.stage;
        if touches.iter().any(is_used) {
            for stage_use in touches {
                stage_use.in_late_transfer.set(self.stage);
            }
            self.late.push(transfer);
        } else {
            self.early.push(transfer);
        }
    }

    /// Starts a new stage if a dispatch over these resources would overtake a transfer.
    #[inline]
    pub(crate) fn prepare_for<'a>(&mut self, mut touches: impl Iterator<Item = &'a StageUse>) {
        if !self.late.is_empty() && touches.any(|it| it.in_late_transfer.get() == self.stage) {
            self.end_stage();
        }
    }

    /// Starts a new stage if a dispatch that writes these resources would overtake a sample.
    #[inline]
    pub(crate) fn prepare_to_write<'a>(&mut self, mut written: impl Iterator<Item = &'a StageUse>) {
        if !self.late.is_empty() && written.any(|it| it.in_sample.get() == self.stage) {
            self.end_stage();
        }
    }

    /// Copies words of a buffer that the latest dispatch has used. Unlike another transfer, a sample
    /// lets the pass go on with dispatches that only read the buffer.
    pub(crate) fn sample(&mut self, from: BufferEnd<'_>, to: BufferPlace, size: u64) {
        from.stage_use.in_sample.set(self.stage);
        self.late.push(Transfer::copy(from.place(0), to, size));
    }

    /// The current stage. Nothing changes a sampled buffer until the stage has moved on.
    pub(crate) fn stage(&self) -> u64 {
        self.stage
    }

    /// Finds a dispatch's params a uniform. Standing values go in the program's own, unless this
    /// pass already reads other values from it.
    #[inline]
    pub(crate) fn place_params(
        &mut self,
        params: &Params,
        own: &mut OwnUniform,
        own_buffer: &wgpu::Buffer,
    ) -> Result<ParamsPlace, GpuError> {
        let words = &params.words;
        if own.words != *words {
            if !params.are_standing || own.bound_in == self.stage {
                let size = own_buffer.size() as usize;
                return self.arena.push(&self.device, words, size);
            }
            let bytes = bytemuck::cast_slice(words);
            self.early.push(self.uploads.fill(own_buffer, bytes)?);
            own.words.clone_from(words);
        }
        own.bound_in = self.stage;
        Ok(ParamsPlace::default())
    }

    /// Adds a dispatch to the pass. `bound` are the resources of the bind group, and `written` those
    /// of them that are writable.
    #[inline]
    pub(crate) fn dispatch<'a>(
        &mut self,
        pipeline: &mut BoundPipeline,
        bound: impl Iterator<Item = &'a StageUse> + Clone,
        written: impl Iterator<Item = &'a StageUse> + Clone,
        params_offset: Option<u32>,
        counts: Counts,
        label: Option<&Arc<str>>,
    ) {
        self.dispatches += 1;
        if let Some(start) = self.waves.add(self.pass.len(), bound.clone(), written) {
            self.pass.break_before(start);
        }
        if pipeline.stage != self.stage {
            self.pass.enter(pipeline, self.stage);
            bound.for_each(|stage_use| stage_use.in_pass.set(self.stage));
        }
        self.pass.push(pipeline, params_offset, counts, label);
    }

    /// Adds to the latest [`dispatch`](Self::dispatch).
    pub(crate) fn amend_last_dispatch(&mut self, extras: Extras) {
        self.pass.amend_last(extras);
    }

    /// Zeroes the start of a buffer that is no resource, between the work so far and all that follows.
    pub(crate) fn clear_now(&mut self, buffer: &wgpu::Buffer, size: u64) {
        self.late.push(Transfer::Clear((buffer.clone(), 0), size));
        self.end_stage();
    }

    /// Adds a transfer that follows everything so far. Only [`finish`](Self::finish) may come next.
    pub(crate) fn transfer_last(&mut self, transfer: Transfer) {
        self.late.push(transfer);
    }

    /// Counts that the pass reads from a buffer.
    pub(crate) fn indirect(&self, from: BufferEnd<'_>) -> Counts {
        from.stage_use.in_pass.set(self.stage);
        Counts::Indirect(Box::new(from.place(0)))
    }

    fn end_stage(&mut self) {
        for (block, bytes) in self.arena.filled() {
            match self.uploads.fill(block, bytes) {
                Ok(copy) => self.early.push(copy),
                Err(reason) => self.fatal_error = Some(reason),
            }
        }
        self.arena.clear();
        if !self.early.is_empty() || !self.pass.is_empty() {
            let encoder = self.encoder.get_or_insert_with(|| {
                let prepared = self.next_encoder.take();
                prepared.unwrap_or_else(|| new_encoder(&self.device, "compute"))
            });
            for transfer in self.early.drain(..) {
                transfer.encode(encoder);
            }
            if !self.pass.is_empty() {
                let passes = self.pass.encode(encoder, &mut self.profiler);
                self.passes += passes;
                self.unsubmitted_passes += passes;
            }
        }
        std::mem::swap(&mut self.early, &mut self.late);
        self.stage += 1;
        self.waves.end_stage();
    }

    /// Encodes all that is gathered, and gives the encoder if there was any work.
    fn take_encoder(&mut self) -> Option<wgpu::CommandEncoder> {
        // The second stage holds only the late transfers of the first.
        self.end_stage();
        self.end_stage();
        self.dispatches = 0;
        let encoder = self.encoder.take()?;
        self.uploads.close(&encoder);
        Some(encoder)
    }

    /// The work so far, as a part that may be submitted before the frame is finished, unless the
    /// frame must not run. Reads, checks and timings all come back with the frame's last part.
    pub(crate) fn cut(&mut self) -> Option<wgpu::CommandEncoder> {
        let part = self.take_encoder();
        self.profiler.cut();
        self.encoder = Some(new_encoder(&self.device, "compute"));
        part.filter(|_| self.fatal_error.is_none())
    }

    /// The frame's command buffer, if there is any work. `checks` are mapped before any readback is.
    pub(crate) fn finish(
        &mut self,
        checks: &mut StagingBelt,
    ) -> Result<Option<wgpu::CommandBuffer>, GpuError> {
        if self.profiler.has_stamps_to_resolve() && self.encoder.is_none() {
            self.encoder = Some(new_encoder(&self.device, "compute"));
        }
        let commands = self.take_encoder().map(|mut encoder| {
            self.profiler.finish(&mut encoder, &mut self.downloads);
            checks.close(&encoder);
            self.downloads.close(&encoder);
            encoder.finish()
        });
        self.unsubmitted_passes = 0;
        self.fatal_error.take().map_or(Ok(commands), Err)
    }

    /// Says how many frames ago the dispatches that follow were called.
    pub(crate) fn set_frames_blocked(&mut self, frames: u64) {
        self.pass.frames_blocked = frames;
    }

    pub(crate) fn set_profiling(&mut self, profiling: Profiling) {
        self.profiler.profiling = profiling;
        self.pass.times_entry_points = profiling == Profiling::EveryEntryPoint;
    }

    pub(crate) fn set_oldest_blocked_frame(&mut self, frame: Option<u64>) {
        self.profiler.oldest_blocked_frame = frame;
    }

    pub(crate) fn prepare_encoder(&mut self) {
        if self.next_encoder.is_none() {
            let create = || new_encoder(&self.device, "compute");
            self.next_encoder = catch_errors(&self.device, create).ok();
        }
    }

    pub(crate) fn begin_frame(&mut self, frame: u64) {
        self.profiler.begin_frame(frame);
        self.uploads.begin_frame(frame);
        self.downloads.begin_frame(frame);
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

pub(crate) fn new_encoder(device: &wgpu::Device, label: &str) -> wgpu::CommandEncoder {
    device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some(label) })
}
