//! The call side's state, behind the one lock that puts calls in order.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::names::Names;
use super::partial_word::PartialWords;
use super::program::ProgramCalls;
use super::{CallError, Readback, ReadbackSender};
use crate::command::{Batch, BufferSpec, Command, Link, ProgramId, ResourceId};
use crate::published::Board;
use crate::{ElementType, Limits};

pub(super) struct Recorder {
    link: Link,
    board: Arc<Board>,
    limits: Limits,
    batch: Batch,
    issued_calls: u64,
    issued_bytes: u64,
    pub(super) undrained_bytes: Arc<AtomicU64>,
    last_id: u64,
    last_flushed_id: u64,
    /// The render side is gone, so nothing queued would ever run.
    closed: bool,
    pub(super) names: Names,
    pub(super) programs: FxHashMap<ProgramId, ProgramCalls>,
    pub(super) partial_words: PartialWords,
}

impl Recorder {
    pub(super) fn new(link: Link, board: Arc<Board>, limits: Limits) -> Self {
        Self {
            link,
            board,
            limits,
            batch: Batch::new(),
            issued_calls: 0,
            issued_bytes: 0,
            undrained_bytes: Arc::default(),
            last_id: 0,
            last_flushed_id: 0,
            closed: false,
            names: Names::default(),
            programs: FxHashMap::default(),
            partial_words: PartialWords::default(),
        }
    }

    pub(super) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    #[inline]
    pub(super) fn program(&self, id: ProgramId) -> &ProgramCalls {
        &self.programs[&id]
    }

    pub(super) fn program_mut(&mut self, id: ProgramId) -> &mut ProgramCalls {
        self.programs
            .get_mut(&id)
            .expect("a program is recorded for as long as it has a handle")
    }

    #[inline]
    pub(super) fn queued_calls(&self) -> u64 {
        self.issued_calls - self.board.executed_calls.load(Ordering::Acquire)
    }

    /// Checks that one more call with this payload may be queued. Calls that give memory back skip it.
    #[inline]
    pub(super) fn make_room(&self, bytes: u64) -> Result<(), CallError> {
        if self.closed {
            return Err(CallError::Closed);
        }
        if self.queued_calls() >= self.limits.queued_calls {
            return Err(CallError::QueueFull {
                limit: self.limits.queued_calls,
                unit: "calls",
            });
        }
        if bytes > 0 {
            let queued = self.issued_bytes - self.board.executed_bytes.load(Ordering::Acquire);
            if queued > 0 && queued.saturating_add(bytes) > self.limits.queued_bytes {
                let limit = self.limits.queued_bytes;
                return Err(CallError::QueueFull {
                    limit,
                    unit: "bytes of writes, reads and short-lived buffers",
                });
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn push(&mut self, command: Command) {
        self.issued_calls += 1;
        self.issued_bytes += command.payload_bytes();
        self.batch.push(command);
    }

    pub(super) fn start_readback(
        &self,
        element: ElementType,
        size: u64,
    ) -> Result<(Readback, ReadbackSender), CallError> {
        let (held, limit) = (
            self.undrained_bytes.load(Ordering::Relaxed),
            self.limits.undrained_bytes,
        );
        if held > 0 && held.saturating_add(size) > limit {
            return Err(CallError::Undrained { held, limit });
        }
        Ok(Readback::new(element, size, self.undrained_bytes.clone()))
    }

    pub(super) fn destroy(&mut self, id: ResourceId, bytes: u64) {
        let short_lived_bytes = if id.0 > self.last_flushed_id {
            bytes
        } else {
            0
        };
        self.push(Command::Destroy {
            id,
            short_lived_bytes,
        });
    }

    pub(super) fn create_buffer(&mut self, spec: Arc<BufferSpec>) -> ResourceId {
        let id = ResourceId(self.next_id());
        self.push(Command::CreateBuffer(id, spec));
        id
    }

    /// A buffer for our own use that the inventory does not list.
    pub(super) fn create_scratch(&mut self, serves: &str, bytes: u64) -> ResourceId {
        self.create_buffer(Arc::new(BufferSpec {
            key: format!("scratch of {serves}").into(),
            element: ElementType::u32(),
            bytes,
            usage: crate::Usage::STORAGE,
            listed: false,
        }))
    }

    pub(super) fn flush(&mut self) {
        self.last_flushed_id = self.last_id;
        if !self.batch.is_empty() {
            let spare = self.link.receive.try_recv().unwrap_or_default();
            let batch = std::mem::replace(&mut self.batch, spare);
            self.closed |= self.link.send.send(batch).is_err();
        }
    }
}
