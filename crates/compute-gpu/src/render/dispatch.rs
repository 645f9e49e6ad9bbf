//! One dispatch, from its command to its place in the pass.

use std::sync::Arc;

use compute_observe::Usage;
use compute_schema::{BindingKind, Schema};

use super::compiler::Built;
use super::ledger::Ledger;
use super::params::{self, ParamsPlace};
use super::pass::Counts;
use super::pipeline_key::PipelineKey;
use super::plan::Plan;
use super::programs::{ProgramEntry, Resident};
use super::recording::{End, Recording};
use super::resources::Resources;
use super::shadows::Shadows;
use super::targets::Target;
use super::{histories, validate};
use crate::command::{DispatchCommand, Fault, Grid, Place, Problem, ResourceId};
use crate::{Bind, DispatchFailure};

pub(super) struct Dispatcher<'a> {
    pub(super) device: &'a wgpu::Device,
    pub(super) limits: &'a wgpu::Limits,
    pub(super) resources: &'a mut Resources,
    pub(super) shadows: &'a mut Shadows,
    pub(super) ledger: &'a mut Ledger,
    pub(super) recording: &'a mut Recording,
    pub(super) bind_groups_created: &'a mut u64,
    pub(super) tuned_dispatches: &'a mut u64,
}

impl Dispatcher<'_> {
    /// `sides` are the resources as the call named them, if a history pair is among them.
    #[inline]
    pub(super) fn launch(
        &mut self,
        command: &mut DispatchCommand,
        sides: Option<&[ResourceId]>,
        held_under: Option<&Schema>,
        program: &mut ProgramEntry,
        target: &mut Target,
    ) -> Result<(), Arc<DispatchFailure>> {
        let Some(resident) = &mut program.resident else {
            return Err(program.absence().into());
        };
        if command.generation != resident.generation || command.irregular.is_some() {
            reconcile(
                command,
                held_under.unwrap_or(&program.schema),
                resident,
                &program.leftover_params,
            )?;
        }
        if let Some(failure) = &resident.built.not_plain
            && command.placing().is_none()
        {
            return Err(failure.clone());
        }
        if matches!(command.grid, Grid::Run { n: 0, .. }) {
            return Ok(());
        }
        let plan = target
            .plan
            .get_or_insert_with(|| self.plan(resident, command).map_err(Arc::new));
        let plan = plan.as_mut().map_err(|failure| failure.clone())?;
        let (built, resources, recording) =
            (&resident.built, &*self.resources, &mut *self.recording);

        for check in &plan.number_checks {
            check.judge(resources)?;
        }
        if let Some(index) =
            sides.and_then(|sides| histories::written_previous_side(sides, &built.slots))
        {
            let (place, key) = (
                format!("slot `{}`", built.slots[index].name),
                resources.get(command.resources[index]).spec.key.clone(),
            );
            return Err(DispatchFailure::WritesPreviousSide { place, key }.into());
        }
        let (direct, indirect) = match command.grid {
            Grid::Direct(counts) => {
                validate::counts(counts, self.limits).map(|()| (counts, None))?
            }
            Grid::Run { n, .. } => {
                let counts = super::runs::grid(
                    n,
                    built.workgroup_size[0],
                    self.limits.max_compute_workgroups_per_dimension,
                );
                validate::run_ids(n, built.workgroup_size[0])?;
                validate::counts(counts, self.limits).map(|()| (counts, None))?
            }
            Grid::Indirect(place) => (
                [0; 3],
                Some(indirect_source(
                    resources,
                    place,
                    built,
                    &command.resources,
                )?),
            ),
        };
        for &(original, copy) in &plan.copies {
            let [from, to] = [original, copy].map(|id| {
                resources
                    .texture_end(id)
                    .map_err(|(_, reason)| DispatchFailure::Device(reason))
            });
            recording.copy_texture(from?, to?);
        }
        let marks = |&id| resources.get(id).marks();
        recording.prepare_for(
            plan.bound
                .iter()
                .map(marks)
                .chain(indirect.map(|from| from.marks)),
        );
        recording.prepare_to_write(plan.written.iter().map(marks));
        let limit = self.limits.max_compute_workgroups_per_dimension;
        let tuned = (built.tuned.as_ref())
            .and_then(|tuned| tuned.counts(&command.grid, direct, built.workgroup_size[0], limit))
            .filter(|_| plan.can_run_tuned());
        *self.tuned_dispatches += u64::from(tuned.is_some());
        let counts = match indirect {
            Some(from) => recording.indirect(from),
            None => tuned.map_or(Counts::Direct(direct), Counts::Tuned),
        };

        let place = match &built.params_uniform {
            Some(own) => {
                // A variant's uniform serves its runs alone, and they mostly repeat their values.
                let standing =
                    !command.overrides_params || matches!(command.grid, Grid::Run { .. });
                let place =
                    recording.place_params(&command.params, standing, &mut resident.uniform, own);
                Some(place.map_err(DispatchFailure::Device)?)
            }
            None => None,
        };
        let ParamsPlace { source, .. } = place.unwrap_or_default();
        if plan.setups.get(source).is_none_or(Option::is_none) {
            let uniform = source
                .checked_sub(1)
                .map(|block| recording.arena.block(block))
                .or(built.params_uniform.as_ref());
            let setup = plan.bind(self.device, &program.identity, built, resources, uniform)?;
            *self.bind_groups_created += 1;
            plan.setups
                .resize_with(plan.setups.len().max(source + 1), || None);
            plan.setups[source] = Some(setup);
        }
        if let Some(setup) = &mut plan.setups[source] {
            recording.launch(
                setup,
                plan.bound.iter().map(marks),
                place.map(|place| place.offset),
                counts,
            );
        }
        Ok(())
    }

    #[cold]
    fn plan(
        &mut self,
        resident: &Resident,
        command: &DispatchCommand,
    ) -> Result<Plan, DispatchFailure> {
        let (built, bound, views) = (&resident.built, &command.resources, command.views());
        let number_checks = validate::bindings(built, (bound, views), self.resources, self.limits)?;
        let pipeline = resident
            .pipeline(&PipelineKey::of(built, bound, views, self.resources))
            .map_err(DispatchFailure::Device)?;
        let lend = |resources: &mut Resources, place, original| {
            self.shadows
                .lend(place, original, self.device, resources, self.ledger)
        };
        let mut plan = Plan::new(pipeline, &built.slots, bound, self.resources, lend);
        plan.number_checks = number_checks;
        plan.follow_live_counts(built, views, self.resources)?;
        Ok(plan)
    }
}

