//! Problems that report themselves: each is logged and kept for the host, once.

use std::collections::VecDeque;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

/// Something that went wrong after the call that caused it had returned.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notice {
    /// What failed.
    pub kind: NoticeKind,
    /// The shader's identity, or the key of the resource that could not be made.
    pub subject: Arc<str>,
    /// Why the subject failed.
    pub reason: String,
}

/// What a [`Notice`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NoticeKind {
    /// A compile produced no program.
    Compile,
    /// A dispatch did not run, or failed a check.
    Dispatch,
    /// The device could not make a resource, or refused a frame's work.
    Device,
    /// The device was lost.
    DeviceLost,
    /// In checked mode, a shader runs without its checks.
    Unchecked,
    /// In checked mode, a shader or a dispatch is too large for some of its checks. Nothing fails.
    PartlyChecked,
    /// A tuned program could not be built. The shader runs without it, and gives the same results.
    Untuned,
    /// A shader runs, though WebGPU refuses it, as for a barrier that only some invocations reach.
    Unportable,
    /// A frame has more compute passes than the device takes at once, so its work runs late.
    Backlog,
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subject, reason) = (&self.subject, &self.reason);
        match self.kind {
            NoticeKind::Compile => write!(f, "[compute] Compile of '{subject}' failed: {reason}"),
            NoticeKind::Dispatch => write!(f, "[compute] dispatch '{subject}' failed: {reason}"),
            NoticeKind::DeviceLost | NoticeKind::Backlog => write!(f, "[compute] {reason}"),
            NoticeKind::Unchecked => write!(f, "[compute] '{subject}' runs unchecked: {reason}"),
            NoticeKind::PartlyChecked => {
                write!(f, "[compute] '{subject}' is not checked for {reason}")
            }
            NoticeKind::Untuned => write!(
                f,
                "[compute] '{subject}' runs without a tuned program: {reason}"
            ),
            NoticeKind::Unportable => write!(
                f,
                "[compute] '{subject}' runs, but WebGPU would refuse it: {reason}"
            ),
            NoticeKind::Device => write!(f, "[compute] the device refused '{subject}': {reason}"),
        }
    }
}

/// Lets each reason through once for each subject.
pub(crate) struct Notices {
    limit: usize,
    seen: FxHashMap<Arc<str>, FxHashSet<u64>>,
    /// The reasons that are never forgotten, since each kind of call compiles the shader again.
    unportable: FxHashSet<u64>,
    fresh: Vec<Notice>,
}

impl Notices {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            limit,
            seen: FxHashMap::default(),
            unportable: FxHashSet::default(),
            fresh: Vec::new(),
        }
    }

    pub(crate) fn post(&mut self, kind: NoticeKind, subject: &Arc<str>, reason: &dyn fmt::Display) {
        let mut reason = reason.to_string();
        if kind == NoticeKind::Dispatch {
            // Further lines are a compile's excerpt, which that compile's own notice has shown.
            reason.truncate(reason.find('\n').unwrap_or(reason.len()));
        }
        let seen = match kind {
            // Resources come and go without end, so their notices share one bounded set.
            NoticeKind::Device => self.seen.entry("".into()).or_default(),
            NoticeKind::Unportable => &mut self.unportable,
            _ => self.seen.entry(subject.clone()).or_default(),
        };
        let text = format!("{subject} {reason}");
        if seen.len() < self.limit && seen.insert(fingerprint(kind, &text)) {
            let notice = Notice {
                kind,
                subject: subject.clone(),
                reason,
            };
            tracing::warn!("{notice}");
            self.fresh.push(notice);
        }
    }

    /// Forgets a subject's reasons, which after a new compile are news again.
    pub(crate) fn forget(&mut self, subject: &str) {
        self.seen.remove(subject);
    }

    /// Forgets a subject's reasons, except for a compile error that another of its programs has had.
    pub(crate) fn forget_all_but(&mut self, subject: &str, error: &dyn fmt::Display) {
        let kept = fingerprint(NoticeKind::Compile, &format!("{subject} {error}"));
        if let Some(seen) = self.seen.get_mut(subject) {
            seen.retain(|&reason| reason == kept);
        }
    }

    pub(crate) fn move_into(&mut self, kept: &mut VecDeque<Notice>) {
        kept.extend(self.fresh.drain(..));
        let excess = kept.len().saturating_sub(self.limit);
        kept.drain(..excess);
    }
}

/// Hashes a reason without its free-standing numbers: a serial or a count that changes on every
/// frame does not make the reason a new one.
fn fingerprint(kind: NoticeKind, reason: &str) -> u64 {
    let mut hasher = FxHasher::default();
    kind.hash(&mut hasher);
    reason
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()))
        .for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}
