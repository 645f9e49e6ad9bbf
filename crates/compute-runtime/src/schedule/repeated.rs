//! What a job and a pass share: a call that is made on every frame, with no caller to raise to.

use std::sync::Arc;

use compute_abi::{AbiError, LaunchArgs, Run};
use compute_gpu::{CallError, Dispatch, JobTicket};
use parking_lot::Mutex;

use crate::ShaderRef;

/// What a job or a pass does on each frame. It is made with `From`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Call {
    /// A dispatch.
    Dispatch(Box<Dispatch>),
    /// A launch. What would make [`ShaderRef::launch`] raise makes that frame's launch fail.
    Launch(Box<LaunchArgs>),
}

impl From<Dispatch> for Call {
    fn from(call: Dispatch) -> Self {
        Self::Dispatch(call.into())
    }
}

impl From<LaunchArgs> for Call {
    fn from(args: LaunchArgs) -> Self {
        Self::Launch(args.into())
    }
}

impl From<&mut LaunchArgs> for Call {
    fn from(args: &mut LaunchArgs) -> Self {
        args.clone().into()
    }
}

/// The outputs of the latest frame's launch.
pub(super) type Outputs = Arc<Mutex<Run>>;

pub(super) struct Repeated {
    pub(super) shader: ShaderRef,
    pub(super) call: Call,
    pub(super) ticket: JobTicket,
    outputs: Outputs,
    /// Whether a launch has been queued, and so has a text to go on with during a recompile.
    has_launched: bool,
    /// Whether the last call could not be queued. That would be the same on every frame, and is
    /// logged once.
    was_refused: bool,
}

impl Repeated {
    /// `earlier` is the call that this one continues.
    pub(super) fn new(
        shader: &ShaderRef,
        mut call: Call,
        outputs: &Outputs,
        earlier: Option<&Self>,
    ) -> Result<Self, AbiError> {
        let ticket = earlier.map(|it| &it.ticket);
        let ticket = match &mut call {
            Call::Dispatch(call) => shader.program_in_use()?.make_job(call, ticket)?,
            Call::Launch(args) => {
                shader.launcher().check(shader.caller(), args)?;
                shader.program().make_rebuilt_job(args.bytes(), ticket)?
            }
        };
        shader.record_dependency();
        Ok(Self {
            shader: shader.clone(),
            call,
            ticket,
            outputs: outputs.clone(),
            has_launched: earlier.is_some_and(|it| it.has_launched),
            was_refused: earlier.is_some_and(|it| it.was_refused),
        })
    }

    /// Whether the job or the pass has a handle, which shares its outputs.
    pub(super) fn is_held(&self) -> bool {
        Arc::strong_count(&self.outputs) > 1
    }

    /// Queues this frame's launch. `target` is its name in the shader's status.
    pub(super) fn launch(
        &self,
        args: &LaunchArgs,
        target: Option<&Arc<str>>,
        waits_for_edits: bool,
    ) -> Result<(), CallError> {
        let (launcher, mut caller) = (self.shader.launcher(), self.shader.caller());
        caller.job = Some(&self.ticket);
        caller.target = target;
        caller.never_waits = self.has_launched && !waits_for_edits;
        match launcher.launch_from(caller, args) {
            Ok(run) => *self.outputs.lock() = run,
            Err(reason) => *self.outputs.lock() = launcher.fail(caller, args, &reason)?,
        }
        Ok(())
    }

    /// Notes what became of this frame's call, which is a `what`.
    pub(super) fn note(&mut self, what: &str, queued: &Result<(), CallError>) {
        if let (Err(error), false) = (queued, self.was_refused) {
            let identity = self.shader.identity();
            tracing::warn!("[compute] a {what} of '{identity}' cannot be queued: {error}");
        }
        self.was_refused = queued.is_err();
        self.has_launched |= queued.is_ok();
    }
}
