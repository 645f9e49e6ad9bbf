//! A failure, whether content has been given it, and the marks that it leaves on resources.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use compute_wgsl::Shader;

use super::launch_error::{FailureReason, LaunchError};

/// A failed dispatch. It marks what that dispatch should have written, and later work passes the
/// mark on.
///
/// Taking a marked [`Readback`](crate::Readback) is an error until the failure is **seen**. It is
/// seen once the caller has been given it: as that error, or by
/// [`Program::status`](crate::Program::status), [`Program::state`](crate::Program::state),
/// [`Client::failing`](crate::Client::failing) or
/// [`Client::take_messages`](crate::Client::take_messages).
///
/// While it is unseen, it also stands for the same failure of later dispatches over the same resources.
#[derive(Debug)]
pub struct Failure {
    /// `None` if the device refused a whole frame.
    pub(crate) origin: Option<FailureOrigin>,
    frame: u64,
    pub(crate) reason: Arc<FailureReason>,
    is_seen: AtomicBool,
}

/// Which dispatch failed.
#[derive(Clone, Debug)]
pub(crate) struct FailureOrigin {
    pub(crate) shader: Arc<str>,
    pub(crate) target: Arc<str>,
    /// Its place among its program's dispatches, from 1.
    pub(crate) number: u64,
    /// The file and line to look at, where the reason names none.
    pub(crate) line: Option<(Arc<str>, u32)>,
}

impl FailureOrigin {
    /// Points at the binding that `reason` blames, or else at the entry point.
    pub(crate) fn line_for(shader: &Shader, reason: &FailureReason) -> Option<(Arc<str>, u32)> {
        let bindings = &shader.schema().bindings;
        match bindings.iter().find(|it| Some(&*it.name) == reason.slot()) {
            Some(binding) => Some((shader.schema_file().path.clone(), binding.position.line)),
            None => {
                (!matches!(reason.error(), LaunchError::Check(_))).then(|| shader.entry_place())
            }
        }
    }
}

impl Failure {
    pub(crate) fn new(
        origin: Option<FailureOrigin>,
        frame: u64,
        reason: Arc<FailureReason>,
    ) -> Self {
        Self {
            origin,
            frame,
            reason,
            is_seen: false.into(),
        }
    }

    /// The identity of the dispatch's shader. There is none if the device refused a whole frame.
    pub fn shader(&self) -> Option<&str> {
        self.origin.as_ref().map(|origin| &*origin.shader)
    }

    /// The frame in which it happened.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// Why it failed.
    pub fn reason(&self) -> &FailureReason {
        &self.reason
    }

    pub(crate) fn is_seen(&self) -> bool {
        self.is_seen.load(Ordering::Relaxed)
    }

    pub(crate) fn see(&self) {
        self.is_seen.store(true, Ordering::Relaxed);
    }

    /// Whether a failure of this origin and reason would be the same one over again.
    pub(crate) fn is_like(&self, origin: &FailureOrigin, reason: &FailureReason) -> bool {
        self.reason.is_like(reason)
            && (self.origin.as_ref())
                .is_some_and(|own| own.shader == origin.shader && own.target == origin.target)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frame, reason, .. } = self;
        let Some(origin) = &self.origin else {
            return write!(f, "frame {frame} failed: {reason}");
        };
        write!(f, "dispatch {} of '{}'", origin.number, origin.shader)?;
        if let Some((file, line)) = &origin.line {
            write!(f, " ({file}:{line})")?;
        }
        let target = &origin.target;
        write!(f, " over [{target}] failed in frame {frame}: {reason}")
    }
}

/// A failure, as it bears on one resource.
#[derive(Clone)]
pub(crate) struct Mark {
    pub(crate) failure: Arc<Failure>,
    pub(crate) damage: Damage,
}

impl Mark {
    /// Whether it is still to be heeded.
    pub(crate) fn counts(&self) -> bool {
        self.damage > Damage::Overwritten || !self.failure.is_seen()
    }
}

/// What a failure has done to a resource's contents, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Damage {
    /// A dispatch has written the resource since, and perhaps all of it. Once seen, this is no mark.
    Overwritten,
    /// The contents lack what the failed dispatch should have given.
    Stale,
    /// The resource is a run's output that was never filled.
    Unfilled,
}
