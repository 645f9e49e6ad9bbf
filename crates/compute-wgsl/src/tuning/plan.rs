//! The choices that make one tuned program of a shader.

use std::fmt;

/// Which passes to run. A pass whose condition the shader does not meet is skipped, so every value
/// gives the same results. The default runs none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Tuning {
    /// Drops the guard of each loop that provably ends.
    pub drops_guards: bool,
    /// Unrolls small loops with a constant number of rounds.
    pub unrolls: bool,
    /// Replaces the author's workgroups.
    pub tile: Option<Tile>,
    /// Has the ids of one invocation load before any of them stores. It needs a tile.
    pub interleaves: bool,
    /// Loads and stores structs as whole vectors.
    pub uses_vectors: bool,
    /// Gathers atomics and appends in workgroup memory.
    pub gathers: bool,
}

/// The box of ids that one workgroup runs at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Tile {
    /// The invocations along each axis.
    pub lanes: [u32; 3],
    /// How many ids each invocation runs.
    pub ids: u32,
    /// The axis along which those ids lie.
    pub axis: usize,
    /// Whether neighbouring invocations run neighbouring ids along y, and not along x.
    pub is_transposed: bool,
    /// The most workgroups to launch, each of which then runs as many tiles as it takes. `None` is
    /// one for each tile.
    pub most_workgroups: Option<u32>,
}

/// The size of a launch or, for a tuned module, of the largest that it will be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaunchSize {
    /// The ids along each axis, in whole workgroups of the author's.
    Ids([u32; 3]),
    /// Any number of workgroups, which a shader wrote.
    Indirect(IndirectCounts),
}

impl LaunchSize {
    /// The largest direct launch that a tile can number the ids of.
    pub const LARGEST: Self = Self::Ids([Self::MOST_IDS; 3]);

    /// The most ids along one axis of [`LARGEST`](Self::LARGEST).
    pub const MOST_IDS: u32 = 1 << 31;

    /// The ids along each axis, unless only the GPU knows them.
    pub fn ids(self) -> Option<[u32; 3]> {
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
}

/// Workgroup counts that only the GPU knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IndirectCounts {
    /// Where the counts start in the uniform that holds them.
    pub first_word: u32,
    /// The largest count that the device runs.
    pub limit: u32,
}

impl Tuning {
    /// The passes that leave a launch as it is, and gain at any size.
    pub const LOOPS: Self = Self {
        drops_guards: true,
        unrolls: true,
        tile: None,
        interleaves: false,
        uses_vectors: false,
        gathers: false,
    };
}

impl Tile {
    /// A tile with these invocations, each of which runs `ids` ids along `axis`.
    pub const fn new(lanes: [u32; 3], ids: u32, axis: usize) -> Self {
        Self {
            lanes,
            ids,
            axis,
            is_transposed: false,
            most_workgroups: None,
        }
    }

    /// The ids along each axis.
    pub fn extent(&self) -> [u32; 3] {
        let mut extent = self.lanes;
        extent[self.axis] *= self.ids;
        extent
    }

    pub(super) fn invocations(&self) -> u32 {
        self.lanes.into_iter().fold(1, u32::saturating_mul)
    }

    /// The axes, from the one along which neighbouring invocations lie.
    pub(super) fn order(&self) -> [usize; 3] {
        if self.is_transposed {
            [1, 0, 2]
        } else {
            [0, 1, 2]
        }
    }

    /// How far apart one invocation's ids are. Along the fastest axis they leave room for the other
    /// invocations, whose accesses then coalesce. Along another they touch, and can share loads.
    pub(super) fn step(&self) -> [u32; 3] {
        let mut step = [0; 3];
        step[self.axis] = if self.axis == self.order()[0] {
            self.lanes[self.axis]
        } else {
            1
        };
        step
    }

    /// How far apart the first ids of neighbouring invocations are.
    pub(super) fn spacing(&self) -> [u32; 3] {
        let mut spacing = [1; 3];
        if self.axis != self.order()[0] {
            spacing[self.axis] = self.ids;
        }
        spacing
    }
}

/// Says what sets the program apart from [`Tuning::LOOPS`].
impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tile {
            Some(tile) => write!(f, "{tile}")?,
            None => f.write_str("the author's workgroups")?,
        }
        let passes = [
            (self.interleaves, "loads first"),
            (self.uses_vectors, "vectors"),
            (self.gathers, "gathered"),
        ];
        let mut applied = passes.into_iter().filter(|it| it.0);
        applied.try_for_each(|(_, name)| write!(f, ", {name}"))
    }
}

impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.lanes;
        if let Some(most) = self.most_workgroups {
            write!(f, "at most {most} ")?;
        }
        write!(f, "workgroups of {x}×{y}×{z}")?;
        if self.is_transposed {
            f.write_str(" with y first")?;
        }
        match ["x", "y", "z"].get(self.axis) {
            Some(axis) if self.ids > 1 => write!(f, ", {} ids each along {axis}", self.ids),
            _ => Ok(()),
        }
    }
}
