//! One dispatch, from its command to its place in the pass.

use std::sync::Arc;

use compute_observe::Usage;
use compute_schema::{FilledBy, Schema};

use super::compiler::Built;
use super::params::{self, ParamsPlace};
use super::programs::{ProgramEntry, Resident};
use super::recording::{Counts, End, Recording, Setup};
use super::resources::Resources;
use super::targets::Target;
use super::validate;
use crate::DispatchFailure;
use crate::command::{Absent, DispatchCommand, Grid, Place, ResourceId};

pub(super) struct Dispatcher<'a> {
    pub(super) device: &'a wgpu::Device,
    pub(super) limits: &'a wgpu::Limits,
    pub(super) resources: &'a Resources,
    pub(super) recording: &'a mut Recording,
    pub(super) bind_groups_created: &'a mut u64,
}

impl<'a> Dispatcher<'a> {
    #[inline]
    pub(super) fn launch(
        &mut self,
        command: &mut DispatchCommand,
        held_under: Option<&Schema>,
        program: &mut ProgramEntry,
        target: &mut Target,
    ) -> Result<(), Arc<DispatchFailure>> {
        let Some(resident) = &mut program.resident else {
            return Err(program.absence().into());
        };
        if command.generation != resident.generation || command.irregular.is_some() {
            reconcile(command, held_under.unwrap_or(&program.schema), resident)?;
        }
        let (built, resources) = (&resident.built, self.resources);
        let check = || {
            validate::bindings(built, &target.resources, resources, self.limits).map_err(Arc::new)
        };
        target.verdict.get_or_insert_with(check).clone()?;

        let marks = |&id| &resources.get(id).marks;
        let counts = match command.grid {
            Grid::Direct(counts) => {
                validate::counts(counts, self.limits)?;
                self.recording
                    .prepare_for(target.resources.iter().map(marks));
                Counts::Direct(counts)
            }
            Grid::Indirect(place) => {
                let from = self.indirect_source(place, built, &target.resources)?;
                self.recording
                    .prepare_for(target.resources.iter().map(marks).chain([from.marks]));
                self.recording.indirect(from)
            }
        };

        let place = match &built.params_uniform {
            Some(uniform) => Some(
                self.recording
                    .place_params(
                        &command.params,
                        !command.overrides_params,
                        &mut resident.uniform,
                        uniform,
                    )
                    .map_err(DispatchFailure::Device)?,
            ),
            None => None,
        };
        let ParamsPlace { source, .. } = place.unwrap_or_default();
        if target.setups.len() <= source {
            target.setups.resize_with(source + 1, || None);
        }
        let setup = match &mut target.setups[source] {
            Some(setup) => setup,
            empty => empty.insert(self.bind(built, &target.resources, source)?),
        };
        let offset = place.map(|place| place.offset);
        self.recording.launch(
            &built.pipeline,
            setup,
            target.resources.iter().map(marks),
            offset,
            counts,
        );
        Ok(())
    }

    fn indirect_source(
        &self,
        place: Place,
        built: &Built,
        bound: &[ResourceId],
    ) -> Result<End<'a>, DispatchFailure> {
        let spec = &self.resources.get(place.buffer).spec;
        if !spec.usage.contains(Usage::INDIRECT) {
            return Err(DispatchFailure::NotIndirect {
                key: spec.key.clone(),
            });
        }
        let writes_it = |&(slot, &id): &_| id == place.buffer && validate::is_writable(slot);
        if let Some((slot, _)) = built.slots.iter().zip(bound).find(writes_it) {
            let (first, second) = (validate::describe_slot(slot), COUNTS.into());
            return Err(DispatchFailure::Aliased {
                key: spec.key.clone(),
                first,
                second,
            });
        }
        let unallocated = |(key, reason)| DispatchFailure::Unallocated {
            place: COUNTS.into(),
            key,
            reason,
        };
        self.resources.end(place).map_err(unallocated)
    }

    #[cold]
    fn bind(
        &mut self,
        built: &Built,
        bound: &[ResourceId],
        params_source: usize,
    ) -> Result<Setup, DispatchFailure> {
        let mut bound = bound
            .iter()
            .filter_map(|&id| self.resources.get(id).gpu.as_ref().ok());
        let mut resource = |filled_by| match (filled_by, &built.params_uniform) {
            (FilledBy::Params, Some(own)) => {
                Some(wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: params_source
                        .checked_sub(1)
                        .map_or(own, |block| self.recording.arena.block(block)),
                    offset: 0,
                    size: wgpu::BufferSize::new(own.size()),
                }))
            }
            _ => bound.next().map(wgpu::Buffer::as_entire_binding),
        };
        let entries: Vec<_> = (0..)
            .zip(&built.slots)
            .filter_map(|(binding, slot)| {
                Some(wgpu::BindGroupEntry {
                    binding,
                    resource: resource(slot.filled_by)?,
                })
            })
            .collect();
        let descriptor = wgpu::BindGroupDescriptor {
            label: None,
            layout: &built.layout,
            entries: &entries,
        };
        *self.bind_groups_created += 1;
        crate::device::catch(self.device, || {
            Setup::new(self.device.create_bind_group(&descriptor))
        })
        .map_err(DispatchFailure::Device)
    }
}

const COUNTS: &str = "`workgroups.indirect`";

/// Fits a call to the resident program, when it was made under another or left something open.
#[cold]
fn reconcile(
    command: &mut DispatchCommand,
    at_call: &Schema,
    resident: &Resident,
) -> Result<(), DispatchFailure> {
    let schema = &resident.built.schema;
    if resident.generation > command.generation && !at_call.same_bindings(schema) {
        let (before, after) = (
            validate::describe_bindings(at_call),
            validate::describe_bindings(schema),
        );
        return Err(DispatchFailure::BindingsChanged { before, after });
    }
    if command.generation != resident.generation {
        command.params =
            params::carry_over(&command.params, at_call, schema, &resident.uniform.words);
    }
    let Some(irregular) = &command.irregular else {
        return Ok(());
    };
    match &irregular.absent {
        Some(absent) => Err(absence(absent, schema)),
        None => params::place_by_name(&mut command.params, schema, &irregular.unplaced_params),
    }
}

/// The failure of a dispatch that binds something which is not there.
pub(super) fn explain_absence(
    command: &DispatchCommand,
    program: &ProgramEntry,
) -> DispatchFailure {
    let absent = command
        .irregular
        .as_ref()
        .and_then(|irregular| irregular.absent.as_ref());
    match (&program.resident, absent) {
        (Some(resident), Some(absent)) => absence(absent, &resident.built.schema),
        _ => program.absence(),
    }
}

fn absence(absent: &Absent, schema: &Schema) -> DispatchFailure {
    let place = match absent
        .position
        .map(|index| (index, schema.bindings.get(index)))
    {
        Some((_, Some(binding))) => format!("slot `{}`", binding.name),
        Some((index, None)) => format!("entry {}", index + 1),
        None => COUNTS.into(),
    };
    let key = absent.key.clone();
    if absent.destroyed {
        DispatchFailure::Destroyed { place, key }
    } else {
        DispatchFailure::Unknown { place, key }
    }
}
