//! The failed dispatches, the resources that they have reached, and whether they have been seen.
//!
//! A call fails in the model at once, and in the runtime some frames later. A look at the status in
//! between may or may not see the failure. Until the next look settles that, a read may do either.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Result, ensure};
use compute::gpu::Probe;
use compute::gpu::StatusRecord;
use compute::{ProgramState, ShaderRef};

use super::World;
use super::files::Files;

/// The most unseen failures that a resource has to keep track of.
const MAX_MARKS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Seen {
    No,
    Maybe,
    Yes,
}

/// The status record that tells of a dispatch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Target {
    shader: String,
    /// The target's name. `None` for a step of an algorithm, whose name is the runtime's affair.
    name: Option<String>,
}

#[derive(Debug)]
pub(super) struct Failure {
    #[expect(dead_code, reason = "a report of a wrong result shows it")]
    step: u64,
    target: Target,
    seen: Cell<Seen>,
}

#[derive(Clone, Debug)]
struct Mark {
    failure: Rc<Failure>,
    /// Whether the failure must have reached the resource. The rules may leave that open.
    is_sure: bool,
}

/// The failures that have reached one resource and may be unseen.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks(Vec<Mark>);

/// A dispatch that failed, by itself or for an input that was never filled.
struct Report {
    target: Target,
    failure: Rc<Failure>,
    /// The files of which the dispatch had no program.
    uncompiled: Option<Files>,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// No frame has been rendered since the call.
    Queued,
    Sent,
    /// The shader's totals count it.
    Published,
}

#[derive(Default)]
pub(super) struct Failures {
    /// The dispatches whose failure may be unseen.
    reports: Vec<Report>,
    /// How many dispatches of each shader have failed.
    totals: BTreeMap<String, u64>,
}

impl Target {
    pub(super) fn new(shader: &ShaderRef, name: &str) -> Self {
        Self {
            shader: shader.identity().to_string(),
            name: Some(name.into()),
        }
    }

    pub(super) fn of_algorithm(algorithm: &str) -> Self {
        Self {
            shader: format!("@builtin::algorithms.{algorithm}"),
            name: None,
        }
    }

    fn is_named_by(&self, error: &str) -> bool {
        let has_name = |name: &String| error.contains(&format!(" over [{name}] "));
        error.contains(&format!(" of '{}'", self.shader)) && self.name.iter().all(has_name)
    }

    fn is_listed_in(&self, records: &[StatusRecord]) -> bool {
        records.iter().any(|record| {
            let has_name = self.name.iter().all(|name| **name == *record.target);
            record.failures > 0 && *record.shader == self.shader && has_name
        })
    }
}

impl Failure {
    fn see(&self, seen: Seen) {
        self.seen.set(self.seen.get().max(seen));
    }

    fn may_be_unseen(&self) -> bool {
        self.seen.get() != Seen::Yes
    }
}

impl Marks {
    /// Takes on the marks of a resource that was read.
    pub(super) fn add(&mut self, from: &Self) {
        self.0.retain(|mark| mark.failure.may_be_unseen());
        for new in from.0.iter().filter(|mark| mark.failure.may_be_unseen()) {
            let is_same = |mark: &&mut Mark| Rc::ptr_eq(&mark.failure, &new.failure);
            match self.0.iter_mut().find(is_same) {
                Some(known) => known.is_sure |= new.is_sure,
                None => self.0.push(new.clone()),
            }
        }
        if self.0.len() > MAX_MARKS {
            *self = self.in_doubt();
        }
    }

    /// The same marks, each of which may as well be absent.
    pub(super) fn in_doubt(&self) -> Self {
        let mut doubted = self.clone();
        doubted.0.iter_mut().for_each(|mark| mark.is_sure = false);
        doubted
    }

    /// Checks that a read with these marks may give its data.
    pub(super) fn allow_data(&self) -> Result<()> {
        for Mark { failure, .. } in self.0.iter().filter(|mark| mark.is_sure) {
            ensure!(
                failure.seen.get() != Seen::No,
                "it gave its data, and no word of {failure:?}"
            );
            failure.see(Seen::Yes);
        }
        Ok(())
    }

    /// Whether a read with these marks must not give its data yet.
    pub(super) fn must_raise(&self) -> bool {
        let raises = |mark: &Mark| mark.is_sure && mark.failure.seen.get() == Seen::No;
        self.0.iter().any(raises)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }
}

impl Failures {
    /// Notes a failure, and gives its mark.
    pub(super) fn add(&mut self, step: u64, target: Target, uncompiled: Option<Files>) -> Marks {
        let failure = Rc::new(Failure {
            step,
            target: target.clone(),
            seen: Cell::new(Seen::No),
        });
        self.report(target, failure.clone(), uncompiled);
        Marks(vec![Mark {
            failure,
            is_sure: true,
        }])
    }

    /// Notes a dispatch that fails because the failure behind `cause` left its input unfilled.
    pub(super) fn add_consumer(&mut self, target: Target, cause: &Marks) {
        self.report(target, cause.0[0].failure.clone(), None);
    }