fn indirect_source<'a>(
    resources: &'a Resources,
    place: Place,
    built: &Built,
    bound: &[ResourceId],
) -> Result<End<'a>, DispatchFailure> {
    let spec = &resources.get(place.buffer).spec;
    if !spec.usage.contains(Usage::INDIRECT) {
        return Err(DispatchFailure::NotIndirect {
            key: spec.key.clone(),
        });
    }
    let writes_it = |&(slot, &id): &_| {
        validate::is_writable(slot)
            && (id == place.buffer
                || spec.host_allocation().is_some()
                    && spec.shares_buffer_with(&resources.get(id).spec))
    };
    if let Some((slot, _)) = built.slots.iter().zip(bound).find(writes_it) {
        let (first, second) = (validate::describe_slot(slot), COUNTS.into());
        return Err(DispatchFailure::Aliased {
            key: spec.key.clone(),
            first,
            second,
        });
    }
    resources
        .end(place)
        .map_err(|(key, reason)| DispatchFailure::Unallocated {
            place: COUNTS.into(),
            key,
            reason,
        })
}

const COUNTS: &str = "`workgroups.indirect`";

/// Fits a call to the resident program, when it was made under another or left something open.
#[inline(never)]
fn reconcile(
    command: &mut DispatchCommand,
    at_call: &Schema,
    resident: &Resident,
    leftovers: &[(smol_str::SmolStr, f64)],
) -> Result<(), DispatchFailure> {
    let schema = resident.built.shader.schema();
    if resident.generation > command.generation && !at_call.same_bindings(schema) {
        let (before, after) = (
            validate::describe_bindings(at_call),
            validate::describe_bindings(schema),
        );
        return Err(DispatchFailure::BindingsChanged { before, after });
    }
    if command.generation != resident.generation {
        command.params = params::carry_over(&command.params, at_call, schema, leftovers);
    }
    let Some(irregular) = &command.irregular else {
        return Ok(());
    };
    match &irregular.fault {
        Some(fault) => Err(explain(fault, schema)),
        None => params::place_by_name(&mut command.params, schema, &irregular.unplaced_params),
    }
}

