//! A frame's staging chunks: filled, sent along with its commands, and taken back.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use slab::Slab;

use super::transfer::{BufferPlace, Transfer};
use crate::model::{GpuError, Rows};
use crate::staging::{Chunk, Pool, ReadbackError, ReadbackSender};

/// Enough for a mapping, and for the largest texel.
const ALIGNMENT: u64 = 16;

pub(crate) struct StagingBelt {
    pub(crate) pool: Arc<Pool>,
    /// The chunks that the frame's small transfers share. The next transfer goes in the last.
    shared: Vec<ActiveChunk>,
    /// The frame's chunks that each have one piece of a large transfer.
    dedicated: Vec<ActiveChunk>,
    send_back: Sender<Returned>,
    returned: Receiver<Returned>,
    /// The chunks that the GPU has.
    sent: Slab<ActiveChunk>,
    frame: u64,
    /// The first frame whose chunks are not to be collected yet, though they may be back.
    pub(crate) held_from_frame: Option<u64>,
}

/// A chunk in use, and the reads that wait for it.
struct ActiveChunk {
    chunk: Chunk,
    used: u64,
    /// The frame that the chunk was sent with.
    frame: u64,
    /// The reads that are copied out of the chunk once it is back.
    reads: Vec<Piece>,
    /// The large read that gets the chunk itself, with the chunk's offset in that read and its rows.
    large_read: Option<(ReadbackSender, u64, Rows)>,
}

/// A part of a read, with its offsets in the chunk and in the readback.
struct Piece {
    at: u64,
    rows: Rows,
    offset: u64,
    reply: ReadbackSender,
}

/// A chunk's index among the sent ones, and the outcome of its mapping.
type Returned = (usize, Result<(), ReadbackError>);

/// Brings a chunk back even if its command buffer is dropped unsubmitted.
struct MapGuard {
    active: Option<usize>,
    send_back: Sender<Returned>,
}

impl MapGuard {
    fn deliver(&mut self, outcome: Result<(), ReadbackError>) {
        if let Some(active) = self.active.take() {
            // If nobody listens, its reads have failed already.
            let _ = self.send_back.send((active, outcome));
        }
    }
}

impl Drop for MapGuard {
    fn drop(&mut self) {
        self.deliver(Err(ReadbackError::Abandoned));
    }
}

impl StagingBelt {
    pub(crate) fn new(device: &wgpu::Device, mode: wgpu::MapMode, idle_limit: u64) -> Self {
        let (send_back, returned) = crossbeam_channel::unbounded();
        Self {
            pool: Pool::new(device, mode, idle_limit),
            shared: Vec::new(),
            dedicated: Vec::new(),
            send_back,
            returned,
            sent: Slab::new(),
            frame: 0,
            held_from_frame: None,
        }
    }

    pub(super) fn begin_frame(&mut self, frame: u64) {
        self.frame = frame;
        self.pool.begin_frame(frame);
    }

    /// Takes over a chunk that the caller has filled, and gives the place to copy from.
    pub(crate) fn adopt(&mut self, chunk: Chunk) -> BufferPlace {
        let place = (chunk.buffer.clone(), 0);
        self.dedicated.push(ActiveChunk::new(chunk));
        place
    }

    /// Copies `bytes` into staging, and gives the buffer and offset to copy them on from.
    pub(crate) fn upload(&mut self, bytes: &[u8]) -> Result<BufferPlace, GpuError> {
        self.upload_rows(bytes, Rows::one(bytes.len() as u64))
    }

    /// Copies `bytes` into staging, and gives the transfer that takes them to the start of `buffer`.
    pub(super) fn fill(
        &mut self,
        buffer: &wgpu::Buffer,
        bytes: &[u8],
    ) -> Result<Transfer, GpuError> {
        let (from, to) = (self.upload(bytes)?, (buffer.clone(), 0));
        Ok(Transfer::copy(from, to, bytes.len() as u64))
    }

    /// Copies the rows that `bytes` begins with into staging, and gives the place to copy them on from.
    pub(super) fn upload_rows(
        &mut self,
        bytes: &[u8],
        rows: Rows,
    ) -> Result<BufferPlace, GpuError> {
        let size = rows.count * rows.padded;
        let (ActiveChunk { chunk, .. }, at) = self.reserve(size)?;
        let view = chunk.buffer.get_mapped_range_mut(at..at + size);
        let mut view = view.map_err(GpuError::refused)?;
        for (start, staged) in rows.stretches() {
            let stretch = &bytes[start..][..staged.len()];
            view.slice(staged).copy_from_slice(stretch);
        }
        Ok((chunk.buffer.clone(), at))
    }

