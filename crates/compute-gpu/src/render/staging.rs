//! A frame's staging chunks: filled, sent along with its commands, and taken back.

use std::ops::Range;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use slab::Slab;

use super::transfer::BufferPlace;
use crate::ReadbackError;
use crate::client::ReadbackSender;
use crate::staging::{Chunk, Pool};

/// Enough for a mapping, and for the largest texel.
const ALIGNMENT: u64 = 16;

pub(super) struct Staging {
    pub(super) pool: Arc<Pool>,
    /// In use by the frame being recorded. Small transfers go in the last.
    shared: Vec<Load>,
    /// The same, each with one piece of a large transfer.
    dedicated: Vec<Load>,
    send_back: Sender<Returned>,
    returned: Receiver<Returned>,
    /// Those that the GPU has.
    sent: Slab<Load>,
}

/// A chunk, and what it carries.
struct Load {
    chunk: Chunk,
    used: u64,
    /// The reads that are copied out of it when it is back.
    reads: Vec<Piece>,
    /// Or the read that gets the chunk itself, and the chunk's offset in that.
    keeper: Option<(ReadbackSender, u64)>,
}

/// A part of a read: where it lies in its chunk, and in the readback.
struct Piece {
    at: u64,
    rows: Rows,
    offset: u64,
    reply: ReadbackSender,
}

/// Bytes that are adjacent for the caller, and lie in rows `padded` apart in staging.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub(super) count: u64,
    pub(super) tight: u64,
    pub(super) padded: u64,
}

impl Rows {
    pub(super) fn one(bytes: u64) -> Self {
        Self {
            count: 1,
            tight: bytes,
            padded: bytes,
        }
    }

    /// Each stretch that is adjacent on both sides: where it starts for the caller, and where it lies in staging.
    fn stretches(self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let rows = if self.tight == self.padded {
            Self::one(self.count * self.tight)
        } else {
            self
        };
        let (tight, padded) = (rows.tight as usize, rows.padded as usize);
        (0..rows.count as usize).map(move |row| (row * tight, row * padded..row * padded + tight))
    }
}

/// A load's place among those sent, and whether it was mapped.
type Returned = (usize, Result<(), ReadbackError>);

/// Brings a chunk back even if its command buffer is dropped unsubmitted.
struct Courier {
    load: Option<usize>,
    send_back: Sender<Returned>,
}

impl Courier {
    fn deliver(&mut self, outcome: Result<(), ReadbackError>) {
        if let Some(load) = self.load.take() {
            // If nobody listens, its reads have failed already.
            let _ = self.send_back.send((load, outcome));
        }
    }
}

impl Drop for Courier {
    fn drop(&mut self) {
        self.deliver(Err(ReadbackError::Abandoned));
    }
}

impl Staging {
    pub(super) fn new(device: &wgpu::Device, mode: wgpu::MapMode, idle_limit: u64) -> Self {
        let (send_back, returned) = crossbeam_channel::unbounded();
        Self {
            pool: Pool::new(device, mode, idle_limit),
            shared: Vec::new(),
            dedicated: Vec::new(),
            send_back,
            returned,
            sent: Slab::new(),
        }
    }

    /// Takes over a chunk that the caller has filled, and gives the place to copy from.
    pub(super) fn adopt(&mut self, chunk: Chunk) -> BufferPlace {
        let place = (chunk.buffer.clone(), 0);
        self.dedicated.push(Load::new(chunk));
        place
    }

    /// Copies `bytes` into staging, and gives the buffer and offset to copy them on from.
    pub(super) fn upload(&mut self, bytes: &[u8]) -> Result<BufferPlace, Arc<str>> {
        self.upload_rows(bytes, Rows::one(bytes.len() as u64))
    }

    /// The same for the rows that `bytes` begins with.
    pub(super) fn upload_rows(
        &mut self,
        bytes: &[u8],
        rows: Rows,
    ) -> Result<BufferPlace, Arc<str>> {
        let size = rows.count * rows.padded;
        let (Load { chunk, .. }, at) = self.reserve(size)?;
        let mut view = chunk
            .buffer
            .get_mapped_range_mut(at..at + size)
            .map_err(|error| error.to_string())?;
        for (start, staged) in rows.stretches() {
            let stretch = &bytes[start..][..staged.len()];
            view.slice(staged).copy_from_slice(stretch);
        }
        Ok((chunk.buffer.clone(), at))
    }

