//! The sizes of launches, and the classes of them that share a choice.

use compute_wgsl::{IndirectCounts, Tile};

use crate::programs::grid::{covering_grid, folded_grid};

/// The workgroups of an indirect launch, for a tile that names no number.
const SOME_WORKGROUPS: u32 = 1024;

/// Past this many ids along an axis, or in all, more make no difference to the best tile.
const LONG_AXIS: u32 = 1 << 8;
const MANY_IDS: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LaunchSize {
    /// The ids along each axis, or a bound on them.
    Ids([u32; 3]),
    Indirect(IndirectCounts),
}

/// Launches that are alike enough to share a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Class {
    /// A launch that stands for the others, as far as a tile's shape goes.
    pub(super) typical: LaunchSize,
    /// The ids in all, as a power of four.
    magnitude: u32,
}

impl LaunchSize {
    /// The size of a plain grid of workgroups, unless it has more ids than a tile can number.
    #[inline]
    pub(crate) fn of_grid(groups: [u32; 3], workgroup: [u32; 3]) -> Option<Self> {
        let ids: [u32; 3] =
            std::array::from_fn(|axis| groups[axis].saturating_mul(workgroup[axis]));
        ids.iter()
            .all(|&it| it <= Tile::MOST_IDS)
            .then_some(Self::Ids(ids))
    }

    pub(super) fn ids(self) -> Option<[u32; 3]> {
        match self {
            Self::Ids(ids) => Some(ids),
            Self::Indirect(_) => None,
        }
    }

    pub(super) fn indirect(self) -> Option<IndirectCounts> {
        match self {
            Self::Ids(_) => None,
            Self::Indirect(counts) => Some(counts),
        }
    }

    /// The ids in all, if the CPU knows them.
    #[inline]
    pub(super) fn total(self) -> Option<u64> {
        Some(
            self.ids()?
                .into_iter()
                .map(u64::from)
                .fold(1, u64::saturating_mul),
        )
    }

    pub(super) fn class(self) -> Class {
        let magnitude = self
            .total()
            .map_or(0, |it| it.clamp(1, MANY_IDS).ilog2() / 2);
        let round = |ids: u32| {
            if ids > LONG_AXIS {
                Tile::MOST_IDS
            } else {
                ids.next_power_of_two()
            }
        };
        Class {
            typical: self.ids().map_or(self, |ids| Self::Ids(ids.map(round))),
            magnitude,
        }
    }

    /// The class that only tells which axes are in use.
    pub(super) fn coarse_class(self) -> Class {
        let round = |ids: u32| if ids > 1 { Tile::MOST_IDS } else { 1 };
        self.ids()
            .map_or(self, |ids| Self::Ids(ids.map(round)))
            .class()
    }

    /// The workgroups that run such a launch in tiles, on a device with this `limit` along each axis.
    pub(super) fn workgroups(self, tile: &Tile, limit: u32) -> Option<[u32; 3]> {
        let tiles = self.ids().map(|ids| covering_grid(ids, tile.extent()));
        match (tiles, tile.most_workgroups) {
            (Some(tiles), None) => folded_grid(tiles, limit),
            (tiles, most) => {
                let all = tiles.map_or(u32::MAX, |it| it.into_iter().fold(1, u32::saturating_mul));
                Some([
                    most.unwrap_or(SOME_WORKGROUPS).min(all).clamp(1, limit),
                    1,
                    1,
                ])
            }
        }
    }
}
