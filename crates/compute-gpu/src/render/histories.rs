//! Which texture of a history pair is the current one.
//!
//! Commands name a side by its role. The sides swap here, in call order, because only here is it
//! known whether a dispatch really wrote one: it may have failed, or been a job's and skipped.

use compute_schema::Slot;
use rustc_hash::FxHashMap;

use super::validate::is_writable;
use crate::command::ResourceId;

#[derive(Default)]
pub(super) struct Histories(FxHashMap<ResourceId, Pair>);

#[derive(Clone, Copy, Default)]
struct Pair {
    swapped: bool,
    /// Whether the current side has been written since the last swap.
    written: bool,
}

impl Histories {
    fn pair(&self, side: ResourceId) -> Pair {
        self.0.get(&side.whole()).copied().unwrap_or_default()
    }

    /// The texture that has the role `side` now. Other resources stand for themselves.
    pub(super) fn resolve(&self, side: ResourceId) -> ResourceId {
        if self.pair(side).swapped {
            side.other_side()
        } else {
            side
        }
    }

    /// The texture that was written last.
    pub(super) fn latest(&self, current: ResourceId) -> ResourceId {
        let is_previous = current.is_history() && !self.pair(current).written;
        self.resolve(if is_previous {
            current.other_side()
        } else {
            current
        })
    }

    /// Notes that a dispatch over these sides has run.
    pub(super) fn note_writes(&mut self, sides: &[ResourceId], slots: &[Slot]) {
        for (side, slot) in sides.iter().zip(slots) {
            if side.is_history() && is_writable(slot) {
                self.0.entry(side.whole()).or_default().written = true;
            }
        }
    }

    pub(super) fn swap(&mut self, current: ResourceId) {
        if let Some(pair) = self.0.get_mut(&current).filter(|pair| pair.written) {
            (pair.swapped, pair.written) = (!pair.swapped, false);
        }
    }

    pub(super) fn forget(&mut self, id: ResourceId) {
        self.0.remove(&id);
    }
}

/// The first position at which a previous side is in a slot that writes.
pub(super) fn written_previous_side(sides: &[ResourceId], slots: &[Slot]) -> Option<usize> {
    sides
        .iter()
        .zip(slots)
        .position(|(side, slot)| *side != side.whole() && is_writable(slot))
}
