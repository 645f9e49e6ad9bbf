//! Which resources a command reads and writes, for failure marks to follow.

use std::sync::Arc;

use compute_observe::Usage;
use compute_schema::Schema;
use smallvec::{SmallVec, smallvec};

use crate::command::{Binding, Extent, Launch, Output, SlotNames};
use crate::model::{Form, Listing, ResourceId, ResourceIds, Subresources, Texels, TextureDesc};
use crate::programs::BuiltProgram;
use crate::resources::Resources;

/// The resources that one command reads and writes. A history pair counts as one resource.
#[derive(Clone, Default)]
pub(crate) struct Flow {
    pub(crate) reads: ResourceIds,
    pub(crate) writes: SmallVec<[(ResourceId, Coverage); 3]>,
    /// Whether what is written is simply what was read.
    pub(crate) is_copy: bool,
    /// The levels and layers of each use of a texture that has several.
    pub(crate) parts: Vec<(ResourceId, Access, Subresources)>,
}

/// What a command does with some levels and layers of a texture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// A write of some of their texels.
    Change,
    /// A write of all their texels, or of as many as a shader chooses.
    Fill,
}

/// How much of a resource a write covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Coverage {
    /// Some of the resource.
    Part,
    /// As much as a shader chooses, which may be all.
    Unknown,
    /// All of an output that builds on the earlier contents.
    Continued,
    /// All of the resource, as a run's output is taken to be.
    Whole,
}

impl Flow {
    /// A write or a clear of `bytes`, or with `from` a copy.
    pub(crate) fn transfer(
        from: Option<ResourceId>,
        to: ResourceId,
        bytes: u64,
        resources: &Resources,
    ) -> Self {
        let coverage = if bytes >= resources.get(to).desc.bytes {
            Coverage::Whole
        } else {
            Coverage::Part
        };
        Self {
            reads: from.into_iter().collect(),
            writes: smallvec![(to.whole(), coverage)],
            is_copy: true,
            parts: Vec::new(),
        }
    }

    /// Notes the levels and layers that a transfer reads or writes.
    pub(crate) fn add_texels(&mut self, texels: Texels, is_written: bool, resources: &Resources) {
        let Form::Texture(desc) = resources.get(texels.texture).desc.form else {
            return;
        };
        let axes = if desc.is_volume() { 3 } else { 2 };
        let access = match is_written {
            false => Access::Read,
            true if texels.shape.extent[..axes] == desc.level(texels.mip).extent[..axes] => {
                Access::Fill
            }
            true => Access::Change,
        };
        self.add_part(texels.texture, &desc, access, texels.subresources());
    }

    fn add_part(&mut self, id: ResourceId, desc: &TextureDesc, access: Access, part: Subresources) {
        if desc.mips > 1 || desc.layer_count() > 1 {
            self.parts.push((id.whole(), access, part));
        }
    }

    /// Each level and layer of a texture that the command uses in a way that `is_wanted` accepts.
    pub(crate) fn cells(
        &self,
        texture: ResourceId,
        is_wanted: fn(Access) -> bool,
    ) -> impl Iterator<Item = [u32; 2]> {
        let parts = self
            .parts
            .iter()
            .filter(move |(id, access, _)| *id == texture && is_wanted(*access));
        parts.flat_map(|(.., part)| {
            let layers = |mip| part.layers.clone().map(move |layer| [mip, layer]);
            part.mips.clone().flat_map(layers)
        })
    }

    /// The flow of a host's work, which does not say what it does. The work is taken to fill the
    /// host's textures and acceleration structures from the other resources.
    pub(crate) fn host_work(ids: &[ResourceId], resources: &Resources) -> Self {
        let mut flow = Self::default();
        for &id in ids {
            let is_the_hosts = match &resources.get(id).desc.form {
                Form::Texture(texture) => !texture.usage.contains(Usage::COPY_DST),
                other => matches!(other, Form::AccelerationStructure),
            };
            if is_the_hosts {
                flow.writes.push((id, Coverage::Unknown));
            } else {
                flow.reads.push(id.whole());
            }
        }
        flow
    }

