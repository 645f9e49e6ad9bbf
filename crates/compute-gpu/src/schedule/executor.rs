//! Carries out commands whose turn has come.

use compute_schema::Schema;

use super::blocked::Obstacle;
use super::renderer::Renderer;
use crate::command::{Command, Launch};
use crate::model::{ProgramId, TRACE_TARGET};
use crate::programs::{CompileRequest, Event, Resident};
use crate::resources::{Memory, note_transfer};

impl Renderer {
    /// Carries out a command. `call_schema` is the schema at the call, for a launch that was blocked.
    #[inline(always)]
    pub(super) fn execute(&mut self, mut command: Command, call_schema: Option<&Schema>) {
        self.count_as_executed(&command);
        match &mut command {
            Command::Launch(launch) => self.execute_launch(launch, call_schema),
            _ => self.execute_other(command),
        }
    }

    fn execute_launch(&mut self, launch: &mut Launch, call_schema: Option<&Schema>) {
        self.submit_full_part();
        let program = self.programs.get_mut(launch.program);
        self.engine
            .launch(launch, call_schema, program, &mut self.targets);
    }

    /// Gives the command's room in the queue back, at the next publication.
    #[inline]
    pub(super) fn count_as_executed(&mut self, command: &Command) {
        // The parts of a report were one call.
        self.executed_calls += u64::from(!matches!(command, Command::Report(it) if it.is_part));
        self.executed_bytes += command.payload_bytes();
    }

    fn execute_other(&mut self, command: Command) {
        let (engine, programs, targets) = (&mut self.engine, &mut self.programs, &mut self.targets);
        let (resources, outcomes) = (&mut engine.resources, &mut engine.outcomes);
        match command {
            Command::CreateProgram(desc) => programs.create(desc),
            Command::Compile(compile) => {
                programs.get_mut(compile.program).schema = compile.schema;
                let request = CompileRequest {
                    generation: compile.generation,
                    source: compile.source,
                };
                let event = Event::Requested(request, engine.gpu.loss.clone());
                self.advance(compile.program, event);
            }
            Command::Release(program) => self.advance(program, Event::Released),
            Command::SetLeftoverParams(program, values) => {
                programs.get_mut(program).leftover_params = values;
            }
            Command::Retire(program, name) => {
                targets.retire_named(program, name, programs, resources, outcomes)
            }
            Command::Forget(program) => {
                for target in Vec::from_iter(programs.get(program).targets.values().copied()) {
                    targets.retire(target, programs, resources, outcomes);
                }
                programs.forget(program, outcomes);
            }
            Command::Create(id, desc, imported) => {
                let imported = imported.map(|it| *it);
                if resources.create(&engine.gpu, id, desc, imported, outcomes) == Memory::Reused {
                    // A buffer that is there can always be cleared.
                    let _ = engine.transfer(Command::Clear(id));
                }
            }
            Command::Destroy { id, .. } => {
                let mut users = Vec::from_iter(resources.destroy(id, outcomes));
                users.sort_unstable();
                for target in users {
                    targets.retire(target, programs, resources, outcomes);
                }
                engine.texture_copies.forget(id, resources, outcomes);
                engine.count_bindings.forget(id);
                engine.histories.forget(id);
                engine.marks.forget(id);
            }
            Command::SetNumbers(id, numbers) => resources.set_numbers(id, numbers),
            Command::Swap(pair) => engine.histories.swap(pair),
            Command::Report(request) => engine.answer_report(*request, programs),
            Command::Encode(host) => engine.encode_host_work(*host),
            transfer => {
                note_transfer(&transfer, resources, outcomes.frame);
                let is_traced = tracing::span_enabled!(target: TRACE_TARGET, tracing::Level::TRACE);
                let _span = is_traced.then(|| engine.transfer_span(&transfer).entered());
                if let Err((lost, error)) = engine.transfer(transfer) {
                    targets.reset(engine.resources.lose(lost, error, &mut engine.outcomes));
                }
            }
        }
    }

    /// Advances a program's state, and wakes the commands that waited for its compile.
    pub(super) fn advance(&mut self, id: ProgramId, event: Event<Resident>) {
        let before = self.programs.get(id).generation();
        self.programs.apply(id, event, &mut self.engine.outcomes);
        let entry = self.programs.get(id);
        if entry.generation() != before {
            self.targets.reset(entry.targets.values());
        }
        if !entry.state.is_pending() {
            self.blocked.wake(Obstacle::Compile(id));
        }
    }
}
