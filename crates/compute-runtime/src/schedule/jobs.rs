//! Launches and dispatches that repeat on every frame.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use compute_abi::{AbiError, Run};
use compute_scene::Scene;
use parking_lot::Mutex;

use super::repeated::{Call, Outputs, Repeated};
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
    outputs: Outputs,
    schedule: Weak<Mutex<Schedule>>,
}

#[derive(Default)]
pub(crate) struct Jobs(Arc<Mutex<Schedule>>);

#[derive(Default)]
struct Schedule {
    /// The jobs by phase, and then in the order added.
    entries: BTreeMap<(Phase, u64), Repeated>,
    added: u64,
}

impl Jobs {
    pub(crate) fn register(
        &self,
        phase: Phase,
        shader: &ShaderRef,
        call: Call,
    ) -> Result<Job, AbiError> {
        let outputs = Outputs::default();
        let entry = Repeated::new(shader, call, &outputs, None)?;
        let mut schedule = self.0.lock();
        schedule.added += 1;
        let place = (phase, schedule.added);
        schedule.entries.insert(place, entry);
        Ok(Job {
            place,
            outputs,
            schedule: Arc::downgrade(&self.0),
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.lock().entries.is_empty()
    }

    pub(crate) fn cancel_unheld(&self) {
        self.0.lock().entries.retain(|_, entry| entry.is_held());
    }

    pub(crate) fn queue(&self) {
        for entry in self.0.lock().entries.values_mut() {
            let is_blocked = entry.ticket.is_blocked();
            let queued = match &entry.call {
                // Its dispatch would be dropped, but not the drawing of its channels.
                Call::Dispatch(call) if is_blocked && Scene::is_named_by(call) => continue,
                Call::Dispatch(call) => entry.shader.dispatch(call),
                Call::Launch(_) if is_blocked => continue,
                Call::Launch(args) => entry.launch(args, None, false),
            };
            entry.note("job", &queued);
        }
    }
}

impl Job {
    /// The outputs of the job's latest launch. There are none before its first frame has ended.
    pub fn outputs(&self) -> Run {
        self.outputs.lock().clone()
    }

    /// Changes the job from this frame on, and says whether it was still there to change.
    ///
    /// # Errors
    ///
    /// `call` is refused. The job then stays as it was.
    pub fn set(&self, shader: &ShaderRef, call: impl Into<Call>) -> Result<bool, AbiError> {
        let Some(schedule) = self.schedule.upgrade() else {
            return Ok(false);
        };
        let entries = &mut schedule.lock().entries;
        let Some(entry) = entries.get_mut(&self.place) else {
            return Ok(false);
        };
        let earlier = Some(&*entry).filter(|it| it.shader == *shader);
        *entry = Repeated::new(shader, call.into(), &self.outputs, earlier)?;
        Ok(true)
    }

    /// Stops the job, from this frame on. Cancelling twice is harmless.
    pub fn cancel(&self) {
        if let Some(schedule) = self.schedule.upgrade() {
            schedule.lock().entries.remove(&self.place);
        }
    }
}
