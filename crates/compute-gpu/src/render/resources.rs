//! The registry of GPU resources.

use std::sync::Arc;

use compute_observe::Activity;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ledger::Ledger;
use super::recording::{End, Marks};
use super::spares::{Spare, Spares};
use crate::command::{Place, ResourceId};
use crate::device_core::Makers;
use crate::numbers::Numbers;
use crate::spec::{Form, Listing, Spec};
use crate::texel::TextureShape;
use crate::{NoticeKind, Object};

#[derive(Default)]
pub(super) struct Resources {
    entries: FxHashMap<ResourceId, Entry>,
    /// Which resource each key of the inventory stands for.
    listed: FxHashMap<Arc<str>, ResourceId>,
    pub(super) spares: Spares,
    /// By allocation. They outlive its ranges by a frame, in which another may be imported.
    host_marks: FxHashMap<u64, Arc<Marks>>,
    has_idle_host_marks: bool,
    makers: Makers,
    /// While there is no device, why. Nothing is made then.
    pub(super) device_loss: Option<Arc<str>>,
    pub(super) created: u64,
    pub(super) pool_bytes: u64,
    /// Whether a host has imported a texture that no device filters.
    pub(super) has_seen_unfilterable: bool,
}

pub(super) struct Entry {
    pub(super) spec: Arc<Spec>,
    /// The object, or why the device would not make it.
    pub(super) gpu: Result<Object, Arc<str>>,
    /// What the device's allocator calls it.
    pub(super) label: Arc<str>,
    pub(super) created_frame: u64,
    pub(super) activity: Activity,
    pub(super) numbers: Numbers,
    own_marks: Marks,
    host_marks: Option<Arc<Marks>>,
    /// The cached targets that bind it.
    pub(super) users: FxHashSet<usize>,
}

/// A texture as one end of a transfer.
#[derive(Clone, Copy)]
pub(super) struct TextureEnd<'a> {
    pub(super) texture: &'a wgpu::Texture,
    pub(super) shape: TextureShape,
    pub(super) marks: &'a Marks,
}

/// A resource's key, and why there is nothing behind it.
pub(super) type Unallocated = (Arc<str>, Arc<str>);

impl Resources {
    /// Says whether it took a spare, whose old contents are then still to be cleared.
    pub(super) fn create(
        &mut self,
        device: &wgpu::Device,
        id: ResourceId,
        spec: Arc<Spec>,
        imported: Option<Object>,
        ledger: &mut Ledger,
    ) -> bool {
        let spare = (spec.listing == Listing::RecycledRow)
            .then(|| self.spares.take(spec.bytes, spec.usage))
            .flatten();
        let is_spare = spare.is_some();
        self.created += u64::from(!is_spare && imported.is_none());
        self.has_seen_unfilterable |=
            matches!(&spec.form, Form::Imported(texture) if !texture.is_filterable());
        let (gpu, label, own_marks) = match (spare, imported) {
            (Some(spare), _) => (Ok(Object::Buffer(spare.buffer)), spare.label, spare.marks),
            (None, imported) => {
                let make = || Object::new(self.makers.next(device), &spec);
                let gpu = match (&self.device_loss, imported) {
                    (Some(reason), _) => Err(reason.clone()),
                    (None, Some(object)) => Ok(object),
                    (None, None) => crate::device::catch(device, make),
                };
                (gpu, spec.key.clone(), Marks::default())
            }
        };
        let host_marks = (spec.host_allocation())
            .map(|allocation| self.host_marks.entry(allocation).or_default().clone());
        match (&gpu, spec.listing) {
            (Ok(_), Listing::Pool) => self.pool_bytes += spec.bytes,
            (Ok(_), Listing::SecondSide) => {}
            (Ok(_), _) => {
                ledger.list(spec.row(ledger.frame));
                self.listed.insert(spec.key.clone(), id);
            }
            (Err(_), _) if self.device_loss.is_some() => {}
            (Err(reason), _) => ledger.notices.post(NoticeKind::Device, &spec.key, reason),
        }
        self.entries.insert(
            id,
            Entry {
                spec,
                gpu,
                label,
                created_frame: ledger.frame,
                activity: Activity::default(),
                numbers: Numbers::default(),
                own_marks,
                host_marks,
                users: FxHashSet::default(),
            },
        );
        is_spare
    }

    /// Lets go of the resource, and gives the targets that bound it. wgpu frees the memory once the
    /// GPU is done; destroying it outright would void the commands already recorded on it.
    pub(super) fn destroy(&mut self, id: ResourceId, ledger: &mut Ledger) -> FxHashSet<usize> {
        self.unlist(id, ledger);
        let Some(entry) = self.entries.remove(&id) else {
            return FxHashSet::default();
        };
        self.has_idle_host_marks |= entry.host_marks.is_some();
        if let (Listing::RecycledRow, Ok(Object::Buffer(buffer))) = (entry.spec.listing, entry.gpu)
        {
            let spare = Spare {
                buffer,
                label: entry.label,
                marks: entry.own_marks,
                frame: ledger.frame,
            };
            self.spares.keep(spare, entry.spec.usage);
        }
        entry.users
    }

