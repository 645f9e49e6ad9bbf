//! Pooled mappable buffers, for bytes on their way to and from the GPU.

use std::ops::Range;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};

use super::transfer::BufferPlace;
use crate::ReadbackError;
use crate::client::ReadbackSender;

/// Small transfers of one frame share a chunk of this size.
const MIN_CHUNK_BYTES: u64 = 256 << 10;

/// Enough for a mapping, and for the largest texel.
const ALIGNMENT: u64 = 16;

/// Larger transfers go in pieces, which keeps the pool's sizes few and its chunks reusable.
pub(super) const MAX_PIECE_BYTES: u64 = 16 << 20;

/// Idle chunks up to this many bytes are kept for good; the rest go after [`IDLE_FRAMES`].
const KEPT_BYTES: u64 = 8 << 20;
const IDLE_FRAMES: u64 = 600;

pub(super) struct Staging {
    device: wgpu::Device,
    mode: wgpu::MapMode,
    /// Least recently used first. Upload chunks wait here mapped.
    free: Vec<Chunk>,
    free_bytes: u64,
    free_limit: u64,
    /// In use by the frame being recorded.
    open: Vec<Chunk>,
    send_back: Sender<Returned>,
    returned: Receiver<Returned>,
    frame: u64,
    pub(super) in_flight: usize,
    pub(super) bytes: u64,
    pub(super) created: u64,
}

struct Chunk {
    buffer: wgpu::Buffer,
    used: u64,
    last_frame: u64,
    reads: Vec<Piece>,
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

type Returned = (Chunk, Result<(), ReadbackError>);

/// Brings a chunk back even if its command buffer is dropped unsubmitted.
struct Courier {
    chunk: Option<Chunk>,
    send_back: Sender<Returned>,
}

impl Courier {
    fn deliver(&mut self, outcome: Result<(), ReadbackError>) {
        if let Some(chunk) = self.chunk.take() {
            // If the renderer is gone, dropping the chunk fails its reads.
            let _ = self.send_back.send((chunk, outcome));
        }
    }
}

impl Drop for Courier {
    fn drop(&mut self) {
        self.deliver(Err(ReadbackError::Abandoned));
    }
}

impl Staging {
    pub(super) fn new(device: &wgpu::Device, mode: wgpu::MapMode, free_limit: u64) -> Self {
        let (send_back, returned) = crossbeam_channel::unbounded();
        Self {
            device: device.clone(),
            mode,
            free: Vec::new(),
            free_bytes: 0,
            free_limit,
            open: Vec::new(),
            send_back,
            returned,
            frame: 0,
            in_flight: 0,
            bytes: 0,
            created: 0,
        }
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
        let (chunk, at) = self.reserve(size)?;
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
        let (chunk, at) = self.reserve(rows.count * rows.padded)?;
        chunk.reads.push(Piece {
            at,
            rows,
            offset,
            reply: reply.clone(),
        });
        Ok((chunk.buffer.clone(), at))
    }

    fn reserve(&mut self, size: u64) -> Result<(&mut Chunk, u64), Arc<str>> {
        let size = size.next_multiple_of(ALIGNMENT);
        if self
            .open
            .last()
            .is_none_or(|chunk| chunk.used + size > chunk.buffer.size())
        {
            let chunk = self.take_chunk(size.next_power_of_two().max(MIN_CHUNK_BYTES))?;
            self.open.push(chunk);
        }
        let last = self.open.len() - 1;
        let chunk = &mut self.open[last];
        chunk.used += size;
        let at = chunk.used - size;
        Ok((chunk, at))
    }

    fn take_chunk(&mut self, size: u64) -> Result<Chunk, Arc<str>> {
        if let Some(index) = self
            .free
            .iter()
            .rposition(|chunk| chunk.buffer.size() == size)
        {
            self.free_bytes -= size;
            return Ok(self.free.remove(index));
        }
        let uploads = self.mode == wgpu::MapMode::Write;
        let descriptor = wgpu::BufferDescriptor {
            label: Some("compute staging"),
            size,
            usage: if uploads {
                wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC
            } else {
                wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST
            },
            mapped_at_creation: uploads,
        };
        let buffer = crate::device::catch(&self.device, || self.device.create_buffer(&descriptor))?;
        self.created += 1;
        self.bytes += size;
        Ok(Chunk {
            buffer,
            used: 0,
            last_frame: 0,
            reads: Vec::new(),
        })
    }

    /// Arranges for this frame's chunks to be mapped, and come back, once `commands` has run.
    pub(super) fn close(&mut self, commands: &wgpu::CommandBuffer) {
        for chunk in self.open.drain(..) {
            let buffer = chunk.buffer.clone();
            let mapped = match self.mode {
                wgpu::MapMode::Read => chunk.used,
                wgpu::MapMode::Write => {
                    buffer.unmap();
                    buffer.size()
                }
            };
            let mut courier = Courier {
                chunk: Some(chunk),
                send_back: self.send_back.clone(),
            };
            commands.map_buffer_on_submit(&buffer, self.mode, ..mapped, move |outcome| {
                courier.deliver(outcome.map_err(device_error));
            });
            self.in_flight += 1;
        }
    }

    /// Takes back the chunks that the GPU has finished with, and completes their reads.
    pub(super) fn collect(&mut self) {
        while self.in_flight > 0
            && let Ok((mut chunk, outcome)) = self.returned.try_recv()
        {
            self.in_flight -= 1;
            let outcome = match self.mode {
                wgpu::MapMode::Read => outcome.and_then(|()| chunk.deliver_reads()),
                wgpu::MapMode::Write => outcome,
            };
            let size = chunk.buffer.size();
            if let Err(error) = &outcome {
                chunk
                    .reads
                    .iter()
                    .for_each(|piece| piece.reply.fail(error.clone()));
            }
            if outcome.is_ok() && self.free_bytes + size <= self.free_limit {
                (chunk.used, chunk.last_frame) = (0, self.frame);
                self.free_bytes += size;
                self.free.push(chunk);
            } else {
                self.bytes -= size;
            }
        }
    }

    /// Gives back what a burst left behind.
    pub(super) fn begin_frame(&mut self, frame: u64) {
        self.frame = frame;
        while self.free_bytes > KEPT_BYTES && self.free[0].last_frame + IDLE_FRAMES < frame {
            let size = self.free.remove(0).buffer.size();
            self.free_bytes -= size;
            self.bytes -= size;
        }
    }
}

impl Chunk {
    fn deliver_reads(&mut self) -> Result<(), ReadbackError> {
        let view = self
            .buffer
            .get_mapped_range(..self.used)
            .map_err(device_error)?;
        for piece in self.reads.drain(..) {
            for (start, staged) in piece.rows.stretches() {
                piece.reply.deliver(
                    piece.offset as usize + start,
                    &view[piece.at as usize..][staged],
                );
            }
        }
        drop(view);
        self.buffer.unmap();
        Ok(())
    }
}

fn device_error(error: impl std::fmt::Display) -> ReadbackError {
    ReadbackError::Device(error.to_string().into())
}
