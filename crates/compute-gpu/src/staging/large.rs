//! Transfers that have chunks of their own, which the caller fills or empties.

use std::sync::Arc;

use super::parallel::{BLOCK_BYTES, copy_blocks};
use super::pool::{Chunk, MAX_PIECE_BYTES, Pool};
use crate::model::Rows;

/// A transfer of this size is large. Below it, a chunk of its own would cost more than a copy.
pub(crate) const LARGE_BYTES: u64 = 1 << 20;

/// Bytes that wait in mapped chunks for their turn to go to the GPU.
pub(crate) struct Upload {
    /// The chunks in order, each with the rows that it holds.
    pieces: Vec<(Chunk, Rows)>,
}

impl Upload {
    /// Copies `bytes`, which are whole words. Gives nothing if the device cannot take them now.
    pub(crate) fn new(pool: &Arc<Pool>, bytes: &[u8]) -> Option<Self> {
        let pieces = bytes.chunks(MAX_PIECE_BYTES as usize);
        Self::of_rows(pool, bytes, pieces.map(|it| Rows::one(it.len() as u64)))
    }

    /// Copies `bytes` to a chunk for each of `layouts`.
    pub(crate) fn of_rows(
        pool: &Arc<Pool>,
        mut bytes: &[u8],
        layouts: impl Iterator<Item = Rows>,
    ) -> Option<Self> {
        let take = |rows: Rows| Some((pool.take(rows.staged_bytes()).ok()?, rows));
        let pieces: Vec<_> = layouts.map(take).collect::<Option<_>>()?;
        let map = |(chunk, rows): &(Chunk, Rows)| {
            chunk
                .buffer
                .get_mapped_range_mut(..rows.staged_bytes())
                .ok()
        };
        let mut views = pieces.iter().map(map).collect::<Option<Vec<_>>>()?;
        let mut blocks = Vec::new();
        for (view, (_, rows)) in views.iter_mut().zip(&pieces) {
            let mut rest = view.slice(..);
            for block in rows.blocks(BLOCK_BYTES) {
                let to;
                (to, rest) = rest.split_at(block.staged_bytes() as usize);
                blocks.push((to, bytes.split_off(..block.bytes() as usize)?, block));
            }
        }
        copy_blocks(blocks, |(mut to, from, block)| {
            for (start, staged) in block.stretches() {
                let stretch = &from[start..][..staged.len()];
                to.slice(staged).copy_from_slice(stretch);
            }
        });
        drop(views);
        Some(Self { pieces })
    }

    pub(crate) fn size(&self) -> u64 {
        self.pieces.iter().map(|(_, rows)| rows.bytes()).sum()
    }

    pub(crate) fn into_pieces(self) -> impl Iterator<Item = (Chunk, u64)> {
        self.pieces
            .into_iter()
            .map(|(chunk, rows)| (chunk, rows.bytes()))
    }
}

/// Bytes that have come from the GPU, and wait in mapped chunks for their reader.
#[derive(Default)]
pub(super) struct Download {
    /// By offset, since chunks may arrive in any order.
    pieces: Vec<Piece>,
}

struct Piece {
    chunk: Chunk,
    offset: usize,
    rows: Rows,
}

impl Download {
    /// Adds a chunk that begins with the `rows` at `offset`.
    pub(super) fn add(&mut self, chunk: Chunk, offset: usize, rows: Rows) {
        let at = self.pieces.partition_point(|piece| piece.offset < offset);
        let piece = Piece {
            chunk,
            offset,
            rows,
        };
        self.pieces.insert(at, piece);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Fills `into`, which is no longer than all the pieces together. Fails if the device was lost.
    pub(super) fn copy_to(&self, mut into: &mut [u8]) -> Result<(), wgpu::MapRangeError> {
        let map = |piece: &Piece| {
            piece
                .chunk
                .buffer
                .get_mapped_range(..piece.rows.staged_bytes())
        };
        let views = self.pieces.iter().map(map).collect::<Result<Vec<_>, _>>()?;
        let mut blocks = Vec::new();
        for (view, piece) in views.iter().zip(&self.pieces) {
            let mut rest = &view[..];
            for block in piece.rows.blocks(BLOCK_BYTES) {
                let (to, from);
                (to, into) = into.split_at_mut(into.len().min(block.bytes() as usize));
                (from, rest) = rest.split_at(block.staged_bytes() as usize);
                blocks.extend((!to.is_empty()).then_some((to, from, block)));
            }
        }
        copy_blocks(blocks, |(to, from, block)| {
            for (start, staged) in block.stretches() {
                let len = staged.len().min(to.len().saturating_sub(start));
                if len > 0 {
                    to[start..][..len].copy_from_slice(&from[staged][..len]);
                }
            }
        });
        Ok(())
    }
}
