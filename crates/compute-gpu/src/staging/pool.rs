//! Mappable buffers of a few sizes, which any thread may take and give back.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::device::catch_errors;
use crate::model::GpuError;

/// Small transfers of one frame share a chunk of this size.
const MIN_CHUNK_BYTES: u64 = 256 << 10;

/// Larger transfers go in pieces, which keeps the pool's sizes few and its chunks reusable.
pub(crate) const MAX_PIECE_BYTES: u64 = 16 << 20;

/// Idle chunks up to this many bytes are kept for good; the rest go after [`IDLE_FRAMES`].
const KEPT_BYTES: u64 = 8 << 20;
const IDLE_FRAMES: u64 = 600;

/// The chunks of one direction. The render side owns it, so the idle ones go when that does.
pub(crate) struct Pool {
    device: wgpu::Device,
    pub(crate) mode: wgpu::MapMode,
    idle_limit: u64,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    /// Least recently used first.
    idle: VecDeque<Idle>,
    idle_bytes: u64,
    /// Idle or not.
    bytes: u64,
    created: u64,
    frame: u64,
}

struct Idle {
    buffer: wgpu::Buffer,
    is_mapped: bool,
    since_frame: u64,
}

/// A buffer on loan from a pool. Dropping it gives it back.
pub(crate) struct Chunk {
    pub(crate) buffer: wgpu::Buffer,
    state: State,
    pool: Weak<Pool>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Mapped,
    Unmapped,
    /// Handed to a command buffer. If it is dropped like this, nobody knows what became of it.
    Sent,
}

impl Pool {
    pub(crate) fn new(device: &wgpu::Device, mode: wgpu::MapMode, idle_limit: u64) -> Arc<Self> {
        Arc::new(Self {
            device: device.clone(),
            mode,
            idle_limit,
            stock: Mutex::default(),
        })
    }

    /// A chunk with room for `bytes`: mapped if it is for an upload, and unmapped for a download.
    pub(crate) fn take(self: &Arc<Self>, bytes: u64) -> Result<Chunk, GpuError> {
        let size = bytes.next_power_of_two().max(MIN_CHUNK_BYTES);
        let uploads = self.mode == wgpu::MapMode::Write;
        let idle = self.stock.lock().take(size);
        let buffer = match idle {
            Some(idle) => {
                // Left until now, because here the frame's error scope hears if the device is gone.
                if idle.is_mapped && !uploads {
                    idle.buffer.unmap();
                }
                idle.buffer
            }
            None => self.create(size, uploads)?,
        };
        Ok(Chunk {
            buffer,
            state: if uploads {
                State::Mapped
            } else {
                State::Unmapped
            },
            pool: Arc::downgrade(self),
        })
    }

    fn create(&self, size: u64, uploads: bool) -> Result<wgpu::Buffer, GpuError> {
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
        let buffer = catch_errors(&self.device, || self.device.create_buffer(&descriptor))?;
        let mut stock = self.stock.lock();
        stock.created += 1;
        stock.bytes += size;
        Ok(buffer)
    }

    fn give_back(&self, chunk: &Chunk) {
        let (mut stock, size) = (self.stock.lock(), chunk.buffer.size());
        if chunk.state == State::Sent || size > self.idle_limit {
            stock.bytes -= size;
            return;
        }
        let since_frame = stock.frame;
        stock.idle_bytes += size;
        stock.idle.push_back(Idle {
            buffer: chunk.buffer.clone(),
            is_mapped: chunk.state == State::Mapped,
            since_frame,
        });
        stock.trim(self.idle_limit, |_| true);
    }

    /// Frees what a burst left behind.
    pub(crate) fn begin_frame(&self, frame: u64) {
        let mut stock = self.stock.lock();
        stock.frame = frame;
        stock.trim(KEPT_BYTES, |idle| idle.since_frame + IDLE_FRAMES < frame);
    }

    /// The size of all its chunks, idle or on loan.
    pub(crate) fn bytes(&self) -> u64 {
        self.stock.lock().bytes
    }

    pub(crate) fn created(&self) -> u64 {
        self.stock.lock().created
    }
}

impl Stock {
    fn take(&mut self, size: u64) -> Option<Idle> {
        let fits = |idle: &Idle| idle.buffer.size() == size;
        let index = self.idle.iter().rposition(fits)?;
        self.idle_bytes -= size;
        self.idle.remove(index)
    }

    /// Frees the oldest idle chunks, as long as they may go, until `kept_bytes` are left.
    fn trim(&mut self, kept_bytes: u64, may_go: impl Fn(&Idle) -> bool) {
        while self.idle_bytes > kept_bytes
            && let Some(oldest) = self.idle.pop_front_if(|idle| may_go(idle))
        {
            self.idle_bytes -= oldest.buffer.size();
            self.bytes -= oldest.buffer.size();
        }
    }
}

impl Chunk {
    pub(crate) fn unmap(&mut self) {
        self.buffer.unmap();
        self.state = State::Unmapped;
    }

    /// Readies it for the GPU.
    pub(crate) fn send(&mut self) {
        if self.state == State::Mapped {
            self.buffer.unmap();
        }
        self.state = State::Sent;
    }

    /// Notes that the GPU is done with it, and that it has been mapped.
    pub(crate) fn arrive(&mut self) {
        self.state = State::Mapped;
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade() {
            pool.give_back(self);
        }
    }
}