    pub(super) fn begin_frame(&mut self, frame: u64) {
        self.spares.begin_frame(frame);
        if std::mem::take(&mut self.has_idle_host_marks) {
            self.host_marks
                .retain(|_, marks| Arc::strong_count(marks) > 1);
        }
    }

    /// The same for all the resources that keep call order as one.
    pub(super) fn order_of(&self, id: ResourceId) -> ResourceId {
        let entry = (!self.host_marks.is_empty()).then(|| self.entries.get(&id));
        match entry
            .flatten()
            .and_then(|entry| entry.spec.host_allocation())
        {
            Some(allocation) => ResourceId(allocation | ResourceId::INTERNAL),
            None => id.whole(),
        }
    }

    /// A history pair has one for both its sides.
    #[inline]
    pub(super) fn activity(&mut self, id: ResourceId) -> Option<&mut Activity> {
        Some(&mut self.entries.get_mut(&id.whole())?.activity)
    }

    pub(super) fn set_numbers(&mut self, id: ResourceId, numbers: Numbers) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.numbers = numbers;
        }
    }

    /// The resources that commands have written in this frame.
    pub(super) fn written_in(&self, frame: u64) -> impl Iterator<Item = ResourceId> {
        let written = self
            .entries
            .iter()
            .filter(move |(_, Entry { activity, .. })| {
                [activity.last_written_frame, activity.last_uploaded_frame].contains(&Some(frame))
            });
        written.map(|(&id, _)| id)
    }

    /// Gives up a resource that a write could not reach, so that nothing goes on to use its old
    /// contents as if they were the new. Gives the targets that bind it.
    pub(super) fn lose(
        &mut self,
        id: ResourceId,
        reason: Arc<str>,
        ledger: &mut Ledger,
    ) -> &FxHashSet<usize> {
        self.unlist(id, ledger);
        if let Some(entry) = self.entries.get_mut(&id).filter(|entry| entry.gpu.is_ok()) {
            ledger
                .notices
                .post(NoticeKind::Device, &entry.spec.key, &reason);
            entry.gpu = Err(reason);
        }
        &self.get(id).users
    }

    /// Gives up all of them, with the device.
    pub(super) fn lose_all(&mut self, reason: &Arc<str>, ledger: &mut Ledger) {
        self.listed.drain().for_each(|(key, _)| ledger.unlist(key));
        (self.entries.values_mut()).for_each(|entry| entry.gpu = Err(reason.clone()));
        (self.spares, self.makers) = Default::default();
        (self.pool_bytes, self.device_loss) = (0, Some(reason.clone()));
    }

    fn unlist(&mut self, id: ResourceId, ledger: &mut Ledger) {
        let Entry { spec, gpu, .. } = &self.entries[&id];
        if spec.listing == Listing::Pool && gpu.is_ok() {
            self.pool_bytes -= spec.bytes;
        }
        // A bare key may have passed to a new resource while this destroy was held.
        if self.listed.get(&spec.key) == Some(&id) {
            self.listed.remove(&spec.key);
            ledger.unlist(spec.key.clone());
        }
    }

    /// The call side lets no command name a resource after its destroy, so it is there.
    #[inline]
    pub(super) fn get(&self, id: ResourceId) -> &Entry {
        &self.entries[&id]
    }

    /// For what does not come in call order.
    pub(super) fn find(&self, id: ResourceId) -> Option<&Entry> {
        self.entries.get(&id)
    }

    /// The resource that the inventory lists under `key`.
    pub(super) fn by_key(&self, key: &str) -> Option<ResourceId> {
        self.listed.get(key).copied()
    }

    /// Their keys, joined by commas.
    pub(super) fn keys(&self, ids: &[ResourceId]) -> Arc<str> {
        let keys: Vec<&str> = ids.iter().map(|&id| &*self.get(id).spec.key).collect();
        keys.join(",").into()
    }

    pub(super) fn end(&self, place: Place) -> Result<End<'_>, Unallocated> {
        let entry = self.get(place.buffer);
        match entry.object()? {
            Object::Buffer(buffer) => Ok(End {
                buffer,
                marks: entry.marks(),
                offset: entry.spec.offset() + place.offset,
            }),
            _ => unreachable!("only a buffer's handle makes such a command"),
        }
    }

    pub(super) fn texture_end(&self, id: ResourceId) -> Result<TextureEnd<'_>, Unallocated> {
        let entry = self.get(id);
        match (entry.object()?, &entry.spec.form) {
            (Object::Texture(texture, _), &Form::Texture(shape)) => Ok(TextureEnd {
                texture,
                shape,
                marks: entry.marks(),
            }),
            _ => unreachable!("only a texture's handle makes such a command"),
        }
    }

    pub(super) fn stop_using(&mut self, id: ResourceId, target: usize) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.users.remove(&target);
        }
    }

    pub(super) fn start_using(&mut self, id: ResourceId, target: usize) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.users.insert(target);
        }
    }
}

impl Entry {
    #[inline]
    pub(super) fn marks(&self) -> &Marks {
        self.host_marks.as_deref().unwrap_or(&self.own_marks)
    }

    pub(super) fn object(&self) -> Result<&Object, Unallocated> {
        self.gpu
            .as_ref()
            .map_err(|reason| (self.spec.key.clone(), reason.clone()))
    }
}
