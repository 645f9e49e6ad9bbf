//! A dispatch's target, and what its outcome means for its record and its resources.

use compute_schema::Schema;

use super::Executor;
use crate::NoticeKind;
use crate::command::{DispatchCommand, Grid};
use crate::render::dispatch::{self, Dispatcher};
use crate::render::{activity, placing};
use crate::status::Tally;

impl Executor {
    #[inline]
    pub(super) fn dispatch(&mut self, mut command: DispatchCommand, held_under: Option<&Schema>) {
        let program = self.programs.get_mut(command.program);
        let placing = command.placing().cloned();
        if command.irregular.is_some()
            && let Err((name, failure)) = dispatch::settle(&mut command, program, &self.resources)
        {
            self.ledger
                .notices
                .post(NoticeKind::Dispatch, &program.identity, &failure);
            let mut tally = Tally::default();
            tally.failed(failure);
            return self
                .ledger
                .report(program.identity.clone(), name, tally, true);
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
        let target = self.targets.touch(
            command.program,
            program,
            (
                &command.resources,
                placing.as_ref().and_then(|it| it.target.as_ref()),
            ),
            &mut self.resources,
            frame,
        );
        let outputs = if let Grid::Run {
            outputs, continued, ..
        } = command.grid
        {
            Some((outputs, continued))
        } else {
            None
        };
        let inputs = outputs.map_or(Ok(()), |(outputs, continued)| {
            self.spoiled
                .check_inputs(&command.resources, outputs & !continued, &self.resources)
        });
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
        let outcome = inputs.and_then(|()| {
            dispatcher.launch(&mut command, sides.as_deref(), held_under, program, target)
        });
        if let Some((outputs, _)) = outputs {
            self.spoiled
                .note_outcome(&command.resources, outputs, outcome.as_ref().err());
        }
        match outcome {
            Ok(()) => {
                target.tally.ran(program.error.is_some());
                if let Some(checker) = &mut self.checker {
                    checker.watch(
                        program,
                        target,
                        &command.grid,
                        &self.resources,
                        &mut self.recording,
                    );
                }
                if target.last_noted != (frame, command.after) {
                    target.last_noted = (frame, command.after);
                    activity::note_dispatch(&command, program, &mut self.resources, frame);
                }
                if let (Some(sides), Some(resident)) = (&sides, &program.resident) {
                    self.histories.note_writes(sides, &resident.built.slots);
                }
                if let (Some(placing), Some(resident)) = (&placing, &program.resident) {
                    placing::note_writes(placing, &resident.built.slots);
                }
            }
            Err(failure) => {
                if !target.tally.repeats(&failure) {
                    self.ledger
                        .notices
                        .post(NoticeKind::Dispatch, &program.identity, &failure);
                }
                target.tally.failed(failure);
            }
        }
    }
}
