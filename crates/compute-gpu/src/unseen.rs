//! Failures, and whether content has been given them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use compute_wgsl::Shader;
use rustc_hash::FxHashSet;

use crate::{CompileError, DispatchFailure, Message, StatusRecord};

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
    pub(crate) origin: Option<Origin>,
    frame: u64,
    pub(crate) reason: Arc<DispatchFailure>,
    is_seen: AtomicBool,
}

/// Which dispatch failed.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) shader: Arc<str>,
    pub(crate) target: Arc<str>,
    /// Its place among its program's dispatches, from 1.
    pub(crate) number: u64,
    /// The file and line to look at, where the reason names none.
    pub(crate) line: Option<(Arc<str>, u32)>,
}

impl Origin {
    /// Points at the binding that `reason` blames, or else at the entry point.
    pub(crate) fn line_for(shader: &Shader, reason: &DispatchFailure) -> Option<(Arc<str>, u32)> {
        let bindings = &shader.schema().bindings;
        match bindings.iter().find(|it| Some(&*it.name) == reason.slot()) {
            Some(binding) => Some((shader.schema_file().path.clone(), binding.position.line)),
            None => (!matches!(reason, DispatchFailure::Check(_))).then(|| shader.entry_place()),
        }
    }
}

impl Failure {
    pub(crate) fn new(origin: Option<Origin>, frame: u64, reason: Arc<DispatchFailure>) -> Self {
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
    pub fn reason(&self) -> &DispatchFailure {
        &self.reason
    }

    pub(crate) fn is_seen(&self) -> bool {
        self.is_seen.load(Ordering::Relaxed)
    }

    pub(crate) fn see(&self) {
        self.is_seen.store(true, Ordering::Relaxed);
    }

    /// Whether a failure of this origin and reason would be the same one over again.
    pub(crate) fn is_like(&self, origin: &Origin, reason: &DispatchFailure) -> bool {
        std::mem::discriminant(&*self.reason) == std::mem::discriminant(reason)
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

/// A failure, under the shader and the target whose status record tells of it.
pub(crate) type Filed = (Arc<str>, Arc<str>, Arc<Failure>);

/// The published failures that may be unseen.
#[derive(Default)]
pub(crate) struct Unseen(BTreeMap<Arc<str>, Vec<Filed>>);

impl Unseen {
    /// Keeps `limit` of each shader: the first, which explain the rest, and the latest, which
    /// status can still tell of.
    pub(crate) fn add(&mut self, fresh: &mut Vec<Filed>, limit: usize) {
        let mut shaders = FxHashSet::default();
        for filed in fresh.drain(..) {
            let list = self.0.entry(filed.0.clone()).or_default();
            if shaders.insert(filed.0.clone()) {
                list.retain(|(.., failure)| !failure.is_seen());
            }
            let is_same = |last: &Filed| last.1 == filed.1 && Arc::ptr_eq(&last.2, &filed.2);
            if !list.last().is_some_and(is_same) {
                list.push(filed);
            }
            if list.len() > limit.max(1) {
                list.remove(list.len() / 2);
            }
        }
    }

    pub(crate) fn list(&self) -> Vec<Arc<Failure>> {
        let mut listed = FxHashSet::default();
        let failures = self.0.values().flatten().map(|(.., failure)| failure);
        let mut list: Vec<_> = failures
            .filter(|failure| !failure.is_seen() && listed.insert(Arc::as_ptr(failure)))
            .cloned()
            .collect();
        list.sort_by_key(|failure| failure.frame);
        list
    }

    /// `records` has those of one shader side by side.
    pub(crate) fn see_records(&mut self, records: &[StatusRecord]) {
        for of_shader in records.chunk_by(|a, b| a.shader == b.shader) {
            let failed = of_shader.iter().filter(|record| record.failures > 0);
            let targets: FxHashSet<_> = failed.map(|record| &record.target).collect();
            self.see(&of_shader[0].shader, |target, _| targets.contains(target));
        }
    }

    pub(crate) fn see_messages(&mut self, messages: &[Message]) {
        let failed = messages.iter().filter(|message| message.is_failure());
        for shader in FxHashSet::from_iter(failed.map(|message| &message.shader)) {
            self.see(shader, |_, reason| {
                matches!(reason, DispatchFailure::Check(_))
            });
        }
    }

    pub(crate) fn see_compile_error(&mut self, shader: &str, given: &CompileError) {
        self.see(shader, |_, reason| match reason {
            DispatchFailure::CompileFailed(error) => error.to_string() == given.to_string(),
            DispatchFailure::DeviceLost(_) => matches!(given, CompileError::DeviceLost(_)),
            _ => false,
        });
    }

    fn see(&mut self, shader: &str, is_given: impl Fn(&Arc<str>, &DispatchFailure) -> bool) {
        let Some(list) = self.0.get_mut(shader) else {
            return;
        };
        let given = list.extract_if(.., |(_, target, failure)| is_given(target, &failure.reason));
        given.for_each(|(.., failure)| failure.see());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_a_shader_keeps_its_first_and_its_latest_unseen_failures() {
        let mut unseen = Unseen::default();
        for frame in 0..20 {
            let failure = Failure::new(None, frame, DispatchFailure::NeverCompiled.into());
            let target = format!("b{frame}").into();
            unseen.add(&mut vec![("bad".into(), target, failure.into())], 4);
        }
        let frames: Vec<_> = unseen.list().iter().map(|it| it.frame()).collect();
        assert_eq!(frames, [0, 1, 18, 19]);
    }
}
