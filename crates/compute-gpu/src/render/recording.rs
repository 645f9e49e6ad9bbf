//! Lays a frame's checked work out in as few compute passes as call order allows.
//!
//! A copy cannot be recorded inside a pass, and a pass costs as much as dozens of dispatches. So
//! work is gathered in stages: early transfers, one pass, late transfers. A transfer is early unless
//! the stage has already used one of its resources, and the stage ends only when a dispatch needs a
//! resource of a late one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::params::{Arena, OwnUniform, ParamsPlace};
use super::pass::{Counts, Pass, Setup};
use super::profiler::Profiler;
use super::staging::{Rows, Staging};
use super::texture_transfers::ZERO_BYTES;
use super::transfer::{BufferPlace, Transfer};
use crate::client::ReadbackSender;
use crate::command::{ParamWords, Payload};
use crate::staging::{LARGE_BYTES, MAX_PIECE_BYTES};
use crate::{Limits, ReadbackError};

/// The stages in which a resource was last used.
#[derive(Default)]
pub(super) struct Marks {
    in_pass: Mark,
    in_late_transfer: Mark,
    /// As the source of a [sample](Recording::sample).
    in_sample: Mark,
}

/// Atomic only so that the ranges of one buffer can share it.
#[derive(Default)]
struct Mark(AtomicU64);

impl Mark {
    #[inline]
    fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    #[inline]
    fn set(&self, stage: u64) {
        self.0.store(stage, Ordering::Relaxed);
    }
}

/// One end of a transfer.
#[derive(Clone, Copy)]
pub(super) struct End<'a> {
    pub(super) buffer: &'a wgpu::Buffer,
    pub(super) marks: &'a Marks,
    pub(super) offset: u64,
}

pub(super) struct Recording {
    pub(super) device: wgpu::Device,
    encoder: Option<wgpu::CommandEncoder>,
    /// Made while the GPU is busy with one frame, so that the next starts sooner.
    spare_encoder: Option<wgpu::CommandEncoder>,
    /// Counts up for ever, so that old marks never need clearing.
    stage: u64,
    early: Vec<Transfer>,
    late: Vec<Transfer>,
    pass: Pass,
    pub(super) arena: Arena,
    pub(super) uploads: Staging,
    pub(super) downloads: Staging,
    pub(super) zeros: Option<wgpu::Buffer>,
    pub(super) profiler: Profiler,
    /// Set when a dispatch could not get its params or its log, without which the frame must not run.
    pub(super) spoiled: Option<Arc<str>>,
    pub(super) passes: u64,
}

