//! The classes of launches that share a choice, and the workgroups that a tile needs for one.

use compute_wgsl::{LaunchSize, Tile};

use crate::programs::grid::{covering_grid, folded_grid};

/// The workgroups of an indirect launch, for a tile that names no number.
const SOME_WORKGROUPS: u32 = 1024;

/// Past this many ids along an axis, or in all, more make no difference to the best tile.
const LONG_AXIS: u32 = 1 << 8;
const MANY_IDS: u64 = 1 << 24;

/// Launches that are alike enough to share a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Class {
    /// No launch of the class is longer along any axis.
    pub(super) bound: LaunchSize,
    /// The ids in all, as a power of four.
    magnitude: u32,
}

impl Class {
    pub(super) fn of(size: LaunchSize) -> Self {
        Self {
            magnitude: total_ids(size).map_or(0, |it| it.clamp(1, MANY_IDS).ilog2() / 2),
            bound: rounded_up(size, LONG_AXIS),
        }
    }

    /// The class that only tells which axes are in use.
    pub(super) fn coarse(size: LaunchSize) -> Self {
        Self::of(rounded_up(size, 1))
    }
}

/// Raises each axis to a power of two, or to the largest size if it is past `long`.
fn rounded_up(size: LaunchSize, long: u32) -> LaunchSize {
    let round = |ids: u32| {
        if ids > long {
            LaunchSize::MOST_IDS
        } else {
            ids.next_power_of_two()
        }
    };
    size.ids()
        .map_or(size, |ids| LaunchSize::Ids(ids.map(round)))
}

/// The ids in all, if the CPU knows them.
#[inline]
pub(super) fn total_ids(size: LaunchSize) -> Option<u64> {
    Some(
        size.ids()?
            .into_iter()
            .map(u64::from)
            .fold(1, u64::saturating_mul),
    )
}

/// The workgroups that run a launch in tiles, on a device with this `limit` along each axis.
pub(super) fn tiled_grid(size: LaunchSize, tile: &Tile, limit: u32) -> Option<[u32; 3]> {
    let tiles = size.ids().map(|ids| covering_grid(ids, tile.extent()));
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
