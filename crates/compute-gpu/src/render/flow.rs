//! Which resources a command reads and which it writes, for failure marks to follow.

use compute_observe::Usage;
use compute_schema::{FilledBy, Schema};
use smallvec::{SmallVec, smallvec};

use super::compiler::Built;
use super::resources::Resources;
use super::validate::is_writable;
use crate::command::{DispatchCommand, Grid, Placing, ResourceId, ResourceIds, may_write};
use crate::spec::{Form, Listing};

/// The two sides of a history pair count as one resource here.
#[derive(Clone, Default)]
pub(super) struct Flow {
    pub(super) reads: ResourceIds,
    pub(super) writes: SmallVec<[(ResourceId, Coverage); 3]>,
    /// Whether what is written is simply what was read.
    pub(super) is_copy: bool,
}

/// How much of a resource a write covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Coverage {
    /// Some of it.
    Part,
    /// As much as a shader chooses, which may be all.
    Unknown,
    /// A run's output that builds on its earlier contents.
    Continued,
    /// All of it, as a run's output is taken to be.
    Whole,
}

impl Flow {
    /// A write or a clear of `bytes`, or with `from` a copy.
    pub(super) fn transfer(
        from: Option<ResourceId>,
        to: ResourceId,
        bytes: u64,
        resources: &Resources,
    ) -> Self {
        let coverage = if bytes >= resources.get(to).spec.bytes {
            Coverage::Whole
        } else {
            Coverage::Part
        };
        Self {
            reads: from.into_iter().collect(),
            writes: smallvec![(to.whole(), coverage)],
            is_copy: true,
        }
    }

    /// A host does not say what its work does. It is taken to fill its own textures and
    /// acceleration structures from the rest.
    pub(super) fn host_work(ids: &[ResourceId], resources: &Resources) -> Self {
        let mut flow = Self::default();
        for &id in ids {
            match resources.get(id).spec.form {
                Form::Imported(_) | Form::AccelerationStructure => {
                    flow.writes.push((id, Coverage::Unknown));
                }
                _ => flow.reads.push(id.whole()),
            }
        }
        flow
    }

    /// What a dispatch does on this program, if its resources are in the order of the slots.
    pub(super) fn dispatch(
        command: &DispatchCommand,
        built: &Built,
        resources: &Resources,
    ) -> Option<Self> {
        let slots = (built.slots.iter()).filter(|slot| slot.filled_by != FilledBy::Params);
        if slots.clone().count() != command.resources.len() {
            return None;
        }
        let (mut flow, bindings) = (Self::default(), &built.shader.schema().bindings);
        for (position, (slot, &id)) in slots.zip(&command.resources).enumerate() {
            let usage = (slot.declared_by).map(|index| built.usage.bindings[index]);
            let is_written = is_writable(slot) && usage.is_none_or(|usage| usage.written);
            let output = output_at(&command.grid, position);
            let is_read = match output {
                Some(Coverage::Continued) => true,
                // An append reads only its counter, which the run has reset.
                Some(_) => (slot.declared_by)
                    .is_some_and(|at| built.usage.bindings[at].read && !bindings[at].appends()),
                None => usage.is_none_or(|usage| usage.read || usage.used && !is_written),
            };
            flow.reads.extend(is_read.then_some(id.whole()));
            // Scratch that is only written owes nothing to its earlier uses.
            let written = match resources.get(id).spec.listing {
                Listing::Pool if !is_read => Coverage::Whole,
                _ => Coverage::Unknown,
            };
            if let Some(coverage) = output.or(is_written.then_some(written)) {
                flow.add_write(id, coverage, resources);
            }
        }
        flow.reads.extend(command.counters());
        if let Grid::Indirect(counts) = command.grid {
            flow.reads.push(counts.buffer);
        }
        Some(flow)
    }

    /// What a dispatch may have been meant to write, where there is no program to say. Without a
    /// `schema` that is any of its resources.
    pub(super) fn intended(
        command: &DispatchCommand,
        (schema, placing): (Option<&Schema>, Option<&Placing>),
        resources: &Resources,
    ) -> Self {
        let (mut flow, count) = (Self::default(), command.resources.len());
        for (position, &id) in command.resources.iter().enumerate() {
            let is_written = |schema: &Schema| {
                // Past its bindings, a run has only its own counters, which are outputs, and its `n`.
                let is_run = matches!(command.grid, Grid::Run { .. });
                (!is_run || position < schema.bindings.len())
                    && may_write(schema, placing, (position, count))
            };
            let written = || schema.is_none_or(is_written).then_some(Coverage::Unknown);
            if let Some(coverage) = output_at(&command.grid, position).or_else(written) {
                flow.add_write(id, coverage, resources);
            }
        }
        flow
    }

    /// What must have been filled before. A run makes its outputs anew, even those that it reads.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &ResourceId> {
        (self.reads.iter()).filter(|&&id| !self.writes.contains(&(id, Coverage::Whole)))
    }

    /// Leaves out what no shader can write, and the constants that stand in for absent buffers.
    fn add_write(&mut self, id: ResourceId, coverage: Coverage, resources: &Resources) {
        let spec = &resources.get(id).spec;
        if spec.usage.contains(Usage::STORAGE) && !matches!(spec.listing, Listing::ConstantRow(_)) {
            self.writes.push((id.whole(), coverage));
        }
    }
}

/// How a run writes its resource at `position`, if that is an output.
fn output_at(grid: &Grid, position: usize) -> Option<Coverage> {
    let has = |mask: u32| position < 32 && mask >> position & 1 == 1;
    match *grid {
        Grid::Run { continued, .. } if has(continued) => Some(Coverage::Continued),
        Grid::Run { outputs, .. } if has(outputs) => Some(Coverage::Whole),
        _ => None,
    }
}
