//! Each change to the inventory, for whoever keeps a log.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use compute_observe::{GpuMemory, Inventory, Resource};
use web_time::Instant;

/// What one frame did to the memory in use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemoryChanges {
    /// The frame.
    pub frame: u64,
    /// When the frame was recorded.
    pub time: Instant,
    /// The changes to the inventory, in order.
    pub changes: Vec<Change>,
    /// The memory in use at the frame's end.
    pub memory: GpuMemory,
}

/// A change to the inventory.
#[derive(Clone, Debug)]
pub enum Change {
    /// A new row, in place of any with its key.
    Made(Resource),
    /// The key of a row that has gone.
    Freed(Arc<str>),
}

#[derive(Default)]
pub(crate) struct ChangeLog {
    readers: Vec<Sender<MemoryChanges>>,
    changes: Vec<Change>,
    last_memory: GpuMemory,
}

impl ChangeLog {
    /// Adds a reader, which first hears of all that is there already.
    pub(crate) fn subscribe(
        &mut self,
        frame: u64,
        inventory: &Inventory,
        memory: GpuMemory,
    ) -> Receiver<MemoryChanges> {
        let (reader, receiver) = mpsc::channel();
        let changes = inventory.resources().cloned().map(Change::Made).collect();
        let _ = reader.send(MemoryChanges {
            frame,
            time: Instant::now(),
            changes,
            memory,
        });
        self.readers.push(reader);
        receiver
    }

    pub(super) fn note(&mut self, changes: &[Change]) {
        if !self.readers.is_empty() {
            self.changes.extend_from_slice(changes);
        }
    }

    pub(crate) fn end_frame(&mut self, frame: u64, memory: GpuMemory) {
        let was_the_same = std::mem::replace(&mut self.last_memory, memory) == memory;
        if self.readers.is_empty() || was_the_same && self.changes.is_empty() {
            return;
        }
        let changes = MemoryChanges {
            frame,
            time: Instant::now(),
            changes: std::mem::take(&mut self.changes),
            memory,
        };
        self.readers.retain(|it| it.send(changes.clone()).is_ok());
    }
}