    fn report(&mut self, target: Target, failure: Rc<Failure>, uncompiled: Option<Files>) {
        *self.totals.entry(target.shader.clone()).or_default() += 1;
        self.reports.push(Report {
            target,
            failure,
            uncompiled,
            stage: Stage::Queued,
        });
    }

    pub(super) fn total(&self, shader: &str) -> u64 {
        self.totals.get(shader).copied().unwrap_or_default()
    }

    /// Works out how far each failure has come, after a frame.
    pub(super) fn follow(&mut self, probe: &Probe) {
        self.reports.retain(|it| it.failure.may_be_unseen());
        for report in &mut self.reports {
            if report.stage != Stage::Published {
                let shader = &report.target.shader;
                let has_all = probe.summary(shader).failures == self.totals[shader];
                report.stage = if has_all {
                    Stage::Published
                } else {
                    Stage::Sent
                };
            }
        }
    }

    /// Checks that a read with these marks may raise `error`, which sees the failure that it names.
    pub(super) fn allow_error(&self, marks: &Marks, error: &str) -> Result<()> {
        let failures = marks.0.iter().map(|mark| &mark.failure);
        let named = failures.filter(|it| it.may_be_unseen() && it.target.is_named_by(error));
        let named = Vec::from_iter(named);
        ensure!(
            !named.is_empty(),
            "it raised for no unseen failure of {marks:?}: {error}"
        );
        for failure in &named {
            self.see(failure, named.len() == 1);
        }
        Ok(())
    }

    /// Sees the failures behind an output that was never filled, as its refusal gives them.
    pub(super) fn see_all(&self, marks: &Marks) {
        marks
            .0
            .iter()
            .for_each(|mark| self.see(&mark.failure, true));
    }

    /// Sees a failure, and perhaps the later ones of its target, for which it also stands.
    fn see(&self, failure: &Failure, is_sure: bool) {
        failure.see(if is_sure { Seen::Yes } else { Seen::Maybe });
        for report in self.sent().filter(|it| it.target == failure.target) {
            report.failure.see(Seen::Maybe);
        }
    }

    fn sent(&self) -> impl Iterator<Item = &Report> {
        self.reports.iter().filter(|it| it.stage != Stage::Queued)
    }

    fn see_records(&self, records: &[StatusRecord]) {
        for report in self.sent().filter(|it| it.target.is_listed_in(records)) {
            self.see(&report.failure, report.stage == Stage::Published);
        }
    }

    /// Looks at a status. No record may be missing, since the model looks before any can retire.
    pub(super) fn look_at_status(&self, shader: &ShaderRef) -> Result<()> {
        let records = shader.status();
        self.see_records(&records);
        for report in self.sent() {
            if report.stage == Stage::Published && report.target.shader == **shader.identity() {
                let failure = &report.failure;
                ensure!(
                    failure.seen.get() != Seen::No,
                    "the status has no word of {failure:?}"
                );
                failure.see(Seen::Yes);
            }
        }
        Ok(())
    }

    /// Looks at a state. A failed one sees the dispatches that had no program of these `files`.
    fn look_at_state(&self, shader: &ShaderRef, files: Files) {
        if !matches!(shader.state(), ProgramState::Failed(_)) {
            return;
        }
        let own = || {
            self.sent()
                .filter(|it| it.target.shader == **shader.identity())
        };
        for report in own().filter(|it| it.uncompiled.is_some()) {
            let mut alike = own().filter(|it| it.target == report.target);
            let is_sure = alike.all(|it| it.uncompiled == Some(files));
            self.see(&report.failure, is_sure && report.stage == Stage::Published);
        }
    }
}

impl World {
    pub(super) fn fail(&mut self, target: Target, uncompiled: Option<Files>) -> Marks {
        self.failures.add(self.step, target, uncompiled)
    }

    /// Makes one of the calls that give content a failure.
    pub(super) fn look(&mut self) -> Result<()> {
        let index = self.any_mixer();
        let mixer = &self.mixers[index];
        match self.rng.u32(..4) {
            0 => self.failures.see_records(&self.gpu.client().failing()),
            1 => self.failures.look_at_status(&mixer.shader)?,
            _ => self.failures.look_at_state(&mixer.shader, mixer.files),
        }
        Ok(())
    }

    pub(super) fn look_at_every_status(&self) -> Result<()> {
        let mixers = self.mixers.iter().map(|it| &it.shader);
        let mut shaders = mixers.chain(self.steadies().map(|it| &it.shader));
        shaders.try_for_each(|shader| self.failures.look_at_status(shader))
    }

    /// Checks, with all work done, that the runtime lists the unseen failures and no others.
    pub(super) fn check_unseen(&self) -> Result<()> {
        let listed = self.gpu.client().unseen_failures();
        let listed = Vec::from_iter(listed.iter().map(ToString::to_string));
        let failures = || self.failures.reports.iter().map(|report| &report.failure);
        for failure in failures().filter(|it| it.seen.get() == Seen::No) {
            let is_listed = listed.iter().any(|it| failure.target.is_named_by(it));
            ensure!(is_listed, "{failure:?} is not among {listed:?}");
        }
        for text in &listed {
            let is_due = failures().any(|it| it.may_be_unseen() && it.target.is_named_by(text));
            ensure!(is_due, "it has been seen, or never was, that {text}");
        }
        Ok(())
    }
}
