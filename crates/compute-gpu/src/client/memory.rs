//! Asking where the memory is.

use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;

use super::error::CallError;
use super::shared::Client;
use crate::command::Command;
use crate::model::Listing;
use crate::observe::{
    MemoryChanges, Published, ReportDepth, ReportReadback, ReportRequest, ReportRow, ReportSubject,
};

/// What [`Client::memory_pressure`] gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryPressure {
    /// The bytes of the live resources, with an allowance for each one's upkeep.
    pub bytes: u64,
    /// How many resources have been refused for the memory budget or the limit on their number.
    pub refusals: u64,
}

impl Client {
    /// Starts a memory report of the resources as the calls before this one leave them. It holds up
    /// no other work, and is no use of any resource.
    ///
    /// # Errors
    ///
    /// There is no [room](Self::check_room) for another report.
    pub fn memory_report(&self, depth: ReportDepth) -> Result<ReportReadback, CallError> {
        let mut queue = self.shared.queue.lock();
        queue.check_call(0)?;
        let listed = queue
            .names
            .live()
            .filter(|it| it.desc.listing != Listing::Pool);
        let subjects = Vec::from_iter(listed.map(|resource| {
            let counter = resource.live_count().filter(|_| depth == ReportDepth::Full);
            let counter = counter.filter(|(word, _)| word.is_alive() && word.desc.bytes >= 4);
            ReportSubject {
                id: resource.id,
                counter: counter.map(|(word, _)| word.id),
                is_pinned: resource.is_pinned.load(Ordering::Relaxed),
            }
        }));
        let bytes = (subjects.len() + queue.programs.len()) * size_of::<ReportRow>();
        let permit = queue.quotas.permit(Some(|kept| &kept.reports), bytes)?;
        let (request, report) = ReportRequest::new(subjects, depth, permit);
        queue.push(Command::Report(Box::new(request)));
        Ok(report)
    }

    /// How full the device is, for a host whose garbage collector holds handles. It takes no lock.
    pub fn memory_pressure(&self) -> MemoryPressure {
        let feedback = &self.shared.feedback;
        MemoryPressure {
            bytes: feedback.resource_weight.load(Ordering::Relaxed),
            refusals: feedback.refused_resources.load(Ordering::Relaxed),
        }
    }

    /// What is held now, and then each frame that changes it, until the receiver is dropped.
    /// They pile up until they are received.
    pub fn memory_changes(&self) -> Receiver<MemoryChanges> {
        let Published {
            change_log,
            frame,
            inventory,
            memory,
            ..
        } = &mut *self.shared.feedback.latest.lock();
        change_log.subscribe(*frame, inventory, *memory)
    }
}