    /// Gives a place to copy `rows` to. They reach `reply`, at `offset`, when the GPU is done.
    pub(crate) fn download(
        &mut self,
        rows: Rows,
        reply: &ReadbackSender,
        offset: u64,
    ) -> Result<BufferPlace, GpuError> {
        let (active, at) = self.reserve(rows.count * rows.padded)?;
        active.reads.push(Piece {
            at,
            rows,
            offset,
            reply: reply.clone(),
        });
        Ok((active.chunk.buffer.clone(), at))
    }

    /// Gives a place to copy `rows` of a large read to. `reply` gets the chunk itself, uncopied.
    pub(super) fn download_large(
        &mut self,
        rows: Rows,
        reply: &ReadbackSender,
        offset: u64,
    ) -> Result<BufferPlace, GpuError> {
        let size = rows.staged_bytes();
        let chunk = self.pool.take(size)?;
        let place = (chunk.buffer.clone(), 0);
        self.dedicated.push(ActiveChunk {
            used: size,
            large_read: Some((reply.clone(), offset, rows)),
            ..ActiveChunk::new(chunk)
        });
        Ok(place)
    }

    fn reserve(&mut self, size: u64) -> Result<(&mut ActiveChunk, u64), GpuError> {
        let size = size.next_multiple_of(ALIGNMENT);
        let is_full = |active: &ActiveChunk| active.used + size > active.chunk.buffer.size();
        if self.shared.last().is_none_or(is_full) {
            self.shared.push(ActiveChunk::new(self.pool.take(size)?));
        }
        let last = self.shared.len() - 1;
        let active = &mut self.shared[last];
        let at = active.used;
        active.used += size;
        Ok((active, at))
    }

    /// Arranges for the chunks so far to be mapped, and come back, once `commands` has run.
    pub(super) fn close(&mut self, commands: &wgpu::CommandEncoder) {
        let mode = self.pool.mode;
        for mut active in self.shared.drain(..).chain(self.dedicated.drain(..)) {
            active.chunk.send();
            active.frame = self.frame;
            let buffer = active.chunk.buffer.clone();
            let mapped = match mode {
                wgpu::MapMode::Read => active.used,
                wgpu::MapMode::Write => buffer.size(),
            };
            let mut guard = MapGuard {
                active: Some(self.sent.insert(active)),
                send_back: self.send_back.clone(),
            };
            commands.map_buffer_on_submit(&buffer, mode, ..mapped, move |outcome| {
                guard.deliver(outcome.map_err(ReadbackError::device));
            });
        }
    }

    /// Takes back the chunks that the GPU has finished with, and completes their reads.
    pub(crate) fn collect(&mut self) {
        self.collect_first(self.arrived());
    }

    pub(super) fn has_any_in_flight(&self) -> bool {
        !self.sent.is_empty()
    }

    /// Gives up on what the GPU has, which a lost device may never send back.
    pub(crate) fn abandon(&mut self, error: &ReadbackError) {
        self.sent.drain().for_each(|active| active.fail(error));
        (self.send_back, self.returned) = crossbeam_channel::unbounded();
    }

    /// How many chunks wait to be collected.
    pub(crate) fn arrived(&self) -> usize {
        if self.sent.is_empty() {
            0
        } else {
            self.returned.len()
        }
    }

    pub(super) fn collect_first(&mut self, chunks: usize) {
        for (place, outcome) in self.returned.try_iter().take(chunks) {
            if let Some(held) = self.held_from_frame
                && self.sent[place].frame >= held
            {
                // Cannot fail: the belt has the receiver.
                let _ = self.send_back.send((place, outcome));
                continue;
            }
            let mut active = self.sent.remove(place);
            if let Err(error) = outcome.and_then(|()| active.copy_out()) {
                active.fail(&error);
            } else if let Some((reply, offset, rows)) = active.large_read {
                reply.hand_over(active.chunk, offset as usize, rows);
            }
        }
    }
}

impl ActiveChunk {
    fn new(chunk: Chunk) -> Self {
        Self {
            chunk,
            used: 0,
            frame: 0,
            reads: Vec::new(),
            large_read: None,
        }
    }

    fn fail(&self, error: &ReadbackError) {
        let readers = self.reads.iter().map(|piece| &piece.reply);
        for reply in readers.chain(self.large_read.iter().map(|(reply, ..)| reply)) {
            reply.fail(error.clone());
        }
    }

    /// Copies out the reads that share the chunk, which has come back mapped.
    fn copy_out(&mut self) -> Result<(), ReadbackError> {
        if self.reads.is_empty() {
            self.chunk.arrive();
            return Ok(());
        }
        let view = self.chunk.buffer.get_mapped_range(..self.used);
        let view = view.map_err(ReadbackError::device)?;
        for piece in self.reads.drain(..) {
            for (start, staged) in piece.rows.stretches() {
                let bytes = &view[piece.at as usize..][staged];
                piece.reply.deliver(piece.offset as usize + start, bytes);
            }
        }
        drop(view);
        self.chunk.unmap();
        Ok(())
    }
}
