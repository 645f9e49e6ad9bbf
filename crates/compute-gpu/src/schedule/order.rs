//! Decides whether a command runs now, or waits in the blocked queue.

use std::sync::Arc;

use compute_schema::Schema;

use super::blocked::{BlockedQueue, NEWEST, Obstacle, Turn};
use super::engine::Engine;
use super::renderer::Renderer;
use crate::binding::{arrange_bindings, pipeline_key};
use crate::command::{Command, Launch};
use crate::observe::{ReportRequest, ReportSubject};
use crate::programs::{Programs, Resident};
use crate::resources::Resources;

impl Renderer {
    /// Takes the workers' results, and runs what they set free.
    pub(super) fn receive_compiles(&mut self) {
        while let Some(result) = self.programs.compiler.take_result() {
            let program = result.program;
            match self.programs.receive(result, self.engine.outcomes.frame) {
                Some(event) => self.advance(program, event),
                None => self.blocked.wake(Obstacle::Compile(program)),
            }
        }
        self.retry_woken();
    }

    /// Takes a command that has just arrived.
    #[inline]
    pub(super) fn admit(&mut self, command: Command) {
        let (blocked, programs) = (&self.blocked, &mut self.programs);
        match obstacle(&command, NEWEST, blocked, programs, &self.engine) {
            Some(obstacle) => self.block(command, obstacle),
            None => {
                self.execute(command, None);
                self.retry_woken();
            }
        }
    }

    #[inline]
    pub(super) fn retry_woken(&mut self) {
        while self.blocked.has_woken()
            && !self.engine.encoder.is_full()
            && let Some(turn) = self.blocked.next_woken()
        {
            self.retry(turn);
        }
    }

    fn retry(&mut self, turn: Turn) {
        let (blocked, programs) = (&self.blocked, &mut self.programs);
        let command = &blocked.entry(turn).command;
        if let Some(obstacle) = obstacle(command, turn, blocked, programs, &self.engine) {
            let schema = self.call_schema(command, turn);
            return self.blocked.sleep(turn, schema, obstacle);
        }
        let entry = self.blocked.take(turn);
        let frames_blocked = self.engine.outcomes.frame - entry.frame;
        self.engine.encoder.set_frames_blocked(frames_blocked);
        self.execute(entry.command, entry.schema.as_deref());
        self.engine.encoder.set_frames_blocked(0);
    }

    fn block(&mut self, command: Command, obstacle: Obstacle) {
        if let Command::Report(request) = command {
            return self.split_report(*request);
        }
        let schema = self.call_schema(&command, NEWEST);
        let (resources, frame) = (&self.engine.resources, self.engine.outcomes.frame);
        let blocked = &mut self.blocked;
        if let Some(dropped) = blocked.push(command, schema, obstacle, resources, frame) {
            self.count_as_executed(&dropped);
        }
    }

    /// The schema that a launch was called under. Behind a release the schema is not known yet,
    /// because the compile before the launch is blocked as well.
    fn call_schema(&self, command: &Command, turn: Turn) -> Option<Arc<Schema>> {
        match command {
            Command::Launch(launch) if self.blocked.release_ahead_of(command, turn).is_none() => {
                Some(self.programs.get(launch.program).schema.clone())
            }
            _ => None,
        }
    }

    /// Answers a report in parts, so that it blocks nothing: only blocked resources wait, each by itself.
    fn split_report(&mut self, mut request: ReportRequest) {
        let (resources, frame) = (&self.engine.resources, self.engine.outcomes.frame);
        let is_blocked = |subject: &mut ReportSubject| {
            subject.ids().any(|id| self.blocked.blocks(id, resources))
        };
        for subject in Vec::from_iter(request.subjects.extract_if(.., is_blocked)) {
            let part = Command::Report(Box::new(request.part(subject)));
            if let Some(obstacle) = self.blocked.ahead_of(&part, NEWEST, resources) {
                self.blocked.push(part, None, obstacle, resources, frame);
            }
        }
        self.execute(Command::Report(Box::new(request)), None);
    }
}

/// What keeps a command from running now, if anything does.
#[inline]
fn obstacle(
    command: &Command,
    turn: Turn,
    blocked: &BlockedQueue,
    programs: &mut Programs,
    engine: &Engine,
) -> Option<Obstacle> {
    let ahead = blocked.ahead_of(command, turn, &engine.resources);
    let (None, Command::Launch(launch)) = (ahead, command) else {
        return ahead;
    };
    let may_need_another_pipeline = !engine.gpu.filters_float32
        || engine.resources.has_seen_unfilterable
        || launch.bindings.iter().any(|it| it.counter().is_some());
    let waits = programs.blocks(launch)
        || may_need_another_pipeline && lacks_pipeline(launch, programs, &engine.resources);
    waits.then_some(Obstacle::Compile(launch.program))
}

/// Asks for the pipeline that the launch's bindings call for, and says whether it is still to come.
fn lacks_pipeline(launch: &Launch, programs: &mut Programs, resources: &Resources) -> bool {
    let resident = programs.get(launch.program).state.resident();
    let Some(Resident { built, .. }) = resident.filter(|_| launch.refusal.is_none()) else {
        return false;
    };
    let Ok(arranged) = arrange_bindings(launch, built) else {
        return false;
    };
    let bindings = arranged.as_ref().unwrap_or(&launch.bindings);
    let key = pipeline_key(built, bindings, resources);
    programs.request_pipeline(launch.program, key).is_pending()
}
