//! Dispatches that repeat on every frame.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use compute_gpu::{CallError, Dispatch, JobTicket};
use compute_scene::Scene;
use parking_lot::Mutex;

use crate::ShaderRef;

/// When in a frame a job runs. All phases come after the frame's scripts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Phase {
    /// First.
    Early,
    /// Between the two.
    #[default]
    Main,
    /// Last.
    Late,
}

/// A registered job. It runs until it is cancelled, whether or not this handle is kept.
#[derive(Clone, Debug)]
pub struct Job {
    place: (Phase, u64),
    schedule: Weak<Mutex<Schedule>>,
}

#[derive(Default)]
pub(crate) struct Jobs(Arc<Mutex<Schedule>>);

/// Logs that a repeating dispatch cannot be queued. There is no caller to raise to, and it would be
/// the same on every frame.
#[derive(Clone, Copy, Default)]
pub(crate) struct Refusals {
    was_refused: bool,
}

impl Refusals {
    pub(crate) fn note(&mut self, what: &str, shader: &ShaderRef, queued: &Result<(), CallError>) {
        if let (Err(error), false) = (queued, self.was_refused) {
            tracing::warn!(
                "[compute] a {what} of '{}' cannot be queued: {error}",
                shader.identity()
            );
        }
        self.was_refused = queued.is_err();
    }
}

#[derive(Default)]
struct Schedule {
    /// The jobs by phase, and then in the order added.
    entries: BTreeMap<(Phase, u64), Entry>,
    added: u64,
}

struct Entry {
    shader: ShaderRef,
    ticket: JobTicket,
    call: Dispatch,
    refusals: Refusals,
}

impl Jobs {
    pub(crate) fn register(
        &self,
        phase: Phase,
        shader: &ShaderRef,
        mut call: Dispatch,
    ) -> Result<Job, CallError> {
        let ticket = shader.program_in_use()?.make_job(&mut call, None)?;
        shader.record_dependency();
        let mut schedule = self.0.lock();
        schedule.added += 1;
        let place = (phase, schedule.added);
        let entry = Entry {
            ticket,
            shader: shader.clone(),
            call,
            refusals: Refusals::default(),
        };
        schedule.entries.insert(place, entry);
        Ok(Job {
            place,
            schedule: Arc::downgrade(&self.0),
        })
    }
}

impl Job {
    /// Stops the job, from this frame on. Cancelling twice is harmless.
    pub fn cancel(&self) {
        if let Some(schedule) = self.schedule.upgrade() {
            schedule.lock().entries.remove(&self.place);
        }
    }
}

impl Jobs {
    pub(crate) fn queue(&self) {
        for entry in self.0.lock().entries.values_mut() {
            // Its dispatch would be dropped, but not the drawing of its channels.
            if entry.ticket.is_blocked() && Scene::is_named_by(&entry.call) {
                continue;
            }
            let queued = entry.shader.dispatch(&entry.call);
            entry.refusals.note("job", &entry.shader, &queued);
        }
    }
}
