//! How a checked set of resources is bound to a program.

use std::sync::Arc;

use compute_schema::{FilledBy, Slot, SlotKind};
use smallvec::SmallVec;

use super::compiler::{Built, Pipeline};
use super::numbers::NumberCheck;
use super::pass::Setup;
use super::resources::Resources;
use super::validate::{describe_slot, is_writable};
use crate::command::{Place, ResourceId, ResourceIds, View};
use crate::spec::{Form, Listing, Spec};
use crate::texel::TextureShape;
use crate::{DispatchFailure, Object};

pub(super) struct Plan {
    pipeline: Pipeline,
    /// What the bind groups hold: the call's resources or copies of them, and then their counters.
    pub(super) bound: ResourceIds,
    /// Those of them that are in slots that write.
    pub(super) written: ResourceIds,
    /// For each slot of a live count, its counter, if the buffer has one.
    counters: Vec<Option<ResourceId>>,
    pub(super) number_checks: Vec<NumberCheck>,
    /// The textures to copy just before each dispatch, and where to.
    pub(super) copies: Vec<(ResourceId, ResourceId)>,
    /// By the source of the params uniform.
    pub(super) setups: SmallVec<[Option<Setup>; 2]>,
}

/// One dispatch can use a texture in only one of these ways. The last one that it asks for gets the
/// texture itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Sampled,
    StorageRead,
    Written,
}

fn use_of(slot: &Slot) -> Use {
    match slot.kind {
        _ if is_writable(slot) => Use::Written,
        SlotKind::Storage2d(_) | SlotKind::Storage3d(_) => Use::StorageRead,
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

/// A live count is of the buffer's elements, so the slot's must be as far apart.
fn check_counted(built: &Built, view: &View, spec: &Spec) -> Result<(), DispatchFailure> {
    let (Some(layout), Form::Buffer(own)) = (&built.buffers[view.position], &spec.form) else {
        return Ok(());
    };
    let buffer_stride = view.element.as_ref().unwrap_or(own).stride();
    // A constant stands in for an empty buffer, and its count of zero suits any element.
    if buffer_stride == layout.stride || matches!(spec.listing, Listing::ConstantRow(_)) {
        return Ok(());
    }
    Err(DispatchFailure::CountStride {
        slot: built.slots[view.position].name.clone(),
        key: spec.key.clone(),
        slot_stride: layout.stride,
        buffer_stride,
    })
}

impl Plan {
    /// `lend` gives the copy for a texture: the how-manieth of its shape in this dispatch.
    pub(super) fn new(
        pipeline: Pipeline,
        slots: &[Slot],
        called_with: &ResourceIds,
        resources: &mut Resources,
        mut lend: impl FnMut(&mut Resources, (TextureShape, usize), ResourceId) -> ResourceId,
    ) -> Self {
        let mut plan = Self {
            pipeline,
            bound: called_with.clone(),
            written: (called_with.iter().zip(slots))
                .filter_map(|(&id, slot)| is_writable(slot).then_some(id))
                .collect(),
            counters: Vec::new(),
            number_checks: Vec::new(),
            copies: Vec::new(),
            setups: SmallVec::new(),
        };
        let uses = || called_with.iter().copied().zip(slots.iter().map(use_of));
        let mut shapes = Vec::new();
        for (index, (id, this_use)) in uses().enumerate() {
            let Form::Texture(shape) = resources.get(id).spec.form else {
                continue;
            };
            if let Some(twin) = uses()
                .take(index)
                .position(|earlier| earlier == (id, this_use))
            {
                plan.bound[index] = plan.bound[twin];
            } else if uses().any(|(other, other_use)| other == id && other_use > this_use) {
                let before = shapes.iter().filter(|&&earlier| earlier == shape).count();
                shapes.push(shape);
                plan.bound[index] = lend(resources, (shape, before), id);
                plan.copies.push((id, plan.bound[index]));
            }
        }
        plan
    }

    /// Fills the pipeline's slots for live counts, if it has them.
    pub(super) fn follow_live_counts(
        &mut self,
        built: &Built,
        views: &[View],
        resources: &Resources,
    ) -> Result<(), DispatchFailure> {
        if self.pipeline.all_live.is_none() {
            return Ok(());
        }
        for &index in &built.live_bindings {
            let view = View::at(views, index).filter(|view| view.counter.is_some());
            if let Some(view) = view {
                check_counted(built, view, &resources.get(self.bound[index]).spec)?;
            }
            let counter = view.and_then(|view| view.counter);
            let mut slots = self.bound.iter().zip(&built.slots);
            if let Some((&id, slot)) =
                slots.find(|(id, it)| Some(**id) == counter && is_writable(it))
            {
                return Err(DispatchFailure::Aliased {
                    key: resources.get(id).spec.key.clone(),
                    first: describe_slot(slot),
                    second: format!("the live count of `{}`", built.slots[index].name),
                });
            }
            self.counters.push(counter);
            self.bound.extend(counter);
        }
        Ok(())
    }

    pub(super) fn can_run_tuned(&self) -> bool {
        self.pipeline.tuned.is_some()
    }

    #[cold]
    pub(super) fn bind(
        &self,
        device: &wgpu::Device,
        shader: &Arc<str>,
        built: &Built,
        resources: &Resources,
        params: Option<&wgpu::Buffer>,
    ) -> Result<Setup, DispatchFailure> {
        let mut entries = Vec::with_capacity(built.slots.len());
        for (index, slot) in built.slots.iter().enumerate() {
            // A uniform is bound only as far as its type goes, so a buffer of any size can fill it.
            let is_uniform = matches!(slot.kind, SlotKind::Uniform(_));
            let size = built.buffers[index]
                .as_ref()
                .filter(|_| is_uniform)
                .map(|layout| layout.min_size);
            let resource = match (slot.filled_by, params) {
                (FilledBy::Params, Some(uniform)) => part(uniform, 0, size),
                _ => match resources
                    .get(self.bound[index])
                    .gpu
                    .as_ref()
                    .map_err(|reason| DispatchFailure::Device(reason.clone()))?
                {
                    Object::Buffer(buffer) => {
                        let spec = &resources.get(self.bound[index]).spec;
                        part(buffer, spec.offset(), size.or(Some(spec.bytes)))
                    }
                    Object::Texture(_, view) => wgpu::BindingResource::TextureView(view),
                    Object::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
                    Object::AccelerationStructure(tlas) => tlas.as_binding(),
                },
            };
            entries.push(wgpu::BindGroupEntry {
                binding: index as u32,
                resource,
            });
        }
        if let Some(all_live) = &self.pipeline.all_live {
            for counter in &self.counters {
                let end = |buffer| resources.end(Place { buffer, offset: 0 });
                let end = (counter.map(end).transpose())
                    .map_err(|(_, reason)| DispatchFailure::Device(reason))?;
                let (buffer, offset) = end.map_or((all_live, 0), |end| (end.buffer, end.offset));
                entries.push(wgpu::BindGroupEntry {
                    binding: entries.len() as u32,
                    resource: part(buffer, offset, Some(4)),
                });
            }
        }
        let descriptor = wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.layout,
            entries: &entries,
        };
        let bind_group = crate::device::catch(device, || device.create_bind_group(&descriptor))
            .map_err(DispatchFailure::Device)?;
        Ok(Setup::new(shader.clone(), &self.pipeline, bind_group))
    }
}
