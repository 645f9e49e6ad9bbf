//! The tunings that are worth timing for a launch.

use super::plan::{LaunchSize, Tile, Tuning};
use super::survey::{Pass, Survey};
use super::tuner::MOST_OPERATIONS;

/// The invocations of a tile, on a device that has as many.
const INVOCATIONS: u32 = 256;
const MANY_INVOCATIONS: u32 = 1024;

/// Invocations that fill the largest GPUs once. Each workgroup folds its atomics into the buffer, so
/// there should be no more.
const ONE_WAVE: u32 = 1 << 18;

/// Workgroups for a launch of unknown size. Those without a tile cost time, and so do too few for a
/// huge launch, whose last ones leave much of a GPU idle.
const SOME_WAVES: u32 = 4096;
const MANY_WAVES: u32 = 65_535;

/// An id with more operations, or with a loop, hides the wait for its loads by itself.
const MOST_IN_A_LIGHT_ID: u32 = 1500;

/// A tile, as the invocations along its fastest axis, the ids of each, and the axis of those.
type Outline = (u32, u32, usize);

const FOR_A_ROW: &[Outline] = &[(256, 4, 0), (256, 6, 0), (256, 8, 0), (256, 1, 0)];
const FOR_A_PLANE: &[Outline] = &[(128, 4, 1), (32, 4, 1), (32, 8, 1), (256, 4, 0), (32, 1, 0)];
const FOR_A_BOX: &[Outline] = &[(64, 4, 2), (32, 4, 1), (16, 4, 2), (32, 2, 2), (32, 1, 0)];

impl Survey {
    /// The tunings to time beside [`Tuning::LOOPS`] for launches of about this size, with the likeliest
    /// first.
    pub fn candidates(&self, size: LaunchSize) -> Vec<Tuning> {
        let ids = size.ids();
        let every_pass = Tuning {
            uses_vectors: self.applies(Pass::Vectors),
            gathers: self.applies(Pass::Gathering),
            ..Tuning::LOOPS
        };
        let tiled = |tile| Tuning {
            tile: Some(tile),
            interleaves: self.applies(Pass::LoadsFirst)
                && (tile.ids > 1 || every_pass.uses_vectors),
            ..every_pass
        };
        let mut all = Vec::from_iter(self.tiles(ids).into_iter().map(tiled));
        let likeliest = all.first().copied().unwrap_or(every_pass);
        let mut ungathered = Tuning {
            gathers: false,
            ..likeliest
        };
        if let Some(tile) = &mut ungathered.tile {
            tile.most_workgroups = ids.is_none().then_some(SOME_WAVES);
        }
        let without_vectors = Tuning {
            uses_vectors: false,
            ..likeliest
        };
        all.extend([likeliest, ungathered, without_vectors]);

        let mut distinct = Vec::new();
        for tuning in all {
            if tuning != Tuning::LOOPS && !distinct.contains(&tuning) {
                distinct.push(tuning);
            }
        }
        distinct
    }

    /// Whether the first of the [`candidates`](Self::candidates) is so likely to gain that it may run
    /// before it has been timed.
    pub fn is_likely_to_gain(&self) -> bool {
        self.is_light() || self.applies(Pass::Gathering)
    }

    fn is_light(&self) -> bool {
        !self.cost.has_loops && self.cost.operations <= MOST_IN_A_LIGHT_ID
    }

    fn tiles(&self, ids: Option<[u32; 3]>) -> Vec<Tile> {
        if !self.applies(Pass::Shape) {
            return Vec::new();
        }
        // Without a size, the author's workgroup tells which axes are in use.
        let [_, height, depth] = self
            .workgroup_size
            .map(|it| if it > 1 { u32::MAX } else { 1 });
        let extent = ids.unwrap_or([u32::MAX, height, depth]);
        let outlines = match extent {
            [_, _, depth] if depth > 1 => FOR_A_BOX,
            [_, height, _] if height > 1 => FOR_A_PLANE,
            _ => FOR_A_ROW,
        };
        let most_ids = match self.is_light() {
            true => MOST_OPERATIONS / self.cost.operations.max(1),
            false => (MOST_OPERATIONS / self.cost.operations.max(1)).clamp(1, 2),
        };
        let tile = |(width, each, axis): Outline, is_transposed, invocations: u32| {
            let invocations = invocations.min(1 << self.most_invocations.ilog2());
            let most_workgroups = match ids {
                _ if self.gathers_atomics => Some(ONE_WAVE / invocations),
                None => Some(SOME_WAVES),
                Some(_) => None,
            };
            let mut tile = Tile {
                is_transposed,
                most_workgroups,
                ..Tile::new([1; 3], each.min(most_ids).min(extent[axis]).max(1), axis)
            };
            if tile.ids == 1 {
                tile.axis = 0;
            }
            spread_lanes(&mut tile, invocations, width, extent);
            tile
        };
        let mut tiles = Vec::from_iter(outlines.iter().map(|&it| tile(it, false, INVOCATIONS)));
        if outlines == FOR_A_PLANE {
            // For textures, and for a kernel that takes x for the row of a matrix.
            tiles.push(tile((32, 4, 0), true, INVOCATIONS));
        }
        if self.gathers_atomics {
            let (width, _, axis) = outlines[0];
            tiles.push(tile((width, 8, axis), false, MANY_INVOCATIONS));
        } else if ids.is_none() {
            let most_workgroups = Some(MANY_WAVES);
            tiles.push(Tile {
                most_workgroups,
                ..tiles[0]
            });
        }
        tiles
    }
}

/// Gives `width` of the invocations to the tile's fastest axis and the rest to the others, as far as
/// each has ids for them.
fn spread_lanes(tile: &mut Tile, mut left: u32, width: u32, mut extent: [u32; 3]) {
    extent[tile.axis] = extent[tile.axis].div_ceil(tile.ids);
    let [first, second, third] = tile.order();
    for (axis, most) in [(first, width), (second, left), (third, left), (first, left)] {
        let useful = extent[axis].min(MANY_INVOCATIONS).next_power_of_two() / tile.lanes[axis];
        let factor = most.min(left).min(useful);
        tile.lanes[axis] *= factor;
        left /= factor;
    }
}
