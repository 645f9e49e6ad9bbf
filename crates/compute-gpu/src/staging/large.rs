//! Transfers that have chunks of their own, which the caller fills or empties.

use std::sync::Arc;

use super::parallel::{BLOCK_BYTES, copy_blocks};
use super::pool::{Chunk, MAX_PIECE_BYTES, Pool};

/// A transfer of this size is large. Below it, a chunk of its own would cost more than a copy.
pub(crate) const LARGE_BYTES: u64 = 1 << 20;

/// Bytes that wait in mapped chunks for their turn to go to the GPU.
pub(crate) struct Upload {
    /// The chunks in order, each with the number of its bytes.
    pieces: Vec<(Chunk, u64)>,
}

impl Upload {
    /// Copies `bytes`, which are whole words. Gives nothing if the device cannot take them now.
    pub(crate) fn new(pool: &Arc<Pool>, bytes: &[u8]) -> Option<Self> {
        let sources = bytes.chunks(MAX_PIECE_BYTES as usize);
        let mut pieces = Vec::new();
        for size in sources.clone().map(|source| source.len() as u64) {
            pieces.push((pool.take(size).ok()?, size));
        }
        let map = |(chunk, size): &(Chunk, u64)| chunk.buffer.get_mapped_range_mut(..*size).ok();
        let mut views = pieces.iter().map(map).collect::<Option<Vec<_>>>()?;
        let mut blocks = Vec::new();
        for (view, source) in views.iter_mut().zip(sources) {
            let mut rest = view.slice(..);
            for from in source.chunks(BLOCK_BYTES) {
                let to;
                (to, rest) = rest.split_at(from.len());
                blocks.push((to, from));
            }
        }
        copy_blocks(blocks, |(mut to, from)| to.copy_from_slice(from));
        drop(views);
        Some(Self { pieces })
    }

    pub(crate) fn size(&self) -> u64 {
        self.pieces.iter().map(|(_, size)| size).sum()
    }

    pub(crate) fn into_pieces(self) -> impl Iterator<Item = (Chunk, u64)> {
        self.pieces.into_iter()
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
    size: usize,
}

impl Download {
    /// Adds a chunk that begins with the `size` bytes at `offset`.
    pub(super) fn add(&mut self, chunk: Chunk, offset: usize, size: usize) {
        let at = self.pieces.partition_point(|piece| piece.offset < offset);
        let piece = Piece {
            chunk,
            offset,
            size,
        };
        self.pieces.insert(at, piece);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Fills `into`, which is no longer than all the pieces together. Fails if the device was lost.
    pub(super) fn copy_to(&self, mut into: &mut [u8]) -> Result<(), wgpu::MapRangeError> {
        let map = |piece: &Piece| piece.chunk.buffer.get_mapped_range(..piece.size as u64);
        let views = self.pieces.iter().map(map).collect::<Result<Vec<_>, _>>()?;
        let mut blocks = Vec::new();
        for from in views.iter().flat_map(|view| view.chunks(BLOCK_BYTES)) {
            let to;
            (to, into) = into.split_at_mut(from.len().min(into.len()));
            let from = &from[..to.len()];
            blocks.extend((!from.is_empty()).then_some((to, from)));
        }
        copy_blocks(blocks, |(to, from)| to.copy_from_slice(from));
        Ok(())
    }
}
