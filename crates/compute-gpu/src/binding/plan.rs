//! How a validated set of resources is bound to a program.

use std::sync::Arc;

use compute_observe::ResourceKind;
use compute_schema::{FilledBy, Slot, SlotKind};
use smallvec::SmallVec;

use super::buffers;
use super::kept::{Contents, KeptBindGroups};
use super::number_check::NumberCheck;
use super::pipeline_key::pipeline_key;
use super::validate::validate_bindings;
use crate::command::{Author, Binding, Launch};
use crate::device::{Object, catch_errors};
use crate::encode::{BoundPipeline, PassState};
use crate::model::{
    BindError, Form, GpuError, LaunchError, Listing, ResourceId, ResourceIds, Texels, TextureDesc,
    describe_slot, is_writable,
};
use crate::observe::Wording;
use crate::programs::{Autotuner, BuiltProgram, Pipeline, Resident};
use crate::resources::{Memory, ResourceEntry, Resources};

/// Stands for the counter of a buffer that has none. No resource has this id.
const NO_COUNTER: ResourceId = ResourceId(0);

pub(crate) struct Plan {
    pipeline: Pipeline,
    /// What the bind groups hold: the call's resources or copies of them, and then their counters.
    pub(crate) bound: ResourceIds,
    /// The resources in slots that write.
    pub(crate) written: ResourceIds,
    /// For each slot of a live count, the buffer's counter, if there is one.
    counters: Vec<Option<ResourceId>>,
    pub(crate) number_checks: Vec<NumberCheck>,
    /// The textures to copy just before each dispatch, and where to.
    pub(crate) copies: Vec<(Texels, ResourceId)>,
    /// For each slot that needs another view than its texture's own, the slot's number and that view.
    views: Vec<(usize, wgpu::TextureView)>,
    /// Whether the launch is a step of a history pair. A transfer is none, and changes both sides.
    pub(crate) writes_history: bool,
    /// The bind groups, by the source of the params uniform.
    pub(crate) bind_groups: SmallVec<[Option<BoundPipeline>; 2]>,
}

/// A way to use a texture, of which a dispatch can have only one. The last of these that a launch
/// asks for gets the texture itself, and the others get copies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Sampled,
    StorageRead,
    Written,
}

fn use_of(slot: &Slot) -> Use {
    match slot.kind {
        _ if is_writable(slot) => Use::Written,
        SlotKind::StorageTexture(_) => Use::StorageRead,
        _ => Use::Sampled,
    }
}

fn part(buffer: &wgpu::Buffer, offset: u64, size: Option<u64>) -> wgpu::BindingResource<'_> {
    wgpu::BindingResource::Buffer(wgpu::BufferBinding {
        buffer,
        offset,
        size: size.and_then(wgpu::BufferSize::new),
    })
}

impl Plan {
    /// Validates a launch whose bindings are in the order of the slots. `lend` gives the copy of a
    /// texture, by its shape and its number among the launch's copies of that shape.
    #[cold]
    pub(crate) fn new(
        launch: &Launch,
        resident: &Resident,
        limits: &wgpu::Limits,
        wording: &Wording,
        resources: &mut Resources,
        lend: impl FnMut(&mut Resources, (TextureDesc, usize), ResourceId) -> ResourceId,
    ) -> Result<Self, LaunchError> {
        let built = &resident.built;
        let number_checks = validate_bindings(launch, built, resources, limits, wording)?;
        let ids = launch.bindings.iter().map(|binding| binding.resource);
        let slots = ids.clone().zip(&built.slots);
        let writable = slots.filter(|(_, slot)| is_writable(slot));
        let written: ResourceIds = writable.map(|(id, _)| id).collect();
        let is_step = built.desc.author != Author::Transfer;
        let mut plan = Self {
            pipeline: resident.pipeline(&pipeline_key(built, &launch.bindings, resources))?,
            bound: ids.collect(),
            writes_history: is_step && written.iter().any(|id| id.is_history()),
            written,
            views: Vec::new(),
            counters: Vec::new(),
            number_checks,
            copies: Vec::new(),
            bind_groups: SmallVec::new(),
        };
        plan.add_textures(&launch.bindings, &built.slots, resources, lend);
        if plan.pipeline.all_live.is_some() {
            plan.add_live_counts(&launch.bindings, built, resources)?;
        }
        Ok(plan)
    }

    /// Gives each texture's slot its view, and a copy if it reads texels which another slot writes.
    fn add_textures(
        &mut self,
        bindings: &[Binding],
        slots: &[Slot],
        resources: &mut Resources,
        mut lend: impl FnMut(&mut Resources, (TextureDesc, usize), ResourceId) -> ResourceId,
    ) {
        let texture_use = |(index, (binding, slot)): (usize, (&Binding, &Slot))| {
            let Form::Texture(desc) = resources.get(binding.resource).desc.form else {
                return None;
            };
            let seen = binding.texture_view().in_slot(&desc, slot);
            Some((index, desc, (binding.resource, use_of(slot), seen)))
        };
        let uses = Vec::from_iter(
            bindings
                .iter()
                .zip(slots)
                .enumerate()
                .filter_map(texture_use),
        );
        let mut shapes = Vec::new();
        for (index, desc, this) in &uses {
            let (index, (id, this_use, seen)) = (*index, this);
            let twin = uses
                .iter()
                .find(|(at, _, other)| *at < index && other == this);
            let mut others = uses.iter().map(|(.., other)| other);
            if let Some(&(twin, ..)) = twin {
                self.bound[index] = self.bound[twin];
            } else if others.any(|it| it.0 == *id && it.1 > *this_use && it.2.overlaps(seen)) {
                // A side of a history pair shares copies with plain storage textures.
                let shape = TextureDesc {
                    kind: ResourceKind::Storage2d,
                    ..*desc
                };
                let before = shapes.iter().filter(|&&earlier| earlier == shape).count();
                shapes.push(shape);
                self.bound[index] = lend(resources, (shape, before), *id);
                let view = bindings[index].texture_view().for_slot(&slots[index]);
                self.copies
                    .push((Texels::of_view(*id, *desc, view), self.bound[index]));
            }
            if !seen.is_all_of(desc) || seen.dimension != desc.dimension {
                let view = resources.texture_view(self.bound[index], seen);
                self.views.extend(view.map(|view| (index, view)));
            }
        }
    }