impl Recording {
    pub(super) fn new(device: &wgpu::Device, queue: &wgpu::Queue, limits: &Limits) -> Self {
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
            arena: Arena::new(device),
            uploads: Staging::new(device, wgpu::MapMode::Write, limits.staging_pool_bytes),
            downloads: Staging::new(device, wgpu::MapMode::Read, limits.staging_pool_bytes),
            spoiled: None,
            passes: 0,
        }
    }

    pub(super) fn write(&mut self, mut to: End<'_>, bytes: Payload) -> Result<(), Arc<str>> {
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
    fn write_piece(&mut self, from: BufferPlace, end: &mut End<'_>, size: u64) {
        let to = (end.buffer.clone(), end.offset);
        self.transfer(&[end.marks], Transfer::Copy { from, to, size });
        end.offset += size;
    }

    pub(super) fn read(&mut self, from: End<'_>, size: u64, reply: &ReadbackSender) {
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
                &[from.marks],
                Transfer::Copy {
                    from: source,
                    to,
                    size,
                },
            );
        }
    }

    pub(super) fn copy(&mut self, from: End<'_>, to: End<'_>, size: u64) {
        let place = |end: End<'_>| (end.buffer.clone(), end.offset);
        self.transfer(
            &[from.marks, to.marks],
            Transfer::Copy {
                from: place(from),
                to: place(to),
                size,
            },
        );
    }

    pub(super) fn clear(&mut self, start: End<'_>, size: u64) {
        let place = (start.buffer.clone(), start.offset);
        self.transfer(&[start.marks], Transfer::Clear(place, size));
    }

    pub(super) fn transfer(&mut self, touches: &[&Marks], transfer: Transfer) {
        let used =
            |marks: &&Marks| marks.in_pass.get().max(marks.in_late_transfer.get()) == self.stage;
        if touches.iter().any(used) {
            touches
                .iter()
                .for_each(|marks| marks.in_late_transfer.set(self.stage));
            self.late.push(transfer);
        } else {
            self.early.push(transfer);
        }
    }

    /// Starts a new stage if a dispatch over these resources would overtake a transfer.
    #[inline]
    pub(super) fn prepare_for<'a>(&mut self, mut touches: impl Iterator<Item = &'a Marks>) {
        if !self.late.is_empty() && touches.any(|marks| marks.in_late_transfer.get() == self.stage)
        {
            self.end_stage();
        }
    }

    /// Starts a new stage if a dispatch that writes these resources would overtake a sample.
    #[inline]
    pub(super) fn prepare_to_write<'a>(&mut self, mut written: impl Iterator<Item = &'a Marks>) {
        if !self.late.is_empty() && written.any(|marks| marks.in_sample.get() == self.stage) {
            self.end_stage();
        }
    }

    /// Copies words of a buffer that the latest dispatch has used. Unlike another transfer, it lets
    /// the pass go on with dispatches that only read that buffer.
    pub(super) fn sample(&mut self, from: End<'_>, to: BufferPlace, size: u64) {
        from.marks.in_sample.set(self.stage);
        let from = (from.buffer.clone(), from.offset);
        self.late.push(Transfer::Copy { from, to, size });
    }

    /// Nothing changes a sampled buffer until this has moved on.
    pub(super) fn stage(&self) -> u64 {
        self.stage
    }

    /// Finds a dispatch's params a uniform. Standing values go in the program's own, unless this
    /// pass already reads other values from it.
    #[inline]
    pub(super) fn place_params(
        &mut self,
        words: &ParamWords,
        standing: bool,
        own: &mut OwnUniform,
        own_buffer: &wgpu::Buffer,
    ) -> Result<ParamsPlace, Arc<str>> {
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
    pub(super) fn launch<'a>(
        &mut self,
        setup: &mut Setup,
        bound: impl Iterator<Item = &'a Marks>,
        params_offset: Option<u32>,
        counts: Counts,
    ) {
        if self.pass.push(self.stage, setup, params_offset, counts) {
            bound.for_each(|marks| marks.in_pass.set(self.stage));
        }
    }

    /// Gives the latest [`launch`](Self::launch) the log of a checked dispatch.
    pub(super) fn log_last_launch(&mut self, log: wgpu::BindGroup, offset: u32) {
        self.pass.log_last(log, offset);
    }

    /// A transfer that follows everything so far. Only [`finish`](Self::finish) may come after it.
    pub(super) fn transfer_last(&mut self, transfer: Transfer) {
        self.late.push(transfer);
    }

    /// Counts that the pass reads from a buffer.
    pub(super) fn indirect(&self, from: End<'_>) -> Counts {
        from.marks.in_pass.set(self.stage);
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
                Err(reason) => self.spoiled = Some(reason),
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
    pub(super) fn finish(
        &mut self,
        checks: &mut Staging,
    ) -> Result<Option<wgpu::CommandBuffer>, Arc<str>> {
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
        self.spoiled.take().map_or(Ok(commands), Err)
    }

    /// Says how many frames ago the dispatches that follow were called.
    pub(super) fn set_frames_held(&mut self, frames: u64) {
        self.pass.frames_held = frames;
    }

    pub(super) fn prepare_encoder(&mut self) {
        if self.spare_encoder.is_none() {
            self.spare_encoder =
                crate::device::catch(&self.device, || new_encoder(&self.device)).ok();
        }
    }

    pub(super) fn begin_frame(&mut self, frame: u64) {
        self.profiler.frame = frame;
        self.uploads.pool.begin_frame(frame);
        self.downloads.pool.begin_frame(frame);
    }

    /// Completes only the reads that had arrived before `first` ran.
    pub(super) fn collect(&mut self, first: impl FnOnce()) {
        self.uploads.collect();
        let arrived = self.downloads.arrived();
        first();
        self.downloads.collect_first(arrived);
    }

    pub(super) fn has_reads_in_flight(&self) -> bool {
        self.downloads.has_any_in_flight()
    }

    pub(super) fn staging_bytes(&self) -> u64 {
        self.uploads.pool.bytes() + self.downloads.pool.bytes()
    }

    pub(super) fn buffers_created(&self) -> u64 {
        self.uploads.pool.created()
            + self.downloads.pool.created()
            + self.arena.block_count()
            + self.profiler.set_count()
            + u64::from(self.zeros.is_some())
    }

    pub(super) fn pool_bytes(&self) -> u64 {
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
