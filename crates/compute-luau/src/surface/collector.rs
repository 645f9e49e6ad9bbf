//! Hurries Luau's collector for memory that lives outside its heap.
//!
//! A handle takes a few bytes of that heap, whatever it keeps alive on the GPU or in a readback. Left
//! to itself, the collector would let gigabytes pile up behind handles that a script has dropped.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use compute_gpu::Client;
use mlua::{Lua, Result};

/// Unless the heap is larger, and so dearer to collect, a collection is due after this many bytes.
const COLLECT_AFTER_BYTES: u64 = 32 << 20;

/// What an output that a launch has allocated weighs against the heap, however small it is.
const OUTPUT_BYTES: u64 = 64 << 10;

/// The least frames between two collections for outputs. Dropped outputs then come back in time to
/// be used again, and a steady loop soon makes no GPU object.
const OUTPUT_FRAMES: u64 = 16;

/// So many outputs are collected even within one frame, since each holds objects of the driver's.
const MOST_OUTPUTS: u64 = 4096;

#[derive(Clone)]
pub(super) struct Collector(Arc<State>);

struct State {
    client: Client,
    /// The least that the resources have weighed since the last collection.
    least_held: AtomicU64,
    /// The bytes of the reads since then.
    read: AtomicU64,
    /// The weight of the outputs since then.
    outputs: AtomicU64,
    /// The frame of the last collection.
    frame: AtomicU64,
    /// The frame of the last output.
    output_frame: AtomicU64,
}

impl Collector {
    pub(super) fn register(lua: &Lua, client: &Client) {
        lua.set_app_data(Self(Arc::new(State {
            client: client.clone(),
            least_held: client.memory_pressure().bytes.into(),
            read: 0.into(),
            outputs: 0.into(),
            frame: 0.into(),
            output_frame: 0.into(),
        })));
    }

    pub(super) fn of(lua: &Lua) -> Self {
        let known = lua.app_data_ref::<Self>();
        known.expect("the surface registers it first").clone()
    }

    /// Makes a call that may create resources. If one is refused for want of room, the dropped
    /// handles are collected and the call is made again.
    #[inline]
    pub(super) fn creating<T>(&self, lua: &Lua, mut call: impl FnMut() -> Result<T>) -> Result<T> {
        let State {
            client, least_held, ..
        } = &*self.0;
        let before = client.memory_pressure();
        let mut result = call();
        let after = client.memory_pressure();
        if result.is_err() && after.refusals != before.refusals {
            // A handle that only a userdata's user value holds goes one cycle after that userdata.
            lua.gc_collect()?;
            self.collect(lua)?;
            result = call();
        } else if after.bytes > before.bytes {
            // What a script destroys and makes again is no garbage, so only growth counts.
            let least = least_held.fetch_min(after.bytes, Relaxed);
            self.collect_after(lua, after.bytes.saturating_sub(least))?;
        }
        result
    }

    pub(super) fn note_read(&self, lua: &Lua, bytes: u64) -> Result<()> {
        self.collect_after(lua, self.0.read.fetch_add(bytes, Relaxed) + bytes)
    }

    /// Notes that a launch has allocated `count` outputs.
    #[inline]
    pub(super) fn note_outputs(&self, lua: &Lua, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let (state, now) = (&*self.0, self.0.client.frame());
        let weight = state
            .outputs
            .fetch_add(count as u64 * OUTPUT_BYTES, Relaxed);
        // At the same place in each frame, so that the same memory meets the same launches again.
        let is_first = state.output_frame.swap(now, Relaxed) != now;
        let is_due = now >= state.frame.load(Relaxed) + OUTPUT_FRAMES;
        let is_flood = weight > MOST_OUTPUTS * OUTPUT_BYTES;
        if (is_first && is_due || is_flood) && weight > lua.used_memory() as u64 {
            self.collect(lua)?;
        }
        Ok(())
    }

    fn collect_after(&self, lua: &Lua, bytes: u64) -> Result<()> {
        if bytes > COLLECT_AFTER_BYTES && bytes > lua.used_memory() as u64 {
            self.collect(lua)?;
        }
        Ok(())
    }

    fn collect(&self, lua: &Lua) -> Result<()> {
        self.0
            .least_held
            .store(self.0.client.memory_pressure().bytes, Relaxed);
        self.0.read.store(0, Relaxed);
        self.0.outputs.store(0, Relaxed);
        self.0.frame.store(self.0.client.frame(), Relaxed);
        lua.gc_collect()
    }
}
