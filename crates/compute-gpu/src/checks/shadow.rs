//! The memory in which checked dispatches note who touched what. Each takes the next stretch of one
//! buffer, which is zeroed when it is used up.

use compute_wgsl::LogFormat;
use wgpu::BufferUsages;

use crate::command::Launch;
use crate::device::catch_errors;
use crate::encode::{FrameEncoder, new_buffer};
use crate::model::{Form, GpuError};
use crate::resources::Resources;

/// A dispatch may have this many times the memory that it binds.
const TIMES_BOUND: u64 = 4;

/// It may have this much in any case, and the buffer is no smaller.
const SMALL_BYTES: u64 = 4 << 20;

/// The buffer is let go after this many submits that need less than half of it.
const IDLE_SUBMITS: u32 = 120;

pub(super) struct Shadow {
    device: wgpu::Device,
    alignment: u64,
    max_bytes: u64,
    buffer: Option<wgpu::Buffer>,
    /// The bytes that are no longer zeros.
    used: u64,
    idle_submits: u32,
}

/// One dispatch's part of the buffer.
pub(super) struct Stretch {
    pub(super) buffer: wgpu::Buffer,
    pub(super) offset: u64,
    pub(super) size: u64,
}

impl Shadow {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let limits = device.limits();
        let most = limits
            .max_storage_buffer_binding_size
            .min(limits.max_buffer_size);
        Self {
            device: device.clone(),
            alignment: limits.min_storage_buffer_offset_alignment.into(),
            max_bytes: most.min(u32::MAX.into()) & !15,
            buffer: None,
            used: 0,
            idle_submits: 0,
        }
    }

    /// Zeros for the dispatch that is encoded next. `workgroups` is `None` if only the GPU knows them.
    pub(super) fn reserve(
        &mut self,
        format: &LogFormat,
        launch: &Launch,
        workgroups: Option<u64>,
        resources: &Resources,
        encoder: &mut FrameEncoder,
    ) -> Result<Stretch, GpuError> {
        let desc = |slot: usize| Some(&resources.get(launch.bindings.get(slot)?.resource).desc);
        let (of_bindings, of_a_workgroup) = format.shadow_bytes(|slot| {
            desc(slot).map_or(0, |desc| match &desc.form {
                Form::Texture(texture) => texture.extent.map(u64::from).iter().product(),
                _ => desc.bytes,
            })
        });
        let bound: u64 = (0..launch.bindings.len())
            .filter_map(desc)
            .map(|it| it.bytes)
            .sum();
        let of_workgroups = of_a_workgroup.saturating_mul(workgroups.unwrap_or(u64::MAX));
        let allowed = (TIMES_BOUND * bound).max(SMALL_BYTES).min(self.max_bytes);
        let size = of_bindings
            .saturating_add(of_workgroups)
            .clamp(16, allowed)
            .next_multiple_of(16);

        let buffer = match self.buffer.take().filter(|it| it.size() >= size) {
            Some(buffer) => buffer,
            None => {
                self.used = 0;
                // A device that is short of memory gets a partial check, and no failure.
                self.create(size.max(SMALL_BYTES))
                    .or_else(|_| self.create(SMALL_BYTES))?
            }
        };
        let size = size.min(buffer.size());
        if self.used + size > buffer.size() {
            encoder.clear_now(&buffer, std::mem::take(&mut self.used).min(buffer.size()));
        }
        let offset = self.used;
        self.used += size.next_multiple_of(self.alignment);
        if 2 * size >= buffer.size() || buffer.size() == SMALL_BYTES {
            self.idle_submits = 0;
        }
        self.buffer = Some(buffer.clone());
        Ok(Stretch {
            buffer,
            offset,
            size,
        })
    }

    fn create(&self, bytes: u64) -> Result<wgpu::Buffer, GpuError> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
        catch_errors(&self.device, || {
            new_buffer(&self.device, "shadow", bytes, usage)
        })
    }

    /// Notes a submit. The clears of one that does not run are lost, and the buffer with them.
    pub(super) fn end_submit(&mut self, runs: bool) {
        self.idle_submits = self.idle_submits.saturating_add(1);
        if !runs || self.idle_submits > IDLE_SUBMITS {
            self.buffer = None;
        }
    }

    pub(super) fn buffer(&self) -> Option<&wgpu::Buffer> {
        self.buffer.as_ref()
    }
}