/// Puts an irregular call's resources in the order of the slots. It fails, with the target's name,
/// if there is no such list to check.
#[cold]
pub(super) fn settle(
    command: &mut DispatchCommand,
    program: &ProgramEntry,
    resources: &Resources,
) -> Result<(), (Arc<str>, Arc<DispatchFailure>)> {
    if let Some(name) = command.irregular.as_mut().and_then(|it| it.target.take()) {
        return Err((name, explain_absence(command, program).into()));
    }
    let Some(placing) = command.placing() else {
        return Ok(());
    };
    let arranged = match &program.resident {
        Some(resident) => resident.built.arrange(placing, command),
        None => Err(program.absence()),
    };
    let name = || {
        placing
            .target
            .clone()
            .unwrap_or_else(|| resources.keys(&command.resources))
    };
    let (arranged, views) = arranged.map_err(|failure| (name(), failure.into()))?;
    command.resources = arranged;
    command.irregular.get_or_insert_default().views = views;
    Ok(())
}

/// The failure of a dispatch that binds something which is not there.
fn explain_absence(command: &DispatchCommand, program: &ProgramEntry) -> DispatchFailure {
    let fault = command
        .irregular
        .as_ref()
        .and_then(|irregular| irregular.fault.as_ref());
    let refusal = command
        .placing()
        .and_then(|placing| placing.refusal.clone());
    match (&program.resident, refusal, fault) {
        (Some(_), Some(refusal), _) => refusal,
        (Some(resident), _, Some(fault)) => explain(fault, resident.built.shader.schema()),
        _ => program.absence(),
    }
}

fn explain(fault: &Fault, schema: &Schema) -> DispatchFailure {
    let place = match fault
        .position
        .map(|index| (index, schema.bindings.get(index)))
    {
        Some((_, Some(binding))) if matches!(fault.problem, Problem::NotAsClaimed(..)) => {
            format!("slot `{}` ({})", binding.name, binding.kind.tag())
        }
        Some((_, Some(binding))) => format!("slot `{}`", binding.name),
        Some((index, None)) => format!("entry {}", index + 1),
        None => COUNTS.into(),
    };
    let (key, binding) = (
        fault.key.clone(),
        fault.position.and_then(|index| schema.bindings.get(index)),
    );
    match &fault.problem {
        Problem::Unknown | Problem::Destroyed | Problem::Lost
            if let Some(fix) = how_to_feed(&key) =>
        {
            DispatchFailure::NoChannel { place, key, fix }
        }
        Problem::Lost => DispatchFailure::Lost { place, key },
        Problem::Destroyed => DispatchFailure::Destroyed { place, key },
        Problem::Unknown
            if binding.is_some_and(|binding| matches!(binding.kind, BindingKind::Texture2d(_))) =>
        {
            DispatchFailure::NotResident { place, key }
        }
        Problem::Unknown => DispatchFailure::Unknown { place, key },
        Problem::Refused(error) => DispatchFailure::Refused(error.clone()),
        Problem::NotAsClaimed(claimed, actual) => DispatchFailure::NotAsClaimed {
            place,
            key,
            claimed: claimed.as_str(),
            actual: actual.clone(),
        },
    }
}

fn how_to_feed(channel: &str) -> Option<&'static str> {
    match channel {
        Bind::SCENE_DEPTH | Bind::SCENE_MATERIAL => {
            Some("it takes a camera, from renderer.setCamera, and a host that draws the scene")
        }
        Bind::SCENE_CAMERA => Some("call renderer.setCamera"),
        Bind::SCENE_ENVIRONMENT => Some("call renderer.setEnvironment"),
        _ => None,
    }
}
