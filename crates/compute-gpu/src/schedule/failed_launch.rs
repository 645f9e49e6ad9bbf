//! What a launch that did not run means for its record and for its resources.

use std::sync::Arc;

use compute_schema::Schema;

use super::engine::Engine;
use crate::binding::{Flow, Target};
use crate::checks::FailedLaunch;
use crate::command::Launch;
use crate::model::{Failure, FailureOrigin, FailureReason, LaunchError};
use crate::observe::{NoticeKind, Tally};
use crate::programs::ProgramEntry;

impl Engine {
    /// The reason that content is given for `error`.
    pub(super) fn reason(&self, error: impl Into<LaunchError>) -> Arc<FailureReason> {
        self.feedback.wording.reason(error)
    }

    /// Why the launch cannot run, if it reads an output that was never filled, and whose failure that was.
    #[cold]
    pub(super) fn unfilled_input(
        &self,
        launch: &Launch,
        program: &ProgramEntry,
        target: &mut Target,
    ) -> Option<(Arc<FailureReason>, Arc<Failure>)> {
        let flow = target.flow(launch, program.state.resident()?, &self.resources)?;
        let (input, failure) = self.marks.unfilled_input(&flow)?;
        let error = LaunchError::UnfilledInput {
            key: self.resources.get(input).desc.key.clone(),
            cause: failure.reason.clone(),
        };
        Some((self.reason(error), failure))
    }

    /// Fails a launch whose bindings fit no list of slots, and which therefore has no cached target.
    #[cold]
    pub(super) fn fail_unarranged(
        &mut self,
        launch: &Launch,
        call_schema: Option<&Schema>,
        program: &ProgramEntry,
        error: LaunchError,
    ) {
        let name = launch.incomplete_target();
        let name = name.or(launch.options.target.as_ref().or(program.desc.variant()));
        let name = name.map_or_else(|| self.resources.keys(&launch.bindings), Arc::clone);
        let (identity, reason) = (&program.desc.identity, self.reason(error));
        let call_schema = call_schema.unwrap_or(&program.schema);
        let flow = Flow::intended(launch, call_schema, &self.resources);
        self.mark(&flow, program, &name, &reason, None);
        let notices = &mut self.outcomes.notices;
        notices.post(NoticeKind::Dispatch, identity, &reason);
        let mut tally = Tally::default();
        tally.failed(reason);
        self.outcomes.report(identity.clone(), name, tally, true);
    }

    /// Fails a launch. `cause` is the failure that left one of its inputs unfilled, if that is why.
    #[cold]
    pub(super) fn fail(
        &mut self,
        launch: &Launch,
        call_schema: Option<&Schema>,
        program: &ProgramEntry,
        target: &mut Target,
        reason: Arc<FailureReason>,
        cause: Option<Arc<Failure>>,
    ) {
        let fits = !matches!(reason.error(), LaunchError::BindingsChanged { .. });
        let resident = program.state.resident().filter(|_| fits);
        let flow = resident.and_then(|resident| target.flow(launch, resident, &self.resources));
        let call_schema = call_schema.unwrap_or(&program.schema);
        let flow =
            flow.unwrap_or_else(|| Flow::intended(launch, call_schema, &self.resources).into());
        self.mark(&flow, program, &target.name, &reason, cause);
        if !target.tally.repeats(&reason) {
            let notices = &mut self.outcomes.notices;
            notices.post(NoticeKind::Dispatch, &program.desc.identity, &reason);
        }
        target.tally.failed(reason);
    }

    fn mark(
        &mut self,
        flow: &Flow,
        program: &ProgramEntry,
        target: &Arc<str>,
        reason: &Arc<FailureReason>,
        cause: Option<Arc<Failure>>,
    ) {
        let shader = program.state.resident().map(|it| &it.built.shader);
        let failed = FailedLaunch {
            origin: FailureOrigin {
                shader: program.desc.identity.clone(),
                target: target.clone(),
                number: program.launches,
                line: shader.and_then(|shader| FailureOrigin::line_for(shader, reason)),
            },
            frame: self.outcomes.frame,
            reason: reason.clone(),
        };
        self.marks
            .fail(flow, failed, cause, &mut self.outcomes.failures);
    }
}
