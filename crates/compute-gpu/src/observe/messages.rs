//! The messages of checked shaders that are kept for the host.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{Message, Messages};

/// How many of each shader's messages stay to be looked at, of prints and again of failures.
const RECENT: usize = 32;

#[derive(Default)]
pub(crate) struct MessageLog {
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

impl MessageLog {
    /// Gives the messages that have arrived since the last call.
    pub(crate) fn take(&mut self) -> Messages {
        Messages {
            list: std::mem::take(&mut self.untaken).into_list(),
            dropped: std::mem::take(&mut self.dropped),
        }
    }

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
