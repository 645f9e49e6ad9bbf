//! The staging memory that both sides share, so that a large transfer is copied once, by its caller.

mod large;
mod parallel;
mod pool;

pub(crate) use large::{Download, LARGE_BYTES, Upload};
pub(crate) use pool::{Chunk, MAX_PIECE_BYTES, Pool};
