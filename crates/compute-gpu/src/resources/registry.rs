//! The registry of GPU resources.

use std::cell::Cell;
use std::sync::Arc;

use compute_observe::Activity;
use rustc_hash::{FxHashMap, FxHashSet};

use super::free_list::{FreeBuffer, FreeList};
use crate::command::Binding;
use crate::device::{Gpu, HandleRotation, Object, catch_errors};
use crate::encode::{BufferEnd, StageUse, TextureEnd};
use crate::model::{
    Form, GpuError, Listing, Numbers, Place, ResourceDesc, ResourceId, Subresources, Texels,
    Unallocated,
};
use crate::observe::{NoticeKind, Outcomes};

#[derive(Default)]
pub(crate) struct Resources {
    entries: FxHashMap<ResourceId, ResourceEntry>,
    /// Which resource each key of the inventory stands for.
    listed: FxHashMap<Arc<str>, ResourceId>,
    free_list: FreeList,
    /// The uses of each host allocation, kept a frame past its last range, in case another is imported.
    host_stage_use: FxHashMap<u64, Arc<StageUse>>,
    has_idle_host_stage_use: bool,
    device_handles: HandleRotation,
    pub(crate) created: u64,
    /// The memories that have been given back, until the frame's end takes note.
    pub(crate) freed: Vec<ResourceId>,
    pool_bytes: u64,
    /// Whether a host has imported a texture that no device filters.
    pub(crate) has_seen_unfilterable: bool,
}

pub(crate) struct ResourceEntry {
    pub(crate) desc: Arc<ResourceDesc>,
    /// The GPU object, or why the device would not make one.
    pub(crate) object: Result<Object, GpuError>,
    /// The resource that the object was made for, which is this one unless the object is recycled.
    pub(crate) memory: ResourceId,
    /// The resource's name in the device's allocator.
    pub(crate) label: Arc<str>,
    pub(crate) created_frame: u64,
    pub(crate) activity: Activity,
    pub(crate) numbers: Numbers,
    /// Whether the resource is a buffer of floats that has filled a writable binding of integers.
    pub(crate) may_hold_integers: Cell<bool>,
    /// The views that launches have needed of a texture.
    views: FxHashMap<Subresources, wgpu::TextureView>,
    own_stage_use: StageUse,
    host_stage_use: Option<Arc<StageUse>>,
    /// The cached targets that bind the resource.
    pub(crate) users: FxHashSet<usize>,
}

/// Where a new resource's memory, or a bind group, came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Memory {
    /// The device, or the host.
    Fresh,
    /// An earlier use. A buffer's old contents are still to be cleared.
    Reused,
}

impl Resources {
    pub(crate) fn create(
        &mut self,
        gpu: &Gpu,
        id: ResourceId,
        desc: Arc<ResourceDesc>,
        imported: Option<Object>,
        outcomes: &mut Outcomes,
    ) -> Memory {
        let free = match desc.listing {
            Listing::RecycledRow => self.free_list.take(desc.bytes, desc.usage),
            _ => None,
        };
        let origin = free.as_ref().map_or(Memory::Fresh, |_| Memory::Reused);
        let memory = free.as_ref().map_or(id, |free| free.memory);
        self.created += u64::from(free.is_none() && imported.is_none());
        if let Form::Texture(texture) = &desc.form {
            self.has_seen_unfilterable |= !texture.is_filterable(gpu.filters_float32);
        }
        let (object, label, own_stage_use) = match free {
            Some(free) => (Ok(Object::Buffer(free.buffer)), free.label, free.stage_use),
            None => {
                let make = || Object::new(self.device_handles.next(&gpu.device), &desc);
                let object = match (&gpu.loss, imported) {
                    (Some(reason), _) => Err(reason.clone()),
                    (None, Some(object)) => Ok(object),
                    (None, None) => catch_errors(&gpu.device, make),
                };
                (object, desc.key.clone(), StageUse::default())
            }
        };
        let allocation = desc.host_allocation();
        let host_stage_use =
            allocation.map(|it| self.host_stage_use.entry(it).or_default().clone());
        match (&object, desc.listing) {
            (Ok(_), Listing::Pool) => self.pool_bytes += desc.bytes,
            (Ok(_), Listing::SecondSide) => {}
            (Ok(_), _) => {
                outcomes.list(desc.row(outcomes.frame));
                self.listed.insert(desc.key.clone(), id);
            }
            (Err(_), _) if gpu.loss.is_some() => {}
            (Err(reason), _) => outcomes.notices.post(NoticeKind::Device, &desc.key, reason),
        }
        let entry = ResourceEntry {
            desc,
            object,
            memory,
            label,
            created_frame: outcomes.frame,
            activity: Activity::default(),
            may_hold_integers: Cell::new(false),
            numbers: Numbers::default(),
            views: FxHashMap::default(),
            own_stage_use,
            host_stage_use,
            users: FxHashSet::default(),
        };
        self.entries.insert(id, entry);
        origin
    }

