//! Dispatches that repeat on every frame.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use compute_gpu::{CallError, Claim, Client, Dispatch};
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

/// Tells apart all that repeats, so that each has at most one dispatch waiting.
#[derive(Default)]
pub(crate) struct JobIds(AtomicU32);

impl JobIds {
    pub(crate) fn next(&self) -> u32 {
        self.0.fetch_add(1, Ordering::Relaxed)
    }
}

/// Logs that a repeating dispatch cannot be queued. There is no caller to raise to, and it would be
/// the same on every frame.
#[derive(Default)]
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
    id: u32,
    call: Dispatch,
    refusals: Refusals,
    _claim: Claim,
}

/// Counts a job or a pass against the limit on kept bytes.
pub(crate) fn claim_for(shader: &ShaderRef, call: &Dispatch) -> Claim {
    /// Its entry, the dispatch that it queues on each frame, and its cached target.
    const UPKEEP_BYTES: usize = 4 << 10;
    (shader.program().client()).claim(UPKEEP_BYTES + call.kept_bytes())
}

impl Jobs {
    pub(crate) fn register(
        &self,
        ids: &JobIds,
        phase: Phase,
        shader: &ShaderRef,
        call: Dispatch,
    ) -> Job {
        shader.record_dependency();
        let id = ids.next();
        let call = call.for_job(id);
        // An edit may come before its first frame. A refusal is logged in that frame.
        if let Ok(program) = shader.program_in_use() {
            program.keep_bindings(&call);
        }
        let mut schedule = self.0.lock();
        schedule.added += 1;
        let place = (phase, schedule.added);
        let entry = Entry {
            id,
            _claim: claim_for(shader, &call),
            shader: shader.clone(),
            call,
            refusals: Refusals::default(),
        };
        schedule.entries.insert(place, entry);
        Job {
            place,
            schedule: Arc::downgrade(&self.0),
        }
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
    pub(crate) fn queue(&self, client: &Client) {
        for entry in self.0.lock().entries.values_mut() {
            // Its dispatch would be dropped, but not the drawing of its channels.
            if entry.call.channels().is_some() && client.is_job_waiting(entry.id) {
                continue;
            }
            let queued = entry.shader.dispatch(&entry.call);
            entry.refusals.note("job", &entry.shader, &queued);
        }
    }
}
