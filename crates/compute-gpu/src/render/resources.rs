//! The registry of GPU resources.

use std::sync::Arc;

use compute_observe::{Resource, ResourceKind, Usage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ledger::Ledger;
use super::recording::{End, Marks};
use crate::NoticeKind;
use crate::command::{BufferSpec, Place, ResourceId};

#[derive(Default)]
pub(super) struct Resources {
    buffers: FxHashMap<ResourceId, BufferEntry>,
    /// Which resource each key of the inventory stands for.
    listed: FxHashMap<Arc<str>, ResourceId>,
    pub(super) created: u64,
    pub(super) scratch_bytes: u64,
}

pub(super) struct BufferEntry {
    pub(super) spec: Arc<BufferSpec>,
    /// The buffer, or why the device would not make it.
    pub(super) gpu: Result<wgpu::Buffer, Arc<str>>,
    pub(super) marks: Marks,
    /// The cached targets that bind it.
    pub(super) users: FxHashSet<usize>,
}

impl Resources {
    pub(super) fn create(
        &mut self,
        device: &wgpu::Device,
        id: ResourceId,
        spec: Arc<BufferSpec>,
        ledger: &mut Ledger,
    ) {
        let descriptor = wgpu::BufferDescriptor {
            label: Some(&spec.key),
            size: spec.bytes,
            usage: buffer_usages(spec.usage),
            mapped_at_creation: false,
        };
        let gpu = crate::device::catch(device, || device.create_buffer(&descriptor));
        self.created += 1;
        match &gpu {
            Ok(_) if spec.listed => {
                let usage = spec.usage | Usage::COPY_SRC | Usage::COPY_DST;
                ledger.list(Resource::new(
                    spec.key.clone(),
                    ResourceKind::Buffer,
                    spec.bytes,
                    usage,
                    ledger.frame,
                ));
            }
            Ok(_) => self.scratch_bytes += spec.bytes,
            Err(reason) => ledger.notices.post(NoticeKind::Device, &spec.key, reason),
        }
        if spec.listed {
            self.listed.insert(spec.key.clone(), id);
        }
        self.buffers.insert(
            id,
            BufferEntry {
                spec,
                gpu,
                marks: Marks::default(),
                users: FxHashSet::default(),
            },
        );
    }

    /// Lets go of the buffer, and gives the targets that bound it. wgpu frees the memory once the
    /// GPU is done; destroying it outright would void the commands already recorded on it.
    pub(super) fn destroy(&mut self, id: ResourceId, ledger: &mut Ledger) -> FxHashSet<usize> {
        self.unlist(id, ledger);
        self.buffers
            .remove(&id)
            .map(|entry| entry.users)
            .unwrap_or_default()
    }

    /// Gives up a buffer that a write could not reach, so that nothing goes on to use its old
    /// contents as if they were the new. Gives the targets that bind it.
    pub(super) fn lose(
        &mut self,
        id: ResourceId,
        reason: Arc<str>,
        ledger: &mut Ledger,
    ) -> &FxHashSet<usize> {
        self.unlist(id, ledger);
        if let Some(entry) = self.buffers.get_mut(&id) {
            ledger
                .notices
                .post(NoticeKind::Device, &entry.spec.key, &reason);
            entry.gpu = Err(reason);
        }
        &self.get(id).users
    }

    fn unlist(&mut self, id: ResourceId, ledger: &mut Ledger) {
        let BufferEntry { spec, gpu, .. } = &self.buffers[&id];
        if !spec.listed && gpu.is_ok() {
            self.scratch_bytes -= spec.bytes;
        }
        // A bare key may have passed to a new buffer while this destroy was held.
        if self.listed.get(&spec.key) == Some(&id) {
            self.listed.remove(&spec.key);
            ledger.unlist(spec.key.clone());
        }
    }

    /// The call side lets no command name a buffer after its destroy, so the buffer is there.
    #[inline]
    pub(super) fn get(&self, id: ResourceId) -> &BufferEntry {
        &self.buffers[&id]
    }

    /// `place` as one end of a transfer, or its buffer's key and why the device would not make it.
    pub(super) fn end(&self, place: Place) -> Result<End<'_>, (Arc<str>, Arc<str>)> {
        let BufferEntry {
            spec, gpu, marks, ..
        } = self.get(place.buffer);
        match gpu {
            Ok(buffer) => Ok(End {
                buffer,
                marks,
                offset: place.offset,
            }),
            Err(reason) => Err((spec.key.clone(), reason.clone())),
        }
    }

    pub(super) fn stop_using(&mut self, id: ResourceId, target: usize) {
        if let Some(entry) = self.buffers.get_mut(&id) {
            entry.users.remove(&target);
        }
    }

    pub(super) fn start_using(&mut self, id: ResourceId, target: usize) {
        if let Some(entry) = self.buffers.get_mut(&id) {
            entry.users.insert(target);
        }
    }
}

fn buffer_usages(usage: Usage) -> wgpu::BufferUsages {
    use wgpu::BufferUsages as Gpu;
    let mut usages = Gpu::STORAGE | Gpu::COPY_SRC | Gpu::COPY_DST;
    usages.set(Gpu::VERTEX, usage.contains(Usage::VERTEX));
    usages.set(Gpu::INDEX, usage.contains(Usage::INDEX));
    usages.set(Gpu::INDIRECT, usage.contains(Usage::INDIRECT));
    usages
}
