//! Which texture of a history pair is the current one.
//!
//! Commands name a side by its role. The sides swap here, in call order, because only here is it
//! known whether a launch really wrote one: it may have failed, or been a job's and skipped.

use rustc_hash::FxHashMap;

use crate::model::ResourceId;

#[derive(Default)]
pub(crate) struct Histories(FxHashMap<ResourceId, Pair>);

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
    pub(crate) fn resolve(&self, side: ResourceId) -> ResourceId {
        if self.pair(side).swapped {
            side.other_side()
        } else {
            side
        }
    }

    /// The texture that was written last.
    pub(crate) fn latest(&self, current: ResourceId) -> ResourceId {
        if current.is_history() && !self.pair(current).written {
            self.resolve(current.other_side())
        } else {
            self.resolve(current)
        }
    }

    /// Whether `texture` is the previous side of a pair now.
    pub(crate) fn is_previous(&self, texture: ResourceId) -> bool {
        self.resolve(texture) != texture.whole()
    }

    /// Notes that a launch has written the pair's current side.
    pub(crate) fn note_write(&mut self, texture: ResourceId) {
        self.0.entry(texture.whole()).or_default().written = true;
    }

    pub(crate) fn swap(&mut self, current: ResourceId) {
        if let Some(pair) = self.0.get_mut(&current).filter(|pair| pair.written) {
            pair.swapped = !pair.swapped;
            pair.written = false;
        }
    }

    pub(crate) fn forget(&mut self, id: ResourceId) {
        self.0.remove(&id);
    }
}
