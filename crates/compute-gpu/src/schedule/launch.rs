//! The way of every launch whose turn has come: arrange, validate, tune, encode and report.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_schema::Schema;

use super::engine::Engine;
use super::tune::TuningStep;
use crate::binding::{Plan, Target, Targets, arrange_bindings, indirect_source, reconcile_launch};
use crate::checks::LateCheck;
use crate::command::{Extent, Launch};
use crate::encode::Counts;
use crate::model::{BindError, FailureReason, LaunchError, ResourceId, is_writable};
use crate::programs::{BuiltProgram, ProgramEntry, Resident, workgroup_counts};
use crate::resources::{Memory, Resources};

/// A launch that has passed validation.
struct Validated<'a> {
    plan: &'a mut Plan,
    resident: &'a mut Resident,
    /// The workgroups of the plain pipeline, unless they are indirect.
    counts: [u32; 3],
}

impl Engine {
    /// Carries out a launch. `call_schema` is the schema at the call, for one that was blocked.
    #[inline]
    pub(super) fn launch(
        &mut self,
        launch: &mut Launch,
        call_schema: Option<&Schema>,
        program: &mut ProgramEntry,
        targets: &mut Targets,
    ) {
        program.launches += 1;
        if let Err(error) = arrange(launch, program) {
            return self.fail_unarranged(launch, call_schema, program, error);
        }
        for binding in &mut launch.bindings {
            if binding.resource.is_history() {
                binding.resource = self.histories.resolve(binding.resource);
            }
        }
        let target = targets.touch(launch, program, &mut self.resources, self.outcomes.frame);
        let meets_marks =
            self.marks.has_marks() && launch.resources().any(|id| self.marks.is_marked(id));
        if meets_marks && let Some((reason, cause)) = self.unfilled_input(launch, program, target) {
            return self.fail(launch, call_schema, program, target, reason, Some(cause));
        }
        let outcome = match self.validate(launch, call_schema, program, target) {
            Ok(Some(validated)) => self
                .encode(launch, validated)
                .map_err(|error| self.reason(error)),
            other => other.map(drop),
        };
        match outcome {
            Ok(()) => self.report_success(launch, program, target, meets_marks),
            Err(reason) => self.fail(launch, call_schema, program, target, reason, None),
        }
    }