    /// What a launch does on this program, if the bindings are in the order of the slots.
    pub(super) fn launch(
        launch: &Launch,
        built: &BuiltProgram,
        resources: &Resources,
    ) -> Option<Self> {
        if built.bound_slots().count() != launch.bindings.len() {
            return None;
        }
        let (mut flow, declared) = (Self::default(), &built.shader.schema().bindings);
        for (slot, binding) in built.bound_slots().zip(&launch.bindings) {
            let (id, is_written) = (binding.resource, built.writes(slot));
            let usage = slot.declared_by.map(|index| built.usage.bindings[index]);
            let appends = slot.declared_by.is_some_and(|at| declared[at].appends());
            let is_read = match binding.output() {
                Some(Output::Continue) => true,
                // An append reads only its counter, which the caller has reset.
                Some(Output::Replace) => usage.is_some_and(|usage| usage.read) && !appends,
                None => usage.is_none_or(|usage| usage.read || usage.used && !is_written),
            };
            flow.reads.extend(is_read.then_some(id.whole()));
            let desc = &resources.get(id).desc;
            // Scratch that is only written owes nothing to its earlier uses.
            let mut written = match desc.listing {
                Listing::Pool if !is_read => Coverage::Whole,
                _ => Coverage::Unknown,
            };
            if let Form::Texture(texture) = &desc.form {
                let part = binding.texture_view().in_slot(texture, slot);
                if !part.is_all_of(texture) {
                    written = Coverage::Part;
                }
                for (access, is_so) in [(Access::Read, is_read), (Access::Fill, is_written)] {
                    if is_so {
                        flow.add_part(id, texture, access, part.clone());
                    }
                }
            }
            let output = binding.output().map(Coverage::from);
            if let Some(coverage) = output.or(is_written.then_some(written)) {
                flow.add_write(id, coverage, resources);
            }
        }
        flow.reads.extend(launch.counts());
        Some(flow)
    }

    /// What a launch may have been meant to write, where there is no program to say.
    pub(crate) fn intended(launch: &Launch, call_schema: &Schema, resources: &Resources) -> Self {
        let names = launch.bindings.iter().map(Binding::slot);
        let has_extent = matches!(launch.extent, Extent::Ids(_));
        let slots = SlotNames::new(names, &launch.options, has_extent);
        let job = launch.options.job.as_ref().filter(|_| slots.is_plain());
        let first_schema = job.and_then(|job| job.first_schema.get());
        let schema = first_schema.map_or(call_schema, Arc::as_ref);
        let mut flow = Self::default();
        for (position, binding) in launch.bindings.iter().enumerate() {
            let is_written =
                launch.incomplete_target().is_some() || slots.may_write(schema, position);
            let written = is_written.then_some(Coverage::Unknown);
            if let Some(coverage) = binding.output().map(Coverage::from).or(written) {
                flow.add_write(binding.resource, coverage, resources);
                if let Form::Texture(desc) = resources.get(binding.resource).desc.form {
                    let view = binding.texture_view().for_storage();
                    flow.add_texels(
                        Texels::of_view(binding.resource, desc, view),
                        true,
                        resources,
                    );
                }
            }
        }
        flow
    }

    /// The resources that must be filled beforehand. A run makes its outputs anew, even if it reads them.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &ResourceId> {
        let is_replaced = |id| self.writes.contains(&(id, Coverage::Whole));
        self.reads.iter().filter(move |&&id| !is_replaced(id))
    }

    /// Leaves out what no shader can write, and the constants that stand in for absent buffers.
    fn add_write(&mut self, id: ResourceId, coverage: Coverage, resources: &Resources) {
        let desc = &resources.get(id).desc;
        if desc.usage.contains(Usage::STORAGE) && !matches!(desc.listing, Listing::ConstantRow(_)) {
            self.writes.push((id.whole(), coverage));
        }
    }
}

impl From<Output> for Coverage {
    fn from(output: Output) -> Self {
        match output {
            Output::Replace => Self::Whole,
            Output::Continue => Self::Continued,
        }
    }
}
