//! The failures that content has not been given yet.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::status::StatusRecord;
use crate::model::{CompileError, Failure, LaunchError, Message};

/// A failure, under the shader and the target whose status record tells of it.
pub(crate) type Filed = (Arc<str>, Arc<str>, Arc<Failure>);

/// The failures that are still to be published.
pub(crate) struct NewFailures {
    pub(super) filed: Vec<Filed>,
    /// Whether a failure is seen as soon as it is logged.
    pub(crate) are_born_seen: bool,
}

impl NewFailures {
    pub(crate) fn new(are_born_seen: bool) -> Self {
        Self {
            filed: Vec::new(),
            are_born_seen,
        }
    }

    /// Has the status record of this target tell of `failure`.
    pub(crate) fn file(&mut self, shader: &Arc<str>, target: &Arc<str>, failure: &Arc<Failure>) {
        if self.are_born_seen {
            failure.see();
        } else if !failure.is_seen() {
            self.filed
                .push((shader.clone(), target.clone(), failure.clone()));
        }
    }
}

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
        list.sort_by_key(|failure| failure.frame());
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
            self.see(shader, |_, reason| matches!(reason, LaunchError::Check(_)));
        }
    }

    pub(crate) fn see_compile_error(&mut self, shader: &str, given: &CompileError) {
        self.see(shader, |_, reason| match reason {
            LaunchError::CompileFailed(error) => error.to_string() == given.to_string(),
            LaunchError::DeviceLost(_) => matches!(given, CompileError::DeviceLost(_)),
            _ => false,
        });
    }

    fn see(&mut self, shader: &str, is_given: impl Fn(&Arc<str>, &LaunchError) -> bool) {
        let Some(list) = self.0.get_mut(shader) else {
            return;
        };
        let given = list.extract_if(.., |(_, target, failure)| {
            is_given(target, failure.reason.error())
        });
        given.for_each(|(.., failure)| failure.see());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::FailureReason;

    #[test]
    fn past_the_limit_a_shader_keeps_its_first_and_its_latest_unseen_failures() {
        let mut unseen = Unseen::default();
        for frame in 0..20 {
            let reason = FailureReason::new(LaunchError::NeverCompiled, None);
            let failure = Failure::new(None, frame, reason);
            let target = format!("b{frame}").into();
            unseen.add(&mut vec![("bad".into(), target, failure.into())], 4);
        }
        let frames: Vec<_> = unseen.list().iter().map(|it| it.frame()).collect();
        assert_eq!(frames, [0, 1, 18, 19]);
    }
}
