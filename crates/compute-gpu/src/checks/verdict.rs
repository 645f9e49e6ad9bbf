//! From one launch's late checks to messages, a status and lines on the terminal.

use std::sync::Arc;

use compute_wgsl::{Findings, LogFormat, Shader};
use smallvec::SmallVec;

use super::logs::LogRegion;
use super::marks::FailedLaunch;
use crate::command::{Author, ProgramDesc};
use crate::model::{
    ExtentError, FailureOrigin, FailureReason, LaunchError, Message, MessageKind, Messages,
};
use crate::observe::{Feedback, NoticeKind, Outcomes};
use crate::programs::{BuiltProgram, Instrumented};

/// A launch whose outcome the GPU has yet to tell.
pub(crate) struct LateCheck {
    pub(super) desc: Arc<ProgramDesc>,
    pub(super) shader: Shader,
    pub(super) target: Arc<str>,
    /// The launch's number among its program's launches.
    number: u64,
    /// The launch's place in the log of failure marks.
    pub(crate) logged_at: u64,
    pub(super) checked: Option<Arc<Instrumented>>,
    pub(super) log: Option<LogRegion>,
    /// The sample of the indirect counts.
    pub(super) counts: Option<usize>,
    pub(super) appends: SmallVec<[Append; 1]>,
    pub(super) fold: Option<Fold>,
}

/// How a grid that is too large for the device was dispatched.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    /// The workgroups as the shader sees them.
    pub(super) grid: [u32; 3],
    /// The workgroups in each dispatched row.
    pub(super) across: u32,
    /// The invocations of a workgroup.
    pub(super) size: [u32; 3],
}

/// An append output that must not overflow.
pub(super) struct Append {
    pub(super) binding: usize,
    pub(super) capacity: u64,
    /// The sample of the output's counter.
    pub(super) wanted: usize,
}

/// What has come back for one command buffer.
pub(super) struct Answers {
    pub(super) samples: Vec<Vec<u32>>,
    pub(super) blocks: Vec<Vec<u32>>,
}

pub(super) struct Verdict {
    messages: Messages,
    failure: Option<Arc<FailureReason>>,
    /// The checks that the dispatch was too large for.
    left_out: Vec<&'static str>,
}

impl LateCheck {
    /// A launch with no checks yet. `number` is its place among its program's launches.
    pub(crate) fn new(built: &BuiltProgram, target: &Arc<str>, number: u64) -> Self {
        Self {
            desc: built.desc.clone(),
            shader: built.shader.clone(),
            target: target.clone(),
            number,
            logged_at: 0,
            checked: built.checked.clone(),
            log: None,
            counts: None,
            appends: SmallVec::new(),
            fold: None,
        }
    }

    /// Judges the launch. `limit` is the device's most workgroups in one dimension.
    pub(super) fn verdict(&self, answers: &Answers, limit: u32) -> Verdict {
        let counts = self.counts.and_then(|at| answers.samples[at].first_chunk());
        let too_many = counts
            .copied()
            .filter(|counts: &[u32; 3]| counts.iter().any(|&count| count > limit));
        let format = self.checked.as_ref().and_then(|it| it.format());
        let read = |(format, log): (&LogFormat, LogRegion)| {
            format.findings(log.of(&answers.blocks), |id| self.as_main_saw(id))
        };
        let mut findings = format.zip(self.log).map(read).unwrap_or_default();
        let left_out = std::mem::take(&mut findings.left_out);
        let messages = match &self.checked {
            Some(program) => self.messages(program, findings, too_many, limit),
            None => Messages::default(),
        };
        let overflow = |append: &Append| {
            let wanted = *answers.samples[append.wanted].first()?;
            (u64::from(wanted) > append.capacity).then(|| LaunchError::Overflow {
                slot: (*self.shader.schema().bindings[append.binding].name).into(),
                wanted,
                capacity: append.capacity,
            })
        };
        let failed_check = messages.list.iter().find(|message| message.is_failure());
        let failure = failed_check
            .map(|first| LaunchError::Check(Box::new(first.clone())))
            .or(too_many.map(|counts| ExtentError::TooMany { counts, limit }.into()))
            .or_else(|| self.appends.iter().find_map(overflow));
        Verdict {
            messages,
            left_out,
            failure: failure.map(|error| FailureReason::new(error, None)),
        }
    }