    /// Refuses all that wgpu would, and what a shader would misread. `None` means nothing to run.
    #[inline]
    fn validate<'a>(
        &mut self,
        launch: &mut Launch,
        call_schema: Option<&Schema>,
        program: &'a mut ProgramEntry,
        target: &'a mut Target,
    ) -> Result<Option<Validated<'a>>, Arc<FailureReason>> {
        let resident = program.resident().map_err(|error| self.reason(error))?;
        let version = &resident.version;
        if launch.is_open() || launch.generation != version.generation {
            let call_schema = call_schema.unwrap_or(&program.schema);
            reconcile_launch(launch, call_schema, version, &program.leftover_params)
                .map_err(|error| self.reason(error))?;
        }
        let resident = program.state.resident_mut();
        let Some(resident) = resident.filter(|_| !launch.extent.is_empty()) else {
            return Ok(None);
        };
        let make_plan = || self.plan(launch, resident);
        let plan = target.plan.get_or_insert_with(make_plan);
        let plan = plan.as_mut().map_err(|reason| reason.clone())?;
        for check in &plan.number_checks {
            check.judge(&self.resources)?;
        }
        let built = &resident.built;
        if plan.writes_history {
            self.check_sides(launch, built)
                .map_err(|error| self.reason(error))?;
        }
        let limit = self.gpu.limits.max_compute_workgroups_per_dimension;
        let counts = workgroup_counts(launch.extent, built.workgroup_size, limit);
        let counts = counts.map_err(|error| self.reason(error))?;
        Ok(Some(Validated {
            plan,
            resident,
            counts,
        }))
    }

    /// Validates the bindings, which happens once for each target and program.
    #[cold]
    fn plan(&mut self, launch: &Launch, resident: &Resident) -> Result<Plan, Arc<FailureReason>> {
        let (gpu, wording) = (&self.gpu, &self.feedback.wording);
        let lend = |resources: &mut Resources, slot, original| {
            self.texture_copies
                .lend(slot, original, gpu, resources, &mut self.outcomes)
        };
        let plan = Plan::new(
            launch,
            resident,
            &gpu.limits,
            wording,
            &mut self.resources,
            lend,
        );
        plan.map_err(|error| wording.reason(error))
    }

    /// Refuses a write to the previous side of a history pair.
    fn check_sides(&self, launch: &Launch, built: &BuiltProgram) -> Result<(), BindError> {
        for (slot, binding) in built.slots.iter().zip(&launch.bindings) {
            if is_writable(slot) && self.histories.is_previous(binding.resource) {
                return Err(BindError::WritesPreviousSide {
                    slot: slot.name.clone(),
                    key: self.resources.get(binding.resource).desc.key.clone(),
                });
            }
        }
        Ok(())
    }

    /// Adds the launch to the frame's pass.
    #[inline]
    fn encode(&mut self, launch: &Launch, validated: Validated<'_>) -> Result<(), LaunchError> {
        let (plan, resident) = (validated.plan, validated.resident);
        let (built, resources, encoder) = (&resident.built, &self.resources, &mut self.encoder);
        let indirect = match launch.extent {
            Extent::Indirect(place) => Some(indirect_source(place, launch, built, resources)?),
            _ => None,
        };
        if let Some(program) = &built.checked {
            let counts = indirect.is_none().then_some(validated.counts);
            self.checker
                .prepare(program, launch, counts, resources, encoder)?;
        }
        for &(original, copy) in &plan.copies {
            let [from, to] = [original, original.within(copy)]
                .map(|it| resources.texture_end(it).map_err(|it| it.reason));
            encoder.copy_texture(from?, to?);
        }
        let stage_use = |&id: &ResourceId| resources.get(id).stage_use();
        let used = plan.bound.iter().map(stage_use);
        encoder.prepare_for(used.chain(indirect.map(|from| from.stage_use)));
        encoder.prepare_to_write(plan.written.iter().map(stage_use));
        let mut counts =
            indirect.map_or(Counts::Direct(validated.counts), |it| encoder.indirect(it));
        let tuning = TuningStep {
            gpu: &self.gpu,
            encoder,
            count_bindings: &mut self.count_bindings,
            outcomes: &mut self.outcomes,
        };
        let extras = tuning.run(launch.extent, indirect, plan, built, &mut counts)?;

        let place = built
            .params_uniform
            .as_ref()
            .map(|own| encoder.place_params(&launch.params, &mut resident.uniform, own));
        let place = place.transpose()?;
        let source = place.unwrap_or_default().source;
        if plan.bind_groups.get(source).is_none_or(Option::is_none) {
            let uniform = encoder
                .arena
                .block(source)
                .or(built.params_uniform.as_ref());
            let kept = &mut self.kept_bind_groups;
            let memory = plan.bind(&self.gpu.device, built, resources, kept, source, uniform)?;
            self.stats.bind_groups_created += u64::from(memory == Memory::Fresh);
        }
        if let Some(pipeline) = &mut plan.bind_groups[source] {
            let used = plan.bound.iter().map(stage_use);
            let (offset, label) = (place.map(|it| it.offset), launch.options.label.as_ref());
            let written = plan.written.iter().map(stage_use);
            encoder.dispatch(pipeline, used, written, offset, counts, label);
            if let Some(extras) = extras {
                self.stats.tuned_dispatches += u64::from(extras.pipeline.is_some());
                encoder.amend_last_dispatch(extras);
            }
        }
        if plan.writes_history {
            for &texture in plan.written.iter().filter(|id| id.is_history()) {
                self.histories.note_write(texture);
            }
        }
        Ok(())
    }

    /// Counts the launch in its record, starts its late checks, and passes failure marks on.
    #[inline]
    fn report_success(
        &mut self,
        launch: &Launch,
        program: &mut ProgramEntry,
        target: &mut Target,
        meets_marks: bool,
    ) {
        target.tally.ran(program.state.error().is_some());
        let Some(resident) = program.state.resident_mut() else {
            return;
        };
        let (built, resources) = (&resident.built, &self.resources);
        let mut late_check = None;
        if built.has_late_checks || matches!(launch.extent, Extent::Indirect(_)) {
            if let Some(reason) = built.unchecked_reason() {
                let unchecked = self.outcomes.unchecked.entry(built.desc.identity.clone());
                unchecked.or_insert_with(|| reason.clone());
            }
            if !launch.extent.is_empty() {
                let check = LateCheck::new(built, &target.name, program.launches);
                let encoder = &mut self.encoder;
                late_check = self.checker.start(check, launch, built, resources, encoder);
            }
        }
        let mut flow = || target.flow(launch, resident, resources).unwrap_or_default();
        if let Some(check) = late_check {
            check.logged_at = self.marks.pass_checked(flow());
            target.tally.await_checks();
        } else if meets_marks || self.marks.is_logging() {
            self.marks.pass(flow);
        }
        let now = (self.outcomes.frame, launch.newest_resource);
        if target.last_noted != now {
            // An empty launch writes nothing, so it cannot stand for the later ones of the frame.
            if !launch.extent.is_empty() {
                target.last_noted = now;
            }
            resident.last_run_frame = Some(self.outcomes.frame);
            self.note_activity(launch, &resident.built);
        }
    }

    /// Notes the launch for the memory report. A writable binding is a write only if the code has one.
    fn note_activity(&mut self, launch: &Launch, built: &BuiltProgram) {
        let frame = Some(self.outcomes.frame);
        for id in launch.resources() {
            if let Some(activity) = self.resources.activity(id) {
                activity.last_bound_frame = frame;
                activity.bound_after = activity.bound_after.max(launch.newest_resource);
            }
        }
        for (slot, binding) in built.slots.iter().zip(&launch.bindings) {
            if is_writable(slot)
                && !launch.extent.is_empty()
                && let Some(entry) = self.resources.find_mut(binding.resource.whole())
            {
                entry.desc.was_launch_target.store(true, Ordering::Release);
                if built.writes(slot) {
                    entry.activity.last_written_frame = frame;
                }
            }
        }
    }
}

/// Puts the launch's bindings in the order of the slots, or says why they make no such list.
#[inline]
fn arrange(launch: &mut Launch, program: &ProgramEntry) -> Result<(), LaunchError> {
    let is_plain = !launch.is_named();
    let lists_more = |it: &Resident| it.built.listed_slots.is_some();
    let is_in_order = is_plain && !program.state.resident().is_some_and(lists_more);
    if is_in_order && launch.refusal.is_none() && launch.options.job.is_none() {
        return Ok(());
    }
    let refusal = launch.refusal.as_ref().filter(|it| it.target.is_some());
    match (program.resident(), refusal) {
        (Ok(_) | Err(LaunchError::NeverCompiled), Some(refusal)) => {
            return Err(refusal.error.clone());
        }
        (Ok(resident), None) => {
            if let Some(arranged) = arrange_bindings(launch, &resident.built)? {
                launch.bindings = arranged;
            }
        }
        // A plain list has a target whatever the program, and fails there.
        (Err(_), None) if is_plain => {}
        (Err(error), _) => return Err(error),
    }
    Ok(())
}