    /// Lets go of the resource, and gives the targets that bound it. wgpu frees the memory once the
    /// GPU is done; destroying it outright would void the commands already recorded on it.
    pub(crate) fn destroy(&mut self, id: ResourceId, outcomes: &mut Outcomes) -> FxHashSet<usize> {
        self.unlist(id, outcomes);
        let Some(entry) = self.entries.remove(&id) else {
            return FxHashSet::default();
        };
        self.has_idle_host_stage_use |= entry.host_stage_use.is_some();
        if entry.desc.listing == Listing::RecycledRow
            && self.free_list.has_room_for(entry.desc.bytes)
            && let Ok(Object::Buffer(buffer)) = entry.object
        {
            let free = FreeBuffer {
                buffer,
                memory: entry.memory,
                label: entry.label,
                stage_use: entry.own_stage_use,
                frame: outcomes.frame,
            };
            self.free_list.keep(free, entry.desc.usage);
        } else {
            self.freed.push(entry.memory);
        }
        entry.users
    }

    pub(crate) fn begin_frame(&mut self, frame: u64) {
        self.free_list
            .begin_frame(frame, |memory| self.freed.push(memory));
        if std::mem::take(&mut self.has_idle_host_stage_use) {
            self.host_stage_use
                .retain(|_, stage_use| Arc::strong_count(stage_use) > 1);
        }
    }

    /// The bytes of the pooled resources and the free list, which the inventory does not list.
    pub(crate) fn kept_bytes(&self) -> u64 {
        self.pool_bytes + self.free_list.bytes
    }

    /// The id under which a resource keeps call order: one for a history pair, or for a host's allocation.
    pub(crate) fn order_of(&self, id: ResourceId) -> ResourceId {
        if self.host_stage_use.is_empty() {
            return id.whole();
        }
        match self.find(id).and_then(|entry| entry.desc.host_allocation()) {
            Some(allocation) => ResourceId(allocation | ResourceId::INTERNAL),
            None => id.whole(),
        }
    }

    /// When a resource was last used. The two sides of a history pair share this.
    #[inline]
    pub(crate) fn activity(&mut self, id: ResourceId) -> Option<&mut Activity> {
        Some(&mut self.entries.get_mut(&id.whole())?.activity)
    }