    /// Checked mode's messages. `too_many` are indirect counts that are past the device's `limit`.
    fn messages(
        &self,
        program: &Instrumented,
        findings: Findings,
        too_many: Option<[u32; 3]>,
        limit: u32,
    ) -> Messages {
        let message = |kind, file, line, invocation, text| Message {
            shader: self.desc.identity.clone(),
            kind,
            file,
            line,
            invocation,
            text,
            other: None,
            count: 1,
            source: program.source,
            old: false,
        };
        let list = findings.reports.into_iter().map(|it| Message {
            other: it.other,
            count: it.count,
            ..message(it.kind, it.file, it.line, it.invocation, it.text)
        });
        let mut messages = Messages {
            list: list.collect(),
            dropped: findings.dropped,
        };
        if let Some(counts) = too_many {
            let (file, line) = self.shader.entry_place();
            let text = format!(
                "the indirect workgroups {counts:?} are past the device's limit of \
             {limit} in one dimension (max_compute_workgroups_per_dimension)"
            );
            let bounds = message(MessageKind::Bounds, file, line, [0; 3], text);
            messages.list.push(bounds);
        }
        messages
    }

    /// The launch's place in the log of failure marks and its failure, if the verdict has one.
    pub(super) fn failed(&self, verdict: &Verdict, frame: u64) -> Option<(u64, FailedLaunch)> {
        let reason = verdict.failure.clone()?;
        let is_authors = self.desc.author == Author::Content;
        let origin = FailureOrigin {
            shader: self.desc.identity.clone(),
            target: self.target.clone(),
            number: self.number,
            line: FailureOrigin::line_for(&self.shader, &reason).filter(|_| is_authors),
        };
        let failed = FailedLaunch {
            origin,
            frame,
            reason,
        };
        Some((self.logged_at, failed))
    }

    /// An invocation's id as the shader saw it, which is before any fold.
    fn as_main_saw(&self, id: [u32; 3]) -> [u32; 3] {
        let Some(Fold { grid, across, size }) = self.fold else {
            return id;
        };
        let index = (id[1] / size[1])
            .wrapping_mul(across)
            .wrapping_add(id[0] / size[0]);
        let group = [
            index % grid[0],
            index / grid[0] % grid[1],
            index / grid[0] / grid[1],
        ];
        std::array::from_fn(|axis| group[axis].wrapping_mul(size[axis]) + id[axis] % size[axis])
    }

    pub(super) fn publish(
        &self,
        Verdict {
            messages,
            failure,
            left_out,
        }: Verdict,
        round: u64,
        limit: usize,
        outcomes: &mut Outcomes,
        feedback: &Feedback,
    ) {
        let shader = &self.desc.identity;
        if let Some(program) = &self.checked {
            self.tell(program, &messages);
            let always = program.format().into_iter().flat_map(LogFormat::left_out);
            for reason in always.map(String::as_str).chain(left_out) {
                outcomes
                    .notices
                    .post(NoticeKind::PartlyChecked, shader, &reason);
            }
        }
        if let Some(failure) = &failure {
            outcomes.notices.post(NoticeKind::Dispatch, shader, failure);
        }
        let mut published = feedback.latest.lock();
        if let Some(status) = published.status.get_mut(shader) {
            status.settle(&self.target, failure, round);
        }
        outcomes.notices.move_into(&mut published.notices);
        published.messages.count_dropped(shader, messages.dropped);
        for message in messages.list {
            published.messages.post(message, limit);
        }
    }

    /// Logs every print, but a line's failures only for the first launch that has them: a job
    /// would repeat them on every frame.
    fn tell(&self, program: &Instrumented, messages: &Messages) {
        let (shader, mut told) = (&self.desc.identity, program.told.lock());
        let line_of = |message: &Message| (message.file.clone(), message.line);
        let mut has_said_anything = false;
        for message in &messages.list {
            if !message.is_failure() {
                tracing::info!("[compute] '{shader}' {message}");
            } else if told.contains(&line_of(message)) {
                continue;
            } else {
                tracing::warn!("[compute] '{shader}' {message}");
            }
            has_said_anything = true;
        }
        let failures = messages.list.iter().filter(|it| it.is_failure());
        told.extend(failures.map(line_of));
        if has_said_anything && messages.dropped > 0 {
            let dropped = messages.dropped;
            tracing::info!(
                "[compute] '{shader}' dropped {dropped} more of this dispatch's messages"
            );
        }
    }
}
