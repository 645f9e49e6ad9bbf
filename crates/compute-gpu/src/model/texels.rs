//! The texels that a transfer moves, and their rows in staging.

use std::ops::Range;

use super::ids::ResourceId;
use super::texture::TextureDesc;
use super::texture_view::{Subresources, TextureView};

/// A box of texels in a mip level. A side that is `None` goes to the level's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextureRegion {
    /// The first column, row, and slice or layer.
    pub origin: [u32; 3],
    /// The width, the height, and the slices or layers.
    pub size: [Option<u32>; 3],
}

impl TextureRegion {
    /// A rectangle, through every slice or layer.
    pub fn new(x: u32, y: u32, width: u32, height: u32) -> Self {
        Self {
            origin: [x, y, 0],
            size: [Some(width), Some(height), None],
        }
    }
}

/// One end of a transfer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Texels {
    pub(crate) texture: ResourceId,
    pub(crate) mip: u32,
    pub(crate) origin: [u32; 3],
    /// The texels as a texture of their own. Only whole levels come with further mips.
    pub(crate) shape: TextureDesc,
}

impl Texels {
    /// All of a view of the texture that `desc` describes.
    pub(crate) fn of_view(texture: ResourceId, desc: TextureDesc, view: TextureView) -> Self {
        Self {
            texture,
            mip: view.mip.unwrap_or(0),
            origin: [0, 0, view.layer.unwrap_or(0)],
            shape: view.of(desc),
        }
    }

    /// The levels and layers that the texels lie in.
    pub(crate) fn subresources(&self) -> Subresources {
        let first_layer = if self.shape.is_volume() {
            0
        } else {
            self.origin[2]
        };
        Subresources {
            mips: self.mip..self.mip + self.shape.mips,
            layers: first_layer..first_layer + self.shape.layer_count(),
            dimension: self.shape.dimension,
        }
    }

    /// The same texels of another texture.
    pub(crate) fn within(self, texture: ResourceId) -> Self {
        Self { texture, ..self }
    }

    pub(crate) fn levels(self) -> impl Iterator<Item = Self> {
        (0..self.shape.mips).map(move |mip| Self {
            mip: self.mip + mip,
            shape: self.shape.level(mip),
            ..self
        })
    }

    pub(crate) fn rows(&self) -> Rows {
        Rows {
            count: self.shape.rows(),
            tight: self.shape.row_bytes(),
            padded: self.shape.padded_row_bytes(),
        }
    }

    /// The first level in the order of its bytes, in pieces of whole slices or of rows of one slice.
    /// A piece has at most `max_bytes` once padded, unless that is less than a GPU can copy.
    pub(crate) fn pieces(self, max_bytes: u64) -> impl Iterator<Item = Self> {
        let [width, height, depth] = self.shape.extent;
        let max_rows = max_bytes / self.shape.padded_row_bytes();
        let least = if self.shape.format.has_depth_aspect() {
            height
        } else {
            1
        };
        let rows = max_rows.clamp(least.into(), height.into()) as u32;
        let slices = (max_rows / u64::from(height)).clamp(1, depth.into()) as u32;
        (0..depth).step_by(slices as usize).flat_map(move |z| {
            (0..height).step_by(rows as usize).map(move |y| {
                let mut piece = self;
                piece.origin[1] += y;
                piece.origin[2] += z;
                piece.shape.extent = [width, rows.min(height - y), slices.min(depth - z)];
                piece
            })
        })
    }
}

/// Bytes that are adjacent for the caller, and lie in rows `padded` apart in staging.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub(crate) count: u64,
    pub(crate) tight: u64,
    pub(crate) padded: u64,
}

impl Rows {
    /// Whether the padding is at most half of what is staged.
    pub(crate) fn is_dense(self) -> bool {
        self.padded <= 2 * self.tight
    }

    pub(crate) fn one(bytes: u64) -> Self {
        Self {
            count: 1,
            tight: bytes,
            padded: bytes,
        }
    }

    /// The bytes that the caller sees.
    pub(crate) fn bytes(self) -> u64 {
        self.count * self.tight
    }

    /// The bytes in staging.
    pub(crate) fn staged_bytes(self) -> u64 {
        self.count * self.padded
    }

    /// The rows in blocks of about `bytes`.
    pub(crate) fn blocks(self, bytes: u64) -> impl Iterator<Item = Self> {
        let mut rest = self;
        if self.tight == self.padded {
            rest = Self {
                count: self.bytes(),
                tight: 1,
                padded: 1,
            };
        }
        std::iter::from_fn(move || {
            let count = (bytes / rest.padded).max(1).min(rest.count);
            rest.count -= count;
            (count > 0).then_some(Self { count, ..rest })
        })
    }

    /// Each stretch that is adjacent on both sides: its start for the caller, and its range in staging.
    pub(crate) fn stretches(self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let rows = if self.tight == self.padded {
            Self::one(self.count * self.tight)
        } else {
            self
        };
        let (tight, padded) = (rows.tight as usize, rows.padded as usize);
        (0..rows.count as usize).map(move |row| (row * tight, row * padded..row * padded + tight))
    }
}