    pub(crate) fn set_numbers(&mut self, id: ResourceId, numbers: Numbers) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.numbers = numbers;
        }
    }

    /// The resources that commands have written in this frame or a later one.
    pub(crate) fn written_since(&self, frame: u64) -> impl Iterator<Item = ResourceId> {
        self.entries.iter().filter_map(move |(&id, entry)| {
            let activity = &entry.activity;
            let writes = [activity.last_written_frame, activity.last_uploaded_frame];
            writes.iter().any(|it| *it >= Some(frame)).then_some(id)
        })
    }

    /// Gives up a resource that a write could not reach, so that nothing goes on to use its old
    /// contents as if they were the new. Gives the targets that bind it.
    pub(crate) fn lose(
        &mut self,
        id: ResourceId,
        reason: GpuError,
        outcomes: &mut Outcomes,
    ) -> &FxHashSet<usize> {
        self.unlist(id, outcomes);
        if let Some(entry) = self.find_mut(id).filter(|entry| entry.object.is_ok()) {
            let notices = &mut outcomes.notices;
            notices.post(NoticeKind::Device, &entry.desc.key, &reason);
            entry.object = Err(reason);
        }
        &self.get(id).users
    }

    /// Gives up every resource, with the device.
    pub(crate) fn lose_all(&mut self, reason: &GpuError, outcomes: &mut Outcomes) {
        for (key, _) in self.listed.drain() {
            outcomes.unlist(key);
        }
        for entry in self.entries.values_mut() {
            entry.object = Err(reason.clone());
            entry.views.clear();
        }
        self.free_list = FreeList::default();
        self.device_handles = HandleRotation::default();
        self.pool_bytes = 0;
    }

    fn unlist(&mut self, id: ResourceId, outcomes: &mut Outcomes) {
        let ResourceEntry { desc, object, .. } = &self.entries[&id];
        if desc.listing == Listing::Pool && object.is_ok() {
            self.pool_bytes -= desc.bytes;
        }
        // A bare key may have passed to a new resource while this destroy was blocked.
        if self.listed.get(&desc.key) == Some(&id) {
            self.listed.remove(&desc.key);
            outcomes.unlist(desc.key.clone());
        }
    }

    /// A resource that a command names. The call side lets no command name one after its destroy.
    #[inline]
    pub(crate) fn get(&self, id: ResourceId) -> &ResourceEntry {
        &self.entries[&id]
    }

    /// A resource that may be gone, for lookups that do not come in call order.
    pub(crate) fn find(&self, id: ResourceId) -> Option<&ResourceEntry> {
        self.entries.get(&id)
    }

    pub(crate) fn find_mut(&mut self, id: ResourceId) -> Option<&mut ResourceEntry> {
        self.entries.get_mut(&id)
    }

    /// The resource that the inventory lists under `key`.
    pub(crate) fn by_key(&self, key: &str) -> Option<ResourceId> {
        self.listed.get(key).copied()
    }

    /// The keys of a launch's resources, joined by commas.
    pub(crate) fn keys(&self, bindings: &[Binding]) -> Arc<str> {
        let key = |binding: &Binding| &*self.get(binding.resource).desc.key;
        Vec::from_iter(bindings.iter().map(key)).join(",").into()
    }

    /// The start of a buffer, as one end of a transfer.
    pub(crate) fn start(&self, buffer: ResourceId) -> Result<BufferEnd<'_>, Unallocated> {
        self.end(Place { buffer, offset: 0 })
    }

    pub(crate) fn end(&self, place: Place) -> Result<BufferEnd<'_>, Unallocated> {
        let entry = self.get(place.buffer);
        match entry.object()? {
            Object::Buffer(buffer) => Ok(BufferEnd {
                buffer,
                stage_use: entry.stage_use(),
                offset: entry.desc.offset() + place.offset,
            }),
            _ => unreachable!("only a buffer's handle makes such a command"),
        }
    }

    pub(crate) fn texture_end(&self, texels: Texels) -> Result<TextureEnd<'_>, Unallocated> {
        let entry = self.get(texels.texture);
        match entry.object()? {
            Object::Texture(texture, _) => Ok(TextureEnd {
                texture,
                texels,
                stage_use: entry.stage_use(),
            }),
            _ => unreachable!("only a texture's handle makes such a command"),
        }
    }

    /// A view of a texture, which is made at its first use. `None` if the texture has no memory.
    pub(crate) fn texture_view(
        &mut self,
        id: ResourceId,
        seen: &Subresources,
    ) -> Option<wgpu::TextureView> {
        let entry = self.entries.get_mut(&id)?;
        let (Ok(Object::Texture(texture, _)), Form::Texture(desc)) =
            (&entry.object, &entry.desc.form)
        else {
            return None;
        };
        let view = entry.views.entry(seen.clone()).or_insert_with(|| {
            self.created += 1;
            texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(seen.dimension),
                aspect: desc.aspect(),
                base_mip_level: seen.mips.start,
                mip_level_count: Some(seen.mips.len() as u32),
                base_array_layer: seen.layers.start,
                array_layer_count: Some(seen.layers.len() as u32),
                ..Default::default()
            })
        });
        Some(view.clone())
    }

    pub(crate) fn stop_using(&mut self, id: ResourceId, target: usize) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.users.remove(&target);
        }
    }

    pub(crate) fn start_using(&mut self, id: ResourceId, target: usize) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.users.insert(target);
        }
    }
}

impl ResourceEntry {
    #[inline]
    pub(crate) fn stage_use(&self) -> &StageUse {
        self.host_stage_use
            .as_deref()
            .unwrap_or(&self.own_stage_use)
    }

    pub(crate) fn object(&self) -> Result<&Object, Unallocated> {
        self.object.as_ref().map_err(|reason| Unallocated {
            key: self.desc.key.clone(),
            reason: reason.clone(),
        })
    }
}
