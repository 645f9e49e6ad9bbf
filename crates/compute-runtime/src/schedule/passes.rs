//! Launches and dispatches that run on every frame after the jobs, and can see the scene.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use compute_abi::{AbiError, Run};
use compute_gpu::JobTicket;
use compute_scene::{Mesh, Scene};
use parking_lot::Mutex;

use super::repeated::{Call, Outputs, Repeated};
use crate::ShaderRef;

/// What a pass does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassDesc {
    /// The shader that the pass runs.
    pub shader: ShaderRef,
    /// A launch. Or a dispatch, whose resources are given by
    /// [`push_named`](compute_gpu::Dispatch::push_named). A channel is named by its
    /// [key](compute_scene::Channel::key), and an `acceleration_structure` fills itself.
    pub call: Call,
    /// For a dispatch, the name of the shader's `vertices` binding, and the mesh that goes there.
    pub mesh: Option<(String, Mesh)>,
    /// Whether the pass runs on one frame only, and once more after each [`Pass::set`].
    pub once: bool,
}

impl PassDesc {
    /// A pass over no mesh, on every frame.
    pub fn new(shader: &ShaderRef, call: impl Into<Call>) -> Self {
        Self {
            shader: shader.clone(),
            call: call.into(),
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
    outputs: Outputs,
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
    repeated: Repeated,
    mesh: Option<(String, Mesh)>,
    once: bool,
    target: Arc<str>,
}

impl Passes {
    pub(crate) fn add(&self, desc: PassDesc) -> Result<Pass, AbiError> {
        let shared = &self.0;
        let mut schedule = shared.lock();
        let number = schedule.added + 1;
        let outputs = Outputs::default();
        let entry = Entry::new(desc, format!("pass {number}").into(), &outputs, None)?;
        let pass = Pass {
            number,
            target: entry.target.clone(),
            ticket: Some(entry.repeated.ticket.clone()),
            outputs,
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
    /// The new arguments are wrong, or there is no [room](compute_gpu::Client::check_room) for them.
    #[error(transparent)]
    Call(#[from] AbiError),
}

impl Pass {
    /// The pass's target in its shader's status.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The outputs of the pass's latest launch. There are none before its first frame has ended.
    pub fn outputs(&self) -> Run {
        self.outputs.lock().clone()
    }

    /// Changes the pass from this frame on. It keeps its place among the passes.
    ///
    /// # Errors
    ///
    /// The pass was removed, or `desc` is refused. The pass then stays as it was.
    pub fn set(&mut self, desc: PassDesc) -> Result<(), PassError> {
        let schedule = self.schedule.upgrade().filter(|_| self.ticket.is_some());
        let schedule = schedule.ok_or(PassError::Removed)?;
        let entries = &mut schedule.lock().entries;
        let continues = |old: &&Entry| old.repeated.shader == desc.shader && !desc.once;
        let earlier = entries.get(&self.number).filter(continues);
        let entry = Entry::new(desc, self.target.clone(), &self.outputs, earlier)?;
        let shader = entry.repeated.shader.clone();
        self.ticket = Some(entry.repeated.ticket.clone());
        let old = entries.insert(self.number, entry);
        old.filter(|old| old.repeated.shader != shader)
            .inspect(Entry::retire);
        Ok(())
    }

    /// Stops the pass, from this frame on. Removing twice is harmless.
    pub fn remove(&mut self) {
        self.ticket = None;
        self.outputs = Outputs::default();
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
    pub(crate) fn is_empty(&self) -> bool {
        self.0.lock().entries.is_empty()
    }

    pub(crate) fn remove_unheld(&self) {
        let entries = &mut self.0.lock().entries;
        let unheld = entries.extract_if(.., |_, entry| !entry.repeated.is_held());
        unheld.for_each(|(_, entry)| entry.retire());
    }

    pub(crate) fn queue(&self, scene: &Scene) {
        self.0.lock().entries.retain(|_, entry| entry.queue(scene));
    }
}

impl Entry {
    /// `earlier` is the entry that this one continues.
    fn new(
        mut desc: PassDesc,
        target: Arc<str>,
        outputs: &Outputs,
        earlier: Option<&Self>,
    ) -> Result<Self, AbiError> {
        if let (Call::Dispatch(call), true) = (&mut desc.call, desc.once) {
            call.wait_for_edits();
        }
        let earlier = earlier.map(|it| &it.repeated);
        Ok(Self {
            repeated: Repeated::new(&desc.shader, desc.call, outputs, earlier)?,
            mesh: desc.mesh,
            once: desc.once,
            target,
        })
    }

    /// Queues the pass, and says whether it is to run again.
    fn queue(&mut self, scene: &Scene) -> bool {
        let repeated = &mut self.repeated;
        // Its dispatch would be dropped, but not the work that brings the scene up to date for it.
        if repeated.ticket.is_blocked() {
            return true;
        }
        let queued = match &repeated.call {
            Call::Launch(args) => repeated.launch(args, Some(&self.target), self.once),
            Call::Dispatch(call) => repeated.shader.program_in_use().and_then(|program| {
                let mesh = self.mesh.as_ref().map(|(name, mesh)| (&**name, mesh));
                scene.dispatch_pass(program, self.target.clone(), *call.clone(), mesh)
            }),
        };
        repeated.note("pass", &queued);
        let is_done = self.once && queued.is_ok();
        if is_done {
            self.retire();
        }
        !is_done
    }

    fn retire(&self) {
        let program = self.repeated.shader.program();
        program.retire_target(self.target.clone());
    }
}
