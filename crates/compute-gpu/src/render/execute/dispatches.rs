//! A dispatch's target, and what its outcome means for its record and its resources.

use std::sync::Arc;

use compute_schema::Schema;

use super::Executor;
use crate::command::{DispatchCommand, Grid};
use crate::render::dispatch::{self, Dispatcher};
use crate::render::failure_marks::Failed;
use crate::render::flow::Flow;
use crate::render::programs::ProgramEntry;
use crate::render::{activity, placing};
use crate::status::Tally;
use crate::unseen::Origin;
use crate::{DispatchFailure, NoticeKind};

impl Executor {
    #[inline]
    pub(super) fn dispatch(&mut self, mut command: DispatchCommand, held_under: Option<&Schema>) {
        let program = self.programs.get_mut(command.program);
        program.dispatches += 1;
        let placing = command.placing().cloned();
        if command.irregular.is_some() {
            let is_culled = (command.irregular.as_ref()).is_some_and(|it| it.target.is_some());
            if let Err((name, reason)) = dispatch::settle(&mut command, program, &self.resources) {
                let at_call = (!is_culled).then(|| held_under.unwrap_or(&program.schema));
                let given = (at_call, placing.as_deref());
                let flow = Flow::intended(&command, given, &self.resources);
                let failed = failed(program, &name, &reason, self.ledger.frame);
                self.marks.fail(&flow, failed, None);
                (self.ledger.notices).post(NoticeKind::Dispatch, &program.identity, &reason);
                let mut tally = Tally::default();
                tally.failed(reason);
                return (self.ledger).report(program.identity.clone(), name, tally, true);
            }
        }

        let sides = command.resources.iter().any(|id| id.is_history()).then(|| {
            let textures = command
                .resources
                .iter()
                .map(|&side| self.histories.resolve(side))
                .collect();
            std::mem::replace(&mut command.resources, textures)
        });
        let frame = self.ledger.frame;
        let target = (self.targets).touch(&command, program, &mut self.resources, frame);
        let meets_marks = self.marks.has_marks() && {
            let mut is_marked = false;
            command.for_each_resource(|id| is_marked |= self.marks.is_marked(id));
            is_marked
        };
        let unfilled = meets_marks
            .then(|| target.flow(&command, program, &self.resources))
            .and_then(|flow| self.marks.unfilled_input(&*flow?));
        let mut dispatcher = Dispatcher {
            device: &self.device,
            limits: &self.device_limits,
            resources: &mut self.resources,
            shadows: &mut self.shadows,
            ledger: &mut self.ledger,
            recording: &mut self.recording,
            bind_groups_created: &mut self.bind_groups_created,
            tuned_dispatches: &mut self.tuned_dispatches,
        };
        let outcome = match &unfilled {
            None => dispatcher.launch(&mut command, sides.as_deref(), held_under, program, target),
            Some((input, cause)) => Err(Arc::new(DispatchFailure::SpoiledInput {
                key: self.resources.get(*input).spec.key.clone(),
                cause: cause.reason.clone(),
            })),
        };
        if let Err(reason) = outcome {
            let fits = !matches!(*reason, DispatchFailure::BindingsChanged { .. });
            let flow = (target.flow(&command, program, &self.resources)).filter(|_| fits);
            let flow = flow.unwrap_or_else(|| {
                // Once they are arranged, the call's own schema no longer says which is which.
                let at_call = (placing.is_none()).then(|| held_under.unwrap_or(&program.schema));
                Flow::intended(&command, (at_call, None), &self.resources).into()
            });
            let failed = failed(program, &target.name, &reason, frame);
            (self.marks).fail(&flow, failed, unfilled.map(|(_, cause)| cause));
            if !target.tally.repeats(&reason) {
                (self.ledger.notices).post(NoticeKind::Dispatch, &program.identity, &reason);
            }
            return target.tally.failed(reason);
        }

        target.tally.ran(program.error.is_some());
        let Some(built) = program.resident.as_ref().map(|resident| &resident.built) else {
            return;
        };
        let is_checked = (built.has_late_checks || matches!(command.grid, Grid::Indirect(_)))
            && (self.checker).watch(
                (&command, program, target),
                &self.resources,
                &mut self.recording,
                (&mut self.marks, &mut self.ledger),
            );
        if !is_checked && (meets_marks || self.marks.is_logging()) {
            let flow = target.flow(&command, program, &self.resources);
            self.marks.pass(|| flow.unwrap_or_default());
        }
        if let Some(sides) = &sides {
            self.histories.note_writes(sides, &built.slots);
        }
        if let Some(placing) = &placing {
            placing::note_writes(placing, &built.slots);
        }
        if target.last_noted != (frame, command.after) {
            target.last_noted = (frame, command.after);
            activity::note_dispatch(&command, program, &mut self.resources, frame);
        }
    }
}

#[cold]
fn failed(
    program: &ProgramEntry,
    target: &Arc<str>,
    reason: &Arc<DispatchFailure>,
    frame: u64,
) -> Failed {
    let shader = program.resident.as_ref().map(|it| &it.built.shader);
    Failed {
        origin: Origin {
            shader: program.identity.clone(),
            target: target.clone(),
            number: program.dispatches,
            line: shader.and_then(|shader| Origin::line_for(shader, reason)),
        },
        frame,
        reason: reason.clone(),
    }
}
