//! What checked shaders report, and how much of it is kept.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

pub use compute_wgsl::ReportKind as MessageKind;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::Client;
use crate::probe::SourceHash;

/// How many of each shader's messages stay to be looked at, of prints and again of failures.
const RECENT: usize = 32;

/// A print, a failed assertion or an index out of range, from one invocation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// The shader's identity.
    pub shader: Arc<str>,
    /// What made it.
    pub kind: MessageKind,
    /// The author's file, which may be an include.
    pub file: Arc<str>,
    /// The line in that file, from 1.
    pub line: u32,
    /// The `global_invocation_id` that `main` saw. Zeros for an indirect count.
    pub invocation: [u32; 3],
    /// What was printed, or what failed.
    pub text: String,
    /// Whether the shader has been edited since, so that `line` may have moved. Only an inspector
    /// sets this.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub old: bool,
    /// The files that the reporting program was compiled from.
    #[serde(skip)]
    #[doc(hidden)]
    pub source: SourceHash,
}

/// What [`Client::take_messages`] gives.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Messages {
    /// In the order of their dispatches. Within one, prints come before failures.
    pub list: Vec<Message>,
    /// How many more there were, past a limit.
    pub dropped: u64,
}

impl Message {
    pub(crate) fn is_failure(&self) -> bool {
        self.kind != MessageKind::Print
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            file,
            line,
            text,
            invocation: [x, y, z],
            ..
        } = self;
        write!(f, "{file}:{line}: invocation ({x}, {y}, {z}): {text}")
    }
}

impl Client {
    /// Whether it runs in [checked mode](crate::Limits::checked).
    pub fn is_checked(&self) -> bool {
        self.board().is_checked
    }

    /// The messages that have arrived since the last call. Those of a dispatch arrive no later than
    /// a readback that waited for it. The failed checks among them are then [seen](crate::Failure).
    pub fn take_messages(&self) -> Messages {
        let latest = &mut *self.board().latest.lock();
        let MessageBoard {
            untaken, dropped, ..
        } = &mut latest.messages;
        let list = std::mem::take(untaken).into_list();
        latest.unseen.see_messages(&list);
        Messages {
            list,
            dropped: std::mem::take(dropped),
        }
    }

    /// The last 32 prints and the last 32 failures of the shader with this identity, oldest first,
    /// whether or not they were taken.
    pub fn recent_messages(&self, shader: &str) -> Vec<Message> {
        self.board().latest.lock().messages.recent(shader).0
    }
}

#[derive(Default)]
pub(crate) struct MessageBoard {
    untaken: Queue,
    dropped: u64,
    recent: FxHashMap<Arc<str>, Recent>,
    serial: u64,
}

/// One shader's latest messages.
#[derive(Clone, Default)]
struct Recent {
    kept: Queue,
    /// Those that newer ones pushed out, and those that found no room in their dispatch's log.
    omitted: u64,
}

/// Prints are kept apart, so that they never push a failure out. A serial keeps the order.
#[derive(Clone, Default)]
struct Queue {
    prints: VecDeque<(u64, Message)>,
    failures: VecDeque<(u64, Message)>,
}

impl MessageBoard {
    pub(crate) fn post(&mut self, message: Message, limit: usize) {
        self.serial += 1;
        let recent = self.recent.entry(message.shader.clone()).or_default();
        let same_kind = recent.kept.push(self.serial, message.clone());
        if same_kind.len() > RECENT {
            same_kind.pop_front();
            recent.omitted += 1;
        }
        self.untaken.push(self.serial, message);
        let Queue { prints, failures } = &mut self.untaken;
        if prints.len() + failures.len() > limit {
            prints.pop_front().or_else(|| failures.pop_front());
            self.dropped += 1;
        }
    }

    /// Counts the messages that found no room in one dispatch's log.
    pub(crate) fn count_dropped(&mut self, shader: &Arc<str>, count: u64) {
        if count > 0 {
            self.dropped += count;
            self.recent.entry(shader.clone()).or_default().omitted += count;
        }
    }

    /// A shader's latest messages, the oldest first, and how many others it has made.
    pub(crate) fn recent(&self, shader: &str) -> (Vec<Message>, u64) {
        let recent = self.recent.get(shader).cloned().unwrap_or_default();
        (recent.kept.into_list(), recent.omitted)
    }
}

impl Queue {
    /// Gives the list that it went to.
    fn push(&mut self, serial: u64, message: Message) -> &mut VecDeque<(u64, Message)> {
        let list = if message.is_failure() {
            &mut self.failures
        } else {
            &mut self.prints
        };
        list.push_back((serial, message));
        list
    }

    fn into_list(self) -> Vec<Message> {
        let mut all = Vec::from_iter(self.prints.into_iter().chain(self.failures));
        all.sort_by_key(|(serial, _)| *serial);
        all.into_iter().map(|(_, message)| message).collect()
    }
}
