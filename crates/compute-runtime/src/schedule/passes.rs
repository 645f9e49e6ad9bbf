//! Dispatches that run on every frame after the jobs, and can see the scene.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use compute_gpu::{CallError, Dispatch, JobTicket};
use compute_scene::{Mesh, Scene};
use parking_lot::Mutex;

use super::jobs::Refusals;
use crate::ShaderRef;

/// What a pass does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassDesc {
    /// The shader that the pass runs.
    pub shader: ShaderRef,
    /// The workgroups and params, and the resources by [`Dispatch::push_named`]. A channel is named
    /// by its [key](compute_scene::Channel::key), and an `acceleration_structure` fills itself.
    pub call: Dispatch,
    /// The name of the shader's `vertices` binding, and the mesh that goes there.
    pub mesh: Option<(String, Mesh)>,
    /// Whether the pass runs on one frame only, and once more after each [`Pass::set`].
    pub once: bool,
}

impl PassDesc {
    /// A pass over no mesh, on every frame.
    pub fn new(shader: &ShaderRef, call: Dispatch) -> Self {
        Self {
            shader: shader.clone(),
            call,
            mesh: None,
            once: false,
        }
    }
}

/// An added pass. It runs until it is removed, whether or not this handle is kept.
#[derive(Debug)]
pub struct Pass {
    number: u64,
    target: Arc<str>,
    /// Counts the pass against the limits until it is removed, also while it has no frame to run in.
    ticket: Option<JobTicket>,
    schedule: Weak<Mutex<Schedule>>,
}

#[derive(Default)]
pub(crate) struct Passes(Arc<Mutex<Schedule>>);

#[derive(Default)]
struct Schedule {
    /// In the order added.
    entries: BTreeMap<u64, Entry>,
    added: u64,
}

struct Entry {
    desc: PassDesc,
    target: Arc<str>,
    ticket: JobTicket,
    refusals: Refusals,
}

impl Passes {
    pub(crate) fn add(&self, desc: PassDesc) -> Result<Pass, CallError> {
        let shared = &self.0;
        let mut schedule = shared.lock();
        let number = schedule.added + 1;
        let entry = Entry::new(desc, format!("pass {number}").into(), None)?;
        let pass = Pass {
            number,
            target: entry.target.clone(),
            ticket: Some(entry.ticket.clone()),
            schedule: Arc::downgrade(shared),
        };
        schedule.added = number;
        schedule.entries.insert(number, entry);
        Ok(pass)
    }
}

/// Why a pass cannot be changed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PassError {
    /// The pass was removed, or its runtime is gone.
    #[error("the pass was removed")]
    Removed,
    /// There is no [room](compute_gpu::Client::check_room) for the new arguments.
    #[error(transparent)]
    Call(#[from] CallError),
}

impl Pass {
    /// The pass's target in its shader's status.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// Changes the pass from this frame on. It keeps its place among the passes.
    ///
    /// # Errors
    ///
    /// The pass was removed, or there is no room for `desc`. The pass then stays as it was.
    pub fn set(&mut self, desc: PassDesc) -> Result<(), PassError> {
        let schedule = self.schedule.upgrade().filter(|_| self.ticket.is_some());
        let schedule = schedule.ok_or(PassError::Removed)?;
        let entries = &mut schedule.lock().entries;
        let continues = |old: &&Entry| old.desc.shader == desc.shader && !desc.once;
        let earlier = entries.get(&self.number).filter(continues);
        let entry = Entry::new(desc, self.target.clone(), earlier)?;
        let shader = entry.desc.shader.clone();
        self.ticket = Some(entry.ticket.clone());
        let old = entries.insert(self.number, entry);
        old.filter(|old| old.desc.shader != shader)
            .inspect(Entry::retire);
        Ok(())
    }

    /// Stops the pass, from this frame on. Removing twice is harmless.
    pub fn remove(&mut self) {
        self.ticket = None;
        if let Some(schedule) = self.schedule.upgrade() {
            schedule
                .lock()
                .entries
                .remove(&self.number)
                .inspect(Entry::retire);
        }
    }
}

impl Passes {
    pub(crate) fn queue(&self, scene: &Scene) {
        self.0.lock().entries.retain(|_, entry| entry.queue(scene));
    }
}

impl Entry {
    /// `earlier` is the entry that this one continues.
    fn new(
        mut desc: PassDesc,
        target: Arc<str>,
        earlier: Option<&Self>,
    ) -> Result<Self, CallError> {
        let program = desc.shader.program();
        let ticket = program.make_job(&mut desc.call, earlier.map(|it| &it.ticket))?;
        if desc.once {
            desc.call.wait_for_edits();
        }
        desc.shader.record_dependency();
        Ok(Self {
            desc,
            target,
            ticket,
            refusals: earlier.map(|it| it.refusals).unwrap_or_default(),
        })
    }

    /// Queues the pass, and says whether it is to run again.
    fn queue(&mut self, scene: &Scene) -> bool {
        // Its dispatch would be dropped, but not the work that brings the scene up to date for it.
        if self.ticket.is_blocked() {
            return true;
        }
        let (desc, call) = (&self.desc, self.desc.call.clone());
        let mesh = desc.mesh.as_ref().map(|(name, mesh)| (&**name, mesh));
        let queued = (desc.shader.program_in_use())
            .and_then(|program| scene.dispatch_pass(program, self.target.clone(), call, mesh));
        self.refusals.note("pass", &desc.shader, &queued);
        let is_done = desc.once && queued.is_ok();
        if is_done {
            self.retire();
        }
        !is_done
    }

    fn retire(&self) {
        self.desc
            .shader
            .program()
            .retire_target(self.target.clone());
    }
}