    /// Fills the pipeline's slots for live counts.
    fn add_live_counts(
        &mut self,
        bindings: &[Binding],
        built: &BuiltProgram,
        resources: &Resources,
    ) -> Result<(), BindError> {
        for &index in &built.live_slots {
            let (binding, counter) = (&bindings[index], bindings[index].counter());
            if let (Some(_), Some(layout)) = (counter, &built.buffers[index]) {
                let desc = &resources.get(binding.resource).desc;
                buffers::counted(&built.slots[index], layout, desc, binding.element())?;
            }
            let mut slots = self.bound.iter().zip(&built.slots);
            if let Some((&id, slot)) =
                slots.find(|(id, it)| Some(**id) == counter && is_writable(it))
            {
                return Err(BindError::Aliased {
                    key: resources.get(id).desc.key.clone(),
                    first: describe_slot(slot),
                    second: format!("the live count of `{}`", built.slots[index].name),
                });
            }
            self.counters.push(counter);
            self.bound.extend(counter);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn autotuner(&self) -> Option<&Arc<Autotuner>> {
        self.pipeline.autotuner.as_ref()
    }

    /// Finds or makes the bind group whose params come from `params`, and keeps it under that uniform's `source`.
    #[cold]
    pub(crate) fn bind(
        &mut self,
        device: &wgpu::Device,
        built: &BuiltProgram,
        resources: &Resources,
        kept: &mut KeptBindGroups,
        source: usize,
        params: Option<&wgpu::Buffer>,
    ) -> Result<Memory, GpuError> {
        let is_recycled = |&id: &ResourceId| resources.get(id).desc.listing == Listing::RecycledRow;
        let contents = self.bound.iter().any(is_recycled).then(|| {
            let memory =
                |id: Option<ResourceId>| id.map_or(NO_COUNTER, |id| resources.get(id).memory);
            let slots = self.bound.iter().copied().map(Some);
            Contents {
                pipeline: self.pipeline.pipeline.clone(),
                params: params.cloned(),
                views: self.views.clone(),
                memories: slots
                    .chain(self.counters.iter().copied())
                    .map(memory)
                    .collect(),
            }
        });
        let (bind_group, memory) = match contents.as_ref().and_then(|it| kept.find(it)) {
            Some(found) => (found, Memory::Reused),
            None => {
                let made = self.create_bind_group(device, built, resources, params)?;
                if let Some(contents) = contents {
                    kept.keep(contents, made.clone());
                }
                (made, Memory::Fresh)
            }
        };
        let is_timed = built.desc.author != Author::Transfer;
        let state = PassState {
            kernel: is_timed.then(|| built.name.clone()),
            pipeline: self.pipeline.pipeline.clone(),
            bind_group,
        };
        let len = self.bind_groups.len().max(source + 1);
        self.bind_groups.resize_with(len, || None);
        self.bind_groups[source] = Some(BoundPipeline::new(state));
        Ok(memory)
    }

    fn create_bind_group(
        &self,
        device: &wgpu::Device,
        built: &BuiltProgram,
        resources: &Resources,
        params: Option<&wgpu::Buffer>,
    ) -> Result<wgpu::BindGroup, GpuError> {
        let mut entries = Vec::with_capacity(built.slots.len());
        let mut push = |resource| {
            let binding = entries.len() as u32;
            entries.push(wgpu::BindGroupEntry { binding, resource });
        };
        for (index, slot) in built.slots.iter().enumerate() {
            // A uniform is bound only as far as its type goes, so a buffer of any size can fill it.
            let size = match (&slot.kind, &built.buffers[index]) {
                (SlotKind::Uniform(_), Some(layout)) => Some(layout.min_size),
                _ => None,
            };
            if let (FilledBy::Params, Some(uniform)) = (slot.filled_by, params) {
                push(part(uniform, 0, size));
                continue;
            }
            let ResourceEntry { object, desc, .. } = resources.get(self.bound[index]);
            push(match object.as_ref().map_err(GpuError::clone)? {
                Object::Buffer(buffer) => part(buffer, desc.offset(), size.or(Some(desc.bytes))),
                Object::Texture(_, whole) => {
                    let view = self.views.iter().find(|(at, _)| *at == index);
                    wgpu::BindingResource::TextureView(view.map_or(whole, |(_, view)| view))
                }
                Object::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
                Object::AccelerationStructure(tlas) => tlas.as_binding(),
            });
        }
        if let Some(all_live) = &self.pipeline.all_live {
            for counter in &self.counters {
                let end = counter.map(|id| resources.start(id).map_err(|error| error.reason));
                let end = end.transpose()?;
                let (buffer, offset) = end.map_or((all_live, 0), |end| (end.buffer, end.offset));
                push(part(buffer, offset, Some(4)));
            }
        }
        let descriptor = wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.layout,
            entries: &entries,
        };
        catch_errors(device, || device.create_bind_group(&descriptor))
    }
}
