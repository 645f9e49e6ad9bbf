//! The numbers by which commands name resources and programs.

use smallvec::SmallVec;

/// Names a resource. Never reused, so a late command cannot reach a newer resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ResourceId(pub(crate) u64);

impl ResourceId {
    const HISTORY: u64 = 1 << 63;
    const PREVIOUS: u64 = 1 << 62;
    /// Marks the ids that the render side gives out for itself.
    pub(crate) const INTERNAL: u64 = 1 << 61;

    /// The current side of the history pair with this number.
    pub(crate) fn history(number: u64) -> Self {
        Self(number | Self::HISTORY)
    }

    /// Where it stands in the order of creation.
    pub(crate) fn number(self) -> u64 {
        self.0 & !(Self::HISTORY | Self::PREVIOUS)
    }

    #[inline]
    pub(crate) fn is_history(self) -> bool {
        self.0 & Self::HISTORY != 0
    }

    pub(crate) fn other_side(self) -> Self {
        Self(self.0 ^ Self::PREVIOUS)
    }

    /// The same for both sides of a pair, which keep call order as one resource.
    pub(crate) fn whole(self) -> Self {
        Self(self.0 & !Self::PREVIOUS)
    }
}

/// Names a program. Never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ProgramId(pub(crate) u64);

/// Counts a program's compile requests, from 1.
pub(crate) type Generation = u64;

pub(crate) type ResourceIds = SmallVec<[ResourceId; 6]>;

/// A byte offset in a buffer, a multiple of four.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) buffer: ResourceId,
    pub(crate) offset: u64,
}