    /// Gives a place to copy `rows` to. They reach `reply`, at `offset`, when the GPU is done.
    pub(super) fn download(
        &mut self,
        rows: Rows,
        reply: &ReadbackSender,
        offset: u64,
    ) -> Result<BufferPlace, Arc<str>> {
        let (load, at) = self.reserve(rows.count * rows.padded)?;
        load.reads.push(Piece {
            at,
            rows,
            offset,
            reply: reply.clone(),
        });
        Ok((load.chunk.buffer.clone(), at))
    }

    /// The same for `size` bytes of a large read, which `reply` gets in their chunk, uncopied.
    pub(super) fn download_large(
        &mut self,
        size: u64,
        reply: &ReadbackSender,
        offset: u64,
    ) -> Result<BufferPlace, Arc<str>> {
        let chunk = self.pool.take(size)?;
        let place = (chunk.buffer.clone(), 0);
        self.dedicated.push(Load {
            used: size,
            keeper: Some((reply.clone(), offset)),
            ..Load::new(chunk)
        });
        Ok(place)
    }

    fn reserve(&mut self, size: u64) -> Result<(&mut Load, u64), Arc<str>> {
        let size = size.next_multiple_of(ALIGNMENT);
        let is_full = |load: &Load| load.used + size > load.chunk.buffer.size();
        if self.shared.last().is_none_or(is_full) {
            self.shared.push(Load::new(self.pool.take(size)?));
        }
        let last = self.shared.len() - 1;
        let load = &mut self.shared[last];
        load.used += size;
        let at = load.used - size;
        Ok((load, at))
    }

    /// Arranges for this frame's chunks to be mapped, and come back, once `commands` has run.
    pub(super) fn close(&mut self, commands: &wgpu::CommandBuffer) {
        let mode = self.pool.mode;
        for mut load in self.shared.drain(..).chain(self.dedicated.drain(..)) {
            load.chunk.send();
            let buffer = load.chunk.buffer.clone();
            let mapped = match mode {
                wgpu::MapMode::Read => load.used,
                wgpu::MapMode::Write => buffer.size(),
            };
            let mut courier = Courier {
                load: Some(self.sent.insert(load)),
                send_back: self.send_back.clone(),
            };
            commands.map_buffer_on_submit(&buffer, mode, ..mapped, move |outcome| {
                courier.deliver(outcome.map_err(ReadbackError::device));
            });
        }
    }

    /// Takes back the chunks that the GPU has finished with, and completes their reads.
    pub(super) fn collect(&mut self) {
        self.collect_first(self.arrived());
    }

    pub(super) fn has_any_in_flight(&self) -> bool {
        !self.sent.is_empty()
    }

    /// Gives up on what the GPU has, which a lost device may never send back.
    pub(super) fn abandon(&mut self, error: &ReadbackError) {
        self.sent.drain().for_each(|load| load.fail(error));
        (self.send_back, self.returned) = crossbeam_channel::unbounded();
    }

    /// How many chunks wait to be collected.
    pub(super) fn arrived(&self) -> usize {
        if self.sent.is_empty() {
            0
        } else {
            self.returned.len()
        }
    }

    pub(super) fn collect_first(&mut self, chunks: usize) {
        for (place, outcome) in self.returned.try_iter().take(chunks) {
            let mut load = self.sent.remove(place);
            if let Err(error) = outcome.and_then(|()| load.unload()) {
                load.fail(&error);
            } else if let Some((reply, offset)) = load.keeper {
                reply.hand_over(load.chunk, offset as usize, load.used as usize);
            }
        }
    }
}

impl Load {
    fn new(chunk: Chunk) -> Self {
        Self {
            chunk,
            used: 0,
            reads: Vec::new(),
            keeper: None,
        }
    }

    fn fail(&self, error: &ReadbackError) {
        let readers = self.reads.iter().map(|piece| &piece.reply);
        readers
            .chain(self.keeper.iter().map(|(reply, _)| reply))
            .for_each(|reply| reply.fail(error.clone()));
    }

    /// Copies out the reads that share the chunk, which has come back mapped.
    fn unload(&mut self) -> Result<(), ReadbackError> {
        if self.reads.is_empty() {
            self.chunk.arrive();
            return Ok(());
        }
        let view =
            (self.chunk.buffer.get_mapped_range(..self.used)).map_err(ReadbackError::device)?;
        for piece in self.reads.drain(..) {
            for (start, staged) in piece.rows.stretches() {
                piece.reply.deliver(
                    piece.offset as usize + start,
                    &view[piece.at as usize..][staged],
                );
            }
        }
        drop(view);
        self.chunk.unmap();
        Ok(())
    }
}
