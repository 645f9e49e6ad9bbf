//! Dispatches that run on every frame after the jobs, and can see the scene.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use compute_gpu::{Claim, Dispatch};
use compute_scene::{Mesh, Scene};
use parking_lot::Mutex;

use super::jobs::{JobIds, Refusals, claim_for};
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
    is_removed: bool,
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
    job: Option<u32>,
    refusals: Refusals,
    _claim: Claim,
}

impl Passes {
    pub(crate) fn add(&self, desc: PassDesc) -> Pass {
        let schedule = &self.0;
        let number = {
            let added = &mut schedule.lock().added;
            *added += 1;
            *added
        };
        let mut pass = Pass {
            number,
            target: format!("pass {number}").into(),
            is_removed: false,
            schedule: Arc::downgrade(schedule),
        };
        pass.set(desc);
        pass
    }
}

impl Pass {
    /// The pass's target in its shader's status.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// Changes it, from this frame on. It keeps its place. Gives false, and does nothing, once it is removed.
    pub fn set(&mut self, desc: PassDesc) -> bool {
        let Some(schedule) = self.schedule.upgrade().filter(|_| !self.is_removed) else {
            return false;
        };
        desc.shader.record_dependency();
        let entries = &mut schedule.lock().entries;
        let old = entries.remove(&self.number);
        let mut entry = Entry {
            _claim: claim_for(&desc.shader, &desc.call),
            desc,
            target: self.target.clone(),
            job: None,
            refusals: Refusals::default(),
        };
        match old {
            Some(old) if old.desc.shader != entry.desc.shader => old.retire(),
            Some(old) if !entry.desc.once => (entry.job, entry.refusals) = (old.job, old.refusals),
            _ => {}
        }
        entries.insert(self.number, entry);
        true
    }

    /// Stops the pass, from this frame on. Removing twice is harmless.
    pub fn remove(&mut self) {
        self.is_removed = true;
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
    pub(crate) fn queue(&self, scene: &Scene, ids: &JobIds) {
        self.0
            .lock()
            .entries
            .retain(|_, entry| entry.queue(scene, ids));
    }
}

impl Entry {
    /// Queues the pass, and says whether it is to run again.
    fn queue(&mut self, scene: &Scene, ids: &JobIds) -> bool {
        let (desc, job) = (&self.desc, *self.job.get_or_insert_with(|| ids.next()));
        // Its dispatch would be dropped, but not the work that brings the scene up to date for it.
        if scene.client().is_job_waiting(job) {
            return true;
        }
        let mut call = desc.call.clone().for_job(job);
        if desc.once {
            call.wait_for_edits();
        }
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
