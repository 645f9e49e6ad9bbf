//! Dispatches that run on every frame after the jobs, and can see the scene.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use compute_gpu::Dispatch;
use compute_scene::{Mesh, Scene};
use parking_lot::Mutex;

use crate::jobs::{JobIds, Refusals};
use crate::{Runtime, ShaderRef};

/// What a pass does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassDesc {
    /// What it runs.
    pub shader: ShaderRef,
    /// Its workgroups and params, and its resources by [`Dispatch::push_named`]. A channel is named
    /// by its [key](compute_scene::Channel::key), and an `acceleration_structure` fills itself.
    pub call: Dispatch,
    /// The name of its `vertices` binding, and the mesh that goes there.
    pub mesh: Option<(String, Mesh)>,
    /// Whether it runs on one frame only, and once more after each [`Pass::set`].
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
}

impl Runtime {
    /// Runs a dispatch on every frame from this one on, after the jobs and the earlier passes.
    pub fn add_pass(&self, desc: PassDesc) -> Pass {
        let schedule = &self.passes().0;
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
    /// Its target in its shader's status.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// Changes it, from this frame on. It keeps its place. Gives false, and does nothing, once it is removed.
    pub fn set(&mut self, desc: PassDesc) -> bool {
        let Some(schedule) = self.schedule.upgrade().filter(|_| !self.is_removed) else {
            return false;
        };
        let entries = &mut schedule.lock().entries;
        let (job, refusals) = (entries.remove(&self.number))
            .map(|old| (old.job.filter(|_| !desc.once), old.refusals))
            .unwrap_or_default();
        let target = self.target.clone();
        entries.insert(
            self.number,
            Entry {
                desc,
                target,
                job,
                refusals,
            },
        );
        true
    }

    /// Stops it, from this frame on. Removing twice is harmless.
    pub fn remove(&mut self) {
        self.is_removed = true;
        if let Some(schedule) = self.schedule.upgrade() {
            schedule.lock().entries.remove(&self.number);
        }
    }
}

impl Passes {
    pub(crate) fn queue(&self, scene: &Scene, ids: &JobIds) {
        self.0.lock().entries.retain(
            |_,
             Entry {
                 desc,
                 target,
                 job,
                 refusals,
             }| {
                let call = desc
                    .call
                    .clone()
                    .for_job(*job.get_or_insert_with(|| ids.next()));
                let mesh = desc.mesh.as_ref().map(|(name, mesh)| (&**name, mesh));
                let queued =
                    scene.dispatch_pass(desc.shader.program_in_use(), target.clone(), call, mesh);
                refusals.note("pass", &desc.shader, &queued);
                !desc.once || queued.is_err()
            },
        );
    }
}
