//! Asking where the memory is.

use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;

use super::{CallError, Client};
use crate::census::{Census, CensusDepth, CensusRequest, Subject};
use crate::command::Command;
use crate::journal::MemoryChanges;
use crate::published::Published;
use crate::spec::Listing;

/// What a report is taken to hold for each resource. It holds less for a program, and more for itself.
const ROW_BYTES: usize = 512;

impl Client {
    /// Starts a memory report of the resources as the calls before this one leave them. It holds up
    /// no other work, and is no use of any resource.
    #[doc(hidden)]
    pub fn census(&self, depth: CensusDepth) -> Result<Census, CallError> {
        let mut recorder = self.shared.recorder.lock();
        recorder.make_room(0)?;
        recorder.check_room()?;
        let listed = (recorder.names.live()).filter(|handle| handle.spec.listing != Listing::Pool);
        let subjects = listed.map(|handle| Subject {
            id: handle.id,
            counter: (handle.count.get().map(|(counter, _)| counter))
                .filter(|counter| depth == CensusDepth::Full && counter.spec.bytes >= 4)
                .filter(|counter| counter.is_alive() && counter.runtime() == handle.runtime())
                .map(|counter| counter.id),
            is_held: handle.is_held.load(Ordering::Relaxed),
        });
        let subjects = Vec::from_iter(subjects);
        let rows = 16 + subjects.len() + recorder.programs.len() / 8;
        let claim = recorder.claims.claim(rows * ROW_BYTES);
        let (request, census) = CensusRequest::new(subjects, depth, claim);
        recorder.push(Command::Census(Box::new(request)));
        Ok(census)
    }

    /// What is held now, and then each frame that changes it, until the receiver is dropped.
    /// They pile up until they are received.
    #[doc(hidden)]
    pub fn memory_changes(&self) -> Receiver<MemoryChanges> {
        let Published {
            journal,
            frame,
            inventory,
            memory,
            ..
        } = &mut *self.shared.board.latest.lock();
        journal.subscribe(*frame, inventory, *memory)
    }
}
