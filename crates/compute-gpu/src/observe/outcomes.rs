//! Gathers a frame's outcomes, and publishes them in one step.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use compute_observe::Resource;
use rustc_hash::FxHashSet;

use super::change_log::Change;
use super::feedback::{CompileOutcome, Published};
use super::notices::Notices;
use super::status::Tally;
use super::unseen::NewFailures;
use crate::model::{Failure, Limits, ProgramId};

pub(crate) struct Outcomes {
    /// The frame being recorded, counted from 1.
    pub(crate) frame: u64,
    /// The publication to come, counted from 1. A frame may have several.
    pub(crate) round: u64,
    pub(crate) notices: Notices,
    pub(crate) failures: NewFailures,
    /// Set when the frame's work was recorded and then refused as a whole.
    pub(crate) revoked: Option<Arc<Failure>>,
    /// The shaders that have run without their checks, and why.
    pub(crate) unchecked: BTreeMap<Arc<str>, String>,
    /// The programs that no handle is left to ask about.
    pub(crate) forgotten: Vec<ProgramId>,
    listings: Vec<Change>,
    compiles: Vec<(ProgramId, CompileOutcome)>,
    reports: Vec<Report>,
    retiring: BinaryHeap<Reverse<Retiring>>,
    status_records: usize,
    retire_after_frames: u64,
}

/// A target whose resources are gone: the frame of its last dispatch, its shader and its name.
type Retiring = (u64, Arc<str>, Arc<str>);

struct Report {
    shader: Arc<str>,
    target: Arc<str>,
    tally: Tally,
    gone: bool,
}

impl Outcomes {
    pub(crate) fn new(limits: &Limits) -> Self {
        Self {
            frame: 0,
            round: 1,
            notices: Notices::new(limits.notices),
            failures: NewFailures::new(limits.logged_failures_are_seen),
            revoked: None,
            unchecked: BTreeMap::new(),
            forgotten: Vec::new(),
            listings: Vec::new(),
            compiles: Vec::new(),
            reports: Vec::new(),
            retiring: BinaryHeap::new(),
            status_records: limits.status_records,
            retire_after_frames: limits.retire_after_frames,
        }
    }

    pub(crate) fn list(&mut self, resource: Resource) {
        self.listings.push(Change::Made(resource));
    }

    pub(crate) fn unlist(&mut self, key: Arc<str>) {
        self.listings.push(Change::Freed(key));
    }

    pub(crate) fn compiled(&mut self, program: ProgramId, outcome: CompileOutcome) {
        self.compiles.push((program, outcome));
    }

    /// Notes a target's dispatches, and whether any of its resources is `gone`.
    pub(crate) fn report(&mut self, shader: Arc<str>, target: Arc<str>, tally: Tally, gone: bool) {
        self.reports.push(Report {
            shader,
            target,
            tally,
            gone,
        });
    }

    /// Costs time in proportion to what changed, never to what is held.
    pub(crate) fn publish(&mut self, published: &mut Published) {
        published.frame = self.frame;
        self.publish_inventory(published);
        published.compiles.extend(self.compiles.drain(..));
        for program in self.forgotten.drain(..) {
            published.compiles.remove(&program);
        }
        self.publish_status(published);
        self.publish_failures(published);
        if !self.unchecked.is_empty() {
            published.unchecked.append(&mut self.unchecked);
        }
        self.notices.move_into(&mut published.notices);
        self.round += 1;
    }

    pub(crate) fn publish_failures(&mut self, published: &mut Published) {
        published
            .unseen
            .add(&mut self.failures.filed, self.status_records);
    }

    fn publish_inventory(&mut self, published: &mut Published) {
        if self.listings.is_empty() && published.inventory.is_published() {
            return;
        }
        published.change_log.note(&self.listings);
        let inventory = Arc::make_mut(&mut published.inventory);
        inventory.mark_published();
        for listing in self.listings.drain(..) {
            match listing {
                Change::Made(resource) => inventory.insert(resource),
                Change::Freed(key) => drop(inventory.remove(&key)),
            }
        }
    }

    fn publish_status(&mut self, published: &mut Published) {
        let revoked = self.revoked.take();
        let mut shaders = FxHashSet::default();
        for Report {
            shader,
            target,
            mut tally,
            gone,
        } in self.reports.drain(..)
        {
            if let Some(failure) = &revoked {
                tally.revoke(&failure.reason);
                self.failures.file(&shader, &target, failure);
            }
            let status = published.status.entry(shader.clone()).or_default();
            if let Some(last_frame) =
                status.update(&shader, &target, tally, gone, (self.frame, self.round))
            {
                self.retiring
                    .push(Reverse((last_frame, shader.clone(), target)));
            }
            if status.len() > self.status_records {
                shaders.insert(shader);
            }
        }
        for shader in shaders {
            published
                .status
                .entry(shader)
                .or_default()
                .trim(self.status_records);
        }
        let Some(due) = self.frame.checked_sub(self.retire_after_frames) else {
            return;
        };
        while self
            .retiring
            .peek()
            .is_some_and(|Reverse((last_frame, ..))| *last_frame <= due)
        {
            if let Some(Reverse((_, shader, target))) = self.retiring.pop() {
                published
                    .status
                    .entry(shader)
                    .or_default()
                    .retire(&target, due);
            }
        }
    }
}
